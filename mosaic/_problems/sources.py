"""Sources that are stale or partial, daemons that have stopped, and places in which nothing can start."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from mosaic._problems.nodes import is_acknowledged, notes_on
from mosaic._problems.problem import Problem, named_hosts, problem_id
from mosaic._problems.seen import Seen
from mosaic.analysis._outages import outage_of
from mosaic.analysis.cluster import Cluster
from mosaic.analysis.sources import Status
from mosaic.model import Node, Queue, Snapshot
from mosaic.units import format_count, format_duration, format_time, printable

_ASK_DOCTOR = "Run `mosaic doctor`, and check that cron or the timer still runs mosaic."


def source_problems(cluster: Cluster, source: Status, seen: Seen) -> Iterator[Problem]:
    """Yield what is wrong with one source as a whole."""
    if problem := _not_fresh(source, cluster.now):
        yield problem
    if not source.silent:
        yield from _services(source)
        yield from _partial(source)
        closed = any(queue.open is False for queue in source.snapshot.queues)
        yield from _nothing_can_start(source, seen) if cluster.outages or closed else ()


def _not_fresh(source: Status, now: float) -> Problem | None:
    name, reason = source.name, source.error or ""
    old = source.collected is None or now - source.collected > source.stale_age
    if source.collected is None:
        text = f"{name} has no data"
    elif old:
        text = f"{name} is stale, {format_duration(now - source.collected)} old"
    elif source.error:
        text = f"{name} failed"
    else:
        return None
    return Problem(
        id=problem_id("source", name),
        kind="source_stale" if old else "source_failed",
        severity="critical" if old else "warning",
        source=name,
        since=format_time(source.collected) if source.collected and source.collected <= now else "",
        text=f"{text}: {reason}" if reason else text,
        remedy=_ASK_DOCTOR,
        reason=reason,
    )


def _services(source: Status) -> Iterator[Problem]:
    keepers = [service for service in source.snapshot.services if service.queue]
    no_queue_left = all(service.fault for service in keepers)
    for service in source.snapshot.services:
        if service.fault:
            stops_all = not service.queue or no_queue_left
            effect = f"nothing can start in {source.name}" if stops_all else "its jobs cannot start and are not counted"
            yield Problem(
                id=problem_id("service", source.name, service.kind, service.name),
                kind="service",
                severity="critical" if stops_all else "warning",
                source=source.name,
                since=format_time(service.seen) if service.seen else "",
                text=printable(f"{service.clause}, so {effect}"),
                remedy=f"Start the {service.kind} again."
                + (" If it has gone for good, name it to `mosaic node forget`." if service.seen else ""),
                reason=printable(service.fault),
            )


def _partial(source: Status) -> Iterator[Problem]:
    snapshot = source.snapshot
    stopped = [service.name for service in snapshot.services if service.fault and service.name]
    lines = [line for line in snapshot.partial if not any(name in line for name in stopped)]
    lines += [f"left out {format_count(snapshot.skipped, 'malformed record')}"] * bool(snapshot.skipped)
    if reason := printable("; ".join(lines[:5])):
        yield Problem(
            id=problem_id("source_partial", source.name),
            kind="source_partial",
            severity="warning",
            source=source.name,
            text=f"{source.name} is partial: {reason}",
            remedy="Run `mosaic doctor`.",
            reason=reason,
        )


def _nothing_can_start(source: Status, seen: Seen) -> Iterator[Problem]:
    """Yield the source if no node of it takes jobs; else each partition of which that is true."""
    closed = {queue.partition: queue for queue in source.snapshot.queues if queue.open is False and queue.partition}
    out, working = _out_and_working(source.snapshot)
    if not any(not partitions or set(partitions) - closed.keys() for partitions in working):
        if working:
            yield _stopped(source, None, f"every {source.snapshot.words.queue} with a node in service is closed")
        elif out:
            yield _all_out(source, None, out, acknowledged=False)
        return
    served, unserved = {name for partitions in working for name in partitions}, defaultdict(list)
    for node in out:
        for name in set(node.all_partitions) - served - closed.keys():
            unserved[name].append(node)
    for name, nodes in sorted(unserved.items()):
        yield _all_out(source, name, nodes, acknowledged=all(is_acknowledged(node, seen) for node in nodes))
    yield from (_closed(source, queue) for queue in closed.values())


def _out_and_working(snapshot: Snapshot) -> tuple[list[Node], set[tuple[str, ...]]]:
    """Return the nodes that are out, and the partitions of the others. One that leaves by design is neither."""
    out, working = [], set[tuple[str, ...]]()
    for node in snapshot.nodes:
        if (partitions := node.all_partitions) in working:
            continue
        if not (outage := outage_of(node)):
            working.add(partitions)
        elif not node.glidein and not (node.transient and outage.cause == "planned"):
            out.append(node)
    return out, working


def _all_out(source: Status, partition: str | None, nodes: Sequence[Node], *, acknowledged: bool) -> Problem:
    names = [node.name for node in nodes]
    moments = [node.outage.since if node.outage else None for node in nodes]
    reason = f"its only node, {names[0]}, is out" if len(names) == 1 else f"all its nodes are out: {named_hosts(names)}"
    since = format_time(max(filter(None, moments))) if all(moments) else ""
    return _stopped(source, partition, reason, since, notes_on(nodes) if acknowledged else "")


def _closed(source: Status, queue: Queue) -> Problem:
    """A site may keep a partition closed for years, so it counts as acknowledged until a job waits there."""
    waiting = (
        f", and {format_count(queue.pending, 'job')} {'waits' if queue.pending == 1 else 'wait'}"
        if queue.pending
        else ""
    )
    note = "" if queue.pending else "it was closed on purpose, and no job waits"
    return _stopped(source, queue.partition, f"it is closed{waiting}", note=note)


def _stopped(source: Status, partition: str | None, reason: str, since: str = "", note: str = "") -> Problem:
    place = f"partition {partition} of {source.name}" if partition else source.name
    return Problem(
        id=problem_id("nothing_can_start", source.name, partition or ""),
        kind="nothing_can_start",
        severity="critical",
        source=source.name,
        partition=partition,
        since=since,
        text=printable(f"nothing can start in {place}: {reason}"),
        remedy="Put a node back into service or open the partition, or tell its users.",
        reason=printable(reason),
        acknowledged=bool(note),
        note=note,
    )
