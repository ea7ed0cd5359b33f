"""Describing each cluster in the user's own columns and units."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from .._features.wishes import Wishes
from .._inputs.arrays import check_count, is_sparse, shape_of
from .._inputs.columns import read_columns
from .._inputs.meaning import Doubt
from .._inputs.roles import NAMES_ROWS
from .._inputs.tables import as_table
from .._metrics.labeling import Labeling
from .._model.row_order import check_row_order
from .._model.sources import ClusteringLike, read_labelled_rows
from .._runtime.notices import warn
from .._runtime.types import TableLike, VectorLike
from .._runtime.workers import check_n_jobs, count_threads, map_threads
from .effects import Effects, of_column
from .profile_report import ClusterProfile
from .sparse_effects import of_sparse
from .texts import terms_of
from .typical import sparse_oddness, typical_rows

# With fewer rows, threads do not pay for describing the columns.
THREADED_ROWS = 5000


def profile_clusters(
    clustering: ClusteringLike,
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
    that it is lower, among the rows that have a value. For a category that is its share
    inside less its share outside. So both run from -1 to 1 on one scale, which outliers do
    not sway. Having no value is compared like a category. Noise rows are left out.

    Parameters
    ----------
    clustering : selector, clusterer or array-like of shape (n_samples,)
        A fitted selector or clusterer, a Pipeline that ends in one, or labels.
    X : array-like, sparse matrix, data frame or list of str
        The clustered rows, in the same order. It may have other columns than were
        clustered, such as the table before scaling. Texts and sparse rows are described
        by their terms.
    feature_names : sequence, default=None
        The names of X's columns, if it has none.
    sample_weight : array-like of shape (n_samples,), default=None
        Row weights. None takes a selector's own.
    noise_label : label or None, default=-1
        Rows with this label are in no cluster. A selector has its own.
    n_typical : int, default=5
        The typical rows to find in each cluster. No two of them are equal.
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
    check_count("n_typical", n_typical)
    fitted = read_labelled_rows(clustering, as_table(X), sample_weight, noise_label)
    check_row_order(fitted)
    X, labeling = fitted.X, fitted.labeling
    if labeling.n_clusters < 2:
        raise ValueError(f"A profile compares clusters, but there is only {labeling.n_clusters}.")
    if are_texts := len(shape_of(X)) < 2:
        X, feature_names = terms_of(fitted)
    if feature_names is not None and len(feature_names) != shape_of(X)[1]:
        raise ValueError(
            f"feature_names has {len(feature_names)} names, but X has {shape_of(X)[1]} columns."
        )
    rows = labeling.clustered.nonzero()[0]
    groups = labeling if len(rows) == fitted.n else labeling.take(rows)
    if is_sparse(X):
        names = range(X.shape[1]) if feature_names is None else feature_names
        clustered = X[rows]
        effects = of_sparse(clustered, names, groups, only_presence=are_texts)
        oddness = sparse_oddness(clustered, groups)
    else:
        effects, oddness = _of_table(X, feature_names, fitted.wishes, rows, groups, n_jobs)
    clusters = groups.clusters.tolist()
    typical = typical_rows(X, rows, groups.codes, oddness, n_typical)
    return ClusterProfile(
        sizes=dict(zip(clusters, groups.sizes.tolist(), strict=True)),
        typical_rows=dict(zip(clusters, typical, strict=True)),
        n_noise=int(np.count_nonzero(labeling.codes < 0)),
        table=Effects.joined(effects).strongest_first(groups.clusters),
    )


def _of_table(
    X: TableLike,
    names: Sequence | None,
    wishes: Wishes,
    rows: NDArray,
    groups: Labeling,
    n_jobs: int | None,
) -> tuple[list[Effects], NDArray]:
    columns = read_columns(X, local_time=True)
    threads = count_threads(n_jobs) if len(rows) > THREADED_ROWS else 1
    unread: dict[Hashable, Doubt] = {}

    def describe(place: int) -> tuple[list[Effects], NDArray]:
        name = columns[place].name if names is None else names[place]
        column = replace(columns[place], name=name)
        column, _, doubt = wishes.meaning_of(column, local_time=True)
        if doubt:
            unread[name] = doubt
        if doubt or (role := wishes.role_of(column)) in NAMES_ROWS:
            return [], np.zeros(len(rows))
        return of_column(
            column if len(rows) == len(column.values) else column.take(rows), role, name, groups
        )

    effects, oddness = [], np.zeros(len(rows))
    for more, deviation in map_threads(describe, range(len(columns)), threads):
        effects += more
        oddness += deviation
    for name, doubt in unread.items():
        warn(f"{doubt.message(name)} The profile leaves the column out.")
    return effects, oddness
