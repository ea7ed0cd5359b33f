"""Objects pickled by a release open, and work, in this one.

When a release stores something new, run `python tests/test_stored.py` on the oldest and
the newest scikit-learn.
"""

import gzip
import pickle
from pathlib import Path

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import DBSCAN, KMeans
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import skclustereval as ours

FOLDER = Path(__file__).parent / "stored"


def make():
    """Two rings for AutoClusterer, and three blobs for the rest."""
    rng = np.random.default_rng(0)
    blobs = rng.normal(size=(60, 2)) + 12 * np.eye(3, 2)[np.arange(60) % 3]
    angles = np.linspace(0, 2 * np.pi, 160)
    rings = np.c_[np.cos(angles), np.sin(angles)] * np.tile([1, 3], 80)[:, None]
    model = make_pipeline(StandardScaler(), KMeans(n_init=3))
    selectors = [
        (ours.SilhouetteKSelector(model, range(2, 5), random_state=0), blobs),
        (ours.SilhouetteSearch(DBSCAN(), {"eps": [1.0, 3.0]}), blobs),
        (ours.AutoClusterer([2, 3], random_state=0), rings),
    ]
    return {
        "selectors": [(selector.fit(X), X) for selector, X in selectors],
        "diagnosis": ours.diagnose(*selectors[0], random_state=0),
        "scorer": ours.make_silhouette_scorer(average="macro"),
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
