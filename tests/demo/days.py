"""Simulated days, as the real collectors read them."""

from mosaic.analysis.cluster import Cluster
from mosaic.analysis.tracking import track
from mosaic.collector.registry import collector_for
from mosaic.config import Config
from mosaic.model import Reading


def watched(simulation, moments):
    """The cluster after a collection at each of the moments."""
    config, readings = Config(), {}
    for moment in moments:
        output = simulation.output(moment)
        for source in simulation.settings():
            previous = readings[source.name].snapshot if source.name in readings else None
            snapshot = track(previous, collector_for(source).parse(output[source.name], previous), config.findings)
            readings[source.name] = Reading(
                name=source.name, kind=source.kind, interval=600, snapshot=snapshot, collected=moment
            )
    return Cluster(list(readings.values()), config, moment)
