"""Where the silhouette misleads, and what to do about it. Saves crescents.png."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_moons

from skclustereval import (
    AutoClusterer,
    SilhouetteKSelector,
    SilhouetteSearch,
    diagnose,
    silhouette_batch,
)

X, _ = make_moons(600, noise=0.06, random_state=0)

kmeans = SilhouetteKSelector(k_values=range(2, 5), random_state=0).fit(X)
print(diagnose(kmeans, X, random_state=0))

search = SilhouetteSearch(DBSCAN(), {"eps": [0.04, 0.06, 0.09, 0.14, 0.2]}, metric="density").fit(X)
auto = AutoClusterer(random_state=0).fit(X)
print(f"\n{auto.reason_}")

labelings = {
    f"KMeans sweep: k={kmeans.best_k_}": kmeans.labels_,
    f"DBSCAN search: eps={search.best_params_['eps']}": search.labels_,
    f"AutoClusterer: {auto.algorithm_}": auto.labels_,
}
plain, density = (silhouette_batch(X, labelings, metric=m) for m in ("euclidean", "density"))
colours = np.array(["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#777777"])
figure, axes = plt.subplots(1, 3, figsize=(10, 2.8), layout="constrained")
for ax, title in zip(axes, labelings, strict=True):
    first, second = plain[title], density[title]
    ax.scatter(*X.T, c=colours[first.labels], s=6)
    scores = f"silhouette {first.score:.2f}, density silhouette {second.score:.2f}"
    ax.set(title=title, xlabel=scores, xticks=[], yticks=[], aspect="equal")
figure.savefig("crescents.png")
print("\nSaved crescents.png")
