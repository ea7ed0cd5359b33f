import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs, make_moons

from skclustereval import adjusted_rand_score
from skclustereval._distances.table import prepare_points
from skclustereval._structure.communities import CommunityTree
from skclustereval._structure.graph import neighbor_graph
from skclustereval._structure.isolation import Isolation, local_dimension


def graph_of(X):
    return neighbor_graph(prepare_points(X), 1)


@pytest.mark.parametrize("columns", [2, 20])
def test_the_graph_joins_the_nearest_others_with_umaps_weights(columns):
    X = np.random.default_rng(0).normal(size=(300, columns))
    graph, distances = graph_of(X), cdist(X, X)
    assert_array_equal(graph.neighbors, distances.argsort(axis=1)[:, 1:16])
    assert_allclose(graph.lengths, np.sort(distances, axis=1)[:, 1:16], rtol=1e-9)
    adjacency = graph.adjacency.toarray()
    assert_allclose(adjacency, adjacency.T)
    # The edge to a row's nearest neighbour has the full weight.
    assert_allclose(adjacency[np.arange(300), graph.neighbors[:, 0]], adjacency.max(), rtol=1e-6)


@pytest.mark.parametrize("seed", range(3))
def test_modularity_is_newmans_with_noise_in_no_cluster(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(200, 3))
    codes = np.where(rng.random(200) < 0.1, -1, (X > 0).sum(axis=1))
    graph = graph_of(X)
    adjacency = graph.adjacency.toarray()
    by_chance = np.outer(adjacency.sum(axis=0), adjacency.sum(axis=0))
    together = (codes[:, None] == codes) & (codes >= 0)
    assert graph.modularity(codes) == pytest.approx((adjacency - by_chance)[together].sum())


def test_the_communities_of_blobs_are_the_blobs():
    X, y = make_blobs(600, 8, centers=5, random_state=0)
    tree = CommunityTree(graph_of(X), 0)
    assert tree.most_persistent(1) == [5]
    assert adjusted_rand_score(y, tree.partition(5)) == 1


@pytest.mark.parametrize("dimension", [1, 2, 5])
def test_the_local_dimension_is_that_of_the_manifold(dimension):
    rng = np.random.default_rng(0)
    X = rng.random((3000, dimension)) @ np.linalg.qr(rng.normal(size=(12, dimension)))[0].T
    assert local_dimension(graph_of(X)) == pytest.approx(dimension, rel=0.15)


def test_a_gap_isolates_and_a_straight_cut_does_not():
    X, y = make_moons(1000, noise=0.05, random_state=0)
    assert (Isolation(graph_of(X), X).by_cluster(y) > 0.8).all()
    square = np.random.default_rng(0).random((3000, 2))
    halves = (square[:, 0] > 0.5).astype(int)
    assert (Isolation(graph_of(square), square).by_cluster(halves) < 0.3).all()
