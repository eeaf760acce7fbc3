"""The most memory that each job's run has been seen to use, which a scheduler may forget or never tell."""

from collections.abc import Sequence
from itertools import compress
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from msgspec import structs

from mosaic.analysis._sampling import tracked_members
from mosaic.analysis.columns import Floats, Ints
from mosaic.model import NO_JOB, Gpu, Job, Node

PEAKS = {"resident_peak": "resident", "virtual_peak": "virtual", "gpu_memory_peak": "gpu_memory"}
"""Each field of a job that holds a peak, and the one that holds its present value."""

_NEW = Job("", "", "running", 0)


class Peaks(NamedTuple):
    """Those of one snapshot."""

    of_jobs: dict[str, Floats]
    with_members: dict[int, Job]
    """By index, the jobs whose members have peaks of their own."""
    devices: dict[str, tuple[Gpu, ...]]
    """By node."""

    def jobs(self, jobs: Sequence[Job], figures: dict[str, Floats], before: Ints, window: float) -> tuple[Job, ...]:
        """Return later jobs with their peaks so far. `before` has each one's index in this snapshot, or -1."""
        result = list(jobs)
        for peak, present in PEAKS.items():
            told = figures[peak]
            highest = np.fmax(np.fmax(told, figures[present]), np.append(self.of_jobs[peak], np.nan)[before])
            rows = np.flatnonzero(np.isfinite(highest) & (highest != told))
            for row, value in zip(rows.tolist(), highest[rows].tolist(), strict=True):
                result[row] = structs.replace(result[row], **{peak: int(value)})
        for row, job in compress(enumerate(result), map(attrgetter("members"), jobs)):
            old = self.with_members.get(int(before[row]), _NEW)
            result[row] = structs.replace(job, members=tracked_members(job, old, window))
        return tuple(result)

    def nodes(self, nodes: Sequence[Node], before: Ints) -> tuple[Node, ...]:
        """Return later nodes with the peak of each GPU under its present job."""

        def tracked(gpu: Gpu, olds: tuple[Gpu, ...]) -> Gpu:
            if not 0 <= gpu.job < len(before):
                return gpu
            same_run = olds and olds[0].job == before[gpu.job] != NO_JOB
            seen = (gpu.memory_peak, gpu.memory_used, olds[0].memory_peak if same_run else None)
            return structs.replace(gpu, memory_peak=max((each for each in seen if each is not None), default=None))

        def with_peaks(node: Node) -> Node:
            olds = self.devices.get(node.name, ())
            return structs.replace(node, gpus=tuple(tracked(gpu, olds[n : n + 1]) for n, gpu in enumerate(node.gpus)))

        return tuple(with_peaks(node) if node.gpus else node for node in nodes)
