"""Other ways to cluster without being told k. Noise goes to the nearest clustered row."""

import numpy as np
from sklearn.cluster import HDBSCAN
from sklearn.metrics import pairwise_distances_argmin


def _without_noise(X, labels):
    labels, noise = labels.copy(), labels < 0
    if noise.any() and not noise.all():
        labels[noise] = labels[~noise][pairwise_distances_argmin(X[noise], X[~noise])]
    return labels


def leiden(X, seed=0):
    """At resolution 1, on UMAP's graph of 15 neighbours, as scanpy does."""
    import igraph
    import leidenalg
    from scipy.sparse import triu
    from sklearn.neighbors import NearestNeighbors
    from umap.umap_ import fuzzy_simplicial_set

    lengths, found = NearestNeighbors(n_neighbors=15).fit(X).kneighbors(X)
    edges = triu(
        fuzzy_simplicial_set(X, 15, None, "euclidean", knn_indices=found, knn_dists=lengths)[0]
    ).tocoo()
    graph = igraph.Graph(len(X), np.c_[edges.row, edges.col].tolist())
    kind = leidenalg.RBConfigurationVertexPartition
    return np.array(
        leidenalg.find_partition(graph, kind, weights=edges.data.tolist(), seed=seed).membership
    )


def umap_hdbscan(X, seed=None):
    """A seed costs UMAP its threads."""
    from umap import UMAP

    flat = UMAP(n_components=5, min_dist=0, random_state=seed).fit_transform(X)
    return _without_noise(flat, HDBSCAN(10, copy=True).fit_predict(flat))


def evoc(X, seed=None, fill=True):
    from evoc import EVoC

    labels = EVoC(random_state=seed).fit_predict(np.asarray(X, np.float32))
    return _without_noise(X, labels) if fill else labels
