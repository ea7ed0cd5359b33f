"""The manual's snippets and the examples run."""

import re
import runpy
from pathlib import Path

import pytest

import skclustereval

ROOT = Path(__file__).resolve().parents[1]
SNIPPET = re.compile(r"^```python\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [
    path
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if SNIPPET.search(path.read_text(encoding="utf-8"))
]
PRINTS = {
    "quickstart": r"\n 3 .*<- best",
    "segmentation": r"33000.0 .* True",
    "digits": r"ARI with the digits: 0\.[89]",
    "text": r"\d+ topics",
    "partly_labelled": "'pca__n_components': 30",
    "crescents": "- shape:",
}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_snippets(page, tmp_path, monkeypatch):
    """A page's snippets run in order, and the claims that they assert hold."""
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "snippet"}
    for code in SNIPPET.findall(page.read_text(encoding="utf-8")):
        if needed := re.match(r"# needs (\w+)", code):
            pytest.importorskip(needed[1])
        exec(compile(code, str(page), "exec"), names)


@pytest.mark.parametrize("path", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.stem)
def test_examples(path, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(path), run_name="__main__")
    printed = capsys.readouterr().out
    assert re.search(PRINTS[path.stem], printed)
    for name in re.findall(r"Saved (\S+)", printed):
        assert (tmp_path / name).stat().st_size > 10_000


def test_the_reference_lists_every_public_name():
    page = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    assert [name for name in skclustereval.__all__ if not re.search(rf"\b{name}\b", page)] == []
