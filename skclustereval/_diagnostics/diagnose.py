"""Running every check on a fitted selector."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from .._metrics.result import SilhouetteResult
from .._metrics.scoring import Options
from .._selection.base import BaseSelector
from .._selection.doubts import outlier_split
from .._selection.revisit import Revisit, candidate_names
from .indices import CENTROID_INDICES, centroid_indices, gap_statistic
from .reference import compare
from .refits import Refits, Skipped
from .report import Diagnosis, Finding
from .shape import cut_through
from .stability import STABLE, cluster_stability

# A row is borderline under the first value. Among much better clusters, it is so
# under the second.
BORDERLINE, BORDERLINE_AMONG_BETTER = 0.1, 0.25
MOST_LISTED = 5


def diagnose(
    selector: Any, X: Any, *, n_jobs: int | None = None, random_state: Any = None
) -> Diagnosis:
    """Look for reasons to doubt a fitted selector's winner.

    Checks whether data without clusters scores as well, whether the winner cuts
    through shapes that are not round, only splits off outliers, is the largest k
    tried, or nearly ties, and whether its clusters are weak or unstable. The refits
    run on a bounded sample, so this takes seconds on data of any size.

    Parameters
    ----------
    selector : SilhouetteKSelector, SilhouetteSearch or AutoClusterer
        Fitted. A Pipeline that ends in one will do.
    X : array-like, sparse matrix or data frame
        The data that it was fitted on; any other raises ValueError.
    n_jobs : int, default=None
        Parallel refits, as joblib counts them.
    random_state : int, RandomState or None, default=None
        Seeds the samples, the reference data and the refits.

    Returns
    -------
    Diagnosis
        The findings, second opinions on k, and each cluster's stability.

    References
    ----------
    R. Tibshirani, G. Walther and T. Hastie (2001). Estimating the number of clusters
    in a data set via the gap statistic. J. R. Stat. Soc. B 63, 411-423.

    C. Hennig (2007). Cluster-wise assessment of cluster stability. Comput. Stat.
    Data Anal. 52, 258-271.

    Examples
    --------
    >>> import numpy as np
    >>> from skclustereval import SilhouetteKSelector, diagnose
    >>> X = np.random.default_rng(0).random((200, 2))
    >>> selector = SilhouetteKSelector(k_values=range(2, 7), random_state=0).fit(X)
    >>> diagnose(selector, X, random_state=0).findings[0].code
    'no_structure'
    """
    n_jobs = Options(n_jobs=n_jobs).n_jobs
    case = Revisit(selector, X)
    selector = case.selector
    results, result = selector.results_, selector.silhouette_
    rng = np.random.default_rng(check_random_state(random_state).randint(2**31 - 1))
    refits, names = Refits(case, rng, n_jobs), candidate_names(selector)
    ks = results.get("k", results["n_clusters"])
    indices = {"k": ks.copy(), "silhouette": results["score"].copy()}
    indices |= {name: np.full(len(ks), np.nan) for name in (*CENTROID_INDICES, "gap", "gap_stderr")}
    favoured = {"silhouette": int(ks[np.nanargmax(results["score"].round(12))])}
    stability = np.full(len(result.clusters), np.nan)
    seen: dict[str, str | None] = {}
    skipped: dict[str, str] = {}

    @contextmanager
    def check(name: str) -> Iterator[None]:
        try:
            yield
        except Skipped as reason:
            skipped[name] = str(reason)

    with check("indices"):
        values, choices = centroid_indices(case, ks, rng)
        indices, favoured = indices | values, favoured | choices
    with check("shape"):
        seen["shape"] = cut_through(case, rng, n_jobs)
    with check("no_structure"):
        comparison = compare(refits)
        # Rings score no better than noise, yet are structure.
        seen["no_structure"] = None if seen.get("shape") else comparison.finding()
        with check("gap"):
            if not refits.has_k:
                raise Skipped("it compares fits with equal k, and this clusterer takes none")
            gaps, errors, favoured["gap"] = gap_statistic(comparison, ks[refits.which])
            indices["gap"][refits.which], indices["gap_stderr"][refits.which] = (gaps, errors)
    if "no_structure" in skipped:
        skipped["gap"] = "it needs the same reference data"
    seen["tiny_cluster"] = outlier_split(result)
    seen["range_edge"] = selector._range_edge()
    seen["near_tie"] = _near_tie(selector, names)
    seen["weak_cluster"] = _weak_clusters(result, case.weights)
    with check("unstable"):
        stability = cluster_stability(refits)
        seen["unstable"] = _unstable(result.clusters, stability)
    summary = (
        f"The winner, {names[selector.best_index_]}, has {selector.n_clusters_} clusters "
        f"and a silhouette of {selector.best_score_:.3f}."
    )
    findings = [Finding(code, message) for code, message in seen.items() if message]
    return Diagnosis(summary, findings, indices, favoured, stability, skipped)


def _listed(items: Sequence[str]) -> str:
    more = len(items) - MOST_LISTED
    return ", ".join(items[:MOST_LISTED]) + (f" and {more} more" if more > 0 else "")


def _near_tie(selector: BaseSelector, names: list[str]) -> str | None:
    scores, tied = selector.results_["score"], selector._near_ties.nonzero()[0]
    if not len(tied):
        return None
    rivals = _listed([f"{names[i]} ({scores[i]:.3f})" for i in tied[(-scores[tied]).argsort()]])
    return (
        f"The winner's {selector.best_score_:.3f} is nearly matched by {rivals}. Compare "
        "them with SilhouetteDisplay.from_candidates, and take the one that suits your use."
    )


def _weak_clusters(result: SilhouetteResult, weights: NDArray) -> str | None:
    bar = float(np.clip(result.score / 2, BORDERLINE, BORDERLINE_AMONG_BETTER))
    rows = np.isfinite(result.cohesion)
    codes, k = result.clusters.searchsorted(result.labels[rows]), len(result.clusters)
    scored = np.bincount(codes, weights[rows], k)
    low = np.bincount(codes, weights[rows] * (result.samples[rows] < bar), k)
    # A few sampled rows can be low by chance; the cluster's mean rests on more.
    weak = (2 * low > scored) & (result.cluster_sizes > 1)
    if result.stderr:
        weak &= result.cluster_scores < 1.5 * bar
    if not weak.any():
        return None
    shares = [f"cluster {result.clusters[c]} ({low[c] / scored[c]:.0%})" for c in weak.nonzero()[0]]
    return (
        f"Most rows score under {bar:.2f}, so lie about as near to another cluster, in "
        f"{_listed(shares)}. Look at SilhouetteDisplay, and merge such a cluster with its "
        "neighbour or treat it as leftovers."
    )


def _unstable(clusters: NDArray, stability: NDArray) -> str | None:
    shaky = [
        f"cluster {clusters[c]} ({stability[c]:.2f})" for c in (stability < STABLE).nonzero()[0]
    ]
    if not shaky:
        return None
    return (
        f"Under resampling the mean Jaccard similarity is below {STABLE} for "
        f"{_listed(shaky)}. Do not interpret such a cluster; try a smaller k or more data."
    )
