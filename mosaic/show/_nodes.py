"""The list of nodes and the log of their changes, for a person or a spreadsheet."""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

from msgspec import structs
from rich.console import RenderableType
from rich.text import Text

from mosaic._problems import Problem
from mosaic.analysis._node_states import NODE_STATES
from mosaic.hosts import fold
from mosaic.model import STATES
from mosaic.report import Report
from mosaic.report._nodes import LogLine, NodeLine, NoteFacts, OutageFacts
from mosaic.report._spreadsheet import csv_lines
from mosaic.show._problems import problem_list
from mosaic.show.answers import NodeFacts
from mosaic.show.layout import heading, joined, pairs, print_pieces, section, since, size, text
from mosaic.units import format_count, format_local_time, format_number, printable

_GROUPS = 50
_CHANGES = 10
_LONGEST_LIST = 200
_HEALTH = {"sick": "jobs run far slower there than elsewhere", "failing": "jobs fail at once there"}
_COLUMNS = ("Node", "State", "Source", "Partition", "Cores", "Busy", "Memory", "GPUs", "Load", "Jobs", "Reason")


def print_nodes(lines: Sequence[NodeLine], log: Sequence[LogLine], report: Report) -> None:
    """Print the problems, the nodes that are out with like ones joined, every node, and the last changes."""
    if not lines:
        print_pieces([text("No node matches.")])
        return
    counts, cluster = Counter(line.state for line in lines), report.cluster
    states = joined(*(f"{counts[state]:,} {state}" for state in NODE_STATES if counts[state]))
    top = heading(
        cluster.config.title, f"{format_count(len(lines), 'node')}: {states}", "simulated" * cluster.simulated
    )
    out = list(_out(lines, cluster.now))
    theirs = _problems_of(lines, report)
    problems = [problem_list(theirs, cluster.now)] if theirs else []
    print_pieces([top, *problems, *([section("Out, sick or failing", *out)] if out else []), "", text("Nodes", "bold")])
    _print_table(_COLUMNS, list(map(_cells, lines)), right=("Cores", "Busy", "Memory", "Load", "Jobs"))
    if log:
        print_pieces(["", text("Changes of state", "bold")])
        print_log(log[:_CHANGES], kept=True)
    if len(log) > _CHANGES:
        print_pieces([text(f"  and {len(log) - _CHANGES:,} earlier; --log lists all", "dim")])


def print_log(log: Sequence[LogLine], kept: bool) -> None:
    """Print changes of state, a line each. `kept` is whether the history is on."""
    if not log:
        print_pieces([text("No change is on record." if kept else "Changes are not kept, as the history is off.")])
        return
    rows = [
        (
            format_local_time(_seconds(line.time)),
            f"{line.was} to {line.state}" if line.was else f"found {line.state}",
            _hosts(line.hostlist, len(line.nodes)) + f": {_why(line)}" * bool(_why(line)),
        )
        for line in log
    ]
    _print_table(("Seen", "Change", "Nodes"), rows)


def trouble_facts(node: NodeLine | NodeFacts, now: float | None = None) -> list[tuple[str, str]]:
    """Word what is the matter with a node, as labels and values."""
    facts = []
    if outage := node.outage:
        seen = ", when mosaic saw it" * (outage.since_basis == "seen")
        facts += [
            ("Reason", (outage.reason or "none is given") + " (a fault)" * (outage.cause == "fault")),
            ("By", outage.by or ""),
            ("Since", since(outage.since, now) + seen if outage.since else "unknown"),
        ]
    if outage and node.state == "draining":
        latest = outage.empty_by and f"by {format_local_time(_seconds(outage.empty_by))} at the latest"
        facts.append(("Empty", latest or "unknown: a job has no known end"))
    if note := node.noted:
        who = joined(note.by, note.since and format_local_time(_seconds(note.since)))
        facts.append(("Operator", note.reason + f" ({who})" * bool(who)))
    return facts


