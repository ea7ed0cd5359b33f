"""Find topics in sparse text, scored by cosine distance.

The documents are the docstrings of four of scikit-learn's own packages.
"""

import numpy as np
from sklearn import cluster, datasets, linear_model, metrics
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline

from skclustereval import SilhouetteKSelector

documents, packages = [], []
for package in (cluster, datasets, linear_model, metrics):
    for name in package.__all__:
        if text := getattr(package, name).__doc__:
            documents.append(text)
            packages.append(package.__name__)

words = TfidfVectorizer(
    stop_words="english", sublinear_tf=True, min_df=3, token_pattern="[a-z]{3,}"
)
pipeline = make_pipeline(words, cluster.KMeans(n_init=10))
selector = SilhouetteKSelector(pipeline, range(2, 9), metric="cosine", random_state=0).fit(
    documents, packages
)

vectorizer, kmeans = selector.best_estimator_
vocabulary, result = vectorizer.get_feature_names_out(), selector.silhouette_
print(f"{len(documents)} documents, {selector.best_k_} topics, silhouette {result.score:.2f}")
print(f"ARI with the packages: {selector.results_['ari'][selector.best_index_]:.2f}\n")
for size, score, centre in zip(
    result.cluster_sizes, result.cluster_scores, kmeans.cluster_centers_, strict=True
):
    print(f"{size:3} documents, {score:5.2f}:", *vocabulary[np.argsort(-centre)[:6]])
