"""Adding to a parsed snapshot what the previous one knew. It is imported late, as it brings NumPy."""

import time

from mosaic.analysis.tracking import track
from mosaic.config import Config
from mosaic.model import Snapshot
from mosaic.pipeline._previous import Previous
from mosaic.pipeline._services import with_gone_services
from mosaic.pipeline.roster import vanished_since
from mosaic.store import Picture


def tracked(config: Config, previous: Previous, snapshot: Snapshot) -> Picture:
    """Return the snapshot with its jobs tracked, and with the services and nodes that have gone."""
    horizon = time.time() - config.forget_after
    snapshot = with_gone_services(previous.entry, track(previous.earlier, snapshot, config.findings), horizon)
    return Picture(snapshot, vanished_since(previous.entry, snapshot, horizon))
