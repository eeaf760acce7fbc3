"""Whether the cluster is full or fragmented: its idle cores by what keeps them idle, and the jobs behind that."""

import numpy as np
from msgspec import Struct

from mosaic.analysis._idle import IdleCores, stranded_by_job, usual_memory
from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import exact
from mosaic.findings._figures import exempt_jobs
from mosaic.units import format_count, format_number, format_percent

_TOP = 10
_FULL = 0.05
"""With fewer usable cores than this share of those in service, a cluster has no room to speak of."""


class SourceIdle(Struct, frozen=True):
    source: str
    usable: float
    stranded: float
    kept: float
    memory_per_core: int | None
    """What its median job asks for."""


class Strander(Struct, frozen=True, kw_only=True):
    """A job whose memory leaves other cores without any."""

    id: str
    alias: str | None
    source: str
    user: str
    stranded: float
    cores: float
    memory: int
    memory_peak: int | None
    needed: bool | None
    """Whether it appears to need its memory."""


class Idle(Struct, frozen=True, kw_only=True):
    """The idle cores of `Summary`, in three parts. They are None while no source is heard."""

    usable: float | None
    stranded: float | None
    kept: float | None
    text: str
    sources: list[SourceIdle]
    jobs: list[Strander]
    """Those that strand the most."""


def idle_facts(cluster: Cluster, idle: IdleCores, cores: dict[str, float]) -> Idle:
    """Sum up the idle cores. `cores` is the cluster's total in each state."""
    memory = [None if np.isnan(each) else int(each) for each in usual_memory(cluster)]
    sources = [
        SourceIdle(source.name, *idle.of_source(cluster, n), memory[n])
        for n, source in enumerate(cluster.sources)
        if not source.silent
    ]
    if not sources:
        return Idle(usable=None, stranded=None, kept=None, text="What is idle is not known.", sources=[], jobs=[])
    usable, stranded, kept = idle.total(cluster.counted)
    text = _sentence(usable, stranded, kept, sum(cores[state] for state in ("busy", "backfill", "claimed", "idle")))
    return Idle(usable=usable, stranded=stranded, kept=kept, text=text, sources=sources, jobs=_stranders(cluster, idle))


def _sentence(usable: float, stranded: float, kept: float, serving: float) -> str:
    idle = usable + stranded + kept
    if not serving:
        return "No core is in service."
    if not idle:
        return "Full: no core is idle."
    if idle < _FULL * serving:
        verdict = "Nearly full"
    elif stranded > max(usable, kept):
        verdict = "Fragmented"
    else:
        verdict = "Making room" if kept > usable else "There is room"
    parts = [
        f"{_amount(count)} {what}"
        for count, what in (
            (usable, "usable"),
            (stranded, "stranded for lack of memory"),
            (kept, "kept for a waiting job"),
        )
        if count or what == "usable"
    ]
    whole = f"{format_count(round(idle, 1), 'idle core')} ({format_percent(idle / serving)} of those in service)"
    return f"{verdict}: of {whole}, {' and '.join(filter(None, (', '.join(parts[:-1]), parts[-1])))}."


def _amount(cores: float) -> str:
    return "none is" if not cores else f"{format_number(cores, 1)} {'is' if cores == 1 else 'are'}"


def _stranders(cluster: Cluster, idle: IdleCores) -> list[Strander]:
    if not idle.stranded.any():
        return []
    stranded = np.where(exempt_jobs(cluster), 0, stranded_by_job(cluster, idle)).round(1)
    rows = np.flatnonzero(stranded)
    found = []
    for row in rows[np.argsort(-stranded[rows], kind="stable")[:_TOP]].tolist():
        job = cluster.jobs[row]
        memory, peak = job.memory or 0, max(filter(None, (job.resident_peak, job.resident)), default=None)
        found.append(
            Strander(
                id=job.id,
                alias=job.alias or None,
                source=cluster.sources[cluster.job.source[row]].name,
                user=cluster.job.user[row],
                stranded=exact(stranded[row]),
                cores=exact(job.cores),
                memory=memory,
                memory_peak=peak,
                needed=None if peak is None else peak >= cluster.config.findings.unused_memory * memory,
            )
        )
    return found
