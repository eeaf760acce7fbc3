"""The model's jobs."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from mosaic.collector import Catalog
from mosaic.model import Caveat, Job, Part

from ._figures import UNKNOWN, Figure, cores_covered, total
from ._proofs import GPU_SHARED
from ._queues import tasks_of
from ._reasons import explain, needs_mending
from ._records import Asked, JobRecord
from ._requests import Requests
from ._seats import NodeFinder, Seat
from ._settings import SlurmSource
from ._values import LONGEST_TASKS

_SHARE = re.compile(r"(?:^|[,:/])(?:shard|mps)\b")


class Shared(NamedTuple):
    """What all the jobs of one collection are built with."""

    settings: SlurmSource
    find: NodeFinder
    requests: Requests
    caveats: Catalog[tuple[Caveat, ...]]


def build_job(
    job: JobRecord, shared: Shared, seats: Sequence[Seat] = (), figure: Figure = UNKNOWN, since: float = 0
) -> Job:
    """`since` is the time from the job list to the snapshot's moment, which is when the last figure was read."""
    settings, find, requests, caveats = shared
    waits = job.state in ("pending", "held")
    nodes = tuple([node.name if (node := find(name)) else name for share in job.shares for name in share.nodes])
    wall = None if waits or job.wall is None else job.wall + (since if job.state == "running" else 0)
    gpus, gpu_model, shares_gpu = _gpus(job, seats)
    memory = job.memory or total([seat.share.memory for seat in seats])
    doubts = (*figure.caveats, GPU_SHARED) if shares_gpu and GPU_SHARED not in figure.caveats else figure.caveats
    # By position, which the stored format fixes. So many keywords would take three times as long.
    built = Job(
        job.id,
        job.user,
        job.state or "pending",
        job.cpus,
        nodes,
        job.account,
        job.name,
        job.partition,
        job.batch,
        "batch" if job.scripted else "interactive",
        job.submitted,
        None if waits else job.started,
        figure.cpu_wall if wall is not None and figure.cpu_wall and figure.cpu_wall > wall else wall,
        figure.cpu,
        figure.cpu_wall,
        figure.efficiency,
        figure.basis,
        memory,
        figure.resident,
        figure.resident_peak,
        figure.virtual,
        figure.virtual_peak,
        job.limit,
        job.restarts,
        job.attributes,
    )
    built = replace(
        built,
        backfill=_is_backfill(job.partition, job.qos, settings.backfill_partitions, settings.backfill_qos),
        alias=_alias(job),
        request=requests.index(job, seats, memory, gpus),
        caveats=caveats.index(doubts),
        seconds_measured=figure.seconds_measured,
    )
    if gpus or gpu_model or shares_gpu or figure.gpu_use is not None or figure.gpu_memory is not None:
        built = replace(
            built,
            gpus=gpus,
            gpu_use=figure.gpu_use,
            gpu_memory=figure.gpu_memory,
            gpu_model=gpu_model,
            gpus_measured=figure.gpus_measured,
            other_device=shares_gpu,
        )
    if len(nodes) > 1 or figure.covered is not None:
        built = replace(
            built,
            node_count=max(len(nodes), 1),
            cores_measured=None if figure.covered is None else cores_covered(job, seats, figure.covered),
            parts=_parts(seats, figure) if len(seats) == len(nodes) > 1 and all(seat.cpus for seat in seats) else (),
        )
    if job.booting:
        built = replace(built, phase="starting", reason="Its nodes are being made ready")
    return _as_waiting(built, job) if waits else built


def _as_waiting(built: Job, job: JobRecord) -> Job:
    return replace(
        built,
        reason=explain(job.reason) if job.state == "pending" or job.reason else built.reason,
        count=tasks_of(job),
        node_count=job.max_nodes,
        needs_mending=job.state == "held" and needs_mending(job.reason),
    )


def _gpus(job: JobRecord, seats: Sequence[Seat]) -> tuple[int, str, bool]:
    """Return the number and the model of a job's whole GPUs, and whether it has only a share of one."""
    devices = [item for seat in seats for item in seat.share.gres]
    if devices and (whole := [item for item in devices if item.whole]):
        return sum(item.number for item in whole), ", ".join(sorted({item.model for item in whole} - {""})), False
    return job.gpus, job.gpu_model, not job.gpus and bool(devices or _asks_for_share(job.asked))


@lru_cache(1 << 12)
def _asks_for_share(asked: Asked) -> bool:
    """Whether it asked for shards or MPS, which are parts of a GPU."""
    return _SHARE.search(f"{asked.per_job},{asked.per_node},{asked.per_task}") is not None


def _alias(job: JobRecord) -> str:
    """The id that squeue prints, where that is another: 22_1, 15+1, or 22_[4-6%3] for tasks that wait."""
    if job.tasks and not job.tasks.isdigit():
        return f"{job.batch}_[{job.tasks}]" if len(job.tasks) <= LONGEST_TASKS else ""
    return job.aliases[0] if job.batch and job.aliases else ""


@lru_cache(1 << 10)
def _is_backfill(partition: str, qos: str, partitions: tuple[str, ...], qoses: tuple[str, ...]) -> bool:
    return partition.lower() in map(str.lower, partitions) or qos.lower() in map(str.lower, qoses)


def _parts(seats: Sequence[Seat], figure: Figure) -> tuple[Part, ...]:
    use = figure.by_node or {}
    return tuple(
        Part(seat.cpus.bit_count(), seat.share.memory, seat.gpu_count, *use.get(seat.node.name, (None, None)))
        for seat in seats
    )
