"""A job's use from its steps: the live ones of sstat plus the finished ones of sacct."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import reduce

from msgspec.structs import replace

from . import _proofs
from ._figures import UNKNOWN, Figure, NodeUse, cores_covered, efficiency, of_job, plus, total
from ._records import Account, Cluster, JobRecord, Step
from ._seats import NodeFinder, Seat

_TRACE = 0.01
"""The share of one CPU below which a step is only waiting."""
_NEGLIGIBLE = 0.05


def from_steps(
    job: JobRecord, seats: Sequence[Seat], cluster: Cluster, find: NodeFinder, delay: float
) -> Figure | None:
    """None if sstat gave nothing, and an unknown figure if it gave only part.

    `delay` holds for steps that have none noted.
    """
    if not (live := of_job(cluster.steps.live, job)) or job.wall is None:
        return None
    account = of_job(cluster.steps.accounts, job)
    finished = account.finished if account else {}
    steps = _all_steps(live, finished) if finished else live
    now = _together(live.values())
    wall = job.wall + (0 if job.state == "suspended" else delay if now.delay is None else now.delay)
    cpu = total([step.cpu for step in steps.values()]) if finished else now.cpu
    if cpu is None or _is_elsewhere(live.get("batch"), job):
        return UNKNOWN
    if _lacks_steps(steps, account, cluster.steps.unread.get(job.id, ()), wall):
        return UNKNOWN
    if account and account.tasks and _lacks_tasks(live, account):
        return Figure(caveats=(_proofs.ENDED_TASKS,))
    seconds = _since_resize(job, steps, account, wall) if job.resized else wall
    if seconds is None:
        return Figure(caveats=(_proofs.RESIZED,))
    covered, by_node = _coverage(job, seats, steps, seconds, cluster, find) if len(seats) > 1 else (None, None)
    if (ratio := efficiency(cpu, seconds, cores_covered(job, seats, covered), seats)) is None:
        return UNKNOWN
    bound = _proofs.of_memory(job, seats, now, cluster.config)
    figure = Figure(
        "measured",
        ratio,
        cpu,
        wall,
        now.resident,
        _peak(job, now, live.get("batch"), finished.values()),
        now.virtual or None,
        now.virtual_peak or None,
        covered=covered,
        by_node=by_node,
        caveats=(bound,) if bound else (),
    )
    if job.resized:
        figure = replace(figure, seconds_measured=seconds, caveats=(*figure.caveats, _proofs.SINCE_RESIZE))
    if now.gpu_percent is None and now.gpu_memory is None:
        return figure
    nodes = _coverage(job, seats, live, wall, cluster, find)[0] if len(seats) > 1 else None
    return _with_gpus(figure, job, seats, now, nodes, cluster)


def _with_gpus(
    figure: Figure, job: JobRecord, seats: Sequence[Seat], now: Step, nodes: frozenset[str] | None, cluster: Cluster
) -> Figure:
    """Add the use of the GPUs on `nodes`, which are those of the live steps if that is not all."""
    held = sum([seat.gpu_count for seat in seats])
    gpus = held or job.gpus
    if gpus and (unknown := _proofs.of_gpus(job, seats, cluster.config)):
        memory = now.gpu_memory or None if unknown is _proofs.GPU_SLICE else None
        return replace(figure, gpu_memory=memory, caveats=(*figure.caveats, unknown))
    if nodes:
        gpus = (
            sum(seat.gpu_count for seat in seats if seat.node.name in nodes)
            if held
            else gpus * len(nodes) // len(seats)
        )
    if not gpus:
        return figure
    return replace(
        figure,
        gpu_use=None if now.gpu_percent is None else min(now.gpu_percent / 100 / gpus, 1),
        gpu_memory=now.gpu_memory,
        gpus_measured=gpus if nodes else None,
        gpu_nodes=nodes,
        caveats=(*figure.caveats, _proofs.GPU_INSTANT, *([_proofs.GPU_PART] if nodes else [])),
    )


def _lacks_tasks(live: Mapping[str, Step], account: Account) -> bool:
    """sstat sums only the tasks that still run, and sacct has no CPU time for a step until its last one ends."""
    return any((live[name].tasks or tasks) < tasks for name, tasks in account.tasks.items() if name in live)


def _since_resize(job: JobRecord, steps: Mapping[str, Step], account: Account | None, wall: float) -> float | None:
    """Return for how long a job has had its present size; None unless the steps' CPU time is of that time alone."""
    if account is None or job.resized is None or job.zero is None or not steps.keys() >= {*account.across_resize}:
        return None
    seconds = min(job.zero + wall - job.resized, wall)
    older = (step for name, step in steps.items() if name not in account.running and name not in account.finished)
    return seconds if sum(step.cpu or 0 for step in older) <= _NEGLIGIBLE * seconds * job.cpus else None


def _together(steps: Iterable[Step]) -> Step:
    """Steps that run side by side, as one. A step without CPU time has no other figure to trust."""
    return reduce(_add, [step for step in steps if step.cpu is not None] or [Step(None)])


def _add(a: Step, b: Step) -> Step:
    return Step(
        plus(a.cpu, b.cpu),
        "",
        plus(a.resident, b.resident),
        plus(a.peak, b.peak),
        plus(a.virtual, b.virtual),
        plus(a.virtual_peak, b.virtual_peak),
        plus(a.gpu_percent, b.gpu_percent),
        plus(a.gpu_memory, b.gpu_memory),
        a.delay if b.delay is None else max(a.delay or 0, b.delay),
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
    for name, step in steps.items():
        if step.cpu is None and name != "extern":
            return True
    if unread and any(name not in steps and name != "extern" for name in unread):
        return True
    if account is None:
        # Steps are numbered from 0, so a gap is one that has finished, and only sacct knows what that used.
        numbers = [int(name) for name in steps if name.isdecimal()]
        return bool(numbers) and max(numbers) >= len(numbers)
    if account.running.keys() <= steps.keys():
        return False
    since_sstat = max((account.wall or wall) - wall, 0) + 2
    return any(name not in steps and name != "extern" and age > since_sstat for name, age in account.running.items())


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


def _peak(job: JobRecord, now: Step, batch: Step | None, finished: Iterable[Step]) -> int | None:
    """Slurm keeps only the largest task's peak. Taking it for every task errs upwards, so the request caps it."""
    peak = now.peak or 0
    for step in finished:
        peak = max(peak, step.peak or 0)
    if job.min_nodes > 1 and batch and batch.peak and _NEGLIGIBLE * peak < batch.peak < peak:
        # What is asked for each node must also hold the script, which is on the first alone.
        peak += batch.peak * (job.min_nodes - 1)
    return max(min(peak, job.memory or peak), now.resident or 0) if peak else None
