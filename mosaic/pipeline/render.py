"""From readings to a published site."""

from collections.abc import Sequence

from msgspec import structs

from mosaic.analysis.cluster import Cluster
from mosaic.config import Config
from mosaic.findings import find
from mosaic.findings._past import keep_habits
from mosaic.history.frames import Frames
from mosaic.model import Reading
from mosaic.report import Report
from mosaic.report._waits import keep_waits
from mosaic.site._users import write_user_pages
from mosaic.site.replay import keep_frame
from mosaic.site.views import Wall
from mosaic.site.writer import write_report
from mosaic.timings import Timings


def render(
    config: Config, readings: Sequence[Reading], now: float, timings: Timings, *, remember: bool = True
) -> Cluster:
    """Analyse, add to the history unless told not to, and publish. The caller holds the locks."""
    if not remember:
        config = structs.replace(config, history=structs.replace(config.history, enabled=False))
    report = analyse(config, readings, now, timings)
    publish(report, timings)
    return report.cluster


def analyse(config: Config, readings: Sequence[Reading], now: float, timings: Timings) -> Report:
    """Return the report of a render, which has none of the last render's troubles. The caller holds the lock."""
    with timings.stage("analyse"):
        cluster = Cluster(readings, config, now)
    with timings.stage("findings"):
        keep_habits(cluster)
        keep_waits(cluster)
        return Report(cluster, find(cluster), troubles=[])


def publish(report: Report, timings: Timings) -> None:
    """Add to the history, and write the site. The caller holds the locks."""
    config = report.cluster.config
    with timings.stage("history"):
        report.remember()
    write_report(report, Frames(config) if config.history.enabled else None, timings)
    with timings.stage("users"):
        write_user_pages(report)


def add_to_history(config: Config, readings: Sequence[Reading], now: float) -> None:
    """Add a moment to the history and the replay, as `render` would, but write no site."""
    report = Report(Cluster(readings, config, now))
    report.record()
    keep_frame(report.cluster, Wall(report.cluster, report), Frames(config))
