"""Gaussian mixtures whose results do not depend on the data's unit."""

import numpy as np
from numpy.typing import NDArray
from sklearn.mixture import GaussianMixture

from .._distances.centres import group_means
from .._inputs.labels import members_of
from .._runtime.notices import recorded_warnings

# Added to each variance, as a share of the columns' mean variance. scikit-learn's is absolute.
RIDGE = 1e-4


def fit_mixture(X: NDArray, k: int, seed: int, **start: NDArray) -> GaussianMixture:
    ridge = RIDGE * X.var(axis=0).mean()
    with recorded_warnings():  # one that has not quite converged is still a fair candidate
        return GaussianMixture(k, reg_covar=ridge, max_iter=40, random_state=seed, **start).fit(X)


def mixture_of(X: NDArray, codes: NDArray, seed: int) -> GaussianMixture:
    """The mixture that starts from the moments of these clusters."""
    means, sizes = group_means(X, codes), np.bincount(codes).clip(1e-9)
    offsets = [X[rows] - means[c] for c, rows in enumerate(members_of(codes, len(means)))]
    covariances = np.array([each.T @ each for each in offsets]) / sizes[:, None, None]
    precisions = np.linalg.inv(covariances + RIDGE * X.var(axis=0).mean() * np.eye(X.shape[1]))
    start = {"weights_init": sizes / sizes.sum(), "means_init": means}
    return fit_mixture(X, len(means), seed, precisions_init=precisions, **start)


def icl_of(mixture: GaussianMixture, X: NDArray) -> float:
    """The BIC, with a penalty for components that overlap."""
    return mixture.bic(X) - 2 * np.log(mixture.predict_proba(X).max(axis=1)).sum()
