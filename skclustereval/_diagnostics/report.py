"""A diagnosis, and its text and notebook forms."""

from dataclasses import dataclass
from html import escape
from textwrap import fill

import numpy as np
from numpy.typing import NDArray

from .._runtime.html import literal
from .._runtime.stored import Stored
from .checks import CHECKS

INDEX_TITLES = {
    "silhouette": "Silhouette",
    "calinski_harabasz": "Calinski-Harabasz",
    "davies_bouldin": "Davies-Bouldin",
    "inertia": "Inertia",
    "gap": "Gap statistic",
}


@dataclass(frozen=True)
class Finding(Stored):
    """One reason to doubt a clustering.

    Attributes
    ----------
    code : str
        "one_column", "no_structure", "tiny_cluster", "shape", "finer_structure",
        "range_edge", "near_tie", "weak_cluster" or "unstable".
    message : str
        What was seen, with the figures, and what to try next.

    Examples
    --------
    >>> from skclustereval import Finding
    >>> print(Finding("near_tie", "k=3 scores about as well."))
    near_tie: k=3 scores about as well.
    """

    code: str
    message: str

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis(Stored):
    """What `diagnose` found. Print it, or show it in a notebook.

    Attributes
    ----------
    verdict : str
        One line on whether to trust the clusters.
    summary : str
        The winner and its score.
    findings : list of Finding
        Reasons for doubt, the gravest first. Empty if there are none.
    indices : dict of ndarray
        Second opinions, with one entry a candidate, ready for `pandas.DataFrame`:
        `k`, `silhouette`, `calinski_harabasz`, `davies_bouldin` (lower is better),
        `inertia`, `gap` and `gap_stderr`. NaN where one could not be computed.
    favoured : dict of int
        The number of clusters that each index favours: for `inertia` its elbow, and
        for `gap` possibly 1. Empty if only one number was tried.
    cluster_stability : ndarray of shape (n_clusters,)
        Each cluster's mean Jaccard similarity to its best match under resampling,
        in the order of the selector's `silhouette_.clusters`. NaN if skipped.
    skipped : dict of str
        Each check that could not apply, and why.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from skclustereval import SilhouetteKSelector, diagnose
    >>> X, _ = make_blobs(150, n_features=5, centers=3, random_state=0)
    >>> selector = SilhouetteKSelector(k_values=range(2, 6), random_state=0).fit(X)
    >>> diagnosis = diagnose(selector, X, random_state=0)
    >>> diagnosis.findings, diagnosis.favoured["gap"], diagnosis.cluster_stability
    ([], 3, array([1., 1., 1.]))
    """

    summary: str
    findings: list[Finding]
    indices: dict[str, NDArray]
    favoured: dict[str, int]
    cluster_stability: NDArray
    skipped: dict[str, str]

    @property
    def verdict(self) -> str:
        return CHECKS[self.findings[0].code].verdict if self.findings else "No findings."

    def _notes(self) -> list[str]:
        notes = []
        if self.favoured:
            opinions = (f"{INDEX_TITLES[name]} {k}" for name, k in self.favoured.items())
            notes.append(f"Number of clusters favoured: {', '.join(opinions)}.")
        if len(known := self.cluster_stability[np.isfinite(self.cluster_stability)]):
            span = f"{known.min():.2f} to {known.max():.2f}"
            notes.append(f"Cluster stability (mean Jaccard): {span}.")
        return notes + [f"Skipped {name}: {why}." for name, why in self.skipped.items()]

    def __repr__(self) -> str:
        findings = [f"- {finding}" for finding in self.findings]
        lines = [self.verdict, self.summary, *findings, *self._notes()]
        return "\n".join(fill(line, 88, subsequent_indent="  ") for line in lines)

    def _repr_html_(self) -> str:
        items = "".join(
            f"<li><code>{escape(finding.code)}</code>: {escape(finding.message)}</li>"
            for finding in self.findings
        )
        notes = "<br>".join(map(escape, self._notes()))
        head = f"<p><strong>{escape(self.verdict)}</strong><br>{escape(self.summary)}</p>"
        return literal(f"{head}<ul>{items}</ul><p>{notes}</p>")
