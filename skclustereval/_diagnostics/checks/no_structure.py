"""Whether the data has any clusters."""

import numpy as np

from ..._clusterers.pipelines import is_embedding, transform_step
from ..._distances.interface import PreparedData
from ..._metrics.result import SilhouetteResult
from ..._model.space import Space
from ..._runtime.wording import percent
from ..._search.empty_wins import DISTINCT_PER_CLUSTER, count_outliers
from ..._structure import evidence
from ..._structure.repeats import distinct_among, independent_sample
from ..examination import Examination, Skipped
from . import shape

# Clusters of this many rows, with this silhouette, are structure whatever the test says.
SMALLEST_GROUP, PLAINLY_APART = 4, 0.8


def _before_embedding(exam: Examination) -> tuple[PreparedData, str] | None:
    """The rows that enter a step such as UMAP or t-SNE, which draws clusters out of noise."""
    steps = exam.fitted.space.transformers
    if (embedding := next(filter(is_embedding, steps), None)) is None:
        return None
    X = exam.fitted.X
    for step in steps[: steps.index(embedding)]:
        X = transform_step(step, X)
    metric = getattr(embedding, "metric", None)
    metric = metric if metric in ("cosine", "manhattan", "precomputed") else "euclidean"
    return Space(metric).prepare(X, exam.fitted.weights), type(embedding).__name__


def _are_plainly_apart(result: SilhouetteResult) -> bool:
    """Noise scores this high only in one large cluster beside its tail, or in pairs of rows."""
    sizes, scores = result.cluster_sizes, np.nan_to_num(result.cluster_scores)
    others = (np.arange(len(sizes)) != sizes.argmax()) * sizes
    score_of_others = scores @ (others * (sizes >= SMALLEST_GROUP)) / others.sum()
    return min(result.score, score_of_others) >= PLAINLY_APART


def check(exam: Examination) -> str | None:
    fitted, labeling = exam.fitted, exam.fitted.labeling
    embedded = _before_embedding(exam)
    data, step = embedded or (fitted.data, None)
    only_outliers = count_outliers(labeling.sizes)
    bulk = labeling.codes == labeling.sizes.argmax() if only_outliers else None
    distinct, rng = distinct_among(data, bulk), exam.rng("no_structure")
    sample = independent_sample(data, distinct, evidence.SAMPLE_ROWS, rng).rows
    # The labels describe the data only if no embedding drew them, and they are not mere outliers.
    labels_count = not embedded and not only_outliers
    lists_repeats = len(distinct.rows) < DISTINCT_PER_CLUSTER * labeling.n_clusters
    scores_count = not lists_repeats or evidence.are_point_masses(distinct, sample)
    if labels_count and scores_count and _are_plainly_apart(fitted.silhouette):
        return None
    if len(sample) < 3 * evidence.FEWEST_ROWS:
        raise Skipped("there are too few distinct rows to tell")
    found = evidence.weigh_evidence(data, sample, rng, exam.threads)
    if found.is_clear or evidence.has_small_clusters(data, distinct.rows, rng, exam.threads):
        return None
    if labels_count and shape.has_gaps(exam):
        return None
    where = f" before {step}, which can draw clusters out of noise," if step else ""
    subject = "Apart from the outliers, the data" if only_outliers else "The data"
    return (
        f"{subject}{where} is not clearly easier to divide than data without clusters: a "
        f"partition breaks {percent(found.broken)} of the links between neighbours, against "
        f"{percent(found.broken_in_references)}. Treat it as one group (k=1), or try other "
        "features or scaling."
    )
