"""Giving any rows the labels of the sampled rows near them, quickly.

The sample is divided into small cells. A row finds its cell by the nearest centre, and that
cell's rows vote, the nearer the more. So a sampled row always gets its own label.
"""

import numpy as np
from numpy.typing import NDArray

from .._distances.centres import group_means, nearest_centre
from .._inputs.arrays import squared_lengths


class Cells:
    def __init__(self, rows: NDArray, groups: NDArray) -> None:
        """`groups` numbers small, compact groups of the rows from 0."""
        centres = group_means(rows, groups)
        used, cells = np.unique(nearest_centre(rows, centres)[0], return_inverse=True)
        self.rows, self.centres, self.cells = rows, centres[used], cells

    def vote(self, X: NDArray, labelings: NDArray, threads: int) -> NDArray:
        """The labels of X under each of several labelings of the sample."""
        cells, count = nearest_centre(X, self.centres, threads)[0], len(self.centres)
        result = np.empty((len(labelings), len(X)), labelings.dtype)
        for centre, voters, asking in zip(
            self.centres, _members(self.cells, count), _members(cells, count), strict=True
        ):
            if not len(asking):
                continue
            ballots = labelings[:, voters]
            result[:, asking] = ballots[:, :1]
            if len(split := (ballots != ballots[:, :1]).any(axis=1).nonzero()[0]):
                near, own = self.rows[voters] - centre, X[asking] - centre
                squares = squared_lengths(own)[:, None] + squared_lengths(near) - 2 * own @ near.T
                votes = 1 / (squares.clip(0).astype(np.float64) + 1e-30) ** 2
                for i in split:
                    choices = np.unique(ballots[i])
                    result[i, asking] = choices[
                        (votes @ (ballots[i, :, None] == choices)).argmax(axis=1)
                    ]
        return result


def _members(cells: NDArray, count: int) -> list[NDArray]:
    order = cells.astype(np.min_scalar_type(count)).argsort(kind="stable")
    return np.split(order, np.bincount(cells, minlength=count).cumsum()[:-1])
