"""The waiting jobs: exact counts, and the head of each partition's queue."""

from collections import Counter
from collections.abc import Iterable
from operator import attrgetter

from mosaic.collector import queue_heads
from mosaic.hosts import natural_key
from mosaic.model import Queue

from ._records import Cluster, JobRecord, Listed
from ._terms import terms_of
from ._values import task_count

Waiting = JobRecord | Listed

_SPARE = 500
"""So many jobs of a head may start between the listing and the records, and others still take their places."""
_NOTES = {
    "DOWN": "Down: jobs may be submitted, but none starts",
    "DRAIN": "Draining: queued jobs may start, but no more are accepted",
    "INACTIVE": "Inactive: no job is accepted, and none starts",
}


def waiting_jobs(cluster: Cluster) -> list[Waiting]:
    """Every waiting job, highest priority first. The listing knows those that were not read in full."""
    known: dict[str, Waiting] = {**cluster.listing, **cluster.jobs}
    waiting = [job for job in known.values() if job.state in ("pending", "held")]
    waiting.sort(key=attrgetter("id"))
    waiting.sort(key=lambda job: len(job.id))
    waiting.sort(key=attrgetter("priority"), reverse=True)
    return waiting


def heads(waiting: Iterable[Waiting], length: int) -> list[Waiting]:
    """Return the first `length` pending and held jobs of each partition."""
    return queue_heads(waiting, length, lambda job: (job.partition.split(","), job.state == "held"))


def tail(cluster: Cluster, length: int) -> set[str]:
    """Return the ids of the jobs that wait far behind a head of that length."""
    waiting = waiting_jobs(cluster)
    return {job.id for job in waiting}.difference(job.id for job in heads(waiting, length + _SPARE))


def tasks_of(job: Waiting) -> int:
    """How many jobs a record stands for."""
    try:
        return task_count(job.tasks) if job.tasks else 1
    except ValueError:
        return 1


def tally(waiting: Iterable[Waiting]) -> Counter[tuple[str | None, str | None]]:
    """The jobs by state and partition, and by state alone under the partition None."""
    together: Counter[tuple[str | None, str]] = Counter()
    for job in waiting:
        together[job.state, job.partition] += tasks_of(job)
    counts: Counter[tuple[str | None, str | None]] = Counter()
    for (state, partitions), number in together.items():
        for name in {None, *partitions.split(",")}:
            counts[state, name] += number
    return counts


def queues(cluster: Cluster, counts: Counter[tuple[str | None, str | None]] | None) -> tuple[Queue, ...]:
    """One for each partition that anything names. Without `counts`, what waits is unknown."""
    names = {*cluster.partitions, *(name for node in cluster.nodes.values() for name in node.partitions)}
    names.update(name for _, name in counts or () if name)
    names.update(job.partition for job in cluster.jobs.values() if job.state in ("running", "suspended"))
    return tuple(
        _queue(name, cluster, counts) for name in sorted(names - {""}, key=lambda name: (natural_key(name), name))
    )


def _queue(name: str, cluster: Cluster, counts: Counter[tuple[str | None, str | None]] | None) -> Queue:
    partition = cluster.partitions.get(name)
    return Queue(
        name,
        pending=None if counts is None else counts["pending", name],
        held=None if counts is None else counts["held", name],
        open=partition.state in ("UP", "DRAIN") if partition else None,
        note=_NOTES.get(partition.state, "") if partition else "",
        partition=name,
        terms=terms_of(partition, cluster) if partition else None,
    )
