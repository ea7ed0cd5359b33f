"""The plot of a sweep's scores."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._diagnostics.report import INDEX_TITLES, Diagnosis
from .._selection.revisit import candidate_names, fitted_selector
from .style import BLUE, GREEN, GREY, INK, LITERAL, ORANGE, RED, shortened, subplots

MOST_NAMES = 40


class SweepDisplay:
    """Each candidate's score, with the winner, the near ties and the failures marked.

    Sampled scores get 95% error bars, and the ARI is drawn where labels were known.
    Needs matplotlib.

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

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes of the scores.
    figure_ : matplotlib Figure
        Their figure.
    line_, best_marker_ : matplotlib Line2D
        The scores, and the winner.
    tie_markers_, failure_markers_, errorbars_, ari_line_ : matplotlib artist or None
        Each is None if there is nothing to draw.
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

    def __init__(
        self,
        results: Mapping[str, NDArray],
        best_index: int,
        names: Sequence[str],
        *,
        near_ties: NDArray | None = None,
        diagnosis: Diagnosis | None = None,
    ) -> None:
        if diagnosis is not None and not np.array_equal(
            diagnosis.indices["silhouette"], results["score"], equal_nan=True
        ):
            raise ValueError("The diagnosis is of another sweep. Run diagnose on this selector.")
        self.results = results
        self.best_index = best_index
        self.names = names
        self.near_ties = near_ties
        self.diagnosis = diagnosis

    @classmethod
    def from_estimator(
        cls, selector: Any, *, diagnosis: Diagnosis | None = None, ax: Any = None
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
        selector = fitted_selector(selector)
        return cls(
            selector.results_,
            selector.best_index_,
            candidate_names(selector),
            near_ties=selector._near_ties,
            diagnosis=diagnosis,
        ).plot(ax)

    def plot(self, ax: Any = None) -> Self:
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
        opinions = [
            name for name in list(INDEX_TITLES)[1:] if np.isfinite(indices.get(name, np.nan)).any()
        ]
        x, xlabel = self._positions()
        if ax is None:
            height = 4 if xlabel else 6
            _, (ax,) = subplots(1, 1, (9, height + 2.2) if opinions else (6.8, height))
        self.ax_, self.figure_, self.index_axes_ = ax, ax.figure, dict[str, Any]()
        # Candidates without an order are not joined by a line.
        order, joined = x.argsort(kind="stable"), "-" if xlabel else ""
        self._draw_scores(x, order, joined)
        self._label(ax, x, xlabel)
        if self.diagnosis and opinions:
            cells = ax.get_subplotspec().subgridspec(2, len(opinions), height_ratios=(2, 1))
            ax.set_subplotspec(cells[0, :])
            for column, name in enumerate(opinions):
                panel = self.index_axes_[name] = ax.figure.add_subplot(cells[1, column])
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

    def _positions(self) -> tuple[NDArray, str | None]:
        """Where each candidate goes, and the axis's name if that is a number."""
        if "k" in self.results:
            return self.results["k"], "Number of clusters, k"
        grid = self.results["params"]
        varied = {
            name
            for params in grid
            for name in params
            if repr(params[name]) != repr(grid[0].get(name))
        }
        if len(varied) == 1:
            values = [params.get(*varied) for params in grid]
            if all(
                isinstance(v, Real) and not isinstance(v, bool) and math.isfinite(v) for v in values
            ):
                return np.array(values), varied.pop()
        return np.arange(len(grid)), None

    def _draw_scores(self, x: NDArray, order: NDArray, joined: str) -> None:
        ax, results, best = self.ax_, self.results, self.best_index
        scores, errors = results["score"], 1.96 * results["score_stderr"]
        (self.line_,) = ax.plot(
            x[order], scores[order], f"o{joined}", color=BLUE, markersize=4, label="silhouette"
        )
        self.errorbars_ = self.ari_line_ = self.tie_markers_ = self.failure_markers_ = None
        if (errors > 0).any():
            self.errorbars_ = ax.errorbar(x, scores, errors, fmt="none", ecolor=BLUE, capsize=2)
        if "ari" in results:
            (self.ari_line_,) = ax.plot(
                x[order],
                results["ari"][order],
                f"s{joined * 2}",
                color=GREEN,
                markersize=4,
                label="ARI",
            )
        (self.best_marker_,) = ax.plot(
            x[best],
            scores[best],
            "*",
            color=RED,
            markersize=15,
            label=f"best: {shortened(self.names[best], 48)}",
        )
        if self.near_ties is not None and (tied := self.near_ties).any():
            (self.tie_markers_,) = ax.plot(
                x[tied], scores[tied], "o", color=ORANGE, markersize=11, fillstyle="none",
                markeredgewidth=2, label="near tie",
            )  # fmt: skip
        if (failed := np.isnan(scores)).any():
            (self.failure_markers_,) = ax.plot(
                x[failed], np.full(failed.sum(), 0.03), "x", color=INK,
                transform=ax.get_xaxis_transform(), label="failed",
            )  # fmt: skip
            ax.update_datalim([(place, scores[best]) for place in x[failed]])
        ax.margins(y=0.1)
        ax.set_ylabel("Score" if "ari" in results else "Silhouette")
        ax.grid(alpha=0.25)
        for text in ax.legend(fontsize=9).get_texts():
            text.update(LITERAL)

    def _label(self, ax: Any, x: NDArray, xlabel: str | None) -> None:
        if xlabel is None:
            step = math.ceil(len(x) / MOST_NAMES)
            names = [shortened(name, 44) for name in self.names[::step]]
            ax.set_xticks(x[::step], names, rotation=90, fontsize=7, **LITERAL)
            return
        ax.set_xlabel(xlabel, fontsize=None if ax is self.ax_ else 8, **LITERAL)
        if x.dtype.kind == "i":
            ax.locator_params(axis="x", integer=True)
        elif x.min() > 0 and x.max() >= 50 * x.min():
            ax.set_xscale("log")
