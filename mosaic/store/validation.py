"""What must hold between the records of a snapshot. Decoding has checked each value on its own."""

from collections.abc import Iterable
from itertools import chain, compress
from operator import attrgetter
from typing import Any

from mosaic import limits
from mosaic.model import NO_JOB, UNLISTED, Snapshot
from mosaic.store.entry import Picture


def validate(picture: Picture) -> None:
    """Raise ValueError for a picture that could crash or bloat the renderer."""
    snapshot = picture.snapshot
    _check_sizes(picture)
    _check_job_indexes(snapshot)
    for field, listed in (("request", snapshot.requests), ("caveats", snapshot.caveats), ("needs", snapshot.needs)):
        if not all(UNLISTED <= index < len(listed) for index in set(_each(snapshot.jobs, field))):
            raise ValueError(f"a job's `{field}` is an index of nothing that is listed")
    if max(map(len, _each(snapshot.jobs, "attributes")), default=0) > len(snapshot.attributes):
        raise ValueError("a job has more attributes than there are names for")
    for job in compress(snapshot.jobs, _each(snapshot.jobs, "parts")):
        if len(job.parts) != len(job.nodes):
            raise ValueError(f"job {job.id[:80]} has {len(job.parts)} parts on {len(job.nodes)} nodes")


def _check_sizes(picture: Picture) -> None:
    nodes = picture.snapshot.nodes
    cores_of = attrgetter("cores")
    sizes = [sum(map(cores_of, runs)) for runs in _each(nodes, "runs")]
    if not all(0 <= size <= limits.NODE_CORES for size in sizes):
        raise ValueError(f"a node has more than the limit of {limits.NODE_CORES:,} cores")
    if sum(sizes) + sum(_each(picture.vanished, "cores")) > limits.TOTAL_CORES:
        raise ValueError(f"it has more than the limit of {limits.TOTAL_CORES:,} cores")
    if max(map(len, _each(nodes, "gpus")), default=0) > limits.NODE_GPUS:
        raise ValueError(f"a node has more than the limit of {limits.NODE_GPUS:,} GPUs")


def _check_job_indexes(snapshot: Snapshot) -> None:
    runs = list(chain.from_iterable(_each(snapshot.nodes, "runs")))
    held = [*_each(runs, "job"), *_each(chain.from_iterable(_each(snapshot.nodes, "gpus")), "job")]
    for indexes, least in ((held, NO_JOB), (list(chain.from_iterable(_each(runs, "sharers"))), 0)):
        if indexes and not (least <= min(indexes) and max(indexes) < len(snapshot.jobs)):
            raise ValueError("a node refers to a job that is not listed")


def _each(records: Iterable[object], field: str) -> Iterable[Any]:
    return map(attrgetter(field), records)
