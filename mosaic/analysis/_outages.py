"""Which nodes take no new jobs, and why."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

import numpy as np
from msgspec import structs

from mosaic.analysis.columns import flags
from mosaic.model import STATES, Node, Outage

if TYPE_CHECKING:
    from mosaic.analysis.cluster import Cluster

_WITHHELD = [STATES.index(state) for state in ("down", "maintenance", "offline")]


def outages(cluster: "Cluster") -> dict[int, Outage]:
    """Return the outage of each of `Cluster.nodes` that has one. An operator's note alone is none."""
    by_cores = cluster.cores[:, _WITHHELD].any(axis=1)
    found = {}
    for row in np.flatnonzero(by_cores | flags(cluster.nodes, "outage")).tolist():
        if outage := outage_of(cluster.nodes[row]):
            found[row] = _with_faults(outage, cluster.config.fault_reasons)
    return found


def outage_of(node: Node) -> Outage | None:
    """Return the outage that its collector gave or, from one that gives none, what its cores show."""
    if node.outage or node.asleep or node.noted:
        return node.outage
    states = {run.state for run in node.runs if run.cores}
    if "down" in states:
        return Outage("down", node.note)
    return Outage("planned", node.note) if states and states <= {"maintenance", "offline"} else None


def _with_faults(outage: Outage, patterns: Sequence[str]) -> Outage:
    reason = outage.reason.lower()
    faulty = outage.cause == "planned" and any(fnmatchcase(reason, f"*{each.lower()}*") for each in patterns)
    return structs.replace(outage, cause="fault") if faulty else outage
