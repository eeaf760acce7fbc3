"""The steps of a scene's jobs, as `sstat` and `sacct` would print them."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from mosaic.demo.hardware import Machine
from mosaic.demo.jobs import DAY, Batch, Job, Scene
from mosaic.hosts import short_name

_FIRST_STEP = 600
"""A job on several nodes sets itself up in a step of this length."""
_LAST_TASKS = 3
_SCRIPT = 4 << 20
"""The bytes of a batch script that only starts steps."""
_COUNTED_AS = {"file_cache": 0.998, "shared_pages": 1.5}
"""The part of its memory that such a job seems to use."""


class _Step(NamedTuple):
    name: str
    machines: tuple[Machine, ...]
    tasks: int
    begins: int
    """Like `ends`, an age of the job."""
    ends: int


def step_tables(scene: Scene) -> tuple[list[str], list[str]]:
    """Return the lines of sstat, which has the running steps, and of sacct, which has the CPU time of the others."""
    live = ["JobID|NTasks|Nodelist|TRESUsageInTot"]
    accounted = ["JobIDRaw|State|ElapsedRaw|NTasks|TotalCPU|NodeList|TRESUsageInTot"]
    for job in scene.jobs:
        if job.batch.habit.manner != "unmeasured":
            steps = _steps(job, scene.now - job.started)
            live += _live(job, steps[-1], scene)
            accounted += _accounted(job, steps)
    return live, accounted


def tasks_on_each(batch: Batch) -> int:
    """Return the tasks that each of the batch's jobs has on each of its nodes."""
    return batch.habit.tasks or batch.seat.cores


def clock(seconds: float) -> str:
    """Return a length of time as Slurm writes it."""
    days, rest = divmod(int(seconds), DAY)
    return f"{f'{days}-' if days else ''}{rest // 3600:02}:{rest // 60 % 60:02}:{rest % 60:02}"


def host_list(machines: Sequence[Machine]) -> str:
    """Return the list of machines that stand in a row. The last two digits of a name are its place in the rack."""
    if len(machines) == 1:
        return short_name(machines[0].name)
    names = (short_name(machine.name) for machine in machines)
    racks = ((rack, list(row)) for rack, row in groupby(names, lambda name: name[:-2]))
    return ",".join(f"{rack}[{row[0][-2:]}-{row[-1][-2:]}]" if row[1:] else row[0] for rack, row in racks)


def _steps(job: Job, age: int) -> list[_Step]:
    """Return the steps that have done the job's work. The last still runs."""
    tasks, machines = tasks_on_each(job.batch), job.machines + job.given_back
    if tasks == len(machines) == 1:
        return [_Step("batch", machines, 1, 0, age)]
    whole = tasks * len(machines)
    if len(machines) == 1 or age < _FIRST_STEP:
        return [_Step("0", machines, whole, 0, age)]
    turn = int(job.turns_at) if job.given_back else age
    steps = [_Step("0", machines, whole, 0, _FIRST_STEP), _Step("1", machines, whole, _FIRST_STEP, turn)]
    return [*steps, _Step("2", job.machines, tasks, turn, age)] if job.given_back else steps


def _cpu(job: Job, step: _Step) -> float:
    return (job.cpu(step.ends) - job.cpu(step.begins)) * len(step.machines) / len(job.machines)


def _live(job: Job, step: _Step, scene: Scene) -> Iterator[str]:
    number, habit, model = job.batch.number + job.task, job.batch.habit, job.machines[0].model
    if step.name != "batch":
        yield f"{number}.batch|1|{host_list(job.machines[:1])}|{_usage(0, _SCRIPT, scene)}"
    # sstat adds up only the tasks that still run.
    tasks = _LAST_TASKS if habit.manner == "ended_tasks" and job.turned(scene.now) else step.tasks
    kib = job.seat.memory * 1024 * _COUNTED_AS[habit.manner] if habit.manner in _COUNTED_AS else job.resident
    memory = int(kib) * 1024 * len(job.machines) * tasks // step.tasks
    gres = ""
    if model.gpu_offer == "mig":
        gres = "gres/gpumem=0,gres/gpuutil=0,"
    elif habit.gpus:
        held = int(model.gpu_memory * 2**30 * (0.05 + 0.85 * job.gpu_use)) * habit.gpus
        gres = f"gres/gpumem={held},gres/gpuutil={round(100 * job.gpu_use * habit.gpus)},"
    usage = _usage(_cpu(job, step) * tasks / step.tasks, memory, scene, gres)
    yield f"{number}.{step.name}|{tasks}|{host_list(job.machines)}|{usage}"


def _usage(cpu: float, memory: int, scene: Scene, gres: str = "") -> str:
    virtual = 0 if scene.accounting == "cgroup" else memory * 5 // 4
    return f"cpu={clock(cpu)},energy=0,{gres}mem={memory},pages=0,vmem={virtual}"


def _accounted(job: Job, steps: list[_Step]) -> Iterator[str]:
    """A job that was resized has a row for each size, and its batch step stays under the first."""
    number, (*ended, last) = job.batch.number + job.task, steps
    state, seconds = ("RESIZING", last.begins) if job.given_back else ("RUNNING", last.ends)
    total = clock(sum(_cpu(job, step) for step in ended))
    yield f"{number}|{state}|{seconds}||{total}|{host_list(steps[0].machines)}|"
    yield f"{number}.batch|{state}|{seconds}|1|00:00:00|{host_list(job.machines[:1])}|"
    for step in ended:
        cpu, nodes = clock(_cpu(job, step)), host_list(step.machines)
        yield f"{number}.{step.name}|COMPLETED|{step.ends - step.begins}|{step.tasks}|{cpu}|{nodes}|cpu={cpu}"
    if last.name != "batch":
        seconds, nodes = last.ends - last.begins, host_list(last.machines)
        if job.given_back:
            yield f"{number}|RUNNING|{seconds}||00:00:00|{nodes}|"
        yield f"{number}.{last.name}|RUNNING|{seconds}|{last.tasks}|00:00:00|{nodes}|"
