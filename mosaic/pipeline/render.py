"""From readings to a published site."""

from collections.abc import Sequence

from msgspec import structs

from mosaic.analysis.cluster import Cluster
from mosaic.config import Config
from mosaic.findings import find
from mosaic.history.frames import Frames
from mosaic.model import Reading
from mosaic.report import Report
from mosaic.site.replay import keep_frame
from mosaic.site.views import Wall
from mosaic.site.writer import write_report
from mosaic.timings import Timings


def render(
    config: Config, readings: Sequence[Reading], now: float, timings: Timings, *, remember: bool = True
) -> Cluster:
    """Call `render_report`, adding to the history unless told not to, and return the cluster."""
    if not remember:
        config = structs.replace(config, history=structs.replace(config.history, enabled=False))
    return render_report(config, readings, now, timings).cluster


def render_report(config: Config, readings: Sequence[Reading], now: float, timings: Timings) -> Report:
    """Analyse, add to the history, and publish. The caller holds the locks."""
    with timings.stage("analyse"):
        cluster = Cluster(readings, config, now)
    with timings.stage("findings"):
        report = Report(cluster, find(cluster))
    with timings.stage("history"):
        report.remember()
    write_report(report, Frames(config) if config.history.enabled else None, timings)
    return report


def add_to_history(config: Config, readings: Sequence[Reading], now: float) -> None:
    """Add a moment to the history and the replay, as `render` would, but write no site."""
    report = Report(Cluster(readings, config, now))
    report.record()
    keep_frame(report.cluster, Wall(report.cluster, report), Frames(config))
