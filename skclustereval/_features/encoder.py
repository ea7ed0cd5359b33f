"""From a table, as its owner means it, to numbers that can be clustered."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import OneToOneFeatureMixin
from sklearn.utils.validation import check_is_fitted

from .._inputs.arrays import dense, is_sparse, to_host
from .._inputs.columns import check_table, read_places
from .._inputs.names import find_columns, fitted_names, remember_columns
from .._inputs.numbers import complete_floats, largest_magnitude, read_numbers, sparse_if_frame
from .._inputs.refusals import check_not_empty
from .._inputs.tables import as_table, column_names, count_rows, take_columns
from .._inputs.weights import read_weights
from .._runtime.notices import warn
from .._runtime.types import Points, TableLike, VectorLike
from .balance import fit_coding
from .by_name import NamedColumnsStep
from .coding import Coding
from .gaps import FEW_ROWS, check_not_lost
from .survey import Survey, survey
from .treatments import AS_GIVEN, summary, treatment_of
from .units import is_thin
from .wishes import Wishes, read_wishes


@dataclass(eq=False, repr=False)
class TableEncoder(NamedColumnsStep):
    """Turn a table into numbers whose Euclidean distances suit clustering.

    Each column's kind is decided from its values. Numbers are scaled, unless they share a
    unit as embeddings and coordinates do. Categories are one-hot encoded. Missing values are
    filled from similar rows. Identifiers, free text and constant columns are left out.

    New rows are matched by column name, and each column is read as it was in `fit`. The
    columns of an array are named by their numbers.

    Parameters
    ----------
    ignore : column name or list of them, default=()
        Columns to leave out.
    categorical : column name or list of them, default=()
        Columns whose values are labels, even if they are numbers.
    ordered : dict, default=None
        From a column's name to its levels, the lowest first.
    weights : dict, default=None
        From a column's name to a factor for its coordinates. A column that is named here, in
        `categorical` or in `ordered` is used even if it looks like an identifier.
    scale : "auto" or bool, default="auto"
        Whether to scale the numbers. "auto" does so unless they share a unit.

    Attributes
    ----------
    treatments_ : dict
        What was done with each column.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of str
        Their names, if X had any.

    Examples
    --------
    >>> import pandas as pd
    >>> from skclustereval import TableEncoder
    >>> table = pd.DataFrame(
    ...     {
    ...         "user_id": [1, 2, 3, 4],
    ...         "age": ["21", "?", "60", "64"],
    ...         "plan": ["pro", "free ", "free", "team"],
    ...     }
    ... )
    >>> encoder = TableEncoder().fit(table)
    >>> encoder.treatments_["user_id"]
    'left out: an identifier'
    >>> encoder.get_feature_names_out().tolist()
    ['age', 'plan_free', 'plan_pro', 'plan_team']
    """

    _: KW_ONLY
    ignore: Iterable[Hashable] = ()
    categorical: Iterable[Hashable] = ()
    ordered: Mapping[Hashable, Sequence] | None = None
    weights: Mapping[Hashable, float] | None = None
    scale: bool | str = "auto"

    def fit(self, X: TableLike, y: VectorLike = None, sample_weight: VectorLike = None) -> Self:
        """Decide how to read and encode each column.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            The table.
        y : ignored
            Present for scikit-learn's conventions.
        sample_weight : array-like of shape (n_samples,), default=None
            Row weights. Rows of weight 0, and rows with no value, take no part.

        Returns
        -------
        self
            The fitted encoder.
        """
        self._fit(_table(X), sample_weight)
        return self

    def fit_transform(
        self, X: TableLike, y: VectorLike = None, sample_weight: VectorLike = None
    ) -> Points:
        """Fit, and encode the same rows.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            The table.
        y : ignored
            Present for scikit-learn's conventions.
        sample_weight : array-like of shape (n_samples,), default=None
            Row weights.

        Returns
        -------
        ndarray or sparse matrix
            As from `transform`.
        """
        found = self._fit(X := _table(X), sample_weight)
        is_all_read = found is not None and len(found.rows) == count_rows(X)
        return self._encoded(X, found.values if found and is_all_read else None)

    def transform(self, X: TableLike) -> Points:
        """Encode rows.

        Parameters
        ----------
        X : array-like, sparse matrix or data frame
            Rows with the columns that are used, in any order if they have names.

        Returns
        -------
        ndarray or sparse matrix
            One row of finite numbers for each. Only wide rows that are mostly zeros stay sparse.
        """
        check_is_fitted(self)
        return self._encoded(_table(X))

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> NDArray:
        """Name the encoded columns: each by its source and, for a category, its level.

        Parameters
        ----------
        input_features : array-like of str, default=None
            The names of the columns that were fitted.

        Returns
        -------
        ndarray of str
            One name for each encoded column.
        """
        sources = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        if self._coding is None:
            return sources
        names: dict[str, None] = {}
        for code in self._coding.codes:
            source, levels = sources[code.reading.place], code.reading.levels
            wanted = [source]
            if code.reading.role == "category" and levels is not None:
                wanted = [f"{source}_{level}" for level in [*levels, "other"][: code.width]]
            for name in wanted:
                while name in names:
                    name += "_"
                names[name] = None
        return np.array(list(names), object)

    def _fit(self, X: TableLike, sample_weight: VectorLike) -> Survey | None:
        self.__dict__.pop("treatments_", None)
        check_not_empty(X)
        remember_columns(self, X)
        names, weights = column_names(X), read_weights(sample_weight, count_rows(X))
        if not (isinstance(self.scale, bool) or self.scale == "auto"):
            raise ValueError(f"scale must be 'auto', True or False, not {self.scale!r}.")
        wishes = read_wishes(vars(self), names)
        self._coding: Coding | None = None
        if wishes == Wishes() and self.scale is not True and _is_thin_numbers(X):
            self.treatments_: dict[Hashable, str] = dict.fromkeys(names, AS_GIVEN)
            return None
        if is_sparse(X) and is_thin(X):
            raise ValueError(
                "X is sparse and wide, like counts of words, and such rows are kept as they are. "
                "Use TableEncoder() without options, or pass X.toarray()."
            )
        found = survey(dense(X), weights.values, wishes)
        treatments = {place: f"left out: {why}" for place, why in found.left_out.items()}
        if not found.readings:
            told = summary({names[place]: treatments[place] for place in sorted(treatments)})
            n = np.count_nonzero(weights.values)
            raise ValueError(f"X has no column to cluster on, in {n} sample(s). {told}")
        factors = [wishes.weights.get(each.name, 1) for each in found.readings]
        self._coding = fit_coding(found, weights.take(found.rows), self.scale, factors)
        for code, values in zip(self._coding.codes, found.values, strict=True):
            place, are_minor = code.reading.place, self._coding.numbers_show_groups
            treatments[place] = treatment_of(code, values, are_minor, found.remarks.get(place))
        self.treatments_ = {}
        for place, name in enumerate(names):
            key = (name, place) if name in self.treatments_ else name
            self.treatments_[key] = treatments[place]
        return found

    def _places(self, X: TableLike) -> list[int]:
        if self._coding is None:
            return find_columns(self, X, range(self.n_features_in_))
        return find_columns(self, X, [code.reading.place for code in self._coding.codes])

    def _values(self, X: TableLike, coding: Coding) -> list[NDArray]:
        columns = read_places(dense(X), self._places(X))
        return [code.reading.values(each) for code, each in zip(coding.codes, columns, strict=True)]

    def _as_given(self, X: TableLike) -> Points | None:
        """Numbers that need no change, which are then not read column by column."""
        if self._coding is None:
            rows = read_numbers(used := take_columns(X, self._places(X))).rounded
            largest_magnitude(rows, used)
            return used if is_sparse(used) else rows
        if all(code.is_as_given for code in self._coding.codes):
            return complete_floats(dense(take_columns(X, self._places(X))))
        return None

    def _gaps(self, X: TableLike) -> list[NDArray]:
        if self._as_given(X := _table(X)) is not None or self._coding is None:
            return [np.zeros(count_rows(X), bool)]
        return [np.isnan(values) for values in self._values(X, self._coding)]

    def _encoded(self, X: TableLike, values: list[NDArray] | None = None) -> Points:
        if (rows := self._as_given(X)) is not None:
            return rows
        assert self._coding is not None
        if values is None:
            _check_new(self._coding, values := self._values(X, self._coding))
        return self._coding(values)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "treatments_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


def _table(X: TableLike) -> TableLike:
    X = as_table(sparse_if_frame(to_host(X)))
    check_table(X)
    return X


def _check_new(coding: Coding, values: list[NDArray]) -> None:
    readings = [code.reading for code in coding.codes]
    names, limits = [each.name for each in readings], [each.most_gaps for each in readings]
    check_not_lost(names, list(map(np.isnan, values)), limits)
    for code, own in zip(coding.codes, values, strict=True):
        has_every_level = code.reading.role == "category" and not code.has_others
        if has_every_level and len(own) > FEW_ROWS and (own < 0).all():
            warn(f"Column {code.reading.name!r} has none of its fitted levels in these rows.")


def _is_thin_numbers(X: TableLike) -> bool:
    rows = X if is_sparse(X) else complete_floats(X)
    return rows is not None and is_thin(rows)


def wishes_of(step: object) -> Wishes:
    """Of a fitted encoder. Any other step has none."""
    if not isinstance(step, TableEncoder):
        return Wishes()
    return read_wishes(vars(step), fitted_names(step) or list(range(step.n_features_in_)))
