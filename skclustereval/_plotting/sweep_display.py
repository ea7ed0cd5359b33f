"""The plot of a sweep's scores."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .._clusterers.pipelines import varying_names
from .._diagnostics.report import INDEX_TITLES, Diagnosis
from .._inputs.arrays import is_number
from .._metrics.result import SilhouetteResult, score_title
from .._model.sources import read_selector
from .._runtime.types import Estimator
from .._search.doubts import near_ties
from .colours import BLUE, GREEN, GREY, INK, ORANGE, PINK, RED, SKY
from .grid_map import draw_grid, grid_axes
from .style import LITERAL, Axes, literal_legend, new_axes, shortened

MOST_NAMES = 40
SERIES_COLOURS = (BLUE, ORANGE, PINK, SKY)


@dataclass(eq=False, repr=False)
class SweepDisplay:
    """Each candidate's score, with the winner, the near ties and the failures marked.

    Sampled scores get 95% error bars, and the ARI is drawn where labels were known.
    A grid of two parameters is drawn as a heat map. Needs matplotlib.

    Parameters
    ----------
    results : dict of ndarray
        A selector's `results_`.
    best_index : int
        The winner's place.
    names : list of str
        A name for each candidate.
    near_ties : ndarray of bool, default=None
        Marks the candidates that score about as well as the winner.
    diagnosis : Diagnosis, default=None
        Its second opinions are drawn in further panels.
    metric : str, default=None
        The metric of the scores, which is named unless it is Euclidean.
    levels : sequence of int, default=()
        The places of AutoClusterer's levels.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes of the scores.
    figure_ : matplotlib Figure
        Their figure.
    line_, best_marker_ : matplotlib Line2D
        The scores, and the winner.
    tie_markers_, failure_markers_, errorbars_, ari_line_, graph_line_, \
