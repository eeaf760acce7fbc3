"""The SQLite file: opening it, migrating it, and what can be wrong with it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from mosaic.files import private_folder, write_atomic
from mosaic.history import _schema

NAME = "history.sqlite"
_WAIT = 2
_HOST_FAULTS = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_PERM,
)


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
        create(state)
        path.chmod(0o600)
    else:
        path.stat()
    try:
        address = f"{path.as_uri()}?mode={'rw' if write else 'ro'}"
        with ExitStack() as stack:
            database = stack.enter_context(connect(address))
            database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            version = _checked_version(database)
            if not write and version < len(_schema.MIGRATIONS):
                file, database = database, stack.enter_context(connect(":memory:"))
                file.backup(database)
                database.execute("BEGIN")
            _migrate(database, version, len(_schema.MIGRATIONS))
            if write and not database.execute("PRAGMA user_version").fetchone()[0]:
                database.execute(f"PRAGMA user_version = {version}")
            yield database
            database.execute("COMMIT")
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise Damaged(error) from None
        raise


def set_aside(state: Path) -> Path:
    """Copy the file to a name that no earlier one has. It stays until a draft takes its place."""
    number = 1
    while (aside := state / f"{NAME}.damaged-{number}").exists():
        number += 1
    write_atomic(aside, (state / NAME).read_bytes())
    if (journal := state / f"{NAME}-journal").exists():
        journal.rename(f"{aside}-journal")
    return aside


def create(state: Path) -> None:
    """Make the state folder and an empty history, where there are none."""
    if not (private_folder(state) / NAME).exists():
        with draft(state):
            pass


@contextmanager
def draft(state: Path) -> Iterator[sqlite3.Connection]:
    """Open an empty history, which takes the file's place once it is whole. So an empty file is never our own."""
    path = state.absolute() / f".{NAME}.new"
    path.unlink(missing_ok=True)
    # SQLite would leave the mode to the umask.
    os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600))
    try:
        with connect(path.as_uri()) as database:
            database.execute("PRAGMA journal_mode = MEMORY")
            database.execute("BEGIN")
            _migrate(database, 0, len(_schema.MIGRATIONS))
            yield database
            database.commit()
        (state / f"{NAME}-journal").unlink(missing_ok=True)  # it would be rolled back into the new file
        path.replace(state / NAME)
    finally:
        path.unlink(missing_ok=True)


def is_host_fault(error: Exception) -> bool:
    """Return whether an error comes from the disk, the rights or another program, and not from the file's content."""
    return isinstance(error, OSError) or getattr(error, "sqlite_errorcode", 0) & 0xFF in _HOST_FAULTS


def connect(address: str) -> closing[sqlite3.Connection]:
    """Open a database by its URI. Text in it that is not UTF-8 raises UnicodeDecodeError."""
    database = sqlite3.connect(address, timeout=_WAIT, isolation_level=None, uri=True)
    database.text_factory = bytes.decode
    return closing(database)


def _checked_version(database: sqlite3.Connection) -> int:
    """Read the file's version, and check that it has the tables and columns of that version."""
    version: int = database.execute("PRAGMA user_version").fetchone()[0]
    if version > len(_schema.MIGRATIONS):
        raise TooNew
    if version < 0:
        raise Damaged(f"its version is {version}")
    try:
        found = _columns(database)
    except UnicodeDecodeError:  # SQLite's message about a corrupt schema quotes its bytes
        raise Damaged("its schema is unreadable") from None
    if not found:
        raise Damaged("it is empty")
    version = version or _version_of(found)
    if missing := _columns_at(version) - found:
        raise Damaged(f"it has no column {min(missing)}")
    return version


def _version_of(columns: set[str]) -> int:
    """Tell the version of a file that was restored from an SQL dump, which leaves `user_version` out."""
    newest = len(_schema.MIGRATIONS)
    # ANALYZE and `.recover` add tables of their own.
    ours = {column for column in columns if not column.startswith(("sqlite_", "lost_and_found"))}
    if ours > _columns_at(newest):
        raise TooNew
    return next((version for version in range(1, newest) if ours <= _columns_at(version)), newest)


def _columns_at(version: int) -> set[str]:
    with connect(":memory:") as sound:
        _migrate(sound, 0, version)
        return _columns(sound)


def _columns(database: sqlite3.Connection) -> set[str]:
    query = "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'"
    return {f"{table}.{column}" for table, column in database.execute(query)}


def _migrate(database: sqlite3.Connection, version: int, target: int) -> None:
    for number in range(version, target):
        for statement in _schema.MIGRATIONS[number]:
            database.execute(statement)
        database.execute(f"PRAGMA user_version = {number + 1}")
