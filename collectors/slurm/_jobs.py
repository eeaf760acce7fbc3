"""The model's jobs."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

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
    devices = [item for seat in seats for item in seat.share.gres]
    gpus = [item for item in devices if item.whole] if devices else ()
    gpu_count = sum(item.number for item in gpus) if gpus else job.gpus
    shares_gpu = not gpu_count and bool(devices or _asks_for_share(job.asked))
    memory = job.memory or total([seat.share.memory for seat in seats])
    doubts = (*figure.caveats, GPU_SHARED) if shares_gpu and GPU_SHARED not in figure.caveats else figure.caveats
    return Job(
        job.id,
        job.user,
        job.state or "pending",
        job.cpus,
        nodes,
        group=job.account,
        name=job.name,
        queue=job.partition,
        batch=job.batch,
        type="batch" if job.scripted else "interactive",
        submitted=job.submitted,
        started=None if waits else job.started,
        wall=None if wall is None else max(wall, figure.cpu_wall or 0),
        cpu=figure.cpu,
        cpu_wall=figure.cpu_wall,
        efficiency=figure.efficiency,
        basis=figure.basis,
        memory=memory,
        resident=figure.resident,
        resident_peak=figure.resident_peak,
        virtual=figure.virtual,
        virtual_peak=figure.virtual_peak,
        limit=job.limit,
        restarts=job.restarts,
        attributes=job.attributes,
        gpus=gpu_count,
        gpu_use=figure.gpu_use,
        gpu_memory=figure.gpu_memory,
        gpu_model=", ".join(sorted({item.model for item in gpus} - {""})) if gpus else job.gpu_model,
        backfill=_is_named(job.partition, settings.backfill_partitions) or _is_named(job.qos, settings.backfill_qos),
        reason=_reason(job),
        count=tasks_of(job) if waits else 1,
        node_count=job.max_nodes if waits else max(len(nodes), 1),
        cores_measured=None if figure.covered is None else cores_covered(job, seats, figure.covered),
        alias=_alias(job),
        parts=_parts(seats, figure) if len(seats) == len(nodes) > 1 and all(seat.cpus for seat in seats) else (),
        request=requests.index(job, seats, memory, gpu_count),
        caveats=caveats.index(doubts),
        phase="starting" if job.booting else "",
        seconds_measured=figure.seconds_measured,
        gpus_measured=figure.gpus_measured,
        other_device=shares_gpu,
        needs_mending=job.state == "held" and needs_mending(job.reason),
    )


def _reason(job: JobRecord) -> str:
    if job.state == "pending" or (job.state == "held" and job.reason):
        return explain(job.reason)
    return "Its nodes are being made ready" if job.booting else ""


@lru_cache(1 << 12)
def _asks_for_share(asked: Asked) -> bool:
    """Whether it asked for shards or MPS, which are parts of a GPU."""
    return _SHARE.search(f"{asked.per_job},{asked.per_node},{asked.per_task}") is not None


def _alias(job: JobRecord) -> str:
    """The id that squeue prints, where that is another: 22_1, 15+1, or 22_[4-6%3] for tasks that wait."""
    if job.tasks and not job.tasks.isdigit():
        return f"{job.batch}_[{job.tasks}]" if len(job.tasks) <= LONGEST_TASKS else ""
    return job.aliases[0] if job.batch and job.aliases else ""


def _is_named(name: str, names: tuple[str, ...]) -> bool:
    return bool(names) and name.lower() in map(str.lower, names)


def _parts(seats: Sequence[Seat], figure: Figure) -> tuple[Part, ...]:
    use = figure.by_node or {}
    return tuple(
        Part(seat.cpus.bit_count(), seat.share.memory, seat.gpu_count, *use.get(seat.node.name, (None, None)))
        for seat in seats
    )
