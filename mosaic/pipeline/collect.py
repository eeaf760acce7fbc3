"""The first half of a run: ask each source, and store what it says or why it does not."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

from mosaic.analysis.tracking import track
from mosaic.collector import Deadline, Document, Source
from mosaic.collector.registry import collector_class, collector_for
from mosaic.collector.saved import read_saved
from mosaic.config import Config
from mosaic.errors import MosaicError, SourceError
from mosaic.model import Snapshot
from mosaic.pipeline.roster import vanished_since
from mosaic.store import Entry, Picture, Store
from mosaic.store.packing import pack
from mosaic.timings import Timings
from mosaic.units import format_count, format_duration

T = TypeVar("T")

log = logging.getLogger(__name__)

_LOCK_WAIT = 10
"""Long enough for a run that began at the same moment, and too short for runs to pile up behind a slow one."""


def collect_all(config: Config, sources: Sequence[Source], store: Store, timings: Timings) -> list[str]:
    """Collect the sources side by side. Returns a line for each that failed."""
    with ThreadPoolExecutor(len(sources)) as pool:
        errors = pool.map(lambda source: _collect(config, source, store, timings), sources)
        return [f"{source.name}: {error}" for source, error in zip(sources, errors, strict=True) if error]


def fetch(source: Source, previous: Snapshot | None) -> list[Document]:
    """A source's raw output: its saved files, or what its scheduler says now."""
    if source.files:
        return read_saved(source.files, {source.kind: collector_class(source.kind)})[source.kind]
    return collector_for(source).fetch(previous, Deadline(source.deadline))


def guarded(source: Source, work: Callable[[], T]) -> T:
    """Run a collector's code, so that a bug or a hang in it is a failure of its source and of nothing else."""
    results: list[T] = []
    errors: list[BaseException] = []

    def attempt() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)

    thread = threading.Thread(target=attempt, daemon=True)
    thread.start()
    # The deadline is the collector's to keep, with a better message; this is for one that does not.
    thread.join(allowance := 1.25 * source.deadline + 5)
    if results:
        return results[0]
    if not errors:
        raise SourceError(f"gave no answer in {format_duration(allowance)}; check it, or raise its `deadline`")
    if isinstance(errors[0], MosaicError):
        raise SourceError(str(errors[0]))
    log.debug("the %s collector crashed", source.kind, exc_info=errors[0])
    raise SourceError(f"a bug in the {source.kind} collector: {errors[0]!r}; run with -vv and report it")


def describe(name: str, snapshot: Snapshot) -> None:
    """Log what a snapshot holds and lacks. What it lacks is no failure, so cron hears nothing of it."""
    log.info("%s: %s, %s", name, format_count(len(snapshot.nodes), "node"), format_count(len(snapshot.jobs), "job"))
    for warning in shortcomings(snapshot):
        log.log(logging.WARNING if sys.stderr.isatty() else logging.INFO, "%s: %s", name, warning)


def shortcomings(snapshot: Snapshot) -> list[str]:
    skipped = [f"left out {format_count(snapshot.skipped, 'malformed record')}"] if snapshot.skipped else []
    return [*snapshot.warnings, *skipped]


def _collect(config: Config, source: Source, store: Store, timings: Timings) -> str | None:
    @cache
    def previous() -> Entry | None:
        with timings.stage("load"):
            return store.kept(source)

    with store.noting(), store.lock(source, min(_LOCK_WAIT, config.interval_of(source))):
        start = time.monotonic()
        try:
            picture, packed = guarded(source, lambda: _picture(config, source, previous, timings))
        except SourceError as error:
            return store.save_failure(source, previous(), str(error), time.monotonic() - start)
        describe(source.name, picture.snapshot)
        with timings.stage("store"):
            store.save(source, picture, packed, time.monotonic() - start)
    return None


def _picture(
    config: Config, source: Source, previous: Callable[[], Entry | None], timings: Timings
) -> tuple[Picture, bytes]:
    collector = collector_for(source)
    # Where it can wait, the earlier snapshot is loaded into the memory that the raw output leaves.
    before = _snapshot(previous()) if collector.wants_previous else None
    with timings.stage("fetch"):
        documents = fetch(source, before)
    with timings.stage("parse"):
        snapshot = collector.parse(documents, before)
        del documents
    before = _snapshot(previous())
    with timings.stage("track"):
        snapshot = track(before, snapshot, config.findings)
        vanished = vanished_since(previous(), snapshot, time.time() - config.forget_after)
    with timings.stage("pack"):
        return pack(Picture(snapshot, vanished))


def _snapshot(entry: Entry | None) -> Snapshot | None:
    return entry.picture.snapshot if entry and entry.picture else None
