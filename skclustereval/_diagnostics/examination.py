"""What every check is given, and the work that checks share."""

import zlib
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._auto.portfolio import Portfolio
from .._auto.rule import Choice, PortfolioRule, run_portfolio
from .._distances.table import prepare_points
from .._metrics.contingency import Known, Table, cross_tabulate
from .._metrics.labeling import Labeling
from .._model.fitted import FittedClustering
from .._model.recipe import FitInputs
from .._model.record import Record
from .._runtime.workers import count_threads
from .._structure.coordinates import coordinates
from .._structure.repeats import distinct_among, independent_sample

PORTFOLIO_ROWS, FEWEST_ROWS = 3000, 20
MOST_LISTED = 5


class Skipped(Exception):
    """A check cannot apply; the message says why."""


class Alternative(NamedTuple):
    """What AutoClusterer's rule makes of a sample of the rows, beside the winner."""

    rows: NDArray
    rule: PortfolioRule
    choice: Choice
    winner: Labeling


class Examination:
    def __init__(self, fitted: FittedClustering, seed: int, n_jobs: int | None) -> None:
        self.fitted, self.seed, self.n_jobs = fitted, seed, n_jobs
        self.threads = count_threads(n_jobs)
        # Each check's message so far; None if it found nothing.
        self.found: dict[str, str | None] = {}
        self.stability = np.full(fitted.labeling.count, np.nan)

    def rng(self, purpose: str) -> np.random.Generator:
        """A stream of its own, so that no check depends on which others run."""
        return np.random.default_rng([self.seed, zlib.crc32(purpose.encode())])

    @cached_property
    def alternative(self) -> Alternative | None:
        """None if the rule finds no clusters."""
        data, labeling = self.fitted.data, self.fitted.labeling
        distinct = distinct_among(data, labeling.clustered)
        rows, weights = independent_sample(data, distinct, PORTFOLIO_ROWS, self.rng("portfolio"))
        if len(rows) < FEWEST_ROWS:
            raise Skipped("there are too few distinct rows to estimate a density")
        X = coordinates(data, rows)
        portfolio = Portfolio(FitInputs(X, weights, self.seed, n_jobs=self.n_jobs), "euclidean")
        sample = prepare_points(X[portfolio.rows], weights=portfolio.weights)
        _, rule, choice = run_portfolio(portfolio, sample)
        rows = rows[portfolio.rows]
        own = labeling.take(rows, portfolio.weights)
        return None if choice is None else Alternative(rows, rule, choice, own)

    def search(self) -> Record:
        """For a check that compares the winner with its rivals."""
        record = self.fitted.record
        if record is None or len(record.values) < 2:
            raise Skipped("there is only one candidate")
        return record

    @property
    def has_coordinates(self) -> bool:
        """Whether AutoClusterer can be run on the rows as they were scored."""
        data = self.fitted.data.direct
        return data.kernel.sortable and data.metric.coordinates(data.points[:2]) is not None


# A check returns its message, or None if it finds nothing.
Check = Callable[[Examination], str | None]


def listed(items: list[str]) -> str:
    more = len(items) - MOST_LISTED
    return ", ".join(items[:MOST_LISTED]) + (f" and {more} more" if more > 0 else "")


def share_cut_off(groups: Labeling, by: Labeling) -> NDArray:
    """For each group, the share of all rows that are in it but outside its main cluster."""
    table = overlaps(groups, by)
    largest = np.zeros(groups.count)
    np.maximum.at(largest, table.true, table.counts[0])
    return (groups.totals - largest) / groups.totals.sum()


def overlaps(first: Labeling, second: Labeling) -> Table:
    """The weight that each two clusters share. Noise in the second is -1."""
    known = Known(first.clusters, first.codes.astype(np.intp))
    table = cross_tabulate(known, second.codes + 1, second.count + 1, [first.weights.values])
    return table._replace(predicted=table.predicted - 1)
