"""One word for the state of each node, and the jobs that are on it."""

from collections import defaultdict

import numpy as np

from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import Flags, Labels, flags
from mosaic.hosts import HostIndex, short_name
from mosaic.model import JOB_STATES, STATES

OUT = ("down", "draining", "maintenance", "offline")
IN_SERVICE = ("asleep", "busy", "mixed", "idle")
NODE_STATES = ("unknown", *OUT, "owner", *IN_SERVICE)


def node_states(cluster: Cluster) -> Labels:
    """Return one of `NODE_STATES` for each of `Cluster.nodes`. Where several apply, the first counts."""
    has = dict(zip(STATES, cluster.cores.T > 0, strict=True))

    def among(rows: list[int]) -> Flags:
        return np.isin(np.arange(len(cluster.nodes)), rows)

    noted, out = flags(cluster.nodes, "noted"), among(list(cluster.outages))
    dead = among([row for row, outage in cluster.outages.items() if outage.cause == "down"])
    asleep = flags(cluster.nodes, "asleep") & ~noted & ~out
    # A collector need not give outages. One that gives none shows a drain by the cores that it withholds.
    out |= (has["offline"] | has["maintenance"]) & ~has["idle"] & ~noted & ~asleep
    held = has["busy"] | has["backfill"] | has["claimed"]
    applies = {
        "unknown": has["unknown"],
        "down": has["down"] | (dead & ~noted),
        "draining": out & ~dead & (held | among(list(suspended_on(cluster)))),
        "maintenance": has["maintenance"] & (out | noted),
        "offline": out | noted,
        "owner": has["owner"] & ~held & ~has["idle"] & ~asleep,
        "asleep": asleep,
        "busy": held & ~has["idle"],
        "mixed": held,
    }
    tests = [applies[state] for state in NODE_STATES[:-1]]
    return Labels(list(NODE_STATES), np.select(tests, range(len(tests)), len(tests)).astype(np.int64))


def suspended_on(cluster: Cluster) -> dict[int, list[int]]:
    """Map rows of `Cluster.nodes` to the jobs that are suspended there and have given up their cores."""
    job = cluster.job
    rows = np.flatnonzero((job.state == JOB_STATES.index("suspended")) & (job.node < 0)).tolist()
    if not (sought := {short_name(name) for row in rows for name in cluster.jobs[row].nodes}):
        return {}
    index = HostIndex((node.name, row) for row, node in enumerate(cluster.nodes) if short_name(node.name) in sought)
    found = defaultdict(list)
    for row in rows:
        for namesakes in map(index.find, cluster.jobs[row].nodes):
            own = [node for node in namesakes if cluster.node.source[node] == job.source[row]]
            for node in (own or namesakes)[:1]:
                found[node].append(row)
    return dict(found)
