"""The pickled state of selectors and assigners: its format, and the migration from earlier ones.

Format 1 (version 0.1) kept a fit in loose private attributes. Format 2 keeps the record
as plain dicts, so that a pickle names none of the classes that hold it. In format 3 an
assigner keeps a route in place of its whole source, and a record has its columns' checksums,
AutoClusterer's `k_values`, and whether the default clusterer folds repeated rows.
"""

from dataclasses import replace
from inspect import signature
from typing import Any

import numpy as np
from sklearn.cluster import KMeans

from .._clusterers.parameters import k_parameter
from .._clusterers.pipelines import varying_names
from .._distances.table import metric_name
from .._search.candidates import param_columns
from .._search.criteria import Criterion
from .._search.record import Record, Setup
from .route import Route

FORMAT = 3
State = dict[str, Any]


def pack(state: State) -> State:
    state = {**state, "_format": FORMAT}
    if (record := state.get("record_")) is not None:
        state["record_"] = {**vars(record), "setup": dict(vars(record.setup))}
    return state


def unpack(state: State, selector: type) -> State:
    state = dict(state)
    if (version := _pop_format(state)) == 1:
        return _from_format_1(state, selector)
    if (record := state.get("record_")) is not None:
        setup = Setup(**{"folds_repeats": False, **record["setup"]})
        if version == 2 and setup.estimator == "portfolio" and state["k_values"] is not None:
            setup = replace(setup, grid=[{"n_clusters": int(k)} for k in state["k_values"]])
        state["record_"] = Record(**{**record, "setup": setup})
    return state


def pack_assigner(state: State) -> State:
    state = {name: value for name, value in state.items() if name != "_data"}
    if "_route" in state:
        state["_route"] = dict(vars(state["_route"]))
    return {**state, "_format": FORMAT}


def unpack_assigner(state: State) -> State:
    state = dict(state)
    _pop_format(state)
    if "source_" in state:  # format 2
        state["_route"] = Route.of(state.pop("source_"))
    elif "_route" in state:
        state["_route"] = Route(**state["_route"])
    return state


def _pop_format(state: State) -> int:
    if (version := state.pop("_format", 1)) > FORMAT:
        raise ValueError(
            "This estimator was stored by a later version of skclustereval. Upgrade to open it."
        )
    return version


def _from_format_1(state: State, selector: type) -> State:
    for name, parameter in signature(selector).parameters.items():
        state.setdefault(name, parameter.default)
    private = "fitted_seed fingerprint exhaustive head view fit_params weights near_ties renaming"
    old = {name: state.pop(f"_{name}", None) for name in private.split()}
    if isinstance(ks := state.get("k_values"), tuple):  # two values are now refused as a tuple
        state["k_values"] = list(ks) if len(ks) == 2 else ks
    if "labels_" not in state:
        return state
    results, best, grid = state["results_"], state["best_index_"], list(state["results_"]["params"])
    results |= {"passed_over": np.full(len(grid), None), **param_columns(grid)}
    is_auto = "algorithm_" in state
    estimator = (
        None if is_auto else KMeans(n_init=10) if state["estimator"] is None else state["estimator"]
    )
    k_name = next(iter(grid[0])) if "k" in results else k_parameter(state["best_estimator_"])
    setup = Setup(
        estimator=estimator,
        varying=frozenset(varying_names(grid)),
        k_name=None if is_auto else k_name,
        shared_steps=old["head"],
        score_on=old["view"],
        metric=state["metric_"],
        metric_params=state["metric_params_"],
        noise=(state.get("noise_label", -1),),
        average=state.get("average", "micro"),
        n_scored=state.get("n_scored", 5000 if state["silhouette_"].stderr else None),
        seed=old["fitted_seed"] or 0,
        fit_params=old["fit_params"],
        weights=old["weights"],
    )
    state["silhouette_"] = replace(state["silhouette_"], metric=metric_name(setup.metric))
    state["record_"] = Record(
        setup, results, state["candidate_labels_"], results["score"], Criterion.near, best,
        state["best_estimator_"], state["silhouette_"], old["renaming"], bool(old["exhaustive"]),
        old["fingerprint"], strict=False, levels=(best,) if is_auto else (),
    )  # fmt: skip
    if is_auto:
        state |= {"levels_": np.array([best]), "preprocessing_": {}}
    return state
