"""One source's folder in the ledger: its files of days, and its status."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, date, datetime
from math import inf
from pathlib import Path

import msgspec
from msgspec import Struct

from mosaic.collector import Gap
from mosaic.errors import StoreError
from mosaic.files import locked, private_folder, write_atomic
from mosaic.store._records import read_record
from mosaic.store.entry import slug
from mosaic.store.folder import own_state, state_error

FOLDER = "ledger-1"
DAY = 86400
STATUS = "_status.json"
"""pandas and Spark pass over names that begin with an underscore or a dot."""

_FORMAT = 1
_EPOCH = date(1970, 1, 1)
_LOCK_WAIT = 60


class Status(Struct, kw_only=True):
    """How far a source's ledger has got, and what it lacks."""

    format: int = _FORMAT
    name: str
    kind: str = ""
    since: float | None = None
    """The earliest moment that has been asked about or imported."""
    through: float | None = None
    """The moment up to which the scheduler has been asked."""
    error: str | None = None
    """Why the last collection of ended jobs failed."""
    warnings: list[str] = []
    gaps: list[Gap] = []
    lower_bound: str = ""
    """Why it can never be complete."""
    cursor: str = ""
    began: float | None = None
    """From when collections ask, until they have a cursor."""
    import_since: float | None = None
    import_cursor: str = ""
    """How far an unfinished import from `import_since` has got."""
    read: list[str] = []
    """The versions of the source's `files` that are in the ledger."""
    imported: list[str] = []
    """The versions of the files that an unfinished import has read."""
    received: dict[int, str] | None = None
    """The version of each day that has come from another host; None where this host collects."""
    exchanged: str = ""
    """The digest of the last offer that was sent or received through memcached."""


class SourceLedger:
    """A source's files. A day is a number of whole UTC days since 1970, and holds the attempts that ended in it."""

    def __init__(self, state: Path, name: str) -> None:
        self.name = name
        self.folder = state / FOLDER / slug(name)
        self._state = state

    def days(self, since: float = -inf, until: float = inf) -> dict[int, Path]:
        """Return the files that may hold attempts which ended in that time, oldest first."""
        return days_in(self.folder, since, until)

    def path(self, day: int) -> Path:
        """Return the file of a day, whether or not it exists."""
        return self.folder / f"{datetime.fromtimestamp(day * DAY, UTC):%Y-%m-%d}.parquet"

    def status(self) -> Status:
        """Return the stored status, or a blank one. Raises StoreError."""
        return read_status(self.folder) or Status(name=self.name)

    @contextmanager
    def changing(self) -> Iterator[Status]:
        """Be the only writer of this folder. The status is saved last, so it never claims more than the files hold."""
        try:
            own_state(self._state)
            private_folder(self.folder.parent)
            with locked(private_folder(self.folder) / ".lock", _LOCK_WAIT):
                status = self.status()
                yield status
                if status != read_status(self.folder):
                    write_atomic(self.folder / STATUS, msgspec.json.encode(status))
        except TimeoutError:
            raise StoreError(f"another run is still writing {self.folder}; try again later") from None
        except OSError as error:
            raise state_error("write in", self.folder, error) from None

    def prune(self, keep: float, now: float) -> None:
        """Remove the days that are too old. A clock that jumps ahead of the newest day removes nothing."""
        days = self.days()
        horizon = min(now, (max(days, default=0) + 1) * DAY) - keep
        for day, path in days.items():
            if (day + 1) * DAY <= horizon:
                path.unlink(missing_ok=True)


def days_in(folder: Path, since: float, until: float) -> dict[int, Path]:
    """Return the files of days in a folder that overlap that time, oldest first."""
    files = folder.glob("[12][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9].parquet")
    days = sorted((day_of(file), file) for file in files)
    return {day: file for day, file in days if since < (day + 1) * DAY and day * DAY < until}


def day_of(file: Path) -> int:
    """Return the day that a file of the ledger holds."""
    return (date.fromisoformat(file.stem) - _EPOCH).days


def read_status(folder: Path) -> Status | None:
    """Return the status in a folder, if it has one. Raises StoreError."""
    return read_record(folder / STATUS, Status, "remove it, and run `mosaic import` for the time since then")


def version(path: Path) -> str:
    """Return a text that changes whenever the file does."""
    status = path.stat()
    return f"{status.st_ino}-{status.st_size}-{status.st_mtime_ns}"
