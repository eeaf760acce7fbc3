"""Small snapshots and clusters, written out by hand."""

from mosaic.analysis.cluster import Cluster
from mosaic.config import Config
from mosaic.model import Job, Node, Reading, Run, Snapshot
from mosaic.report import Report

NOW = 1_800_000_000.0
GIB = 1 << 30


def running(id, cores=1, efficiency=1.0, wall=3600.0, user="ada", nodes=("n1",), **more):
    figures = {"basis": "unknown"}
    if efficiency is not None:
        figures = {"efficiency": efficiency, "basis": "measured", "cpu": efficiency * wall * cores, "cpu_wall": wall}
    return Job(id, user, "running", cores, nodes, **{"wall": wall, "started": NOW - wall, **figures, **more})


def node(name, *runs, **more):
    """Each run is the arguments of a Run, such as ("busy", 4, 0) or ("idle", 12)."""
    return Node(name, tuple(Run(*run) for run in runs), **more)


def reading(nodes=(), jobs=(), name="pool", collected=NOW, error=None, **more):
    snapshot = Snapshot(**{"time": collected, "pending": 0, "held": 0, **more}, nodes=tuple(nodes), jobs=tuple(jobs))
    return Reading(name=name, kind="test", interval=300, snapshot=snapshot, collected=collected, error=error)


def cluster(*readings, now=NOW, **settings):
    return Cluster(readings, Config(**settings), now)


def report_of(snapshot, now=NOW):
    """The report of one snapshot that has just been collected."""
    return Report(cluster(Reading(name="pool", kind="test", interval=300, snapshot=snapshot, collected=now), now=now))
