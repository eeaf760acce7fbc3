"""What `fetch` tells `parse` beside the scheduler's own output."""

import re
from collections.abc import Iterable
from typing import Generic, Self, TypeVar

import msgspec
from msgspec import Raw, Struct

from mosaic.collector.documents import Document
from mosaic.errors import SourceError

T = TypeVar("T")

ENDED = " ended"
"""After the kind, in a log that is for `parse_ended`."""

_FORMAT = 1
_START = re.compile(rb'\s*\{\s*"mosaic_fetch_log"')


class FetchLog(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What `fetch` knows and the scheduler's output does not say, such as that a query failed.

    It travels as one more document, so that `mosaic record` saves it and a replay gives the same snapshot. A collector
    subclasses it to add fields, each with a default.
    """

    warnings: tuple[str, ...] = ()
    """Lines for `Snapshot.warnings`."""

    def document(self, kind: str, ended: bool = False) -> Document:
        """Return the log as a document for the collector of that kind: for `parse`, or else for `parse_ended`."""
        contents = _Contents(_FORMAT, kind + ENDED * ended, self)
        return Document("fetch-log.json", msgspec.json.encode(_File(contents)) + b"\n")

    @classmethod
    def split(cls, documents: Iterable[Document]) -> tuple[list[Self], list[Document]]:
        """Return the distinct logs among the documents, in a fixed order, and the other documents."""
        logs: dict[bytes, Self] = {}
        others = []
        for document in documents:
            if logged_kind(document) is None:
                others.append(document)
            else:
                log = _contents(document, cls).log
                logs[msgspec.json.encode(log)] = log
        return [logs[key] for key in sorted(logs)], others


class _Contents(Struct, Generic[T]):
    format: int
    kind: str
    log: T


class _File(Struct, Generic[T]):
    mosaic_fetch_log: _Contents[T]


def is_log(document: Document) -> bool:
    """Return whether a document begins as a fetch log does."""
    return bool(_START.match(document.data))


def logged_kind(document: Document) -> str | None:
    """Return the kind of collector that wrote a fetch log, or None if the document is something else."""
    if not is_log(document):
        return None
    contents = _contents(document, Raw)
    if contents.format != _FORMAT:
        raise SourceError(f"{document.name} has format {contents.format}, which needs another release of mosaic")
    return contents.kind


def _contents(document: Document, shape: type[T]) -> _Contents[T]:
    try:
        return msgspec.json.decode(document.data, type=_File[shape]).mosaic_fetch_log  # type: ignore[valid-type]
    except (ValueError, RecursionError):
        raise SourceError(f"{document.name} is cut off or damaged; record it again, or leave it out") from None
