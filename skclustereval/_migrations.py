"""Opening what earlier releases pickled.

Format 1 (version 0.1) kept a selector's fit in loose private attributes, and format 2 (version
0.2) in two dicts. Both named each class by its module.
"""

import sys
from dataclasses import fields, replace
from importlib import import_module
from types import ModuleType
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.cluster import HDBSCAN
from sklearn.pipeline import Pipeline

from ._auto.portfolio import PortfolioRecipe
from ._clusterers.parameters import k_parameter
from ._clusterers.pipelines import leading_steps, varying_names
from ._description.profile_report import ClusterProfile
from ._distances.nearest import nearest_rows
from ._distances.table import metric_name, prepare
from ._inputs.columns import read_columns
from ._inputs.fingerprint import Checksums
from ._inputs.numbers import from_columns
from ._metrics.scoring import ScoringOptions
from ._model.assigner import ClusterAssigner
from ._model.labeller import Labeller
from ._model.novelty import Novelty
from ._model.recipe import Recipe
from ._model.record import Record, record_of
from ._model.space import Space
from ._model.voting import NearestRows
from ._runtime.stored import State, Stored, from_format_2
from ._runtime.types import TableLike
from ._search.candidates import param_columns
from ._search.estimators import EstimatorRecipe
from ._search.kmeans import KMeansRecipe
from ._selection.base import BaseSelector
from ._structure.coordinates import Projection


class FilledHDBSCAN(Stored, HDBSCAN):
    """Version 0.1's HDBSCAN, which gives a noise row the cluster of its nearest clustered row."""

    def fit(self, X: TableLike, y: None = None) -> Self:
        labels = super().fit(X).labels_
        noise, clustered = (labels < 0).nonzero()[0], (labels >= 0).nonzero()[0]
        if len(noise) and len(clustered):
            _, nearest = nearest_rows(prepare(X), noise, clustered, 1)
            labels[noise] = labels[nearest[:, 0]]
        return self


class EncoderOfFormat2(Stored, TransformerMixin, BaseEstimator):
    """Version 0.2's encoder, with the scikit-learn Pipeline that it fitted for each column."""

    # Each column's place, any categories, whether those have no order, and its Pipeline.
    steps_: list[tuple[int, NDArray | None, bool, Pipeline]]
    category_weight_: float

    def fit(self, X: TableLike, y: None = None) -> Self:
        raise TypeError("This encoder was stored by version 0.2. Fit a TableEncoder in its place.")

    def transform(self, X: TableLike) -> NDArray:
        columns, blocks = read_columns(X), []
        for place, categories, nominal, transformer in self.steps_:
            if categories is None:
                column = columns[place]
                is_empty = column.missing.all()  # and then it may have any type
                values = column.floats() if is_empty else from_columns([column]).rounded[:, 0]
            elif nominal:
                values = np.nan_to_num(columns[place].codes_among(categories), nan=-2)
            else:
                values = columns[place].codes_among(categories)
                values[values < 0] = np.nan
            block = transformer.transform(values[:, None])
            blocks.append(block * self.category_weight_ if nominal else block)
        return np.hstack(blocks)

    def forget_rare_levels(self) -> None:
        """Drop the names of the categories that have no column of their own."""
        for _, categories, nominal, transformer in self.steps_:
            if nominal and (rare := transformer[0].infrequent_categories_[0]) is not None:
                assert categories is not None
                categories[rare[rare >= 0].astype(np.intp)] = None


# The modules that pickles name and that are gone, and where their classes are now.
_MOVED = {
    "_clusterers.filled": "_migrations",
    "_clusterers.medians": "_algorithms.medians",
    "_diagnostics.profile_report": "_description.profile_report",
    "_search.portfolio": "_auto.model",
    "_selection.assigner": "_model.assigner",
    "_selection.auto": "_auto.clusterer",
    "_structure.voting": "_model.voting",
}
for _old, _new in _MOVED.items():
    sys.modules[f"skclustereval.{_old}"] = import_module(f"skclustereval.{_new}")
sys.modules["skclustereval._selection.encoding"] = _encoding = ModuleType("encoding")
vars(_encoding)["TableEncoder"] = EncoderOfFormat2


@from_format_2.register
def _projection(blank: Projection, state: State) -> State:
    is_wide = len(state["middle"]) > 50
    return state | {"dtype": np.dtype(np.float32 if is_wide else np.float64)}


@from_format_2.register
def _profile(blank: ClusterProfile, state: State) -> State:
    count = len(state["table"]["effect"])
    added = {"known": np.ones(count), "beyond": np.full(count, None)}
    return state | {"table": state["table"] | added}


