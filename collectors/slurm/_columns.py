"""Text by the column. `map` reads a column several times as fast as a loop reads the same cells by the row."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import compress
from typing import TypeVar

from msgspec import Struct

T = TypeVar("T")
S = TypeVar("S", bound=Struct)

ROWS = 500
"""So many stay in the processor's cache while each of their columns is read."""


class Table:
    """Rows of text, and what has been found wrong with them."""

    def __init__(self, columns: Mapping[str, Sequence[str]], size: int) -> None:
        self.columns, self.size = columns, size
        self.faults: dict[int, str] = {}
        """The first fault of each row that has an unreadable cell."""

    def __getitem__(self, name: str) -> Sequence[str]:
        """Return a column. One that is missing has empty cells."""
        return self.columns.get(name) or [""] * self.size

    def where(self, wanted: Sequence[bool]) -> "Table":
        """Return some of the rows."""
        return Table({name: list(compress(cells, wanted)) for name, cells in self.columns.items()}, sum(wanted))

    def read(self, reader: Callable[..., T], *columns: Sequence[object], instead: T) -> list[T]:
        """Call `reader` with each row's cells of these columns. Where it raises ValueError, the row gets a fault."""
        values: list[T] = []
        results = map(reader, *columns)
        while True:
            try:
                values.extend(results)
            except ValueError as error:
                self.faults.setdefault(len(values), str(error))
                values.append(instead)
            else:
                return values


def structs(kind: type[S], **columns: Iterable[object]) -> Iterator[S]:
    """Make a record of each row, from columns that are named after its fields. Later fields keep their defaults."""
    return map(kind, *(columns[name] for name in kind.__struct_fields__[: len(columns)]))
