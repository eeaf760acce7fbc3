"""How much CPU a job's current run has used, and which of HTCondor's figures can be trusted to say so."""

from mosaic.collector import plausible
from mosaic.model import Basis, Caveat

from ._ads import JobAd, Slot

Usage = tuple[float | None, float | None, float | None, Basis, Caveat | None]
"""CPU seconds, the run's age when they were read, the efficiency, its basis, and what it proves if it is not exact."""

UNKNOWN: Usage = (None, None, None, "unknown", None)

SAMPLE = Caveat("cpu", "sample", "it is the rate of a few seconds")
_LATE = "HTCondor's counter for a container may be up to 20 minutes old"
_AT_LEAST, _AT_MOST = Caveat("cpu", "lower_bound", _LATE), Caveat("cpu", "upper_bound", _LATE)
_UNSEEN: Usage = (None, None, None, "unknown", Caveat("cpu", "unknown", "its slot cannot see into a Docker container"))
_TOO_YOUNG: Usage = (None, None, None, "unknown", Caveat("cpu", "unknown", _LATE))

_LAG = 1200
"""With stock settings, the schedd's figures may be this many seconds old."""
_STEP = 1800
"""Two of the schedd's stock intervals: a counter that grows at all has grown in this time."""
_FIRST_RATE = 60
"""A claim's first ad has a rate of 0, whatever the job does."""
_NOISE = 0.05


def is_current(ad: JobAd, age: float) -> bool:
    """Return whether the job's figures are of this run. Until its first update they are the previous run's."""
    if (ad.stats_lifetime_starter or 0) > age + 2:
        return False
    if ad.remote_user_cpu or ad.remote_sys_cpu:
        return True
    return (ad.num_job_starts <= 1 and ad.num_shadow_starts <= 1) or age > 2 * _LAG


def in_docker(ad: JobAd, slot: Slot) -> bool:
    """Return whether the job's processes belong to dockerd, so that CpusUsage is only the waiting client's.

    Docker's starter never sends StatsLifetimeStarter, so only a job that lacks it need be asked about.
    """
    if ad.want_docker or ad.docker_image:
        return True
    # The slot has Docker's figure for resident memory, and the client's for virtual memory.
    return 0 < (slot.image_size or 0) < (slot.resident_set_size or 0) and (slot.cpus_usage or 0) < _NOISE


def from_job(ad: JobAd, slot: Slot, age: float, node_cores: float, docker: bool) -> Usage:
    """Return the best figure for a job whose ad `is_current`."""
    if not (cores := slot.cpus):
        return UNKNOWN
    cpu = None if ad.remote_user_cpu is None else ad.remote_user_cpu + ad.remote_sys_cpu
    if not cpu and ad.num_shadow_starts > 1 and (cpu := _behind_a_new_shadow(ad, slot)) is None:
        return from_slot(slot, node_cores, docker)
    # The job's own total is over all its runs, and the slot's of this one.
    paused = slot.total_job_suspend_time
    if ad.cumulative_suspension_time > paused and ad.num_job_starts <= 1:
        paused = ad.cumulative_suspension_time
    # StatsLifetimeStarter travels with the CPU time, so the schedd's lag cancels out.
    if (lifetime := ad.stats_lifetime_starter) and cpu is not None:
        used = _while_awake(cpu / cores, lifetime, paused, age) if paused else cpu / lifetime / cores
        if used is None or (used > 1 and plausible(used, cores, node_cores) is None):
            return UNKNOWN
        return cpu, lifetime, used, "measured", None
    if cpu and age > _LAG and plausible(cpu / age / cores, cores, node_cores) is None:
        return UNKNOWN
    rate = slot.cpus_usage if ad.cpus_usage is None else ad.cpus_usage
    if docker or (cpu and rate is not None and cpu > (2 * rate + _NOISE) * age):
        return _TOO_YOUNG if cpu is None else _from_late_counter(cpu, age, paused, cores, node_cores)
    if lifetime is None and ad.cpus_usage is not None and age >= _FIRST_RATE:
        return _rated(ad.cpus_usage, cores, node_cores)
    if (usage := from_slot(slot, node_cores, docker)) is not UNKNOWN:
        return usage
    if cpu is not None and lifetime is None and age > 20 * _LAG:
        return cpu, None, cpu / age / cores, "measured", None
    return UNKNOWN


def from_slot(slot: Slot, node_cores: float, docker: bool) -> Usage:
    """Return the slot's own rate, which needs no schedd."""
    age = (slot.my_current_time or slot.last_heard_from) - slot.job_start if slot.job_start else 0
    if slot.cpus_usage is None or age < _FIRST_RATE or not slot.cpus:
        return UNKNOWN
    return _UNSEEN if docker else _rated(slot.cpus_usage, slot.cpus, node_cores)


def _behind_a_new_shadow(ad: JobAd, slot: Slot) -> float | None:
    """Return this run's CPU seconds where the counter is 0, or None if they are unknown.

    A shadow that reconnects after a schedd's restart zeroes the counter until its next update. It then adds the whole
    counter to the cumulative one again, so that is of use only at the first reconnection.
    """
    total = ad.cumulative_remote_user_cpu + ad.cumulative_remote_sys_cpu
    if total and ad.num_job_starts <= 1 and ad.num_shadow_starts == 2:
        return total
    at_work = max(ad.cpus_usage or 0, slot.cpus_usage or 0) >= _NOISE
    reconnected = ad.num_shadow_starts > ad.num_job_starts
    return None if at_work or (total and reconnected) or ad.remote_user_cpu is None else 0.0


def _while_awake(seconds: float, lifetime: float, paused: float, age: float) -> float | None:
    """Return one core's efficiency without the time suspended, of which some may be later than the counter."""
    if paused >= lifetime:
        return None
    at_most, at_least = seconds / (lifetime - paused), seconds / min(lifetime, max(age, lifetime) - paused)
    # The doubt must make it look neither idle nor greedy.
    return max(min(at_most, 1.0), at_least)


def _from_late_counter(cpu: float, age: float, paused: float, cores: float, node_cores: float) -> Usage:
    """Return what a counter proves that may be `_LAG` old, and does not say how old it is."""
    awake = age - paused
    least = plausible(cpu / awake / cores, cores, node_cores) if awake >= _FIRST_RATE else None
    if least is None or (awake <= 2 * _LAG and least < 0.5):
        return _TOO_YOUNG
    # Dated in long steps, the counter still shows a stall, and its late updates do not look like one.
    read_at = age // _STEP * _STEP or None
    most = least * awake / (awake - _LAG) if awake > 2 * _LAG else float("inf")
    if most - least <= _NOISE or least >= 1:
        return cpu, read_at, least, "measured", None
    if most < 0.6:
        return cpu, read_at, most, "measured", _AT_MOST
    return cpu, read_at, least, "measured", _AT_LEAST


def _rated(cores_used: float, cores: float, node_cores: float) -> Usage:
    efficiency = plausible(cores_used / cores, cores, node_cores)
    return UNKNOWN if efficiency is None else (None, None, efficiency, "rate", SAMPLE)
