"""How often the statistical claims hold, on generated data.

python benchmarks/calibration.py [diagnose] [shape] [coverage] [auto] [--seed N]
"""

import argparse
import warnings
from collections import Counter

import numpy as np
import shapes
import suite
from joblib import Parallel, delayed
from sklearn.cluster import HDBSCAN, KMeans

from skclustereval import (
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


def findings(X):
    selector = SilhouetteKSelector(random_state=0).fit(X)
    return [finding.code for finding in diagnose(selector, X, random_state=0).findings]


def generated(make, count, seed):
    sets = shapes.generate([make], count, seed, sizes=(150, 400, 1000, 3000))
    return each(findings, ([X] for _, X, _ in sets))


def check_diagnose(seed):
    for make in (shapes.uniform, shapes.one_gaussian, shapes.separated_blobs):
        runs = generated(make, 100, seed)
        tally = Counter(code for codes in runs for code in codes or ["no finding"])
        print(f"{make.__name__}, of {len(runs)}: {dict(tally.most_common())}", flush=True)


def check_shape(seed):
    for make in (shapes.crescents, shapes.two_rings, shapes.touching_blobs, shapes.plain_blobs):
        runs = generated(make, 40, seed)
        print(f"{make.__name__}: shape on {sum('shape' in codes for codes in runs)} of 40")
    if not suite.FOLDER.is_dir():
        print("The suite is not here; skipped.")
        return
    runs = each(on_suite_set, ((X, labelings) for _, _, X, labelings in suite.load()))
    ours, simple, loop, dense = np.array(runs).T
    missed, good = (loop < 0.9) & (dense >= 0.9), loop >= 0.9
    for name, fired in (("shape", ours), ("the simple rule", simple)):
        print(
            f"suite: {name} fires on {fired[missed].sum():.0f} of {missed.sum()} sets that "
            f"HDBSCAN solves and KMeans does not, and {fired[good].sum():.0f} of "
            f"{good.sum()} that KMeans solves"
        )


def on_suite_set(X, labelings):
    selector = SilhouetteKSelector(None, suite.k_values(labelings), random_state=0).fit(X)
    found = diagnose(selector, X, random_state=0).findings
    tried = [HDBSCAN(size, copy=True).fit_predict(X) for size in (5, 10, 20, 40)]
    tried = [labels for labels in tried if labels.max() > 0]
    own, *others = (
        r.score for r in silhouette_batch(X, [selector.labels_, *tried], metric="density")
    )
    # For comparison: HDBSCAN's best density score is over 0.3, and 0.15 over the winner's.
    simple = max(others, default=0) > max(0.3, own + 0.15)
    dense = max((suite.ari(labelings, labels) for labels in tried), default=0)
    return (
        any(f.code == "shape" for f in found),
        simple,
        suite.ari(labelings, selector.labels_),
        dense,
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
        for i in range(1000)
    ]
    return np.mean([abs(draw.score - exact) <= 1.96 * draw.stderr for draw in draws])


def check_coverage(seed):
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
    "diagnose": check_diagnose,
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
