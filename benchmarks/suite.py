"""The public data that the benchmarks read. None of it is distributed with the project.

`suite` is Gagolewski's clustering benchmark suite (SoftwareX 20:101270, 2022), `real` has
embeddings, cells, signals and tables, and `mixed` has raw tables with a column `label`.
"""

from pathlib import Path

import numpy as np

from skclustereval import adjusted_rand_score

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "data"
MOST_ROWS = 2500


def _paths(folder, pattern):
    if not (paths := sorted(Path(folder).glob(pattern))):
        raise SystemExit(f"No files match {folder}/{pattern}.")
    return paths


def _read(path):
    data = np.load(path)
    X = data["X"].astype(np.float32) if data["X"].dtype == np.float16 else data["X"]
    return X, np.atleast_2d(data["labels"])


def load(folder=FOLDER):
    """Yield the suite's (name, X, labelings), with at most MOST_ROWS rows each."""
    for path in _paths(folder, "suite/*.npz"):
        X, labelings = _read(path)
        rows = np.sort(np.random.default_rng(0).permutation(len(X))[:MOST_ROWS])
        yield path.stem, X[rows], labelings[:, rows]


def real(folder=FOLDER):
    for path in _paths(folder, "real/*.npz"):
        yield path.stem, *_read(path)


def mixed(folder=FOLDER):
    import pandas as pd

    for path in _paths(folder, "mixed/*.csv"):
        table = pd.read_csv(path)
        yield path.stem, table.drop(columns="label"), [table["label"]]


def enlarged(name, n, rng, noise=0.05):
    """n rows of a real set, each with a little noise; None if the data is not here."""
    if not (path := FOLDER / "real" / f"{name}.npz").exists():
        return None
    X, labelings = _read(path)
    rows = rng.integers(len(X), size=n)
    jitter = noise * X.std(axis=0) * rng.standard_normal((n, X.shape[1]), np.float32)
    return X[rows] + jitter, labelings[0, rows]


def ari(labelings, labels):
    """The best over the reference labelings, on the rows that each does not call noise."""
    return max(adjusted_rand_score(true, labels, unlabeled=-1) for true in labelings)
