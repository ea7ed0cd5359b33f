"""Putting any clustering to use on new rows."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from .._features.by_name import NamedColumnsStep, rows_unknown_to
from .._inputs.arrays import check_count
from .._inputs.detaching import detached_rows
from .._inputs.labels import read_labels
from .._inputs.names import find_columns, remember_columns
from .._inputs.sampling import draw_seed
from .._inputs.tables import as_table, count_rows, take_columns, take_rows
from .._metrics.labeling import Labeling
from .._metrics.widths import measure
from .._runtime.stored import Stored
from .._runtime.types import MetricLike, Params, Seed, TableLike, VectorLike
from .._runtime.workers import check_n_jobs
from .._structure.repeats import distinct_rows, sample_distinct
from .fitted import FittedClustering
from .novelty import calibrate, hidden_by_gaps
from .row_limit import copy_within_limit
from .sources import ClusteringLike, read_clustering
from .voting import NearestRows, Placed

Names = Mapping[Hashable, Hashable] | Sequence[Hashable]


@dataclass(eq=False, repr=False)
class ClusterAssigner(Stored, BaseEstimator):
    """Assign new rows to the clusters of any clustering, and spot the rows that fit none.

    A new row goes to the cluster of its nearest fitted rows, so clusters may have any
    shape. **It stores the fitted rows**, also in its pickle; `max_rows` bounds how many.

    Parameters
    ----------
    metric : str or callable, default="auto"
        As in `silhouette_analysis`, but not "precomputed". "auto" leaves out identifiers. It
        is Gower's on a table with text, dates or missing values, and on numbers of different
        units where it fits the labels better. Otherwise it is Euclidean.
    metric_params : dict, default=None
        Parameters of the metric.
    novelty_rate : float, default=0.01
        The share of fresh rows from the same source that `is_novel` marks.
    max_rows : int, default=None
        Store at most this many rows, drawn at random with some from every cluster. Rows
        that the clustering's own steps or model hold count toward it.
    noise_label : label or None, default=-1
        Fitted rows with this label are in no cluster. No new row is given it.
    n_jobs : int, default=None
        Threads, as joblib counts them. None uses as many as BLAS may.
    random_state : int, RandomState or None, default=0
        Seeds the choice of rows to store, and of those that set the bar for novelty.

    Attributes
    ----------
    classes_ : ndarray of shape (n_clusters,)
        The clusters' labels or names.
    rows_ : array-like
        The stored rows, after any preprocessing. A repeated row is stored once.
    labels_ : ndarray
        Their labels.
    metric_ : str or callable
        The metric that is used.
    metric_params_ : dict
        Its parameters.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of str
        Their names, if X had any.

    Examples
    --------
    >>> from skclustereval import ClusterAssigner
    >>> bills = [[bill] for bill in [*range(20, 40), *range(100, 120)]]
    >>> assigner = ClusterAssigner().fit(bills, ["basic"] * 20 + ["premium"] * 20)
    >>> assigner.predict([[25], [110], [5000]]).tolist()
    ['basic', 'premium', 'premium']
    >>> assigner.is_novel([[25], [110], [5000]]).tolist()
    [False, False, True]
    """

    metric: MetricLike = "auto"
    _: KW_ONLY
    metric_params: Params | None = None
    novelty_rate: float = 0.01
    max_rows: int | None = None
    noise_label: Hashable = -1
    n_jobs: int | None = None
    random_state: Seed = 0

    def fit(self, X: TableLike, y: VectorLike, sample_weight: VectorLike = None) -> Self:
        """Store the rows and their labels.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            The rows that were clustered.
        y : array-like of shape (n_samples,)
            Their labels, from any tool: numbers or names.
        sample_weight : array-like of shape (n_samples,), default=None
            Row weights.

        Returns
        -------
        self
            The fitted assigner.
        """
        if y is None:
            raise ValueError("ClusterAssigner requires y to be passed, but the target y is None.")
        return self._fit(self._read(read_labels(y, "y"), X, sample_weight))

    @classmethod
    def from_estimator(
        cls,
        clustering: ClusteringLike,
        X: TableLike,
        names: Names | None = None,
        *,
        sample_weight: VectorLike = None,
        **params: Any,
    ) -> Self:
        """Make a fitted assigner with a clustering's own preprocessing, metric and weights.

        If the clustering has `predict`, the assigner gives the same clusters. But under
        `max_rows` a model that holds many training rows is left out, and the stored rows vote.

        Parameters
        ----------
        clustering : selector, clusterer or array-like of shape (n_samples,)
            A fitted selector or clusterer, a Pipeline that ends in one, or labels.
        X : array-like, sparse matrix or data frame
            The data that it was fitted on.
        names : dict or sequence, default=None
            A name for each cluster: by its label, or in the order of the sorted labels.
        sample_weight : array-like of shape (n_samples,), default=None
            Row weights, for a clusterer or labels. A selector has its own.
        **params
            Parameters of the assigner, such as `max_rows`.

        Returns
        -------
        ClusterAssigner
            Fitted.

        Examples
        --------
        >>> from sklearn.cluster import DBSCAN
        >>> from skclustereval import ClusterAssigner
        >>> X = [[0], [1], [2], [10], [11], [12]]
        >>> dbscan = DBSCAN(1.5, min_samples=2).fit(X)
        >>> ClusterAssigner.from_estimator(dbscan, X, ["low", "high"]).predict([[9]]).tolist()
        ['high']
        """
        assigner = cls(**params)
        fitted = assigner._read(clustering, X, sample_weight)
        assigner._fit(fitted)
        assigner.metric, assigner.metric_params = assigner.metric_, dict(fitted.space.metric_params)
        assigner.noise_label = fitted.labeling.noise[0]
        if names is not None:
            assigner._rename(names)
        return assigner

    def _read(
        self, clustering: ClusteringLike, X: TableLike, sample_weight: VectorLike
    ) -> FittedClustering:
        check_n_jobs(self.n_jobs)
        if not (isinstance(self.novelty_rate, Real) and 0 < self.novelty_rate < 1):
            raise ValueError(f"novelty_rate must be between 0 and 1, not {self.novelty_rate!r}.")
        check_count("max_rows", self.max_rows, or_none=True)
        fitted = read_clustering(
            clustering,
            X,
            metric=self.metric,
            metric_params=self.metric_params,
            sample_weight=sample_weight,
            noise_label=self.noise_label,
        )
        if not fitted.space.takes_new_rows:
            raise ValueError(
                "The preprocessing has a step, such as t-SNE, that cannot transform new rows."
            )
        if not fitted.data.direct.kernel.sortable:
            raise ValueError(
                "Precomputed distances cannot measure new rows. Pass the features and their metric."
            )
        if not fitted.labeling.n_clusters:
            raise ValueError("Every row is noise, so there is no cluster to assign rows to.")
        return fitted

    def _fit(self, fitted: FittedClustering) -> Self:
        space, labeller, room = copy_within_limit(fitted, self.max_rows)
        if room is not None and room < (n_clusters := fitted.labeling.n_clusters):
            raise ValueError(
                f"max_rows={self.max_rows} leaves no row for some of the {n_clusters} clusters. "
                f"Pass at least {2 * n_clusters}."
            )
        space = replace(space, metric_params=fitted.data.metric.fixed_params())
        rng, codes = np.random.default_rng(draw_seed(self.random_state)), fitted.labeling.codes
        # Among its own copies, every stored row would seem nearer to the rest than a new one is.
        distinct = distinct_rows(fitted.data, codes)
        rows, weights = sample_distinct(distinct, room or fitted.n, rng, codes)
        kept = fitted.labeling.take(rows)

        remember_columns(self, fitted.X)
        self.metric_, self.metric_params_ = space.metric, space.metric_params
        self.rows_ = detached_rows(fitted.scored, rows, room)
        self.labels_, self.classes_ = kept.labels, kept.clusters
        self._clusters = kept.clusters  # the clustering's own labels, whatever the names
        self._labeller = labeller
        self._stored = NearestRows(self.rows_, weights.original, kept.codes, space)
        rate, follows_model = self.novelty_rate, labeller is not None
        self._novelty = calibrate(self._stored, rate, follows_model, rng, self.n_jobs)
        return self

    def _rename(self, names: Names) -> None:
        clusters, codes = self._clusters.tolist(), self._stored.codes
        pairs = names.items() if hasattr(names, "items") else zip(clusters, names, strict=False)
        given = dict(pairs)
        are_distinct = len(set(given.values())) == len(names)
        if given.keys() != set(clusters) or not are_distinct:
            raise ValueError(
                f"names must give a different name to each of the clusters {clusters}."
            )
        self.classes_ = read_labels([given[cluster] for cluster in clusters], "names")
        named = self.classes_.astype(object)[codes]
        self.labels_ = np.where(codes < 0, self.labels_.astype(object), named)

    def _enter(self, X: TableLike) -> TableLike:
        check_is_fitted(self)
        X = as_table(X)
        if self._named_step() is None and hasattr(self, "n_features_in_"):
            X = take_columns(X, find_columns(self, X, range(self.n_features_in_)))
        return self._stored.space.enter(X) if count_rows(X) else X

    def _named_step(self) -> NamedColumnsStep | None:
        """The step that is given new rows, if it finds its own columns in them."""
        first = next(iter(self._stored.space.transformers), None)
        return first if isinstance(first, NamedColumnsStep) else None

    def _predicted(self, entered: TableLike) -> NDArray:
        """The model's codes: -1 where there is none, or it names noise or an empty cluster."""
        if self._labeller is None:
            return np.full(count_rows(entered), -1)
        labels = self._labeller.predict(entered)
        places = self._clusters.searchsorted(labels).clip(0, len(self._clusters) - 1)
        return np.where(self._clusters[places] == labels, places, -1)

    def _assign(self, entered: TableLike, placed: Placed | None = None) -> NDArray:
        codes = self._predicted(entered)
        if len(left := (codes < 0).nonzero()[0]):
            data, rows = placed or self._stored.followed_by(entered)
            codes[left] = self._stored.vote(self._stored.neighbors(data, rows[left], self.n_jobs))
        return codes

    def predict(self, X: TableLike) -> NDArray:
        """Give each row a cluster.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            Rows with the fitted columns, in any order if they have names.

        Returns
        -------
        ndarray of shape (n_samples,)
            Each row's label or name. Even a row that fits no cluster gets one; see `is_novel`.
        """
        entered = self._enter(X)
        return self.classes_[self._assign(entered) if count_rows(entered) else []]

    def score_samples(self, X: TableLike) -> NDArray:
        """Compute each row's exact silhouette against the stored rows.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            Rows with the fitted columns, in any order if they have names.

        Returns
        -------
        ndarray of shape (n_samples,)
            From -1 to 1, with a the mean distance to the cluster that `predict` gives the
            row, and b that to the nearest other cluster.
        """
        entered = self._enter(X)
        if len(self.classes_) < 2:
            raise ValueError("A silhouette needs at least 2 clusters, but the assigner has 1.")
        if not count_rows(entered):
            return np.empty(0)
        data, rows = placed = self._stored.followed_by(entered)
        codes = np.r_[self._stored.codes, self._assign(entered, placed)]
        return measure(data, [Labeling(codes, data.weights)], rows, self.n_jobs)[0].s

    def is_novel(self, X: TableLike) -> NDArray:
        """Mark the rows that fit no cluster.

        A row is novel if it is further from its nearest stored rows, for the density of
        the cluster that `predict` gives it, than all but `novelty_rate` of the fitted rows are.
        So is a row with no known value.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            Rows with the fitted columns, in any order if they have names.

        Returns
        -------
        ndarray of bool of shape (n_samples,)
            True for a novel row.
        """
        check_is_fitted(self)
        is_novel = rows_unknown_to(self._named_step(), X := as_table(X))
        (rows,) = (~is_novel).nonzero()
        entered = self._enter(take_rows(X, rows) if is_novel.any() else X)
        if not len(rows):
            return is_novel
        data, placed = self._stored.followed_by(entered)
        neighbors = self._stored.neighbors(data, placed, self.n_jobs)
        codes = self._stored.vote(neighbors)
        if self._novelty.follows_model:
            predicted = self._predicted(entered)
            codes = np.where(predicted < 0, codes, predicted)
        is_novel[rows] = self._novelty.marks(neighbors, codes) | hidden_by_gaps(self._stored, data)
        return is_novel

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_novelty")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.required = True
        tags.input_tags.allow_nan = self.metric in ("auto", "gower")
        return tags
