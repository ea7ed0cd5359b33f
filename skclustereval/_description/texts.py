"""From texts to the terms that each has."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer

from .._inputs.arrays import is_missing
from .._inputs.columns import check_table, read_cells
from .._model.fitted import FittedClustering
from .words import WordFinder, has_plain_words

Analyzer = Callable[[str], list[str]]


def terms_of(fitted: FittedClustering) -> tuple[sparse.csr_array, list[str]]:
    """Which texts have which terms, and the terms. A missing text has none."""
    X = fitted.X
    cells = X if isinstance(X, list) else read_cells(X).tolist()
    texts = ["" if is_missing(cell) else cell for cell in cells]
    if not all(isinstance(text, str) for text in texts):
        check_table(X)
    analyze = _analyzer(_vectorizer_of(fitted), texts)
    if not any(map(analyze, texts)):
        return sparse.csr_array((len(texts), 0)), []
    counter = CountVectorizer(analyzer=analyze, binary=True, dtype=np.float64)
    return sparse.csr_array(counter.fit_transform(texts)), counter.get_feature_names_out().tolist()


def _vectorizer_of(fitted: FittedClustering) -> CountVectorizer | None:
    """The clustering's first step, if that is a vectorizer of words."""
    first = fitted.first_step
    is_of_words = isinstance(first, CountVectorizer) and first.analyzer not in ("char", "char_wb")
    return first if is_of_words else None


def _analyzer(vectorizer: CountVectorizer | None, texts: list[str]) -> Analyzer:
    """The vectorizer's own terms, for the texts that it can split into words."""
    vocabulary = getattr(vectorizer, "vocabulary_", None)
    vectorizer = vectorizer or CountVectorizer(stop_words="english")
    analyze, stop_words = vectorizer.build_analyzer(), vectorizer.get_stop_words() or ()
    has_tokenizer = callable(vectorizer.analyzer) or vectorizer.tokenizer is not None
    others = set() if has_tokenizer else {text for text in texts if not has_plain_words(text)}
    find_words = WordFinder(others)

    def terms(text: str) -> list[str]:
        if text in others:
            return [word for word in find_words(text) if word not in stop_words]
        return [term for term in analyze(text) if vocabulary is None or term in vocabulary]

    return terms
