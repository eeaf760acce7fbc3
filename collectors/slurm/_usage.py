"""Choosing each job's figure: a new one, the last one, or an estimate."""

from collections.abc import Mapping, Sequence
from statistics import median_low
from typing import NamedTuple

from mosaic.model import UNLISTED, Caveat, Job, Snapshot

from ._allocations import judge_allocations
from ._figures import UNKNOWN, Figure, of_job
from ._memo import Memo, recall
from ._prometheus import Exporters
from ._records import Cluster, JobRecord
from ._seats import Seat, Seating
from ._states import load_of
from ._steps import from_steps

_CARRY_FOR = 6 * 3600


class Usage(NamedTuple):
    figures: list[Figure]
    since: float
    """The time from the list of jobs to the last figure, which is the snapshot's moment."""
    memo: Memo


def usage(cluster: Cluster, seating: Seating, exporters: Exporters, previous: Snapshot | None) -> Usage:
    delay, loads = _delay_of_saved_figures(seating.jobs, cluster), _loads(seating)
    last = {job.id: job for job in previous.jobs if job.basis == "measured"} if previous else {}
    caveats = previous.caveats if previous else ()
    old, memo = recall(previous), Memo(1)
    figures, since = [], 0.0
    for job, seats in zip(seating.jobs, seating.by_job, strict=True):
        new = exporters.figure(job, seats) or from_steps(job, seats, cluster, seating.find, delay)
        before = last.get(job.id)
        if new and new.cpu is not None and not _has_fallen(job, new.cpu, before, cluster):
            figure, since = new, max(since, (new.cpu_wall or 0) - (job.wall or 0))
        else:
            # A job that sstat saw in part, or that claims the impossible, is not guessed at.
            figure = _carried(job, before, old.covered.get(job.id), caveats) or (
                (new if new.cpu is None else UNKNOWN) if new else _estimate(job, seats, loads)
            )
            if (age := job.wall if job.id in cluster.asked else old.failed.get(job.id)) is not None:
                memo.failed[job.id] = age
        if figure.covered and figure.basis == "measured":
            memo.covered[job.id] = sorted(figure.covered)
        figures.append(figure)
    for index, judged in judge_allocations(cluster, seating, figures, old, memo):
        figures[index] = judged or _estimate(seating.jobs[index], seating.by_job[index], loads)
    return Usage(figures, since, memo)


def _delay_of_saved_figures(jobs: Sequence[JobRecord], cluster: Cluster) -> float:
    """sstat does not say when it ran, but sacct, which is saved along with it, gives the jobs' ages.

    It counts a resized job's age from the resize.
    """
    delays = [
        account.wall - job.wall
        for job in jobs
        if job.state == "running" and not job.resized
        if job.wall and (account := of_job(cluster.steps.accounts, job)) and account.wall
    ]
    delay = median_low(delays) if delays else 0
    return delay if abs(delay) > 2 else 0


def _same_run(job: JobRecord, last: Job) -> bool:
    return (last.started, last.restarts) == (job.started, job.restarts)


def _has_fallen(job: JobRecord, cpu: float, last: Job | None, cluster: Cluster) -> bool:
    """Without sacct, a job's CPU time seems to fall whenever a step ends."""
    if last is None or cpu >= (last.cpu or 0):
        return False
    return _same_run(job, last) and not cluster.samples and of_job(cluster.steps.accounts, job) is None


def _carried(
    job: JobRecord, last: Job | None, covered: list[str] | None, caveats: Sequence[tuple[Caveat, ...]]
) -> Figure | None:
    """The last collection's figure for the same run, as old as it then is."""
    if last is None or last.cpu_wall is None or job.wall is None or not _same_run(job, last):
        return None
    if job.wall - last.cpu_wall > _CARRY_FOR or (last.cores_measured and not covered):
        return None
    if job.resized and last.cores != job.cpus:
        return None
    return Figure(
        "measured",
        last.efficiency,
        last.cpu,
        last.cpu_wall,
        last.resident,
        last.resident_peak,
        last.virtual,
        last.virtual_peak,
        None if last.gpus_measured else last.gpu_use,
        None if last.gpus_measured else last.gpu_memory,
        frozenset(covered) if covered else None,
        {node: (part.efficiency, part.resident) for node, part in zip(last.nodes, last.parts, strict=False)},
        caveats[last.caveats] if UNLISTED < last.caveats < len(caveats) else (),
        last.seconds_measured,
    )


def _loads(seating: Seating) -> dict[str, float]:
    """The load for each busy CPU. It includes work outside Slurm and waits for disks, so more than 1 means nothing."""
    loads = {}
    for name, seats in seating.by_node.items():
        held = sum([seat.cpus.bit_count() for seat in seats if seating.jobs[seat.job].state == "running"])
        if held and (load := load_of(seats[0].node)) is not None:
            loads[name] = min(load / max(held, seats[0].node.allocated), 1)
    return loads


def _estimate(job: JobRecord, seats: Sequence[Seat], loads: Mapping[str, float]) -> Figure:
    known = {seat.node.name: seat.cpus.bit_count() for seat in seats if seat.cpus and seat.node.name in loads}
    if not known or job.state != "running":
        return UNKNOWN
    mean = sum([loads[node] * cpus for node, cpus in known.items()]) / sum(known.values())
    return Figure("estimated", mean, covered=frozenset(known) if len(known) < len(seats) else None)
