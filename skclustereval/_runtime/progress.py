"""Progress bars, for a terminal and a notebook alike."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from .extras import optional

Advance = Callable[[float], object]


def silent(share: float) -> None:
    """Report progress to nobody."""


def part_of(advance: Advance, part: float) -> Advance:
    """Report for a step that is this `part` of the whole."""
    return lambda share: advance(share * part)


@contextmanager
def progress_bar(title: str, verbose: int) -> Iterator[Advance]:
    """Yield a function that takes the share of the work just finished."""
    if not verbose:
        yield silent
        return
    layout = "{l_bar}{bar}| [{elapsed}<{remaining}]"
    tqdm = optional("tqdm.auto", "progress").tqdm
    with tqdm(total=1.0, desc=title, bar_format=layout) as bar:

        def advance(share: float) -> None:
            bar.update(min(share, 1.0 - bar.n))

        yield advance
        advance(1.0)
