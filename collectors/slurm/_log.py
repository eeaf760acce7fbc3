"""What `fetch` tells `parse` beside Slurm's own output: what failed, and when sstat read each job."""

import re
from collections.abc import Iterator, Sequence
from typing import Annotated

from msgspec import Meta, Struct

from mosaic.collector import Document, FetchLog

from ._kinds import OLD_NOTE

_OLD_CALL = re.compile(rb"asked about ([\d,]+) after (\d{1,6}\.\d) s")
_OLD_LINE = re.compile(rb"^[ \t]*" + OLD_NOTE.encode() + rb"(.*)", re.MULTILINE)
_ROW = re.compile(rb'^[ "]*(\d{1,10}(?:[_+]\d{1,10})?)\.', re.MULTILINE)


class Call(Struct, frozen=True, omit_defaults=True):
    """One call of sstat."""

    asked: tuple[str, ...]
    delay: Annotated[float, Meta(ge=0, le=1e6)]
    """How long after the list of jobs it ran."""
    others: tuple[str, ...] = ()
    """Further jobs that it printed. The id of an array stands for all its tasks."""

    @classmethod
    def of(cls, asked: Sequence[str], delay: float, table: bytes = b"") -> "Call":
        """Return the call that printed this table."""
        others = {job.decode() for job in _ROW.findall(table)}.difference(asked)
        return cls(tuple(asked), round(delay, 1), tuple(sorted(others)))


class SlurmLog(FetchLog, frozen=True, kw_only=True, omit_defaults=True):
    """The log of one collection."""

    calls: tuple[Call, ...] = ()
    partial: tuple[str, ...] = ()
    """Those of the warnings that tell of a failure."""

    def documents(self) -> list[Document]:
        """Return the log as a document, unless it is empty."""
        return [self.document("slurm")] if self.warnings or self.calls else []


def joined(logs: Sequence[SlurmLog], tables: Sequence[Document]) -> SlurmLog:
    """Return one log from several, and from the lines that 1.0.0 wrote among these tables."""
    logs = [*logs, *(log for table in tables if OLD_NOTE.encode() in table.data for log in _old_logs(table))]
    return SlurmLog(
        warnings=tuple(sorted({warning[:700] for log in logs for warning in log.warnings})),
        partial=tuple(sorted({warning[:700] for log in logs for warning in log.partial})),
        calls=tuple(call for log in logs for call in log.calls),
    )


def _old_logs(table: Document) -> Iterator[SlurmLog]:
    _, *parts = _OLD_LINE.split(table.data)
    for note, rows in zip(parts[::2], parts[1::2], strict=True):
        if call := _OLD_CALL.fullmatch(note.strip()):
            yield SlurmLog(calls=(Call.of(call[1].decode().split(","), float(call[2]), rows),))
        else:
            yield SlurmLog(warnings=(note.decode().strip(),))
