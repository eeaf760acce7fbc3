"""A node's GPUs, device by device. A startd may offer one device several times over, as shares."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import islice

from msgspec import structs

from mosaic import limits
from mosaic.model import HELD, NO_JOB, Caveat, Gpu, Job, Run, State

from ._ads import MIB, JobAd, Slot

SHARED = Caveat("gpu", "upper_bound", "it is the use of the whole device, which other jobs may share")
_AT_WORK = 0.05


class Devices:
    def __init__(self, shares: Mapping[str, int]) -> None:
        self._shares = shares
        self._by_id: dict[str, Gpu] = {}
        self._free: list[str] = []
        self._taken: list[str] = []
        self.offline: list[str] = []
        """The devices that the site has taken out."""

    def offer(self, slot: Slot, state: State, divisible: bool) -> None:
        """Enter a slot's devices as free. A partitionable slot names all that it has, the busy and offline ones too."""
        count = max(slot.total_slot_gpus, slot.gpus) if divisible else slot.gpus
        self._free = _ids(slot.assigned_gpus) or [f"{slot.name} {number}" for number in range(count)]
        offline = set(_ids(slot.offline_gpus))
        for device in self._free:
            self._by_id.setdefault(device, Gpu(state, _model(slot), memory=_memory(slot)))
            if device in offline and device not in self.offline:
                self.offline.append(device)
        if state != "idle":
            self._taken += self._free

    def assign(self, slot: Slot, run: Run, job: Job | None) -> None:
        """Give a slot's devices the state and the job of its cores."""
        devices = _ids(slot.assigned_gpus) or [self._free.pop(0) for _ in self._free[: slot.gpus]]
        if run.state != "idle":
            self._taken += devices
        if job and not job.gpus:
            run, job = Run("claimed", 0), None
        use, peak = (job.gpu_use, job.gpu_memory_peak) if job else (None, None)
        for device in devices:
            known = self._by_id.get(device, Gpu("idle"))
            # A shared device stays with the first job on it.
            if known.job == NO_JOB and (job or known.state not in HELD):
                self._by_id[device] = Gpu(
                    run.state,
                    _model(slot) or known.model,
                    run.job,
                    use,
                    _memory(slot) or known.memory,
                    memory_peak=peak if len(set(devices)) == 1 else None,
                    mean=use is not None and len(set(devices)) > 1,
                )

    def all(self) -> tuple[Gpu, ...]:
        if not self._by_id:
            return ()
        for device in self.offline:
            if (gpu := self._by_id[device]).state in ("idle", "owner"):
                self._by_id[device] = structs.replace(gpu, state="offline")
        for device, shares in self._shares.items():
            if device in self._by_id:
                free = 0 if device in self.offline else max(shares - self._taken.count(device), 0)
                self._by_id[device] = structs.replace(self._by_id[device], shares=shares, shares_free=free)
        return tuple(islice(self._by_id.values(), limits.NODE_GPUS))


def shares_offered(slots: Iterable[Slot]) -> dict[str, int]:
    """Return how often these static and partitionable slots offer each device that they offer more than once."""
    ids = [device for slot in slots if slot.assigned_gpus for device in _ids(slot.assigned_gpus)]
    if len(ids) == len(set(ids)):
        return {}
    return {device: shares for device, shares in Counter(ids).items() if shares > 1}


def with_gpus(job: Job, slot: Slot, ad: JobAd, shares: Mapping[str, int]) -> tuple[Job, Caveat | None]:
    """Return the job with its slot's GPUs, and what their use proves. HTCondor keeps no figure by device."""
    total, peak = slot.gpus_average_usage, slot.gpus_memory_usage
    # After a restart the job's own figures may be those of the earlier run.
    if max(ad.num_job_starts, ad.num_shadow_starts) <= 1:
        total = next((each for each in (total, ad.gpus_average_usage, ad.gpus_usage) if each is not None), None)
        peak = ad.gpus_memory_usage if peak is None else peak
    if slot.slot_type == "Static" and ad.request_cpus and not ad.request_gpus and (total or 0) < _AT_WORK:
        return job, None  # they came with the slot, unasked
    ids = _ids(slot.assigned_gpus)
    # The monitor reports a device once, however many of its shares the slot has.
    devices = len(set(ids)) or slot.gpus or 1
    use = None if total is None or total / devices > 1.1 else min(total / devices, 1.0)
    share = None
    if ids and (shares or devices < len(ids)):
        share = sum(held / max(shares.get(device, 1), held) for device, held in Counter(ids).items())
    job = structs.replace(
        job,
        gpus=slot.gpus or len(ids),
        gpu_use=use,
        gpu_memory_peak=None if peak is None else int(peak * MIB),
        gpu_model=_model(slot),
        gpu_share=share,
    )
    return job, SHARED if use is not None and share is not None and share < devices else None


def _model(slot: Slot) -> str:
    return slot.gpu_model or slot.cuda_model


def _ids(listed: str) -> list[str]:
    """Return a device's id once for each of its shares."""
    return listed.replace(",", " ").split()[: limits.NODE_GPUS]


def _memory(slot: Slot) -> int | None:
    return slot.gpu_memory * MIB if slot.gpu_memory else None
