"""What mosaic itself cannot read, keep or send, as far as its state folder shows."""

import os
from collections.abc import Iterator
from pathlib import Path

from mosaic._ledger import Ledger, SourceLedger
from mosaic._problems.deliveries import read_deliveries
from mosaic._problems.problem import TroubleKind
from mosaic._problems.rounds import read_rounds
from mosaic._problems.seen import read_seen
from mosaic._told.record import read_all
from mosaic.analysis.cluster import Cluster
from mosaic.errors import StoreError
from mosaic.files import why_unwritable
from mosaic.units import format_local_time

_LEDGER_LAG = 3600
"""A collector may hold its cursor back for a while, to wait for late records."""


def state_troubles(cluster: Cluster) -> Iterator[tuple[TroubleKind, str]]:
    """Yield a line for each. A run that cannot write leaves no record of that, so the folders are tried."""
    config = cluster.config
    folders: list[tuple[TroubleKind, Path]] = [("store", config.state), ("store", config.state / "sources")]
    if config.ledger.enabled:
        ledgers = [SourceLedger(config.state, source.name).folder for source in cluster.sources]
        folders += [("ledger", folder) for folder in (*{each.parent for each in ledgers}, *ledgers)]
    for kind, folder in folders:
        if os.access(folder, os.F_OK) and (cause := why_unwritable(folder)):
            yield kind, f"cannot write in {folder}: {cause}"
            break
    try:
        read_seen(config.state)
    except StoreError as error:
        yield "store", str(error)
    try:
        yield from (("alerts", line) for line in read_deliveries(config).failures(config))
    except StoreError as error:
        yield "alerts", str(error)
    try:
        yield from (("digest", line) for line in read_rounds(config).troubles(cluster.now))
    except StoreError as error:
        yield "digest", str(error)
    yield from (("digest", line) for line in read_all(config).errors[:1])
    try:
        yield from (("ledger", line) for line in _ledger(cluster))
    except StoreError as error:
        yield "ledger", str(error)


def _ledger(cluster: Cluster) -> Iterator[str]:
    """A site that never had accounting has no trouble, and a source that fails is told of already."""
    sources = {source.name: source for source in cluster.sources if not source.stale}
    saved = {source.name for source in cluster.config.sources if source.files}
    for status in Ledger(cluster.config).statuses() if cluster.config.ledger.enabled else ():
        if not (source := sources.get(status.name)):
            continue
        since = f" since {format_local_time(status.through)}" if status.through else ""
        line = f"the ended jobs of {status.name} have not been collected{since}"
        if status.error and (status.through or status.name in saved):
            yield f"{line}: {status.error}"
        elif status.through and status.name not in saved:
            behind = (source.collected or 0) - status.through > source.stale_age + _LEDGER_LAG
            yield from [": ".join((line, *status.warnings[:1]))] * behind
