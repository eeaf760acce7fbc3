"""How much CPU a job's current run has used, and which of HTCondor's figures can be trusted to say so."""

from mosaic.collector import plausible
from mosaic.model import Basis

from ._ads import JobAd, Slot

Usage = tuple[float | None, float | None, float | None, Basis]
"""CPU seconds, the run's age when they were read, the efficiency and its basis."""

UNKNOWN: Usage = (None, None, None, "unknown")

_LAG = 1200
"""With stock settings, the schedd's figures may be this many seconds old."""
_FIRST_RATE = 60
"""A claim's first ad has a rate of 0, whatever the job does."""


def is_current(ad: JobAd, age: float) -> bool:
    """Whether the job's figures are of this run. Until its first update they are the previous run's."""
    if (ad.stats_lifetime_starter or 0) > age + 2:
        return False
    restarted = ad.num_job_starts > 1 or ad.num_shadow_starts > 1
    return not restarted or bool(ad.remote_user_cpu or ad.remote_sys_cpu) or age > 2 * _LAG


def from_job(ad: JobAd, slot: Slot, age: float, node_cores: float) -> Usage:
    """The best figure for a job whose ad `is_current`."""
    if not (cores := slot.cpus):
        return UNKNOWN
    cpu = None if ad.remote_user_cpu is None else ad.remote_user_cpu + ad.remote_sys_cpu
    # StatsLifetimeStarter travels with the CPU time, so the schedd's lag cancels out.
    if (lifetime := ad.stats_lifetime_starter) and cpu is not None:
        # The time spent suspended is a total over all runs.
        paused = ad.cumulative_suspension_time
        awake = lifetime - paused if paused < lifetime and ad.num_job_starts <= 1 else lifetime
        efficiency = plausible(cpu / awake / cores, cores, node_cores)
        return UNKNOWN if efficiency is None else (cpu, lifetime, efficiency, "measured")
    if cpu and age > _LAG and plausible(cpu / age / cores, cores, node_cores) is None:
        return UNKNOWN
    if lifetime is None and ad.cpus_usage is not None and age >= _FIRST_RATE:
        return _rated(ad.cpus_usage, cores, node_cores)
    if (usage := from_slot(slot, node_cores)) is not UNKNOWN:
        return usage
    if cpu is not None and lifetime is None and age > 20 * _LAG:
        return cpu, None, cpu / age / cores, "measured"
    return UNKNOWN


def from_slot(slot: Slot, node_cores: float) -> Usage:
    """The slot's own rate, which needs no schedd."""
    age = (slot.my_current_time or slot.last_heard_from) - slot.job_start if slot.job_start else 0
    if slot.cpus_usage is None or age < _FIRST_RATE or not slot.cpus:
        return UNKNOWN
    return _rated(slot.cpus_usage, slot.cpus, node_cores)


def _rated(cores_used: float, cores: float, node_cores: float) -> Usage:
    efficiency = plausible(cores_used / cores, cores, node_cores)
    return UNKNOWN if efficiency is None else (None, None, efficiency, "rate")
