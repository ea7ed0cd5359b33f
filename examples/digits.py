"""Find the groups in 64 columns of pixels, without being told how many. Saves digits.png.

The data, which ships with scikit-learn, is 1,797 handwritten digits.
"""

import matplotlib.pyplot as plt
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits

from skclustereval import AutoClusterer, SweepDisplay, adjusted_rand_score, profile_clusters

X, digits = load_digits(return_X_y=True)
auto = AutoClusterer(random_state=0).fit(X)
print(auto.reason_)
print(f"\nARI with the digits: {adjusted_rand_score(digits, auto.labels_):.2f}")
told = KMeans(10, n_init=10, random_state=0).fit_predict(X)
print(f"KMeans, told that there are ten: {adjusted_rand_score(digits, told):.2f}")

figure = plt.figure(figsize=(10, 5), layout="constrained")
top, bottom = figure.subfigures(2, height_ratios=(2, 1))
SweepDisplay.from_estimator(auto, ax=top.subplots())
bottom.suptitle("Two typical images of each cluster")
typical = profile_clusters(auto, X, n_typical=2).typical_rows
for axes, rows in zip(bottom.subplots(2, len(typical)).T, typical.values(), strict=True):
    for ax, row in zip(axes, rows, strict=True):
        ax.imshow(X[row].reshape(8, 8), cmap="gray_r")
        ax.set_axis_off()
figure.savefig("digits.png")
print("\nSaved digits.png")
