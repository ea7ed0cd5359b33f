"""Whether one column of the user's table decides the clusters."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..._distances.centres import group_means, indicators
from ..._inputs.arrays import dense, is_sparse, shape_of, squared_lengths
from ..._inputs.columns import Column, read_columns, read_places
from ..._inputs.refusals import NestedCellError
from ..._inputs.repeats import expand_weights
from ..._inputs.roles import role_of
from ..._inputs.tables import take_rows, with_column_reordered
from ..._runtime.types import Points
from ..examination import Examination, Skipped

SAMPLE_ROWS = 3000
# The clusters follow a number if they explain this share of its variance.
FOLLOWS = 0.6
# A column outweighs the others if it makes this share of the distances within clusters.
OUTWEIGHS = 0.9
# The clusters restate a category if it explains this share of them, while they explain
# under the second share of the other columns, on average.
RESTATES, LITTLE_ELSE = 0.9, 0.15
MOST_LEVELS = 20


def _explained(values: Points, groups: NDArray) -> float:
    """The share of the variance of some columns that lies between groups."""
    sizes, means = np.bincount(groups), dense(group_means(values, groups))
    overall = ((sizes @ means) ** 2).sum() / len(groups)
    between = sizes @ squared_lengths(means) - overall
    total = squared_lengths(values).sum() - overall
    return float(between / total) if total > 0 else 0.0


def _levels(column: Column) -> NDArray:
    return np.where(column.missing, 0, column.as_category().values + 1)


def _as_matrix(column: Column) -> Points:
    if column.kind == "category":
        return indicators(_levels(column))
    first_present = column.values[column.missing.argmin()]
    values = np.nan_to_num(column.floats() - first_present, posinf=0, neginf=0)
    return values[:, None] / (np.abs(values).max() or 1)


def _influence(exam: Examination, rows: NDArray, place: int, groups: NDArray) -> float:
    """The share of the squared distances within groups that comes from one column.

    It is seen by shuffling that column within the groups, before any preprocessing.
    """
    space, metric = exam.fitted.space, exam.fitted.data.direct.metric
    order, shuffled = groups.argsort(kind="stable"), np.empty(len(rows), np.intp)
    shuffled[order] = np.lexsort((exam.rng("one_column").random(len(rows)), groups))
    table = take_rows(exam.fitted.X, rows)
    tables = table, with_column_reordered(table, place, shuffled)
    points = [metric.transform(space.scored(space.enter(X))) for X in tables]
    both = sparse.vstack(points, format="csr") if is_sparse(points[0]) else np.vstack(points)
    both = both if (placed := metric.coordinates(both)) is None else placed
    before, after = both[: len(rows)].astype(float), both[len(rows) :].astype(float)
    within = squared_lengths(before - before[shuffled]).sum()
    return float(squared_lengths(before - after).sum() / within) if within > 0 else 0.0


def check(exam: Examination) -> str | None:
    fitted, raw = exam.fitted, exam.fitted.X
    if is_sparse(raw) or len(shape_of(raw)) != 2 or not fitted.data.direct.kernel.sortable:
        raise Skipped("X is not a table of named or numbered columns")
    if not fitted.space.takes_new_rows:
        raise Skipped("the preprocessing cannot transform new rows")
    weights = fitted.weights.original * fitted.labeling.clustered
    rows = expand_weights(weights, SAMPLE_ROWS, exam.rng("one_column"))
    try:
        cells = read_columns(take_rows(raw, rows))
    except NestedCellError:  # which a step of the Pipeline has dealt with
        raise Skipped("X has a column of lists or records") from None
    columns = [fitted.wishes.meaning_of(column).column for column in cells]
    codes = fitted.labeling.codes[rows].astype(np.intp)
    explained = np.array([_explained(_as_matrix(column), codes) for column in columns])
    varied = np.array([len(np.unique(column.values)) > 1 for column in columns])
    if varied.sum() < 2:
        return None
    for place in np.argsort(-explained)[:3].tolist():
        column, levels = columns[place], _levels(columns[place])
        name, n_levels = f"column {column.name!r}", len(np.unique(levels))
        others = np.delete(explained, place)[np.delete(varied, place)]
        most_levels = MOST_LEVELS if column.categories is None else max(MOST_LEVELS, len(rows) / 20)
        is_restated = n_levels <= most_levels and _explained(indicators(codes), levels) >= RESTATES
        is_alone = is_restated and others.mean() < LITTLE_ELSE
        if is_alone and _influence(exam, rows, place, np.zeros_like(codes)) > 0:
            return (
                f"The clusters only restate {name}, and differ little in the others. Leave that "
                "column out or give it less weight, and cluster again."
            )
        if column.categories is None and explained[place] >= FOLLOWS:
            influence = _influence(exam, rows, place, codes)
            # Plain labels may come from any column, whichever ones are measured here.
            is_used = influence > 0 or fitted.labeller is None
            whole = fitted.wishes.meaning_of(read_places(raw, [place])[0]).column
            if is_used and role_of(whole) == "an identifier":
                return (
                    f"The clusters follow {name}, which looks like a running ID. Drop it, and "
                    "cluster again."
                )
            if influence >= OUTWEIGHS:
                return (
                    f"The clusters are slices of {name}, whose units outweigh all the other "
                    f"columns: it makes {min(influence, 1):.0%} of the distances. Scale the "
                    "columns, as with StandardScaler."
                )
    return None
