"""What an attempt used, which only its steps tell, and what those figures prove."""

import re
from collections.abc import Sequence
from itertools import pairwise

from msgspec import Struct

from mosaic.model import Caveat

from .._proofs import FILE_CACHE, GPU_SLICE, SHARED_PAGES
from .._values import count, size
from .columns import Row
from .requests import Held
from .times import moment, seconds

STEPS_LOST = Caveat("cpu", "lower_bound", "some of its steps did not report")
KILLED = Caveat("cpu", "lower_bound", "what a killed step used since the last poll can be lost")
FIRST_NODE_CPU = Caveat("cpu", "lower_bound", "it had no step on its other nodes, and work over ssh is not counted")
FIRST_NODE_MEMORY = Caveat("memory", "lower_bound", "it is of its first node, as it had no step on the others")
ONE_TASK = Caveat("memory", "lower_bound", "it is the peak of its largest task")
ONE_STEP = Caveat("memory", "lower_bound", "it is the peak of the largest of its steps, which ran side by side")
FEW_POLLS = Caveat("memory", "lower_bound", "the job was too short to be polled more than once or twice")
GPU_PEAK = Caveat("gpu", "upper_bound", "it is the highest reading")

_POLL = 30
"""Slurm's default, in seconds."""
_LONGEST = 1e13
"""CPU seconds beyond any job: an unset counter prints as 213503982334 days."""
_FAR_ABOVE = 1.05
_CPU = re.compile(r"cpu=([\d:.-]+)(?:,|$)")
_MEMORY = re.compile(r",mem=([\d.]+)([KMGTP]?)(?:,|$)")
_BYTES = {unit: 1024**power for power, unit in enumerate(("", *"KMGTP"))}
_GPU = re.compile(r"gres/gpuutil=(\d+)(?:,|$)")
_IDLE_STEP = re.compile(r"\.(?:ex|in)")
"""The steps extern and interactive, which may use nothing at all."""


class Usage(Struct, frozen=True, gc=False):
    cpu: float | None = None
    memory: int | None = None
    gpu: float | None = None
    caveats: tuple[Caveat, ...] = ()


def usage(job: Row, steps: Sequence[Row], held: Held, wall: float) -> Usage:
    """Return the sum of the steps' CPU time and the largest of their memory peaks. Raises ValueError."""
    cpu, peak, silent, killed = 0.0, 0, 0, False
    largest = job
    tasks = []
    for step in steps:
        used, polled = _cpu(step), step.usage and _CPU.match(step.usage)
        if polled:
            # A killed step can lose its children's time, and some sites of 25.05 get no TotalCPU at all.
            last_poll = seconds(polled[1]) or 0
            used = last_poll if used < last_poll < _LONGEST else used
        elif not used and not _IDLE_STEP.search(step.label):
            silent += 1
        cpu += used
        if (memory := _memory(step)) > peak:
            peak, largest = memory, step
        killed = killed or step.state.startswith("CANCELLED")
        if step.label[-1].isdecimal():
            tasks.append(step)
    if len(steps) != 1:
        cpu = max(cpu, _cpu(job))
    known = cpu > 0 or (not silent and any("cpu=" in step.usage for step in steps))
    first_node_only = held.nodes > 1 and bool(steps) and not tasks
    caveats: tuple[Caveat, ...] = ()
    if known and first_node_only:
        caveats = (FIRST_NODE_CPU,)
    elif known and (silent or (tasks and _has_gaps(tasks))):
        caveats = (STEPS_LOST,)
    elif known and killed and wall < 10 * _POLL:
        caveats = (KILLED,)
    side_by_side = len(tasks) > 1 and _overlap(tasks)
    if peak and (doubt := _of_memory(largest, peak, held, wall, first_node_only, side_by_side)):
        caveats += (doubt,)
    gpu = None
    if held.gpus and held.slices:
        caveats += (GPU_SLICE,)
    elif held.gpus and not (first_node_only or side_by_side or silent) and (gpu := _gpu(steps, held)) is not None:
        caveats += (GPU_PEAK,)
    return Usage(int(cpu * 1000 + 0.5) / 1000 if known else None, peak or None, gpu, caveats)


def _cpu(row: Row) -> float:
    used = seconds(row.total_cpu) if row.total_cpu else (seconds(row.user_cpu) or 0) + (seconds(row.system_cpu) or 0)
    return used if used and used < _LONGEST else 0


def _memory(step: Row) -> int:
    """MaxRSS is of the largest task, and the TRES are the sum over tasks."""
    if total := _MEMORY.search(f",{step.usage}"):
        memory = int(float(total[1]) * _BYTES[total[2]])
        return memory if memory < 1 << 60 else 0
    return (size(step.max_rss) or 0) * (count(step.tasks) or 1) if step.max_rss[-1:] not in "+" else 0


def _of_memory(
    step: Row, peak: int, held: Held, wall: float, first_node_only: bool, side_by_side: bool
) -> Caveat | None:
    if first_node_only or side_by_side:
        return FIRST_NODE_MEMORY if first_node_only else ONE_STEP
    if step.label[-1].isdecimal() and held.cores > 1 and not step.tasks and "mem=" not in step.usage:
        return ONE_TASK
    if wall < 2 * _POLL:
        return FEW_POLLS
    if step.usage.endswith("vmem=0"):
        return FILE_CACHE
    return SHARED_PAGES if held.memory and peak > _FAR_ABOVE * held.memory and step.state == "COMPLETED" else None


def _gpu(steps: Sequence[Row], held: Held) -> float | None:
    """Slurm sums the percentages of a step's GPUs."""
    readings = [int(found[1]) for step in steps if (found := _GPU.search(step.usage))]
    return min(max(readings) / 100 / held.gpus, 1) if readings else None


def _has_gaps(steps: Sequence[Row]) -> bool:
    """Steps are numbered from 0, and sacct leaves out those that ended before its -S."""
    last = steps[-1].label.rpartition(".")[2]
    return last.isdecimal() and int(last) >= len(steps)


def _overlap(steps: Sequence[Row]) -> bool:
    spans = sorted((moment(step.start) or 0, moment(step.end) or 0) for step in steps)
    return any(later[0] < earlier[1] - 1 for earlier, later in pairwise(spans))
