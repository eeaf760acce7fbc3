"""Sources that see the same machines, as when a worker reports to two pools. Each of their jobs counts once."""

from collections.abc import Sequence
from typing import TypeVar

from msgspec import structs

from mosaic.analysis.sources import Status
from mosaic.analysis.tracking import with_only
from mosaic.model import NO_JOB, Gpu, Job, Node, Run, Snapshot

Holder = TypeVar("Holder", Run, Gpu)


def without_repeats(sources: Sequence[Status]) -> list[Status]:
    """Where two sources have the very same job on the same machine, the second gives up all that they share.

    A stale source comes second.
    """
    result = list(sources)
    order = sorted(range(len(result)), key=lambda number: result[number].stale)
    for place, number in enumerate(order):
        for first in (result[earlier] for earlier in order[:place]):
            second = result[number]
            if first.kind == second.kind and (queues := _shared_queues(first.snapshot, second.snapshot)):
                result[number] = structs.replace(second, snapshot=_less(second.snapshot, first, queues))
    return result


def _identity(job: Job) -> object:
    """Ids alone repeat from cluster to cluster."""
    return job.id, job.user, job.nodes, job.started if job.nodes else job.submitted


def _shared_queues(first: Snapshot, second: Snapshot) -> set[str]:
    """The queues of the jobs that hold cores in both."""
    hosts = {node.name for node in first.nodes} & {node.name for node in second.nodes}
    known = {_identity(job) for job in first.jobs if job.nodes and job.nodes[0] in hosts} if hosts else set()
    return {job.queue for job in second.jobs if _identity(job) in known} if known else set()


def _less(snapshot: Snapshot, first: Status, queues: set[str]) -> Snapshot:
    machines = {(node.name, node.site) for node in first.snapshot.nodes}
    nodes = [node for node in snapshot.nodes if (node.name, node.site) not in machines]
    left, known = {node.name for node in nodes}, set(map(_identity, first.snapshot.jobs))
    kept = [
        number
        for number, job in enumerate(snapshot.jobs)
        if _identity(job) not in known and not (job.nodes and left.isdisjoint(job.nodes))
    ]
    renumbered = {old: new for new, old in enumerate(kept)}

    def moved(holder: Holder) -> Holder:
        return structs.replace(holder, job=renumbered.get(holder.job, NO_JOB))

    def with_moved_jobs(node: Node) -> Node:
        runs = (
            structs.replace(moved(run), sharers=tuple(renumbered[job] for job in run.sharers if job in renumbered))
            for run in node.runs
        )
        return structs.replace(node, runs=tuple(runs), gpus=tuple(map(moved, node.gpus)))

    counted = {queue.name for queue in first.snapshot.queues if queue.name in queues and queue.pending is not None}
    repeated = [queue for queue in snapshot.queues if queue.name in counted]
    warning = f"{len(snapshot.nodes) - len(nodes):,} of its machines are {first.name}'s too, and are shown there"
    return structs.replace(
        with_only(snapshot, kept),
        nodes=tuple(map(with_moved_jobs, nodes)),
        queues=tuple(queue for queue in snapshot.queues if queue.name not in counted),
        pending=snapshot.pending and max(snapshot.pending - sum(queue.pending or 0 for queue in repeated), 0),
        held=snapshot.held and max(snapshot.held - sum(queue.held or 0 for queue in repeated), 0),
        warnings=(*snapshot.warnings, warning),
    )