passed_over_markers_, level_markers_, image_ : matplotlib artist or None
        Each is None if there is nothing to draw. A heat map has `image_`, and no `line_`.
    index_axes_ : dict of matplotlib Axes
        The panel of each second opinion.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skclustereval import SilhouetteKSelector, SweepDisplay
    >>> selector = SilhouetteKSelector(random_state=0).fit(*load_iris(return_X_y=True))
    >>> display = SweepDisplay.from_estimator(selector)
    >>> [text.get_text() for text in display.ax_.get_legend().get_texts()]
    ['silhouette', 'ARI', 'best: k=2']
    """

    results: Mapping[str, NDArray]
    best_index: int
    names: Sequence[str]
    _: KW_ONLY
    near_ties: NDArray | None = None
    diagnosis: Diagnosis | None = None
    metric: str | None = None
    levels: Sequence[int] = ()

    def __post_init__(self) -> None:
        diagnosed = self.diagnosis.indices["silhouette"] if self.diagnosis else None
        if diagnosed is not None and not np.array_equal(diagnosed, self.results["score"], True):
            raise ValueError("The diagnosis is of another sweep. Run diagnose on this selector.")

    @classmethod
    def from_estimator(
        cls, selector: Estimator, *, diagnosis: Diagnosis | None = None, ax: Axes = None
    ) -> Self:
        """Draw a fitted selector's sweep.

        Parameters
        ----------
        selector : SilhouetteKSelector, SilhouetteSearch or AutoClusterer
            Fitted. A Pipeline that ends in one will do.
        diagnosis : Diagnosis, default=None
            From `diagnose`, to draw its second opinions as well.
        ax : matplotlib Axes, default=None
            Where to draw.

        Returns
        -------
        SweepDisplay
            The display, drawn.
        """
        record = read_selector(selector)
        return cls(
            record.results,
            record.best_index,
            record.candidate_names(),
            near_ties=near_ties(record),
            diagnosis=diagnosis,
            metric=record.silhouette.metric,
            levels=record.levels,
        ).plot(ax)

    @classmethod
    def from_results(
        cls,
        results: Sequence[SilhouetteResult] | Mapping[Hashable, SilhouetteResult],
        *,
        ax: Axes = None,
    ) -> Self:
        """Draw the scores of several labelings.

        Parameters
        ----------
        results : list or dict of SilhouetteResult
            What `silhouette_batch` returned. Named labelings are drawn by name, and
            others by their number of clusters.
        ax : matplotlib Axes, default=None
            Where to draw.

        Returns
        -------
        SweepDisplay
            The display, drawn.

        Examples
        --------
        >>> from skclustereval import SweepDisplay, silhouette_batch
        >>> batch = silhouette_batch([[0], [2], [6], [10]], {"a": [0, 0, 1, 1], "b": [0, 0, 0, 1]})
        >>> SweepDisplay.from_results(batch).best_marker_.get_label()
        'best: a'
        """
        listed = list(results.values() if isinstance(results, Mapping) else results)
        keys = list(results) if isinstance(results, Mapping) else [each.name for each in listed]
        scores = np.array([each.score for each in listed])
        ks = np.array([len(each.clusters) for each in listed])
        if not np.isfinite(scores).any():
            raise ValueError("No labeling has a silhouette, so there is nothing to draw.")
        if len({each.metric for each in listed}) > 1:
            raise ValueError("The results have different metrics, so their scores do not compare.")
        table = {
            "params": np.array([{"labeling": key} for key in keys]),
            "score": scores,
            "score_stderr": np.array([each.stderr for each in listed]),
        }
        if all(key is None for key in keys) and len(set(ks)) == len(ks):
            table["k"] = ks
        names = [f"k={k}" if key is None else str(key) for key, k in zip(keys, ks, strict=True)]
        return cls(table, int(np.nanargmax(scores)), names, metric=listed[0].metric).plot(ax)

    def plot(self, ax: Axes = None) -> Self:
        """Draw the plot.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. Second opinions take the lower part of its space.

        Returns
        -------
        self
            The display, with its artists.
        """
        indices = self.diagnosis.indices if self.diagnosis else {}
        others = [name for name in INDEX_TITLES if name in indices and name != "silhouette"]
        opinions = [name for name in others if np.isfinite(indices[name]).any()]
        x, xlabel = self._positions()
        grid = None if self._has_series else grid_axes(self.results)
        if ax is None:
            height = 4.4 if xlabel or grid else 6
            ax = new_axes(9, height + 2.2) if opinions else new_axes(6.8, height)
        self.ax_, self.figure_, self.index_axes_ = ax, ax.figure, dict[str, Axes]()
        order = x.argsort(kind="stable")
        # Candidates without an order are not joined by a line.
        joined = "-" if xlabel and not self._has_series else ""
        panels = _panels_below(ax, len(opinions))
        self.line_ = self.errorbars_ = self.ari_line_ = self.graph_line_ = self.image_ = None
        if grid:
            title = score_title(self.metric)
            self.image_, across, down = draw_grid(ax, grid, self.results["score"], title)
            self._mark(across + 0.3, down + 0.25)
        else:
            self._draw_scores(x, order, joined)
            self._mark(x, self.results["score"])
            self._label(ax, x, xlabel)
        if self.diagnosis:
            for name, panel in zip(opinions, panels, strict=True):
                self.index_axes_[name] = panel
                panel.plot(x[order], indices[name][order], f".{joined}", color=BLUE)
                title = INDEX_TITLES[name]
                if (k := self.diagnosis.favoured.get(name)) is not None:
                    title += f": k={k}"
                    if "k" in self.results:
                        panel.axvline(k, color=GREY, linestyle=":")
                panel.set_title(title, fontsize=9)
                panel.tick_params(labelsize=8)
                self._label(panel, x, xlabel or "candidate")
        return self

    @property
    def _has_series(self) -> bool:
        """Whether the candidates come from several algorithms, each with a line of its own."""
        return "algorithm" in self.results

    def _positions(self) -> tuple[NDArray, str | None]:
        """Where each candidate goes, and the axis's name if that is a number."""
        if "k" in self.results:
            return self.results["k"], "Number of clusters, k"
        if self._has_series:
            return self.results["n_clusters"].clip(1), "Number of clusters"
        grid = self.results["params"]
        varied = varying_names(list(grid))
        if len(varied) == 1:
            values = [params.get(*varied) for params in grid]
            if all(is_number(value) and math.isfinite(value) for value in values):
                return np.array(values), varied.pop()
        return np.arange(len(grid)), None

    def _draw_scores(self, x: NDArray, order: NDArray, joined: str) -> None:
        ax, results, called = self.ax_, self.results, score_title(self.metric)
        scores, errors = results["score"], 1.96 * results["score_stderr"]

        def line(name: str, style: str, colour: str, label: str, rows: NDArray = order) -> Axes:
            heights = results[name][rows]
            return ax.plot(x[rows], heights, style, color=colour, markersize=4, label=label)[0]

        self.line_ = line("score", f"o{joined}", BLUE, called)
        if self._has_series:
            self.line_.set(visible=False, label=None)
            algorithms = dict.fromkeys(results["algorithm"])
            for name, colour, style in zip(algorithms, SERIES_COLOURS, "o^vP", strict=False):
                own = order[results["algorithm"][order] == name]
                if name != "HDBSCAN":  # the line follows the best of each size
                    own = own[np.lexsort((-scores[own], x[own]))]
                    own, style = own[np.unique(x[own], return_index=True)[1]], f"{style}-"
                line("score", style, colour, name, own)
        if (errors > 0).any():
            self.errorbars_ = ax.errorbar(x, scores, errors, fmt="none", ecolor=BLUE, capsize=2)
        if "graph" in results:
            self.graph_line_ = line("graph", f"^{joined}", PINK, "times modularity")
        if "ari" in results:
            self.ari_line_ = line("ari", f"s{joined * 2}", GREEN, "ARI")
        title = called[0].upper() + called[1:]
        if self.ari_line_ or self.graph_line_:
            title = f"{title}, or ARI" if self._has_series else "Score"
        ax.set_ylabel(title, **LITERAL)
        ax.margins(y=0.1)
        ax.grid(alpha=0.25)

    def _mark(self, x: NDArray, y: NDArray) -> None:
        """Mark the winner and the other special candidates, which are drawn at x and y."""
        ax, best, failed = self.ax_, self.best_index, np.isnan(self.results["score"])
        passed_over = self.results.get("passed_over", np.zeros(len(x))).astype(bool)

        def mark(
            which: NDArray | list | None, symbol: str, colour: str, size: int, label: str
        ) -> Axes:
            if which is None or not len(x[which]):
                return None
            style = {"color": colour, "markersize": size, "label": label}
            if symbol not in "*x":
                style |= {"fillstyle": "none", "markeredgewidth": 2}
            return ax.plot(x[which], y[which], symbol, **style)[0]

        self.best_marker_ = mark([best], "*", RED, 15, f"best: {shortened(self.names[best], 48)}")
        self.tie_markers_ = mark(self.near_ties, "o", ORANGE, 11, "near tie")
        self.level_markers_ = mark(list(self.levels[1:]), "D", RED, 9, "other levels")
        self.passed_over_markers_ = mark(passed_over, "s", GREY, 10, "passed over")
        self.failure_markers_ = mark(failed, "x", INK, 6, "failed")
        if self.failure_markers_ and not self.image_:  # they have no height, so go along the bottom
            bottom = np.full(failed.sum(), 0.03)
            self.failure_markers_.set(ydata=bottom, transform=ax.get_xaxis_transform())
            ax.update_datalim([(place, y[best]) for place in x[failed]])
        above = {"loc": "lower left", "bbox_to_anchor": (0, 1), "ncols": 4, "frameon": False}
        literal_legend(ax, **(above if self.image_ else {}))

    def _label(self, ax: Axes, x: NDArray, xlabel: str | None) -> None:
        if xlabel is None:
            step = math.ceil(len(x) / MOST_NAMES)
            names = [shortened(name, 44) for name in self.names[::step]]
            ax.set_xticks(x[::step], names, rotation=90, fontsize=7, **LITERAL)
            return
        ax.set_xlabel(xlabel, fontsize=None if ax is self.ax_ else 8, **LITERAL)
        if x.min() > 0 and x.max() >= (20 if x.dtype.kind == "i" else 50) * x.min():
            ax.set_xscale("log")
            ax.xaxis.set_major_formatter("{x:g}")
        elif x.dtype.kind == "i":
            ax.locator_params(axis="x", integer=True)


def _panels_below(ax: Axes, count: int) -> list[Axes]:
    """Give the lower third of some axes' space to a row of panels."""
    if not count:
        return []
    if (spec := ax.get_subplotspec()) is not None:
        cells = spec.subgridspec(2, count, height_ratios=(2, 1))
        ax.set_subplotspec(cells[0, :])
        return [ax.figure.add_subplot(cells[1, column]) for column in range(count)]
    left, bottom, width, height = ax.get_position().bounds
    ax.set_position((left, bottom + 0.45 * height, width, 0.55 * height))
    step = width / (count - 0.25)
    return [
        ax.figure.add_axes((left + i * step, bottom, 0.75 * step, 0.25 * height))
        for i in range(count)
    ]
