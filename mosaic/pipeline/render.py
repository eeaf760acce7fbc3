"""From readings to a published site."""

from collections.abc import Sequence

from msgspec import structs

from mosaic import history
from mosaic.analysis.cluster import Cluster
from mosaic.config import Config
from mosaic.findings import find
from mosaic.history.frames import Frames
from mosaic.model import Reading
from mosaic.site.writer import write_site
from mosaic.timings import Timings


def render(
    config: Config, readings: Sequence[Reading], now: float, timings: Timings, *, remember: bool = True
) -> Cluster:
    """Analyse, add to the history unless told not to, and publish. The caller holds the locks."""
    if not remember:
        config = structs.replace(config, history=structs.replace(config.history, enabled=False))
    with timings.stage("analyse"):
        cluster = Cluster(readings, config, now)
    with timings.stage("findings"):
        findings = find(cluster)
    with timings.stage("history"):
        memory = history.remember(cluster)
    write_site(cluster, findings, memory, Frames(config) if config.history.enabled else None, timings)
    return cluster
