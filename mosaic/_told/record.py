"""What each person was told, in a file of their own under `STATE/told-1/`."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from mosaic.config import Config
from mosaic.errors import StoreError
from mosaic.files import private_folder
from mosaic.model import Moment
from mosaic.store._records import read_record, write_record
from mosaic.store.entry import slug
from mosaic.store.folder import own_state, state_error
from mosaic.store.locks import state_lock

FOLDER = "told-1"
Measure = Literal["cpu", "gpu", "memory", "cores", "completion", "length", "time"]

_LOCK_WAIT = 120


class Habit(Struct, frozen=True, kw_only=True):
    """One thing that a user should change, as their digest words it."""

    kind: str
    title: str
    source: str
    measure: Measure
    """Which figure would show that it has changed."""
    cost: float
    """In core-hours."""
    jobs: str
    """Such as "12 running jobs on hpc: 22_5, 22_6 and 10 more"."""
    evidence: str
    advice: str
    """Without `lines`, which it leads up to."""
    lines: str = ""


class Telling(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One digest, or one message that an admin wrote."""

    time: Moment
    measure: Measure
    habits: tuple[Habit, ...] = ()
    address: str = ""
    """Where the digest went; empty for a message by hand."""
    by: str = ""
    """Who wrote by hand."""
    note: str = ""
    confirmed: bool = True
    """False until the server has taken it. If it stays so, they may have got it or not."""


class Told(Struct):
    """One file."""

    user: str
    """`Person.key`."""
    tellings: list[Telling] = []
    """Oldest first."""
    format: int = 1


class Records(NamedTuple):
    told: list[Told]
    errors: list[str]
    """A line for each file that cannot be read."""


def telling_lock(config: Config) -> AbstractContextManager[None]:
    """Be the only run that sends digests or changes the record. Raises StoreError."""
    return state_lock(config.state, "sending digests", _LOCK_WAIT)


def read_told(config: Config, user: str) -> Told:
    """Return one person's record, which may be empty. Raises StoreError."""
    return _read(_path(config, user)) or Told(user)


def read_all(config: Config) -> Records:
    """Return everybody's records. One damaged file does not cost the others."""
    found, folder = Records([], []), config.state / FOLDER
    try:
        paths = sorted(path for path in folder.iterdir() if path.suffix == ".json")
    except (FileNotFoundError, NotADirectoryError):
        return found
    except OSError as error:
        return Records([], [str(state_error("read", folder, error))])
    for path in paths:
        try:
            found.told.extend(filter(None, [_read(path)]))
        except StoreError as error:
            found.errors.append(str(error))
    return found


def save_told(config: Config, told: Told) -> None:
    """Replace a person's file, or remove it if it is empty. The caller holds the lock. Raises StoreError."""
    path = _path(config, told.user)
    try:
        private_folder(own_state(config.state) / FOLDER)
        if not told.tellings:
            path.unlink(missing_ok=True)
            return
    except OSError as error:
        raise state_error("write", path, error) from None
    write_record(path, Told(told.user, sorted(told.tellings, key=lambda each: each.time)))


def _read(path: Path) -> Told | None:
    return read_record(path, Told, "restore it, or remove it and forget what that user was told")


def _path(config: Config, user: str) -> Path:
    return config.state / FOLDER / f"{slug(user)}.json"
