"""Whether clusters survive resampling (Hennig, 2007; R's fpc::clusterboot)."""

from functools import partial

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from ..._clusterers.pipelines import final_step
from ..._inputs.arrays import shape_of
from ..._inputs.sampling import WeightedRows, sample_rows
from ..._inputs.weights import Weights
from ..._metrics.labeling import Labeling
from ..._model.fitted import FittedClustering
from ..._model.recipe import FitInputs, FitResult, Recipe, Resample
from ..._runtime.types import Params, TableLike
from ..._search.estimators import EstimatorRecipe
from ..._search.fits import run_jobs
from ..examination import Examination, Skipped, listed, overlaps

REFITTED_ROWS = 10_000
# Resamples are drawn in these rounds, until every mean has a standard error under PRECISE.
# Large tables stop after the second.
ROUNDS, PRECISE, LARGE_CELLS = (4, 8, 8, 12, 16), 0.025, 2_000_000
# Hennig's bar for a valid, stable cluster.
STABLE = 0.75


class _Bootstrap:
    """Draws from a sample with replacement, as many times as its rows count."""

    def __init__(self, sample: WeightedRows, n: int) -> None:
        self.rows, counts = sample.rows, sample.weights.counts
        self.chances, self.size = counts / counts.sum(), int(min(counts.sum(), 1e15))
        self.weights = Weights(np.bincount(self.rows, sample.weights.original, n))

    def draw(self, rng: np.random.Generator) -> Resample:
        copies = rng.multinomial(self.size, self.chances)
        return Resample(self.rows[copies > 0], copies[copies > 0])

    def chance_drawn(self, labeling: Labeling) -> NDArray:
        """For each cluster, the chance that a resample has any of its rows."""
        shares = np.bincount(labeling.codes[self.rows] + 1, self.chances, labeling.count + 1)
        return 1 - np.exp(self.size * np.log1p(-shares[1:].clip(0, 1 - 1e-12)))


def _best_jaccard(old: Labeling, new: Labeling) -> NDArray:
    """Of each old cluster with any new one."""
    table = overlaps(old, new)
    is_cluster = table.predicted >= 0
    olds, news, shared = (each[is_cluster] for each in (table.true, table.predicted, *table.counts))
    best = np.zeros(old.count)
    np.maximum.at(best, olds, shared / (old.totals[olds] + new.totals[news] - shared))
    return best


def _winner(fitted: FittedClustering) -> tuple[Recipe, Params]:
    if fitted.record is not None:
        return fitted.record.recipe, fitted.record.best_params
    if fitted.labeller is None:
        raise Skipped("there is no clusterer to fit again")
    return EstimatorRecipe(clone(final_step(fitted.labeller.model))), {}


def _refit(
    recipe: Recipe, params: Params, weights: Weights, resample: Resample, seed: int, X: TableLike
) -> FitResult:
    fit = recipe.fit_resample(params, FitInputs(X, weights, seed, n_jobs=1), resample)
    # The user has seen these fits' warnings already.
    return FitResult(output=fit.output, error=fit.error)


def cluster_stability(exam: Examination) -> NDArray:
    """Each cluster's mean Jaccard similarity to its best match among the refits'."""
    fitted, labeling, rng = exam.fitted, exam.fitted.labeling, exam.rng("unstable")
    recipe, params = _winner(fitted)
    if fitted.n > REFITTED_ROWS and not recipe.suits_a_sample(params):
        raise Skipped(
            "a clusterer without a k would need other parameters on a sample, and "
            f"refits take at most {REFITTED_ROWS:,} rows"
        )
    sample = sample_rows(fitted.weights, REFITTED_ROWS, rng, labeling.codes)
    is_large = len(sample.rows) * np.prod(shape_of(fitted.received)[1:]) > LARGE_CELLS
    bootstrap = _Bootstrap(sample, fitted.n)
    refit = partial(_refit, recipe, params, bootstrap.weights)
    n_jobs = exam.n_jobs or (exam.threads if recipe.releases_gil() else None)
    total, squares, seen = np.zeros((3, labeling.count))
    for count in ROUNDS[:2] if is_large else ROUNDS:
        draws = [bootstrap.draw(rng) for _ in range(count)]
        jobs = [(0, partial(refit, each, int(rng.integers(2**31 - 1)))) for each in draws]
        fits = run_jobs(jobs, [fitted.received], n_jobs, recipe.releases_gil())
        if all(fit.error for fit in fits):
            raise Skipped(f"the refits failed with {str(fits[0].error).rstrip('.')}")
        for draw, fit in zip(draws, fits, strict=True):
            old = Labeling(labeling.codes[draw.rows], bootstrap.weights.take(draw.rows))
            if old.count and not fit.error:
                jaccards = _best_jaccard(old, Labeling(fit.output, old.weights, labeling.noise))
                total[old.clusters] += jaccards
                squares[old.clusters] += jaccards**2
                seen[old.clusters] += 1
        # The first round is too short for a standard error, unless it repeats the clusters exactly.
        is_exact = (total >= 0.995 * seen).all()
        deviations = squares - total**2 / seen.clip(1)
        is_precise = seen.max() > ROUNDS[0] and (deviations <= (PRECISE * seen) ** 2).all()
        if (is_exact or is_precise) and seen[labeling.members > 0].all():
            break
    when_drawn = np.divide(total, seen, out=np.full(len(seen), np.nan), where=seen > 0)
    # As in fpc, a resample that misses a cluster scores 0 for it.
    return when_drawn * bootstrap.chance_drawn(labeling).round(12)


def check(exam: Examination) -> str | None:
    exam.stability = stability = cluster_stability(exam)
    clusters, shaky = exam.fitted.labeling.clusters, (stability < STABLE).nonzero()[0]
    if not len(shaky):
        return None
    worst_first = shaky[stability[shaky].argsort()]
    named = [f"cluster {clusters[c]} ({stability[c]:.2f})" for c in worst_first]
    return (
        f"Under resampling the mean Jaccard similarity is below {STABLE} for {listed(named)}. "
        "Other data from the same source would draw their borders elsewhere, so do not rely "
        "on those."
    )
