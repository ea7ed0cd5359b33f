import ast
import subprocess
import sys
from pathlib import Path

import skclustereval

PACKAGE = Path(skclustereval.__file__).parent
LAYERS = [
    "_runtime",
    "_distances",
    "_metrics",
    "_clusterers",
    "_selection",
    "_diagnostics",
    "_plotting",
]


def test_imports_point_down_and_to_public_scikit_learn():
    assert {path.parent.name for path in PACKAGE.glob("*/__init__.py")} == set(LAYERS)
    for path in PACKAGE.glob("*/*.py"):
        below = LAYERS[: LAYERS.index(path.parent.name)]
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if not isinstance(node, ast.ImportFrom):
                continue
            if node.level == 2:
                assert node.module.partition(".")[0] in below, path
            elif not node.level and node.module.startswith("sklearn"):
                assert not any("._" in f"{node.module}.{name.name}" for name in node.names), path


def test_importing_loads_no_extra():
    code = "import sys, skclustereval; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"matplotlib", "torch", "cupy", "distributed"} & set(loaded)
