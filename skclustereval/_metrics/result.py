"""The full outcome of scoring one labeling."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from numpy.typing import NDArray

from .._inputs.tables import count_rows
from .._runtime.extras import optional
from .._runtime.stored import Stored
from .._runtime.types import VectorLike

if TYPE_CHECKING:
    import pandas as pd


def score_title(metric: str | None) -> str:
    """What to call a score. Those under different metrics must not look comparable."""
    return "silhouette" if metric in (None, "euclidean") else f"{metric} silhouette"


@dataclass(frozen=True, eq=False, repr=False)
class SilhouetteResult(Stored):
    """The silhouette of one labeling: overall, by cluster and by row.

    Attributes
    ----------
    score : float
        The average silhouette, from -1 to 1.
    stderr : float
        The standard error of `score` if rows were sampled, else 0.
    samples : ndarray of shape (n_samples,)
        Each row's silhouette. Noise scores 0; rows left out of a sample are NaN.
    cohesion : ndarray of shape (n_samples,)
        The mean distance to the other members of the row's cluster, a. It is 0 for
        a singleton, and NaN for noise and for rows left out of a sample.
    separation : ndarray of shape (n_samples,)
        The mean distance to the nearest other cluster, b. NaN as for `cohesion`.
    neighbors : ndarray of shape (n_samples,)
        The label of that cluster, or the row's own label where `separation` is NaN.
    labels : ndarray of shape (n_samples,)
        The labels that were scored.
    clusters : ndarray of shape (n_clusters,)
        The distinct labels, sorted, without the noise label.
    cluster_sizes : ndarray of shape (n_clusters,)
        Rows in each cluster. A row of weight w > 1 counts w times, and one of
        weight 0 not at all.
    cluster_scores : ndarray of shape (n_clusters,)
        The mean silhouette of each cluster.
    metric : str or None
        The name of the metric. None in a result that version 0.1 stored by itself.
    name : hashable or None
        The labeling's name, where `silhouette_batch` was given one.

    Examples
    --------
    >>> from skclustereval import silhouette_analysis
    >>> result = silhouette_analysis([[0], [2], [6], [10]], ["a", "a", "b", "b"])
    >>> result
    SilhouetteResult(score=0.5431, clusters=2, rows=4)
    >>> result.cohesion, result.separation
    (array([2., 2., 4., 4.]), array([8., 6., 5., 9.]))
    """

    score: float
    stderr: float
    samples: NDArray
    cohesion: NDArray
    separation: NDArray
    neighbors: NDArray
    labels: NDArray
    clusters: NDArray
    cluster_sizes: NDArray
    cluster_scores: NDArray
    metric: str | None = None
    name: Hashable = None

    def __repr__(self) -> str:
        error = f", stderr={self.stderr:.4f}" if self.stderr else ""
        name = "" if self.name is None else f"name={self.name!r}, "
        metric = "" if self.metric in (None, "euclidean") else f", metric={self.metric!r}"
        return (
            f"SilhouetteResult({name}score={self.score:.4f}{error}{metric}, "
            f"clusters={len(self.clusters)}, rows={len(self.labels)})"
        )

    def to_frame(self, index: VectorLike = None) -> "pd.DataFrame":  # noqa: UP037  (pandas may be absent)
        """Return the per-row values as a pandas DataFrame.

        Parameters
        ----------
        index : array-like of shape (n_samples,), default=None
            Row labels, such as the index of the frame that was clustered.

        Returns
        -------
        pandas.DataFrame
            Columns `label`, `silhouette`, `cohesion`, `separation` and `neighbor`.

        Examples
        --------
        >>> from skclustereval import silhouette_analysis
        >>> result = silhouette_analysis([[0], [1], [8], [9], [10]], [0, 0, 0, 1, 1])
        >>> result.to_frame(list("vwxyz")).query("silhouette < 0")
           label  silhouette  cohesion  separation  neighbor
        x      0        -0.8       7.5         1.5         1
        """
        if index is not None and count_rows(index) != len(self.labels):
            raise ValueError(
                f"index has {count_rows(index)} entries, but {len(self.labels)} rows were scored."
            )
        columns = {
            "label": self.labels,
            "silhouette": self.samples,
            "cohesion": self.cohesion,
            "separation": self.separation,
            "neighbor": self.neighbors,
        }
        return optional("pandas", "pandas").DataFrame(columns, index=index)


class NamedResults(Stored, list[SilhouetteResult]):
    """The results for a frame of labelings: a list that also takes a column's name."""

    def __getitem__(self, key):  # type: ignore[no-untyped-def]
        return dict(self.items())[key] if isinstance(key, str) else super().__getitem__(key)

    def __reduce__(self) -> tuple:
        return *super().__reduce__(), iter(self)

    def keys(self) -> list[Hashable]:
        return [result.name for result in self]

    def values(self) -> list[SilhouetteResult]:
        return list(self)

    def items(self) -> list[tuple[Hashable, SilhouetteResult]]:
        return [(result.name, result) for result in self]
