"""The ordinary forms in which a user may hold the same data."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from scipy import sparse


def frame(X):
    return pd.DataFrame(X).add_prefix("x")


def mixed(X):
    """float32 beside bool and int8. The first column must hold flags, and the second counts."""
    return frame(X).astype("float32").astype({"x0": bool, "x1": "int8"})


def arrow(table):
    return pa.Table.from_pandas(table, preserve_index=False)


def polars(table):
    return pl.DataFrame({name: table[name].to_numpy() for name in table})


# Each takes a float64 array whose values float32 holds exactly.
NUMBERS = {
    "float64": np.array,
    "float32": lambda X: X.astype(np.float32),
    "list": np.ndarray.tolist,
    "csr_matrix": sparse.csr_matrix,
    "csc_array float32": lambda X: sparse.csc_array(X.astype(np.float32)),
    "pandas": pd.DataFrame,
    "pandas mixed": mixed,
    "pandas nullable": lambda X: frame(X).astype("Float32"),
    "pandas Arrow-backed": lambda X: arrow(mixed(X)).to_pandas(types_mapper=pd.ArrowDtype),
    "pandas sparse": lambda X: frame(X).astype(pd.SparseDtype(float, 0)),
    "polars float32": lambda X: polars(frame(X).astype("float32")),
    "polars mixed": lambda X: polars(mixed(X)),
    "Arrow float32": lambda X: arrow(frame(X).astype("float32")),
    "RecordBatch mixed": lambda X: arrow(mixed(X)).to_batches()[0],
}


def categorical(table):
    text = [name for name in table if table[name].dtype.kind in "OT"]
    return table.astype({name: "category" for name in text if not hasattr(table[name], "cat")})


def polars_table(table):
    """In polars, only an Enum has an order."""
    ordered = [name for name in table if getattr(table[name].dtype, "ordered", False)]
    return pl.from_pandas(table).with_columns(
        pl.col(name).cast(pl.String).cast(pl.Enum(list(table[name].cat.categories)))
        for name in ordered
    )


def views(table):
    """With string_view for text, as polars hands it to Arrow."""
    columns = arrow(table).columns
    return pa.table(
        [
            pa.array(each.to_pylist(), pa.string_view()) if is_text(each.type) else each
            for each in columns
        ],
        names=list(table),
    )


def is_text(kind):
    return pa.types.is_string(kind) or pa.types.is_large_string(kind)


def in_chunks(table):
    """Two chunks, whose dictionaries differ."""
    half = len(table) // 2
    parts = [arrow(categorical(part)) for part in (table[:half], table[half:])]
    return pa.concat_tables([parts[0], parts[-1].cast(parts[0].schema)])


# Each takes a pandas frame with numbers, text, dates and missing values.
TABLES = {
    "pandas": pd.DataFrame.copy,
    "pandas nullable": pd.DataFrame.convert_dtypes,
    "pandas categorical": categorical,
    "pandas Arrow-backed": lambda table: arrow(categorical(table)).to_pandas(
        types_mapper=pd.ArrowDtype
    ),
    "pandas views": lambda table: pd.DataFrame(
        {name: pd.arrays.ArrowExtensionArray(views(table)[name]) for name in table}
    ),
    "polars": polars_table,
    "polars categorical": lambda table: polars_table(categorical(table)),
    "Arrow": arrow,
    "Arrow dictionaries": in_chunks,
    "Arrow views": views,
    "Arrow from polars": lambda table: pa.table(polars_table(categorical(table))),
    "RecordBatch": lambda table: arrow(table).to_batches()[0],
}
