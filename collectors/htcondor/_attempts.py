"""From a schedd's history to the ledger's records. An ad holds the sums of all its job's runs."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from sys import intern

from msgspec import structs

from mosaic.collector import Attempt, Document, EndedJobs
from mosaic.model import Ask, Caveat, Request

from ._ads import KIB, MIB, PARALLEL
from ._history import EndedAd, History, end_of, has_finished
from ._jobs import WITHOUT_SLOTS, batch_of, group_of
from ._log import HistoryLog
from ._outcomes import ending
from ._requests import TIME_OPTIONS, Shape, request, retry_ceiling

_PART = 200_000
_BRIEF = 20
"""Core-seconds. User and system time are each cut to whole seconds, which is a tenth of this."""
_POLLED = 60
"""Seconds. The starter looks at a job's memory every 15, so it may never see the peak of a shorter run."""

_NO_CPU = Caveat("cpu", "unknown", "HTCondor does not add up the CPU time of a parallel job's slots")
_NO_MEMORY = Caveat("memory", "unknown", "HTCondor does not add up the memory of a parallel job's slots")
_LAST_RUN = Caveat("cpu", "unknown", "its ad has the CPU time of only the last of its runs")
_WHOLE_SECONDS = Caveat("cpu", "lower_bound", "HTCondor counts only whole seconds")
_SUSPENDED = Caveat("cpu", "lower_bound", "its run time includes the time that it was suspended")
_LOST = Caveat("cpu", "lower_bound", "its run time includes the wait for a machine that was lost")
_UNSEEN_PEAK = Caveat("memory", "lower_bound", "its run was too short for HTCondor to be sure of seeing its peak")
_CUT_PEAK = Caveat("memory", "lower_bound", "it was stopped before it had all that it wanted")


def parse_ended(documents: Sequence[Document]) -> Iterator[EndedJobs]:
    """Yield the jobs in parts. The last has what the fetch logged."""
    logs, documents = HistoryLog.split(documents)
    history, attempts = History(), []
    for document in documents:
        # One odd ad in a schedd's answer must not hold up its cursor for good.
        for ad in history.ads(document, strict=not logs):
            attempts.append(_attempt(ad))
            if len(attempts) == _PART:
                yield EndedJobs(attempts=attempts)
                attempts = []
    yield EndedJobs(
        attempts=attempts,
        cursor=next((log.cursor for log in logs if log.cursor), None),
        through=max(filter(None, (log.through for log in logs)), default=None),
        more=any(log.more for log in logs),
        gaps=tuple(gap for log in logs for gap in log.gaps),
        warnings=tuple(warning for log in logs for warning in log.warnings),
        skipped=history.skipped,
    )


def _attempt(ad: EndedAd) -> Attempt:
    outcome, exit_code, signal, reason = ending(ad)
    user, ended, wall = ad.user or ad.owner, end_of(ad), ad.remote_wall_clock_time or 0
    starts = int(bool(ad.job_start_date)) if ad.num_job_starts is None else ad.num_job_starts
    parallel, takes_slots = ad.job_universe == PARALLEL, ad.job_universe not in WITHOUT_SLOTS
    slots = max(ad.max_hosts, ad.min_hosts) if parallel else 1
    held = slots if takes_slots and ad.job_start_date else 0
    nodes, static = _machines(ad.all_remote_hosts if parallel and ad.all_remote_hosts else ad.last_remote_host)

    asked_cores = max(ad.request_cpus, 1) if isinstance(ad.request_cpus, float) else None
    cores = ad.cpus_provisioned or (ad.machine_attr_cpus0 if static and not parallel else None) or asked_cores or 1
    asked = ad.request_memory if isinstance(ad.request_memory, int) else None
    memory, peak = ad.memory_provisioned or asked, ad.resident_raw or ad.resident_set_size
    gpus = _gpus(ad, static) * held
    cpu, caveats = _use(ad, starts, wall, cores, outcome == "out_of_memory") if held and starts else (None, ())
    limits = ad.allowed_execute_duration, ad.allowed_job_duration, ad.max_runtime
    shape = Shape(
        ad.request_cpus,
        ad.request_memory,
        ad.request_gpus,
        retry_ceiling(ad) if ad.memory_transform or ad.retry_request_memory else None,
        bool(asked and peak and not parallel and peak > asked * KIB),
        cores,
        memory,
        static,
        slots,
        slots if parallel else 0,
    )
    return Attempt(
        id=ad.global_job_id,
        user=intern(user),
        group=ad.acct_group or group_of(ad.accounting_group, ad.acct_group_user, user),
        queue=intern(ad.global_job_id.partition("#")[0]) if "#" in ad.global_job_id else "",
        name=ad.job_batch_name,
        batch=batch_of(ad),
        outcome=outcome,
        exit_code=exit_code,
        signal=signal,
        reason=reason,
        attempts=starts,
        submitted=ad.q_date,
        started=ad.job_start_date or None,
        stopped=None if has_finished(ad) else _stopped(ad, ended),
        ended=ended,
        nodes=nodes if held else (),
        cores=cores * held,
        gpus=gpus,
        memory=min(memory * held, 1 << 40) * MIB if memory and held else None,
        time_limit=limits[0] or limits[1] or limits[2] or None,
        wall_seconds=wall,
        core_seconds=wall * cores * held,
        cpu_seconds=cpu,
        memory_peak=peak * KIB if peak and starts and not parallel else None,
        gpu_use=_gpu_use(ad, gpus) if gpus and starts == 1 and not parallel else None,
        request=_request(shape, limits) if takes_slots else None,
        caveats=caveats,
    )


