"""The rows in two dimensions."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._inputs.arrays import TableLike, dense
from .._inputs.numbers import largest_magnitude, read_numbers
from .._inputs.tables import column_names, covering_rows, is_frame
from .._metrics.result import score_title
from .._metrics.widths import measure
from .._runtime.wording import percent
from .._selection.sources import Source, training_data
from .._structure.coordinates import coordinates as embedded
from .._structure.coordinates import leading_axes
from .style import GREY, INK, LITERAL, Axes, colours, shortened, subplots

# More points than this only paint over each other.
MOST_POINTS = 10_000
MOST_NAMES = 120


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

    def __init__(
        self,
        coordinates: NDArray,
        codes: NDArray,
        clusters: NDArray,
        scores: NDArray,
        *,
        axis_names: tuple[str, ...] = ("", ""),
        metric: str | None = None,
    ) -> None:
        self.coordinates, self.codes, self.clusters, self.scores = (
            coordinates,
            codes,
            clusters,
            scores,
        )
        self.axis_names, self.metric = axis_names, metric

    @classmethod
    def from_estimator(
        cls,
        selector: Source,
        X: TableLike,
        *,
        coordinates: TableLike = None,
        ax: Axes = None,
        **options: Any,
    ) -> Self:
        """Draw the clusters of a fitted selector or clusterer.

        Parameters
        ----------
        selector : selector or clusterer
            Fitted. A Pipeline that ends in one will do.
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
        training = training_data(selector, X, **options)
        clustering, result = training.clustering(), training.record.silhouette
        rows = covering_rows(
            clustering.codes, np.ones(training.n), MOST_POINTS, np.random.default_rng(0)
        )
        if coordinates is None:
            points = embedded(training.data, rows)
            points = points - points.mean(axis=0)
            flat = np.pad(points @ leading_axes(points, 2), [(0, 0), (0, int(points.shape[1] < 2))])
            shares = flat.var(axis=0) / (points.var(axis=0).sum() or 1)
            names = tuple(
                f"PC {i + 1} ({share:.0%} of the variance)" for i, share in enumerate(shares)
            )
        else:
            flat = dense(read_numbers(coordinates).rounded)
            if flat.shape != (training.n, 2):
                raise ValueError(
                    f"coordinates must have shape ({training.n}, 2), not {flat.shape}."
                )
            largest_magnitude(flat, coordinates)
            flat, names = (
                flat[rows],
                tuple(map(str, column_names(coordinates))) if is_frame(coordinates) else ("", ""),
            )
        scores = result.samples[rows]
        if len(unscored := np.isnan(scores).nonzero()[0]):  # these are scored among the drawn rows
            drawn = training.data.take(rows) if training.data.direct.kernel.sortable else None
            data, sample = (drawn, clustering.take(rows)) if drawn else (training.data, clustering)
            scores[unscored] = measure(data, [sample], unscored if drawn else rows[unscored])[0].s
        display = cls(
            flat,
            clustering.codes[rows],
            clustering.clusters,
            scores,
            axis_names=names,
            metric=result.metric,
        )
        display.plot(ax)
        if coordinates is None:  # the components' unit means nothing
            display.ax_.set(xticks=[], yticks=[])
        return display

    @classmethod
    def from_labels(cls, X: TableLike, labels: Source, **options: Any) -> Self:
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
            _, (ax,) = subplots(1, 1, (6.8, 5.2) if k <= 20 else (10, 8))
        self.ax_, self.figure_ = ax, ax.figure
        size, palette = float(np.clip(8000 / len(points), 3, 24)), np.array([*colours(k), GREY])
        self.scatter_ = ax.scatter(
            *points.T,
            s=size,
            c=palette[codes],
            linewidths=0,
            alpha=0.8,
            rasterized=len(points) > 2000,
        )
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
            box = {
                "boxstyle": "round,pad=0.15",
                "facecolor": "white",
                "edgecolor": palette[c],
                "alpha": 0.85,
            }
            name = shortened(self.clusters[c], 20)
            self.names_.append(
                ax.text(
                    *middle,
                    name,
                    ha="center",
                    va="center",
                    fontsize=10 if k <= 20 else 6,
                    bbox=box,
                    **LITERAL,
                )
            )
        ax.set_xlabel(self.axis_names[0], **LITERAL)
        ax.set_ylabel(self.axis_names[1], **LITERAL)
        legend = ax.legend(
            loc="lower right",
            bbox_to_anchor=(1, 1),
            ncols=2,
            frameon=False,
            fontsize=9,
            markerscale=(24 / size) ** 0.5,
        )
        for text in legend.get_texts():
            text.update(LITERAL)
        self._hide_overlapping_names()
        return self

    def _hide_overlapping_names(self) -> None:
        """The larger cluster keeps its name."""
        self.ax_.autoscale_view()
        kept: list = []
        for name in self.names_:
            box = name.get_window_extent().expanded(1.2, 1.2)
            name.set_visible(not box.count_overlaps(kept))
            kept += [box] * name.get_visible()
