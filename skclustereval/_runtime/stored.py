"""The stored format: each of our objects is pickled as a name, a format number and its fields.

So a pickle refers to nothing of ours but `restore`, and classes are free to move.
"""

from functools import cached_property, singledispatch
from typing import Any

FORMAT = 3
State = dict[str, Any]
_CLASSES: dict[str, type["Stored"]] = {}


class Stored:
    """The names of a subclass and of its fields are part of the format."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__module__.startswith("skclustereval."):
            _CLASSES[cls.__name__] = cls

    def __reduce__(self) -> tuple:
        own = type(self)
        kind = own.__name__ if _CLASSES.get(own.__name__) is own else own
        return restore, (kind,), self.__getstate__()

    def __getstate__(self) -> State:
        state = vars(self) | {"_format": FORMAT}
        return {name: value for name, value in state.items() if not self._is_cache(name)}

    def _is_cache(self, name: str) -> bool:
        return isinstance(getattr(type(self), name, None), cached_property)

    def __setstate__(self, state: State) -> None:
        state = dict(state)
        version = state.pop("_format", 1)
        if version > FORMAT:
            raise ValueError(
                "This object was stored by a later version of skclustereval. Upgrade to open it."
            )
        vars(self).update(state if version == FORMAT else migrated(self, state))


def restore(kind: str | type[Stored]) -> Stored:
    """A blank object of one of our classes, or of a user's subclass. Pickles name this function."""
    if isinstance(kind, str) and kind not in _CLASSES:
        raise ValueError(f"A {kind} needs a later version of skclustereval. Upgrade to open it.")
    cls = _CLASSES[kind] if isinstance(kind, str) else kind
    return cls.__new__(cls)


@singledispatch
def migrated(blank: Stored, state: State) -> State:
    """An earlier format's state in today's. `_migrations.py` has each class that has changed."""
    return state
