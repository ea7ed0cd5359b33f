"""The family of the user's own estimator: each candidate is a clone, fitted as given.

Candidates share only what leaves their results unchanged: equal leading steps of a
Pipeline, and the tree of a hierarchical clusterer.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from sklearn.pipeline import Pipeline

from .._clusterers import pipelines
from .._clusterers.dissimilarity import takes_pairwise
from .._clusterers.labelling import call, fit_labels, runs_in_threads
from .._clusterers.parameters import configured, for_rows, is_fooled_by_copies, takes_k
from .._clusterers.pipelines import final_prefix, final_step, is_bare, leading_steps, transformed
from .._clusterers.routing import head_params, tail_params, takes_weights
from .._clusterers.trees import cut_tree, shares_tree, whole_tree
from .._inputs.tables import count_rows, take_params, take_rows, take_square
from .._model.recipe import FitInputs, FitResult, Recipe, Resample
from .._runtime.memory import pieces
from .._runtime.progress import Advance, part_of, silent
from .._runtime.types import Estimator, Params, TableLike
from .fits import BATCH, FEW_ROWS, Job, attempt, clustered, run_jobs


@dataclass
class _Candidate:
    params: Params
    rest: Estimator  # the steps that are still to be fitted
    place: int = 0  # of their input
    prefixes: list[FitResult] = field(default_factory=list)  # the steps fitted so far


def fit_steps(steps: Pipeline, params: Params, X: TableLike) -> FitResult:
    return FitResult(steps, steps.fit_transform(deepcopy(X), **deepcopy(params)))


def _fit_clusterer(estimator: Estimator, params: Params, X: TableLike) -> FitResult:
    labels, final = fit_labels(estimator, X, params), final_step(estimator)
    bic = None
    if hasattr(final, "bic"):
        received = transformed(leading_steps(estimator), X, training=True)
        bic = float(call(final, "bic", received, {}))
    return clustered(estimator, labels, count_rows(X), bic)


def _cut(tree: FitResult, k: int) -> FitResult:
    return clustered(*cut_tree(tree.model, k), len(tree.output))


@dataclass(frozen=True)
class EstimatorRecipe(Recipe):
    estimator: Estimator
    k_name: str | None = None
    # The parameters in which the candidates differ. X has passed the steps that none touches.
    varying: frozenset[str] = frozenset()
    fit_params: Params = field(default_factory=dict)

    def family(self, inputs: FitInputs) -> EstimatorFamily:
        return EstimatorFamily(self, inputs)

    def fit_resample(self, params: Params, inputs: FitInputs, resample: Resample) -> FitResult:
        weights, rows = inputs.weights, resample.rows
        candidate = configured(self.estimator, params, None)
        if is_fooled_by_copies(candidate):
            drawn = weights.take(rows)
        elif weights.given is not None and takes_weights(candidate):
            drawn = resample.weigh(weights)
        else:
            rows = rows.repeat(np.ceil(resample.copies / weights.counts[rows]).astype(np.intp))
            drawn = weights.take(rows)
        take = take_square if takes_pairwise(final_step(candidate)) else take_rows
        recipe = replace(self, fit_params=take_params(self.fit_params, len(weights), rows))
        params = {**params, **for_rows(candidate, len(weights), rows)}
        fit = recipe.fit_one(params, inputs._replace(X=take(inputs.X, rows), weights=drawn))
        return fit if fit.error else FitResult(output=fit.output[rows.searchsorted(resample.rows)])

    def call_params(self, model: Estimator) -> Params:
        columns = self.fit_params.get(f"{final_prefix(model)}categorical")
        return {} if columns is None else {"categorical": columns}

    def releases_gil(self) -> bool:
        return runs_in_threads(self.estimator)

    def suits_a_sample(self, params: Params) -> bool:
        return takes_k(configured(self.estimator, params, None))


class EstimatorFamily:
    def __init__(self, recipe: EstimatorRecipe, inputs: FitInputs) -> None:
        self.recipe, self.inputs = recipe, inputs
        self._trees: dict[Hashable, FitResult] = {}

    def fit(self, grid: Sequence[Params], advance: Advance = silent) -> Iterator[list[FitResult]]:
        estimator, varying, seed = self.recipe.estimator, self.recipe.varying, self.inputs.seed
        halves = [pipelines.split(configured(estimator, each, seed), varying) for each in grid]
        self._shared_steps = [head for head, _ in halves[:1] if head is not None]
        candidates = [_Candidate(each, rest) for each, (_, rest) in zip(grid, halves, strict=True)]
        del halves
        tables = [self.inputs.X]
        while self._fit_prefixes(candidates, tables):
            pass
        for cut in pieces(len(grid), BATCH):
            batch = candidates[: cut.stop - cut.start]
            del candidates[: len(batch)]  # so that the losing models can be freed
            yield self._fit_rest(batch, tables, part_of(advance, len(batch) / len(grid)))

    def _fit_prefixes(self, candidates: list[_Candidate], tables: list[TableLike]) -> bool:
        """Fit, once each, the next steps that several candidates have in common."""
        groups: dict[Hashable, list[_Candidate]] = defaultdict(list)
        for each in candidates:
            if not is_bare(each.rest) and not any(fit.error for fit in each.prefixes):
                first = pipelines.first_step_params(each.rest, each.params)
                groups[each.place, pipelines.setting(first)].append(each)
        jobs: list[Job] = []
        sharing = []
        for group in groups.values():
            varying = pipelines.varying_names([each.params for each in group])
            if len(group) > 1 and (head := pipelines.split(group[0].rest, varying)[0]) is not None:
                routed = head_params(head, self.recipe.fit_params, self.inputs.weights.given)
                jobs.append((group[0].place, partial(fit_steps, head, routed)))
                sharing.append((group, varying))
        for (group, varying), fit in zip(sharing, self._run_keeping(jobs, tables), strict=True):
            tables.append(fit.output)
            for each in group:
                each.rest, each.place = pipelines.split(each.rest, varying)[1], len(tables) - 1
                each.prefixes.append(fit._replace(seconds=fit.seconds / len(group)))
        return bool(jobs)

    def _run_keeping(self, jobs: list[Job], tables: list[TableLike]) -> list[FitResult]:
        """Run jobs whose models are needed here, even those that cannot leave a worker."""
        fits = run_jobs(jobs, tables, self.inputs.n_jobs, False) if jobs else []
        return [
            run_jobs([job], tables, 1, False)[0] if fit.model is None and not fit.error else fit
            for job, fit in zip(jobs, fits, strict=True)
        ]

    def _job(self, each: _Candidate, estimator: Estimator) -> Job:
        heads = [*self._shared_steps, *(fit.model for fit in each.prefixes)]
        params = tail_params(heads, estimator, self.recipe.fit_params, self.inputs.weights.given)
        return each.place, partial(_fit_clusterer, estimator, params)

    def _fit_rest(
        self, batch: list[_Candidate], tables: list[TableLike], advance: Advance
    ) -> list[FitResult]:
        fits = {i: fit for i, each in enumerate(batch) for fit in each.prefixes if fit.error}
        trees = {
            i: _tree_of(each)
            for i, each in enumerate(batch)
            if i not in fits and shares_tree(each.rest)
        }
        new = {key: batch[i] for i, key in trees.items() if key not in self._trees}
        jobs = [self._job(each, whole_tree(each.rest)) for each in new.values()]
        self._trees.update(zip(new, self._run_keeping(jobs, tables), strict=True))
        for i, key in trees.items():
            tree, k = self._trees[key], final_step(batch[i].rest).n_clusters
            fits[i] = tree if tree.error else attempt(partial(_cut, tree, k))
            batch[i].prefixes.append(tree._replace(model=None, seconds=tree.seconds / len(trees)))
        advance(len(fits) / len(batch))
        if alone := [i for i in range(len(batch)) if i not in fits]:
            jobs = [self._job(batch[i], batch[i].rest) for i in alone]
            in_threads = all(runs_in_threads(batch[i].rest) for i in alone)
            small = in_threads and len(self.inputs.weights) < FEW_ROWS
            progress = part_of(advance, len(alone) / len(batch))
            results = run_jobs(jobs, tables, self.inputs.n_jobs, in_threads, progress, small)
            fits.update(zip(alone, results, strict=True))
        return [_after(each.prefixes, fits[i]) for i, each in enumerate(batch)]


def _tree_of(candidate: _Candidate) -> Hashable:
    """Equal for candidates that differ only in where they cut one tree."""
    k_name = final_prefix(candidate.rest) + "n_clusters"
    others = {name: value for name, value in candidate.params.items() if name != k_name}
    return pipelines.setting(others)


def _after(prefixes: list[FitResult], fit: FitResult) -> FitResult:
    """A fit together with the shared work that came before it."""
    for prefix in reversed(prefixes):
        fit = fit._replace(
            model=None if fit.model is None else pipelines.join(prefix.model, fit.model),
            seconds=fit.seconds + prefix.seconds,
            notices=[*prefix.notices, *fit.notices],
        )
    return fit
