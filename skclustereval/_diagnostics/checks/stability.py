"""Whether clusters survive resampling (Hennig, 2007; R's fpc::clusterboot)."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._clusterers.dissimilarity import takes_pairwise
from ..._clusterers.labelling import runs_in_threads
from ..._clusterers.parameters import configured, for_rows, is_fooled_by_copies, takes_k
from ..._clusterers.pipelines import Params, final_step
from ..._clusterers.routing import takes_weights
from ..._inputs.arrays import TableLike
from ..._inputs.tables import covering_rows, take_params, take_rows, take_square
from ..._inputs.weights import Weights
from ..._metrics.clustering import Clustering
from ..._metrics.contingency import Known, cross_tabulate
from ..._search.fits import FitInputs, FitResult, run_jobs
from ..._search.record import Setup
from ..examination import Examination, Skipped, listed

MOST_ROWS = 10_000
# Resamples are drawn in these rounds, until every mean has a standard error under PRECISE.
# Large tables stop after the second.
ROUNDS, PRECISE, LARGE_CELLS = (4, 8, 8, 12, 16), 0.025, 2_000_000
# Hennig's bar for a valid, stable cluster.
STABLE = 0.75


class _Resample(NamedTuple):
    rows: NDArray
    copies: NDArray  # how often each was drawn


class _Bootstrap:
    """Draws with replacement, as many times as the rows count."""

    def __init__(self, rows: NDArray, weights: Weights) -> None:
        counts = weights.counts[rows]
        self.rows, self.chances = rows, counts / counts.sum()
        self.size = int(min(counts.sum(), 1e15))

    def draw(self, rng: np.random.Generator) -> _Resample:
        copies = rng.multinomial(self.size, self.chances)
        return _Resample(self.rows[copies > 0], copies[copies > 0])

    def chance_drawn(self, clustering: Clustering) -> NDArray:
        """For each cluster, the chance that a resample has any of its rows."""
        shares = np.bincount(clustering.codes[self.rows] + 1, self.chances, clustering.count + 1)
        return 1 - np.exp(self.size * np.log1p(-shares[1:].clip(0, 1 - 1e-12)))


def _refit(
    setup: Setup, params: Params, weights: Weights, resample: _Resample, seed: int, X: TableLike
) -> FitResult:
    """The winner's labels for the rows of a resample, from a fit on that."""
    n, pairwise, (rows, copies) = len(weights), False, resample
    # A row that counts as one keeps its weight for each time that it is drawn.
    drawn_weights = weights.original[rows] / weights.counts[rows] * copies
    firsts = np.arange(len(rows))
    if setup.estimator == "portfolio":
        drawn_weights = weights.original[rows]
        if "min_cluster_size" in params:
            smallest = max(2, int(params["min_cluster_size"] * len(rows) / min(n, MOST_ROWS)))
            params = {**params, "min_cluster_size": smallest}
    elif setup.estimator != "kmeans":
        winner = configured(setup.estimator, params, None)
        if is_fooled_by_copies(winner):
            drawn_weights = weights.original[rows]
        elif weights.given is None or not takes_weights(winner):
            repeats = np.ceil(copies / weights.counts[rows]).astype(np.intp)
            rows, firsts = rows.repeat(repeats), repeats.cumsum() - repeats
            drawn_weights = weights.original[rows]
        pairwise = takes_pairwise(final_step(winner)[1])
        params = {**params, **for_rows(winner, n, rows)}
    inputs = FitInputs(
        (take_square if pairwise else take_rows)(X, rows),
        Weights(drawn_weights),
        seed,
        take_params(setup.fit_params, n, rows),
        n_jobs=1,
    )
    ((fit,),) = setup.family(inputs).fit([params])
    return FitResult(error=fit.error) if fit.error else FitResult(output=fit.output[firsts])


def _best_jaccard(old: Clustering, new: Clustering) -> NDArray:
    """Of each old cluster with any new one."""
    table = cross_tabulate(
        Known(old.clusters, old.codes.astype(np.intp)),
        new.codes + 1,
        new.count + 1,
        [old.weights.values],
    )
    shared, real = table.counts[0], table.predicted > 0
    union = old.totals[table.true] + np.append(0, new.totals)[table.predicted] - shared
    best = np.zeros(old.count)
    np.maximum.at(best, table.true[real], shared[real] / union[real])
    return best


def cluster_stability(exam: Examination) -> NDArray:
    """Each cluster's mean Jaccard similarity to its best match among the refits'."""
    training, record, rng = exam.training, exam.record, exam.rng("unstable")
    setup, clustering = replace(record.setup, shared_steps=None, score_on=None), exam.clustering
    if setup.estimator is None:
        raise Skipped("there is no clusterer to fit again")
    ours = isinstance(setup.estimator, str)
    if training.n > MOST_ROWS and not (ours or takes_k(record.best_estimator)):
        raise Skipped(
            "a clusterer without a k would need other parameters on a sample, and "
            f"refits take at most {MOST_ROWS:,} rows"
        )
    sample = covering_rows(clustering.codes, training.weights.values, MOST_ROWS, rng)
    large = len(sample) * np.prod(getattr(training.received, "shape", (0, 1))[1:]) > LARGE_CELLS
    bootstrap = _Bootstrap(sample, training.weights)
    total, squares, seen = np.zeros((3, clustering.count))
    for count in ROUNDS[: 2 if large else None]:
        draws = [bootstrap.draw(rng) for _ in range(count)]
        refit = partial(_refit, setup, record.best_params, training.weights)
        jobs = [(0, partial(refit, each, int(rng.integers(2**31 - 1)))) for each in draws]
        in_threads = ours or runs_in_threads(setup.estimator)
        # The user has seen these fits' warnings already.
        fits = run_jobs(
            jobs,
            [training.received],
            exam.n_jobs or (exam.threads if in_threads else None),
            in_threads,
        )
        if all(fit.error for fit in fits):
            raise Skipped(f"the refits failed with {str(fits[0].error).rstrip('.')}")
        for (rows, _), fit in zip(draws, fits, strict=True):
            if not fit.error and (clustering.codes[rows] >= 0).any():
                old = Clustering(clustering.codes[rows], training.weights.take(rows))
                jaccards = _best_jaccard(old, Clustering(fit.output, old.weights, setup.noise))
                total[old.clusters] += jaccards
                squares[old.clusters] += jaccards**2
                seen[old.clusters] += 1
        # The first round is too short for a standard error, unless it repeats the clusters exactly.
        exact = (total >= 0.995 * seen).all()
        precise = (
            seen.max() > ROUNDS[0]
            and (squares - total**2 / seen.clip(1) <= (PRECISE * seen) ** 2).all()
        )
        if (exact or precise) and seen[clustering.members > 0].all():
            break
    when_drawn = np.divide(total, seen, out=np.full(len(seen), np.nan), where=seen > 0)
    # As in fpc, a resample that misses a cluster scores 0 for it.
    return when_drawn * bootstrap.chance_drawn(clustering).round(12)


def check(exam: Examination) -> str | None:
    exam.stability = stability = cluster_stability(exam)
    clusters, shaky = exam.record.silhouette.clusters, (stability < STABLE).nonzero()[0]
    if not len(shaky):
        return None
    named = [
        f"cluster {clusters[c]} ({stability[c]:.2f})" for c in shaky[stability[shaky].argsort()]
    ]
    return (
        f"Under resampling the mean Jaccard similarity is below {STABLE} for {listed(named)}. "
        "Other data from the same source would draw their borders "
        "elsewhere, so do not rely on those."
    )
