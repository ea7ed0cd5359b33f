"""One job of a tiled pass: a rectangle or triangle of the distance matrix."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._runtime.memory import pieces
from ..backend import Backend
from ..interface import Kernel, Rows, as_rows, numbered, self_pairs
from ..membership import Membership
from .layout import Layout


class Job(NamedTuple):
    """Sums over `sources` for each of `targets`; both are sorted positions.

    A mirrored job also gives the sources their sums over the targets. In a triangle
    the two are the same rows, and each pair is measured once.
    """

    sources: NDArray
    targets: NDArray
    shape: Literal["one way", "mirrored", "triangle"]

    @property
    def pairs(self) -> float:
        halved = 2 if self.shape == "triangle" else 1
        return len(self.sources) * len(self.targets) / halved

    def split(self, span: int) -> Iterator[Job]:
        """The same work as jobs of at most span**2 pairs."""
        if self.shape == "triangle":
            parts = [self.sources[cut] for cut in pieces(len(self.sources), span)]
            for i, part in enumerate(parts):
                yield Job(part, part, "triangle")
                yield from (Job(part, later, "mirrored") for later in parts[i + 1 :])
            return
        for sources in pieces(len(self.sources), span):
            for targets in pieces(len(self.targets), span):
                yield Job(self.sources[sources], self.targets[targets], self.shape)


class PartialSums(NamedTuple):
    clusters: NDArray  # numbered through all labelings
    positions: NDArray
    sums: NDArray


@dataclass
class Tiler:
    """All that a worker needs to run jobs."""

    kernel: Kernel
    backend: Backend
    layout: Layout
    offsets: NDArray
    side: int

    def run(self, job: Job) -> list[PartialSums]:
        kernel, backend = self.kernel, self.backend
        sources, targets = self._blocks(job.sources), self._blocks(job.targets)
        clusters, by_source = self._memberships(job.sources, sources)
        forward = backward = backend.zeros((len(clusters), len(job.targets)))
        results = [PartialSums(clusters, job.targets, forward)]
        by_target = by_source
        if job.shape == "mirrored":
            clusters, by_target = self._memberships(job.targets, targets)
            backward = backend.zeros((len(clusters), len(job.sources)))
            results.append(PartialSums(clusters, job.sources, backward))
        height, width = (min(self.side, len(side)) for side in job[:2])
        scratch = backend.empty((height * width,), kernel.dtype)
        for i, (down, source_rows) in enumerate(sources):
            measure = kernel.against(source_rows, scratch)
            for j in range(i if job.shape == "triangle" else 0, len(targets)):
                across, target_rows = targets[j]
                same = self_pairs(job.sources[down], job.targets[across])
                tile = measure(target_rows, same)
                by_source[i].add(tile, forward[:, across])
                if job.shape == "mirrored" or (job.shape == "triangle" and j > i):
                    by_target[j].add(tile.T, backward[:, down])
        return [result._replace(sums=backend.get(result.sums)) for result in results]

    def _blocks(self, positions: NDArray) -> list[tuple[slice, Rows]]:
        cuts = pieces(len(positions), self.side)
        return [(cut, as_rows(positions[cut])) for cut in cuts]

    def _memberships(
        self, positions: NDArray, blocks: list[tuple[slice, Rows]]
    ) -> tuple[NDArray, list[Membership]]:
        """The clusters that these rows meet, and each block's share in them."""
        numbers = numbered(self.layout.codes[:, as_rows(positions)], self.offsets)
        met = np.zeros(self.offsets[-1] + 1, bool)
        met[numbers] = True
        slot = met.cumsum() - 1
        slot[-1] = -1
        slots, weights, dtype = slot[numbers], self.layout.weights, self.kernel.dtype
        membership = self.backend.membership
        shares = [membership(slots[:, cut], weights[rows], dtype) for cut, rows in blocks]
        return met[:-1].nonzero()[0], shares
