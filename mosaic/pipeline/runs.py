"""Whole runs. Each does all that it can, and then raises a MosaicError with a line for each thing that it could not."""

import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from importlib import import_module
from pathlib import Path

from msgspec import structs

from mosaic.collector import Document, Source
from mosaic.collector._files import ended_files
from mosaic.collector.registry import collector_class, collector_classes
from mosaic.collector.saved import read_saved
from mosaic.config import Config
from mosaic.errors import MosaicError, PublishError
from mosaic.files import locked, make_folder
from mosaic.model import Reading
from mosaic.pipeline import _ended, _workers
from mosaic.pipeline._saved import SavedFiles
from mosaic.pipeline._snapshots import TRACKING, from_documents
from mosaic.pipeline.collect import _collect_all, collect_all, describe
from mosaic.store import Store
from mosaic.store.entry import decode, decompress
from mosaic.timings import Timings
from mosaic.units import Duration

_RENDER_WAIT = 60
_ANY_AGE = Duration(1e10)


def collect_sources(config: Config, sources: Sequence[Source], timings: Timings) -> None:
    """`mosaic collect`."""
    with _run(config) as (store, failures):
        failures += collect_all(config, sources, store, timings)


def render_site(config: Config, timings: Timings) -> None:
    """`mosaic render`."""
    with _run(config) as (store, failures):
        readings = _render(config, store, timings)
        if not store.problems and not any(reading.snapshot for reading in readings):
            failures += [f"{reading.name}: {reading.error}" for reading in readings]


def build_site(config: Config, sources: Sequence[Source], timings: Timings) -> None:
    """`mosaic build`."""
    import_module(TRACKING)
    with _run(config) as (store, failures):
        failures += _collect_all(config, sources, store, timings, meanwhile=_import_renderer)
        _render(config, store, timings)


def build_saved(config: Config, paths: Sequence[Path], timings: Timings) -> None:
    """`mosaic build PATH...`, which neither reads nor keeps any state. Output of any age is drawn, under its date."""
    from mosaic.pipeline.nodelist import read_node_list
    from mosaic.pipeline.notes import Notes
    from mosaic.pipeline.roster import with_roster

    expected = read_node_list(config.nodes) if config.nodes else {}
    with timings.stage("fetch"):
        found = read_saved(paths, collector_classes())
    import_module(TRACKING)
    sources = [structs.replace(_source_for(config, kind), files=(*paths,)) for kind in found]
    with ExitStack() as stack:
        workers = [
            stack.enter_context(_workers.start(source, partial(_packed, config, source, found.pop(source.kind))))
            for source in sources
        ]
        results = list(map(_workers.result, sources, workers))
    readings = []
    for source, (packed, written, stages) in zip(sources, results, strict=True):
        timings.add(stages)
        with timings.stage("load"):
            snapshot = decode(decompress(packed)).snapshot
        describe(source.name, snapshot)
        interval = config.interval_of(source)
        date = snapshot.time if snapshot.time and snapshot.time <= time.time() else written
        readings.append(
            Reading(name=source.name, kind=source.kind, interval=interval, snapshot=snapshot, collected=date)
        )
    config = structs.replace(config, sources=tuple(sources), stale_after=_ANY_AGE, unknown_after=_ANY_AGE)
    from mosaic.pipeline.render import render

    with tempfile.TemporaryDirectory(prefix="mosaic-") as state, site_lock(config.out):
        config = structs.replace(config, state=Path(state), ledger=structs.replace(config.ledger, keep=_ANY_AGE))
        with timings.stage("ledger"):
            _add_saved_ended(config, paths)
        render(config, with_roster(config, readings, expected, {}, Notes()), time.time(), timings, remember=False)


def _add_saved_ended(config: Config, paths: Sequence[Path]) -> None:
    """Put the ended jobs among saved output into the ledger. Unlike in a collection, a fault stops the build."""
    found = ended_files(paths, collector_classes())
    for source in config.sources:
        if source.kind in found and (
            worker := _ended.start(config, structs.replace(source, files=(*found[source.kind],)))
        ):
            _workers.result(source, worker)


def _packed(config: Config, source: Source, documents: Sequence[Document]) -> tuple[bytes, float, Timings]:
    """Return the packed picture, and when the oldest of its files was written."""
    timings, written = Timings(), SavedFiles.of(source, documents, time.time()).written
    return from_documents(config, source, lambda _: documents, timings)[1], written, timings


@contextmanager
def _run(config: Config) -> Iterator[tuple[Store, list[str]]]:
    failures: list[str] = []
    exit_code = 1
    with closing(Store(config)) as store:
        try:
            yield store, failures
        except MosaicError as error:
            failures.append(str(error))
            exit_code = error.exit_code
    _abandon(store)
    if lines := dict.fromkeys([*failures, *store.problems]):
        failure = MosaicError("\n".join(lines))
        failure.exit_code = exit_code
        raise failure


def _abandon(store: Store) -> None:
    """Leave its records to the garbage collector, which a command never runs: freeing a million takes half a second."""
    cycle: list[object] = [store]
    cycle.append(cycle)


def _import_renderer() -> None:
    """Import what a render needs, which is a quarter of its time on a small cluster."""
    for module in ("pipeline._publish", "pipeline.render", "site._contents", "_alerts"):
        import_module(f"mosaic.{module}")


def _render(config: Config, store: Store, timings: Timings) -> list[Reading]:
    from mosaic.pipeline._publish import render_stored

    return render_stored(config, store, timings, _RENDER_WAIT, partial(site_lock, config.out))


@contextmanager
def site_lock(out: Path) -> Iterator[None]:
    """Runs with different state folders, or with none, may share a site."""
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(make_folder(out) / ".lock", _RENDER_WAIT))
        except TimeoutError:
            raise PublishError(f"another run is still writing {out}; if this is frequent, run less often") from None
        except OSError as error:
            raise PublishError(f"cannot write in {out}: {error.strerror}; mend that, or change `out`") from None
        yield


def _source_for(config: Config, kind: str) -> Source:
    configured = (source for source in config.sources if source.kind == kind)
    return next(configured, None) or collector_class(kind).Settings(kind=kind, name=kind)
