"""How often the statistical claims hold.

python benchmarks/calibration.py [real noise blobs shape stability coverage auto] [--seed N]
"""

import argparse
import warnings
from collections import Counter

import numpy as np
import shapes
import suite
from joblib import Parallel, delayed
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.datasets import make_blobs

from skclustereval import (
    AutoClusterer,
    SilhouetteKSelector,
    diagnose,
    silhouette_analysis,
    silhouette_batch,
    silhouette_score,
)


def each(function, cases):
    return Parallel(n_jobs=-1)(delayed(quietly)(function, *case) for case in cases)


def quietly(function, *args):
    with warnings.catch_warnings(action="ignore"):
        return function(*args)


def findings(X, ks=None, checks=None):
    selector = SilhouetteKSelector(k_values=ks, random_state=0).fit(X)
    return selector, [
        finding.code for finding in diagnose(selector, X, checks=checks, random_state=0).findings
    ]


def codes(X, checks=None):
    return findings(X, None, checks)[1]


def generated(make, count, seed, checks=None):
    sets = shapes.generate([make], count, seed, sizes=(150, 400, 1000, 3000))
    return each(codes, ((X, checks) for _, X, _ in sets))


def tally(title, runs):
    counts = Counter(code for found in runs for code in found or ["no finding"])
    print(f"{title}, of {len(runs)}: {dict(counts.most_common())}", flush=True)


def on_real_set(X, labelings):
    selector, found = findings(X, range(2, 11))
    own, better = (
        suite.ari(labelings, each)
        for each in (selector.labels_, AutoClusterer(random_state=0).fit_predict(X))
    )
    return found, selector.n_clusters_ < 2 / 3 * len(set(labelings[0])), better - own


def check_real(seed):
    runs = each(on_real_set, ((X, labelings) for _, X, labelings in suite.real()))
    tally("real sets, k=2..10", [found for found, _, _ in runs])
    for title, wanted in (("too coarse", True), ("not too coarse", False)):
        said = [
            bool({"finer_structure", "range_edge"} & set(found))
            for found, coarse, _ in runs
            if coarse == wanted
        ]
        print(f"  {title}: finer_structure or range_edge on {sum(said)} of {len(said)}")
    for code in ("shape", "finer_structure"):
        gains = np.array([gain for found, _, gain in runs if code in found])
        print(f"  {code}: AutoClusterer's ARI is higher on {(gains > 0).sum()} of {len(gains)}")


def check_noise(seed):
    rng = np.random.default_rng(seed)
    sets = [
        (f"{kind} {n}x{d}", X)
        for n, d in (
            (150, 2),
            (500, 2),
            (2000, 2),
            (500, 3),
            (300, 5),
            (1000, 10),
            (500, 30),
            (1000, 100),
            (600, 300),
        )
        for kind, X in shapes.noises(rng, n, d).items()
    ]
    runs = each(codes, ((X, ["no_structure"]) for _, X in sets))
    tally("noise", runs)
    print("  missed:", [name for (name, _), found in zip(sets, runs, strict=True) if not found])


def check_blobs(seed):
    tally("clean blobs", generated(shapes.separated_blobs, 100, seed))


def check_shape(seed):
    for make in (shapes.crescents, shapes.two_rings, shapes.touching_blobs, shapes.plain_blobs):
        tally(make.__name__, generated(make, 40, seed, ["no_structure", "shape"]))
    fired, loop, dense = np.array(
        each(on_suite_set, ((X, labelings) for _, X, labelings in suite.load()))
    ).T
    missed, good = (loop < 0.9) & (dense >= 0.9), loop >= 0.9
    print(
        f"suite: shape on {fired[missed].sum():.0f} of {missed.sum()} sets that HDBSCAN solves and "
        f"KMeans does not, and on {fired[good].sum():.0f} of {good.sum()} that KMeans solves"
    )


def on_suite_set(X, labelings):
    selector, found = findings(X, None, ["one_column", "no_structure", "tiny_cluster", "shape"])
    dense = max(
        suite.ari(labelings, HDBSCAN(size, copy=True).fit_predict(X)) for size in (5, 10, 20, 40)
    )
    return "shape" in found, suite.ari(labelings, selector.labels_), dense


def stability_error(X, k):
    """Against a plain bootstrap of all rows, with the same clusterer."""
    selector = SilhouetteKSelector(KMeans(n_init=10), [k], random_state=0).fit(X)
    rng, jaccards = np.random.default_rng(0), []
    for seed in range(60):
        rows = rng.integers(len(X), size=len(X))
        distinct, first = np.unique(rows, return_index=True)
        new = KMeans(k, n_init=10, random_state=seed).fit_predict(X[rows])[first]
        shared = np.bincount(selector.labels_[distinct] * k + new, minlength=k * k).reshape(k, k)
        jaccards.append(
            (shared / (shared.sum(axis=0) + shared.sum(axis=1)[:, None] - shared)).max(axis=1)
        )
    ours = diagnose(selector, X, checks=["unstable"], random_state=0).cluster_stability
    return np.abs(ours - np.mean(jaccards, axis=0)).max()


