"""Putting the list together, and what the public site may have of it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import get_args

from msgspec import structs

from mosaic._problems.nodes import node_problems
from mosaic._problems.problem import NODE_KINDS, Kind, Problem, TroubleKind, Troubles, problem_id
from mosaic._problems.seen import Seen
from mosaic._problems.sources import source_problems
from mosaic._problems.troubles import state_troubles
from mosaic.analysis.cluster import Cluster
from mosaic.findings import Findings
from mosaic.units import format_count, format_time, printable

_ORDER: tuple[str, ...] = (
    "nothing_can_start",
    "service",
    "source_stale",
    "source_failed",
    *NODE_KINDS,
    "source_partial",
)
_ORDER += get_args(TroubleKind)
_PUBLIC: dict[Kind, str] = {
    "nothing_can_start": "nothing can start in {}",
    "service": "a daemon of {} has stopped",
    "source_stale": "{} has no fresh data",
    "source_failed": "{} failed",
    "source_partial": "{} is partial",
}
_REMEDIES: dict[TroubleKind, str] = {
    "alerts": "Run `mosaic doctor --test-alerts`.",
    "digest": "Mend that, and run `mosaic digest` again: nobody gets two.",
}


def find_problems(cluster: Cluster, findings: Findings, seen: Seen, troubles: Troubles) -> list[Problem]:
    """Return all that is wrong: worst first, and what is acknowledged last."""
    found = [problem for source in cluster.sources for problem in source_problems(cluster, source, seen)]
    found += node_problems(cluster, findings, seen)
    unread: Troubles = [("ledger", findings.ledger_error)] if findings.ledger_error else []
    found += _own([*troubles, *unread, *state_troubles(cluster)])
    dated = (_dated(problem, seen, cluster.now) for problem in found)
    return sorted(dated, key=lambda p: (p.acknowledged, p.severity != "critical", _ORDER.index(p.kind), -p.cores))


def for_public(problems: Sequence[Problem]) -> list[Problem]:
    """Return the list with counts in the place of names and reasons. Only sources keep theirs."""
    groups: defaultdict[tuple[object, ...], list[Problem]] = defaultdict(list)
    for each in problems:
        groups[each.kind, each.severity, each.source, bool(each.partition), each.acknowledged].append(each)
    return list(map(_counted, groups.values()))


def _counted(group: Sequence[Problem]) -> Problem:
    first = group[0]
    nodes = sum(len(each.nodes if each.acknowledged else each.open_nodes) for each in group)
    if first.kind in NODE_KINDS:
        text = f"{format_count(nodes, 'node')} {NODE_KINDS[first.kind]}"
    else:
        place = f"{format_count(len(group), 'partition')} of {first.source}" if first.partition else first.source
        text = _PUBLIC.get(first.kind, f"mosaic has trouble with its {first.kind}").format(place)
    marks = "partitions" * bool(first.partition), "acknowledged" * first.acknowledged
    return Problem(
        id=problem_id(first.kind, first.source or "", first.severity, *marks),
        **{field: getattr(first, field) for field in ("kind", "severity", "source", "acknowledged")},
        since=min(each.since for each in group),
        text=printable(text),
        cores=round(sum(each.cores for each in group), 3),
    )


def _own(troubles: Iterable[tuple[TroubleKind, str]]) -> Iterator[Problem]:
    lines: defaultdict[TroubleKind, dict[str, None]] = defaultdict(dict)
    for kind, line in troubles:
        lines[kind][printable(line)] = None
    for kind, texts in lines.items():
        yield Problem(
            id=kind,
            kind=kind,
            severity="critical" if kind == "site" else "warning",
            text="; ".join(texts),
            remedy=_REMEDIES.get(kind, "Run `mosaic doctor`."),
        )


def _dated(problem: Problem, seen: Seen, now: float) -> Problem:
    """A problem keeps its beginning though the node that began it has come back."""
    first_seen = format_time(min(seen.since.get(problem.id, now), now))
    return structs.replace(problem, since=min(problem.since or first_seen, first_seen))
