"""Segment people from a DataFrame with categories and missing values.

The data, which ships with scikit-learn, is 442 diabetes patients. It is complete, so
one value in twenty is blanked here, as in a typical customer table.
"""

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_diabetes
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from skclustereval import SilhouetteDisplay, SilhouetteKSelector, diagnose

raw = load_diabetes(as_frame=True, scaled=False).data
people = raw[["age", "bmi", "bp", "s3", "s6"]].rename(columns={"s3": "hdl", "s6": "glucose"})
people["sex"] = raw["sex"].map({1: "A", 2: "B"}).astype("category")
people = people.mask(np.random.default_rng(0).random(people.shape) < 0.05)

numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
columns = make_column_transformer(
    (numbers, make_column_selector(dtype_include="number")),
    (OneHotEncoder(), make_column_selector(dtype_exclude="number")),
)
# The preprocessing is fitted once, and every k is scored on its output.
pipeline = make_pipeline(columns, KMeans(n_init=10))
selector = SilhouetteKSelector(pipeline, range(2, 9), reject_smaller_than=0.03, random_state=0)
selector.fit(people)

print(pd.DataFrame(selector.results_)[["k", "score", "smallest_cluster", "negative_fraction"]])
print("\nSegments:")
print(people.groupby(selector.labels_).mean(numeric_only=True).round(1))
print("\nThe people who fit their segment least:")
print(selector.silhouette_.to_frame(people.index).nsmallest(3, "silhouette"))
print(f"\n{diagnose(selector, people, random_state=0)}")

SilhouetteDisplay.from_candidates(selector, people, [2, 3, 4])[0].figure_.savefig(
    "segmentation.png"
)
print("\nSaved segmentation.png")
