"""The first half of a run: ask each source, and store what it says or why it does not."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from functools import cache, partial
from importlib import import_module
from typing import NamedTuple, TypeVar

from mosaic._forks import beside
from mosaic._processes import Fork, as_completed, outcome_of, unwrap
from mosaic.collector import Deadline, Document, Source
from mosaic.collector.registry import collector_class, collector_for
from mosaic.collector.saved import read_saved
from mosaic.config import Config
from mosaic.config._skipped import on_terminal
from mosaic.errors import SourceError, StoreError
from mosaic.model import Snapshot
from mosaic.pipeline import _ended, _workers
from mosaic.pipeline._previous import Previous
from mosaic.pipeline._saved import SavedFiles
from mosaic.pipeline._snapshots import TRACKING, from_documents
from mosaic.store import Picture, Store
from mosaic.store.entry import Dating
from mosaic.store.folder import FolderShelf
from mosaic.timings import Timings
from mosaic.units import format_count

T = TypeVar("T")

log = logging.getLogger(__name__)

_LOCK_WAIT = 10
"""Long enough for a run that began at the same moment, and too short for runs to pile up behind a slow one."""

_LARGE_SNAPSHOT = 400_000
"""Stored bytes, of some 7,000 jobs. A larger one is read by a second process while the new output is parsed."""

_unfreed: list[Picture] = []
"""A worker's picture. It goes with the process, as freeing a million records takes half a second."""


class _Collected(NamedTuple):
    """What a worker sends back."""

    packed: bytes
    timings: Timings
    problems: list[str]
    dating: Dating | None
    finished: float
    """By `time.monotonic`, as the parent may come to it later."""


def collect_all(config: Config, sources: Sequence[Source], store: Store, timings: Timings) -> list[str]:
    """Collect the sources and their ended jobs, each in a process of its own. Return a line for each that failed."""
    return _collect_all(config, sources, store, timings, meanwhile=lambda: None)


def _collect_all(
    config: Config, sources: Sequence[Source], store: Store, timings: Timings, meanwhile: Callable[[], object]
) -> list[str]:
    """Do as `collect_all` does, and call `meanwhile` once all the processes have begun."""
    errors: dict[str, str] = {}
    running: dict[Fork[_Collected], tuple[Source, ExitStack, float]] = {}
    patience = Deadline(_LOCK_WAIT)
    with ExitStack() as stack:
        for source in sources:
            with store.noting():
                lock = stack.enter_context(ExitStack())
                lock.enter_context(store.lock(source, patience.left(config.interval_of(source))))
                start, work = time.monotonic(), partial(_collect, config, source, store)
                running[stack.enter_context(_workers.start(source, work))] = source, lock, start
        locked = [source for source, _, _ in running.values()]
        ended = [(source, stack.enter_context(worker)) for source in locked if (worker := _ended.start(config, source))]
        meanwhile()
        for done in as_completed(running):
            source, lock, start = running[done]
            with lock:
                if error := _save(source, done, start, store, timings):
                    errors[source.name] = error
        with timings.stage("ledger"):
            for source, worker in ended:
                _ended.finish(config, source, worker, store)
    return [f"{source.name}: {errors[source.name]}" for source in sources if source.name in errors]


def fetch(source: Source, previous: Snapshot | None) -> list[Document]:
    """Return a source's raw output: its saved files, or what its scheduler says now."""
    if source.files:
        return read_saved(source.files, {source.kind: collector_class(source.kind)})[source.kind]
    return collector_for(source).fetch(previous, Deadline(source.deadline))


def guarded(source: Source, work: Callable[[], T]) -> T:
    """Run a collector's code in this process, and raise SourceError for a bug or a hang in it.

    It is for work that changes its caller's objects. Work that hangs is left running, as a thread cannot be ended.
    """
    outcomes: list[tuple[T] | Exception] = []
    attempt = partial(_workers.attempt, source, work)
    (thread := threading.Thread(target=lambda: outcomes.append(outcome_of(attempt)), daemon=True)).start()
    thread.join(_workers.allowance(source))
    return unwrap(outcomes[0] if outcomes else _workers.too_slow(source))


def describe(name: str, snapshot: Snapshot) -> None:
    """Log what a snapshot holds and lacks. What it lacks is no failure, so cron hears nothing of it."""
    log.info("%s: %s, %s", name, format_count(len(snapshot.nodes), "node"), format_count(len(snapshot.jobs), "job"))
    for warning in shortcomings(snapshot):
        log.log(logging.WARNING if sys.stderr.isatty() else logging.INFO, "%s: %s", name, warning)


def shortcomings(snapshot: Snapshot) -> list[str]:
    """Return a line for each thing that a snapshot lacks."""
    skipped = [f"left out {format_count(snapshot.skipped, 'malformed record')}"] if snapshot.skipped else []
    return [*snapshot.warnings, *skipped]


def _collect(config: Config, source: Source, store: Store) -> _Collected:
    """Do a source's collection, in its worker."""
    timings = Timings()
    problems: list[str] = []
    apart = not collector_class(source.kind).wants_previous and _stored_bytes(config, source) >= _LARGE_SNAPSHOT

    def load() -> tuple[Previous, list[str]]:
        return (apart and Previous.outline(config, source)) or Previous.of(store.kept(source)), store.problems

    if apart:
        import_module(TRACKING)
    with beside(load, large=apart) as loaded:

        @cache
        def previous() -> Previous:
            with timings.stage("load"):
                found, problems[:] = loaded()
            return found

        picture, packed, dating = dated_picture(config, source, timings, previous)
    describe(source.name, picture.snapshot)
    if dating and dating.error:
        on_terminal(f"{source.name}: {dating.error}")
    _unfreed.append(picture)
    return _Collected(packed, timings, problems, dating, time.monotonic())


def _stored_bytes(config: Config, source: Source) -> int:
    with suppress(StoreError):
        if outcome := FolderShelf(config.state).outcome(source.name):
            return outcome.size
    return 0


def dated_picture(
    config: Config, source: Source, timings: Timings, previous: Callable[[], Previous] = lambda: Previous.of(None)
) -> tuple[Picture, bytes, Dating | None]:
    """Fetch a source's output and do as `from_documents` does. If it is saved output, also date it."""
    files: SavedFiles | None = None

    def documents(before: Snapshot | None) -> list[Document]:
        nonlocal files
        found = fetch(source, before)
        files = SavedFiles.of(source, found, time.time()) if source.files else None
        return found

    picture, packed = from_documents(config, source, documents, timings, previous)
    last = entry.outcome if (entry := previous().entry) else None
    return picture, packed, files.dating(config, source, last, time.time()) if files else None


def _save(source: Source, worker: Fork[_Collected], start: float, store: Store, timings: Timings) -> str | None:
    """Store what became of a collection, and return its error if it failed."""
    try:
        collected = _workers.result(source, worker)
    except SourceError as error:
        return store.save_failure(source, store.kept(source), str(error), time.monotonic() - start)
    timings.add(collected.timings)
    for problem in collected.problems:
        with store.noting():
            raise StoreError(problem)
    with timings.stage("store"):
        store.save(source, None, collected.packed, collected.finished - start, collected.dating)
    return None