def nodes_csv(lines: Sequence[NodeLine]) -> Iterator[str]:
    """Yield the rows of `api/nodes.json`, with a column for each field of the nested ones."""
    nested = {
        "cores": ("total", *STATES),
        "gpus": ("total", "busy", "idle"),
        "outage": OutageFacts.__struct_fields__,
        "noted": NoteFacts.__struct_fields__,
    }

    def cells(line: NodeLine) -> Iterator[object]:
        for field, value in structs.asdict(line).items():
            if field not in nested:
                yield value
            elif isinstance(value, dict):
                yield from value.values()
            else:
                yield from structs.astuple(value) if value else [None] * len(nested[field])

    fields = NodeLine.__struct_fields__
    header = ["_".join(filter(None, (field, part))) for field in fields for part in nested.get(field, ("",))]
    return csv_lines(header, map(cells, lines))


def log_csv(log: Sequence[LogLine]) -> Iterator[str]:
    """Yield the log with a row for each node's change."""
    rows = ((line.time, node, line.was, line.state, line.reason, line.by) for line in log for node in line.nodes)
    return csv_lines(("time", "node", "was", "state", "reason", "by"), rows)


def _problems_of(lines: Sequence[NodeLine], report: Report) -> list[Problem]:
    """Leave out the problems that are only of other nodes or their partitions."""
    names = {line.name for line in lines}
    partitions = {name for node in report.cluster.nodes if node.name in names for name in node.all_partitions}
    whole = len(lines) == len(report.cluster.nodes)
    return [
        each
        for each in report.problems
        if whole or (not names.isdisjoint(each.nodes) if each.nodes else each.partition in (None, *partitions))
    ]


def _out(lines: Sequence[NodeLine], now: float) -> Iterator[RenderableType]:
    """Join the nodes of which the same words would be said."""
    groups = defaultdict(list)
    for line in lines:
        if line.outage or line.noted or line.health:
            health = [("Finding", _HEALTH[line.health])] if line.health else []
            groups[_state(line), line.source, (*trouble_facts(line, now), *health)].append(line.name)
    for number, ((state, source, facts), names) in enumerate(list(groups.items())[:_GROUPS]):
        hosts = text(_hosts(fold(names), len(names)), "bold")
        word = text(state, "red" if state.startswith("down") else "yellow")
        yield Text.assemble("\n" * bool(number), hosts, "  ", word, "  ", text(source, "dim"))
        yield pairs(*((f"  {label:8}", value) for label, value in facts))
    if rest := sum(map(len, list(groups.values())[_GROUPS:])):
        yield text(f"and {format_count(rest, 'more node')}, which come first below", "dim")


def _cells(line: NodeLine) -> tuple[str, ...]:
    busy, known = line.cores["busy"] + line.cores["backfill"], line.state != "unknown"
    gpus = f"{line.gpus['busy'] if known else '?'}/{line.gpus['total']} {line.gpu_model or ''}".rstrip()
    return (
        line.name,
        _state(line),
        line.source,
        line.partition or "",
        format_number(line.cores["total"]),
        format_number(busy, 1) if known else "?",
        size(line.memory) or "?",
        gpus if line.gpus["total"] else "",
        "?" if line.load is None else f"{line.load:.1f}",
        "?" if line.jobs is None else str(line.jobs),
        (line.outage.reason if line.outage else None) or line.note or "",
    )


def _print_table(columns: Sequence[str], rows: Sequence[Sequence[str]], right: Sequence[str] = ()) -> None:
    """Print aligned columns without the empty ones. Rich would take minutes over 100,000 rows."""
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    form = "".join(
        f"  {{{n}:{'>' if name in right else '<'}{max(width, len(name)) if n < len(columns) - 1 else 1}}}"
        for n, (name, width) in enumerate(zip(columns, widths, strict=True))
        if width
    )
    sys.stdout.writelines(printable(form.format(*row)).rstrip() + "\n" for row in (columns, *rows))


def _state(line: NodeLine) -> str:
    return joined(line.state, line.health)


def _why(line: LogLine) -> str:
    return joined(line.reason, line.by and f"by {line.by}")


def _hosts(hostlist: str, count: int) -> str:
    cut = hostlist if len(hostlist) <= _LONGEST_LIST else f"{hostlist[:_LONGEST_LIST]}..."
    return cut + f" ({count:,} nodes)" * (count > 1)


def _seconds(moment: str) -> float:
    return datetime.fromisoformat(moment).timestamp()
