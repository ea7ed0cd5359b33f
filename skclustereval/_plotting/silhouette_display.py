"""The silhouette plot."""

import math
from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._metrics.labels import factorize
from .._metrics.result import SilhouetteResult
from .._metrics.silhouette import silhouette_analysis
from .._selection.revisit import Revisit, candidate_names, fitted_selector
from .style import CYCLE, GREY, INK, LITERAL, shortened, subplots

# No figure has the pixels to show more bars than this.
MOST_BARS = 2000
INCHES_PER_CLUSTER = 0.2
LARGEST_FONT, SMALLEST_FONT = 9, 5


def _height(n_clusters: int) -> float:
    return float(np.clip(1.2 + INCHES_PER_CLUSTER * n_clusters, 4, 16))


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

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.
    bars_ : list of matplotlib PolyCollection
        One for each cluster, from the top.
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

    def __init__(self, result: SilhouetteResult, *, name: str | None = None) -> None:
        if not isinstance(result, SilhouetteResult):
            raise TypeError(f"Expected a SilhouetteResult, but got {type(result).__name__}.")
        self.result = result
        self.name = name

    def plot(self, ax: Any = None, **bar_options: Any) -> Self:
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
        result, k = self.result, len(self.result.clusters)
        if ax is None:
            _, (ax,) = subplots(1, 1, (6.8, _height(k)))
        self.ax_, self.figure_ = ax, ax.figure
        noise, groups = _by_cluster(result)
        names = [shortened(label, 24) for label in result.clusters]
        notes = [
            f"n={size:,.0f}, mean {mean:.2f}" if size else "no weight"
            for size, mean in zip(result.cluster_sizes, result.cluster_scores, strict=True)
        ]
        if noise:
            names.append("noise")
            notes.append(f"n={noise:,}, scores 0")
        # Each band gets room for one line of text, and the rest goes by size.
        points = 72 * ax.bbox.height / ax.figure.dpi
        font = float(np.clip(0.7 * points / len(names), SMALLEST_FONT, LARGEST_FONT))
        line = min(1.2 * font / points, 0.9 / len(names))
        shares = np.r_[result.cluster_sizes / result.cluster_sizes.sum(), [0] * bool(noise)]
        heights = line + shares * (1 - line * len(names))
        tops, gap = heights.cumsum() - heights, line / 8
        self.bars_ = []
        for c, values in enumerate(groups):
            if not len(values):  # none of its rows was drawn into the sample
                values = np.nan_to_num(result.cluster_scores[c : c + 1])
            values = _thinned(values, max(20, int(MOST_BARS * heights[c])))
            edges = np.linspace(tops[c] + gap, tops[c] + heights[c] - gap, len(values) + 1)
            style = {"color": CYCLE[c % len(CYCLE)], "linewidth": 0} | bar_options
            self.bars_.append(ax.fill_betweenx(edges.repeat(2)[1:-1], 0, values.repeat(2), **style))
        ax.axvline(0, color=GREY, linewidth=0.8)
        self.mean_line_ = ax.axvline(result.score, color=INK, linestyle="--", linewidth=1.2)
        lowest = min(-0.1, float(np.nanmin(result.samples)) - 0.05, result.score - 0.05)
        # The notes get a column within the axes: a user's figure may have no margin.
        column = 0.62 * font * max(map(len, notes)) / (72 * ax.bbox.width / ax.figure.dpi)
        right = lowest + (1.02 - lowest) / (1 - min(column, 0.45))
        ax.set_xticks(np.linspace(-1, 1, 5 if lowest < -0.5 or column > 0.3 else 11))
        ax.set(xlim=(lowest, right), ylim=(1, 0), xlabel="Silhouette")
        ax.spines[["top", "right"]].set_visible(False)
        step = math.ceil(font * len(names) / points)  # too many to name them all
        middles = (tops + heights / 2)[::step]
        ax.set_yticks(middles, names[::step], fontsize=font, **LITERAL)
        ax.tick_params(axis="y", length=0)
        for middle, note in zip(middles, notes[::step], strict=True):
            ax.text(1.02, middle, note, va="center", fontsize=font, color=INK)
        title = f"mean silhouette {result.score:.3f}"
        if result.stderr:
            title += f" \N{PLUS-MINUS SIGN} {1.96 * result.stderr:.3f}"
        if self.name:
            title = shortened(self.name, 52) + (": " if len(self.name) < 12 else "\n") + title
        ax.set_title(title, fontsize=10, **LITERAL)
        return self

    @classmethod
    def from_result(
        cls, result: SilhouetteResult, *, name: str | None = None, ax: Any = None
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

        Returns
        -------
        SilhouetteDisplay
            The display, drawn.
        """
        return cls(result, name=name).plot(ax)

    @classmethod
    def from_labels(
        cls, X: Any, labels: Any, *, name: str | None = None, ax: Any = None, **options: Any
    ) -> Self:
        """Score a labeling and draw it.

        Parameters
        ----------
        X, labels, **options
            As in `silhouette_analysis`.
        name, ax
            As in `from_result`.

        Returns
        -------
        SilhouetteDisplay
            The display, drawn.
        """
        return cls.from_result(silhouette_analysis(X, labels, **options), name=name, ax=ax)

    @classmethod
    def from_estimator(cls, selector: Any, *, name: str | None = None, ax: Any = None) -> Self:
        """Draw a fitted selector's winner.

        Parameters
        ----------
        selector : SilhouetteKSelector, SilhouetteSearch or AutoClusterer
            Fitted. A Pipeline that ends in one will do.
        name, ax
            As in `from_result`.

        Returns
        -------
        SilhouetteDisplay
            The display, drawn.
        """
        selector = fitted_selector(selector)
        name = name or candidate_names(selector)[selector.best_index_]
        return cls.from_result(selector.silhouette_, name=name, ax=ax)

    @classmethod
    def from_candidates(
        cls,
        selector: Any,
        X: Any,
        k_values: Iterable[int] | None = None,
        *,
        indices: Iterable[int] | None = None,
        ax: Any = None,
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
            Instead, places in `results_`. With neither, the four best are drawn.
        ax : array-like of matplotlib Axes, default=None
            One for each panel.

        Returns
        -------
        list of SilhouetteDisplay
            One for each panel, drawn on one scale.
        """
        case = Revisit(selector, X)
        names = candidate_names(case.selector)
        chosen = _choose(case.selector.results_, names, k_values, indices)
        results = case.results(chosen)
        if ax is None:
            columns = min(len(chosen), 2 if len(chosen) == 4 else 3)
            rows = math.ceil(len(chosen) / columns)
            height = 0.85 * _height(max(len(result.clusters) for result in results))
            _, axes = subplots(rows, columns, (4.8 * columns, height * rows))
            for spare in axes[len(chosen) :]:
                spare.remove()
        elif len(axes := np.ravel(ax)) != len(chosen):
            raise ValueError(f"There are {len(chosen)} panels to draw, but {len(axes)} axes.")
        displays = [
            cls(result, name=names[i] + " (best)" * (i == case.selector.best_index_)).plot(panel)
            for i, result, panel in zip(chosen, results, axes, strict=False)
        ]
        limits = [display.ax_.get_xlim() for display in displays]
        for display in displays:
            display.ax_.set_xlim(np.min(limits), np.max(limits))
        return displays


def _choose(results: dict, names: list[str], k_values: Any, indices: Any) -> list[int]:
    best_first = results["rank"].argsort(kind="stable")
    if k_values is not None and indices is not None:
        raise ValueError("Pass k_values or indices, not both.")
    if k_values is not None:
        ks = results.get("k", results["n_clusters"])[best_first].tolist()
        if absent := [k for k in list(k_values) if k not in ks]:
            raise ValueError(f"k={absent[0]} was not tried. Choose from {sorted(set(ks))}.")
        indices = [best_first[ks.index(k)] for k in k_values]
    elif indices is None:
        indices = sorted(i for i in best_first[:4] if not results["error"][i])
    if not (chosen := list(map(int, indices))):
        raise ValueError("There is no candidate to draw: the list is empty.")
    for i in chosen:
        if results["error"][i]:
            raise ValueError(f"{names[i]} failed, so it has no silhouette: {results['error'][i]}")
    return chosen


def _by_cluster(result: SilhouetteResult) -> tuple[int, list[NDArray]]:
    """The number of noise rows, and each cluster's scored rows."""
    distinct, codes = factorize(result.labels)
    ends = np.bincount(codes).cumsum()
    order = codes.astype(np.min_scalar_type(len(distinct))).argsort(kind="stable")
    groups = dict(zip(distinct.tolist(), np.split(result.samples[order], ends[:-1]), strict=True))
    clusters = [groups.pop(label) for label in result.clusters.tolist()]
    return sum(map(len, groups.values())), [values[~np.isnan(values)] for values in clusters]


def _thinned(values: NDArray, most: int) -> NDArray:
    """From highest to lowest: all values, or evenly spaced ones with both extremes."""
    places = np.linspace(len(values) - 1, 0, min(len(values), most)).round()
    return np.sort(values)[places.astype(np.intp)]
