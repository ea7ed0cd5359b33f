"""Imports of optional packages."""

from importlib import import_module
from typing import Any


def optional(module: str, extra: str) -> Any:
    """Import `module`, or say which extra brings it."""
    try:
        return import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise ImportError(
            f"This feature needs {package}. Run `pip install {package}`, or install "
            f"skclustereval with its [{extra}] extra."
        ) from error
