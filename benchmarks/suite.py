"""Gagolewski's clustering benchmark suite (SoftwareX 20:101270, 2022), as we use it."""

from pathlib import Path

import numpy as np

from skclustereval import adjusted_rand_score

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "data" / "suite"
MOST_ROWS = 2500


def load(folder=FOLDER, seed=0):
    """Yield (name, part, X, labelings). Only the "tuning" part shaped any constant."""
    paths = sorted(Path(folder).glob("*.npz"))
    if not paths:
        raise SystemExit(f"No .npz files in {folder}.")
    for i, path in enumerate(paths):
        data = np.load(path)
        rows = np.sort(np.random.default_rng(seed).permutation(len(data["X"]))[:MOST_ROWS])
        yield (
            path.stem,
            "held out" if i % 2 else "tuning",
            data["X"][rows],
            data["labels"][:, rows],
        )


def k_values(labelings):
    return range(2, max(20, max(len(set(row) - {-1}) for row in labelings) + 10) + 1)


def ari(labelings, labels):
    """The best over the reference labelings, on the rows that each does not call noise."""
    return max(adjusted_rand_score(true, labels, unlabeled=-1) for true in labelings)
