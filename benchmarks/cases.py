"""The cases that speed.py times. Each builds our call and the peers' on fresh data."""

from importlib import import_module
from importlib.util import find_spec

import numpy as np
import pandas as pd
import peers as others
import suite
from matplotlib import pyplot
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn import config_context, metrics
from sklearn.base import clone
from sklearn.cluster import DBSCAN, AgglomerativeClustering, Birch, KMeans
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize

import skclustereval as ours
from skclustereval.pyclustering import silhouette


def blobs(n, rng, d=16, k=8):
    labels = rng.integers(k, size=n)
    return rng.uniform(-10, 10, (k, d))[labels] + rng.normal(size=(n, d)), labels


def noise(n, rng, d=16, k=8):
    X = rng.random((n, d))
    return X, cdist(X, X[:k]).argmin(axis=1)


def offset(n, rng):
    X, labels = blobs(n, rng)
    return X + 1.7e9, labels


def far_apart(n, rng):
    X, labels = blobs(n, rng)
    return X + 2e6 * (labels // 2)[:, None], labels


def duplicates(n, rng):
    X, labels = blobs(n, rng)
    rows = rng.integers(n // 20, size=n)
    return X[rows], labels[rows]


def embeddings(n, rng, d):
    X, labels = blobs(n, rng, d)
    return normalize(X + rng.normal(0, 15, X.shape)).astype(np.float32), labels


def documents(n, rng, vocabulary=20_000, length=80):
    """Zipf-distributed words, a third of them from the document's topic."""
    labels = rng.integers(8, size=n)
    chances = 1 / np.arange(1, vocabulary + 1)
    words = rng.choice(vocabulary, (n, length), p=chances / chances.sum())
    words[:, ::3] = (words[:, ::3] + 2000 * labels[:, None]) % vocabulary
    rows = np.arange(n).repeat(length)
    X = sparse.csr_matrix((np.ones(words.size), (rows, words.ravel())), (n, vocabulary))
    return normalize(X.multiply(np.log(n / (1 + X.getnnz(axis=0)))).tocsr()), labels


def distances(n, rng):
    X, labels = blobs(n, rng)
    return cdist(X, X), labels


def real(name):
    """Rows of a real set, enlarged with a little noise. Without the data, the case is left out."""

    def make(n, rng):
        if (rows := suite.enlarged(name, n, rng)) is None:
            raise FileNotFoundError(name)
        return rows

    return make


def topics(n, rng, k=150, d=384):
    chances = 1 / np.arange(1, k + 1) ** 0.8
    labels = rng.choice(k, n, p=chances / chances.sum())
    centres = 0.8 * rng.standard_normal((k, d), np.float32)
    return normalize(centres[labels] + rng.standard_normal((n, d), np.float32)), labels


def customers(n, rng, gaps=0.0, repeats=1):
    labels = rng.integers(5, size=n)
    columns = {}
    for i in range(repeats):
        columns |= {f"amount {i}{j}": rng.lognormal(labels * j / 9) for j in range(6)}
        columns |= {
            f"kind {i}{j}": np.array(list("abcdef"), object)[
                (labels + rng.integers(j + 1, size=n)) % 6
            ]
            for j in range(4)
        }
    table = pd.DataFrame(columns)
    return table.mask(rng.random(table.shape) < gaps) if gaps else table, labels


def export(n, rng):
    """30 columns as a business exports them. No ID or free text, which only skrub would encode."""
    groups, columns = rng.integers(5, size=n), {}
    for j in range(6):
        columns[f"size {j}"] = rng.normal(rng.normal(0, 2, 5)[groups], 1) * 10**j
        columns[f"count {j}"] = rng.poisson(rng.uniform(0.1, 30, 5)[groups])
    for j in range(4):
        amounts = rng.lognormal(groups / 2, 1).round(2)
        columns[f"amount {j}"] = np.where(rng.random(n) < 0.03, np.nan, amounts)
        columns[f"flag {j}"] = rng.random(n) < 0.1 + groups / 8
    for j, count in enumerate([2, 3, 3, 4, 5, 6, 8, 12]):
        levels = np.array([f"level {i}" for i in range(count)], object)
        columns[f"kind {j}"] = levels[(groups + rng.geometric(0.6, n)) % count]
    days = pd.date_range("2015-01-01", periods=3000)
    columns["joined"] = days[rng.integers(3000, size=n)]
    columns["seen"] = days.strftime("%Y-%m-%d")[rng.integers(3000, size=n)]
    return pd.DataFrame(columns)


def encoding(library="pandas", is_fitted=False):
    def build(n, rng):
        table = export(n, rng)
        if library == "polars":
            table = import_module("polars").from_pandas(table)

        def call(encoder):
            if is_fitted:
                encoder.fit(table[:20_000])
            method = encoder.transform if is_fitted else encoder.fit_transform

            def run():
                method(table)  # the two encodings differ, so there is no answer to compare

            return run

        peer = None
        if find_spec("skrub"):
            peer = call(make_pipeline(import_module("skrub").TableVectorizer(), StandardScaler()))
        return call(ours.TableEncoder()), {"skrub, scaled": peer}

    return build


def specialist(module, call):
    return (lambda: call(import_module(module))) if find_spec(module.partition(".")[0]) else None


def one(make=blobs, metric="euclidean", peers=("scikit-learn",), options=None, **shape):
    def build(n, rng):
        X, y = make(n, rng, **shape)
        every = {
            "scikit-learn": lambda: metrics.silhouette_score(X, y, metric=metric),
            "genieclust": specialist(
                "genieclust.cluster_validity", lambda m: m.silhouette_index(X, y)
            ),
            "kmedoids": specialist("kmedoids", lambda m: m.silhouette(X, y)[0]),
            "manhattan-silhouette": specialist(
                "manhattan_silhouette", lambda m: m.silhouette_score_manhattan(X, y)
            ),
        }
        return (
            lambda: ours.silhouette_score(X, y, metric=metric, **(options or {})),
            {name: every[name] for name in peers},
        )

    return build


def plain_loop(estimator, name, values, X):
    labelings = (clone(estimator).set_params(**{name: v}).fit_predict(X) for v in values)
    return [metrics.silhouette_score(X, labels) for labels in labelings]


def sweep(estimator, make=blobs, ks=range(2, 21), name="n_clusters", n_jobs=-1, **shape):
    def build(n, rng):
        X, _ = make(n, rng, **shape)
        selector = ours.SilhouetteKSelector(estimator, ks, n_jobs=n_jobs)
        return lambda: selector.fit(X).results_["score"], {
            "plain loop": lambda: plain_loop(estimator, name, ks, X)
        }

    return build


def default_sweep(make, wanted, starts, **shape):
    """The two differ in their starts, so only the number of candidates is compared."""

    def build(n, rng):
        X, _ = make(n, rng, **shape)
        ks = [k for k in wanted if k <= max(10, n // 20)]
        selector, loop = (
            ours.SilhouetteKSelector(k_values=ks, n_jobs=-1, random_state=0),
            KMeans(n_init=starts, random_state=0),
        )
        return lambda: len(selector.fit(X).results_["score"]), {
            f"plain loop, n_init={starts}": lambda: len(plain_loop(loop, "n_clusters", ks, X))
        }

    return build


def automatic(make, peer=None, **shape):
    def build(n, rng):
        X, _ = make(n, rng, **shape)
        rivals = {
            "UMAP with HDBSCAN": specialist("umap", lambda _: len(others.umap_hdbscan(X))),
            "EVoC": specialist("evoc", lambda _: len(others.evoc(X, fill=False))),
        }
        if peer and rivals[peer]:  # which compiles its code on first use
            others.umap_hdbscan(X[:300]) if "UMAP" in peer else others.evoc(X[:5000], fill=False)
        return lambda: len(ours.AutoClusterer(random_state=0).fit_predict(X)), {
            peer: rivals[peer]
        } if peer else {}

    return build


def gower(gaps, compare=True):
    def build(n, rng):
        table, y = customers(n, rng, gaps)
        # That package takes no missing values, so it is timed with them filled.
        filled = table.ffill().bfill().astype({name: object for name in table if "kind" in name})

        def theirs(module):
            score = metrics.silhouette_score(
                module.gower_matrix(
                    filled.to_numpy(), cat_features=["kind" in name for name in table]
                ),
                y,
                metric="precomputed",
            )
            return None if gaps else score

        peers = {"gower and scikit-learn": specialist("gower", theirs)} if compare else {}
        return lambda: ours.silhouette_score(table, y, metric="gower"), peers

    return build


def diagnosis(make):
    def build(n, rng):
        X, _ = make(n, rng)
        selector = ours.SilhouetteKSelector(n_scored="auto", n_jobs=-1, random_state=0).fit(X)
        return lambda: ours.diagnose(selector, X, random_state=0), {
            "one scikit-learn silhouette": lambda: (
                metrics.silhouette_score(X, selector.labels_) and None
            )
        }

    return build


def profile(n, rng):
    table, y = customers(n, rng, 0.02, repeats=3)
    return lambda: ours.profile_clusters(y, table), {}


def assigned(method, **shape):
    def build(n, rng):
        X, y = blobs(2 * n, rng, **shape)
        assigner, classifier = (
            ours.ClusterAssigner().fit(X[:n], y[:n]),
            KNeighborsClassifier().fit(X[:n], y[:n]),
        )
        peers = (
            {"KNeighborsClassifier": lambda: classifier.predict(X[n:]).size}
            if method == "predict"
            else {}
        )
        return lambda: getattr(assigner, method)(X[n:]).size, peers

    return build


def search(n, rng):
    X, values = blobs(n, rng, d=4)[0], [0.8, 1.0, 1.3, 1.6, 2.0]
    selector = ours.SilhouetteSearch(DBSCAN(), {"eps": values}, noise_label=None, n_jobs=-1)
    return lambda: selector.fit(X).results_["score"], {
        "plain loop": lambda: plain_loop(DBSCAN(), "eps", values, X)
    }


def sampled_sweep(make):
    def build(n, rng):
        X, ks = make(n, rng)[0], range(2, 21)
        selector = ours.SilhouetteKSelector(None, ks, n_scored="auto", n_jobs=-1, random_state=0)

        def bare_fits():
            return [KMeans(k, random_state=0).fit(X).labels_.max() + 1 for k in ks]

        return lambda: selector.fit(X).results_["n_clusters"], {"the bare fits": bare_fits}

    return build


def batch(n, rng):
    X, _ = blobs(n, rng)
    labelings = [KMeans(k, random_state=0).fit_predict(X) for k in range(2, 8)]
    return lambda: [result.score for result in ours.silhouette_batch(X, labelings)], {
        "scikit-learn": lambda: [metrics.silhouette_score(X, y) for y in labelings]
    }


def batch_in_16_mib(n, rng):
    X, _ = blobs(n, rng, d=10)
    labelings = [KMeans(k, random_state=0).fit_predict(X) for k in range(2, 31)]

    def scores():
        return [result.score for result in ours.silhouette_batch(X, labelings)]

    return config_context(working_memory=16)(scores), {"ours, in 1,024 MiB": scores}


def pairs_in_128_mib(n, rng):
    X, y = rng.normal(size=(n, 16)), rng.permutation(n) // 2
    limited = config_context(working_memory=128)
    return limited(lambda: ours.silhouette_score(X, y)), {
        "scikit-learn": limited(lambda: metrics.silhouette_score(X, y))
    }


def rand(k, text=False):
    def build(n, rng):
        a = rng.integers(k, size=n)
        b = np.where(rng.random(n) < 0.7, a, rng.integers(k, size=n))
        a = np.array([f"class {i}" for i in range(k)], object)[a] if text else a
        return lambda: ours.adjusted_rand_score(a, b), {
            "scikit-learn": lambda: metrics.adjusted_rand_score(a, b)
        }

    return build


def scorer(ours_scorer, theirs):
    def build(n, rng):
        X, y = blobs(n, rng)
        model = KMeans(8, random_state=0).fit(X)
        return lambda: ours_scorer(model, X, y), {"scikit-learn": lambda: theirs(model, X, y)}

    return build


def alone(call, **shape):
    def build(n, rng):
        X, y = blobs(n, rng, **shape)
        return lambda: call(X, y), {}

    return build


def from_lists(n, rng):
    X, y = blobs(n, rng)
    data, clusters = X.tolist(), [np.flatnonzero(y == c).tolist() for c in range(8)]
    return lambda: silhouette(data, clusters).process().get_score(), {
        "scikit-learn": lambda: metrics.silhouette_samples(data, y, metric="sqeuclidean")
    }


def per_row(call):
    def build(n, rng):
        X, y = blobs(n, rng)
        return lambda: call(X, y), {"scikit-learn": lambda: metrics.silhouette_samples(X, y)}

    return build


def grid_search(n, rng):
    X, _ = blobs(n, rng)

    def scores(scoring):
        grid = {"n_clusters": range(2, 11)}
        search = GridSearchCV(KMEANS, grid, scoring=scoring, cv=ours.NoSplit())
        return search.fit(X).cv_results_["mean_test_score"]

    return lambda: scores(ours.silhouette_scorer), {"scikit-learn": lambda: scores(plain_scorer)}


def plain_scorer(model, X, y=None):
    return metrics.silhouette_score(X, model.predict(X))


def fitted(call, peer=None):
    """Something done with a selector after its fit; `peer` is done with its winner."""

    def build(n, rng):
        X, _ = blobs(n, rng)
        selector = ours.SilhouetteKSelector(n_scored="auto", random_state=0).fit(X)
        peers = {"scikit-learn": lambda: peer(selector.best_estimator_, X)} if peer else {}
        return lambda: call(selector, X), peers

    return build


def drawn(display):
    display.figure_.canvas.draw()
    pyplot.close(display.figure_)


def matching(n, rng):
    a = rng.integers(8, size=n)
    b = rng.permutation(8)[np.where(rng.random(n) < 0.7, a, rng.integers(8, size=n))]

    def hungarian():
        return linear_sum_assignment(metrics.confusion_matrix(b, a), maximize=True)[1][b]

    return lambda: ours.match_labels(a, b), {"scikit-learn and SciPy": hungarian}


N = 20_000
KMEANS = KMeans(random_state=0)
EUCLIDEAN = ("scikit-learn", "genieclust")
MANHATTAN = ("scikit-learn", "manhattan-silhouette")
CELLS, SENTENCES = real("bio__pbmc4k"), real("text__clinc150")
CASES = [
    ("default sweep: cells, d=50", N, default_sweep(CELLS, range(2, 11), 1)),
    ("default sweep: sentences, d=384", N, default_sweep(SENTENCES, range(2, 11), 1)),
    ("default sweep: blobs, d=50", N, default_sweep(blobs, range(2, 11), 1, d=50)),
    ("default sweep: sentences, k to 150", 3000, default_sweep(SENTENCES, range(2, 151), 10)),
    ("default sweep: sparse text", N, default_sweep(documents, range(2, 11), 1)),
    ("default sweep: small", 150, default_sweep(blobs, range(2, 11), 10, d=4, k=3)),
    (
        "default sweep: k_values=None",
        N,
        alone(lambda X, y: ours.SilhouetteKSelector(random_state=0).fit(X)),
    ),
    ("Euclidean, cells, d=50", N, one(CELLS)),
    ("Euclidean, sentences, d=384", N, one(SENTENCES)),
    ("AutoClusterer: cells", 3000, automatic(CELLS, "UMAP with HDBSCAN")),
    ("AutoClusterer: sentences", 3000, automatic(SENTENCES, "UMAP with HDBSCAN")),
    ("AutoClusterer: 150 topics, d=384", 100_000, automatic(topics, "EVoC")),
    ("AutoClusterer: a raw table", N, automatic(customers, gaps=0.02)),
    ("Gower", 10_000, gower(0)),
    ("Gower, large", 100_000, gower(0, compare=False)),
    ("Gower, missing values", 10_000, gower(0.05)),
    ("diagnose: sentences, d=384", N, diagnosis(SENTENCES)),
    ("profile_clusters, 30 columns", 1_000_000, profile),
    ("assigner.predict, d=2", 100_000, assigned("predict", d=2)),
    ("assigner.predict, d=8", 100_000, assigned("predict", d=8)),
    ("assigner.predict, d=50", 100_000, assigned("predict", d=50)),
    ("assigner.score_samples", N, assigned("score_samples")),
    ("assigner.is_novel", N, assigned("is_novel")),
    ("ProfileDisplay", N, alone(lambda X, y: drawn(ours.ProfileDisplay.from_labels(X, y)))),
    ("MapDisplay", N, alone(lambda X, y: drawn(ours.MapDisplay.from_labels(X, y)))),
    (
        "SilhouetteDisplay, 10,000 clusters",
        N,
        alone(lambda X, y: drawn(ours.SilhouetteDisplay.from_labels(X, y)), k=10_000),
    ),
    ("sweep: KMeans, blobs", N, sweep(KMEANS)),
    ("sweep: KMeans, uniform noise", N, sweep(KMEANS, noise)),
    ("sweep: Ward", 3000, sweep(AgglomerativeClustering())),
    ("sweep: Birch", 5000, sweep(Birch(threshold=2), d=8)),
    (
        "sweep: mixture",
        N,
        sweep(GaussianMixture(random_state=0), ks=range(2, 11), name="n_components"),
    ),
    (
        "sweep: ten starts, small",
        150,
        sweep(KMeans(n_init=10, random_state=0), ks=range(2, 11), n_jobs=None, d=4, k=3),
    ),
    ("sweep: SilhouetteSearch, DBSCAN", 5000, search),
    ("auto: n_scored, blobs", 1_000_000, sampled_sweep(blobs)),
    ("auto: n_scored, uniform noise", 100_000, sampled_sweep(noise)),
    ("Euclidean, d=2", N, one(d=2, peers=EUCLIDEAN)),
    ("Euclidean, d=16", N, one(peers=EUCLIDEAN)),
    ("Euclidean, d=128", N, one(d=128)),
    ("Euclidean, small", 150, one(d=4, peers=EUCLIDEAN)),
    ("Euclidean, medium", 1500, one(peers=EUCLIDEAN)),
    ("Euclidean, medium, d=128", 1000, one(d=128)),
    ("Euclidean, 50 clusters", N, one(k=50)),
    ("Euclidean, uniform noise", N, one(noise)),
    ("Euclidean, offset by 1.7e9", N, one(offset, peers=())),
    ("Euclidean, clusters 2e6 apart", N, one(far_apart, peers=())),
    ("Euclidean, duplicates", N, one(duplicates)),
    ("Euclidean, one column", N, one(d=1)),
    ("Euclidean, float32, d=384", N, one(embeddings, d=384)),
    ("Euclidean, float32, d=784", 10_000, one(embeddings, d=784)),
    ("Euclidean, sparse text", N, one(documents)),
    ("Euclidean, sparse text, medium", 1000, one(documents)),
    ("Euclidean, 5,000 clusters", N, one(k=5000)),
    ("Euclidean, pairs in 128 MiB", N, pairs_in_128_mib),
    ("Euclidean, 6 labelings", N, batch),
    ("Euclidean, 29 labelings in 16 MiB", 3000, batch_in_16_mib),
    ("squared Euclidean", N, one(metric="sqeuclidean")),
    ("squared Euclidean, 2e6 apart", N, one(far_apart, "sqeuclidean")),
    ("cosine, d=128", N, one(metric="cosine", d=128)),
    ("cosine, offset by 1.7e9", N, one(offset, "cosine", peers=())),
    ("cosine, sparse text", N, one(documents, "cosine")),
    ("Manhattan", N, one(metric="manhattan", peers=MANHATTAN)),
    ("Manhattan, 50 clusters", N, one(metric="manhattan", peers=MANHATTAN, k=50)),
    ("Manhattan, sparse text", 5000, one(documents, "manhattan")),
    ("Chebyshev", N, one(metric="chebyshev")),
    ("Canberra", 10_000, one(metric="canberra")),
    ("precomputed", 4000, one(distances, "precomputed", ("scikit-learn", "kmedoids"))),
    ("precomputed, large", N, one(distances, "precomputed", ("scikit-learn", "kmedoids"))),
    ("density, d=2", 50_000, one(metric="density", peers=(), d=2)),
    ("density, d=50", N, one(metric="density", peers=(), d=50)),
    ("density's yardstick: Euclidean, d=2", 50_000, one(d=2)),
    ("ARI", 3_000_000, rand(10)),
    ("ARI, 100,000 labels", 3_000_000, rand(100_000)),
    ("ARI, text labels", 1_000_000, rand(10, text=True)),
    ("ARI, small", 150, rand(3)),
    ("ari_scorer", N, scorer(ours.ari_scorer, metrics.get_scorer("adjusted_rand_score"))),
    ("silhouette_scorer", N, scorer(ours.silhouette_scorer, plain_scorer)),
    ("GridSearchCV with NoSplit", 10_000, grid_search),
    ("silhouette_samples", N, per_row(ours.silhouette_samples)),
    (
        "silhouette_analysis, to_frame",
        N,
        per_row(lambda X, y: ours.silhouette_analysis(X, y).to_frame()["silhouette"]),
    ),
    ("n_scored=1000", 100_000, one(peers=(), options={"n_scored": 1000, "random_state": 0})),
    ("pyclustering.silhouette", N, from_lists),
    ("TableEncoder", 1_000_000, encoding()),
    ("TableEncoder, polars", 1_000_000, encoding("polars")),
    ("TableEncoder, small", 1000, encoding()),
    ("TableEncoder.transform", 1_000_000, encoding(is_fitted=True)),
    ("TableEncoder.transform, small", 100, encoding(is_fitted=True)),
    ("match_labels", 1_000_000, matching),
    ("selector.predict", N, fitted(lambda s, X: s.predict(X), KMeans.predict)),
    ("selector.transform", N, fitted(lambda s, X: s.transform(X), KMeans.transform)),
    ("selector.score", N, fitted(lambda s, X: s.score(X), plain_scorer)),
    ("diagnose", 100_000, fitted(lambda s, X: ours.diagnose(s, X, random_state=0))),
    ("SilhouetteDisplay", N, fitted(lambda s, X: drawn(ours.SilhouetteDisplay.from_estimator(s)))),
    (
        "SilhouetteDisplay, 4 candidates",
        N,
        fitted(lambda s, X: drawn(ours.SilhouetteDisplay.from_candidates(s, X)[0])),
    ),
    ("SweepDisplay", N, fitted(lambda s, X: drawn(ours.SweepDisplay.from_estimator(s)))),
    (
        "AutoClusterer: blobs",
        100_000,
        alone(lambda X, y: ours.AutoClusterer(random_state=0).fit(X)),
    ),
]
# Beyond these rows, a case's input would not fit in a laptop's memory.
MOST_ROWS = {"precomputed, large": 40_000}
