"""Whether clusters survive resampling (Hennig, 2007; R's fpc::clusterboot)."""

from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from ..._clusterers.dissimilarity import takes_pairwise
from ..._clusterers.labelling import runs_in_threads
from ..._clusterers.parameters import configured, for_rows, is_fooled_by_copies, takes_k
from ..._clusterers.pipelines import Params, final_step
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


def _refit(
    setup: Setup, params: Params, weights: Weights, rows: NDArray, seed: int, X: TableLike
) -> FitResult:
    """The winner's labels for some rows, among which a row may be repeated."""
    n, counts, pairwise = len(weights), np.ones(len(rows)), False
    distinct, back, copies = np.unique(rows, return_inverse=True, return_counts=True)
    if setup.estimator == "portfolio":
        if "min_cluster_size" in params:
            params = {
                **params,
                "min_cluster_size": max(2, params["min_cluster_size"] * len(distinct) // len(rows)),
            }
        rows, counts = distinct, np.ones(len(distinct))
    elif setup.estimator == "kmeans":
        rows, counts = distinct, copies.astype(float)
    else:
        winner = configured(setup.estimator, params, None)
        if is_fooled_by_copies(winner):
            rows, counts = distinct, np.ones(len(distinct))
        else:
            back = np.arange(len(rows))
        pairwise = takes_pairwise(final_step(winner)[1])
        params = {**params, **for_rows(winner, n, rows)}
    inputs = FitInputs(
        (take_square if pairwise else take_rows)(X, rows),
        Weights(weights.original[rows] * counts),
        seed,
        take_params(setup.fit_params, n, rows),
        n_jobs=1,
    )
    ((fit,),) = setup.family(inputs).fit([params])
    return FitResult(error=fit.error) if fit.error else FitResult(output=fit.output[back])


def _best_jaccard(old: Clustering, new: Clustering) -> NDArray:
    """Of each old cluster with any new one; NaN for one that the rows miss."""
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
    total, squares, seen = np.zeros((3, clustering.count))
    for count in ROUNDS[: 2 if large else None]:
        draws = [np.sort(rng.choice(sample, len(sample))) for _ in range(count)]
        refit = partial(_refit, setup, record.best_params, training.weights)
        jobs = [(0, partial(refit, rows, int(rng.integers(2**31 - 1)))) for rows in draws]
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
        for rows, fit in zip(draws, fits, strict=True):
            distinct, first = np.unique(rows, return_index=True)
            if not fit.error and (clustering.codes[distinct] >= 0).any():
                old = Clustering(clustering.codes[distinct], training.weights.take(distinct))
                jaccards = _best_jaccard(
                    old, Clustering(fit.output[first], old.weights, setup.noise)
                )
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
    return np.divide(total, seen, out=np.full(len(seen), np.nan), where=seen > 0)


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
