"""What Slurm's figures prove. That depends on its release, its plug-ins and the kind of GPU."""

import re
from collections.abc import Sequence

from mosaic.model import Caveat

from ._records import Config, JobRecord, Step
from ._seats import Seat
from ._values import Release

FILE_CACHE = Caveat("memory", "upper_bound", "it includes the file cache, which the kernel drops when memory is short")
SHARED_PAGES = Caveat("memory", "upper_bound", "pages that processes share are counted once for each")
ENDED_TASKS = Caveat("cpu", "unknown", "some tasks have ended, and their CPU time is told only when their step ends")
RESIZED = Caveat("cpu", "unknown", "the job was resized, and a step's CPU time is of both sizes")
SINCE_RESIZE = Caveat("cpu", "part", "it covers the time since the job was resized")
NO_STEP = Caveat(
    "cpu", "part", "no step is running and its nodes show no other work; past work over ssh is not counted"
)
GPU_INSTANT = Caveat("gpu", "sample", "it is the use at the last reading")
GPU_MEAN = Caveat("gpu", "sample", "it is the mean of the latest readings, not of the whole run")
GPU_PART = Caveat("gpu", "part", "its other GPUs were not measured")
GPU_SLICE = Caveat("gpu", "unknown", "the driver does not tell the use of a MIG slice")
GPU_LAST_ONLY = Caveat("gpu", "unknown", "this release of Slurm counts only the last GPU of a node")
GPU_SHARED = Caveat("gpu", "unknown", "it has a share of a GPU, whose use says little about the job")

_SLICE = re.compile(r"\dg[._-]\d+gb", re.IGNORECASE)
_FAR_ABOVE = 1.05


def of_memory(job: JobRecord, seats: Sequence[Seat], now: Step, config: Config) -> Caveat | None:
    """Return why sstat's memory is only an upper bound, if it is. Without the configuration, the figures give signs."""
    if not now.resident:
        return None
    if config.gatherer == "linux":
        # With OverMemoryKill this very figure is what gets a job killed.
        return None if config.gatherer_options & {"usepss", "noshared", "overmemorykill"} else SHARED_PAGES
    if config.gatherer == "cgroup":
        return FILE_CACHE if _counts_cache(config, _release(seats, config), now) else None
    if now.virtual == 0:
        return FILE_CACHE
    return SHARED_PAGES if job.memory and now.resident > _FAR_ABOVE * job.memory else None


def _counts_cache(config: Config, release: Release, now: Step) -> bool:
    """cgroup/v2 does from 23.11. It then has no virtual size, but for the first updates of that release."""
    if "no_file_cache" in config.gatherer_options and not () < release < (25, 11, 1):
        return False
    if config.cgroups == "v1" or () < release < (23, 11):
        return False
    return config.cgroups == "v2" or not now.virtual or release[:2] == (23, 11)


def of_gpus(job: JobRecord, seats: Sequence[Seat], config: Config) -> Caveat | None:
    """Return why sstat's `gres/gpuutil` says nothing about a job, if it does not."""
    if holds_slice(job, seats):
        return GPU_SLICE
    if (23, 11) <= _release(seats, config) < (24, 5, 1):
        # Where nothing hides the node's other GPUs from a job, the last one may not be the job's at all.
        seen = [sum(item.number for item in seat.node.gres if item.whole) for seat in seats if config.open_devices]
        if job.gpus > len(seats) or max([*seen, *(seat.gpu_count for seat in seats)], default=0) > 1:
            return GPU_LAST_ONLY
    return None


def holds_slice(job: JobRecord, seats: Sequence[Seat]) -> bool:
    """Whether a job holds a MIG slice. Where its GPUs' type is not told, it may if its nodes have any."""
    held = [item.model for seat in seats for item in seat.share.gres if item.whole and item.model]
    if not held:
        held = [job.gpu_model] if job.gpu_model else [item.model for seat in seats for item in seat.node.gres]
    return any(map(is_slice, held))


def is_slice(model: str) -> bool:
    """Whether a type of GPU is a MIG profile, such as a100_3g.20gb."""
    return _SLICE.search(model) is not None


def _release(seats: Sequence[Seat], config: Config) -> Release:
    """The figures come from slurmd, which may be older than the controller."""
    return (seats[0].node.release if seats else ()) or config.release
