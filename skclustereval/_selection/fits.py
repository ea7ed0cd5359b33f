"""Fitting the candidates, in parallel, and bringing their warnings home."""

import os
import time
import uuid
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from numpy.typing import NDArray
from sklearn import config_context, get_config

from .._clusterers.dissimilarity import takes_pairwise
from .._clusterers.labelling import fit_labels, runs_in_threads
from .._clusterers.pipelines import final_step, varying_names
from .._clusterers.trees import grow, shares_tree
from .._metrics.labels import check_length, compact_dtype, read_labels
from .._runtime.notices import warn
from .._runtime.progress import Advance, silent
from .._runtime.threads import (
    blas_share,
    count_jobs,
    in_main_thread,
    native_threads,
    one_blas_thread,
    openmp_threads,
)
from .._runtime.workers import map_joblib, on_a_cluster
from .data import count_rows, subset

Notice = tuple[type[Warning], str]

_INTERPRETER = uuid.uuid4()
# With fewer rows, k-means loses more by waking threads than it gains.
_FEW_ROWS = 1000


class Candidate(NamedTuple):
    params: Mapping[str, Any]  # what sets it apart
    estimator: Any
    fit_params: Mapping[str, Any]
    rows: NDArray | None = None  # to fit on, if not all


class Fit(NamedTuple):
    model: Any = None
    labels: NDArray | None = None
    error: str | None = None
    seconds: float = 0.0


def _process() -> tuple[uuid.UUID, int]:
    return _INTERPRETER, os.getpid()


@dataclass
class _Shared:
    """What every task of a sweep needs."""

    X: Any
    openmp: int | None  # for tasks that run in the caller's process
    config: dict = field(default_factory=get_config)
    caller: tuple = field(default_factory=_process)


@contextmanager
def _recorded(notices: list[Notice]) -> Iterator[None]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield
    notices.extend((notice.category, str(notice.message)) for notice in caught)


def _attempt(fit: Callable[[], tuple[Any, Any]], n: int, shared_seconds: float = 0) -> Fit:
    start = time.perf_counter() - shared_seconds
    try:
        model, labels = fit()
        labels = _as_integers(labels, n)
    except Exception as error:
        return Fit(error=f"{type(error).__name__}: {error}", seconds=time.perf_counter() - start)
    return Fit(model, labels, None, time.perf_counter() - start)


def _as_integers(labels: Any, n: int) -> NDArray:
    labels = read_labels(labels, "the clusterer's output")
    check_length(n, labels, "the clusterer's output")
    if labels.dtype.kind not in "biu" and not (
        labels.dtype.kind == "f" and (labels == labels.round()).all()
    ):
        raise TypeError(f"a clusterer's labels must be integers, not {labels[:3]}.")
    return labels.astype(compact_dtype(int(labels.min()), int(labels.max())))


def _fit_group(X: Any, group: Sequence[Candidate]) -> list[Fit]:
    _, estimator, params, rows = group[0]
    if rows is not None:
        X, params = subset(X, params, rows, takes_pairwise(final_step(estimator)[1]))
    n = count_rows(X)
    if len(group) == 1:
        return [_attempt(lambda: (estimator, fit_labels(estimator, X, params)), n)]
    start = time.perf_counter()
    try:
        cut = grow(estimator, X, params)
    except Exception as error:
        return [Fit(error=f"{type(error).__name__}: {error}")] * len(group)
    share = (time.perf_counter() - start) / len(group)
    ks = [final_step(candidate.estimator)[1].n_clusters for candidate in group]
    return [_attempt(partial(cut, k), n, share) for k in ks]


def _task(shared: _Shared, group: Sequence[Candidate]) -> tuple[list[Fit], list[Notice]]:
    notices: list[Notice] = []
    at_home = shared.caller == _process()
    context = openmp_threads(shared.openmp) if at_home else _recorded(notices)
    with config_context(**shared.config), context:
        fits = _fit_group(shared.X, group)
    return fits, notices


def _groups(candidates: Sequence[Candidate]) -> list[list[int]]:
    """Candidates that differ only in where they cut one tree go together."""
    groups: list[list[int]] = []
    trees: list[list[int]] = []
    for i, (params, estimator, _, rows) in enumerate(candidates):
        if rows is not None or not shares_tree(estimator):
            groups.append([i])
            continue
        k_name = final_step(estimator)[0] + "n_clusters"
        for group in trees:
            if varying_names([params, candidates[group[0]].params]) <= {k_name}:
                group.append(i)
                break
        else:
            trees.append([i])
            groups.append(trees[-1])
    return groups


def fit_all(
    candidates: Sequence[Candidate], X: Any, n_jobs: int | None, advance: Advance = silent
) -> tuple[list[Fit], list[Notice]]:
    """Fit each candidate on X. A fit that raises becomes a Fit with an error."""
    groups = _groups(candidates)
    tasks = [[candidates[i] for i in group] for group in groups]
    jobs = min(count_jobs(n_jobs) or 1, len(groups))
    threaded = all(runs_in_threads(candidate.estimator) for candidate in candidates)
    openmp = 1 if threaded and count_rows(X) < _FEW_ROWS else max(1, native_threads() // jobs)
    shared = _Shared(X, openmp)
    if jobs > 1 or on_a_cluster(n_jobs):
        outcomes = map_joblib(_task, shared, tasks, n_jobs, "threads" if threaded else None)
    else:
        outcomes = (_task(shared, task) for task in tasks)
    fits, notices = [Fit()] * len(candidates), list[Notice]()
    # Idle BLAS threads spin on the cores that OpenMP or the other jobs want.
    limit = one_blas_thread() if threaded or jobs > 1 else blas_share()
    # Only one thread may swap the process's warning handler.
    with limit, _recorded(notices) if in_main_thread() else nullcontext():
        for group, (results, remote) in zip(groups, outcomes, strict=True):
            notices += remote
            for i, fit in zip(group, results, strict=True):
                fits[i] = fit
            advance(len(group) / len(candidates))
    return fits, list(dict.fromkeys(notices))


def pass_on(notices: Sequence[Notice]) -> None:
    for category, message in notices:
        warn(message, category)
