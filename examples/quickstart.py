"""How many kinds of wine are there? Prints the sweep, and saves its plot.

The data, which ships with scikit-learn, is 178 wines from three cultivars.
"""

import matplotlib.pyplot as plt
from sklearn.datasets import load_wine
from sklearn.preprocessing import StandardScaler

from skclustereval import SilhouetteDisplay, SilhouetteKSelector, SweepDisplay, diagnose

wines, cultivar = load_wine(return_X_y=True)
X = StandardScaler().fit_transform(wines)

# The cultivars only fill the ARI column. They never affect the choice.
selector = SilhouetteKSelector(random_state=0).fit(X, cultivar)

results = selector.results_
print(" k  silhouette  smallest cluster   ARI")
for k, score, smallest, ari in zip(
    results["k"], results["score"], results["smallest_cluster"], results["ari"], strict=True
):
    mark = "  <- best" if k == selector.best_k_ else ""
    print(f"{k:2}  {score:10.3f}  {smallest:16}  {ari:4.2f}{mark}")
print(f"\n{diagnose(selector, X, random_state=0)}")

figure, (left, right) = plt.subplots(1, 2, figsize=(10, 3.6), layout="constrained")
SweepDisplay.from_estimator(selector, ax=left)
SilhouetteDisplay.from_estimator(selector, ax=right)
figure.savefig("quickstart.png")
print("\nSaved quickstart.png")
