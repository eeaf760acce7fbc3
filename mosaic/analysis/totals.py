"""The headline figures, for the whole cluster or for some of its nodes."""

from collections.abc import Iterable

import numpy as np
from msgspec import Struct

from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import Flags, exact
from mosaic.analysis.sources import CLOCK_SLACK, Status
from mosaic.model import JOB_STATES, STATES, WORKING
from mosaic.units import format_time


class Totals(Struct, frozen=True):
    nodes: int
    cores: dict[str, float]
    """"total", and every state."""
    gpus: dict[str, int]
    """"total" and "busy"."""
    efficiency: float | None
    coverage: float | None
    """The share of the busy cores that the efficiency covers."""


class SourceSummary(Struct, frozen=True):
    name: str
    kind: str
    time: str | None
    ok: bool
    stale: bool
    error: str | None
    age_seconds: int | None
    skipped: int
    warnings: tuple[str, ...]


class Summary(Totals, frozen=True, kw_only=True):
    """`api/summary.json`."""

    format: int = 1
    time: str
    jobs: dict[str, int | None]
    sources: list[SourceSummary]
    simulated: bool
    waiting_exact: bool = True
    """False where a source or a queue does not tell what waits, so that there may be more than `jobs` says."""


def totals(cluster: Cluster, nodes: Flags) -> Totals:
    """The figures of these nodes, and of the jobs that begin on them."""
    job, run = cluster.job, cluster.run
    by_state = cluster.cores[nodes].sum(axis=0)
    weights = np.where(np.append(nodes, False)[job.node], job.judged_cores, 0)
    judged = weights > 0
    busy = nodes[run.node] & (run.state == STATES.index("busy"))
    covered = busy & run.measured & (run.of_job(job.judged_cores) > 0)
    gpu_states = cluster.gpu.state[nodes[cluster.gpu.node]]
    return Totals(
        nodes=int(nodes.sum()),
        cores={"total": exact(by_state.sum()), **dict(zip(STATES, map(exact, by_state), strict=True))},
        gpus={
            "total": len(gpu_states),
            "busy": int(np.isin(gpu_states, [STATES.index(state) for state in WORKING]).sum()),
        },
        efficiency=_share((job.efficiency[judged] * weights[judged]).sum(), weights.sum()),
        coverage=_share(run.cores[covered].sum(), run.cores[busy].sum()),
    )


def efficiency_on(cluster: Cluster, node: int) -> float | None:
    """The mean over one node's cores. A job on several nodes weighs only what it holds here."""
    job, run = cluster.job, cluster.run
    held = [
        (run.cores[row], job.efficiency[each])
        for row in range(run.first[node], run.first[node + 1])
        for each in (run.job[row], *run.sharers.get(row, ()))
        if each >= 0 and run.measured[row] and job.judged_cores[each] > 0
    ]
    return _share(sum(cores * efficiency for cores, efficiency in held), sum(cores for cores, _ in held))


def job_counts(cluster: Cluster, sources: Iterable[Status]) -> dict[str, int | None]:
    """The jobs of these sources in each state. A count is None if none of them knows it."""
    heard = [source for source in sources if not source.silent]
    listed = [
        np.bincount(cluster.job.state[s.jobs], minlength=len(JOB_STATES)) for s in heard if _lists_jobs(cluster, s)
    ]
    counts: dict[str, int | None] = {
        state: sum(int(each[n]) for each in listed) if listed else None for n, state in enumerate(JOB_STATES)
    }
    for state in ("pending", "held"):
        told = [count for source in heard if (count := getattr(source.snapshot, state)) is not None]
        counts[state] = sum(told) if told else None
    return counts


def summary(cluster: Cluster) -> Summary:
    """The whole cluster, glideins included."""
    whole = totals(cluster, cluster.counted)
    return Summary(
        whole.nodes,
        whole.cores,
        whole.gpus,
        whole.efficiency,
        whole.coverage,
        time=format_time(data_time(cluster)),
        jobs=job_counts(cluster, cluster.sources),
        sources=[_source_summary(source, cluster.now) for source in cluster.sources],
        simulated=cluster.simulated,
        waiting_exact=all(
            s.snapshot.pending is not None and all(queue.pending is not None for queue in s.snapshot.queues)
            for s in cluster.sources
        ),
    )


def data_time(cluster: Cluster) -> float:
    """When the newest of the data was collected. A source whose clock is ahead does not set it."""
    times = (source.collected for source in cluster.sources if source.collected is not None)
    return max((time for time in times if time <= cluster.now + CLOCK_SLACK), default=cluster.now)


def _lists_jobs(cluster: Cluster, source: Status) -> bool:
    """Busy cores without one started job mean that the jobs are hidden from us, not that there are none."""
    runs = (run for node in source.snapshot.nodes for run in node.runs)
    return not cluster.job.waiting[source.jobs].all() or not any(run.state == "busy" for run in runs)


def _share(part: float, whole: float) -> float | None:
    return round(float(part / whole), 6) if whole > 0 else None


def _source_summary(source: Status, now: float) -> SourceSummary:
    collected = source.collected
    return SourceSummary(
        name=source.name,
        kind=source.kind,
        time=None if collected is None else format_time(collected),
        ok=source.ok,
        stale=source.stale,
        error=source.error,
        age_seconds=None if collected is None or collected > now + 1 else max(int(now - collected), 0),
        skipped=source.snapshot.skipped,
        warnings=source.snapshot.warnings,
    )
