"""The silhouette plot."""

import math
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._inputs.arrays import check_count
from .._inputs.labels import factorize, members_of
from .._metrics.result import SilhouetteResult, score_title
from .._metrics.silhouette import silhouette_analysis
from .._model.record import Record
from .._model.sources import ClusteringLike, read_clustering, read_selector
from .._runtime.extras import optional
from .._runtime.types import Estimator, TableLike, VectorLike
from .colours import CYCLE, GREY, INK
from .style import LITERAL, Axes, fitting_font, new_axes, shortened

# No figure has the pixels to show more bars than this.
MOST_BARS = 2000
INCHES_PER_CLUSTER = 0.2
MOST_CLUSTERS = 200


def _height(n_clusters: int) -> float:
    return float(np.clip(1.2 + INCHES_PER_CLUSTER * n_clusters, 4, 16))


@dataclass(eq=False, repr=False)
class SilhouetteDisplay:
    """Each row's silhouette as a bar, sorted within its cluster.

    A cluster's band is as tall as the cluster is large, but never too thin for its
    name. Its size and mean stand on the right. Needs matplotlib.

    Parameters
    ----------
    result : SilhouetteResult
        What to draw.
    name : str, default=None
        Starts the title.
    sort : bool, default=False
        Order the clusters by their mean silhouette, the worst first, and not by label.
    max_clusters : int or None, default=200
        Of more clusters than this, only the worst are drawn, sorted. None draws all.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.
    bars_ : list of matplotlib PolyCollection
        One for each cluster drawn, from the top.
    clusters_ : ndarray
        The labels of those clusters.
    mean_line_ : matplotlib Line2D
        The line at the overall score.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skclustereval import SilhouetteDisplay
    >>> iris = load_iris()
    >>> display = SilhouetteDisplay.from_labels(iris.data, iris.target_names[iris.target])
    >>> display.ax_.get_title()
    'mean silhouette 0.503'
    """

    result: SilhouetteResult
    _: KW_ONLY
    name: str | None = None
    sort: bool = False
    max_clusters: int | None = MOST_CLUSTERS

    def __post_init__(self) -> None:
        if not isinstance(self.result, SilhouetteResult):
            raise TypeError(f"Expected a SilhouetteResult, but got {type(self.result).__name__}.")
        check_count("max_clusters", self.max_clusters, or_none=True)
        if np.isnan(self.result.score):
            raise ValueError("This labeling has no silhouette, so there is nothing to draw.")

    def plot(self, ax: Axes = None, **bar_options: Any) -> Self:
        """Draw the plot.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None makes a figure tall enough for the clusters.
        **bar_options
            Passed to `Axes.fill_betweenx`.

        Returns
        -------
        self
            The display, with its artists.
        """
        result, shown = self.result, np.arange(len(self.result.clusters))
        if self.sort or len(shown) > (self.max_clusters or np.inf):
            shown = result.cluster_scores.argsort(kind="stable")[: self.max_clusters]
        if ax is None:
            ax = new_axes(6.8, _height(len(shown)))
        self.ax_, self.figure_, self.clusters_ = ax, ax.figure, result.clusters[shown]
        sizes, means = result.cluster_sizes[shown], result.cluster_scores[shown]
        noise, groups = _by_cluster(result, shown)
        names = [shortened(label, 24) for label in self.clusters_]
        notes = [
            f"n={size:,.0f}, mean {mean:.2f}" if size else "no weight"
            for size, mean in zip(sizes, means, strict=True)
        ]
        if noise:
            names.append("noise")
            notes.append(f"n={noise:,}, scores 0")
        # Each band gets room for one line of text, and the rest goes by size.
        points = 72 * ax.bbox.height / ax.figure.dpi
        font, step = fitting_font(points / 72, len(names))
        line = min(1.2 * font / points, 0.9 / len(names))
        shares = np.pad(sizes / sizes.sum(), (0, len(names) - len(sizes)))
        heights = line + shares * (1 - line * len(names))
        tops, gap = heights.cumsum() - heights, line / 8
        # Spelt out, so that the user's lw= replaces our linewidth=.
        artist = optional("matplotlib.collections", "plot").PolyCollection
        options = optional("matplotlib.cbook", "plot").normalize_kwargs(bar_options, artist)
        self.bars_ = []
        for c, values in enumerate(groups):
            if not len(values):  # none of its rows was drawn into the sample
                values = np.nan_to_num(means[c : c + 1])
            values = _thinned(values, max(20, int(MOST_BARS * heights[c])))
            edges = np.linspace(tops[c] + gap, tops[c] + heights[c] - gap, len(values) + 1)
            style = {"color": CYCLE[c % len(CYCLE)], "linewidth": 0} | options
            self.bars_.append(ax.fill_betweenx(edges.repeat(2)[1:-1], 0, values.repeat(2), **style))
        ax.axvline(0, color=GREY, linewidth=0.8)
        self.mean_line_ = ax.axvline(result.score, color=INK, linestyle="--", linewidth=1.2)
        lowest = min(-0.1, float(np.nanmin(result.samples)) - 0.05, result.score - 0.05)
        # The notes get a column within the axes: a user's figure may have no margin.
        column = 0.62 * font * max(map(len, notes)) / (72 * ax.bbox.width / ax.figure.dpi)
        right = lowest + (1.02 - lowest) / (1 - min(column, 0.45))
        ax.set_xticks(np.linspace(-1, 1, 5 if lowest < -0.5 or column > 0.3 else 11))
        ax.set(xlim=(lowest, right), ylim=(1, 0))
        called = score_title(result.metric)
        ax.set_xlabel(called[0].upper() + called[1:], **LITERAL)
        ax.spines[["top", "right"]].set_visible(False)
        middles = (tops + heights / 2)[::step]
        ax.set_yticks(middles, names[::step], fontsize=font, **LITERAL)
        ax.tick_params(axis="y", length=0)
        for middle, note in zip(middles, notes[::step], strict=True):
            ax.text(1.02, middle, note, va="center", fontsize=font, color=INK)
        title = f"mean {called} {result.score:.3f}"
        if result.stderr:
            title += f" \N{PLUS-MINUS SIGN} {1.96 * result.stderr:.3f}"
        if len(shown) < len(result.clusters):
            title += f"; the worst {len(shown):,} of {len(result.clusters):,} clusters"
        if self.name:
            title = shortened(self.name, 52) + (": " if len(self.name) < 12 else "\n") + title
        ax.set_title(title, fontsize=10, **LITERAL)
        return self

    @classmethod
    def from_result(
        cls, result: SilhouetteResult, *, name: str | None = None, ax: Axes = None, **layout: Any
    ) -> Self:
        """Draw a result of `silhouette_analysis` or `silhouette_batch`.

        Parameters
        ----------
        result : SilhouetteResult
            What to draw.
        name : str, default=None
            Starts the title.
        ax : matplotlib Axes, default=None
            Where to draw.
        **layout
            `sort` and `max_clusters`.

        Returns
        -------
        SilhouetteDisplay
            The display, drawn.
        """
        name = name or (None if getattr(result, "name", None) is None else str(result.name))
        return cls(result, name=name, **layout).plot(ax)

    @classmethod
    def from_labels(cls, X: TableLike, labels: VectorLike, **options: Any) -> Self:
        """Score a labeling and draw it.

        Parameters
        ----------
        X, labels, **options
            As in `silhouette_analysis`, and `name`, `ax`, `sort` and `max_clusters`.

        Returns
        -------
        SilhouetteDisplay
            The display, drawn.
        """
        layout = _pop_layout(options)
        return cls.from_result(silhouette_analysis(X, labels, **options), **layout)

    @classmethod
    def from_estimator(
        cls, clustering: ClusteringLike, X: TableLike | None = None, **options: Any
    ) -> Self:
        """Draw a selector's winner, or the clusters of a fitted clusterer.

        Parameters
        ----------
        clustering : selector, clusterer or array-like of shape (n_samples,)
            A fitted selector or clusterer, a Pipeline that ends in one, or labels.
        X : array-like, sparse matrix or data frame, default=None
            The data that was clustered. A selector needs none, as it keeps its scores.
            Large data is scored on a sample, as with ``n_scored="auto"``.
        **options
            `name`, `ax`, `sort` and `max_clusters`. For a clusterer or labels also `metric`,
            `metric_params`, `sample_weight` and `noise_label`, as in `diagnose`.

        Returns
        -------
        SilhouetteDisplay
            The display, drawn.
        """
        layout = _pop_layout(options)
        fitted = read_clustering(clustering, X, **options)
        if fitted.record and not layout.get("name"):
            layout["name"] = fitted.record.best_name
        return cls.from_result(fitted.silhouette, **layout)

    @classmethod
    def from_candidates(
        cls,
        selector: Estimator,
        X: TableLike,
        k_values: Iterable[int] | None = None,
        *,
        indices: Iterable[int] | None = None,
        ax: Axes = None,
    ) -> list[Self]:
        """Compare several of a sweep's candidates, in a grid of panels.

        Parameters
        ----------
        selector : SilhouetteKSelector, SilhouetteSearch or AutoClusterer
            Fitted. A Pipeline that ends in one will do.
        X : array-like, sparse matrix or data frame
            The training data: a selector keeps only its winner's per-row scores.
        k_values : iterable of int, default=None
            The k to draw; for a search, the best candidate with that many clusters.
        indices : iterable of int, default=None
            Instead, places in `results_`. With neither, the four best are drawn, or
            AutoClusterer's levels.
        ax : array-like of matplotlib Axes, default=None
            One for each panel.

        Returns
        -------
        list of SilhouetteDisplay
            One for each panel, drawn on one scale.
        """
        record, fitted = read_selector(selector), read_clustering(selector, X)
        chosen, names = _choose(record, k_values, indices), record.candidate_names()
        names[record.best_index] += " (best)"
        results = [each.result(fitted.data.metric) for each in fitted.estimates(chosen)]
        if ax is None:
            columns = min(len(chosen), 2 if len(chosen) == 4 else 3)
            rows = math.ceil(len(chosen) / columns)
            height = 0.85 * _height(max(len(result.clusters) for result in results))
            axes = np.ravel(new_axes(4.8 * columns, height * rows, rows, columns))
            for spare in axes[len(chosen) :]:
                spare.remove()
        elif len(axes := np.ravel(ax)) != len(chosen):
            raise ValueError(f"There are {len(chosen)} panels to draw, but {len(axes)} axes.")
        displays = [
            cls(result, name=names[i]).plot(panel)
            for i, result, panel in zip(chosen, results, axes, strict=False)
        ]
        limits = [display.ax_.get_xlim() for display in displays]
        for display in displays:
            display.ax_.set_xlim(np.min(limits), np.max(limits))
        return displays


