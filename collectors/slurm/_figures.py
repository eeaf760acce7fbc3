"""How much of what it holds each job uses: from its steps, from an earlier collection, or from its nodes' load."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from msgspec import Struct

from mosaic.collector import plausible
from mosaic.model import Basis, Job

from ._records import Account, Cluster, JobRecord, Step
from ._seats import NodeFinder, Seat, threads_in_all

N = TypeVar("N", int, float)
T = TypeVar("T")

_CARRY_FOR = 6 * 3600
_TRACE = 0.01
"""The share of one CPU below which a step is only waiting."""
_NO_ACCOUNT = Account()


class Figure(Struct, frozen=True, gc=False):
    """A job's use. The fields that `Job` has too mean the same."""

    basis: Basis = "unknown"
    efficiency: float | None = None
    cpu: float | None = None
    cpu_wall: float | None = None
    resident: int | None = None
    resident_peak: int | None = None
    virtual: int | None = None
    gpu_use: float | None = None
    gpu_memory: int | None = None
    covered: frozenset[str] | None = None
    """The nodes that the efficiency is of, where that is not all of them."""
    by_node: Mapping[str, tuple[float | None, int | None]] | None = None
    """The efficiency and resident memory on single nodes."""


UNKNOWN = Figure()


def of_job(table: Mapping[str, T], job: JobRecord) -> T | None:
    """A job's entry, under whichever of its ids."""
    found = table.get(job.id)
    if found is None and job.aliases:
        return next((table[alias] for alias in job.aliases if alias in table), None)
    return found


def cores_covered(job: JobRecord, seats: Sequence[Seat], covered: frozenset[str] | None) -> int:
    return job.cpus if covered is None else sum(seat.cpus.bit_count() for seat in seats if seat.node.name in covered)


def efficiency(cpu: float, wall: float, cores: int, seats: Sequence[Seat]) -> float | None:
    """None if the job is too new to have one, or its nodes could not have delivered it."""
    if wall <= 0 or cores <= 0:
        return None
    return plausible(cpu / (wall * cores), cores, sum([threads_in_all(seat.node) for seat in seats]))


def from_steps(
    job: JobRecord, seats: Sequence[Seat], cluster: Cluster, find: NodeFinder, delay: float
) -> Figure | None:
    """Live steps plus finished ones. None if sstat gave nothing, and UNKNOWN if it gave only part."""
    if not (live := of_job(cluster.live, job)) or job.wall is None:
        return None
    account = of_job(cluster.accounts, job)
    steps = _all_steps(live, account) if account and account.finished else live
    noted = max([step.delay for step in live.values() if step.delay is not None], default=None)
    wall = job.wall + (0 if job.state == "suspended" else delay if noted is None else noted)
    counted = {name: step.cpu for name, step in steps.items() if step.cpu is not None}
    if not counted or _lacks_steps(job, steps, account, cluster, wall):
        return UNKNOWN
    covered, by_node = _coverage(job, seats, steps, wall, cluster, find) if len(seats) > 1 else (None, None)
    cpu = sum(counted.values())
    ratio = efficiency(cpu, wall, cores_covered(job, seats, covered), seats)
    if ratio is None:
        return Figure()
    now = [step for name, step in live.items() if step.cpu is not None]
    resident = total([step.resident for step in now])
    percent = total([step.gpu_percent for step in now]) if job.gpus else None
    return Figure(
        "measured",
        ratio,
        cpu,
        wall,
        resident,
        _peak(job, resident, now, (account or _NO_ACCOUNT).finished.values()),
        total([step.virtual for step in now]),
        None if percent is None else min(percent / 100 / job.gpus, 1),
        total([step.gpu_memory for step in now]) if job.gpus else None,
        covered,
        by_node,
    )


def carried(job: JobRecord, last: Job | None, covered: Iterable[str] | None) -> Figure | None:
    """The last collection's figure for the same run, as old as it then is."""
    if (
        last is None
        or last.cpu_wall is None
        or job.wall is None
        or (last.started, last.restarts) != (job.started, job.restarts)
    ):
        return None
    if last.basis != "measured" or job.wall - last.cpu_wall > _CARRY_FOR or (last.cores_measured and not covered):
        return None
    return Figure(
        "measured",
        last.efficiency,
        last.cpu,
        last.cpu_wall,
        last.resident,
        last.resident_peak,
        last.virtual,
        last.gpu_use,
        last.gpu_memory,
        frozenset(covered) if covered else None,
        {node: (part.efficiency, part.resident) for node, part in zip(last.nodes, last.parts, strict=False)},
    )


