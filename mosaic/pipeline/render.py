"""From readings to a published site."""

from collections.abc import Sequence

from msgspec import structs

from mosaic import history
from mosaic.analysis.cluster import Cluster
from mosaic.config import Config
from mosaic.findings import find
from mosaic.history.frames import Frames
from mosaic.model import Reading
from mosaic.site._verdicts import Verdicts
from mosaic.site.replay import keep_frame
from mosaic.site.views import Wall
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
        memory = history.remember(cluster, Verdicts(cluster, findings).cost_rates)
    write_site(cluster, findings, memory, Frames(config) if config.history.enabled else None, timings)
    return cluster


def add_to_history(config: Config, readings: Sequence[Reading], now: float) -> None:
    """Add a moment to the history and the replay, as `render` would, but write no site."""
    cluster = Cluster(readings, config, now)
    findings = find(cluster)
    history.record(cluster, Verdicts(cluster, findings).cost_rates)
    keep_frame(cluster, Wall(cluster, findings), Frames(config))
