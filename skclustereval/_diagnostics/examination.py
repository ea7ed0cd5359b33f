"""What every check is given, and the work that checks share."""

import zlib
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._distances.table import prepare_points
from .._metrics.clustering import Clustering
from .._runtime.workers import count_threads
from .._search.candidates import CandidateResult
from .._search.fits import FitInputs, FitResult
from .._search.portfolio import Portfolio
from .._search.portfolio_rule import Choice, PortfolioRule, run_portfolio
from .._selection.training_data import TrainingData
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
    winner: CandidateResult


class Examination:
    def __init__(self, training: TrainingData, seed: int, n_jobs: int | None) -> None:
        self.training, self.record, self.seed, self.n_jobs = training, training.record, seed, n_jobs
        self.threads = count_threads(n_jobs)
        # Each check's message so far; None if it found nothing.
        self.found: dict[str, str | None] = {}
        self.stability = np.full(len(self.record.silhouette.clusters), np.nan)

    def rng(self, purpose: str) -> np.random.Generator:
        """A stream of its own, so that no check depends on which others run."""
        return np.random.default_rng([self.seed, zlib.crc32(purpose.encode())])

    @cached_property
    def clustering(self) -> Clustering:
        return self.training.clustering()

    @cached_property
    def clustered(self) -> NDArray:
        """Marks the rows that have weight and are not noise."""
        return (self.clustering.codes >= 0) & (self.training.weights.values > 0)

    @cached_property
    def alternative(self) -> Alternative | None:
        """None if the rule finds no clusters."""
        data = self.training.data
        distinct = distinct_among(data, self.clustered.nonzero()[0])
        rows, weights = independent_sample(data, distinct, PORTFOLIO_ROWS, self.rng("portfolio"))
        if len(rows) < FEWEST_ROWS:
            raise Skipped("there are too few distinct rows to estimate a density")
        X = coordinates(data, rows)
        portfolio = Portfolio(FitInputs(X, weights, self.seed, n_jobs=self.n_jobs), "euclidean")
        data, rows = (
            prepare_points(X[portfolio.rows], weights=portfolio.weights),
            rows[portfolio.rows],
        )
        _, rule, choice = run_portfolio(portfolio, data)
        own = CandidateResult({}, FitResult(), None, self.clustering.take(rows, portfolio.weights))
        return None if choice is None else Alternative(rows, rule, choice, own)

    def require_rivals(self) -> None:
        if len(self.record.values) < 2:
            raise Skipped("there is only one candidate")

    @property
    def has_coordinates(self) -> bool:
        """Whether AutoClusterer can be run on the rows as they were scored."""
        data = self.training.data.direct
        return data.kernel.sortable and data.metric.coordinates(data.points[:2]) is not None


# A check returns its message, or None if it finds nothing.
Check = Callable[[Examination], str | None]


def listed(items: list[str]) -> str:
    more = len(items) - MOST_LISTED
    return ", ".join(items[:MOST_LISTED]) + (f" and {more} more" if more > 0 else "")


def parted(groups: Clustering, by: Clustering) -> NDArray:
    """For each of some groups, the weight that another partition parts from most of it."""
    cells = groups.codes.astype(np.intp) * by.count + by.codes
    found, places = np.unique(cells, return_inverse=True)
    largest = np.zeros(groups.count)
    np.maximum.at(largest, found // by.count, np.bincount(places, groups.weights.values))
    return (groups.totals - largest) / groups.totals.sum()
