"""The library's warnings, and collecting those that other people's code raises."""

import sys
import threading
import warnings
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType

Notice = tuple[type[Warning], str]


class DoubtfulWinnerWarning(UserWarning):
    """The winner is at the edge of the range tried, or only splits off a few outliers.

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


def reemit_warnings(notices: Iterable[Notice]) -> None:
    """Raise each distinct recorded warning once."""
    for category, message in dict.fromkeys(notices):
        warn(message, category)


class _ThisThread(threading.local):
    notices: list[Notice] | None = None


_this_thread = _ThisThread()


class _MatchesWhileRecording(type):
    def __subclasscheck__(cls, category: type) -> bool:
        return _this_thread.notices is not None


class _Recorded(Warning, metaclass=_MatchesWhileRecording):
    """As a filter's category: every warning of a recording thread, and no other."""


class _Recorder:
    """Records the calling thread's warnings, and lets other threads' pass as usual.

    `catch_warnings` changes the whole process, so threads that each enter their own lose
    and steal warnings. Here all recording threads share one.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._restore = ExitStack()

    def _install(self) -> None:
        show = warnings.showwarning

        def route(message: Warning | str, category: type[Warning], *place: object) -> None:
            if _this_thread.notices is None:
                show(message, category, *place)  # type: ignore[arg-type]
            else:
                _this_thread.notices.append((category, str(message)))

        self._restore.enter_context(warnings.catch_warnings(action="always", category=_Recorded))
        warnings.showwarning = route  # type: ignore[assignment]

    @contextmanager
    def __call__(self) -> Iterator[list[Notice]]:
        with self._lock:
            if not self._holders:
                self._install()
            self._holders += 1
        outer, _this_thread.notices = _this_thread.notices, (notices := list[Notice]())
        try:
            yield notices
        finally:
            _this_thread.notices = outer
            with self._lock:
                self._holders -= 1
                if not self._holders:
                    self._restore.close()


recorded_warnings = _Recorder()
