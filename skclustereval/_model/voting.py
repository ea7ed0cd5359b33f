"""Labelling new rows by a vote of the stored rows near them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._distances.centres import group_means, nearest_centre
from .._distances.interface import PreparedData
from .._distances.nearest import nearest_others, nearest_rows
from .._inputs.arrays import squared_lengths
from .._inputs.labels import members_of
from .._inputs.weights import Weights
from .._runtime.stored import Stored
from .._runtime.types import TableLike
from .._runtime.workers import count_threads
from .space import Space

# The stored rows with new ones after them, and the places of those.
Placed = tuple[PreparedData, NDArray]


class Neighbors(NamedTuple):
    """Of each of some rows, the nearest first."""

    lengths: NDArray
    rows: NDArray


@dataclass(frozen=True, eq=False)
class NearestRows(Stored):
    """Rows of the scored space, of which the nearest few vote. It serves any metric, exactly."""

    rows: TableLike
    weights: NDArray
    codes: NDArray  # -1 for noise, which does not vote
    space: Space
    voters: int = 5

    @cached_property
    def data(self) -> PreparedData:
        return self.space.prepare(self.rows, Weights(self.weights))

    def followed_by(self, entered: TableLike) -> Placed:
        new = self.data.metric.transform(self.space.flattened(self.space.scored(entered)))
        both = self.data.with_new_rows(new)
        return both, np.arange(self.data.n, both.n)

    def neighbors(self, data: PreparedData, rows: NDArray, n_jobs: int | None) -> Neighbors:
        """Of new rows in `data`, or else of stored ones as if each were new."""
        members, threads = (self.codes >= 0).nonzero()[0], count_threads(n_jobs)
        if data is self.data and len(members) > 1:
            count = min(self.voters, len(members) - 1)
            return Neighbors(*nearest_others(data, rows, members, count, threads))
        count = min(self.voters, len(members))
        return Neighbors(*nearest_rows(data, rows, members, count, threads))

    def vote(self, neighbors: Neighbors) -> NDArray:
        """Nearer and heavier rows count more, and an equal row decides alone."""
        lengths, rows = neighbors
        weights, codes = self.data.weights, self.codes[rows]
        closeness = np.divide(lengths[:, :1], lengths, out=np.ones(rows.shape), where=lengths > 0)
        # A heavy row takes the places that its copies would.
        copies = np.minimum(weights.counts[rows], self.voters)
        filled = np.minimum(copies.cumsum(axis=1), self.voters)
        places = np.diff(filled, axis=1, prepend=0)
        votes = closeness**2 * (places * np.minimum(weights.values[rows], weights.unit))
        support = np.einsum("ijk,ik->ij", codes[:, :, None] == codes[:, None], votes)
        return codes[np.arange(len(codes)), support.argmax(axis=1)]


class Cells(Stored):
    """A rough vote among coordinates, which is many times quicker, and serves many labelings.

    The stored rows are divided into small cells. A row finds its cell by the nearest centre, and
    that cell's rows vote, the nearer the more. So a stored row always gets its own label.
    """

    def __init__(self, rows: NDArray, groups: NDArray) -> None:
        """`groups` numbers small, compact groups of the rows from 0."""
        centres = group_means(rows, groups)
        used, cells = np.unique(nearest_centre(rows, centres)[0], return_inverse=True)
        self.rows, self.centres, self.cells = rows, centres[used], cells

    def vote(self, X: NDArray, labelings: NDArray, threads: int) -> NDArray:
        """The labels of X under each of several labelings of the stored rows."""
        count = len(self.centres)
        stored = members_of(self.cells, count)
        new = members_of(nearest_centre(X, self.centres, threads)[0], count)
        result = np.empty((len(labelings), len(X)), labelings.dtype)
        for centre, voters, asking in zip(self.centres, stored, new, strict=True):
            ballots = labelings[:, voters]
            result[:, asking] = ballots[:, :1]
            disputed = (ballots != ballots[:, :1]).any(axis=1).nonzero()[0]
            if not (len(asking) and len(disputed)):
                continue
            near, own = self.rows[voters] - centre, X[asking] - centre
            squares = squared_lengths(own)[:, None] + squared_lengths(near) - 2 * own @ near.T
            votes = 1 / (squares.clip(0).astype(np.float64) + 1e-30) ** 2
            for i in disputed:
                choices = np.unique(ballots[i])
                support = votes @ (ballots[i, :, None] == choices)
                result[i, asking] = choices[support.argmax(axis=1)]
        return result
