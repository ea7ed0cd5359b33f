"""How often each method recovers the reference clusters of Gagolewski's suite.

    python benchmarks/quality.py [--suite FOLDER] [--each] [--no-clusteval]

At most 2,500 rows a set; k from 2 to max(20, largest true k + 10); ARI on the rows
that the reference does not call noise, best over a set's reference labelings.
"""

import argparse
import time
import warnings
from collections import defaultdict

import numpy as np
import shapes
import suite
from sklearn.cluster import HDBSCAN

from skclustereval import AutoClusterer, SilhouetteKSelector


def run_clusteval(X, ks):
    from clusteval import clusteval

    return clusteval(max_clust=max(ks) + 1, verbose="critical").fit(X)["labx"]


LOOP = "KMeans and silhouette"
METHODS = {
    LOOP: lambda X, ks: SilhouetteKSelector(None, ks, random_state=0).fit_predict(X),
    "HDBSCAN, defaults": lambda X, ks: HDBSCAN(copy=True).fit_predict(X),
    "clusteval, defaults": run_clusteval,
    "AutoClusterer": lambda X, ks: AutoClusterer(ks, random_state=0).fit_predict(X),
    "KMeans and silhouette, k to 10": lambda X, _: METHODS[LOOP](X, None),
    "AutoClusterer, k to 10": lambda X, _: METHODS["AutoClusterer"](X, None),
}


def on_suite(folder, methods, each, seed):
    aris, seconds, parts = defaultdict(list), defaultdict(float), []
    for name, part, X, labelings in suite.load(folder, seed):
        parts.append(part)
        for method in methods:
            start = time.perf_counter()
            labels = METHODS[method](X, suite.k_values(labelings))
            seconds[method] += time.perf_counter() - start
            aris[method].append(suite.ari(labelings, labels))
        if each:
            print(f"{name:28}{part:10}", *(f"{aris[m][-1]:5.2f}" for m in methods))
    subsets = {"All": np.ones(len(parts), bool)}
    subsets |= {part.capitalize(): np.array(parts) == part for part in dict.fromkeys(parts)}
    print("Sets with ARI >= 0.9, and the mean ARI:\n")
    print(
        "| Method |", *(f"{name} ({rows.sum()}) |" for name, rows in subsets.items()), "Seconds |"
    )
    print("| --- |", "--: |" * (len(subsets) + 1))
    for method in methods:
        scores = [np.array(aris[method])[rows] for rows in subsets.values()]
        cells = (f"{(some >= 0.9).sum()}, {some.mean():.3f} |" for some in scores)
        print(f"| {method} |", *cells, f"{seconds[method]:.0f} |")


def on_blobs(count=300):
    gains = []
    for _, X, y in shapes.generate([shapes.plain_blobs], count, 1, (100, 300, 1000)):
        auto, loop = (suite.ari([y], METHODS[m](X, range(2, 16))) for m in ("AutoClusterer", LOOP))
        gains.append(auto - loop)
    gains = np.array(gains)
    print(
        f"\nOn {count} sets of plain blobs (2 to 200 columns), AutoClusterer's ARI is over "
        f"0.01 above the loop's on {(gains > 0.01).sum()} and below on "
        f"{(gains < -0.01).sum()}: mean {gains.mean():+.3f}, worst {gains.min():+.3f}."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--suite", default=suite.FOLDER, help="folder of .npz files")
    parser.add_argument("--each", action="store_true", help="print every set's ARI")
    parser.add_argument("--no-clusteval", action="store_true")
    parser.add_argument("--seed", type=int, default=0, help="of the subsamples")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    on_suite(
        args.suite,
        [m for m in METHODS if not (args.no_clusteval and "clusteval" in m)],
        args.each,
        args.seed,
    )
    on_blobs()
