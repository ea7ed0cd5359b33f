"""Generated data with known clusters, for calibrating and for measuring quality."""

import numpy as np
from sklearn.datasets import make_blobs, make_circles, make_moons


def _stack(parts):
    labels = np.repeat(np.arange(len(parts)), [len(part) for part in parts])
    return np.vstack(parts), labels


def _seed(rng):
    return int(rng.integers(2**31))


def _arc(rng, n, radius, start, stop, width, centre=(0, 0)):
    angle = rng.uniform(start, stop, n)
    points = radius * np.c_[np.cos(angle), np.sin(angle)]
    return points + rng.normal(0, width, (n, 2)) + centre


def spaced_centres(rng, k, d, gap):
    """Centres of which every two are at least `gap` apart."""
    centres, side = [], gap * max(1.6 * k ** (1 / d) * min(1, (3 / d) ** 0.5), 0.5)
    while len(centres) < k:
        centre, side = rng.uniform(0, side, d), side * 1.001
        if all(np.linalg.norm(centre - other) >= gap for other in centres):
            centres.append(centre)
    return np.array(centres)


def crescents(rng, n):
    return make_moons(n, noise=rng.uniform(0.03, 0.09), random_state=_seed(rng))


def two_rings(rng, n):
    noise, factor = rng.uniform(0.02, 0.06), rng.uniform(0.3, 0.55)
    return make_circles(n, noise=noise, factor=factor, random_state=_seed(rng))


def three_rings(rng, n):
    width = rng.uniform(0.04, 0.1)
    return _stack([_arc(rng, n * r // 6, r, 0, 2 * np.pi, width) for r in (1, 2, 3)])


def spirals(rng, n):
    arms, parts = rng.integers(2, 4), []
    for arm in range(arms):
        t = np.sqrt(rng.uniform(1, 36, n // arms))
        angle = t + 2 * np.pi * arm / arms
        parts.append(t[:, None] * np.c_[np.cos(angle), np.sin(angle)])
    X, labels = _stack(parts)
    return X + rng.normal(0, 0.07, X.shape), labels


def bars(rng, n):
    k = rng.integers(2, 6)
    return _stack(
        [rng.uniform((0, 2 * i), (12, 2 * i + 1), (n // k, 2)) for i in range(k)]
    )


def face(rng, n):
    eyes = [rng.normal((x, 1.3), 0.2, (n // 8, 2)) for x in (-1.3, 1.3)]
    mouth = _arc(rng, n // 4, 2, 1.15 * np.pi, 1.85 * np.pi, 0.08)
    return _stack([*eyes, mouth, _arc(rng, n // 2, 3.6, 0, 2 * np.pi, 0.08)])


def in_noise(rng, n):
    X, labels = (crescents, face, bars)[rng.integers(3)](rng, n)
    noise = rng.uniform(X.min(axis=0), X.max(axis=0), (n // 12, 2))
    return np.vstack([X, noise]), np.r_[labels, np.full(len(noise), -1)]


def _gaussians(rng, n, centres, spread):
    labels = rng.integers(len(centres), size=n)
    scale = np.broadcast_to(spread, len(centres))[labels, None]
    return centres[labels] + scale * rng.normal(size=(n, centres.shape[1])), labels


def separated_blobs(rng, n):
    k, d = rng.integers(2, 9), rng.choice([2, 3, 5, 10, 30])
    return _gaussians(rng, n, spaced_centres(rng, k, d, 10 + d**0.5), 1)


def touching_blobs(rng, n):
    k = rng.integers(2, max(4, min(18, n // 60)))
    return _gaussians(rng, n, spaced_centres(rng, k, 2, rng.uniform(4, 6)), 1)


def unequal_blobs(rng, n):
    k = rng.integers(3, 7)
    return _gaussians(rng, n, spaced_centres(rng, k, 2, 6), rng.uniform(0.25, 1.5, k))


def groups_of_blobs(rng, n):
    groups = [spaced_centres(rng, rng.integers(2, 4), 2, 6) + 50 * i for i in range(2)]
    return _gaussians(rng, n, np.vstack(groups), 1)


def sheared_blobs(rng, n):
    X, labels = _gaussians(rng, n, spaced_centres(rng, rng.integers(2, 6), 2, 5.5), 1)
    turn = np.linalg.qr(rng.normal(size=(2, 2)))[0]
    return X @ turn * (1, rng.uniform(0.15, 0.4)), labels


def plain_blobs(rng, n):
    """scikit-learn's, which may overlap, in few or many dimensions."""
    d = rng.choice([2, 3, 5, 10, 50, 200])
    spread = rng.uniform(0.5, 1.5) * max(1, (d / 3) ** 0.5)
    return make_blobs(
        n, d, centers=rng.integers(2, 10), cluster_std=spread, random_state=_seed(rng)
    )


def uniform(rng, n):
    d = rng.integers(2, 31)
    return rng.random((n, d)) * np.exp(rng.uniform(-1.5, 1.5, d)), np.zeros(n, int)


def one_gaussian(rng, n):
    d = rng.integers(2, 31)
    return rng.normal(size=(n, d)) * np.exp(rng.uniform(-1.5, 1.5, d)), np.zeros(n, int)


CURVED = [crescents, two_rings, three_rings, spirals, bars, face, in_noise]
BLOBS = [
    separated_blobs,
    touching_blobs,
    unequal_blobs,
    groups_of_blobs,
    sheared_blobs,
    plain_blobs,
]


def generate(makers, each, seed, sizes=(300, 600, 1200, 2400)):
    """Yield (name, X, labels), `each` times for every maker."""
    rng = np.random.default_rng(seed)
    for make in makers:
        for i in range(each):
            yield make.__name__, *make(rng, sizes[i % len(sizes)])
