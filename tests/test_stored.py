"""Objects pickled by a release open, and work, in this one.

When a release stores something new, run `python tests/test_stored.py` on the oldest and
the newest scikit-learn.
"""

import gzip
import pickle
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from reference import Medoids
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.cluster import DBSCAN, AgglomerativeClustering, KMeans
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import skclustereval as ours

FOLDER = Path(__file__).parent / "stored"


def make():
    """Every class that users can store, each selector beside its X."""
    rng = np.random.default_rng(0)
    groups = np.arange(60) % 3
    blobs = rng.normal(size=(60, 2)) + 12 * np.eye(3, 2)[groups]
    angles = np.linspace(0, 2 * np.pi, 160)
    rings = np.c_[np.cos(angles), np.sin(angles)] * np.tile([1, 3], 80)[:, None]
    cross = np.r_[rng.normal(size=(300, 2)) * (2, 0.5), rng.normal((6, 0), (1, 4), (300, 2)) / 2]
    frame = pd.DataFrame(blobs, columns=["a", "b"]).assign(
        kind=np.array(list("xyz"))[groups],
        day=pd.date_range("2020-01-01", periods=60),
        count=pd.array([None, *range(59)], "Int64"),
    )
    columns = make_column_transformer((StandardScaler(), ["a", "b"]), (OneHotEncoder(), ["kind"]))
    scaled = make_pipeline(StandardScaler(), KMeans(n_init=3))
    weighted = {"sample_weight": rng.integers(1, 4, 60)}
    select = partial(ours.SilhouetteKSelector, k_values=range(2, 5), random_state=0)
    fits = [
        (select(scaled), blobs, {}),
        (ours.SilhouetteSearch(DBSCAN(), {"eps": [1.0, 3.0]}), blobs, {}),
        (ours.AutoClusterer([2, 3], random_state=0), rings, {}),
        (ours.AutoClusterer(random_state=0), blobs, weighted),
        (ours.AutoClusterer([2, 3], random_state=0), cross, {}),
        (select(k_values=None), blobs, weighted | {"y": groups}),
        (select(score_on=StandardScaler(), metric="manhattan", average="macro"), blobs, {}),
        (select(score_on=np.abs, n_scored=30), blobs, {}),
        (select(make_pipeline(columns, KMeans(n_init=3))), frame, {}),
        (select(scaled), blobs, {"standardscaler__sample_weight": weighted["sample_weight"]}),
        (select(Medoids()), blobs, {}),
        (select(metric="cosine"), sparse.csr_matrix(blobs.clip(2) - 2), {}),
        (
            select(AgglomerativeClustering(metric="precomputed", linkage="average")),
            pdist(blobs),
            {},
        ),
    ]
    selectors = [(selector.fit(X, **params), X) for selector, X, params in fits]
    return {
        "selectors": selectors,
        "predictions": [s.predict(X) if hasattr(s, "predict") else None for s, X in selectors],
        "diagnosis": ours.diagnose(*selectors[0], random_state=0),
        "findings": ours.diagnose(select().fit(rings), rings, random_state=0),
        "result": ours.silhouette_analysis(rings, np.arange(160) % 2, metric="density"),
        "scorer": ours.make_silhouette_scorer(average="macro"),
        "ari_scorer": ours.make_ari_scorer(unlabeled=-1),
        "splitter": ours.NoSplit(),
    }


@pytest.mark.parametrize("path", sorted(FOLDER.glob("*.gz")), ids=lambda path: path.name)
def test_stored_objects_work(path):
    if not path.name.endswith(f"-sklearn-{sklearn.__version__}.pickle.gz"):
        pytest.skip("pickles are promised only under the same scikit-learn")
    stored = pickle.loads(gzip.decompress(path.read_bytes()))
    for selector, X in stored["selectors"]:
        again = sklearn.clone(selector).fit(X)
        assert vars(selector).keys() == vars(again).keys()
        assert selector.results_.keys() == again.results_.keys()
        assert vars(selector.silhouette_).keys() == vars(again.silhouette_).keys()
        assert_allclose(selector.silhouette_.samples, again.sample_scores_, atol=1e-9)
        assert "winner" in ours.diagnose(selector, X, random_state=0).summary  # knows its X
    selector, X = stored["selectors"][0]
    assert_array_equal(selector.predict(X), selector.labels_)
    assert stored["scorer"](selector, X) == pytest.approx(selector.best_score_)
    assert "k=3" in str(stored["diagnosis"])


if __name__ == "__main__":
    name = f"{ours.__version__}-sklearn-{sklearn.__version__}.pickle.gz"
    (FOLDER / name).write_bytes(gzip.compress(pickle.dumps(make()), mtime=0))
