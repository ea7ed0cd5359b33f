"""What a selector's fit leaves behind."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from .._clusterers.pipelines import final_step
from .._inputs.arrays import is_integer
from .._inputs.fingerprint import Checksums, fingerprint
from .._inputs.tables import count_rows
from .._metrics.result import SilhouetteResult
from .._metrics.scoring import ScoringOptions
from .._runtime.stored import Stored
from .._runtime.types import NoiseLabels, Params, TableLike
from .labeller import Labeller
from .naming import distinct_names
from .recipe import Recipe
from .space import Space

Results = dict[str, NDArray]


@dataclass(frozen=True, eq=False, kw_only=True)
class Record(Stored):
    # How the candidates were made and scored.
    recipe: Recipe
    space: Space
    scoring: ScoringOptions
    noise: NoiseLabels
    weights: NDArray | None
    checksums: Checksums

    # The candidates.
    results: Results
    candidate_labels: NDArray
    # The criterion's value for each, and how close counts as a near tie. None where no one
    # value decides.
    values: NDArray
    near: float | None

    # The winner.
    best_index: int
    silhouette: SilhouetteResult
    labeller: Labeller
    # The places of the sound partitions of clearly different sizes, the winner first.
    levels: tuple[int, ...] = ()
    # Why it won, where that is more than its rank, and whether it did by gaps in the density.
    reason: str = ""
    follows_gaps: bool = False

    @property
    def best_params(self) -> Params:
        return self.results["params"][self.best_index]

    @property
    def ks(self) -> NDArray:
        """Each candidate's k or, in a search, the number of clusters that it found."""
        return self.results.get("k", self.results["n_clusters"])

    def was_fitted_on(self, X: TableLike) -> bool:
        is_as_long = count_rows(X) == len(self.silhouette.labels)
        return is_as_long and fingerprint(X) == self.checksums.in_order

    def candidate_names(self) -> list[str]:
        if "k" in self.results:
            return [f"k={k}" for k in self.ks]
        return distinct_names(list(self.results["params"]))

    @property
    def best_name(self) -> str:
        return self.candidate_names()[self.best_index]

    def find(self, k: int) -> int:
        """The place of the best candidate with this k."""
        places = (self.ks == k).nonzero()[0]
        if not len(places):
            tried = sorted(set(self.ks.tolist()) - {0})
            raise ValueError(f"k={k} was not tried. Choose from {tried}.")
        return int(places[self.results["rank"][places].argmin()])

    def check_sound(self, index: Any) -> int:
        count = len(self.values)
        if not (is_integer(index) and -count <= index < count):
            raise ValueError(
                f"index must be a place in results_, from 0 to {count - 1}, not {index!r}."
            )
        if error := self.results["error"][index]:
            name = self.candidate_names()[index]
            raise ValueError(f"{name} failed, so it has no silhouette: {error}")
        return int(index) % count


class KeepsRecord(Stored):
    """The base of every selector."""

    def _keep(self, record: Record) -> None:
        self._record = record

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_record")


def record_of(clustering: object) -> Record | None:
    """None unless it is a selector, or a Pipeline that ends in one."""
    selector = final_step(clustering)
    if not isinstance(selector, KeepsRecord):
        return None
    check_is_fitted(selector)
    return selector._record
