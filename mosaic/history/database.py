"""The SQLite file: its schema, and what can be wrong with it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from mosaic.files import private_folder

NAME = "history.sqlite"
_VERSION = 1
_WAIT = 2
_SCHEMA = (
    "CREATE TABLE sources (name TEXT PRIMARY KEY, collected REAL NOT NULL, time REAL)",
    """CREATE TABLE series (period TEXT NOT NULL, source TEXT NOT NULL, slot INTEGER NOT NULL, sums BLOB NOT NULL,
       UNIQUE (period, source, slot))""",
    "CREATE TABLE names (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, name TEXT NOT NULL, UNIQUE (kind, name))",
    """CREATE TABLE usage (period TEXT NOT NULL, kind TEXT NOT NULL, slot INTEGER NOT NULL, sums BLOB NOT NULL,
       UNIQUE (period, kind, slot))""",
    "CREATE TABLE conditions (node TEXT PRIMARY KEY, state TEXT NOT NULL)",
    "CREATE TABLE changes (node TEXT NOT NULL, time REAL NOT NULL, was TEXT, state TEXT NOT NULL, note TEXT NOT NULL)",
    "CREATE INDEX changes_by_node ON changes (node)",
    f"PRAGMA user_version = {_VERSION}",
)


class Damaged(Exception):
    """The file does not hold what was written to it."""


class TooNew(Exception):
    """A later release wrote the file."""


@contextmanager
def transaction(state: Path, *, write: bool) -> Iterator[sqlite3.Connection]:
    """All or nothing. Raises Damaged, TooNew, OSError or sqlite3.Error; FileNotFoundError if there is none to read."""
    path = state.absolute() / NAME
    if write:
        _create(path)
    else:
        path.stat()
    try:
        address = f"{path.as_uri()}?mode={'rw' if write else 'ro'}"
        with closing(sqlite3.connect(address, timeout=_WAIT, isolation_level=None, uri=True)) as database:
            database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            _check_schema(database, write)
            yield database
            database.execute("COMMIT")
    except sqlite3.Error as error:
        # SQLITE_ERROR is a missing table or column, and an error with no code is text that is not UTF-8.
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT):
            raise Damaged(error) from None
        raise
    except (ValueError, TypeError, IndexError, KeyError, OverflowError) as error:
        # SQLite keeps no checksums, so damage inside a value shows only when the value is used.
        raise Damaged(f"a stored value is unreadable: {error}") from None


def set_aside(state: Path) -> Path:
    """Move the file out of the way, under a name that no earlier one has."""
    number = 1
    while (aside := state / f"{NAME}.damaged-{number}").exists():
        number += 1
    (state / NAME).rename(aside)
    if (journal := state / f"{NAME}-journal").exists():
        journal.rename(f"{aside}-journal")
    return aside


def _create(path: Path) -> None:
    """SQLite would leave the mode to the umask. It gives its journal the mode of the file."""
    private_folder(path.parent)
    if not path.exists():
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600))
    path.chmod(0o600)


def _check_schema(database: sqlite3.Connection, write: bool) -> None:
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version > _VERSION:
        raise TooNew
    if version < _VERSION:
        if not write:
            raise FileNotFoundError
        for statement in _SCHEMA:
            database.execute(statement)
