"""Pickles whose frames open under any version of pandas, as pandas' own do not."""

import io
import pickle

import pandas as pd


def build_frame(columns, index):
    """Stored pickles name this function."""
    return pd.DataFrame(
        {name: pd.Series(values, index, dtype) for name, (values, dtype) in columns.items()}
    )


def plain(column):
    if column.dtype.kind == "M":
        return column.to_numpy(), None
    values = [None if pd.isna(value) else value for value in column.tolist()]
    return values, None if column.dtype.kind == "O" else str(column.dtype)


class Pickler(pickle.Pickler):
    def reducer_override(self, value):
        if not isinstance(value, pd.DataFrame):
            return NotImplemented
        return build_frame, ({name: plain(value[name]) for name in value}, value.index.tolist())


def dumps(value):
    Pickler(file := io.BytesIO(), protocol=4).dump(value)
    return file.getvalue()
