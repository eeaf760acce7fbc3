"""A node's GPUs, device by device."""

from itertools import islice

from mosaic import limits
from mosaic.model import NO_JOB, Gpu, Job, Run, State

from ._ads import MIB, JobAd, Slot


class Devices:
    def __init__(self) -> None:
        self._by_id: dict[str, Gpu] = {}
        self._free: list[str] = []

    def offer(self, slot: Slot, state: State, divisible: bool) -> None:
        """Enter a slot's devices as free. A partitionable slot names all that it has, the busy ones too."""
        count = max(slot.total_slot_gpus, slot.gpus) if divisible else slot.gpus
        self._free = _ids(slot) or [f"{slot.name} {number}" for number in range(count)]
        for device in self._free:
            self._by_id.setdefault(device, Gpu(state, model(slot), memory=_memory(slot)))

    def assign(self, slot: Slot, run: Run, job: Job | None) -> None:
        """Give a slot's devices the state and the job of its cores."""
        devices = _ids(slot) or [self._free.pop(0) for _ in self._free[: slot.gpus]]
        use, peak = (job.gpu_use, job.gpu_memory_peak) if job else (None, None)
        for device in devices:
            known = self._by_id.get(device, Gpu("idle"))
            # A device that is offered several times over stays with the first job on it.
            if known.job == NO_JOB:
                self._by_id[device] = Gpu(
                    run.state,
                    model(slot) or known.model,
                    run.job,
                    use,
                    _memory(slot) or known.memory,
                    memory_peak=peak if len(devices) == 1 else None,
                )

    def all(self) -> tuple[Gpu, ...]:
        return tuple(islice(self._by_id.values(), limits.NODE_GPUS))


def count(slot: Slot) -> int:
    return slot.gpus or len(_ids(slot))


def model(slot: Slot) -> str:
    return slot.gpu_model or slot.cuda_model


def usage(slot: Slot, ad: JobAd) -> tuple[float | None, int | None]:
    """The mean use of a slot's devices, and the peak memory of the fullest. HTCondor keeps neither by device."""
    total, peak = slot.gpus_average_usage, slot.gpus_memory_usage
    # After a restart the job's own figures may be those of the earlier run.
    if max(ad.num_job_starts, ad.num_shadow_starts) <= 1:
        total = next((each for each in (total, ad.gpus_average_usage, ad.gpus_usage) if each is not None), None)
        peak = ad.gpus_memory_usage if peak is None else peak
    use = None if total is None else total / max(count(slot), 1)
    return None if use is None or use > 1.1 else min(use, 1.0), None if peak is None else int(peak * MIB)


def _ids(slot: Slot) -> list[str]:
    return list(dict.fromkeys(slot.assigned_gpus.replace(",", " ").split()))[: limits.NODE_GPUS]


def _memory(slot: Slot) -> int | None:
    return slot.gpu_memory * MIB if slot.gpu_memory else None
