"""Short names for candidates, which tell them apart."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from .._clusterers.pipelines import Params


def value_text(value: Any, exact: bool = False) -> str:
    if isinstance(value, float) and not exact:
        return f"{value:.4g}"
    return " ".join(str(getattr(value, "__name__", value)).split())


def distinct_names(grid: Sequence[Params]) -> list[str]:
    """Steps' names and further digits are shown only where they are needed."""
    names = {name for params in grid for name in params}
    uses = Counter(name.rpartition("__")[2] for name in names)
    shown = {name: name if uses[short := name.rpartition("__")[2]] > 1 else short for name in names}

    def describe(params: Params, exact: bool) -> str:
        parts = [
            # An estimator, or an algorithm, is its own name.
            ("" if name == "algorithm" or hasattr(value, "fit") else f"{shown[name]}=")
            + value_text(value, exact)
            for name, value in params.items()
        ]
        return ", ".join(parts) or "defaults"

    texts = [describe(params, exact=False) for params in grid]
    if len(set(texts)) < len(texts):
        texts = [describe(params, exact=True) for params in grid]
    counts = Counter(texts)
    return [text if counts[text] == 1 else f"{text} (index {i})" for i, text in enumerate(texts)]
