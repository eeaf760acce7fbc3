"""Copying every row that still reads from a damaged history into a new one."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from mosaic.history import rankings, series
from mosaic.history._losses import ALL_KEPT
from mosaic.history.database import Damaged, connect, is_host_fault

_Row = dict[str, Any]

_TYPES = {"TEXT": str, "REAL": float, "INTEGER": int, "BLOB": bytes}
_FAULTS = (sqlite3.Error, Damaged, UnicodeDecodeError)  # SQLite's message about a corrupt schema quotes its bytes
_LAST_ROWID = (1 << 63) - 1
_CHECKS: dict[str, Callable[[_Row], object]] = {
    "series": lambda row: series.decoded(row["sums"], row.get("idle")),
    "usage": lambda row: rankings.decoded(row["sums"], row.get("costs")),
    "names": lambda row: rankings.check_id(row["id"]),
}
_PARTS = {"series": "charts", "usage": "rankings", "names": "rankings' names", "changes": "nodes' changes"}
"""What each table holds. The others are filled again by the next render."""


def salvage(damaged: Path, new: sqlite3.Connection) -> str:
    """Fill an empty history from a damaged file, and say what was kept."""
    tables = [name for (name,) in new.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
    with connect(f"{damaged.absolute().as_uri()}?mode=ro") as old:
        # Without this, SQLite refuses the whole of a file that is cut short.
        old.execute("PRAGMA writable_schema = ON")
        hurt = {name for name in tables if not _Table(old, new, name).copy()}
        with suppress(*_FAULTS):  # this index is a second copy of the names
            query = "SELECT id, kind, name FROM names INDEXED BY sqlite_autoindex_names_1 ORDER BY kind, name"
            for values in old.execute(query) if "names" in hurt else ():
                _Table(old, new, "names").insert(dict(zip(("id", "kind", "name"), values, strict=True)))
    if not any(new.execute(f"SELECT 1 FROM {name}").fetchone() for name in _PARTS):
        return "none of it could be read, so it was begun again"
    hurt.discard("names")
    if rankings.replace_lost_names(new):
        hurt.add("names")
    new.executemany("INSERT OR IGNORE INTO sources (name, collected) VALUES (?, ?)", series.ends(new).items())
    lost = [part for name, part in _PARTS.items() if name in hurt]
    return f"all was kept but some of the {' and the '.join(lost)}" if lost else ALL_KEPT


class _Table:
    def __init__(self, old: sqlite3.Connection, new: sqlite3.Connection, name: str) -> None:
        self._old, self._new, self._name = old, new, name
        columns = new.execute("SELECT name, type FROM pragma_table_info(?)", (name,))
        self._types = {column: _TYPES[kind] for column, kind in columns}
        self._whole = True

    def copy(self) -> bool:
        """Copy the sound rows, in their order, and return whether that was all of them."""
        for rowid in self._rowids():
            try:
                found = self._old.execute(f"SELECT * FROM {self._name} WHERE rowid = ?", (rowid,))
                rows = [dict(zip((column[0] for column in found.description), row, strict=True)) for row in found]
            except _FAULTS as error:
                self._note(error)
            else:
                self._whole &= len(rows) == 1 and self.insert(rows[0])
        return self._whole

    def insert(self, row: _Row) -> bool:
        """Add a row if it is sound, and return whether it was added."""
        row = {column: value for column, value in row.items() if column in self._types and value is not None}
        if not row or not all(isinstance(value, self._types[column]) for column, value in row.items()):
            return False
        try:
            _CHECKS.get(self._name, len)(row)
        except (Damaged, KeyError):
            return False
        statement = f"INSERT OR IGNORE INTO {self._name} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        return bool(self._new.execute(statement, [*row.values()]).rowcount)

    def _rowids(self) -> Iterator[int]:
        """A scan ends at the first bad page, so each row is sought by its number."""
        start = 0
        while start < _LAST_ROWID:
            if (found := self._first_from(start)) is None:
                start = self._past_damage(start)
            elif not found:
                return
            else:
                yield found[0]
                start = found[0] + 1

    def _past_damage(self, bad: int) -> int:
        """Find the next number from which the table reads, in strides that double and then halve."""
        stride = 1
        while (good := min(bad + stride, _LAST_ROWID)) < _LAST_ROWID and self._first_from(good) is None:
            bad, stride = good, 2 * stride
        while good - bad > 1:
            middle = (bad + good) // 2
            bad, good = (middle, good) if self._first_from(middle) is None else (bad, middle)
        return good

    def _first_from(self, start: int) -> list[int] | None:
        """Return the next row's number, if there is one; None if that part of the table is damaged."""
        query = f"SELECT rowid FROM {self._name} NOT INDEXED WHERE rowid >= ? ORDER BY rowid LIMIT 1"
        try:
            found = [rowid for (rowid,) in self._old.execute(query, (start,))]
            if found and found[0] < start:
                raise Damaged("rows are out of order")
        except _FAULTS as error:
            self._note(error)
            return None
        return found

    def _note(self, error: Exception) -> None:
        if is_host_fault(error):
            raise error
        self._whole = False
