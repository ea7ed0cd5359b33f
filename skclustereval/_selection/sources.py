"""The three things that can stand for a clustering: a selector, a fitted clusterer, or labels."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from .._clusterers.dissimilarity import common_metric, takes_pairwise
from .._clusterers.held_out import SAME_ROWS, is_fitted
from .._clusterers.labelling import call, noise_labels
from .._clusterers.parameters import k_parameter
from .._clusterers.pipelines import Estimator, final_step, split, transformed
from .._distances.interface import MetricLike, MetricParams
from .._inputs.arrays import TableLike, VectorLike
from .._inputs.labels import check_length, read_labels
from .._inputs.refusals import USE_GOWER, advising
from .._inputs.tables import as_table, count_rows
from .._inputs.weights import read_weights
from .._metrics.clustering import Clustering, NoiseLabels, read_clustering
from .._metrics.rand import agreement
from .._metrics.scoring import score_all
from .._search.candidates import CandidateResult, tabulate
from .._search.criteria import Criterion
from .._search.fits import FitResult
from .._search.record import Record, Setup, prepare_scored
from .encoding import needs_encoding
from .training_data import TrainingData, is_selector, record_of

# A fitted selector or clusterer, a Pipeline that ends in one, or one label for each row.
Source = Estimator


def metric_for_table(X: TableLike, metric: MetricLike) -> MetricLike:
    """Where no clusterer says what "auto" means."""
    return metric if metric != "auto" else "gower" if needs_encoding(X) else "euclidean"


def labels_of(source: Source, X: TableLike, noise_label: Hashable) -> tuple[NDArray, NoiseLabels]:
    """The label of each row of X, and those that mean noise."""
    _, final = final_step(source)
    if is_selector(source):
        record = record_of(source)
        labels, noise = record.silhouette.labels, record.setup.noise
    elif not hasattr(final, "fit"):
        labels, noise = read_labels(source, "labels"), (noise_label,)
    elif isinstance(final, type) or not is_fitted(final):
        raise NotFittedError(f"{type(final).__name__} is not fitted. Fit it on X first.")
    elif hasattr(final, "labels_"):
        labels, noise = np.asarray(final.labels_), noise_labels([final], noise_label)
    elif hasattr(final, "predict"):
        labels, noise = np.asarray(call(source, "predict", X, {})), (noise_label,)
    else:
        raise TypeError(
            f"{type(final).__name__} is not a clusterer: it has neither labels_ nor predict."
        )
    check_length(count_rows(X), labels, "the clustering")
    return labels, noise


def training_data(
    source: Source,
    X: TableLike,
    metric: MetricLike = "auto",
    metric_params: MetricParams | None = None,
    sample_weight: VectorLike = None,
    noise_label: Hashable = -1,
    seed: int = 0,
    n_jobs: int | None = None,
) -> TrainingData:
    """Any source with its X. A clusterer or labels become a record of one candidate."""
    if is_selector(source):
        if metric != "auto" or metric_params is not None or sample_weight is not None:
            raise ValueError(
                "A selector is judged by the metric and weights of its own fit. To use others, "
                "pass its labels_ in its place."
            )
        return TrainingData(source, X, n_jobs)
    Z = X = as_table(X)
    labels, noise = labels_of(source, X, noise_label)
    weights, model = read_weights(sample_weight, len(labels)), None
    setup = Setup(noise=noise, n_scored="auto", seed=seed, weights=weights.given)
    if hasattr(final := final_step(source)[1], "fit"):
        head, model = split(source, set())[0], source
        Z = transformed(head, X, training=True)
        _check_training_rows(final, Z, labels)
        metric, metric_params = common_metric([source], X, metric, metric_params)
        setup = replace(setup, estimator=clone(final), shared_steps=head, k_name=k_parameter(final))
    setup = replace(
        setup, metric=metric_for_table(X, metric), metric_params=dict(metric_params or {})
    )
    with advising(gower=USE_GOWER):
        data = prepare_scored(Z, len(labels), setup.metric, setup.metric_params, weights)
    clustering = (
        Clustering(labels, weights, noise) if model else read_clustering(labels, data, noise_label)
    )
    if fault := clustering.fault():
        raise ValueError(fault)
    (estimate,) = score_all(data, [clustering], setup.options(n_jobs))
    only = CandidateResult({}, FitResult(), None, clustering, estimate)
    results = {"params": np.array([{}]), **tabulate([only], np.array([1]), None)}
    record = Record(
        replace(setup, noise=clustering.noise), results, clustering.codes[None], results["score"],
        Criterion.near, 0, model, estimate.result(data.metric),
    )  # fmt: skip
    return TrainingData(record, X, n_jobs, (Z, data))


def _check_training_rows(model: Estimator, Z: TableLike, labels: NDArray) -> None:
    if not hasattr(model, "predict") or takes_pairwise(model):
        return
    try:
        predicted = np.asarray(call(model, "predict", Z, {}))
    except (AssertionError, NotImplementedError):  # it needs more arguments, or cannot predict
        return
    if agreement(labels, predicted) < SAME_ROWS:
        raise ValueError(
            "X is not the training data: the clusterer predicts other labels for it. Pass the "
            "rows that it was fitted on, in the same order."
        )
