"""Small records that mosaic keeps for itself under `state`, as JSON with a `format`."""

from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from mosaic.errors import StoreError
from mosaic.files import write_atomic
from mosaic.store.folder import state_error

R = TypeVar("R", bound=Struct)


class DamagedError(StoreError):
    """The file does not hold what mosaic wrote."""


class _Versioned(Struct):
    format: int


def read_record(path: Path, kind: type[R], remedy: str = "the next render replaces it") -> R | None:
    """Return the record of format 1 in a file, or None if there is no file. Raises StoreError."""
    try:
        data = path.read_bytes()
        if (found := msgspec.json.decode(data, type=_Versioned).format) != 1:
            raise StoreError(f"{path} has format {found}, which needs another release of mosaic")
        return msgspec.json.decode(data, type=kind)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise state_error("read", path, error) from None
    except (ValueError, RecursionError):
        raise DamagedError(f"{path} is damaged; {remedy}") from None


def write_record(path: Path, record: Struct) -> None:
    """Replace the file. Raises StoreError."""
    try:
        write_atomic(path, msgspec.json.encode(record))
    except OSError as error:
        raise state_error("write", path, error) from None
