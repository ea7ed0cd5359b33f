"""The sweep: it evaluates batches of candidates in one space, and keeps track of the best."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._distances.interface import PreparedData
from .._metrics.scoring import Scorer, ScoringOptions
from .._model.recipe import Family, FitResult
from .._runtime.progress import progress_bar
from .._runtime.types import NoiseLabels, Params
from .._runtime.workers import count_threads, map_threads
from .candidates import CandidateResult, ranks, reject_invalid
from .criteria import Criterion
from .empty_wins import count_outliers, empty_wins

# Leading candidates whose models are kept. Any other is fitted again if it wins after all.
MODELS_KEPT = 3
# With fewer rows, threads do not pay for checking the candidates' labels.
THREADED_ROWS = 50_000


@dataclass(eq=False)
class Sweep:
    """It owns the scorer, with its sample of rows, and the family, with its shared work."""

    data: PreparedData
    family: Family
    criterion: Criterion
    options: ScoringOptions
    noise: NoiseLabels = (-1,)
    smallest: float | str = "auto"
    verbose: int = 0

    def __post_init__(self) -> None:
        self.candidates: list[CandidateResult] = []
        # The criterion's value of each candidate, and its rank.
        self.values, self.ranks = np.empty(0), np.empty(0, np.int64)
        self._scorer = Scorer(self.data, self.options)
        self._keys: dict[CandidateResult, int] = {}

    def evaluate(
        self, grid: Sequence[Params], order: Callable[[Params], int] | None = None
    ) -> None:
        """Fit and score more candidates. All are then sorted by `order`, and ranked."""
        waiting = iter(grid)
        threads = count_threads(self.options.n_jobs) if self.data.n > THREADED_ROWS else 1
        with progress_bar("Fitting", self.verbose) as advance:
            for fits in self.family.fit(grid, advance):
                pairs = [(next(waiting), fit) for fit in fits]
                batch = list(map_threads(self._checked, pairs, threads))
                del fits, pairs
                self.candidates += batch
                if order is not None:
                    self.candidates.sort(key=lambda each: order(each.params))
                self._score(batch)
                self._drop_losing_models()

    def _checked(self, pair: tuple[Params, FitResult]) -> CandidateResult:
        return reject_invalid(*pair, self.data.weights, self.noise, self.smallest)

    def _score(self, batch: list[CandidateResult]) -> None:
        sound = dict(enumerate([each for each in batch if not each.error], len(self._keys)))
        self._keys |= {each: key for key, each in sound.items()}
        with progress_bar("Scoring", self.verbose) as advance:
            self._scorer.add({key: each.sound for key, each in sound.items()}, advance)
            for each in self.candidates:
                each.passed_over = None
            self._rank()
            if self.smallest == "auto" and self.ranked:
                for each, reason in empty_wins(self.data, self.ranked).items():
                    each.passed_over = reason
                self._rank()

    def _rank(self) -> None:
        contenders = [each for each in self._keys if not each.passed_over]
        factors = {self._keys[each]: self.criterion.factor(each) for each in contenders}
        self._scorer.decide({key: factor for key, factor in factors.items() if factor is not None})
        for each, key in self._keys.items():
            each.estimate = self._scorer.estimates[key]
        self.values = self.criterion.values(self.candidates)
        tiers = np.array([bool(each.passed_over) for each in self.candidates])
        self.ranks = ranks(self.values, tiers)

    @property
    def ranked(self) -> list[CandidateResult]:
        """The candidates that did not fail, the best first; on a tie, the earliest."""
        order: NDArray = self.ranks.argsort(kind="stable")
        return [self.candidates[i] for i in order if not self.candidates[i].error]

    def _drop_losing_models(self) -> None:
        ranked = self.ranked
        kept = ranked[:MODELS_KEPT] + [c for c in ranked if not count_outliers(c.sound.sizes)][:1]
        for each in self.candidates:
            if each not in kept:
                each.fit = each.fit._replace(model=None)
