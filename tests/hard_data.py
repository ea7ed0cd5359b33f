"""The kinds of data on which fast formulas lose digits."""

from functools import cache

import numpy as np

N = 620  # more than one tile


def blobs(rng, d, k=6, n=N):
    labels = rng.integers(k, size=n)
    return 3 * rng.normal(size=(k, d))[labels] + rng.normal(size=(n, d)), labels


def far_apart(X, labels, gap):
    """Pairs of close clusters, the pairs a long way from each other."""
    return X + gap * (labels // 2 - 1)[:, None]


KINDS = {
    "plain": lambda X, y: X,
    "offset": lambda X, y: X + 1.7e9,
    "far apart": lambda X, y: far_apart(X * 1e-2, y, 2e6),
    "far apart within clusters": lambda X, y: X + 1e8 * (np.arange(N) % 3)[:, None],
    "huge": lambda X, y: X * 1e200,
    "tiny": lambda X, y: X * 1e-200,
    "one wild row": lambda X, y: np.vstack([X[:-1], X[-1:] * 1e150]),
    "duplicates": lambda X, y: X[np.arange(N) % 40],
    "grid": lambda X, y: np.rint(X / 3),
    "nanoseconds": lambda X, y: (X * 1e10).astype(np.int64) + 1_700_000_000 * 10**9,
    "nanoseconds over years": lambda X, y: far_apart((X * 1e3).astype(np.int64), y, 10**18),
    "float32": lambda X, y: X.astype(np.float32),
    "float32 map": lambda X, y: (X + 5e6).astype(np.float32),
    "float32 far apart": lambda X, y: far_apart(X, y, 1e4).astype(np.float32),
    "float32 huge": lambda X, y: (X * 1e30).astype(np.float32),
}


@cache
def case(kind, d):
    X, labels = blobs(np.random.default_rng(d), d)
    X = KINDS[kind](X, labels)
    labels[:9], labels[9] = -1, 6  # noise, and a singleton
    return X, labels
