"""The heat map of clusters by their telling features."""

from collections.abc import Hashable
from typing import Any, Self

import numpy as np

from .._description.profile import profile_clusters
from .._description.profile_report import ClusterProfile, feature_text
from .._model.sources import ClusteringLike
from .._runtime.types import TableLike, VectorLike
from .style import CELLS, LITERAL, Axes, annotate_cells, fitting_font, new_axes, shortened

FEATURES_PER_CLUSTER = 6
SLANTED = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}


class ProfileDisplay:
    """A heat map with a row for each cluster and a column for each telling feature.

    Red is higher or commoner than in the other clusters, and blue lower or rarer. Where
    there is room, each cell has the cluster's median or share. Needs matplotlib.

    Parameters
    ----------
    profile : ClusterProfile
        What to draw.
    max_features : int, default=30
        The clusters take turns to add their strongest features, up to this many.

    Attributes
    ----------
    ax_ : matplotlib Axes
        The axes drawn on.
    figure_ : matplotlib Figure
        Their figure.
    image_ : matplotlib AxesImage
        The effects, as (clusters, features).
    features_ : list of str
        The name of each column.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skclustereval import ProfileDisplay
    >>> iris = load_iris(as_frame=True)
    >>> ProfileDisplay.from_labels(iris.data, iris.target).image_.get_array().shape
    (3, 4)
    """

    def __init__(self, profile: ClusterProfile, *, max_features: int = 30) -> None:
        if not isinstance(profile, ClusterProfile):
            raise TypeError(f"Expected a ClusterProfile, but got {type(profile).__name__}.")
        self.profile, self.max_features = profile, max_features

    @classmethod
    def from_profile(
        cls, profile: ClusterProfile, *, max_features: int = 30, ax: Axes = None
    ) -> Self:
        """Draw a result of `profile_clusters`, on `ax` or a new figure."""
        return cls(profile, max_features=max_features).plot(ax)

    @classmethod
    def from_estimator(
        cls,
        clustering: ClusteringLike,
        X: TableLike,
        *,
        max_features: int = 30,
        ax: Axes = None,
        **options: Any,
    ) -> Self:
        """Profile a selector, a clusterer or labels, as `profile_clusters` does, and draw it."""
        profile = profile_clusters(clustering, X, **options)
        return cls.from_profile(profile, max_features=max_features, ax=ax)

    @classmethod
    def from_labels(cls, X: TableLike, labels: VectorLike, **options: Any) -> Self:
        """Profile a labeling, and draw it. `options` are those of `from_estimator`."""
        return cls.from_estimator(labels, X, **options)

    def plot(self, ax: Axes = None) -> Self:
        """Draw the plot.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None makes a figure large enough for the names.

        Returns
        -------
        self
            The display, with its artists.
        """
        table, sizes = self.profile.table, self.profile.sizes
        keys = list(zip(table["feature"].tolist(), table["value"].tolist(), strict=True))
        columns = {key: j for j, key in enumerate(self._features(keys))}
        row_of = {cluster: i for i, cluster in enumerate(sizes)}
        effects = np.full((len(sizes), len(columns)), np.nan)
        texts = np.full(effects.shape, "", object)
        for i, (cluster, key) in enumerate(zip(table["cluster"].tolist(), keys, strict=True)):
            if key in columns:
                cell = row_of[cluster], columns[key]
                effects[cell], texts[cell] = table["effect"][i], self.profile.inside_text(i)
        self.features_ = [feature_text(*key) for key in columns]
        if ax is None:
            are_few = len(sizes) <= 30
            width = 3 + len(columns) * (0.62 if are_few and len(columns) <= 20 else 0.3)
            height = 2.4 + len(sizes) * (0.4 if are_few else 0.14)
            ax = new_axes(max(width, 5.5), min(height, 24))
        self.ax_, self.figure_ = ax, ax.figure
        self.image_ = ax.imshow(effects, cmap="RdBu_r", vmin=-1, vmax=1, **CELLS)
        font, step = fitting_font(ax.bbox.height / ax.figure.dpi, len(sizes))
        names = [f"{shortened(cluster, 24)} (n={size:,.0f})" for cluster, size in sizes.items()]
        ax.set_yticks(range(0, len(sizes), step), names[::step], fontsize=font, **LITERAL)
        shown = [shortened(name, 32) for name in self.features_]
        ax.set_xticks(range(len(columns)), shown, fontsize=8, **SLANTED, **LITERAL)
        annotate_cells(ax, texts, np.abs(effects) > 0.6)
        shape = {"shrink": min(1, 20 / len(sizes)), "aspect": 15}
        ax.figure.colorbar(self.image_, ax=ax, label="effect, against the rest", **shape)
        return self

    def _features(self, keys: list[tuple[Hashable, Hashable]]) -> list[tuple[Hashable, Hashable]]:
        """Each cluster's strongest first, then each one's second, and so on."""
        effects = self.profile.table["effect"]
        wanted = [
            (turn, -abs(effects[i]), place, i)
            for place, cluster in enumerate(self.profile.sizes)
            for turn, i in enumerate(self.profile.entries(cluster)[:FEATURES_PER_CLUSTER].tolist())
        ]
        first: dict[tuple[Hashable, Hashable], int] = {}
        ranked = [(place, i) for _, _, place, i in sorted(wanted)]
        for place, i in ranked or [(0, i) for i in range(len(keys))]:
            if len(first) < self.max_features:
                first.setdefault(keys[i], place)
        if not first:
            raise ValueError("There is nothing to draw: every column is constant.")
        return sorted(first, key=first.__getitem__)  # which puts the strong cells near the diagonal
