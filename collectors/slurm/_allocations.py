"""Allocations from salloc in which no step works.

Their owners may work over ssh, which is in no step, so only the load of their nodes tells whether they are in use.
"""

from collections.abc import Iterator, Sequence

from . import _proofs
from ._figures import Figure, efficiency, of_job
from ._memo import Memo
from ._records import Cluster, JobRecord
from ._seats import Seat, Seating
from ._states import load_of

_SHELLS = frozenset(("extern", "interactive"))
_IDLE = 0.02
"""The efficiency below which its shells have done no work."""
_QUIET = 0.3
"""The load of a node on which nothing works."""
_AT_WORK = 0.7


def judge_allocations(
    cluster: Cluster, seating: Seating, figures: Sequence[Figure], old: Memo, memo: Memo
) -> Iterator[tuple[int, Figure | None]]:
    """Yield the index and the new figure of each such job; None where it can only be estimated."""
    for index, job in enumerate(seating.jobs):
        if job.scripted or job.state != "running" or not job.wall:
            continue
        figure, seats = figures[index], seating.by_job[index]
        live = of_job(cluster.steps.live, job)
        if live and not cluster.samples and _SHELLS.issuperset(live) and (figure.efficiency or 0) < _IDLE:
            # A login may be adopted into the extern step, so it takes a clear sign to doubt that step's figure.
            if figure.cpu is not None and any((_surplus(seat, seating, figures) or 0) > _AT_WORK for seat in seats):
                yield index, None
        elif job.id in cluster.steps.stepless and not live and not cluster.samples:
            loaded = old.loaded.get(job.id, 0)
            quiet = seats and all(_is_quiet(seat, seating, figures) for seat in seats)
            if loaded := (loaded if loaded <= job.wall else 0) if quiet else job.wall:
                memo.loaded[job.id] = loaded
            yield index, _unused(job, seats, cluster, job.wall, loaded) if quiet else None
        elif job.id in old.loaded:
            memo.loaded[job.id] = old.loaded[job.id]


def _unused(job: JobRecord, seats: Sequence[Seat], cluster: Cluster, wall: float, loaded: float) -> Figure | None:
    """Return the figure of its finished steps, which covers only the time since its nodes last had a load."""
    account = of_job(cluster.steps.accounts, job)
    if account is None or account.running or job.resized:
        return None
    cpu = sum(step.cpu or 0 for step in account.finished.values())
    if (ratio := efficiency(cpu, wall, job.cpus, seats)) is None:
        return None
    return Figure(
        "measured", ratio, cpu, wall, caveats=(_proofs.NO_STEP,), seconds_measured=wall - loaded if loaded else None
    )


def _is_quiet(seat: Seat, seating: Seating, figures: Sequence[Figure]) -> bool:
    """Whether a node has next to no load, or just that of its other jobs."""
    load, surplus = load_of(seat.node), _surplus(seat, seating, figures, of_unmeasured=0)
    if load is None or surplus is None:
        return False
    return load < _QUIET or abs(surplus) < min(_QUIET + 0.02 * load, _AT_WORK)


def _surplus(seat: Seat, seating: Seating, figures: Sequence[Figure], of_unmeasured: float = 1) -> float | None:
    """Return the load of a node beyond what its other jobs use. Those without a figure use `of_unmeasured` a CPU."""
    if (load := load_of(seat.node)) is None:
        return None
    unseen = seat.node.allocated
    for other in seating.by_node[seat.node.name]:
        figure, cpus = figures[other.job], other.cpus.bit_count()
        if other is seat:
            unseen -= cpus
        elif figure.basis == "measured" and seating.jobs[other.job].state == "running":
            load, unseen = load - (figure.efficiency or 0) * cpus, unseen - cpus
    return load - of_unmeasured * max(unseen, 0)
