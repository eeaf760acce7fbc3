"""Numbering the records that many jobs share."""

from collections.abc import Hashable
from typing import Generic, TypeVar

from mosaic.model import UNLISTED

T = TypeVar("T", bound=Hashable)


class Catalog(Generic[T]):
    """Collects `Snapshot.requests` or `Snapshot.caveats`, so that a million jobs store each distinct one once.

    >>> caveats = Catalog()
    >>> [caveats.index(each) for each in ("a", "b", "a", None)], caveats.records
    ([0, 1, 0, -1], ('a', 'b'))
    """

    def __init__(self) -> None:
        self._indexes: dict[T, int] = {}

    def index(self, record: T | None) -> int:
        """Return the record's index, adding it if it is new. None and an empty tuple are `UNLISTED`."""
        return self._indexes.setdefault(record, len(self._indexes)) if record else UNLISTED

    @property
    def records(self) -> tuple[T, ...]:
        """All that were added, in the order of their indexes."""
        return tuple(self._indexes)
