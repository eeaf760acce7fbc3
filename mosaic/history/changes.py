"""When each node went out of service and came back. Jobs that come and go are no change, and glideins have none."""

from collections import defaultdict
from sqlite3 import Connection

import numpy as np
from msgspec import Struct, structs

from mosaic.analysis._node_states import IN_SERVICE, node_states
from mosaic.analysis.cluster import Cluster
from mosaic.history._stored import select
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
    """up, down, draining, maintenance, offline or owner."""
    note: str
    by: str = ""


def add(database: Connection, cluster: Cluster, recorded: set[str]) -> None:
    """Note what differs from the last run. `recorded` has the sources that earlier runs have seen."""
    states = node_states(cluster).renamed(lambda state: _UP if state in IN_SERVICE else state)
    before = dict(select(database, tuple[str, str], "SELECT node, state FROM conditions"))
    rows = set(
        np.flatnonzero(states.where(lambda state: state not in (_UP, "unknown")) & ~cluster.node.glidein).tolist()
    )
    if missing := before.keys() - {cluster.nodes[row].name for row in rows}:
        rows.update(row for row, node in enumerate(cluster.nodes) if node.name in missing and not node.glidein)
    after = {cluster.nodes[row].name: row for row in sorted(rows)}
    database.executemany("DELETE FROM conditions WHERE node = ?", [(name,) for name in before.keys() - after.keys()])
    for name, row in after.items():
        was = before.get(name, _UP if cluster.sources[cluster.node.source[row]].name in recorded else None)
        if states[row] not in (was, "unknown"):
            _note(database, name, Change(cluster.now, was, states[row], *_why(cluster, row)))
    database.execute("DELETE FROM changes WHERE rowid <= (SELECT max(rowid) FROM changes) - ?", (_IN_ALL,))


def read(database: Connection) -> dict[str, list[Change]]:
    """By the node's name, newest first."""
    changes = defaultdict(list)
    query = "SELECT node, time, was, state, note, author FROM changes ORDER BY rowid DESC"
    rows = select(database, tuple[str, float, str | None, str, str, str], query)
    for node, time, was, state, note, by in rows:
        changes[node].append(Change(time, was, state, note, by))
    return dict(changes)


def _why(cluster: Cluster, row: int) -> tuple[str, str]:
    """Return the reason and by whom: the scheduler's, or else those of an operator's note."""
    node = cluster.nodes[row]
    told = next((each for each in (cluster.outages.get(row), node.noted) if each and each.reason), None)
    return (printable(told.reason), printable(told.by)) if told else (printable(node.note), "")


def _note(database: Connection, node: str, change: Change) -> None:
    database.execute("INSERT INTO changes VALUES (?, ?, ?, ?, ?, ?)", (node, *structs.astuple(change)))
    database.execute(
        """DELETE FROM changes WHERE rowid IN
           (SELECT rowid FROM changes WHERE node = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)""",
        (node, _FOR_A_NODE),
    )
    if change.state == _UP:
        database.execute("DELETE FROM conditions WHERE node = ?", (node,))
    else:
        database.execute("REPLACE INTO conditions VALUES (?, ?)", (node, change.state))
