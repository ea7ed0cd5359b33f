"""A cross-validation splitter that does not split."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import BaseCrossValidator

from .._inputs.tables import count_rows
from .._runtime.stored import Stored
from .._runtime.types import TableLike, VectorLike


class NoSplit(Stored, BaseCrossValidator):
    """One fold that trains and scores on every row.

    A clusterer never sees the labels, so there is nothing to leak, and many
    clusterers cannot label new rows at all.

    Examples
    --------
    >>> from skclustereval import NoSplit
    >>> list(NoSplit().split([[0], [1], [2]]))
    [(array([0, 1, 2]), array([0, 1, 2]))]
    """

    def split(
        self, X: TableLike, y: VectorLike = None, groups: VectorLike = None
    ) -> Iterator[tuple[NDArray, NDArray]]:
        """Yield all row numbers, as both the training and the test rows."""
        yield np.arange(count_rows(X)), np.arange(count_rows(X))

    def get_n_splits(
        self, X: TableLike | None = None, y: VectorLike = None, groups: VectorLike = None
    ) -> int:
        """Return 1."""
        return 1
