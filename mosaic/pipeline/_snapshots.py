"""The one way from a scheduler's output to a snapshot that can be stored and drawn."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from msgspec import structs

from mosaic.analysis._earlier import Earlier
from mosaic.analysis.tracking import track
from mosaic.collector import Document, Source, check_counts
from mosaic.collector._disposable import Disposable
from mosaic.collector.registry import collector_for
from mosaic.config import Config
from mosaic.errors import SourceError
from mosaic.model import Run, Snapshot
from mosaic.pipeline._live import with_advice_for
from mosaic.pipeline._services import with_gone_services
from mosaic.pipeline.roster import vanished_since
from mosaic.store import Entry, Picture
from mosaic.store.packing import pack
from mosaic.timings import Timings
from mosaic.units import format_number


class Previous(NamedTuple):
    """What a collection needs of the one before."""

    entry: Entry | None
    earlier: Earlier

    @classmethod
    def of(cls, entry: Entry | None) -> "Previous":
        """Take it from a stored entry."""
        return cls(entry, Earlier.of(_snapshot(entry)))

    def without_records(self) -> "Previous":
        """Return it without the entry's jobs and core ranges, which only a collector would read."""
        if not self.entry or not (picture := self.entry.picture):
            return self
        nodes = tuple(structs.replace(node, runs=(Run("idle", node.cores),)) for node in picture.snapshot.nodes)
        outline = Snapshot(time=picture.snapshot.time, nodes=nodes, services=picture.snapshot.services)
        return self._replace(entry=Entry(self.entry.outcome, picture=Picture(outline, picture.vanished)))


def from_documents(
    config: Config,
    source: Source,
    fetch: Callable[[Snapshot | None], Sequence[Document]],
    timings: Timings,
    previous: Callable[[], Previous] = lambda: Previous.of(None),
) -> tuple[Picture, bytes]:
    """Parse a source's output, track its jobs since the previous snapshot, and validate and pack the result.

    The output and the previous collection come from functions, so that the two need not be in memory together.
    """
    collector = collector_for(source)
    before = _snapshot(previous().entry) if collector.wants_previous else None
    with timings.stage("fetch"):
        documents = Disposable(fetch(before))
    with timings.stage("parse"):
        snapshot = with_advice_for(source, collector.parse(documents, before))
        del documents
        check_counts(len(snapshot.nodes), len(snapshot.jobs))
    (entry, earlier), horizon = previous(), time.time() - config.forget_after
    _refuse_if_emptied(_snapshot(entry), snapshot)
    with timings.stage("track"):
        snapshot = track(earlier, snapshot, config.findings)
        snapshot = with_gone_services(entry, snapshot, horizon)
        vanished = vanished_since(entry, snapshot, horizon)
    with timings.stage("pack"):
        return pack(Picture(snapshot, vanished))


def _refuse_if_emptied(before: Snapshot | None, snapshot: Snapshot) -> None:
    """Raise SourceError for an answer without machines, where there were some that do not come and go."""
    if before and not snapshot.nodes and (fixed := sum(not (node.glidein or node.transient) for node in before.nodes)):
        raise SourceError(
            f"its answer lists no machine, where the last had {format_number(fixed)}; check the scheduler or, "
            "if they have gone for good, remove the source's file from `sources` in the state folder"
        )


def _snapshot(entry: Entry | None) -> Snapshot | None:
    return entry.picture.snapshot if entry and entry.picture else None
