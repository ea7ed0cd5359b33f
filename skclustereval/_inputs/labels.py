"""Reading labels of any type, and numbering them."""

from collections.abc import Hashable

import numpy as np
from numpy.typing import NDArray

from .._runtime.types import VectorLike
from .arrays import is_missing
from .series import read_vector


def read_labels(labels: VectorLike, name: str) -> NDArray:
    """Labels as a 1-D array, in which 1 and "1" stay different."""
    given = read_vector(labels)
    if isinstance(given, np.ma.MaskedArray) and given.mask.any():
        given = np.where(given.mask, np.array(None), given.data.astype(object))
    try:
        array = np.asarray(given)
    except ValueError:
        raise ValueError(f"{name} must hold one label for each row, not lists of rows.") from None
    if array.dtype.kind in "US" and not hasattr(given, "dtype"):
        cells = np.array(given, object)
        if not all(issubclass(kind, str) for kind in set(map(type, cells.flat))):
            array = cells
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        got = f"has shape {array.shape}" if array.ndim else f"is {labels!r}"
        raise ValueError(f"{name} must hold one label for each row, but {got}.")
    return array


def check_length(n: int, labels: NDArray, name: str, other: str = "X") -> None:
    if len(labels) != n:
        raise ValueError(
            f"{other} has {n} rows but {name} has {len(labels)}: inconsistent numbers "
            "of samples. Pass one label for each row."
        )


def factorize(values: NDArray) -> tuple[NDArray, NDArray]:
    """The distinct values, in order, and each row's place among them (-1: missing)."""
    kind = values.dtype.kind
    if kind == "f" and len(values) and float(np.abs(values).max()) < 2**31:
        whole = values.astype(np.intp)
        if (whole == values).all():
            distinct, codes = factorize(whole)
            return distinct.astype(values.dtype), codes
    if kind in "biu" and len(values):
        low, high = int(values.min()), int(values.max())
        if high - low <= 4 * len(values) and high < 2**63:
            return _by_table(values, low, high)
    if kind in "OUST":
        return _by_hashing(values)
    distinct, codes = np.unique(values, return_inverse=True)
    present = int((distinct == distinct).sum())  # NaN and NaT sort last
    codes[codes >= present] = -1
    return distinct[:present], codes


def _by_table(values: NDArray, low: int, high: int) -> tuple[NDArray, NDArray]:
    offsets = values.astype(np.intp, copy=False)
    if low:
        offsets = offsets - low
    seen = np.zeros(high - low + 1, bool)
    seen[offsets] = True
    distinct = seen.nonzero()[0]
    codes = offsets if len(distinct) == len(seen) else (seen.cumsum() - 1).take(offsets)
    return (distinct + low).astype(values.dtype), codes


def _by_hashing(values: NDArray) -> tuple[NDArray, NDArray]:
    items = values.tolist()
    try:
        places = dict.fromkeys(items, -1)
    except TypeError as error:
        raise TypeError(f"Labels must be single values such as numbers or text: {error}") from None
    distinct = [value for value in places if not is_missing(value)]
    try:
        distinct.sort()
    except TypeError:
        distinct.sort(key=lambda value: (type(value).__name__, str(value)))
    places.update(zip(distinct, range(len(distinct)), strict=True))
    codes = np.fromiter(map(places.__getitem__, items), np.intp, len(items))
    return np.fromiter(distinct, object, len(distinct)).astype(values.dtype), codes


def encode(values: NDArray, name: str) -> tuple[NDArray, NDArray]:
    """As `factorize`, for labels of which none may be missing."""
    distinct, codes = factorize(values)
    if len(codes) and codes.min() < 0:
        raise ValueError(
            f"{name} has a missing value in row {codes.argmin()}. Give every row a "
            "label, such as -1 for noise, or drop the row."
        )
    return distinct, codes


def set_aside(distinct: NDArray, codes: NDArray, value: Hashable) -> tuple[NDArray, NDArray]:
    """Give the rows labelled `value` the code -1, and renumber the rest."""
    if np.ndim(value):  # type: ignore[arg-type]
        raise TypeError(f"A label to set aside must be a single value, not {value!r}.")
    if is_missing(value) or value not in (listed := distinct.tolist()):
        return distinct, codes
    place = listed.index(value)
    return np.delete(distinct, place), np.where(codes == place, -1, codes - (codes > place))


def members_of(codes: NDArray, count: int) -> list[NDArray]:
    """The rows of each of `count` groups, which are numbered from 0."""
    order = codes.astype(np.min_scalar_type(count), copy=False).argsort(kind="stable")
    return np.split(order, np.bincount(codes, minlength=count).cumsum()[:-1])


def compact_dtype(low: int, high: int) -> np.dtype:
    """The smallest signed integer type that holds -1, `low` and `high + 1`."""
    return np.min_scalar_type(max(min(low, -high - 2, -1), -(2**63)))