def _pop_layout(options: dict[str, Any]) -> dict[str, Any]:
    keys = ("name", "ax", "sort", "max_clusters")
    return {key: options.pop(key) for key in keys if key in options}


def _choose(
    record: Record, k_values: Iterable[int] | None, indices: Iterable[int] | None
) -> list[int]:
    if k_values is not None and indices is not None:
        raise ValueError("Pass k_values or indices, not both.")
    if k_values is not None:
        indices = map(record.find, k_values)
    elif indices is None and len(record.levels) > 1:
        indices = record.levels
    elif indices is None:
        best = dict.fromkeys([record.best_index, *record.results["rank"].argsort(kind="stable")])
        indices = sorted(i for i in list(best)[:4] if not record.results["error"][i])
    if not (chosen := list(map(record.check_sound, indices))):
        raise ValueError("There is no candidate to draw: the list is empty.")
    return chosen


def _by_cluster(result: SilhouetteResult, shown: NDArray) -> tuple[int, list[NDArray]]:
    """The number of noise rows, and the scored rows of each cluster shown."""
    distinct, codes = factorize(result.labels)
    members = members_of(codes, len(distinct))
    groups = {label: result.samples[members[c]] for c, label in enumerate(distinct.tolist())}
    clusters = [groups.pop(label) for label in result.clusters.tolist()]
    return sum(map(len, groups.values())), [clusters[c][~np.isnan(clusters[c])] for c in shown]


def _thinned(values: NDArray, most: int) -> NDArray:
    """From highest to lowest: all values, or evenly spaced ones with both extremes."""
    places = np.linspace(len(values) - 1, 0, min(len(values), most)).round()
    return np.sort(values)[places.astype(np.intp)]
