"""Putting ended jobs into the ledger at each collection."""

import logging
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec import Struct, field, structs

from mosaic._ledger import SourceLedger, exchange, merge
from mosaic._ledger.folder import DAY, version
from mosaic._processes import Fork
from mosaic.collector import Collector, Deadline, Document, EndedJobs, Source
from mosaic.collector._files import ended_files, read_document, read_in_groups
from mosaic.collector.registry import collector_class, collector_for
from mosaic.config import Config
from mosaic.config._skipped import on_terminal
from mosaic.errors import SourceError, StoreError
from mosaic.pipeline import _workers
from mosaic.store import Store
from mosaic.units import format_count, printable

log = logging.getLogger(__name__)

_MOST_GAPS = 1000
_MOST_WARNINGS = 20


class Progress(Struct):
    """The records that have been taken in so far."""

    read: int = 0
    new: int = 0
    skipped: int = 0
    too_old: int = 0
    warnings: list[str] = field(default_factory=list)
    done: float = 0
    """The share of the work."""

    @property
    def shortcomings(self) -> list[str]:
        """A line for each thing that is missing."""
        malformed = [f"left out {format_count(self.skipped, 'malformed record')}"] * bool(self.skipped)
        return [*dict.fromkeys(map(printable, self.warnings))][:_MOST_WARNINGS] + malformed


class Intake:
    """Parses a source's output about ended jobs, and merges it into the ledger."""

    def __init__(self, config: Config, source: Source, since: float | None = None) -> None:
        self.source, self.since = source, since
        self.ledger, self.progress = SourceLedger(config.state, source.name), Progress()
        self._horizon = time.time() - config.ledger.keep

    def steps(self, documents: Sequence[Document]) -> Iterator[EndedJobs]:
        """Store each part of the output, and yield it without its attempts."""
        progress = self.progress
        for part in collector_for(self.source).parse_ended(documents):
            wanted = [each for each in part.attempts if each.ended >= self.since] if self.since else part.attempts
            kept = [each for each in wanted if not 0 < each.ended < self._horizon]
            with self.ledger.changing() as status:
                added = merge.add(self.ledger, kept)
                status.kind, status.lower_bound = self.source.kind, part.lower_bound or status.lower_bound
                status.gaps = [*dict.fromkeys([*status.gaps, *part.gaps])][-_MOST_GAPS:]
                status.since = min(filter(None, (status.since, added.earliest)), default=None)
            progress.read += added.read
            progress.new += added.new
            progress.skipped += part.skipped + added.impossible
            progress.too_old += len(wanted) - len(kept)
            progress.warnings += part.warnings
            yield structs.replace(part, attempts=())

    def take(self, documents: Sequence[Document], cursor: str = "") -> EndedJobs:
        """Store a whole answer, and return where it leaves the cursor. One that did not move it has no more."""
        parts = list(self.steps(documents))
        moved = next((part.cursor for part in reversed(parts) if part.cursor is not None), cursor)
        through = max(filter(None, (part.through for part in parts)), default=None)
        return EndedJobs(cursor=moved, through=through, more=moved != cursor and any(part.more for part in parts))


def has_ledger(source: Source) -> bool:
    """Return whether the source's collector reads ended jobs."""
    return collector_class(source.kind).parse_ended is not Collector.parse_ended


def start(config: Config, source: Source) -> Fork[None] | None:
    """Begin collecting a source's ended jobs in a process of its own, unless it has no ledger."""
    if not config.ledger.enabled or not has_ledger(source):
        return None
    source = structs.replace(source, deadline=config.ledger.deadline)
    return _workers.start(source, lambda: _collect(config, source))


def finish(config: Config, source: Source, worker: Fork[None], store: Store) -> None:
    """Wait for a collection of ended jobs, record its failure if it failed, and offer the result to other hosts.

    A failure fails no run, since a site without accounting would otherwise get mail from cron every few minutes.
    """
    ledger = SourceLedger(config.state, source.name)
    try:
        _workers.result(structs.replace(source, deadline=config.ledger.deadline), worker)
    except SourceError as error:
        _note_failure(ledger, source, str(error).replace("its `deadline`", "`ledger.deadline`"))
    if store.shared and ledger.folder.is_dir():
        try:
            exchange.send(ledger, store.shared)
        except StoreError as error:
            _note_failure(ledger, source, str(error))


def receive_all(config: Config, store: Store) -> None:
    """Take in the ended jobs that other hosts have collected."""
    if not config.ledger.enabled or not store.shared:
        return
    for source in config.sources:
        ledger = SourceLedger(config.state, source.name)
        try:
            exchange.receive(ledger, store.shared, config.ledger.keep)
        except StoreError as error:
            _note_failure(ledger, source, str(error))


def sample(source: Source, seconds: float) -> list[Document]:
    """Return a source's raw output about ended jobs: its saved files, or its scheduler's answer for the last while."""
    if source.files:
        return list(map(read_document, _own_files(source)))
    return collector_for(source).fetch_ended("", time.time() - seconds, Deadline(source.deadline))


def file_version(file: Path) -> str:
    """Return a text that changes whenever a file of saved output does."""
    try:
        return version(file)
    except OSError as error:
        raise SourceError(f"{file} cannot be read: {error.strerror}") from None


def _collect(config: Config, source: Source) -> None:
    intake = Intake(config, source)
    if not (_collect_files(intake) if source.files else _collect_live(intake)):
        return
    log.info("%s: %s new in the ledger", source.name, format_count(intake.progress.new, "record"))
    for line in intake.progress.shortcomings:
        on_terminal(f"{source.name}: ended jobs: {line}")
    with intake.ledger.changing() as status:
        status.error, status.warnings = None, intake.progress.shortcomings
        intake.ledger.prune(config.ledger.keep, time.time())


def _collect_live(intake: Intake) -> bool:
    """Ask from the cursor on. After an outage it catches up as far as the deadline allows."""
    source, deadline = intake.source, Deadline(intake.source.deadline)
    with intake.ledger.changing() as status:
        began = status.began = status.began or time.time() - DAY
    while True:
        answer = intake.take(collector_for(source).fetch_ended(status.cursor, began, deadline), status.cursor)
        with intake.ledger.changing() as status:
            status.cursor, status.through = answer.cursor or "", answer.through or status.through
            status.since = min(status.since or began, began)
        # Another question is asked only while there is time to store its answer.
        if not answer.more or deadline.left() < source.deadline / 2:
            break
    if answer.more:
        intake.progress.warnings.append("the ledger is still catching up with the scheduler")
    return True


def _collect_files(intake: Intake) -> bool:
    """Read the source's files that have changed, and return whether there was anything to do."""
    versions, before = {file: file_version(file) for file in _own_files(intake.source)}, intake.ledger.status()
    if [*versions.values()] == before.read and not before.error:
        return False
    for group in read_in_groups([file for file, now in versions.items() if now not in before.read]):
        intake.take([*group.values()])
    with intake.ledger.changing() as status:
        status.read = [*versions.values()]
    return True


def _own_files(source: Source) -> list[Path]:
    return ended_files(source.files, {source.kind: collector_class(source.kind)}).get(source.kind, [])


def _note_failure(ledger: SourceLedger, source: Source, error: str) -> None:
    on_terminal(f"{source.name}: ended jobs: {error}")
    try:
        with ledger.changing() as status:
            status.kind, status.error, status.exchanged = source.kind, printable(error)[:2000], ""
    except StoreError as unwritable:
        log.error("%s", unwritable)
