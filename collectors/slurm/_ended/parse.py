"""From fetched or saved output of Slurm's accounting to ended jobs."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from msgspec import field

from mosaic.collector import Attempt, Document, EndedJobs, FetchLog, Gap, json_body

from . import json, text
from .attempts import Reader
from .columns import Row

_PART = 200_000
_SACCT_JSON = re.compile(rb'"allocation_nodes"\s*:|"association"\s*:\s*\{')


class Log(FetchLog, frozen=True, kw_only=True, omit_defaults=True):
    """What one fetch asked for, and how far it got."""

    since: int = 0
    until: int = 0
    """Records that ended outside these two came unasked, and may lack steps."""
    cursor: str | None = None
    more: bool = False
    gaps: tuple[Gap, ...] = ()
    longest: dict[str, int] = field(default_factory=dict)
    """Each partition's longest time limit, in seconds."""


def recognises(document: Document) -> bool:
    """Return whether a document begins as sacct's JSON does, or has a table with the needed columns."""
    if _is_json(document):
        return bool(_SACCT_JSON.search(document.head))
    return any(not header.missing() for header in text.headers(document.head))


def rows(document: Document) -> Iterator[Row | None]:
    """Yield a document's rows, and None for each malformed record."""
    return json.rows(document) if _is_json(document) else text.rows(document)


def parse(documents: Sequence[Document]) -> Iterator[EndedJobs]:
    """Yield the attempts in parts. The last part says how far the fetch got."""
    logs, outputs = Log.split(documents)
    log = logs[0] if len(logs) == 1 else Log()
    reader = Reader(log.longest)
    attempts: Iterator[Attempt]
    attempts = chain.from_iterable(reader.attempts(each.name, rows(each)) for each in outputs if each.data)
    if log.cursor:
        attempts = (each for each in attempts if log.since <= each.ended <= log.until)
    while len(part := list(islice(attempts, _PART))) == _PART:
        yield EndedJobs(attempts=part)
    yield EndedJobs(
        attempts=part,
        cursor=log.cursor,
        through=log.until or None,
        more=log.more,
        gaps=log.gaps,
        warnings=(*log.warnings, *reader.warnings),
        skipped=reader.skipped,
    )


def _is_json(document: Document) -> bool:
    """A job's name in a table may look like JSON, so what comes first decides."""
    body = json_body(document)
    return body is not None and not any(text.headers(document.data[: len(document.data) - len(body)]))
