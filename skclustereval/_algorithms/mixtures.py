"""Gaussian mixtures whose results do not depend on the data's unit."""

import numpy as np
from numpy.typing import NDArray
from sklearn.mixture import GaussianMixture

from .._runtime.notices import recorded_warnings

# Added to each variance, as a share of the columns' mean variance. scikit-learn's is absolute.
RIDGE = 1e-4


def fit_mixture(X: NDArray, k: int, seed: int) -> GaussianMixture:
    ridge = RIDGE * X.var(axis=0).mean()
    with recorded_warnings():  # one that has not quite converged is still a fair candidate
        return GaussianMixture(k, reg_covar=ridge, max_iter=40, random_state=seed).fit(X)


def icl_of(mixture: GaussianMixture, X: NDArray) -> float:
    """The BIC, with a penalty for components that overlap."""
    return mixture.bic(X) - 2 * np.log(mixture.predict_proba(X).max(axis=1)).sum()
