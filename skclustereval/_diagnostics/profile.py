"""Describing each cluster in the user's own columns and units."""

from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from .._clusterers.pipelines import final_step, split, steps_of
from .._inputs.arrays import TableLike, VectorLike, is_count
from .._inputs.columns import Column, read_columns
from .._inputs.fingerprint import checksums
from .._inputs.labels import read_labels
from .._inputs.tables import as_table
from .._inputs.weights import read_weights
from .._metrics.clustering import Clustering
from .._runtime.workers import check_n_jobs, count_threads, map_threads
from .._selection.sources import Source, labels_of
from .._selection.training_data import is_selector, record_of
from .effects import Effects, of_column, of_terms
from .profile_report import ClusterProfile


def profile_clusters(
    selector: Source,
    X: TableLike,
    *,
    feature_names: Sequence[Hashable] | None = None,
    sample_weight: VectorLike = None,
    noise_label: Hashable = -1,
    n_typical: int = 5,
    n_jobs: int | None = None,
) -> ClusterProfile:
    """Say what sets each cluster apart, and find its most typical rows.

    Each cluster is compared with all the others. The effect of a number is Cliff's
    delta: the chance that a row inside is higher than a row outside, less the chance
    that it is lower. For a category that is its share inside less its share outside. So
    both run from -1 to 1 on one scale, which outliers do not sway. Having no value is
    compared like a category. Noise rows are left out.

    Parameters
    ----------
    selector : selector, clusterer or array-like of shape (n_samples,)
        A fitted selector or clusterer, a Pipeline that ends in one, or labels.
    X : array-like, sparse matrix, data frame or list of str
        The clustered rows, in the same order. It may have other columns than were
        clustered, such as the table before scaling. Sparse rows and texts are described
        by their terms.
    feature_names : sequence, default=None
        The names of X's columns, if it has none.
    sample_weight : array-like of shape (n_samples,), default=None
        Row weights. None takes a selector's own.
    noise_label : label or None, default=-1
        Rows with this label are in no cluster. A selector has its own.
    n_typical : int, default=5
        The typical rows to find in each cluster.
    n_jobs : int, default=None
        Threads, as joblib counts them. None uses as many as BLAS may.

    Returns
    -------
    ClusterProfile
        Print it, show it in a notebook, or draw it with `ProfileDisplay`.

    References
    ----------
    N. Cliff (1993). Dominance statistics: ordinal analyses to answer ordinal
    questions. Psychological Bulletin 114, 494-509.

    Examples
    --------
    >>> import pandas as pd
    >>> from skclustereval import profile_clusters
    >>> table = pd.DataFrame({"age": [21, 25, 23, 60, 64, 71], "plan": list("aaabba")})
    >>> print(profile_clusters([0, 0, 0, 1, 1, 1], table, n_typical=1))
    Cluster 0: 3 rows (50%)
      median age 23, against 64 elsewhere
      100% have plan = a, against 33%
      typical rows: 2
    Cluster 1: 3 rows (50%)
      median age 64, against 23 elsewhere
      67% have plan = b, against 0%
      typical rows: 4
    """
    check_n_jobs(n_jobs)
    if not is_count(n_typical):
        raise ValueError(f"n_typical must be an integer >= 1, not {n_typical!r}.")
    X = as_table(X)
    labels, noise = labels_of(selector, X, noise_label)
    if is_selector(selector):
        record = record_of(selector)
        sample_weight = record.setup.weights if sample_weight is None else sample_weight
        in_order, in_any_order = checksums(X)
        if in_any_order == record.contents and in_order != record.fingerprint:
            raise ValueError(
                "X is not the training data in its own order: its rows have been shuffled."
            )
    clustering = Clustering(labels, read_weights(sample_weight, len(labels)), noise)
    if clustering.n_clusters < 2:
        raise ValueError(f"A profile compares clusters, but there is only {clustering.n_clusters}.")
    if len(getattr(X, "shape", ())) < 2:
        X, feature_names = _terms_of(selector, X)
    if feature_names is not None and len(feature_names) != X.shape[1]:
        raise ValueError(
            f"feature_names has {len(feature_names)} names, but X has {X.shape[1]} columns."
        )
    rows = ((clustering.codes >= 0) & (clustering.weights.values > 0)).nonzero()[0]
    groups = clustering if len(rows) == len(labels) else clustering.take(rows)
    if sparse.issparse(X):
        effects, oddness = of_terms(
            X[rows], range(X.shape[1]) if feature_names is None else feature_names, groups
        )
    else:
        effects, oddness = _of_table(
            read_columns(X), feature_names, rows, groups, count_threads(n_jobs)
        )
    clusters = groups.clusters.tolist()
    typical = [
        rows[each[oddness[each].argsort(kind="stable")[:n_typical]]]
        for each in _likeliest(groups, oddness, n_typical)
    ]
    return ClusterProfile(
        sizes=dict(zip(clusters, groups.sizes.tolist(), strict=True)),
        typical_rows=dict(zip(clusters, typical, strict=True)),
        n_noise=int(np.count_nonzero(clustering.codes < 0)),
        table=Effects.joined(effects).strongest_first(groups.clusters),
    )


def _terms_of(selector: Source, texts: TableLike) -> tuple[TableLike, Sequence[Hashable]]:
    """The words of some texts, by the clustering's own vectorizer if it has one."""
    if not all(isinstance(text, str) for text in read_labels(texts, "X").tolist()):
        raise ValueError("X must be a table with one row for each point, or a list of texts.")
    steps = [*steps_of(split(selector, set())[0])]
    if is_selector(selector):
        steps += steps_of(record_of(final_step(selector)[1]).best_estimator)
    vectorizer = steps[0] if steps and hasattr(steps[0], "vocabulary_") else None
    vectorizer = vectorizer or CountVectorizer(stop_words="english", binary=True).fit(texts)
    return vectorizer.transform(texts), vectorizer.get_feature_names_out().tolist()


def _of_table(
    columns: list[Column],
    names: Sequence[Hashable] | None,
    rows: NDArray,
    groups: Clustering,
    threads: int,
) -> tuple[list[Effects], NDArray]:
    def describe(place: int) -> tuple[list[Effects], NDArray]:
        column = (
            columns[place] if len(rows) == len(columns[place].values) else columns[place].take(rows)
        )
        return of_column(column, column.name if names is None else names[place], groups)

    effects, oddness = [], np.zeros(len(rows))
    for more, deviation in map_threads(
        describe, range(len(columns)), threads if len(rows) > 5000 else 1
    ):
        effects += more
        oddness += deviation
    return effects, oddness


def _likeliest(groups: Clustering, oddness: NDArray, count: int) -> list[NDArray]:
    """The `count` least odd rows of each cluster, in order of their numbers."""
    members = np.split(
        groups.codes.argsort(kind="stable"),
        np.bincount(groups.codes, minlength=groups.count).cumsum()[:-1],
    )
    return [
        each if len(each) <= count else np.sort(each[oddness[each].argpartition(count)[:count]])
        for each in members
    ]