def check_stability(seed):
    rng = np.random.default_rng(seed)
    real = [
        ("bio__pbmc4k", 8),
        ("table__dry_bean", 7),
        ("image__usps", 10),
        ("signal__frog_calls", 5),
    ]
    cases = [(suite.enlarged(name, 10_000, rng, 0.3)[0], k) for name, k in real]
    cases += [
        (make_blobs(10_000, d, centers=k, cluster_std=spread, random_state=seed)[0], k)
        for d, k, spread in ((2, 6, 2), (50, 4, 28), (20, 8, 12))
    ]
    print(
        "stability: the worst cluster of each set is off by",
        np.round(each(stability_error, cases), 2),
    )


def covered(sizes, average, weighted, n_scored, seed):
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    X = shapes.spaced_centres(rng, len(sizes), 4, 4)[labels] + rng.normal(size=(len(labels), 4))
    options = {"average": average}
    if weighted:
        labels[rng.random(len(labels)) < 0.1] = -1
        options["sample_weight"] = rng.lognormal(0, 1.5, len(labels))
    exact = silhouette_score(X, labels, **options)
    draws = [
        silhouette_analysis(X, labels, n_scored=n_scored, random_state=i, **options)
        for i in range(500)
    ]
    return np.mean([abs(draw.score - exact) <= 1.96 * draw.stderr for draw in draws])


def rare_rows_covered(seed):
    X, labels = make_blobs(100_000, centers=[[0, 0], [100, 0]], random_state=seed)
    labels[:400] ^= 1
    exact = silhouette_score(X, labels)
    draws = [silhouette_analysis(X, labels, n_scored=500, random_state=i) for i in range(150)]
    return np.mean([abs(draw.score - exact) <= 1.96 * draw.stderr for draw in draws])


def check_coverage(seed):
    print(
        "With 0.4% of the rows mislabelled: "
        f"{np.mean(each(rare_rows_covered, [[seed], [seed + 1]])):.1%}"
    )
    cases = [
        (sizes, average, weighted, n_scored, seed)
        for sizes in ([1000] * 4, [995, 5], [4700, 250, 40, 10], [100] * 40)
        for average in ("micro", "macro")
        for weighted in (False, True)
        for n_scored in (100, 500)
    ]
    rates = each(covered, cases)
    print(f"95% intervals covered {min(rates):.1%} to {max(rates):.1%} in {len(cases)} settings")
    for case, rate in zip(cases, rates, strict=True):
        if not 0.92 <= rate <= 0.98:
            print(f"  {rate:.1%}: {case}")


def shortfall(X, average, seed):
    labelings = [KMeans(k, random_state=seed).fit_predict(X) for k in range(2, 13)]
    exact = [result.score for result in silhouette_batch(X, labelings, average=average)]
    auto = silhouette_batch(X, labelings, average=average, n_scored="auto", random_state=seed)
    winner = int(np.argmax([result.score for result in auto]))
    return max(exact) - exact[winner], np.isfinite(auto[winner].samples).mean()


def check_auto(seed):
    makers = [shapes.uniform, shapes.one_gaussian, shapes.crescents, shapes.two_rings, shapes.bars]
    makers += [
        shapes.touching_blobs,
        shapes.unequal_blobs,
        shapes.sheared_blobs,
        shapes.ellipses,
        shapes.blobs_and_outliers,
    ]
    sets = shapes.generate(makers, 10, seed, sizes=(50_000,))
    runs = each(
        shortfall, ((X, "macro" if i % 4 == 3 else "micro", i) for i, (_, X, _) in enumerate(sets))
    )
    losses, shares = np.array(runs).T
    print(
        f"n_scored='auto', of {len(runs)} sweeps: the exact winner in {(losses < 1e-12).sum()}, "
        f"within 0.005 in {(losses <= 0.005).sum()} (worst {losses.max():.4f}); sampled in "
        f"{(shares < 1).sum()}, with a median of {np.median(shares):.1%} of the rows"
    )


CHECKS = {
    "real": check_real,
    "noise": check_noise,
    "blobs": check_blobs,
    "stability": check_stability,
    "shape": check_shape,
    "coverage": check_coverage,
    "auto": check_auto,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("checks", nargs="*", default=list(CHECKS))
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    for name in args.checks:
        CHECKS[name](args.seed)
