"""The stored format: each of our objects is pickled as a name, a format number and its fields.

So a pickle refers to nothing of ours but `restore`, and classes are free to move.
"""

from functools import cached_property, singledispatch
from typing import Any

FORMAT = 3
State = dict[str, Any]
_CLASSES: dict[str, type[Stored]] = {}


class Stored:
    """The names of a subclass and of its fields are part of the format."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__module__.startswith("skclustereval."):
            _CLASSES[cls.__name__] = cls

    def __reduce__(self) -> tuple:
        own = type(self)
        kind = own.__name__ if _CLASSES.get(own.__name__) is own else own
        return restore, (kind, FORMAT), self.__getstate__()

    def __getstate__(self) -> State:
        state = dict(vars(self))
        for name in vars(self):
            if isinstance(getattr(type(self), name, None), cached_property):
                del state[name]
        return state

    def __setstate__(self, state: State) -> None:
        version = vars(self).pop("_format", 2)  # earlier formats did not call `restore`
        vars(self).update(state if version > 2 else from_format_2(self, dict(state)))


def restore(kind: str | type[Stored], version: int) -> Stored:
    """A blank object of one of our classes, or of a user's subclass. Pickles name this function."""
    if version > FORMAT or (isinstance(kind, str) and kind not in _CLASSES):
        raise ValueError("This was stored by a later version of skclustereval. Upgrade to open it.")
    cls = _CLASSES[kind] if isinstance(kind, str) else kind
    blank = cls.__new__(cls)
    vars(blank)["_format"] = version
    return blank


@singledispatch
def from_format_2(blank: Stored, state: State) -> State:
    """Or from format 1. `_migrations.py` registers each class that has changed since."""
    return state
