"""Putting any clustering to use on new rows."""

from collections.abc import Hashable, Mapping, Sequence
from copy import deepcopy
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from .._distances.interface import MetricLike, MetricParams, PreparedData
from .._distances.shortlist import nearest_rows
from .._inputs.arrays import Seed, TableLike, VectorLike, is_count
from .._inputs.detaching import detached_rows
from .._inputs.labels import read_labels
from .._inputs.names import check_columns, remember_columns
from .._inputs.refusals import USE_GOWER, advising
from .._inputs.tables import as_table, count_rows, covering_rows
from .._inputs.weights import Weights, read_weights
from .._metrics.clustering import Clustering, NoiseLabels
from .._metrics.widths import measure
from .._runtime.threads import one_blas_thread
from .._runtime.workers import check_n_jobs, count_threads
from .._search.record import flattened, prepare_scored
from .._structure.repeats import distinct_rows
from . import storage
from .route import Route
from .row_limit import within_limit
from .sources import Source, metric_for_table, training_data

NEIGHBORS = 5
# Fitted rows from which the bar for novelty is set.
CALIBRATION_ROWS = 4000


class ClusterAssigner(BaseEstimator):
    """Assign new rows to the clusters of any clustering, and spot the rows that fit none.

    A new row goes to the cluster of its nearest fitted rows, so clusters may have any
    shape. **It stores the fitted rows**, also in its pickle; `max_rows` bounds how many.

    Parameters
    ----------
    metric : str or callable, default="auto"
        As in `silhouette_analysis`, but not "precomputed". "auto" is Gower's on a table
        with text, dates or missing values, and otherwise Euclidean.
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

    classes_: NDArray
    rows_: TableLike
    labels_: NDArray
    metric_: MetricLike
    metric_params_: MetricParams
    _clusters: NDArray
    _codes: NDArray
    _weights: NDArray
    _data: PreparedData
    _route: Route

    def __init__(
        self,
        metric: MetricLike = "auto",
        *,
        metric_params: MetricParams | None = None,
        novelty_rate: float = 0.01,
        max_rows: int | None = None,
        noise_label: Hashable = -1,
        n_jobs: int | None = None,
        random_state: Seed = 0,
    ) -> None:
        self.metric = metric
        self.metric_params = metric_params
        self.novelty_rate = novelty_rate
        self.max_rows = max_rows
        self.noise_label = noise_label
        self.n_jobs = n_jobs
        self.random_state = random_state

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
        self._check_params()
        X, self._route = as_table(X), Route()
        remember_columns(self, X)
        weights = read_weights(sample_weight, count_rows(X))
        return self._fit(X, y, weights, (self.noise_label,), self.max_rows)

    @classmethod
    def from_estimator(
        cls,
        selector: Source,
        X: TableLike,
        names: Mapping[Hashable, Hashable] | Sequence[Hashable] | None = None,
        **params: Any,
    ) -> Self:
        """Make a fitted assigner with a clustering's own preprocessing, metric and weights.

        If the clustering has `predict`, the assigner gives the same clusters. But under
        `max_rows` a model that holds many training rows is left out, and the stored rows vote.

        Parameters
        ----------
        selector : selector or clusterer
            Fitted. A Pipeline that ends in one will do.
        X : array-like, sparse matrix or data frame
            The data that it was fitted on.
        names : dict or sequence, default=None
            A name for each cluster: by its label, or in the order of the sorted labels.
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
        assigner._check_params()
        training = training_data(
            selector, X, assigner.metric, assigner.metric_params, None, assigner.noise_label
        )
        setup, clustering = training.record.setup, training.clustering()
        if not training.can_transform():
            raise ValueError(
                "The preprocessing has a step, such as t-SNE, that cannot transform new rows."
            )
        assigner.set_params(
            metric=setup.metric, metric_params=dict(setup.metric_params), noise_label=setup.noise[0]
        )
        remember_columns(assigner, training.raw)
        route, room = Route.of(selector), assigner.max_rows
        if room is None or room >= training.n:
            assigner._route = deepcopy(route)  # which a new fit of the selector leaves as it is
        else:
            assigner._route, held = within_limit(route, training, room)
            room -= held
        assigner._fit(training.scored, clustering.labels, training.weights, setup.noise, room)
        if names is not None:
            assigner._rename(names)
        return assigner

    def _check_params(self) -> None:
        check_n_jobs(self.n_jobs)
        if not (isinstance(self.novelty_rate, Real) and 0 < self.novelty_rate < 1):
            raise ValueError(f"novelty_rate must be between 0 and 1, not {self.novelty_rate!r}.")
        if not (self.max_rows is None or is_count(self.max_rows)):
            raise ValueError(f"max_rows must be None or an integer >= 1, not {self.max_rows!r}.")

    def _fit(
        self, Z: TableLike, y: VectorLike, weights: Weights, noise: NoiseLabels, room: int | None
    ) -> Self:
        """`room` is the most rows that may be stored."""
        self.metric_ = metric_for_table(Z, self.metric)
        with advising(gower=USE_GOWER):
            data = prepare_scored(Z, len(weights), self.metric_, self.metric_params or {}, weights)
        if not data.direct.kernel.sortable:
            raise ValueError(
                "Precomputed distances cannot measure new rows. Pass the features and their metric."
            )
        clustering = Clustering(y, weights, noise, "y")
        if not clustering.n_clusters:
            raise ValueError("Every row is noise, so there is no cluster to assign rows to.")
        if room is not None and room < clustering.n_clusters:
            raise ValueError(
                f"max_rows={self.max_rows} leaves no row for some of the {clustering.n_clusters} "
                f"clusters. Pass at least {2 * clustering.n_clusters}."
            )
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        # Among its own copies, every stored row would seem nearer to the rest than a new one is.
        rows, weights = distinct_rows(data, clustering.codes)
        drawn = covering_rows(clustering.codes[rows], weights.values, room or data.n, rng)
        rows, weights = rows[drawn], weights.take(drawn)
        self.metric_params_, self.rows_ = data.metric.fixed_params(), detached_rows(Z, rows, room)
        self._weights, kept = weights.original, clustering.take(rows)
        self.labels_, self.classes_, self._codes = kept.labels, kept.clusters, kept.codes
        self._clusters = kept.clusters  # the clustering's own labels, whatever the names
        self._data = self._prepare()
        self._calibrate(rng)
        return self

    def _prepare(self) -> PreparedData:
        return prepare_scored(
            self.rows_, len(self._codes), self.metric_, self.metric_params_, self._weights
        )

    def _rename(self, names: Mapping[Hashable, Hashable] | Sequence[Hashable]) -> None:
        clusters = self._clusters.tolist()
        given = (
            dict(names.items())
            if hasattr(names, "items")
            else dict(zip(clusters, names, strict=False))
        )
        if (
            given.keys() != set(clusters)
            or len(set(given.values())) < len(names)
            or len(names) > len(clusters)
        ):
            raise ValueError(
                f"names must give a different name to each of the clusters {clusters}."
            )
        self.classes_ = read_labels([given[cluster] for cluster in clusters], "names")
        self.labels_ = np.where(
            self._codes < 0, self.labels_.astype(object), self.classes_.astype(object)[self._codes]
        )

    def _nearest(
        self, data: PreparedData, rows: NDArray, spare: int = 0
    ) -> tuple[NDArray, NDArray]:
        members = (self._codes >= 0).nonzero()[0]
        with one_blas_thread():
            count = min(NEIGHBORS + spare, len(members))
            return nearest_rows(data.direct, rows, members, count, count_threads(self.n_jobs))

    def _vote(self, lengths: NDArray, found: NDArray) -> NDArray:
        """Nearer and heavier rows count more, and an equal row decides alone."""
        nearest, codes = lengths[:, :1], self._codes[found]
        votes = np.divide(nearest, lengths, out=np.ones(lengths.shape), where=lengths > 0) ** 2
        # A heavy row takes the places that its copies would.
        weights = self._data.weights
        counts = np.minimum(weights.counts[found], NEIGHBORS)
        places = np.minimum(counts.cumsum(axis=1), NEIGHBORS) - np.minimum(
            counts.cumsum(axis=1) - counts, NEIGHBORS
        )
        votes *= places * np.minimum(weights.values[found], weights.unit)
        support = np.einsum("ijk,ik->ij", codes[:, :, None] == codes[:, None], votes)
        return codes[np.arange(len(codes)), support.argmax(axis=1)]

    def _calibrate(self, rng: np.random.Generator) -> None:
        """Measure fitted rows as if each were new, against the others."""
        rows = covering_rows(self._codes, self._weights, CALIBRATION_ROWS, rng)
        lengths, found = self._nearest(self._data, rows, spare=1)
        if lengths.shape[1] > 1:
            others = (found == rows[:, None]).argsort(axis=1, kind="stable")[:, :-1]
            lengths, found = (np.take_along_axis(each, others, axis=1) for each in (lengths, found))
        reach, codes, count = lengths.mean(axis=1), self._vote(lengths, found), len(self.classes_)
        # Clusters differ in density. One with few rows borrows from the overall figure.
        overall, members = np.median(reach) or reach.mean() or 1.0, self._codes[rows] >= 0
        logs = np.log(np.maximum(reach[members] / overall, 0.01))
        self._usual = overall * np.exp(
            np.bincount(codes[members], logs, count)
            / (np.bincount(codes[members], minlength=count) + 3)
        )
        # A small cluster is over-represented, so each of its rows stands for fewer.
        strata = self._codes.astype(np.intp) + 1
        shares = (
            np.bincount(strata)[strata[rows]]
            / np.bincount(strata[rows])[strata[rows]]
            * self._data.weights.values[rows]
        )
        order = (ratios := reach / self._usual[codes]).argsort()
        below = shares[order].cumsum() / shares.sum() * len(rows) / (len(rows) + 1)
        self._bar = ratios[order[min(below.searchsorted(1 - self.novelty_rate), len(rows) - 1)]]

    def _with_new(self, X: TableLike) -> tuple[PreparedData, NDArray]:
        """The stored rows with X's after them, and the places of those."""
        Z = flattened(self._route.scored(X), self.metric_)
        data = self._data.with_new_rows(self._data.metric.transform(Z))
        return data, np.arange(self._data.n, data.n)

    def _checked(self, X: TableLike) -> TableLike:
        check_is_fitted(self)
        X = as_table(X)
        check_columns(self, X)
        return X

    def _assign(self, X: TableLike, new: tuple[PreparedData, NDArray] | None = None) -> NDArray:
        """The codes of X's clusters."""
        codes = np.full(count_rows(X), -1)
        if self._route.model is not None:
            labels = self._route.predict(X)
            places = self._clusters.searchsorted(labels).clip(0, len(self._clusters) - 1)
            codes = np.where(self._clusters[places] == labels, places, -1)
        # That leaves the rows that `predict` calls noise, or gives to a cluster with no row.
        if len(left := (codes < 0).nonzero()[0]):
            data, rows = new or self._with_new(X)
            codes[left] = self._vote(*self._nearest(data, rows[left]))
        return codes

    def predict(self, X: TableLike) -> NDArray:
        """Give each row a cluster.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            Rows with the same columns as the fitted ones.

        Returns
        -------
        ndarray of shape (n_samples,)
            Each row's label or name. Even a row that fits no cluster gets one; see `is_novel`.
        """
        codes = self._assign(self._checked(X))
        return self.classes_[codes]

    def score_samples(self, X: TableLike) -> NDArray:
        """Compute each row's exact silhouette against the stored rows.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            Rows with the same columns as the fitted ones.

        Returns
        -------
        ndarray of shape (n_samples,)
            From -1 to 1, with a the mean distance to the cluster that `predict` gives the
            row, and b that to the nearest other cluster.
        """
        X = self._checked(X)
        if len(self.classes_) < 2:
            raise ValueError("A silhouette needs at least 2 clusters, but the assigner has 1.")
        data, rows = new = self._with_new(X)
        clustering = Clustering(np.r_[self._codes, self._assign(X, new)], data.weights)
        return measure(data, [clustering], rows, self.n_jobs)[0].s

    def is_novel(self, X: TableLike) -> NDArray:
        """Mark the rows that fit no cluster.

        A row is novel if it is further from its nearest stored rows, for the density of
        their cluster, than all but `novelty_rate` of the fitted rows are from theirs.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            Rows with the same columns as the fitted ones.

        Returns
        -------
        ndarray of bool of shape (n_samples,)
            True for a novel row.
        """
        lengths, found = self._nearest(*self._with_new(self._checked(X)))
        return lengths.mean(axis=1) / self._usual[self._vote(lengths, found)] > self._bar * (
            1 + 1e-9
        )

    def __getstate__(self) -> dict[str, Any]:
        return storage.pack_assigner(super().__getstate__())

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(storage.unpack_assigner(state))
        if "rows_" in state:
            self._data = self._prepare()

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_bar")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.required = True
        return tags
