"""Find and describe the topics of sparse text.

The documents are the docstrings of four of scikit-learn's own packages.
"""

from sklearn import cluster, datasets, linear_model, metrics
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline

from skclustereval import AutoClusterer, profile_clusters

documents = [
    text
    for package in (cluster, datasets, linear_model, metrics)
    for name in package.__all__
    if (text := getattr(package, name).__doc__)
]
words = TfidfVectorizer(
    stop_words="english", sublinear_tf=True, min_df=3, token_pattern="[a-z]{3,}"
)
pipeline = make_pipeline(words, AutoClusterer(random_state=0)).fit(documents)

print(f"{len(documents)} documents, {pipeline[-1].n_clusters_} topics\n")
print(profile_clusters(pipeline, documents, n_typical=2))