@lru_cache(1 << 16)
def _machines(slot_names: str) -> tuple[tuple[str, ...], bool]:
    """Return the hosts of these slots, and whether one is static. A dynamic slot is named like slot1_5."""
    slots = [name.split("@") for name in slot_names.replace(",", " ").split()]
    static = any(len(parts) == 1 or "_" not in parts[0] for parts in slots)
    return tuple(sorted({parts[-1] for parts in slots} - {""})), static


def _use(
    ad: EndedAd, starts: int, wall: float, cores: float, out_of_memory: bool
) -> tuple[float | None, tuple[Caveat, ...]]:
    """Return the CPU time of all its runs, and what that and its peak of memory prove."""
    if ad.job_universe == PARALLEL:
        return None, (_NO_CPU, _NO_MEMORY)
    cpu = None if ad.remote_user_cpu is None else ad.remote_user_cpu + ad.remote_sys_cpu
    caveats = []
    if ad.cumulative_remote_user_cpu is not None:
        cpu = max(ad.cumulative_remote_user_cpu + ad.cumulative_remote_sys_cpu, cpu or 0)
    elif cpu is not None and starts > 1:
        cpu, caveats = None, [_LAST_RUN]
    if cpu is not None:
        if ad.job_disconnected_date and starts > 1:
            caveats.append(_LOST)
        elif ad.cumulative_suspension_time > wall / 10:
            caveats.append(_SUSPENDED)
        elif wall * cores < _BRIEF * starts:
            caveats.append(_WHOLE_SECONDS)
    if (ad.resident_raw or ad.resident_set_size) and (out_of_memory or wall < _POLLED * starts):
        caveats.append(_CUT_PEAK if out_of_memory else _UNSEEN_PEAK)
    return cpu, tuple(caveats)


def _gpus(ad: EndedAd, static: bool) -> int:
    """Return those of one slot, but not a static slot's that came unasked."""
    if static and not ad.request_gpus:
        return 0
    return ad.gpus_provisioned or (ad.request_gpus if isinstance(ad.request_gpus, int) else 0)


def _gpu_use(ad: EndedAd, gpus: int) -> float | None:
    total = ad.gpus_usage if ad.gpus_average_usage is None else ad.gpus_average_usage
    return None if total is None or total / gpus > 1.1 else min(total / gpus, 1.0)


def _stopped(ad: EndedAd, ended: float) -> float | None:
    """Return when a removed job last ran, if that was before its removal."""
    begun = ad.job_current_start_date or ad.job_start_date
    if not begun:
        return None
    last_run = ad.remote_wall_clock_time if ad.last_remote_wall_clock_time is None else ad.last_remote_wall_clock_time
    stopped = ad.last_vacate_time if ad.last_vacate_time >= begun else begun + (last_run or 0)
    return stopped if stopped < ended else None


@lru_cache(1 << 12)
def _request(shape: Shape, limits: tuple[float | None, ...]) -> Request:
    """The history does not tell how large the pool's slots are."""
    asked = request(shape)
    times = (Ask("time", limit, option=option) for option, limit in zip(TIME_OPTIONS, limits, strict=True) if limit)
    return structs.replace(asked, asks=(*asked.asks, *times))
