import ast
import re
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

import skclustereval

PACKAGE = Path(skclustereval.__file__).parent
LAYERS = [
    "_runtime",
    "_inputs",
    "_distances",
    "_metrics",
    "_clusterers",
    "_structure",
    "_features",
    "_algorithms",
    "_model",
    "_search",
    "_selection",
    "_auto",
    "_description",
    "_diagnostics",
    "_plotting",
]
MODULES = sorted(PACKAGE.glob("*/**/*.py"))


def imports(code, package):
    """The full name of everything that some code imports, however it spells that."""
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            yield from (name.name for name in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{name.name}" for name in node.names)


def breaks_the_order(name, layer):
    package, *parts = name.split(".")
    if package == "sklearn":
        return any(part.startswith("_") for part in parts)
    return package == "skclustereval" and not set(parts[:1]) & set(
        LAYERS[: LAYERS.index(layer) + 1]
    )


def test_imports_point_down_and_to_public_scikit_learn():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(LAYERS)
    for path in MODULES:
        folders = path.relative_to(PACKAGE).parts[:-1]
        names = imports(path.read_text(encoding="utf-8"), ".".join(["skclustereval", *folders]))
        assert [name for name in names if breaks_the_order(name, folders[0])] == [], path


@pytest.mark.parametrize(
    "code",
    [
        "import skclustereval",
        "import skclustereval._plotting.style",
        "from skclustereval import diagnose",
        "from .._search import sweep",
        "from .. import _search",
        "import sklearn.utils._testing",
    ],
)
def test_every_spelling_of_an_upward_import_is_caught(code):
    assert any(
        breaks_the_order(name, "_metrics") for name in imports(code, "skclustereval._metrics")
    )


def test_no_module_reads_anothers_private_attributes():
    for path in MODULES:
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        attributes = [node for node in nodes if isinstance(node, ast.Attribute)]
        own = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
        own |= {node.attr for node in attributes if isinstance(node.ctx, ast.Store)}
        foreign = {
            node.attr
            for node in attributes
            if re.match("_[a-z]", node.attr)
            and ast.unparse(node.value) not in ("self", "super()", "sys")
        }
        assert foreign - own - {"_replace", "_asdict", "_fields"} == set(), path


def test_importing_loads_no_extra():
    code = "import sys, skclustereval; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib", "torch", "cupy", "distributed"} & set(loaded)


@pytest.mark.parametrize("layer", LAYERS)
def test_each_layer_has_tests_of_its_own(layer):
    assert list((Path(__file__).parent / layer.lstrip("_")).glob("test_*.py"))
