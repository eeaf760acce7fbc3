"""What operators have said about machines. It changes the wall, never a scheduler."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from mosaic.errors import StoreError
from mosaic.files import write_atomic
from mosaic.store.folder import state_error
from mosaic.store.locks import state_lock
from mosaic.textfiles import to_utf8
from mosaic.units import printable


class Note(Struct, frozen=True, forbid_unknown_fields=True):
    reason: str
    by: str
    time: Annotated[float, Meta(ge=0, le=2e11)]


class Notes(Struct, frozen=True, forbid_unknown_fields=True):
    """`notes.json`. People edit it, so an unknown key is an error, and a new key needs a new `format`."""

    format: Literal[1] = 1
    offline: dict[str, Note] = {}
    forgotten: dict[str, float] = {}
    """For a vanished machine, when it was last seen. If it returns and vanishes again, it is missed again."""


class _Versioned(Struct):
    format: int = 1


def read_notes(state: Path) -> Notes:
    """Return the notes. Raises StoreError, so a file that is not understood is never overwritten."""
    path = state / "notes.json"
    try:
        text = to_utf8(path.read_bytes())
        if msgspec.json.decode(text, type=_Versioned).format > Notes().format:
            raise StoreError(f"{path} is from a newer mosaic and is left alone; upgrade to see and change its notes")
        return msgspec.json.decode(text, type=Notes)
    except FileNotFoundError:
        return Notes()
    except OSError as error:
        raise state_error("read", path, error) from None
    except msgspec.ValidationError as error:
        raise StoreError(f"{path} has a mistake: {printable(str(error))[:300]}; correct it") from None
    except (ValueError, RecursionError) as error:
        raise StoreError(f"{path} is damaged: {error}; mend it, or remove it and lose the notes") from None


def change_notes(state: Path, change: Callable[[Notes], Notes]) -> None:
    path = state / "notes.json"
    with state_lock(state, "changing notes", wait=30):
        data = msgspec.json.format(msgspec.json.encode(change(read_notes(state))))
        try:
            write_atomic(path, data + b"\n")
        except OSError as error:
            raise state_error("write", path, error) from None
