"""A job's use from its steps: the live ones of sstat plus the finished ones of sacct."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import reduce

from ._figures import UNKNOWN, Figure, NodeUse, cores_covered, efficiency, of_job, total
from ._records import Account, Cluster, JobRecord, Step
from ._seats import NodeFinder, Seat

_TRACE = 0.01
"""The share of one CPU below which a step is only waiting."""


def from_steps(
    job: JobRecord, seats: Sequence[Seat], cluster: Cluster, find: NodeFinder, delay: float
) -> Figure | None:
    """None if sstat gave nothing, and UNKNOWN if it gave only part. `delay` holds for steps that have none noted."""
    if not (live := of_job(cluster.live, job)) or job.wall is None:
        return None
    account = of_job(cluster.accounts, job)
    finished = account.finished if account else {}
    steps = _all_steps(live, finished) if finished else live
    now = _together(live.values())
    wall = job.wall + (0 if job.state == "suspended" else delay if now.delay is None else now.delay)
    cpu = total([step.cpu for step in steps.values()]) if finished else now.cpu
    if cpu is None or _is_elsewhere(live.get("batch"), job):
        return UNKNOWN
    if _lacks_steps(steps, account, cluster.unread.get(job.id, ()), wall):
        return UNKNOWN
    covered, by_node = _coverage(job, seats, steps, wall, cluster, find) if len(seats) > 1 else (None, None)
    if (ratio := efficiency(cpu, wall, cores_covered(job, seats, covered), seats)) is None:
        return UNKNOWN
    return Figure(
        "measured",
        ratio,
        cpu,
        wall,
        now.resident,
        _peak(job, now, finished.values()),
        now.virtual,
        now.virtual_peak,
        min(now.gpu_percent / 100 / job.gpus, 1) if job.gpus and now.gpu_percent is not None else None,
        now.gpu_memory if job.gpus else None,
        covered,
        by_node,
    )


def _together(steps: Iterable[Step]) -> Step:
    """Steps that run side by side, as one. A step without CPU time has no other figure to trust."""
    return reduce(_add, [step for step in steps if step.cpu is not None] or [Step(None)])


def _add(a: Step, b: Step) -> Step:
    return Step(
        total((a.cpu, b.cpu)),
        resident=total((a.resident, b.resident)),
        peak=total((a.peak, b.peak)),
        virtual=total((a.virtual, b.virtual)),
        virtual_peak=total((a.virtual_peak, b.virtual_peak)),
        gpu_percent=total((a.gpu_percent, b.gpu_percent)),
        gpu_memory=total((a.gpu_memory, b.gpu_memory)),
        delay=a.delay if b.delay is None else max(a.delay or 0, b.delay),
    )


def _is_elsewhere(batch: Step | None, job: JobRecord) -> bool:
    """Whether sstat, just now, found a job of this id on another node: it was requeued, or is another cluster's."""
    return bool(batch and batch.delay is not None and batch.nodes and job.batch_host not in ("", batch.nodes))


def _all_steps(live: Mapping[str, Step], finished: Mapping[str, Step]) -> dict[str, Step]:
    """A step that ended between the two commands is in both, and counts once."""
    steps = dict(finished)
    for name, step in live.items():
        if name not in steps or (step.cpu or 0) > (steps[name].cpu or 0):
            steps[name] = step
    return steps


def _lacks_steps(steps: Mapping[str, Step], account: Account | None, unread: Collection[str], wall: float) -> bool:
    """The extern step only holds logins over ssh, and its counter is often unset."""
    missing = [name for name, step in steps.items() if step.cpu is None]
    missing += [name for name in unread if name not in steps]
    if account is None:
        # Steps are numbered from 0, so a gap is one that has finished, and only sacct knows what that used.
        numbers = [int(name) for name in steps if name.isdecimal()]
        if numbers and max(numbers) >= len(numbers):
            return True
    else:
        since_sstat = max((account.wall or wall) - wall, 0) + 2
        missing += [name for name, age in account.running.items() if name not in steps and age > since_sstat]
    return bool(missing) and set(missing) != {"extern"}


def _coverage(
    job: JobRecord, seats: Sequence[Seat], steps: Mapping[str, Step], wall: float, cluster: Cluster, find: NodeFinder
) -> tuple[frozenset[str] | None, NodeUse | None]:
    """The nodes that the steps speak for, if not all, and the use on each where no working step spans several."""
    cpus = {seat.node.name: seat.cpus.bit_count() for seat in seats}
    used: dict[str, float] = {}
    for name in _telling(steps, wall):
        hostlist = steps[name].nodes or (job.batch_host if name == "batch" else "")
        used[hostlist] = used.get(hostlist, 0) + (steps[name].cpu or 0)
    try:
        places = [([node.name for node in map(find, cluster.expand(each)) if node], cpu) for each, cpu in used.items()]
    except ValueError:
        return None, None
    covered = frozenset(node for nodes, _ in places for node in nodes or cpus if node in cpus)
    apart = wall > 0 and all(len(nodes) == 1 and cpus.get(nodes[0]) for nodes, _ in places)
    by_node: NodeUse | None = (
        {nodes[0]: (cpu / wall / cpus[nodes[0]], None) for nodes, cpu in places} if apart else None
    )
    return covered if 0 < len(covered) < len(cpus) else None, by_node


def _telling(steps: Mapping[str, Step], wall: float) -> list[str]:
    """Work that a script starts over ssh is in no step, so beside a working script an idle step proves nothing."""
    trace = _TRACE * wall
    numbered = [name for name in steps if name.isdecimal()]
    working = [name for name, step in steps.items() if name not in ("batch", "extern") and step.cpu]
    if sum(steps[name].cpu or 0 for name in working) <= trace:
        working = [] if "batch" in steps and (steps["batch"].cpu or 0) > trace else numbered
    working += ["batch"] * ("batch" in steps)
    if "extern" in steps and (not working or (steps["extern"].cpu or 0) > trace):
        working.append("extern")
    return working


def _peak(job: JobRecord, now: Step, finished: Iterable[Step]) -> int | None:
    """Slurm keeps only the largest task's peak. Taking it for every task errs upwards, so the request caps it."""
    peak = max([step.peak or 0 for step in (now, *finished)])
    return max(min(peak, job.memory or peak), now.resident or 0) if peak else None