@from_format_2.register
def _assigner(blank: ClusterAssigner, state: State) -> State:
    if "rows_" not in state:
        return state
    source, space, labeller = state.pop("source_"), Space(), None
    if record := record_of(source):
        space, labeller = replace(record.space, outer=leading_steps(source)), record.labeller
    elif source is not None:
        space, labeller = Space(steps=leading_steps(source)), Labeller(source)
    space = replace(space, metric=state["metric_"], metric_params=_metric_params(state))
    weights, codes = state.pop("_weights"), state.pop("_codes")
    state["_stored"] = NearestRows(state["rows_"], weights, codes, space, voters=5)
    state["_labeller"] = labeller if labeller and labeller.can_predict else None
    state["_novelty"] = Novelty(state.pop("_usual"), state.pop("_bar"), follows_model=False)
    return state


@from_format_2.register
def _selector(blank: BaseSelector, state: State) -> State:
    state = {each.name: each.default for each in fields(cast(Any, blank))} | state
    state.pop("_format", None)
    if isinstance(ks := state.get("k_values"), tuple) and len(ks) == 2:  # which is now refused
        state["k_values"] = list(ks)
    if "labels_" in state:
        old = state.pop("record_") if "record_" in state else _record_of_format_1(state)
        state["_record"] = _record(state, old, old["setup"])
    return state


def _metric_params(state: State) -> State:
    """Gower's distance compared all text as it was written."""
    is_gower = isinstance(state["metric_"], str) and metric_name(state["metric_"]) == "gower"
    return state["metric_params_"] | ({"parse": False} if is_gower else {})


def _record(state: State, old: State, setup: State) -> Record:
    """From the public attributes, and format 2's two dicts."""
    model, estimator = state["best_estimator_"], setup["estimator"]
    recipe: Recipe = KMeansRecipe()
    if "algorithm_" in state:
        ks = None if state["k_values"] is None else sorted(map(int, state["k_values"]))
        recipe = PortfolioRecipe(state["metric_"], ks)
    elif estimator != "kmeans":
        recipe = EstimatorRecipe(estimator, setup["k_name"], setup["varying"], setup["fit_params"])
    metric = state["metric_"], _metric_params(state)
    return Record(
        recipe=recipe,
        space=Space(*metric, setup["shared_steps"], setup["score_on"]),
        scoring=ScoringOptions(setup["average"], setup["n_scored"], setup["seed"]),
        noise=setup["noise"],
        weights=setup["weights"],
        checksums=Checksums(old["fingerprint"], old.get("contents"), is_reliable=old["strict"]),
        results=state["results_"],
        candidate_labels=state["candidate_labels_"],
        values=old["values"],
        near=None if "algorithm_" in state else old["near"],
        best_index=state["best_index_"],
        silhouette=state["silhouette_"],
        labeller=Labeller(model, recipe.call_params(model), old["renaming"]),
        levels=tuple(map(int, state.get("levels_", ()))),
        reason=old.get("reason", ""),
        follows_gaps="set apart by gaps" in old.get("reason", ""),
    )


def _record_of_format_1(state: State) -> State:
    """Format 2's dicts. The state loses its private attributes, and gains the public ones."""
    private = "fitted_seed fingerprint exhaustive head view fit_params weights near_ties renaming"
    old = {name: state.pop(f"_{name}", None) for name in private.split()}
    results, grid = state["results_"], list(state["results_"]["params"])
    results |= {"passed_over": np.full(len(grid), None), **param_columns(grid)}
    state["silhouette_"] = replace(state["silhouette_"], metric=metric_name(state["metric_"]))
    if "algorithm_" in state:
        state |= {"levels_": np.array([state["best_index_"]]), "preprocessing_": {}}
    setup = {
        "estimator": "kmeans" if state.get("estimator") is None else state["estimator"],
        "varying": frozenset(varying_names(grid)),
        "k_name": next(iter(grid[0])) if "k" in results else k_parameter(state["best_estimator_"]),
        "shared_steps": old["head"],
        "score_on": old["view"],
        "noise": (state.get("noise_label", -1),),
        "average": state.get("average", "micro"),
        "n_scored": state.get("n_scored", 5000 if state["silhouette_"].stderr else None),
        "seed": old["fitted_seed"] or 0,
        "fit_params": old["fit_params"] or {},
        "weights": old["weights"],
    }
    return old | {"setup": setup, "values": results["score"], "near": 0.015, "strict": False}
