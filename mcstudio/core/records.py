"""Immutable bundles of numbers and arrays, which can be stored without pickle."""

import dataclasses
import sys
from typing import Any, ClassVar, Self, dataclass_transform


@dataclass_transform(frozen_default=True, eq_default=False)
class Record:
    """A frozen dataclass whose fields are None, numbers, strings, arrays, Records, or tuples of these.

    `class Hits(Tally, stored_as="pi.hits")` gives it a name in stored files that outlasts any move or
    renaming of the class. Without one, it is stored under its module and class.
    """

    #: Every subclass by its stored name, so that reading a file never imports anything.
    types: ClassVar[dict[str, type["Record"]]] = {}
    #: Fields that files leave out. Each needs a default.
    unstored: ClassVar[tuple[str, ...]] = ()
    _stored_name: ClassVar[str]

    def __init_subclass__(cls, stored_as: str = "") -> None:
        super().__init_subclass__()
        dataclasses.dataclass(frozen=True, eq=False)(cls)
        name = cls._stored_name = stored_as or f"{cls.__module__}.{cls.__qualname__}"
        # A plugin that is reloaded defines its records again, in a module of the same name.
        owner = Record.types.get(name, cls).__module__
        if owner != cls.__module__ and owner in sys.modules:
            raise TypeError(f"The stored name '{name}' is taken by a record in {owner}.")
        Record.types[name] = cls

    @classmethod
    def stored_name(cls) -> str:
        return cls._stored_name

    def replace(self, **changes: Any) -> Self:
        return type(self)(**{**vars(self), **changes})


class Tally(Record, stored_as="tally"):
    """What is kept of some samples. Its size must not grow with their number."""

    def merge(self, later: Self) -> Self:
        """Both tallies as one, changing neither.

        By default, field by field: numbers and arrays add, tallies merge, tuples go item by item,
        and None gives way to the other side.
        """
        theirs = vars(later)
        return type(self)(**{name: _merged(value, theirs[name]) for name, value in vars(self).items()})


def _merged(first: Any, later: Any) -> Any:
    if first is None or later is None:
        return later if first is None else first
    if isinstance(first, Tally):
        return first.merge(later)
    if isinstance(first, tuple):
        return tuple(_merged(a, b) for a, b in zip(first, later, strict=True))
    return first + later