def from_load(seats: Sequence[Seat], loads: Mapping[str, float]) -> Figure:
    """The mean load for each busy CPU of the job's nodes, given in `loads` for the nodes where it is known."""
    known = {seat.node.name: seat.cpus.bit_count() for seat in seats if seat.cpus and seat.node.name in loads}
    if not known:
        return UNKNOWN
    mean = sum([loads[node] * cpus for node, cpus in known.items()]) / sum(known.values())
    return Figure("estimated", mean, covered=frozenset(known) if len(known) < len(seats) else None)


def total(values: Iterable[N | None]) -> N | None:
    """The sum of those that are known, if any is."""
    known = [value for value in values if value is not None]
    return sum(known[1:], known[0]) if known else None


def _all_steps(live: Mapping[str, Step], account: Account) -> dict[str, Step]:
    """A step that ended between the two commands is in both, and counts once."""
    steps = dict(account.finished)
    for name, step in live.items():
        if name not in steps or (step.cpu or 0) > (steps[name].cpu or 0):
            steps[name] = step
    return steps


def _lacks_steps(
    job: JobRecord, steps: Mapping[str, Step], account: Account | None, cluster: Cluster, wall: float
) -> bool:
    if any(step.cpu is None and name != "extern" for name, step in steps.items()):
        return True
    if not steps.keys() >= cluster.unread.get(job.id, {}).keys():
        return True
    if account is None:
        # Steps are numbered from 0, so a gap is one that has finished, and only sacct knows what that used.
        numbers = [int(name) for name in steps if name.isdecimal() and len(name) < 11]
        return max(numbers, default=-1) >= len(numbers)
    since_sstat = max((account.wall or wall) - wall, 0) + 2
    return any(age > since_sstat and name not in steps and name != "extern" for name, age in account.running.items())


def _coverage(
    job: JobRecord, seats: Sequence[Seat], steps: Mapping[str, Step], wall: float, cluster: Cluster, find: NodeFinder
) -> tuple[frozenset[str] | None, dict[str, tuple[float | None, int | None]] | None]:
    """The nodes that the steps speak for, and the use on each where no step that works spans several.

    Work that was started over ssh is in no step, so a node without a working step is not known to be idle.
    """
    cpus = {seat.node.name: seat.cpus.bit_count() for seat in seats}
    working = {name for name, step in steps.items() if (step.cpu or 0) > _TRACE * wall}
    if sum(step.cpu or 0 for name, step in steps.items() if name.isdecimal() and name not in working) > _TRACE * wall:
        working = {name for name, step in steps.items() if step.cpu and name != "extern"} | working
    telling = (working | {"batch"}) & steps.keys() if working else steps.keys() - {"extern"} or steps.keys()
    used: dict[str, float] = {}
    for name in telling:
        where = steps[name].nodes or (job.batch_host if name == "batch" else "")
        used[where] = used.get(where, 0) + (steps[name].cpu or 0)
    try:
        places = {
            where: [node.name for node in map(find, cluster.expand(where)) if node] or list(cpus) for where in used
        }
    except ValueError:
        return None, None
    covered = frozenset(node for nodes in places.values() for node in nodes if node in cpus)
    apart = wall > 0 and all(len(nodes) == 1 and cpus.get(nodes[0]) for nodes in places.values())
    by_node = (
        {places[where][0]: (cpu / wall / cpus[places[where][0]], None) for where, cpu in used.items()} if apart else {}
    )
    return covered if 0 < len(covered) < len(cpus) else None, dict(by_node)


def _peak(job: JobRecord, resident: int | None, live: Iterable[Step], finished: Iterable[Step]) -> int | None:
    """Slurm keeps only the largest task's peak. Taking it for every task errs upwards, so the request caps it."""
    peaks = [peak for peak in (total([step.peak for step in live]), *[step.peak for step in finished]) if peak]
    return max(min(max(peaks), job.memory or max(peaks)), resident or 0) if peaks else None
