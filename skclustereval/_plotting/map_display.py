"""The rows in two dimensions."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._distances.interface import PreparedData
from .._inputs.arrays import dense
from .._inputs.numbers import largest_magnitude, read_numbers
from .._inputs.sampling import sample_rows
from .._inputs.tables import column_names, is_frame
from .._inputs.weights import Weights
from .._metrics.result import score_title
from .._metrics.widths import measure
from .._model.fitted import FittedClustering
from .._model.sources import ClusteringLike, read_clustering
from .._runtime.types import TableLike, VectorLike
from .._runtime.wording import percent
from .._structure.coordinates import coordinates, principal_components
from .colours import GREY, INK, colours
from .style import LITERAL, Axes, literal_legend, new_axes, shortened

# More points than this only paint over each other.
MOST_POINTS = 10_000
MOST_NAMES = 120
NAME_BOX = {"boxstyle": "round,pad=0.15", "facecolor": "white", "alpha": 0.85}


@dataclass(eq=False, repr=False)
class MapDisplay:
    """The rows in two dimensions, coloured by cluster, with the badly fitting ones marked.

    A row fits badly if its silhouette is negative, in the space where it was clustered.
    Each cluster is named at its middle. Of large data, 10,000 rows are drawn, with some
    from every cluster. Needs matplotlib.

    Parameters
    ----------
    coordinates : ndarray of shape (n_points, 2)
        Where to draw each row.
    codes : ndarray of shape (n_points,)
        Each row's place in `clusters`; -1 for noise.
    clusters : ndarray of shape (n_clusters,)
        The clusters' labels.
    scores : ndarray of shape (n_points,)
        Each row's silhouette.
    axis_names : tuple of str, default=("", "")
        The names of the two axes.
    metric : str, default=None
        The metric of the scores.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.
    scatter_, misfit_markers_ : matplotlib PathCollection
        The rows, and the marks on those that fit badly.
    names_ : list of matplotlib Text
        The clusters' names.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skclustereval import MapDisplay
    >>> display = MapDisplay.from_labels(*load_iris(return_X_y=True))
    >>> len(display.misfit_markers_.get_offsets())
    10
    """

    coordinates: NDArray
    codes: NDArray
    clusters: NDArray
    scores: NDArray
    _: KW_ONLY
    axis_names: tuple[str, ...] = ("", "")
    metric: str | None = None

    @classmethod
    def from_estimator(
        cls,
        clustering: ClusteringLike,
        X: TableLike,
        *,
        coordinates: TableLike | None = None,
        ax: Axes = None,
        **options: Any,
    ) -> Self:
        """Draw the clusters of a fitted selector or clusterer.

        Parameters
        ----------
        clustering : selector, clusterer or array-like of shape (n_samples,)
            A fitted selector or clusterer, a Pipeline that ends in one, or labels.
        X : array-like, sparse matrix or data frame
            The data that it was fitted on.
        coordinates : array-like of shape (n_samples, 2), default=None
            Where to draw each row, such as UMAP's output or two columns of a table. None
            takes the first two principal components of the space that was scored.
        ax : matplotlib Axes, default=None
            Where to draw.
        **options
            For a clusterer or labels: `metric`, `metric_params`, `sample_weight` and
            `noise_label`, as in `diagnose`.

        Returns
        -------
        MapDisplay
            The display, drawn.
        """
        fitted = read_clustering(clustering, X, **options)
        labeling, metric = fitted.labeling, fitted.silhouette.metric
        # Every row is drawn alike, whatever its weight.
        alike, rng = Weights(np.ones(fitted.n)), np.random.default_rng(0)
        rows = sample_rows(alike, MOST_POINTS, rng, labeling.codes).rows
        if coordinates is None:
            points, names = _principal_components(fitted.data, rows)
        else:
            points, names = _given_coordinates(coordinates, fitted.n, rows)
        codes, scores = labeling.codes[rows], _scores(fitted, rows)
        display = cls(points, codes, labeling.clusters, scores, axis_names=names, metric=metric)
        display.plot(ax)
        if coordinates is None:  # the components' unit means nothing
            display.ax_.set(xticks=[], yticks=[])
        return display

    @classmethod
    def from_labels(cls, X: TableLike, labels: VectorLike, **options: Any) -> Self:
        """Draw a labeling. `options` are those of `from_estimator`."""
        return cls.from_estimator(labels, X, **options)

    def plot(self, ax: Axes = None) -> Self:
        """Draw the plot.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw.

        Returns
        -------
        self
            The display, with its artists.
        """
        points, codes, k = self.coordinates, self.codes, len(self.clusters)
        if ax is None:
            ax = new_axes(6.8, 5.2) if k <= 20 else new_axes(10, 8)
        self.ax_, self.figure_ = ax, ax.figure
        size, palette = float(np.clip(8000 / len(points), 3, 24)), np.array([*colours(k), GREY])
        dots = {"linewidths": 0, "alpha": 0.8, "rasterized": len(points) > 2000}
        self.scatter_ = ax.scatter(*points.T, s=size, c=palette[codes], **dots)
        misfits = self.scores < 0
        label = f"negative {score_title(self.metric)} ({percent(misfits.mean())})"
        self.misfit_markers_ = ax.scatter(
            *points[misfits].T, s=size, marker="x", c=INK, linewidths=size**0.5 / 6, label=label
        )
        if (codes < 0).any():
            ax.scatter([], [], s=size, c=GREY, label="noise")
        self.names_ = []
        sizes = np.bincount(codes[codes >= 0], minlength=k)
        for c in np.argsort(-sizes, kind="stable")[: min(MOST_NAMES, np.count_nonzero(sizes))]:
            members = points[codes == c]
            # On one of its own rows, since the middle of a crescent is empty.
            middle = members[np.abs(members - np.median(members, axis=0)).sum(axis=1).argmin()]
            name = shortened(self.clusters[c], 20)
            box = {**NAME_BOX, "edgecolor": palette[c]}
            style = {"ha": "center", "va": "center", "fontsize": 10 if k <= 20 else 6, "bbox": box}
            self.names_.append(ax.text(*middle, name, **style, **LITERAL))
        ax.set_xlabel(self.axis_names[0], **LITERAL)
        ax.set_ylabel(self.axis_names[1], **LITERAL)
        above = {"loc": "lower right", "bbox_to_anchor": (1, 1), "ncols": 2, "frameon": False}
        literal_legend(ax, markerscale=(24 / size) ** 0.5, **above)
        self._hide_overlapping_names()
        return self

    def _hide_overlapping_names(self) -> None:
        """The larger cluster keeps its name."""
        self.ax_.autoscale_view()
        kept: list = []
        for name in self.names_:
            box = name.get_window_extent().expanded(1.2, 1.2)
            name.set_visible(not box.count_overlaps(kept))
            if name.get_visible():
                kept.append(box)


def _principal_components(data: PreparedData, rows: NDArray) -> tuple[NDArray, tuple[str, ...]]:
    components, shares = principal_components(coordinates(data, rows), 2)
    if len(shares) < 2:
        components, shares = np.pad(components, [(0, 0), (0, 1)]), np.append(shares, 0)
    names = (f"PC {i + 1} ({share:.0%} of the variance)" for i, share in enumerate(shares))
    return components, tuple(names)


def _given_coordinates(table: TableLike, n: int, rows: NDArray) -> tuple[NDArray, tuple[str, ...]]:
    points = dense(read_numbers(table).rounded)
    if points.shape != (n, 2):
        raise ValueError(f"coordinates must have shape ({n}, 2), not {points.shape}.")
    largest_magnitude(points, table)
    return points[rows], tuple(map(str, column_names(table))) if is_frame(table) else ("", "")


def _scores(fitted: FittedClustering, rows: NDArray) -> NDArray:
    """The rows that a sampled silhouette has left out are scored among the drawn rows."""
    scores = fitted.silhouette.samples[rows]
    unscored = np.isnan(scores).nonzero()[0]
    if not len(unscored):
        return scores
    data, labeling, targets = fitted.data, fitted.labeling, rows[unscored]
    if data.direct.kernel.sortable:
        data, labeling, targets = data.take(rows), labeling.take(rows), unscored
    scores[unscored] = measure(data, [labeling], targets)[0].s
    return scores
