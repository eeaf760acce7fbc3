"""Rules that are the same for every scheduler."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from mosaic import limits
from mosaic.errors import SourceError
from mosaic.units import printable

T = TypeVar("T")

_CORES_FOR_A_GPU = 16


def queue_heads(waiting: Iterable[T], length: int, place: Callable[[T], tuple[Iterable[str], bool]]) -> list[T]:
    """Return the first `length` pending jobs and the first `length` held jobs of each queue.

    `waiting` is in the order in which the jobs would start. `place` gives the queues that a job waits in, and whether
    it is held. Held jobs are counted apart, so that a long queue cannot hide them.
    """
    listed: Counter[tuple[str, bool]] = Counter()
    heads = []
    for job in waiting:
        queues, held = place(job)
        if room := [(queue, held) for queue in queues if listed[queue, held] < length]:
            listed.update(room)
            heads.append(job)
    return heads


def later(one: T, other: T, moment: Callable[[T], Any], content: Callable[[T], Any] = repr) -> T:
    """Return the later of two records of the same thing.

    In a tie their `content` decides, so that the order of the input never does.
    """
    mine, theirs = moment(one), moment(other)
    if mine != theirs or one == other:
        return one if mine > theirs else other
    return max(one, other, key=content)


def check_counts(nodes: int = 0, jobs: int = 0) -> None:
    """Raise SourceError if a source has too many nodes or jobs."""
    for noun, count, limit in (("nodes", nodes, limits.NODES), ("jobs", jobs, limits.JOBS)):
        if count > limit:
            raise SourceError(f"it has more than the limit of {limit:,} {noun}; split it into several sources")


def check_sizes(nodes: Iterable[tuple[str, float, int]]) -> None:
    """Raise SourceError if a node, given by its name, cores and GPUs, or all of them together, are past a limit.

    Call it before making a record for each GPU or range of cores, so that absurd input is refused quickly.
    """
    all_cores = all_gpus = 0.0
    for count, (name, cores, gpus) in enumerate(nodes, 1):
        if count > limits.NODES:
            check_counts(nodes=count)
        all_cores += cores
        all_gpus += gpus
        if cores > limits.NODE_CORES or gpus > limits.NODE_GPUS:
            limit = f"{limits.NODE_CORES:,} cores" if cores > limits.NODE_CORES else f"{limits.NODE_GPUS:,} GPUs"
            raise SourceError(f"node {printable(name)[:80]} has more than the limit of {limit}; check its record")
    most_gpus = limits.TOTAL_CORES // _CORES_FOR_A_GPU
    if all_cores > limits.TOTAL_CORES or all_gpus > most_gpus:
        limit = f"{limits.TOTAL_CORES:,} cores" if all_cores > limits.TOTAL_CORES else f"{most_gpus:,} GPUs"
        raise SourceError(f"the nodes have more than the limit of {limit}; check the list of nodes")
