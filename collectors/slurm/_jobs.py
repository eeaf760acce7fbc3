"""The model's jobs."""

from collections.abc import Sequence

from mosaic.model import Job, Part

from ._figures import UNKNOWN, Figure, cores_covered, total
from ._queues import tasks_of
from ._reasons import explain
from ._records import JobRecord
from ._seats import NodeFinder, Seat
from ._settings import SlurmSource

_LONGEST_TASKS = 64
"""Where squeue cuts a list of tasks short."""


def build_job(
    job: JobRecord,
    settings: SlurmSource,
    find: NodeFinder,
    seats: Sequence[Seat] = (),
    figure: Figure = UNKNOWN,
    since: float = 0,
) -> Job:
    """`since` is the time from the job list to the snapshot's moment, which is when the last figure was read."""
    waits = job.state in ("pending", "held")
    nodes = tuple([node.name if (node := find(name)) else name for share in job.shares for name in share.nodes])
    wall = None if waits or job.wall is None else job.wall + (since if job.state == "running" else 0)
    gpus = [item for seat in seats for item in seat.share.gres if item.whole]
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
        memory=job.memory or total([seat.share.memory for seat in seats]),
        resident=figure.resident,
        resident_peak=figure.resident_peak,
        virtual=figure.virtual,
        virtual_peak=figure.virtual_peak,
        limit=job.limit,
        restarts=job.restarts,
        attributes=job.attributes,
        gpus=sum(item.number for item in gpus) if gpus else job.gpus,
        gpu_use=figure.gpu_use,
        gpu_memory=figure.gpu_memory,
        gpu_model=", ".join(sorted({item.model for item in gpus} - {""})) if gpus else job.gpu_model,
        backfill=_is_named(job.partition, settings.backfill_partitions) or _is_named(job.qos, settings.backfill_qos),
        reason=explain(job.reason) if waits else "",
        count=tasks_of(job) if waits else 1,
        node_count=job.max_nodes if waits else max(len(nodes), 1),
        cores_measured=None if figure.covered is None else cores_covered(job, seats, figure.covered),
        alias=_alias(job),
        parts=_parts(seats, figure) if len(seats) == len(nodes) > 1 and all(seat.cpus for seat in seats) else (),
    )


def _alias(job: JobRecord) -> str:
    """The id that squeue prints, where that is another: 22_1, 15+1, or 22_[4-6%3] for tasks that wait."""
    if job.tasks and not job.tasks.isdigit():
        return f"{job.batch}_[{job.tasks}]" if len(job.tasks) <= _LONGEST_TASKS else ""
    return job.aliases[0] if job.batch and job.aliases else ""


def _is_named(name: str, names: tuple[str, ...]) -> bool:
    return bool(names) and name.lower() in map(str.lower, names)


def _gpus(seat: Seat) -> int:
    return sum(item.number for item in seat.share.gres if item.whole)


def _parts(seats: Sequence[Seat], figure: Figure) -> tuple[Part, ...]:
    use = figure.by_node or {}
    return tuple(
        Part(seat.cpus.bit_count(), seat.share.memory, _gpus(seat), *use.get(seat.node.name, (None, None)))
        for seat in seats
    )
