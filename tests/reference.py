"""Plain, slow references, written from the definitions."""

from fractions import Fraction
from itertools import combinations

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans


def distances(X, metric="euclidean"):
    """All distances, by direct differences in long double."""
    X = X.toarray() if sparse.issparse(X) else np.asarray(X)
    X = X.astype(np.longdouble)
    if metric == "cosine":
        norms = np.sqrt((X**2).sum(axis=1))
        empty = norms == 0
        D = distances(X / np.where(empty, 1, norms)[:, None], "sqeuclidean") / 2
        D[empty] = D[:, empty] = 1
        np.fill_diagonal(D, 0)
        return D
    reduce = {
        "euclidean": lambda gaps: np.sqrt((gaps**2).sum(axis=1)),
        "sqeuclidean": lambda gaps: (gaps**2).sum(axis=1),
        "manhattan": lambda gaps: np.abs(gaps).sum(axis=1),
        "chebyshev": lambda gaps: np.abs(gaps).max(axis=1),
    }[metric]
    return np.array([reduce(X - row) for row in X])


def gower(frame, weights=None):
    """All of Gower's distances for a pandas frame, as in the manual of R's daisy."""
    total = shared = np.zeros((len(frame),) * 2, np.longdouble)
    for weight, (_, column) in zip(weights or [1] * frame.shape[1], frame.items(), strict=True):
        present = column.notna().to_numpy()
        if getattr(column.dtype, "ordered", False):
            column = column.cat.codes.where(present)
        elif column.dtype.kind == "M":
            column = (column - column.min()).dt.total_seconds()
        if column.dtype.kind in "iuf":
            values = column.to_numpy(float, na_value=np.nan).astype(np.longdouble)
            gaps = np.abs(values[:, None] - values) / (np.ptp(values[present]) or 1)
        else:
            codes = column.factorize()[0]
            gaps = codes[:, None] != codes
        both = weight * np.outer(present, present)
        total, shared = total + both * np.nan_to_num(gaps), shared + both
    return np.where(shared > 0, total / np.where(shared > 0, shared, 1), 1 - np.eye(len(frame)))


def density_distances(D, min_samples=5):
    """The largest edge on the best path, by Floyd and Warshall's recurrence."""
    D = np.asarray(D, float)
    core = np.sort(D, axis=1)[:, min_samples - 1]
    D = np.maximum(D, np.maximum.outer(core, core))
    for via in range(len(D)):
        D = np.minimum(D, np.maximum.outer(D[via], D[via]))
    np.fill_diagonal(D, 0)
    return D


def widths(D, labels, noise=-1):
    """Each row's silhouette, from a matrix of distances."""
    labels = np.asarray(labels)
    members = {c: labels == c for c in set(labels.tolist()) - {noise}}
    sums = {c: D[:, rows].sum(axis=1) for c, rows in members.items()}
    sizes = {c: rows.sum() for c, rows in members.items()}
    s = np.zeros(len(labels))
    for i, own in enumerate(labels.tolist()):
        if own == noise or sizes[own] == 1:
            continue
        a = sums[own][i] / (sizes[own] - 1)
        b = min(sums[c][i] / sizes[c] for c in members if c != own)
        s[i] = (b - a) / max(a, b) if max(a, b) else 0
    return s


def silhouettes(X, labels, metric="euclidean"):
    return widths(distances(X, metric), labels)


def ari(true, pred):
    """The adjusted Rand index, by looking at every pair."""
    pairs = [(true[i] == true[j], pred[i] == pred[j]) for i, j in combinations(range(len(true)), 2)]
    both = sum(bool(t and p) for t, p in pairs)
    t, p = (sum(map(bool, column)) for column in zip(*pairs, strict=True))
    chance = Fraction(t * p, len(pairs))
    top = Fraction(t + p, 2)
    return 1.0 if top == chance else float((both - chance) / (top - chance))


class Medoids(KMeans):
    """Predicts other numbers than those in `labels_`, as some k-medoids do.

    Stored pickles name this class.
    """

    def predict(self, X):
        return 10 * super().predict(X) + 7
