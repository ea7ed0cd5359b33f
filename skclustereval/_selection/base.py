"""What every selector has: the fitted attributes, and the winner's methods."""

from collections.abc import Callable, Mapping, Sequence
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.exceptions import FitFailedWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from .._metrics.contingency import Known, read_known
from .._metrics.labels import check_length
from .._metrics.scoring import Options
from .._runtime.notices import DoubtfulWinnerWarning, warn
from .data import as_table, count_distinct, count_rows, fingerprint, row_hashes
from .doubts import near_ties, outlier_split, range_edge
from .recipe import Recipe, view
from .scorers import SilhouetteScorer
from .sweep import Outcome, tabulate

# Reasons quoted in one message.
MOST_REASONS = 5


class BaseSelector(ClusterMixin, BaseEstimator):
    __metadata_request__fit: ClassVar = {"sample_weight": True}
    __metadata_request__score: ClassVar = {"sample_weight": True}

    random_state: Any
    n_jobs: int | None
    # The fitted steps that all candidates share, and the fitted `score_on`.
    _head: Any = None
    _view: Any = None
    _exhaustive = False
    # What the scores of a selector without these parameters use.
    noise_label: Any = -1
    reject_smaller_than: float = 1
    metric_: Any
    metric_params_: dict[str, Any]

    def _seed(self) -> int | None:
        state = check_random_state(self.random_state)
        if self.random_state is None:
            return None
        given = isinstance(self.random_state, Integral)
        return int(self.random_state if given else state.randint(2**31 - 1))

    def _start(self, X: Any, y: Any) -> tuple[int, Known | None]:
        """Note X's columns; return the number of its distinct rows, and any known labels."""
        self._fitted_seed = self._seed()
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        validate_data(self, X, skip_check_array=True)
        if count_rows(X) < 3:
            raise ValueError(
                f"X has {count_rows(X)} sample(s), but choosing clusters needs at least 3."
            )
        known = None
        # A supervised Pipeline may hand over several target columns: not labels.
        if y is not None and getattr(y, "shape", (0, 1))[1:] in ((), (1,)):
            known = read_known(y, None, "y")
            check_length(count_rows(X), known.codes, "y")
        hashes = row_hashes(X)
        self._fingerprint = fingerprint(hashes)
        return count_distinct(X, hashes), known

    def _record(
        self,
        grid: Sequence[Mapping[str, Any]],
        outcomes: Sequence[Outcome],
        weights: NDArray,
        known: Known | None,
        fit_params: Mapping[str, Any],
    ) -> None:
        """Store what describes all candidates."""
        params = np.fromiter(map(dict, grid), object, len(grid))
        self.results_ = {"params": params, **tabulate(outcomes, weights, known)}
        unfitted = np.full(len(weights), -1, np.int8)
        self.candidate_labels_ = np.array(
            [unfitted if o.fit.labels is None else o.fit.labels for o in outcomes]
        )
        self._fit_params = dict(fit_params)
        self._weights = weights if (weights != 1).any() else None

    def _crown(self, index: int, outcomes: Sequence[Outcome], model: Any, exponent: int) -> None:
        """Store what describes the winner."""
        score = outcomes[index].score
        assert score is not None
        self._near_ties = near_ties(outcomes, index)
        score.clustering.widen()
        self.best_index_, self.best_estimator_ = index, model
        self.best_params_ = self.results_["params"][index]
        self.silhouette_ = score.result(exponent)
        self.best_score_, self.sample_scores_ = score.value, self.silhouette_.samples
        self.labels_, self.n_clusters_ = (self.silhouette_.labels, score.clustering.n_clusters)

    def _k_name(self) -> str | None:
        """The parameter that sets the number of clusters, if there is one."""
        raise NotImplementedError

    def _options(self, seed: int | None) -> Options:
        raise NotImplementedError

    def _recipe(self, grid: Sequence[Mapping[str, Any]], seed: int | None) -> Recipe:
        raise NotImplementedError

    def _range_edge(self) -> str | None:
        if self._exhaustive:
            return None
        return range_edge(list(self.results_["params"]), self.best_index_, self._k_name())

    def _warn_doubts(self) -> None:
        for doubt in (self._range_edge(), outlier_split(self.silhouette_)):
            if doubt:
                warn(doubt, DoubtfulWinnerWarning)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "labels_")

    def _checked(self, X: Any) -> Any:
        check_is_fitted(self)
        X = as_table(X)
        if len(getattr(X, "shape", ())) > 1:  # else the winner has the clearer error
            validate_data(self, X, reset=False, skip_check_array=True)
        return X

    def _scored_view(self, X: Any) -> Any:
        """X in the space that the candidates were scored in."""
        return view(self._head if self._view is None else self._view, X)

    def _scorer(self) -> SilhouetteScorer:
        return SilhouetteScorer(n_jobs=self.n_jobs)

    def fit_predict(self, X: Any, y: Any = None, **params: Any) -> NDArray:
        """Fit as `fit` does, and return the winner's labels.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows to cluster.
        y : array-like of shape (n_samples,), default=None
            Known labels, for the `ari` column of `results_` only.
        **params
            Passed to `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            The cluster of each row.
        """
        return self.fit(X, y, **params).labels_.copy()

    def score(self, X: Any, y: Any = None, sample_weight: Any = None, **params: Any) -> float:
        """Return the silhouette scorer's value on X, with this selector's options.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows to label and score.
        y : ignored
            Present for scikit-learn's conventions.
        sample_weight : array-like of shape (n_samples,), default=None
            Row weights.
        **params
            Passed to `predict`.

        Returns
        -------
        float
            The average silhouette.
        """
        X, scorer = self._checked(X), self._scorer()
        scorer.predict_params = params
        return scorer(self, X, sample_weight=sample_weight)


def report_failures(outcomes: Sequence[Outcome], describe: Callable[[int], str]) -> None:
    """Warn once about the candidates that failed, or raise if all did."""
    failed: dict[str, list[str]] = {}
    for i, outcome in enumerate(outcomes):
        if outcome.error is not None:
            failed.setdefault(outcome.error, []).append(describe(i))
    if not failed:
        return
    lines = [
        f"\n  {'; '.join(names[:MOST_REASONS])}{'; ...' * (len(names) > MOST_REASONS)}: {reason}"
        for reason, names in list(failed.items())[:MOST_REASONS]
    ]
    reasons = "".join(lines) + "\n  ..." * (len(failed) > MOST_REASONS)
    count = sum(map(len, failed.values()))
    if count == len(outcomes):
        raise ValueError(f"All {count} candidates failed:{reasons}")
    warn(
        f"{count} of {len(outcomes)} candidates failed and score NaN; see "
        f"results_['error'].{reasons}",
        FitFailedWarning,
    )
