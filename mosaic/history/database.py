"""The SQLite file: opening it, migrating it, and what can be wrong with it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from mosaic.files import private_folder
from mosaic.history import _schema

NAME = "history.sqlite"
_WAIT = 2


class Damaged(Exception):
    """The file does not hold what was written to it."""


class TooNew(Exception):
    """A later release wrote the file."""


@contextmanager
def transaction(state: Path, *, write: bool) -> Iterator[sqlite3.Connection]:
    """Open the file at the newest version, for work that is done whole or not at all.

    A writer migrates an older file in the same transaction. A reader gets a migrated copy in memory.
    Raises Damaged, TooNew, OSError or sqlite3.Error; FileNotFoundError if there is none to read.
    """
    path = state.absolute() / NAME
    if write:
        _create(path)
    else:
        path.stat()
    try:
        address = f"{path.as_uri()}?mode={'rw' if write else 'ro'}"
        with ExitStack() as stack:
            database = stack.enter_context(_connect(address))
            database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            version = _checked_version(database)
            if not write and version == 0:
                raise FileNotFoundError
            if not write and version < len(_schema.MIGRATIONS):
                file, database = database, stack.enter_context(_connect(":memory:"))
                file.backup(database)
                database.execute("BEGIN")
            _migrate(database, version, len(_schema.MIGRATIONS))
            yield database
            database.execute("COMMIT")
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise Damaged(error) from None
        raise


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


def _connect(address: str) -> closing[sqlite3.Connection]:
    database = sqlite3.connect(address, timeout=_WAIT, isolation_level=None, uri=True)
    database.text_factory = _text
    return closing(database)


def _text(stored: bytes) -> str:
    try:
        return stored.decode()
    except UnicodeDecodeError:
        raise Damaged("stored text is not UTF-8") from None


def _checked_version(database: sqlite3.Connection) -> int:
    """Read the file's version, and check that it has the tables and columns of that version."""
    version: int = database.execute("PRAGMA user_version").fetchone()[0]
    if version > len(_schema.MIGRATIONS):
        raise TooNew
    if version < 0:
        raise Damaged(f"its version is {version}")
    with _connect(":memory:") as sound:
        _migrate(sound, 0, version)
        wanted = _columns(sound)
    try:
        missing = wanted - _columns(database)
    except UnicodeDecodeError:  # SQLite's message about a corrupt schema quotes its bytes
        raise Damaged("its schema is unreadable") from None
    if missing:
        raise Damaged(f"it has no column {min(missing)}")
    return version


def _columns(database: sqlite3.Connection) -> set[str]:
    query = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'"
    return {f"{table}.{column}" for table, column in database.execute(query)}


def _migrate(database: sqlite3.Connection, version: int, target: int) -> None:
    for number in range(version, target):
        for statement in _schema.MIGRATIONS[number]:
            database.execute(statement)
        database.execute(f"PRAGMA user_version = {number + 1}")
