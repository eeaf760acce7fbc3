"""When each node went out of service and came back. Jobs that come and go are no change, and glideins have none."""

from collections import defaultdict
from sqlite3 import Connection

import numpy as np
from msgspec import Struct, structs
from numpy.typing import NDArray

from mosaic.analysis.cluster import Cluster
from mosaic.history._stored import select
from mosaic.model import STATES
from mosaic.units import printable

_FOR_A_NODE = 10
_IN_ALL = 10_000
_UP = "up"


class Change(Struct, frozen=True, gc=False):
    time: float
    """When mosaic saw it."""
    was: str | None
    """None if the node was in this state when its source was first recorded."""
    state: str
    """up, down, maintenance, offline or owner."""
    note: str


def add(database: Connection, cluster: Cluster, recorded: set[str]) -> None:
    """Note what differs from the last run. `recorded` has the sources that earlier runs have seen."""
    states = _states(cluster)
    before = dict(select(database, tuple[str, str], "SELECT node, state FROM conditions"))
    rows = set(np.flatnonzero((states != _UP) & (states != "unknown")).tolist())
    if missing := before.keys() - {cluster.nodes[row].name for row in rows}:
        rows.update(row for row, node in enumerate(cluster.nodes) if node.name in missing and not node.glidein)
    after = {cluster.nodes[row].name: row for row in sorted(rows)}
    database.executemany("DELETE FROM conditions WHERE node = ?", [(name,) for name in before.keys() - after.keys()])
    for name, row in after.items():
        was = before.get(name, _UP if cluster.sources[cluster.node.source[row]].name in recorded else None)
        if states[row] not in (was, "unknown"):
            _note(database, name, Change(cluster.now, was, str(states[row]), printable(cluster.nodes[row].note)))
    database.execute("DELETE FROM changes WHERE rowid <= (SELECT max(rowid) FROM changes) - ?", (_IN_ALL,))


def read(database: Connection) -> dict[str, list[Change]]:
    """By the node's name, newest first."""
    changes = defaultdict(list)
    query = "SELECT node, time, was, state, note FROM changes ORDER BY rowid DESC"
    for node, time, was, state, note in select(database, tuple[str, float, str | None, str, str], query):
        changes[node].append(Change(time, was, state, note))
    return dict(changes)


def _states(cluster: Cluster) -> NDArray[np.str_]:
    """A node that drains is offline; one that keeps only some cores for its owner is up."""
    has = dict(zip(STATES, cluster.cores.T > 0, strict=True))
    has["owner"] = has["owner"] & ~(has["busy"] | has["backfill"] | has["claimed"] | has["idle"])
    has["unknown"] = has["unknown"] | cluster.node.glidein
    order = ("unknown", "down", "maintenance", "offline", "owner")
    return np.select([has[state] for state in order], order, _UP)


def _note(database: Connection, node: str, change: Change) -> None:
    database.execute("INSERT INTO changes VALUES (?, ?, ?, ?, ?)", (node, *structs.astuple(change)))
    database.execute(
        """DELETE FROM changes WHERE rowid IN
           (SELECT rowid FROM changes WHERE node = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)""",
        (node, _FOR_A_NODE),
    )
    if change.state == _UP:
        database.execute("DELETE FROM conditions WHERE node = ?", (node,))
    else:
        database.execute("REPLACE INTO conditions VALUES (?, ?)", (node, change.state))
