"""Whether data has clusters at all. It is a question about the data, not about a clusterer.

The neighbour graph of clustered data can be cut into parts by breaking few edges. So the
share of edges broken is compared with that in reference data that has no clusters.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._distances.interface import PreparedData
from .._distances.merging import cut
from .._distances.nearest import nearest_rows
from .._distances.table import prepare_points
from .._inputs.arrays import dense, unit_rows
from .._inputs.sampling import WeightedRows
from .._runtime.threads import one_blas_thread
from .._runtime.workers import map_threads
from .communities import CommunityTree
from .coordinates import WIDEST, coordinates
from .graph import NEIGHBORS, neighbor_graph
from .reference import Reference, category_blocks
from .repeats import distinct_among, independent_sample
from .ties import FEW_DISTINCT, spread_ties

SAMPLE_ROWS, FEWEST_ROWS = 800, 8
REFERENCES = 6
PARTS = (2, 3, 4, 6, 9, 13, 20, 30, 45)
# Added to each share, since its logarithm is taken.
FEW_EDGES = 0.003
# In the logarithm, the data must lead by twice the references' own deviation, and by the
# first of these on average or by the second for one number of parts.
MEAN_LEAD, SINGLE_LEAD = 0.1, 1.0
# A second look is a second chance of a false alarm, so it must break under this share of the
# links that the references do.
PLAIN_LEAD = 0.5


class Evidence(NamedTuple):
    """The typical share of edges that a partition breaks."""

    broken: float
    broken_in_references: float
    is_clear: bool


def _log_broken(X: NDArray) -> NDArray:
    graph = neighbor_graph(prepare_points(X), 1, min(NEIGHBORS, max(3, len(X) // 6)))
    tree = CommunityTree(graph, 0)
    links, shares = graph.links(tree.leaves).toarray(), []
    for k in [k for k in PARTS if k <= max(2, len(X) / 4)]:
        groups = cut(tree.children, min(k, tree.most))
        shares.append(links[groups[:, None] != groups].sum() if tree.most > 1 else 0.5)
    return np.log(np.array(shares) + FEW_EDGES)


def weigh_evidence(
    data: PreparedData, rows: NDArray, rng: np.random.Generator, threads: int = 1
) -> Evidence:
    """For rows from `independent_sample`."""
    on_sphere = data.direct.metric.name == "cosine" and data.points.shape[1] <= WIDEST
    with one_blas_thread():
        X = dense(unit_rows(data.points[rows])) if on_sphere else coordinates(data, rows)
        blocks = category_blocks(X)
        numeric = np.setdiff1d(np.arange(X.shape[1]), [j for block in blocks for j in block])
        if len(numeric):
            X[:, numeric] = spread_ties(X[:, numeric], rng)
        evidence = _compare(X, blocks, on_sphere, rng, threads)
        # Categories break the graph into pieces, the references' too, which can hide
        # clusters in the numbers.
        if blocks and len(numeric) and not evidence.is_clear and not on_sphere:
            alone = _compare(X[:, numeric], [], False, rng, threads)
            return alone if alone.is_clear else evidence
    return evidence


def _compare(
    X: NDArray, blocks: list[list[int]], on_sphere: bool, rng: np.random.Generator, threads: int
) -> Evidence:
    reference = Reference(X, blocks, rng)
    sets = [X, *(reference.draw() for _ in range(REFERENCES))]
    sets = [unit_rows(each) for each in sets] if on_sphere else sets
    own, *others = map_threads(_log_broken, sets, threads)
    leads = np.array(others) - own

    def assured(lead: NDArray) -> NDArray:
        return lead.mean(axis=0) - 2 * lead.std(axis=0, ddof=1)

    clear = assured(leads.mean(axis=1)) > MEAN_LEAD or assured(leads).max() > SINGLE_LEAD
    broken, in_references = np.exp([own.mean(), np.mean(others)]) - FEW_EDGES
    return Evidence(broken, in_references, bool(clear))


def are_point_masses(distinct: WeightedRows, sample: NDArray) -> bool:
    """Whether the rows are a few points, or each is repeated too often to be a stray copy.

    `sample` is from `independent_sample`, and repeats rows only if they are equal by chance.
    """
    count, copies = len(distinct.rows), np.median(distinct.weights.counts)
    by_chance = len(np.unique(sample)) < len(sample)
    enough = 2 if count <= FEW_DISTINCT else NEIGHBORS
    return bool(count > 1 and not by_chance and copies >= enough)


def has_clusters(
    data: PreparedData, marked: NDArray | None = None, seed: int = 0, threads: int = 1
) -> bool:
    distinct, rng = distinct_among(data, marked), np.random.default_rng(seed)
    sample = independent_sample(data, distinct, SAMPLE_ROWS, rng).rows
    if len(distinct.rows) <= FEW_DISTINCT and are_point_masses(distinct, sample):
        return True
    return len(sample) >= FEWEST_ROWS and weigh_evidence(data, sample, rng, threads).is_clear


def has_small_clusters(
    data: PreparedData, rows: NDArray, rng: np.random.Generator, threads: int
) -> bool:
    """Test one neighbourhood of some distinct rows, at its full density.

    A sample of hundreds of small clusters has a row or two of each, and looks like noise.
    """
    if len(rows) <= SAMPLE_ROWS:
        return False
    _, nearest = nearest_rows(data, rng.choice(rows, 1), rows, SAMPLE_ROWS)
    evidence = weigh_evidence(data, np.sort(nearest[0]), rng, threads)
    return evidence.is_clear and evidence.broken < PLAIN_LEAD * evidence.broken_in_references
