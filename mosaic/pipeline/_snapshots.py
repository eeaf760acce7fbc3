"""The one way from a scheduler's output to a snapshot that can be stored and drawn."""

import sys
from collections.abc import Callable, Sequence

from mosaic._forks import beside
from mosaic.collector import Document, Source, check_counts
from mosaic.collector._disposable import Disposable
from mosaic.collector.registry import collector_for
from mosaic.config import Config
from mosaic.errors import SourceError
from mosaic.model import Snapshot
from mosaic.pipeline._live import with_advice_for
from mosaic.pipeline._previous import Previous, is_fixed
from mosaic.store import Picture
from mosaic.store.packing import pack
from mosaic.timings import Timings
from mosaic.units import format_number

TRACKING = "mosaic.pipeline._tracking"
"""A process that is about to fork several that need this module imports it first, once for all."""

_SMALL_OUTPUT = 12 << 20
"""Bytes. Less is parsed by a second process while this one imports `TRACKING`, which takes about as long."""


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
    before = previous().snapshot if collector.wants_previous else None
    with timings.stage("fetch"):
        documents = Disposable(fetch(before))
    small = sum(len(document.data) for document in documents) < _SMALL_OUTPUT
    apart = small and not collector.wants_previous and TRACKING not in sys.modules
    with beside(lambda: collector.parse(documents, before), large=apart, kind=Snapshot) as parsed:
        from mosaic.pipeline._tracking import tracked

        if apart:
            previous()
        with timings.stage("parse"):
            snapshot = with_advice_for(source, parsed())
            documents.clear()
    check_counts(len(snapshot.nodes), len(snapshot.jobs))
    earlier = previous()
    _refuse_if_emptied(earlier.snapshot, snapshot)
    with timings.stage("track"):
        picture = tracked(config, earlier, snapshot)
        del snapshot
    with timings.stage("pack"):
        return pack(picture)


def _refuse_if_emptied(before: Snapshot | None, snapshot: Snapshot) -> None:
    """Raise SourceError for an answer without machines, where there were some that do not come and go."""
    if before and not snapshot.nodes and (fixed := sum(map(is_fixed, before.nodes))):
        raise SourceError(
            f"its answer lists no machine, where the last had {format_number(fixed)}; check the scheduler or, "
            "if they have gone for good, remove the source's file from `sources` in the state folder"
        )
