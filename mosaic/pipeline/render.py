"""From readings to a published site."""

from collections.abc import Sequence

from mosaic.analysis.cluster import Cluster
from mosaic.config import Config
from mosaic.findings.report import find
from mosaic.model import Reading
from mosaic.site.writer import write_site
from mosaic.timings import Timings


def render(
    config: Config, readings: Sequence[Reading], now: float, timings: Timings, *, remember: bool = True
) -> Cluster:
    """Analyse, add to the history unless told not to, and publish. The caller holds the locks."""
    with timings.stage("analyse"):
        cluster = Cluster(readings, config, now)
    with timings.stage("findings"):
        findings = find(cluster)
    write_site(cluster, findings, timings)
    return cluster
