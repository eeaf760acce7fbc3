"""The marks on nodes that need attention. Pages, legends and PNGs all draw them from these outlines."""

from typing import NamedTuple

import numpy as np

from mosaic.analysis.columns import Ints
from mosaic.model import HELD, STATES
from mosaic.report import Report
from mosaic.site import palette


class NodeMark(NamedTuple):
    colour: str
    points: tuple[tuple[float, float], ...]
    """A closed line in a square of side 1."""
    filled: bool
    share: float
    """How much of a picture all marks of this kind may cover, where they are larger than their nodes."""


_BOX = ((0, 0), (1, 0), (1, 1), (0, 1))
MARKS = {
    "down": NodeMark(palette.DOWN, _BOX, True, 0.012),
    "failing": NodeMark(palette.FAILING, (*_BOX, (0, 0), (1, 1), (1, 0), (0, 1)), False, 0.006),
    "faulty": NodeMark(palette.FAILING, ((0.5, 0), (1, 1), (0, 1)), True, 0.006),
    "sick": NodeMark(palette.FAILING, ((0, 0), (1, 0), (0, 1), (1, 1)), True, 0.004),
    "draining": NodeMark(palette.DRAINING, ((0, 0), (1, 0), (0.5, 1)), True, 0.001),
    "stranded": NodeMark(palette.TEXT, ((0.5, 0), (1, 0.5), (0.5, 1), (0, 0.5)), False, 0.001),
}
"""Worst first. A node has the first that applies."""
RINGED = 12
"""Up to this many down nodes each get a ring, where the wall is seen from far out."""

_OF_FINDINGS = {"failing_node": "failing", "sick_node": "sick", "stranded_cores": "stranded"}


def marked_nodes(report: Report) -> dict[str, Ints]:
    """Return the rows of `Cluster.nodes` that have each of `MARKS`."""
    cluster, findings = report.cluster, report.findings
    found: dict[str, list[int]] = {name: [] for name in MARKS}
    found["down"] = np.flatnonzero(cluster.cores[:, STATES.index("down")]).tolist()
    held = cluster.cores[:, [STATES.index(state) for state in HELD]].sum(axis=1)
    for row, outage in cluster.outages.items():
        if outage.cause != "planned":
            found["down" if outage.cause == "down" else "faulty"].append(row)
        elif held[row]:
            found["draining"].append(row)
    for row, index in findings.of_node.items():
        if name := _OF_FINDINGS.get(findings.rows[index].kind):
            found[name].append(row)
    mark = np.full(len(cluster.nodes), -1)
    for number, rows in reversed(list(enumerate(found.values()))):
        mark[rows] = number
    return {name: np.flatnonzero(mark == number) for number, name in enumerate(MARKS)}
