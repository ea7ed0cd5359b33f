"""Which of the portfolio's candidates to try, and the rule that chooses among them.

docs/auto.md gives the rule as a numbered list, and says how its constants were checked.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._algorithms.mixtures import icl_of
from .._distances.interface import PreparedData
from .._distances.metrics.density import under_density
from .._distances.table import prepare_points
from .._inputs.sampling import random_rows
from .._metrics.labeling import Labeling
from .._metrics.rand import pair_agreement
from .._metrics.scoring import ScoringOptions, score_all
from .._model.record import Results
from .._runtime.threads import one_blas_thread
from .._runtime.types import Params
from .._search.candidates import CandidateResult, measures_of
from .._search.criteria import Criterion
from .._search.strategies import LAST_DENSE_K, growing_steps
from .._search.sweep import Sweep
from .._structure.graph import NEIGHBORS
from .._structure.isolation import Isolation, local_dimension
from .._structure.reference import category_share
from .._structure.repeats import count_distinct
from .._structure.roundness import ROWS_PER_PARAMETER, mixture_size, round_evidence
from .portfolio import MIXTURE_COLUMNS, MOST_CLUSTERS, ROWS_PER_CLUSTER, Portfolio

# Under this local dimension, rows lie densely enough to show where clusters end.
FLAT = 2.5
# Data is thin if three principal axes hold this share of its variance.
THIN = 0.85
# A cluster is fully set apart at this isolation, or at this density silhouette.
CLEAR_BORDER, CLEAR_GAP = 0.9, 0.7
# Under the first mean isolation a partition's borders are arbitrary; from the second, clear.
APART, CLEARLY_APART = 0.6, 0.8
# A candidate with this share of the consensus' value is about as good.
RIVAL = 0.9
# A candidate votes with its share of the best value, to this power.
SHARPNESS = 14
# The lead in BIC at which data is clearly round blobs, and the silhouette of such blobs.
CLEARLY_ROUND, BLOBS = 25, 0.45
# A partition that keeps this share of the blobs' silhouette only merges them.
COMPACT = 0.6
# At this agreement, every method finds the same partition.
UNANIMOUS = 0.96
# Data is categorical if two-valued columns, such as one-hot ones, hold this share of its variance.
CATEGORICAL = 0.1
# Levels differ at least this many times in their numbers of clusters.
LEVEL_RATIO, MOST_LEVELS = 1.5, 3
# HDBSCAN's min_samples, and its min_cluster_size as a share of the rows. Only flat data,
# where it does well, gets more than the first three.
DENSITY_SETTINGS = ((5, 0.1), (5, 0.025), (10, 0.01), (3, 0.1), (3, 0.025), (10, 0.1), (10, 0.025))

REASONS = {
    "consensus": "the nearest to the consensus of the candidates that fit the neighbour graph, "
    "the distances and each other best",
    "unanimous": "the best by modularity of the partitions that all methods find",
    "categorical": "the best by silhouette and modularity",
    "apart": (
        "the best of the partitions whose clusters are set apart by gaps or valleys in the density"
    ),
    "blobs": "the best by silhouette, and the data looks like round blobs",
    "mixture": (
        "the best mixture by ICL, as no clear gap or valley sets any clusters "
        "apart. They overlap, or there are none"
    ),
    "distinct": "the best on the distinct rows, as most rows are repeats",
}


class Choice(NamedTuple):
    winner: CandidateResult
    reason: str  # a key of REASONS


class PortfolioRule(Criterion):
    near = None

    def __init__(self, portfolio: Portfolio, data: PreparedData) -> None:
        super().__init__(data, portfolio.inputs.seed, portfolio.inputs.n_jobs)
        self.portfolio = portfolio
        self.is_categorical = category_share(portfolio.recorded) > CATEGORICAL
        self.is_flat = not self.is_categorical and local_dimension(portfolio.graph) < FLAT
        self._agreements: dict[frozenset[CandidateResult], float] = {}

    def factor(self, candidate: CandidateResult) -> None:
        return None

    def values(self, candidates: Sequence[CandidateResult]) -> NDArray:
        sound = [each for each in candidates if not each.error]
        if new := [each for each in sound if not each.measures]:
            self._measure(new, sound)
        return super().values(candidates)

    def value(self, candidate: CandidateResult) -> float:
        return self._by_borders(candidate) if self.is_flat else self._by_distances(candidate)

    def columns(self, candidates: Sequence[CandidateResult]) -> Results:
        names = ("modularity", "agreement", *(["isolation"] if self.is_flat else []))
        return {name: measures_of(candidates, name) for name in names}

    def _measure(self, new: list[CandidateResult], sound: list[CandidateResult]) -> None:
        portfolio, options = self.portfolio, ScoringOptions(n_jobs=self.n_jobs)
        labelings = [each.sound for each in new]
        spread = prepare_points(portfolio.reduced, weights=portfolio.weights)
        # Ties would raise the silhouette of whichever candidate lists them.
        plain = [each.scored for each in new]
        if portfolio.has_ties:
            plain = score_all(spread, labelings, options)
        for each, estimate in zip(new, plain, strict=True):
            each.measures |= {
                "silhouette": estimate.value,
                "modularity": max(0, portfolio.graph.modularity(each.sound.codes)),
                "agreement": self._support(each, sound),
            }
        if self.is_flat:
            densities = score_all(under_density(spread), labelings, options)
            for each, density in zip(new, densities, strict=True):
                each.measures["isolation"] = self.isolation_of(each.sound, density.cluster_scores)

    def _support(self, candidate: CandidateResult, sound: list[CandidateResult]) -> float:
        """How well the other methods repeat a candidate, each by its most similar one."""
        best: dict[tuple, float] = {}
        for other in sound:
            if _method(other) != _method(candidate):
                near = 1 / 2 <= other.sound.count / candidate.sound.count <= 2
                agreement = self._agreement(candidate, other) if near else 0
                best[_method(other)] = max(best.get(_method(other), 0.01), agreement)
        # Where shapes show, one method may be alone in following them. Where they do not,
        # HDBSCAN has little to say.
        if self.is_flat:
            return max(best.values(), default=1)
        others = [value for method, value in best.items() if method[0] != "HDBSCAN"]
        return float(np.mean(others or [1]))

    def _agreement(self, a: CandidateResult, b: CandidateResult) -> float:
        if (pair := frozenset((a, b))) not in self._agreements:
            self._agreements[pair] = pair_agreement(a.sound.codes, b.sound.codes)
        return self._agreements[pair]

    @cached_property
    def _borders(self) -> Isolation:
        return Isolation(self.portfolio.graph, self.portfolio.reduced[:, :MIXTURE_COLUMNS])

    def isolation_of(self, labeling: Labeling, gaps: NDArray | float = 0) -> float:
        borders = self._borders.by_cluster(labeling.codes)
        apart = np.fmax(borders / CLEAR_BORDER, gaps / CLEAR_GAP).clip(0, 1)
        # Either plain average is met by one large, or many small, lucky clusters.
        return float(np.average(apart, weights=np.sqrt(labeling.members)))

    def isolation(self, candidate: CandidateResult) -> float:
        if "isolation" not in candidate.measures:
            candidate.measures["isolation"] = self.isolation_of(candidate.sound)
        return candidate.measures["isolation"]

    def _by_borders(self, candidate: CandidateResult) -> float:
        measures = candidate.measures
        return measures["modularity"] * measures["agreement"] * self.isolation(candidate) ** 3

    def _by_distances(self, candidate: CandidateResult) -> float:
        measures = candidate.measures
        silhouette = max(measures["silhouette"], 1e-6)
        # Every combination of categories is an island in the graph, on which all methods agree.
        if self.is_categorical:
            return measures["modularity"] ** 0.4 * silhouette
        return measures["modularity"] * measures["agreement"] * silhouette**0.75

    def consensus(self, sound: Sequence[CandidateResult]) -> CandidateResult:
        """The candidate that agrees most with the leading ones, each weighted by its value."""
        values = np.array([self.value(each) for each in sound])
        votes = (values / (values.max() or 1)) ** SHARPNESS
        voters = {sound[i]: votes[i] for i in (votes > 0.002).nonzero()[0]} or {sound[0]: 1}

        def support(each: CandidateResult) -> tuple[float, bool]:
            total = sum(vote * self._agreement(each, voter) for voter, vote in voters.items())
            # Of equal partitions, HDBSCAN's says the most: that density alone separates them.
            return round(total, 9), self.is_flat and each.params["algorithm"] == "HDBSCAN"

        return max(voters, key=support)

    def choose(self, sweep: Sweep, ks: Sequence[int] | None) -> Choice:
        """Apply the rule. It evaluates mixtures only if it comes to them."""
        sound = [each for each in sweep.candidates if not each.error]
        if any(each.passed_over for each in sound):
            return Choice(sweep.ranked[0], "distinct")
        if self.is_categorical:
            return Choice(max(sound, key=self.value), "categorical")
        best = self.consensus(sound)
        if not self.is_flat:
            # Noise in further columns hides a flat shape from the neighbours, but not its borders.
            if self._is_thin() and self.isolation(best) < APART:
                coarser = [each for each in sound if each.sound.count < best.sound.count]
                rivals = [each for each in coarser if self.value(each) > RIVAL * self.value(best)]
                if apart := [each for each in rivals if self.isolation(each) >= APART]:
                    return Choice(max(apart, key=self.value), "apart")
                if apart := [each for each in coarser if self.isolation(each) > CLEAR_BORDER]:
                    return Choice(max(apart, key=self._by_borders), "apart")
            # Families that lie far apart outscore the groups within them, however clear those are.
            finer = [each for each in sound if each.sound.count > best.sound.count]
            certain = [each for each in finer if each.measures["agreement"] >= UNANIMOUS]
            finest = max([best, *certain], key=lambda each: each.measures["modularity"])
            if finest is not best:
                return Choice(finest, "unanimous")
            return Choice(best, "consensus")
        means = [each for each in sound if each.params["algorithm"] == "KMeans"] or sound
        blobs = max(means, key=lambda each: each.measures["silhouette"])
        if (isolation := self.isolation(best)) < CLEARLY_APART:
            mixture = None if self._roundness(means) > 0 else self._best_mixture(sweep, ks)
            if mixture and (isolation < APART or mixture.sound.count <= best.sound.count):
                return Choice(mixture, "mixture")
            if isolation < APART:
                return Choice(blobs, "blobs")
        if self._prefers_blobs(blobs, best, means):
            return Choice(blobs, "blobs")
        return Choice(best, "apart")

    def _prefers_blobs(
        self, blobs: CandidateResult, best: CandidateResult, means: Sequence[CandidateResult]
    ) -> bool:
        of_blobs, of_consensus = blobs.measures["silhouette"], best.measures["silhouette"]
        if blobs.sound.count <= best.sound.count or of_blobs <= of_consensus:
            return False
        if self.isolation(blobs) >= APART:
            return True
        merges_blobs = of_blobs >= BLOBS and of_consensus >= COMPACT * of_blobs
        return merges_blobs and self._roundness(means) > CLEARLY_ROUND

    def _is_thin(self) -> bool:
        variances = self.portfolio.reduced.var(axis=0)
        return bool(variances[:3].sum() > THIN * self.portfolio.X.var(axis=0).sum())

    def _roundness(self, means: Sequence[CandidateResult]) -> float:
        X, counts = self.portfolio.leading, np.minimum(self.portfolio.weights.counts, 1e15)
        some = random_rows(len(X), 3000)
        coarse = [each.sound.codes[some] for each in means if each.sound.count <= 64]
        partitions = [np.unique(codes, return_inverse=True)[1] for codes in coarse]
        return round_evidence(X[some], partitions, counts[some])

    def _best_mixture(self, sweep: Sweep, ks: Sequence[int] | None) -> CandidateResult | None:
        """By ICL. BIC counts components, and a cluster that is not Gaussian takes several."""
        X = self.portfolio.leading
        tried = ks or growing_steps(LAST_DENSE_K)
        ks = [k for k in tried if ROWS_PER_PARAMETER * mixture_size(k, X.shape[1]) <= len(X)]
        grid: list[Params] = [{"algorithm": "GaussianMixture", "n_components": k} for k in ks]
        if not grid:
            return None
        sweep.evaluate(grid)
        (fits,) = self.portfolio.fit(grid)
        mixtures = list(zip(sweep.candidates[-len(grid) :], fits, strict=True))
        icl = {each: icl_of(fit.model, X) for each, fit in mixtures[::-1] if not each.error}
        return min(icl, key=icl.__getitem__, default=None)

    def levels(self, sweep: Sweep, winner: CandidateResult) -> list[CandidateResult]:
        """The winner, and the best of the candidates with clearly more or fewer clusters."""
        chosen, least = [winner], 0.3 * np.nanmax(sweep.values)
        for each in sweep.ranked:
            is_new = all(are_other_levels(each.sound.count, level.sound.count) for level in chosen)
            if is_new and not each.passed_over and self.value(each) > least:
                chosen.append(each)
        return chosen[:MOST_LEVELS]


def are_other_levels(count: int, other: int) -> bool:
    """Whether two numbers of clusters clearly differ."""
    return max(count, other) >= LEVEL_RATIO * min(count, other)


def _method(candidate: CandidateResult) -> tuple[str, int | None]:
    return candidate.params["algorithm"], candidate.params.get("n_neighbors")


def _grid(
    portfolio: Portfolio, ks: Sequence[int] | None, distinct: int, is_flat: bool
) -> list[Params]:
    # In flat data the wider graph reaches across narrow gaps.
    widths = [NEIGHBORS] if is_flat else list(portfolio.graphs)
    n, trees = len(portfolio.rows), portfolio.trees(widths)
    if ks is None:
        room = max(n // ROWS_PER_CLUSTER, min(LAST_DENSE_K, n // 3), 2)
        most = min(MOST_CLUSTERS, room, distinct)
        ks = sorted({*growing_steps(most), *(k for k in trees[0].most_persistent(4) if k <= most)})
    grid: list[Params] = [{"algorithm": "KMeans", "n_clusters": k} for k in ks]
    settings = DENSITY_SETTINGS if is_flat else DENSITY_SETTINGS[:3]
    for near, size in dict.fromkeys((near, max(5, int(share * n))) for near, share in settings):
        if 2 * size <= n:
            grid.append({"algorithm": "HDBSCAN", "min_samples": near, "min_cluster_size": size})
    for near, tree in zip(widths, trees, strict=True):
        possible = [k for k in ks if 1 < k <= tree.most]
        grid += [{"algorithm": "Graph", "n_clusters": k, "n_neighbors": near} for k in possible]
    return grid


def run_portfolio(
    portfolio: Portfolio, data: PreparedData, ks: Sequence[int] | None = None, verbose: int = 0
) -> tuple[Sweep, PortfolioRule, Choice | None]:
    """Try the portfolio on its sample, which `data` holds. No choice if every candidate fails."""
    with one_blas_thread():
        rule = PortfolioRule(portfolio, data)
        options = ScoringOptions(n_jobs=rule.n_jobs)
        sweep = Sweep(data, portfolio, rule, options, verbose=verbose)
        sweep.evaluate(_grid(portfolio, ks, count_distinct(data, MOST_CLUSTERS), rule.is_flat))
        choice = rule.choose(sweep, ks) if sweep.ranked else None
        return sweep, rule, choice
