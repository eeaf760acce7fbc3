"""Nodes that are down, drained by a fault, failing or sick, grouped by reason."""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from hashlib import blake2s
from typing import NamedTuple

from mosaic._problems.problem import NodeKind, Problem, nodes_text, problem_id
from mosaic._problems.seen import Seen
from mosaic.analysis.cluster import Cluster
from mosaic.analysis.sources import Status
from mosaic.findings import Findings
from mosaic.hosts import fold
from mosaic.model import Node
from mosaic.units import format_number, format_time, printable

_LONGEST_IN_A_COMMAND = 200
_OF_OUTAGES: dict[str, NodeKind] = {"down": "nodes_down", "fault": "nodes_faulty"}
_OF_FINDINGS: dict[str, tuple[NodeKind, str]] = {
    "failing_node": ("nodes_failing", "several users' jobs fail there at once"),
    "sick_node": ("nodes_sick", "several users' jobs run slowly there"),
}
_REMEDIES: dict[NodeKind, str] = {
    "nodes_down": "Check the power, the network and the scheduler's daemon there.",
    "nodes_faulty": "Mend the fault, and put the node back into service if it does not return by itself.",
    "nodes_failing": "Drain there, and check the mounts, the scratch space and the software.",
    "nodes_sick": "Drain there, and check the disks, mounts, swap and temperature.",
}


class _Member(NamedTuple):
    node: Node
    since: str | None
    by: str = ""
    advice: str = ""


def node_problems(cluster: Cluster, findings: Findings, seen: Seen) -> Iterator[Problem]:
    """Yield a problem for each kind and reason in each source. A node is in one at most."""
    groups: defaultdict[tuple[NodeKind, int, str], list[_Member]] = defaultdict(list)
    for row, outage in cluster.outages.items():
        if outage.cause in _OF_OUTAGES and not cluster.nodes[row].glidein:
            key = _OF_OUTAGES[outage.cause], int(cluster.node.source[row]), printable(outage.reason).strip()
            groups[key].append(
                _Member(cluster.nodes[row], format_time(outage.since) if outage.since else None, outage.by)
            )
    for row, index in sorted(findings.of_node.items()):
        # One that somebody has drained does no more harm.
        if (finding := findings.rows[index]).kind in _OF_FINDINGS and row not in cluster.outages:
            kind, reason = _OF_FINDINGS[finding.kind]
            groups[kind, int(cluster.node.source[row]), reason].append(
                _Member(cluster.nodes[row], finding.since, advice=finding.advice)
            )
    for (kind, source, reason), members in groups.items():
        yield _problem(kind, cluster.sources[source], reason, members, seen)


def is_acknowledged(node: Node, seen: Seen) -> bool:
    """Return whether the node has an operator's note, and has not come back since it was written."""
    return node.noted is not None and (node.noted.since or 0) >= seen.returned.get(node.name, 0)


def notes_on(nodes: Sequence[Node]) -> str:
    """Return the first few different notes on these nodes, each with its author."""
    notes = dict.fromkeys(f"{node.noted.reason} ({node.noted.by})" for node in nodes if node.noted)
    return printable("; ".join(list(notes)[:3]))


def _problem(kind: NodeKind, source: Status, reason: str, members: Sequence[_Member], seen: Seen) -> Problem:
    nodes = [member.node for member in members]
    known = [node for node in nodes if is_acknowledged(node, seen)]
    others = [node for node in nodes if not is_acknowledged(node, seen)]
    text = nodes_text(kind, [node.name for node in others or known], reason)
    hostlist, remedy = fold(node.name for node in nodes), (len(members) == 1 and members[0].advice) or _REMEDIES[kind]
    if kind == "nodes_faulty" and (resume := source.snapshot.words.resume) and len(hostlist) <= _LONGEST_IN_A_COMMAND:
        remedy = f"Mend the fault, and then run: {resume.replace('{}', shlex.quote(hostlist))}"
    return Problem(
        id=problem_id(kind, source.name, blake2s(reason.encode(), digest_size=6).hexdigest()),
        kind=kind,
        severity="warning",
        source=source.name,
        since=min(filter(None, (member.since for member in members)), default=""),
        by=printable(", ".join(sorted({member.by for member in members} - {""})[:3])),
        text=text + (f", beside {format_number(len(known))} acknowledged" if known and others else ""),
        remedy=printable(remedy),
        reason=reason,
        nodes=tuple(node.name for node in nodes),
        hostlist=hostlist,
        acknowledged_nodes=tuple(node.name for node in known),
        cores=round(sum(node.cores for node in others), 3),
        acknowledged=not others,
        note=notes_on(known),
    )
