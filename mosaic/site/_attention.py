"""The list beside the admin wall: what is broken and who wastes most, each with what to do."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import urlencode

import msgspec
import numpy as np

from mosaic._problems import NODE_KINDS, Problem
from mosaic._problems.problem import cut
from mosaic.analysis.usage import Holder
from mosaic.findings import TITLES, Finding, Fold
from mosaic.hosts import fold
from mosaic.report import Report
from mosaic.units import format_count, format_number, printable

_PROBLEMS, _USERS = 5, 3
_LONGEST_NAMES, _LONGEST_SEARCH = 32, 1000
_MARK_OF = {"nodes_down": "down", "nodes_faulty": "faulty", "nodes_failing": "failing", "nodes_sick": "sick"}


class Fault(NamedTuple):
    problem: Problem
    mark: str | None
    title: str
    reason: str
    link: str
    rows: list[int]
    """Its nodes, in `Cluster.nodes`."""


class Waster(NamedTuple):
    holder: Holder
    cores: float
    """Those that their running jobs waste now."""
    cause: str
    advice: str
    link: str


class Attention(NamedTuple):
    faults: Sequence[Fault] = ()
    more: int = 0
    """The problems that `faults` leaves out."""
    wasters: Sequence[Waster] = ()


def attention(report: Report) -> Attention:
    """Return the worst problems that nobody has acknowledged, and the users whose findings cost most."""
    problems = [each for each in report.problems if not each.acknowledged]
    # The first of each kind comes before the second of any, so that many reasons for one do not hide the others.
    seen, turns = Counter[str](), []
    for each in problems:
        turns.append((each.severity != "critical", seen[each.kind]))
        seen[each.kind] += 1
    chosen = sorted(range(len(problems)), key=turns.__getitem__)[:_PROBLEMS]
    rows = {(source, name): row for row, source, name in _troubled(report)}
    faults = [_fault(report, problems[n], rows) for n in chosen]
    wasters = [_waster(report, each) for each in report.costliest_users(_USERS)]
    return Attention(faults, len(problems) - len(faults), wasters)


def node_counts(problems: Sequence[Problem]) -> list[str]:
    """Return phrases such as "2 nodes down" and "1 sick", for the nodes that nobody has acknowledged."""
    counts = {kind: sum(len(each.open_nodes) for each in problems if each.kind == kind) for kind in NODE_KINDS}
    found = [(count, _MARK_OF[kind]) for kind, count in counts.items() if count]
    return [
        f"{format_number(count) if n else format_count(count, 'node')} {word}" for n, (count, word) in enumerate(found)
    ]


def _troubled(report: Report) -> list[tuple[int, str, str]]:
    cluster = report.cluster
    rows = {*cluster.outages, *report.findings.of_node}
    return [(row, cluster.sources[cluster.node.source[row]].name, cluster.nodes[row].name) for row in rows]


def _fault(report: Report, problem: Problem, row_of: dict[tuple[str, str], int]) -> Fault:
    cluster, source = report.cluster, problem.source or ""
    if problem.kind not in NODE_KINDS:
        place = np.array([each.name == source for each in cluster.sources], bool)[cluster.node.source]
        if problem.partition:
            place &= np.array([problem.partition in node.all_partitions for node in cluster.nodes], bool)
        return Fault(problem, None, cut(problem.text, 200), "", "nodes.html", np.flatnonzero(place).tolist())
    names = problem.open_nodes
    if len(names) == 1:
        link = "node.html#" + urlencode({"name": names[0], "source": source})
    else:
        fits = len(problem.hostlist) <= _LONGEST_SEARCH
        link = "nodes.html" + ("#" + urlencode({"q": f"node:{problem.hostlist}"})) * fits
    title = printable(_title(names, _MARK_OF[problem.kind]))
    rows = [row_of[source, name] for name in names]
    return Fault(problem, _MARK_OF[problem.kind], title, cut(problem.reason, 120), link, rows)


def _title(names: Sequence[str], word: str) -> str:
    """Name the nodes without their domains: all of them, if that makes a short host list."""
    short = [name.partition(".")[0] if name[:1].isalpha() else name for name in names]
    hosts = fold(short)
    if len(names) == 1 or (len(hosts) <= _LONGEST_NAMES and len(set(short)) == len(names)):
        return f"{cut(hosts, 2 * _LONGEST_NAMES)} {word}"
    return f"{format_number(len(names))} {word}: {cut(short[0], _LONGEST_NAMES)} and others"


def _waster(report: Report, holder: Holder) -> Waster:
    findings, user = report.findings, holder.user
    theirs: Sequence[Fold | Finding] = [each for each in findings.folded if each.user == user]
    theirs = theirs or [row for row in findings.rows if row.user == user]
    costs = defaultdict[str, float](float)
    for each in theirs:
        costs[each.kind] += each.cost
    worst = max(theirs, key=lambda each: (costs[each.kind], each.cost))
    running = report.cluster.job.user.where(lambda name: name == user) & (report.verdicts.cost > 0)
    cores = sum(findings.rows[findings.of_job[job]].wasted_cores for job in np.flatnonzero(running).tolist())
    search = f"user:{msgspec.json.encode(user).decode()}" + " finding:*" * bool(running.any())
    return Waster(holder, cores, TITLES[worst.kind], worst.advice, "jobs.html#" + urlencode({"q": search}))
