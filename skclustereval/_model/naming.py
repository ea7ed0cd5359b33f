"""Short names for candidates, which tell them apart."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from .._runtime.types import Params


def value_text(value: Any, exact: bool = False) -> str:
    if isinstance(value, float) and not exact:
        return f"{value:.4g}"
    return " ".join(str(getattr(value, "__name__", value)).split())


def distinct_names(grid: Sequence[Params]) -> list[str]:
    """Steps' names and further digits are shown only where they are needed."""
    names = {name for params in grid for name in params}
    uses = Counter(name.rpartition("__")[2] for name in names)
    shown = {name: name if uses[short := name.rpartition("__")[2]] > 1 else short for name in names}

    def part(name: str, value: Any, exact: bool) -> str:
        is_own_name = name == "algorithm" or hasattr(value, "fit")
        text = value_text(value, exact)
        return text if is_own_name else f"{shown[name]}={text}"

    def describe(params: Params, exact: bool) -> str:
        return ", ".join(part(*item, exact) for item in params.items()) or "defaults"

    texts = [describe(params, exact=False) for params in grid]
    if len(set(texts)) < len(texts):
        texts = [describe(params, exact=True) for params in grid]
    counts = Counter(texts)
    return [text if counts[text] == 1 else f"{text} (index {i})" for i, text in enumerate(texts)]
