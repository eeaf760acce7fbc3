"""Decoding what the file holds. SQLite keeps no checksums, so damage inside a value shows only here."""

from collections.abc import Sequence
from sqlite3 import Connection
from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import DTypeLike, NDArray

from mosaic.history.database import Damaged

Row = TypeVar("Row")


def select(database: Connection, row: type[Row], query: str, values: Sequence[object] = ()) -> list[Row]:
    """Run a query and check each row against a type. Raises Damaged if one does not fit."""
    try:
        rows = database.execute(query, values).fetchall()
        return msgspec.convert(rows, list[row], builtin_types=(bytes,))  # type: ignore[valid-type]
    except UnicodeDecodeError:
        raise Damaged("stored text is not UTF-8") from None
    except msgspec.ValidationError as error:
        raise Damaged(f"a stored value is unreadable: {error}") from None


def array(blob: bytes, item: DTypeLike, count: int | None = None) -> NDArray[Any]:
    """Read a blob as an array of items. Raises Damaged unless it holds whole ones, and `count` of them if given."""
    found, rest = divmod(len(blob), np.dtype(item).itemsize)
    if rest or count not in (None, found):
        raise Damaged(f"stored sums have the wrong length, {len(blob)} bytes")
    return np.frombuffer(blob, item)
