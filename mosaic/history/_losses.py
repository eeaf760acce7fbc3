"""That a history was begun, and what it last lost. It is kept beside the database, so as to outlast it."""

from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from mosaic.files import write_atomic
from mosaic.history.periods import DAY
from mosaic.units import format_local_time

NAME = "history.status.json"
ALL_KEPT = "all of it was kept"
_TOLD_FOR = 7 * DAY


class Loss(Struct, frozen=True):
    time: Annotated[float, Meta(ge=0, le=2e11)]
    text: str
    evidence: str = NAME
    """The file in the state folder whose removal ends the report."""

    def line(self, state: Path) -> str:
        """Say what happened and what to do."""
        remedy = "check the disk, and" if self.text.endswith(ALL_KEPT) else "restore a backup, or"
        when = format_local_time(self.time)
        return f"at {when} {self.text}; {remedy} remove {state / self.evidence} to end this warning"


class _Status(Struct, frozen=True):
    format: Literal[1] = 1
    loss: Loss | None = None


def was_begun(state: Path) -> bool:
    """Return whether this state folder has had a history."""
    return (state / NAME).exists()


def note(state: Path, loss: Loss | None = None) -> None:
    """Record that there is a history, and its latest loss."""
    write_atomic(state / NAME, msgspec.json.encode(_Status(loss=loss)) + b"\n")


def standing(state: Path, now: float) -> list[str]:
    """Return a line for the latest loss, until it is accepted or a week old."""
    try:
        loss = msgspec.json.decode((state / NAME).read_bytes(), type=_Status).loss
        if loss and abs(now - loss.time) < _TOLD_FOR and (state / loss.evidence).exists():
            return [loss.line(state)]
    except ValueError:
        return [f"{state / NAME} is damaged or from a newer mosaic; remove it, which loses no history"]
    except OSError:  # there is none, or the database beside it cannot be read either
        pass
    return []
