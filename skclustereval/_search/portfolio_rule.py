"""Which of the portfolio's candidates to try, and the rule that chooses among them.

docs/auto.md gives the rule as a numbered list, and says how its constants were checked.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._clusterers.pipelines import Params
from .._distances.interface import PreparedData
from .._distances.metrics.density import under_density
from .._distances.table import prepare_points
from .._metrics.rand import pair_agreement
from .._metrics.scoring import ScoringOptions, score_all
from .._runtime.threads import one_blas_thread
from .._structure.graph import NEIGHBORS
from .._structure.reference import category_share
from .._structure.repeats import count_distinct
from .._structure.roundness import ROWS_PER_PARAMETER, mixture_size, round_evidence
from .._structure.separation import Separation, local_dimension
from .candidates import CandidateResult
from .criteria import Criterion, Results
from .portfolio import MIXTURE_COLUMNS, MOST_CLUSTERS, ROWS_PER_CLUSTER, OnSample, Portfolio
from .strategies import LAST_DENSE_K, growing_steps
from .sweep import Sweep

# Under this local dimension, rows lie densely enough to show where clusters end.
FLAT = 2.5
# Data is thin if three principal axes hold this share of its variance.
THIN = 0.85
# A cluster is fully set apart at this separation, or at this density silhouette.
CLEAR_BORDER, CLEAR_GAP = 0.9, 0.7
# Under the first mean separation a partition's borders are arbitrary; from the second, clear.
APART, CLEARLY_APART = 0.6, 0.8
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
LEVEL_RATIO = 1.5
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
    def __init__(self, portfolio: Portfolio, data: PreparedData) -> None:
        super().__init__(data, portfolio.inputs.seed, portfolio.inputs.n_jobs)
        self.portfolio, self.is_categorical = (
            portfolio,
            category_share(portfolio.recorded) > CATEGORICAL,
        )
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
        names = ("modularity", "agreement", *(["separation"] if self.is_flat else []))
        return {
            name: np.array([each.measures.get(name, np.nan) for each in candidates])
            for name in names
        }

    def _measure(self, new: list[CandidateResult], sound: list[CandidateResult]) -> None:
        portfolio, options = self.portfolio, ScoringOptions(n_jobs=self.n_jobs)
        clusterings = [each.sound for each in new]
        spread = prepare_points(portfolio.reduced, weights=portfolio.weights)
        # Ties would raise the silhouette of whichever candidate lists them.
        plain = (
            score_all(spread, clusterings, options)
            if portfolio.has_ties
            else [each.estimate for each in new]
        )
        for each, estimate in zip(new, plain, strict=True):
            assert estimate is not None
            each.measures |= {
                "silhouette": estimate.value,
                "modularity": max(0, portfolio.graph.modularity(each.sound.codes)),
                "agreement": self._support(each, sound),
            }
        if self.is_flat:
            for each, density in zip(
                new, score_all(under_density(spread), clusterings, options), strict=True
            ):
                each.measures["separation"] = self._separation(each, density.cluster_scores)

    def _support(self, candidate: CandidateResult, sound: list[CandidateResult]) -> float:
        """How well the other methods repeat a candidate, each by its most similar one."""
        best: dict[tuple, float] = {}
        for other in sound:
            if _method(other) != _method(candidate):
                near = 1 / 2 <= other.sound.count / candidate.sound.count <= 2
                best[_method(other)] = max(
                    best.get(_method(other), 0.01), self._agreement(candidate, other) if near else 0
                )
        # Where shapes show, one method may be alone in following them. Where they do not,
        # HDBSCAN has little to say.
        if self.is_flat:
            return max(best.values(), default=1)
        return float(
            np.mean([value for method, value in best.items() if method[0] != "HDBSCAN"] or [1])
        )

    def _agreement(self, a: CandidateResult, b: CandidateResult) -> float:
        if (pair := frozenset((a, b))) not in self._agreements:
            self._agreements[pair] = pair_agreement(a.sound.codes, b.sound.codes)
        return self._agreements[pair]

    @cached_property
    def _borders(self) -> Separation:
        return Separation(self.portfolio.graph, self.portfolio.reduced[:, :MIXTURE_COLUMNS])

    def _separation(self, candidate: CandidateResult, gaps: NDArray | float = 0) -> float:
        borders = self._borders.by_cluster(candidate.sound.codes)
        apart = np.fmax(borders / CLEAR_BORDER, gaps / CLEAR_GAP).clip(0, 1)
        # Either plain average is met by one large, or many small, lucky clusters.
        return float(np.average(apart, weights=np.sqrt(candidate.sound.members)))

    def separation(self, candidate: CandidateResult) -> float:
        if "separation" not in candidate.measures:
            candidate.measures["separation"] = self._separation(candidate)
        return candidate.measures["separation"]

    def _by_borders(self, candidate: CandidateResult) -> float:
        measures = candidate.measures
        return measures["modularity"] * measures["agreement"] * self.separation(candidate) ** 3

    def _by_distances(self, candidate: CandidateResult) -> float:
        measures = candidate.measures
        # Every combination of categories is an island in the graph, on which all methods agree.
        if self.is_categorical:
            return measures["modularity"] ** 0.4 * max(measures["silhouette"], 1e-6)
        return (
            measures["modularity"]
            * measures["agreement"]
            * max(measures["silhouette"], 1e-6) ** 0.75
        )

    def consensus(self, sound: Sequence[CandidateResult]) -> CandidateResult:
        """The candidate that agrees most with the leading ones, each weighted by its value."""
        values = np.array([self.value(each) for each in sound])
        votes = (values / (values.max() or 1)) ** SHARPNESS
        voters = [
            (each, vote) for each, vote in zip(sound, votes, strict=True) if vote > 0.002
        ] or [(sound[0], 1)]
        support = [
            sum(vote * self._agreement(each, voter) for voter, vote in voters) for each, _ in voters
        ]
        # Of equal partitions, HDBSCAN's says the most: that density alone separates them.
        keys = [
            (round(own, 9), self.is_flat and each.params["algorithm"] == "HDBSCAN")
            for own, (each, _) in zip(support, voters, strict=True)
        ]
        return voters[keys.index(max(keys))][0]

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
            if self._is_thin() and self.separation(best) < APART:
                coarser = [each for each in sound if each.sound.count < best.sound.count]
                if apart := [each for each in coarser if self.separation(each) > CLEAR_BORDER]:
                    return Choice(max(apart, key=self._by_borders), "apart")
            # Families that lie far apart outscore the groups within them, however clear those are.
            certain = [
                each
                for each in sound
                if each.measures["agreement"] >= UNANIMOUS and each.sound.count > best.sound.count
            ]
            finest = max([best, *certain], key=lambda each: each.measures["modularity"])
            if finest is not best:
                return Choice(finest, "unanimous")
            return Choice(best, "consensus")
        means = [each for each in sound if each.params["algorithm"] == "KMeans"] or sound
        blobs = max(means, key=lambda each: each.measures["silhouette"])
        if (separation := self.separation(best)) < CLEARLY_APART:
            mixture = None if self._roundness(means) > 0 else self._best_mixture(sweep, ks)
            if mixture and (separation < APART or mixture.sound.count <= best.sound.count):
                return Choice(mixture, "mixture")
            if separation < APART:
                return Choice(blobs, "blobs")
        own, theirs = best.measures["silhouette"], blobs.measures["silhouette"]
        if blobs.sound.count > best.sound.count and theirs > own:
            merges_blobs = theirs >= BLOBS and own >= COMPACT * theirs
            if self.separation(blobs) >= APART or (
                merges_blobs and self._roundness(means) > CLEARLY_ROUND
            ):
                return Choice(blobs, "blobs")
        return Choice(best, "apart")

    def _is_thin(self) -> bool:
        variances = self.portfolio.reduced.var(axis=0)
        return bool(variances[:3].sum() > THIN * self.portfolio.X.var(axis=0).sum())

    def _roundness(self, means: Sequence[CandidateResult]) -> float:
        X, counts = self.portfolio.reduced[:, :MIXTURE_COLUMNS], self.portfolio.weights.counts
        some = slice(None, None, 1 + len(X) // 3000)
        partitions = [
            np.unique(each.sound.codes[some], return_inverse=True)[1]
            for each in means
            if each.sound.count <= 64
        ]
        return round_evidence(
            X[some].astype(np.float64), partitions, np.minimum(counts[some], 1e15)
        )

    def _best_mixture(self, sweep: Sweep, ks: Sequence[int] | None) -> CandidateResult | None:
        """By ICL. BIC counts components, and a cluster that is not Gaussian takes several."""
        X = self.portfolio.reduced[:, :MIXTURE_COLUMNS].astype(np.float64)
        ks = [
            k
            for k in ks or growing_steps(LAST_DENSE_K)
            if ROWS_PER_PARAMETER * mixture_size(k, X.shape[1]) <= len(X)
        ]
        grid: list[Params] = [{"algorithm": "GaussianMixture", "n_components": k} for k in ks]
        if grid:
            sweep.evaluate(grid)
        icl = {
            each: fit.bic - 2 * np.log(fit.model.predict_proba(X).max(axis=1)).sum()
            for each, fit in zip(
                sweep.candidates[::-1], self.portfolio.fit_sample(grid)[::-1], strict=False
            )
            if not each.error
        }
        return min(icl, key=icl.__getitem__, default=None)

    def levels(self, sweep: Sweep, winner: CandidateResult) -> list[CandidateResult]:
        """The winner, and the best of the candidates with clearly more or fewer clusters."""
        chosen = [winner]
        while len(chosen) < 3:
            ratios = [
                (each, [each.sound.count / level.sound.count for level in chosen])
                for each in sweep.ranked
            ]
            rest = [
                each
                for each, own in ratios
                if not any(1 / LEVEL_RATIO < ratio < LEVEL_RATIO for ratio in own)
                and not each.passed_over
                and self.value(each) > 0.3 * sweep.values[np.isfinite(sweep.values)].max()
            ]
            if not rest:
                break
            chosen.append(rest[0])
        return chosen


def _method(candidate: CandidateResult) -> tuple[str, int | None]:
    return candidate.params["algorithm"], candidate.params.get("n_neighbors")


def _grid(
    portfolio: Portfolio, ks: Sequence[int] | None, distinct: int, is_flat: bool
) -> list[Params]:
    # In flat data the wider graph reaches across narrow gaps.
    widths = [NEIGHBORS] if is_flat else list(portfolio.graphs)
    n, trees = len(portfolio.rows), portfolio.trees(widths)
    if ks is None:
        most = min(
            MOST_CLUSTERS, max(n // ROWS_PER_CLUSTER, min(LAST_DENSE_K, n // 3), 2), distinct
        )
        ks = sorted({*growing_steps(most), *(k for k in trees[0].most_persistent(4) if k <= most)})
    density = dict.fromkeys(
        (near, max(5, int(share * n))) for near, share in DENSITY_SETTINGS[: None if is_flat else 3]
    )
    return [
        *({"algorithm": "KMeans", "n_clusters": k} for k in ks),
        *(
            {"algorithm": "HDBSCAN", "min_samples": near, "min_cluster_size": size}
            for near, size in density
            if 2 * size <= n
        ),
        *(
            {"algorithm": "Graph", "n_clusters": k, "n_neighbors": near}
            for near, tree in zip(widths, trees, strict=True)
            for k in ks
            if 1 < k <= tree.most
        ),
    ]


def run_portfolio(
    portfolio: Portfolio, data: PreparedData, ks: Sequence[int] | None = None, verbose: int = 0
) -> tuple[Sweep, PortfolioRule, Choice | None]:
    """Try the portfolio on its sample, which `data` holds. No choice if every candidate fails."""
    with one_blas_thread():
        rule = PortfolioRule(portfolio, data)
        sweep = Sweep(
            data, OnSample(portfolio), rule, ScoringOptions(n_jobs=rule.n_jobs), verbose=verbose
        )
        sweep.evaluate(_grid(portfolio, ks, count_distinct(data, MOST_CLUSTERS), rule.is_flat))
        return sweep, rule, rule.choose(sweep, ks) if sweep.ranked else None
