"""Tune a clustering Pipeline by ARI when only a tenth of the rows have labels.

The data, which ships with scikit-learn, is 1,797 handwritten digits.
"""

import numpy as np
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline

from skclustereval import NoSplit, adjusted_rand_score, ari_scorer, match_labels

X, digits = load_digits(return_X_y=True)
known = np.where(np.random.default_rng(0).random(len(X)) < 0.1, digits, np.nan)

pipeline = Pipeline([("pca", PCA(random_state=0)), ("ward", AgglomerativeClustering())])
grid = {"pca__n_components": [2, 10, 30], "ward__n_clusters": [5, 10, 12, 20]}
search = GridSearchCV(pipeline, grid, scoring=ari_scorer, cv=NoSplit()).fit(X, known)

labels = search.best_estimator_[-1].labels_
print("Best:", search.best_params_)
print(f"ARI on the {np.isfinite(known).sum()} labelled rows: {search.best_score_:.2f}")
print(f"ARI on all rows: {adjusted_rand_score(digits, labels):.2f}")
print(f"Named after the known rows, {np.mean(match_labels(known, labels) == digits):.0%} are right")
