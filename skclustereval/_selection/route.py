"""All that the assigner needs of a clustering's estimator: its steps, and its `predict`."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from .._clusterers.labelling import call
from .._clusterers.pipelines import Estimator, Params, final_step, split, transformed
from .._inputs.arrays import TableLike
from .._inputs.tables import as_table
from .._search.record import Setup
from .prediction import remembered_params, renamed
from .training_data import is_selector, record_of


@dataclass(frozen=True)
class Route:
    """New rows pass the `outer` steps. From there they go to the scored space, and to `model`."""

    outer: Estimator = None
    shared_steps: Estimator = None
    score_on: Estimator | Callable | None = None
    model: Estimator = None  # None where nothing predicts
    predict_params: Params = field(default_factory=dict)
    renaming: dict[int, int] | None = None

    @classmethod
    def of(cls, source: Estimator) -> "Route":
        """Of a fitted selector, clusterer or Pipeline. Labels, or None, give an empty route."""
        outer, final = split(source, set())[0], final_step(source)[1]
        predicts = hasattr(source, "predict")
        if not is_selector(final):
            return cls(outer, model=final if predicts else None)
        record = record_of(final)
        steps = outer, record.setup.shared_steps, record.setup.score_on
        if not predicts:
            return cls(*steps)
        params = remembered_params(record, "predict")
        return cls(*steps, record.best_estimator, params, record.renaming)

    def scored(self, X: TableLike) -> TableLike:
        X = as_table(transformed(self.outer, X))
        return Setup(score_on=self.score_on).scored(X, transformed(self.shared_steps, X))

    def predict(self, X: TableLike) -> NDArray:
        X = as_table(transformed(self.outer, X))
        labels = np.asarray(call(self.model, "predict", X, self.predict_params))
        return renamed(labels, self.renaming)
