"""Running the checks on a clustering."""

from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from .._inputs.sampling import draw_seed
from .._metrics.result import score_title
from .._model.fitted import FittedClustering
from .._model.sources import ClusteringLike, read_clustering
from .._runtime.progress import progress_bar
from .._runtime.types import MetricLike, Params, Seed, TableLike, VectorLike
from .._runtime.workers import check_n_jobs
from .checks import CHECKS
from .examination import Examination, Skipped
from .gap import gap_statistic
from .indices import CENTROID_INDICES, centroid_indices
from .report import Diagnosis, Finding

SECOND_OPINIONS = ("indices", "gap")


def diagnose(
    clustering: ClusteringLike,
    X: TableLike,
    *,
    checks: Iterable[str] | None = None,
    metric: MetricLike = "auto",
    metric_params: Params | None = None,
    sample_weight: VectorLike = None,
    noise_label: Hashable = -1,
    n_jobs: int | None = None,
    random_state: Seed = None,
    verbose: int = 0,
) -> Diagnosis:
    """Look for reasons to doubt a clustering.

    Checks whether one column decides the clusters, whether the data has any, whether
    they only split off outliers, cut through shapes or merge finer groups, whether the
    search stopped short or nearly tied, and whether clusters are weak or unstable. The
    checks work on samples, so this takes seconds on data of any size.

    Parameters
    ----------
    clustering : selector, clusterer or array-like of shape (n_samples,)
        A fitted SilhouetteKSelector, SilhouetteSearch or AutoClusterer; any fitted
        clusterer; a Pipeline that ends in one of those; or labels from any tool.
    X : array-like, sparse matrix or data frame
        The data that was clustered. A selector recognises it, and refuses any other.
    checks : iterable of str, default=None
        The codes of the findings to look for, and "indices" or "gap" for those second
        opinions. None runs all.
    metric : str or callable, default="auto"
        For a clusterer or labels. "auto" is the clusterer's own metric. For labels it
        is as in `ClusterAssigner`: Gower's on a table with text or missing values, and
        mostly Euclidean on numbers. It leaves out identifiers.
    metric_params, sample_weight, noise_label
        For a clusterer or labels, as in `silhouette_analysis`. A selector has its own.
    n_jobs : int, default=None
        Parallel refits and threads, as joblib counts them.
    random_state : int, RandomState or None, default=None
        Seeds the samples, the reference data and the refits.
    verbose : int, default=0
        1 shows a progress bar, and needs tqdm.

    Returns
    -------
    Diagnosis
        A verdict, the findings, second opinions on k, and each cluster's stability.

    References
    ----------
    R. Tibshirani, G. Walther and T. Hastie (2001). Estimating the number of clusters
    in a data set via the gap statistic. J. R. Stat. Soc. B 63, 411-423.

    C. Hennig (2007). Cluster-wise assessment of cluster stability. Comput. Stat.
    Data Anal. 52, 258-271.

    Examples
    --------
    >>> import numpy as np
    >>> from skclustereval import diagnose
    >>> X = np.random.default_rng(0).random((200, 2))
    >>> diagnose(X[:, 0] > X[:, 1], X, random_state=0).verdict
    'Do not use these clusters: the data shows none.'
    """
    check_n_jobs(n_jobs)
    wanted = _read_checks(checks)
    seed = draw_seed(random_state)
    fitted = read_clustering(
        clustering,
        X,
        metric=metric,
        metric_params=metric_params,
        sample_weight=sample_weight,
        noise_label=noise_label,
        seed=seed,
        n_jobs=n_jobs,
    )
    exam, record = Examination(fitted, seed, n_jobs), fitted.record
    ks = record.ks if record else np.array([fitted.labeling.n_clusters])
    scores = record.results["score"] if record else np.array([fitted.silhouette.score])
    indices = {"k": ks.copy(), "silhouette": scores.copy()}
    indices |= {name: np.full(len(ks), np.nan) for name in (*CENTROID_INDICES, "gap", "gap_stderr")}
    favoured = {"silhouette": int(ks[np.nanargmax(scores.round(12))])}
    skipped: dict[str, str] = {}

    with progress_bar("Diagnosing", verbose) as advance:

        @contextmanager
        def step(name: str) -> Iterator[None]:
            try:
                yield
            except Skipped as reason:
                skipped[name] = str(reason)
            advance(1 / len(wanted))

        for code, row in CHECKS.items():
            if code in wanted:
                with step(code):
                    overruled = any(exam.found.get(graver) for graver in row.overruled_by)
                    exam.found[code] = None if overruled else row.check(exam)
        if "indices" in wanted:
            with step("indices"):
                values, choices = centroid_indices(exam, ks, np.isfinite(scores))
                indices, favoured = indices | values, favoured | choices
        if "gap" in wanted:
            with step("gap"):
                indices["gap"], indices["gap_stderr"], peak = gap_statistic(exam, ks)
                if peak is None:
                    raise Skipped("it never peaked, but was still rising at the largest k")
                favoured["gap"] = peak
    if len(set(ks[np.isfinite(scores)])) < 2:  # there is nothing to favour it over
        favoured = {}
    findings = [Finding(code, message) for code, message in exam.found.items() if message]
    return Diagnosis(_summary(fitted), findings, indices, favoured, exam.stability, skipped)


def _read_checks(checks: Iterable[str] | None) -> list[str]:
    known = [*CHECKS, *SECOND_OPINIONS]
    if checks is None:
        return known
    wanted = [checks] if isinstance(checks, str) else list(dict.fromkeys(checks))
    if unknown := [name for name in wanted if name not in known]:
        raise ValueError(f"Unknown check {unknown[0]!r}. Choose from: {', '.join(known)}.")
    return wanted


def _summary(fitted: FittedClustering) -> str:
    result = fitted.silhouette
    subject = f"The winner, {fitted.record.best_name}," if fitted.record else "The clustering"
    return (
        f"{subject} has {fitted.labeling.n_clusters} clusters, "
        f"and its {score_title(result.metric)} is {result.score:.3f}."
    )
