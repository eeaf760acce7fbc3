"""The shelf that lasts: a file for each source, with the outcome on its first line and the picture after it."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

import msgspec

from mosaic.errors import StoreError
from mosaic.files import private_folder, write_atomic
from mosaic.store.entry import Outcome, digest, parse_outcome, slug

_OURS = {"locks", "sources", "notes", "history"}


def state_error(action: str, path: Path, error: OSError) -> StoreError:
    """Why something under `state` cannot be read or written, and what to do."""
    denied = isinstance(error, PermissionError)
    remedy = "run mosaic as the folder's owner, or change `state`" if denied else "check the disk, or change `state`"
    return StoreError(f"cannot {action} {path}: {error.strerror}; {remedy}")


def own_state(state: Path) -> Path:
    """Make the state folder private, unless a slip such as state = "/var/tmp" would shut others out of theirs."""
    if state.is_dir() and state.stat().st_mode & 0o077:
        names = {path.name.partition(".")[0] for path in state.iterdir()} - {"", "lost+found"}
        if state.stat().st_mode & stat.S_ISVTX or (names and not names & _OURS):
            raise StoreError(f"{state} holds other things, and is open to others; change `state`, or `chmod 700` it")
    return private_folder(state)


class FolderShelf:
    def __init__(self, state: Path) -> None:
        self._state = state

    def outcome(self, name: str) -> Outcome | None:
        with self._opened(name) as file:
            return parse_outcome(file.readline(1 << 16)) if file else None

    def read(self, name: str) -> tuple[Outcome, bytes] | None:
        with self._opened(name) as file:
            if not file:
                return None
            outcome = parse_outcome(file.readline(1 << 16))
            if digest(packed := file.read(outcome.size)) != outcome.digest:
                raise ValueError("is damaged")
            return outcome, packed

    def write(self, outcome: Outcome, packed: bytes) -> None:
        path = self._path(outcome.name)
        try:
            own_state(self._state)
            private_folder(path.parent)
            write_atomic(path, b"\n".join((msgspec.json.encode(outcome), packed)))
        except OSError as error:
            raise state_error("write", path, error) from None

    def _path(self, name: str) -> Path:
        return self._state / "sources" / f"{slug(name)}.snapshot"

    @contextmanager
    def _opened(self, name: str) -> Iterator[BinaryIO | None]:
        path = self._path(name)
        try:
            if not path.exists():
                yield None
                return
            with path.open("rb") as file:
                yield file
        except OSError as error:
            raise state_error("read", path, error) from None
        except ValueError as error:
            raise StoreError(f"{path} {error}; the next collection replaces it") from None
