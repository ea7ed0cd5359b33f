"""How well each method recovers known groups, at default settings.

    python benchmarks/quality.py [real] [suite] [mixed] [generated] [inertia] [--no-peers] [--each]

ARI is taken on the rows that the reference does not call noise, and is the best over a
set's reference labelings. A set is solved at 0.9.
"""

import argparse
import warnings

import numpy as np
import peers
import shapes
import suite
from joblib import Parallel, delayed
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from skclustereval import AutoClusterer, SilhouetteKSelector

AUTO, LEVELS, SWEEP = "AutoClusterer", "The best of its levels", "SilhouetteKSelector"


def by_hand(table, seed):
    columns = make_column_transformer(
        (
            make_pipeline(SimpleImputer(strategy="median"), StandardScaler()),
            make_column_selector(dtype_include="number"),
        ),
        remainder=make_pipeline(
            SimpleImputer(strategy="most_frequent"), OneHotEncoder(sparse_output=False)
        ),
    )
    return SilhouetteKSelector(random_state=seed).fit_predict(columns.fit_transform(table))


METHODS = {
    SWEEP: lambda X, k, seed: SilhouetteKSelector(random_state=seed).fit_predict(X),
    "The same, criterion='graph'": lambda X, k, seed: SilhouetteKSelector(
        criterion="graph", random_state=seed
    ).fit_predict(X),
    "KMeans, told the true k": lambda X, k, seed: KMeans(
        k, n_init=10, random_state=seed
    ).fit_predict(X),
    "HDBSCAN": lambda X, k, seed: HDBSCAN(copy=True).fit_predict(X),
    "Leiden": lambda X, k, seed: peers.leiden(X, seed),
    "UMAP with HDBSCAN": lambda X, k, seed: peers.umap_hdbscan(X, seed),
    "EVoC": lambda X, k, seed: peers.evoc(X, seed),
    "SilhouetteKSelector, encoded by hand": lambda X, k, seed: by_hand(X, seed),
}
OURS, (TOLD, DENSITY, *PEERS, BY_HAND) = list(METHODS)[:2], list(METHODS)[2:]


def on_one_set(X, labelings, methods, seed):
    with warnings.catch_warnings(action="ignore"):
        auto, k = AutoClusterer(random_state=seed).fit(X), len(set(labelings[0]) - {-1})
        levels = [suite.ari(labelings, labels) for labels in auto.candidate_labels_[auto.levels_]]
        others = [suite.ari(labelings, METHODS[method](X, k, seed)) for method in methods]
    return levels[0], max(levels), *others


def compare(title, sets, methods, args):
    names, Xs, labelings = zip(*sets, strict=True)
    runs = (
        delayed(on_one_set)(*pair, methods, args.seed) for pair in zip(Xs, labelings, strict=True)
    )
    aris = np.array(Parallel(-1)(runs))
    for name, row in zip(names, aris, strict=True) if args.each else ():
        print(f"{name:32}", *(f"{ari:5.2f}" for ari in row))
    print(
        f"\n| {title}: {len(names)} sets | Mean ARI | Solved | "
        "Under 0.2 |\n| --- | --: | --: | --: |"
    )
    for method, own in zip([AUTO, LEVELS, *methods], aris.T, strict=True):
        print(
            f"| {method} | {own.mean():.3f} | {(own >= 0.9).sum()} | {(own < 0.2).sum()} |",
            flush=True,
        )
    return aris


def generated(args):
    def sets(makers, count, *sizes):
        return (
            (name, X, [y]) for name, X, y in shapes.generate(makers, count, args.seed + 100, *sizes)
        )

    compare("Curved shapes", sets(shapes.CURVED, 8), [SWEEP], args)
    compare("Shapes in many columns", sets(shapes.LIFTED, 4), [SWEEP], args)
    auto, _, sweep = compare(
        "Plain blobs", sets([shapes.plain_blobs], 300, (100, 300, 1000)), [SWEEP], args
    ).T
    gains = auto - sweep
    print(
        f"Ahead by over 0.01 on {(gains > 0.01).sum()}, behind on "
        f"{(gains < -0.01).sum()}; worst {gains.min():+.2f}"
    )


def inertia_ratio(X, seed):
    """The default clusterer's inertia over that of ten starts, as a mean over the k tried."""
    with warnings.catch_warnings(action="ignore"):
        selector, X = SilhouetteKSelector(random_state=seed).fit(X), X.astype(float)
    ratios = []
    for k, labels in zip(selector.results_["k"], selector.candidate_labels_, strict=True):
        own = sum(X[labels == c].var(axis=0).sum() * (labels == c).sum() for c in np.unique(labels))
        ratios.append(own / KMeans(k, n_init=10, random_state=seed).fit(X).inertia_)
    return np.mean(ratios)


def inertia(args):
    sets = [*suite.real(args.data), *suite.load(args.data)]
    ratios = np.array(Parallel(-1)(delayed(inertia_ratio)(X, args.seed) for _, X, _ in sets))
    print(
        f"\nInertia against KMeans(n_init=10) on {len(sets)} sets: mean "
        f"{ratios.mean():.4f}, worst {ratios.max():.4f}"
    )


PARTS = {
    "real": lambda args: compare(
        "Real", suite.real(args.data), [*OURS, TOLD, *([] if args.no_peers else PEERS)], args
    ),
    "suite": lambda args: compare("Suite", suite.load(args.data), [*OURS, TOLD, DENSITY], args),
    "mixed": lambda args: compare("Mixed tables", suite.mixed(args.data), [BY_HAND], args),
    "generated": generated,
    "inertia": inertia,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="*", default=list(PARTS))
    parser.add_argument(
        "--data", default=suite.FOLDER, help="the folder that holds real, suite and mixed"
    )
    parser.add_argument("--each", action="store_true", help="print every set's ARI")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    for part in args.parts:
        PARTS[part](args)
