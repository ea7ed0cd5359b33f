"""A small table of three groups, and the ways in which it is saved and read again."""

import io

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist

from skclustereval import TableEncoder


def customers(n=150, seed=0):
    rng, groups = np.random.default_rng(seed), np.arange(n) % 3
    days = pd.to_timedelta(rng.integers(200, size=n) + 400 * groups, "D")
    table = pd.DataFrame(
        {
            "customer_id": 1000 + rng.permutation(n),
            "plan": np.array(["basic", "plus", "pro"])[groups],
            "income": rng.normal(30_000 + 25_000 * groups, 3000).round(2),
            "age": rng.normal(np.array([25, 60, 42])[groups], 3).round().astype(int),
            "joined": pd.Timestamp("2020-01-01") + days,
            "active": rng.random(n) < 0.6,
        }
    )
    return table, groups


def read(text, **options):
    return pd.read_csv(io.StringIO(text), **options)


def through_csv(table):
    return read(table.to_csv(index=False))


def distances(table, **options):
    return pdist(TableEncoder(**options).fit_transform(table))
