"""The library's warnings, and a way to point them at the user's own line."""

import sys
import warnings
from types import FrameType


class DoubtfulWinnerWarning(UserWarning):
    """The winner is the largest k tried, or only splits off a few outliers.

    Examples
    --------
    >>> import warnings
    >>> from skclustereval import DoubtfulWinnerWarning
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", DoubtfulWinnerWarning)
    """


class SlowScoringWarning(UserWarning):
    """Exact scoring is about to take minutes.

    Examples
    --------
    >>> import warnings
    >>> from skclustereval import SlowScoringWarning
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", SlowScoringWarning)
    """


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Warn from the first frame outside this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith("skclustereval."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
