"""Taking Pipelines apart, and putting them back together."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

from sklearn.base import clone
from sklearn.pipeline import Pipeline


def final_step(estimator: Any) -> tuple[str, Any]:
    """The clusterer at the end of any Pipelines, and its parameters' prefix."""
    prefix = ""
    while isinstance(estimator, Pipeline):
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    return prefix, estimator


def is_bare(estimator: Any) -> bool:
    """Whether the clusterer has no step before it."""
    if not isinstance(estimator, Pipeline):
        return True
    return len(estimator.steps) == 1 and is_bare(estimator.steps[0][1])


def _with_steps(pipeline: Pipeline, steps: list) -> Pipeline:
    rebuilt = copy.copy(pipeline)
    rebuilt.steps = steps
    return rebuilt


def with_final(estimator: Any, clusterer: Any) -> Any:
    """The same steps, ending in another clusterer."""
    if not isinstance(estimator, Pipeline):
        return clusterer
    *steps, (name, last) = estimator.steps
    return _with_steps(estimator, [*steps, (name, with_final(last, clusterer))])


def varying_names(candidates: Sequence[Mapping[str, Any]]) -> set[str]:
    """The parameters that not all candidates set alike."""

    def same(a: Any, b: Any) -> bool:
        return a is b or (type(a) is type(b) and isinstance(a, int | float | str) and a == b)

    first = candidates[0]
    return {
        name
        for name in set().union(*candidates)
        if not all(name in other and same(first[name], other[name]) for other in candidates)
    }


def split(estimator: Any, varying: set[str]) -> tuple[Pipeline | None, Any]:
    """The leading steps that no `varying` parameter touches, and the rest.

    Both halves keep the whole's parameter names.
    """
    if not isinstance(estimator, Pipeline) or "steps" in varying:
        return None, estimator
    steps, touched = estimator.steps, {name.partition("__")[0] for name in varying}
    cut = next((i for i, step in enumerate(steps) if step[0] in touched), len(steps) - 1)
    head, tail = list(steps[:cut]), list(steps[cut:])
    name, step = tail[0]
    if name not in varying:
        inner = {key.removeprefix(f"{name}__") for key in varying if key.startswith(f"{name}__")}
        inner_head, inner_tail = split(step, inner)
        if inner_head is not None:
            head.append((name, inner_head))
            tail[0] = name, inner_tail
    return _with_steps(estimator, head) if head else None, _with_steps(estimator, tail)


def join(head: Pipeline | None, tail: Any) -> Any:
    """Undo `split`."""
    if head is None:
        return tail
    (name, last), (other, first) = head.steps[-1], tail.steps[0]
    middle = [(name, join(last, first))] if name == other else [head.steps[-1], tail.steps[0]]
    return _with_steps(tail, [*head.steps[:-1], *middle, *tail.steps[1:]])


def owns(pipeline: Pipeline, key: str) -> bool:
    """Whether a fit parameter `step__name` is addressed to one of these steps."""
    name, _, rest = key.partition("__")
    step = dict(pipeline.steps).get(name)
    return owns(step, rest) if isinstance(step, Pipeline) else step is not None


def transformed(fitted: Any, X: Any) -> Any:
    """X after a fitted transformer or None. One like t-SNE can only be fitted anew."""
    if fitted is None:
        return X
    if hasattr(fitted, "transform"):
        return fitted.transform(copy.deepcopy(X))
    return clone(fitted).fit_transform(copy.deepcopy(X))
