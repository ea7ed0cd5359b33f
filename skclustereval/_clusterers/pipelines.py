"""Taking Pipelines apart, and putting them back together."""

import copy
from collections.abc import Collection, Iterator, Sequence
from typing import Any, TypeGuard

from sklearn.base import clone
from sklearn.pipeline import Pipeline

from .._inputs.tables import count_rows
from .._runtime.types import Estimator, Params, TableLike


def final_step(estimator: Any) -> Any:
    """What stands at the end of any Pipelines."""
    while isinstance(estimator, Pipeline):
        estimator = estimator.steps[-1][1]
    return estimator


def final_prefix(estimator: Estimator) -> str:
    """What the names of the final step's parameters start with."""
    if not isinstance(estimator, Pipeline):
        return ""
    name, last = estimator.steps[-1]
    return f"{name}__{final_prefix(last)}"


def leading_steps(estimator: Estimator) -> Pipeline | None:
    """All but the final step."""
    return split(estimator, set())[0]


def without_search(estimator: Any) -> Any:
    """The winner of a fitted GridSearchCV or its kin; anything else as it is."""
    while hasattr(estimator, "cv_results_") and hasattr(estimator, "best_estimator_"):
        estimator = estimator.best_estimator_
    return estimator


def is_bare(estimator: Estimator) -> bool:
    """Whether the clusterer has no step before it."""
    return leading_steps(estimator) is None


def _with_steps(pipeline: Pipeline, steps: list) -> Pipeline:
    rebuilt = copy.copy(pipeline)
    rebuilt.steps = steps
    return rebuilt


def with_final(estimator: Estimator, clusterer: Estimator) -> Estimator:
    """The same steps, ending in another clusterer."""
    if not isinstance(estimator, Pipeline):
        return clusterer
    *steps, (name, last) = estimator.steps
    return _with_steps(estimator, [*steps, (name, with_final(last, clusterer))])


def setting(params: Params) -> tuple:
    """Equal for equal settings. Estimators and arrays are equal only to themselves."""
    return tuple(
        (name, type(value), value if isinstance(value, int | float | str) else id(value))
        for name, value in sorted(params.items())
    )


def varying_names(candidates: Sequence[Params]) -> set[str]:
    """The parameters that not all candidates set alike."""
    settings = [set(setting(params)) for params in candidates]
    return {name for name, *_ in set.union(*settings) - set.intersection(*settings)}


def first_step_params(pipeline: Pipeline, params: Params) -> Params:
    """Those of `params` that decide what the first step, however deeply nested, does."""
    path, step = "", pipeline
    while isinstance(step, Pipeline):
        name, step = step.steps[0]
        path += f"{name}__"
    return {
        name: value
        for name, value in params.items()
        if name.startswith(path) or path.startswith(f"{name}__".replace("steps__", ""))
    }


def split(estimator: Estimator, varying: Collection[str]) -> tuple[Pipeline | None, Estimator]:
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


def join(head: Pipeline | None, tail: Estimator) -> Estimator:
    """Undo `split`."""
    if head is None:
        return tail
    whole = tail if isinstance(tail, Pipeline) else head
    steps = tail.steps if isinstance(tail, Pipeline) else [(type(tail).__name__.lower(), tail)]
    (name, last), (other, first) = head.steps[-1], steps[0]
    middle = [(name, join(last, first))] if name == other else [head.steps[-1], steps[0]]
    return _with_steps(whole, [*head.steps[:-1], *middle, *steps[1:]])


def owns(pipeline: Pipeline, key: str) -> bool:
    """Whether a fit parameter `step__name` is addressed to one of these steps."""
    name, _, rest = key.partition("__")
    step = dict(pipeline.steps).get(name)
    return owns(step, rest) if isinstance(step, Pipeline) else step is not None


def steps_of(estimator: Any) -> Iterator[Estimator]:
    """The estimators in any nested Pipelines, in order."""
    if isinstance(estimator, Pipeline):
        for _, step in estimator.steps:
            yield from steps_of(step)
    elif estimator is not None and not isinstance(estimator, str):  # "passthrough"
        yield estimator


def can_transform(fitted: Estimator | None) -> bool:
    return all(hasattr(step, "transform") for step in steps_of(fitted))


def serves(estimator: Estimator, method: str) -> bool:
    """A Pipeline claims a method whether or not its steps can serve it."""
    is_claimed = hasattr(estimator, method) and hasattr(final_step(estimator), method)
    return is_claimed and can_transform(leading_steps(estimator))


def is_embedding(step: Estimator) -> TypeGuard[Any]:
    """Whether a fitted step, such as t-SNE or UMAP, has laid its training rows out itself."""
    return hasattr(step, "embedding_")


def transform_step(step: Estimator, X: TableLike, training: bool = False) -> TableLike:
    """X after one fitted step. `training` says that X is what the step was fitted on."""
    if training and is_embedding(step) and len(step.embedding_) == count_rows(X):
        return step.embedding_  # which neither `transform` nor a new fit would repeat
    if hasattr(step, "transform"):
        return step.transform(copy.deepcopy(X))
    return clone(step).fit_transform(copy.deepcopy(X))


def transformed(fitted: Estimator | None, X: TableLike, training: bool = False) -> TableLike:
    """X after a fitted transformer or None.

    Step by step, since a Pipeline that ends in a stateless step never counts as fitted.
    """
    for step in steps_of(fitted):
        X = transform_step(step, X, training)
    return X
