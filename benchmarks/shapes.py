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
    return _stack([rng.uniform((0, 2 * i), (12, 2 * i + 1), (n // k, 2)) for i in range(k)])


def face(rng, n):
    eyes = [rng.normal((x, 1.3), 0.2, (n // 8, 2)) for x in (-1.3, 1.3)]
    mouth = _arc(rng, n // 4, 2, 1.15 * np.pi, 1.85 * np.pi, 0.08)
    return _stack([*eyes, mouth, _arc(rng, n // 2, 3.6, 0, 2 * np.pi, 0.08)])


def in_noise(rng, n):
    X, labels = (crescents, face, bars)[rng.integers(3)](rng, n)
    noise = rng.uniform(X.min(axis=0), X.max(axis=0), (n // 12, 2))
    return np.vstack([X, noise]), np.r_[labels, np.full(len(noise), -1)]


def uneven_crescents(rng, n):
    thin = _arc(rng, n // 4, 1, 0, np.pi, 0.09)
    return _stack([thin, _arc(rng, n - n // 4, 1, np.pi, 2 * np.pi, 0.06, (1, 0.4))])


def _disc(rng, n, radius, centre):
    points = _arc(rng, n, 1, 0, 2 * np.pi, 0) * np.sqrt(rng.random((n, 1)))
    return radius * points + centre


def core_and_halo(rng, n):
    halo = _arc(rng, n // 2, 1, 0, 2 * np.pi, 0) * rng.uniform(1.6, 4, (n // 2, 1))
    return _stack([rng.normal(0, 0.3, (n // 2, 2)), halo])


def touching_discs(rng, n):
    radii, centres = rng.uniform(0.6, 1.5, rng.integers(3, 7)), [np.zeros(2)]
    for i in range(1, len(radii)):
        step = radii[i - 1] + radii[i] + rng.choice([0.02, 1.0])
        centres.append(centres[-1] + _arc(rng, 1, step, -0.8, 0.8, 0)[0])
    sizes = (n * radii**2 / (radii**2).sum()).astype(int)
    return _stack([_disc(rng, *disc) for disc in zip(sizes, radii, centres, strict=True)])


def ring_and_blobs(rng, n):
    pair = [rng.normal((x, 0), 0.6, (n // 5, 2)) for x in (8, 8 + rng.uniform(2.8, 3.6))]
    ring = _arc(rng, 2 * n // 5, 3, 0, 2 * np.pi, 0.15)
    return _stack([*pair, ring, rng.normal(0, 0.45, (n // 5, 2))])


def waves(rng, n):
    k, width = rng.integers(2, 5), rng.uniform(0.08, 0.18)
    x = rng.uniform(0, 9, (k, n // k))
    X, labels = _stack([np.c_[t, np.sin(t) + 1.7 * i] for i, t in enumerate(x)])
    return X + rng.normal(0, width, X.shape), labels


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


def ellipses(rng, n):
    k, d = rng.integers(2, 7), rng.choice([2, 2, 3])
    parts, shares = [], rng.dirichlet(np.full(k, 5))
    for centre, share in zip(spaced_centres(rng, k, d, 4.5), shares, strict=True):
        turn = np.linalg.qr(rng.normal(size=(d, d)))[0]
        points = rng.normal(size=(int(n * share), d)) * rng.uniform(0.25, 1.7, d)
        parts.append(points @ turn + centre)
    return _stack(parts)


def blobs_and_outliers(rng, n):
    X, labels = touching_blobs(rng, n)
    far = X.mean(axis=0) + 5 * X.std(axis=0) * rng.normal(size=(n // 60, 2))
    return np.vstack([X, far]), np.r_[labels, np.full(len(far), -1)]


def plain_blobs(rng, n):
    """scikit-learn's, which may overlap, in few or many dimensions."""
    d = rng.choice([2, 2, 3, 5, 10, 50, 200])
    spread = rng.uniform(0.5, 2) * max(1, (d / 3) ** 0.5)
    return make_blobs(
        n, d, centers=rng.integers(2, 10), cluster_std=spread, random_state=_seed(rng)
    )


def uniform(rng, n):
    d = rng.integers(2, 31)
    return rng.random((n, d)) * np.exp(rng.uniform(-1.5, 1.5, d)), np.zeros(n, int)


def one_gaussian(rng, n):
    d = rng.integers(2, 31)
    return rng.normal(size=(n, d)) * np.exp(rng.uniform(-1.5, 1.5, d)), np.zeros(n, int)


def lifted(make, d, noise):
    """A flat shape, turned into d columns that each have some noise."""

    def lift(rng, n):
        X, labels = make(rng, n)
        turn = np.linalg.qr(rng.normal(size=(d, d)))[0][:2]
        return X / X.std() @ turn + noise * rng.normal(size=(len(X), d)), labels

    lift.__name__ = f"{make.__name__} in {d} columns"
    return lift


def noises(rng, n, d):
    """Data of one group, by kind."""

    def normal():
        return rng.normal(size=(n, d))

    spreads, mixing, factor = (
        np.exp(rng.uniform(-1, 1, d)),
        rng.normal(size=(d, d)),
        rng.normal(size=(n, 1)),
    )
    return {
        "uniform": rng.random((n, d)),
        "uniform box": rng.random((n, d)) * spreads,
        "Gaussian": normal() * spreads,
        "exponential": rng.exponential(size=(n, d)),
        "log-normal": np.exp(normal()),
        "Student's t": rng.standard_t(3, (n, d)),
        "multivariate t": normal() / np.sqrt(rng.chisquare(3, (n, 1))),
        "Cauchy": rng.standard_cauchy((n, d)),
        "correlated": normal() @ mixing,
        "one factor": normal() / 2 + factor,
        "correlated log-normal": np.exp(0.7 * (normal() + factor)),
        "rotated uniform": rng.random((n, d)) @ mixing,
        "rounded": np.rint(2 * normal()),
        "five-point scale": np.rint(normal() + factor / 2).clip(-2, 2),
        "counts": rng.poisson(1.5, (n, d)),
    }


CURVED = [
    crescents,
    two_rings,
    three_rings,
    spirals,
    bars,
    face,
    in_noise,
    uneven_crescents,
    core_and_halo,
    ring_and_blobs,
    waves,
]
BLOBS = [
    separated_blobs,
    touching_blobs,
    unequal_blobs,
    groups_of_blobs,
    sheared_blobs,
    ellipses,
    touching_discs,
    blobs_and_outliers,
    plain_blobs,
]
LIFTED = [
    lifted(make, d, noise)
    for make in (crescents, two_rings)
    for d, noise in ((8, 0.06), (50, 0.03))
]


def generate(makers, each, seed, sizes=(300, 600, 1200, 2400)):
    """Yield (name, X, labels), `each` times for every maker."""
    rng = np.random.default_rng(seed)
    for make in makers:
        for i in range(each):
            yield make.__name__, *make(rng, sizes[i % len(sizes)])
