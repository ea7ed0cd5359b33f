"""Whether the winner cuts through structure that gaps in the density set apart."""

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from .._distances.table import describe
from .._metrics.metric_names import canonical
from .._metrics.spaces import make_space
from .._selection import portfolio
from .._selection.doubts import MOST_SHARE
from .._selection.fits import Fit, fit_all
from .._selection.revisit import Revisit
from .._selection.shape_rule import Judge
from .._selection.sweep import screen
from .refits import Skipped, coordinates, covering_rows

SAMPLE_ROWS = 2500
# The winner cuts through if it parts this share of the rows from most of their group,
# and its density silhouette is lower by this much.
CUT_SHARE, DENSITY_LOSS = 0.03, 0.03


def cut_through(case: Revisit, rng: np.random.Generator, n_jobs: int | None) -> str | None:
    selector = case.selector
    clustered = case.weights * (selector.labels_ != selector.noise_label)
    rows = covering_rows(selector.labels_, clustered, SAMPLE_ROWS, rng)
    X, weights = coordinates(case, rows), case.weights[rows]
    if sparse.issparse(X):
        raise Skipped("densities mean little in sparse data")
    metric, _ = canonical(selector.metric_, selector.metric_params_)
    if metric == "cosine":
        X = normalize(X)
    elif metric != "density" and not describe(metric).degree:
        raise Skipped("it looks for gaps by Euclidean distance, which this metric is unlike")
    grid = portfolio.hdbscan_grid(len(rows))
    if not grid:
        raise Skipped("there are too few rows to estimate a density")
    fits, _ = fit_all(portfolio.candidates(grid, None, None), X, n_jobs)
    winner = screen(Fit(labels=selector.labels_[rows]), weights, None, 1)
    outcomes = [winner, *(screen(fit, weights, -1, 1) for fit in fits)]
    if winner.error:
        return None
    space, _ = make_space(X, "euclidean", None, None)
    scored = np.isfinite(selector.results_["score"])
    others = list(selector.candidate_labels_[:, rows][scored])
    judge = Judge(space, weights, outcomes, 0, range(1, len(outcomes)), n_jobs, others)
    best = judge.verdict().winner
    own, better = judge.density[0], judge.density[best]
    cut, sizes = judge.parted(best, by=0), np.sort(better.clustering.sizes)
    if sizes[:-1].sum() < MOST_SHARE * sizes.sum():  # one group, and some outliers
        return None
    if cut < CUT_SHARE or better.value - own.value < DENSITY_LOSS:
        return None
    return (
        f"Gaps in the density set {better.clustering.count} groups apart (density silhouette "
        f"{better.value:.2f}, against the winner's {own.value:.2f}), and the winner "
        f"parts {cut:.0%} of the rows from their group. Run AutoClusterer, or "
        "SilhouetteSearch over HDBSCAN with metric='density'."
    )
