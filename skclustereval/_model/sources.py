"""Reading the three things that can stand for a clustering: a selector, a clusterer, or labels."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import NotFittedError

from .._clusterers.dissimilarity import common_metric, takes_pairwise
from .._clusterers.held_out import SAME_ROWS, is_fitted
from .._clusterers.labelling import noise_labels
from .._clusterers.pipelines import final_step, leading_steps, without_search
from .._inputs.labels import check_length, read_labels
from .._inputs.names import fitted_names
from .._inputs.sampling import random_rows
from .._inputs.tables import as_table, column_names, count_rows, is_frame, select_columns
from .._inputs.weights import read_weights
from .._metrics.labeling import Labeling, with_gaps_as_noise
from .._metrics.rand import agreement
from .._metrics.scoring import ScoringOptions
from .._metrics.widths import measure
from .._runtime.types import Estimator, MetricLike, NoiseLabels, Params, TableLike, VectorLike
from .default_space import default_space
from .fitted import FittedClustering
from .labeller import Labeller
from .record import Record, record_of
from .space import Space

# A fitted selector or clusterer, a Pipeline or search that ends in one, or a label for each row.
ClusteringLike = Estimator | VectorLike
# Rows whose scores show that X is the training data, where its checksum cannot.
RESCORED_ROWS = 256


def read_clustering(
    clustering: ClusteringLike,
    X: TableLike | None,
    *,
    metric: MetricLike = "auto",
    metric_params: Params | None = None,
    sample_weight: VectorLike = None,
    noise_label: Hashable = -1,
    seed: int = 0,
    n_jobs: int | None = None,
    may_be_rounded: bool = False,
) -> FittedClustering:
    """With the very table that it was made from, so that its rows can be measured.

    X may be None for a selector, which keeps its scores.
    """
    if X is None and not record_of(without_search(clustering)):
        raise TypeError("Pass X, the rows that were clustered. Only a selector keeps its scores.")
    table = [] if X is None else as_table(X)
    fitted = read_labelled_rows(clustering, table, sample_weight, noise_label)
    if fitted.record is not None:
        if metric != "auto" or metric_params is not None or sample_weight is not None:
            raise ValueError(
                "A selector is judged by the metric and weights of its own fit. To use others, "
                "pass its labels_ in its place."
            )
        fitted.scoring = replace(fitted.scoring, n_jobs=n_jobs)
        names = fitted.columns if fitted.space.outer is None and is_frame(fitted.X) else None
        if names and set(names) <= set(column_names(fitted.X)) and names != column_names(fitted.X):
            fitted.X = select_columns(fitted.X, names)  # such as without a column of the labels
        # A Pipeline's transform may round otherwise than its fit_transform did.
        may_be_rounded |= fitted.space.outer is not None or not fitted.record.checksums.is_reliable
        if X is not None and not _is_training_data(fitted, fitted.record, may_be_rounded):
            raise ValueError(
                f"X is not the training data. Pass the same {fitted.n} rows, in the same order, "
                "that the selector was fitted on. Any steps before it must repeat their output."
            )
        return fitted
    check_length(count_rows(fitted.X), fitted.labeling.labels, "the clustering")
    if fitted.labeller is not None:
        if not _predicts_its_labels(fitted, fitted.labeller):
            raise ValueError(
                "X is not the training data: the clusterer predicts other labels for it. Pass the "
                "rows that it was fitted on, in the same order."
            )
        model = fitted.labeller.model
        metric, metric_params = common_metric([model], fitted.X, metric, metric_params)
        fitted.space = replace(fitted.space, metric=metric, metric_params=dict(metric_params or {}))
    else:
        fitted.space = default_space(fitted.X, fitted.labeling, metric, dict(metric_params or {}))
    fitted.scoring = replace(fitted.scoring, random_state=seed, n_jobs=n_jobs)
    if fitted.labeller is None:
        fitted.labeling = with_gaps_as_noise(fitted.labeling, fitted.data)
    return fitted


def read_labelled_rows(
    clustering: ClusteringLike, X: TableLike, sample_weight: VectorLike, noise_label: Hashable
) -> FittedClustering:
    """With any table of its rows. That may have other columns, and so is not to be measured."""
    clustering = without_search(clustering)
    space, scoring, labeller = Space(), ScoringOptions(n_scored="auto"), None
    noise: NoiseLabels = (noise_label,)
    if record := record_of(clustering):
        space = replace(record.space, outer=leading_steps(clustering))
        labels, noise = record.silhouette.labels, record.noise
        scoring, labeller = record.scoring, record.labeller
        sample_weight = record.weights if sample_weight is None else sample_weight
    elif hasattr(final_step(clustering), "fit"):
        space, labeller = Space(steps=leading_steps(clustering)), Labeller(clustering)
        labels, noise = _labels_of(labeller, X), noise_labels([clustering], noise_label)
    else:
        labels = read_labels(clustering, "labels")
    return FittedClustering(
        X=X,
        space=space,
        labeling=Labeling(labels, read_weights(sample_weight, len(labels)), noise),
        labeller=labeller,
        record=record,
        columns=fitted_names(final_step(clustering)),
        scoring=scoring,
    )


def read_selector(selector: Estimator) -> Record:
    """For what needs the candidates of a search, and no rows."""
    if record := record_of(without_search(selector)):
        return record
    raise TypeError(
        "Expected a SilhouetteKSelector, SilhouetteSearch or AutoClusterer, or a Pipeline that "
        f"ends in one, but got {type(final_step(selector)).__name__}."
    )


def _labels_of(labeller: Labeller, X: TableLike) -> NDArray:
    clusterer = final_step(labeller.model)
    name = getattr(clusterer, "__name__", type(clusterer).__name__)
    if isinstance(clusterer, type) or not is_fitted(clusterer):
        raise NotFittedError(f"{name} is not fitted. Fit it on X first.")
    if hasattr(clusterer, "labels_"):
        return np.asarray(clusterer.labels_)
    if not hasattr(clusterer, "predict"):
        raise TypeError(f"{name} is not a clusterer: it has neither labels_ nor predict.")
    return labeller.predict(X)


def _is_training_data(fitted: FittedClustering, record: Record, may_be_rounded: bool) -> bool:
    """By its checksum, or else by the distances and the predictions of some rows."""
    if record.was_fitted_on(fitted.entered):
        return True
    if not may_be_rounded or count_rows(fitted.entered) != fitted.n:
        return False
    stored = record.silhouette
    scored = np.isfinite(stored.separation).nonzero()[0]
    rows = scored[random_rows(len(scored), RESCORED_ROWS)]
    (again,) = measure(fitted.data, [fitted.labeling], rows, fitted.scoring.n_jobs)
    separation = np.ldexp(again.b, fitted.data.metric.exponent)
    is_alike = np.allclose(again.s, stored.samples[rows], rtol=0, atol=1e-4)
    is_as_large = np.allclose(separation, stored.separation[rows], rtol=1e-3, atol=0)
    return is_alike and is_as_large and _predicts_its_labels(fitted, record.labeller)


def _predicts_its_labels(fitted: FittedClustering, labeller: Labeller) -> bool:
    """True also where it cannot predict. Rows that it calls noise do not count."""
    clusterer, rows = final_step(labeller.model), fitted.labeling.codes >= 0
    if not labeller.can_predict or takes_pairwise(clusterer) or not rows.any():
        return True
    try:
        predicted = labeller.predict(fitted.entered)
    except AssertionError, NotImplementedError, TypeError:  # it needs more arguments
        return True
    return agreement(fitted.labeling.labels[rows], predicted[rows]) >= SAME_ROWS
