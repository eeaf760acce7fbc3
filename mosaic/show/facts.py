"""What is known of the cluster, or of one job, node or user."""

from collections.abc import Iterable

import numpy as np
from msgspec import structs

from mosaic.analysis import usage
from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import exact, known
from mosaic.analysis.totals import efficiency_on, summary, totals
from mosaic.analysis.waiting import Explainer
from mosaic.findings import Findings, Fold, find
from mosaic.history import recall
from mosaic.model import JOB_STATES, NO_JOB, UNLISTED
from mosaic.show.answers import Batch, Device, Grid, JobFacts, JobLine, NodeFacts, Overview, Share, UserFacts
from mosaic.site._records import named_caveats, named_members, named_request
from mosaic.site._verdicts import Verdicts

_TOP = 5
_AS_IN_THE_JOB = (
    *("group", "queue", "type", "backfill", "submitted", "started", "restarts", "cores_measured", "memory_limit"),
    *("resident", "resident_peak", "virtual", "virtual_peak", "gpu_model", "gpu_use", "gpu_memory", "gpu_memory_peak"),
    *("samples", "seconds_measured", "gpus_measured", "gpu_share"),
)


def overview(cluster: Cluster) -> Overview:
    findings = find(cluster)
    return Overview(
        **structs.asdict(summary(cluster)),
        trend=recall(cluster).history.trend,
        top_consumers=usage.top_consumers(usage.cube(cluster), _TOP),
        findings=findings.totals,
        top_findings=[_without_indexes(fold) for fold in findings.folded[:_TOP]],
        costliest_users=usage.holders(cluster.job.user, Verdicts(cluster, findings).cost, _TOP),
    )


def job_facts(cluster: Cluster, row: int) -> JobFacts:
    job, source = cluster.jobs[row], int(cluster.job.source[row])
    explainer, snapshot = Explainer(cluster), cluster.sources[source].snapshot
    (line,) = _lines(cluster, [row], find(cluster, cluster.job.user[row]))
    return JobFacts(
        **structs.asdict(line),
        **{field: getattr(job, field) for field in _AS_IN_THE_JOB},
        alias=job.alias or None,
        reason=job.reason or None,
        limit_seconds=job.limit,
        progress=job.wall / job.limit if job.wall is not None and job.limit else None,
        figure_age_seconds=None if job.wall is None or job.cpu_wall is None else max(job.wall - job.cpu_wall, 0),
        parts=[Share(node, **structs.asdict(part)) for node, part in zip(job.nodes, job.parts, strict=False)],
        batch=_batch(cluster, row) if job.batch else None,
        why=explainer.whys[explainer.explain(source, job)] if cluster.job.waiting[row] else None,
        tables=[Grid(*structs.astuple(table)) for table in job.tables],
        attributes=dict(zip(snapshot.attributes, job.attributes, strict=False)),
        request=None if job.request == UNLISTED else named_request(snapshot.requests[job.request]),
        members=named_members(job.members),
    )


def node_facts(cluster: Cluster, row: int) -> NodeFacts:
    node, run, findings = cluster.nodes[row], cluster.run, find(cluster)
    whole = totals(cluster, np.arange(len(cluster.nodes)) == row)
    runs = range(run.first[row], run.first[row + 1])
    holders = cluster.gpu.job[cluster.gpu.node == row].tolist()
    jobs = dict.fromkeys([*(job for n in runs for job in (int(run.job[n]), *run.sharers.get(n, ()))), *holders])
    same = ("name", "partitions", "glidein", "status", "threads", "load")
    return NodeFacts(
        **{field: getattr(node, field) for field in (*same, "memory", "memory_free", "memory_used")},
        source=cluster.sources[cluster.node.source[row]].name,
        partition=cluster.node.partition[row] or None,
        site=node.site or None,
        note=node.note or None,
        counted=bool(cluster.counted[row]),
        cores=whole.cores,
        efficiency=efficiency_on(cluster, row),
        gpus=[
            structs.replace(Device(**structs.asdict(gpu)), job=None if job == NO_JOB else cluster.jobs[job].id)
            for gpu, job in zip(node.gpus, holders, strict=True)
        ],
        jobs=sorted(_lines(cluster, (job for job in jobs if job != NO_JOB), findings), key=lambda line: -line.cost),
        finding=findings.rows[findings.of_node[row]] if row in findings.of_node else None,
        changes=recall(cluster).changes.get(node.name, []),
    )


def user_facts(cluster: Cluster, user: str) -> UserFacts:
    job, findings = cluster.job, find(cluster, user)
    rows = np.flatnonzero(job.user.where(user.__eq__)).tolist()
    rows.sort(key=lambda row: (findings.of_job.get(row, np.inf), np.inf if job.waiting[row] else -job.cores[row]))
    periods = recall(cluster).history.periods
    cube = usage.cube(cluster, Verdicts(cluster, findings).cost)
    return UserFacts(
        user=user,
        usage=next((row for row in usage.users(cube) if row.user == user), None),
        history={name: rank for name, period in periods.items() for rank in period.users if rank.name == user},
        findings=[_without_indexes(fold) for fold in findings.folded],
        jobs=_lines(cluster, rows, findings),
    )


def _lines(cluster: Cluster, rows: Iterable[int], findings: Findings) -> list[JobLine]:
    same = ("id", "name", "state", "count", "gpus", "memory", "nodes", "efficiency", "basis")
    verdicts = Verdicts(cluster, findings)
    return [
        JobLine(
            **{field: getattr(cluster.jobs[row], field) for field in same},
            source=cluster.sources[cluster.job.source[row]].name,
            user=cluster.job.user[row],
            cores=exact(cluster.jobs[row].cores),
            wall_seconds=cluster.jobs[row].wall,
            cpu_seconds=cluster.jobs[row].cpu,
            recent_efficiency=known(cluster.job.recent[row]),
            finding=findings.rows[findings.of_job[row]] if row in findings.of_job else None,
            cost=float(verdicts.cost[row]),
            excuse=verdicts.excuse_texts[row],
            phase=cluster.jobs[row].phase or None,
            caveats=named_caveats(cluster.job.caveats.sets[cluster.job.caveats.index[row]]),
            watched_seconds=known(verdicts.watched[row]),
        )
        for row in rows
    ]


def _batch(cluster: Cluster, row: int) -> Batch:
    job, name = cluster.job, cluster.jobs[row].batch
    members = job.batch.where(name.__eq__) & (job.source == job.source[row])
    counts = np.bincount(job.state[members], job.numbers("count")[members], len(JOB_STATES)).astype(int).tolist()
    started = members & ~job.waiting
    memory, judged = job.numbers("memory")[started], job.judged_cores[started]
    return Batch(
        name,
        dict(zip(JOB_STATES, counts, strict=True)),
        exact(job.cores[started].sum()),
        None if np.isnan(memory).all() else int(np.nansum(memory)),
        int(job.numbers("gpus")[started].sum()),
        round(float(np.nansum(judged * job.efficiency[started]) / judged.sum()), 6) if judged.any() else None,
    )


def _without_indexes(fold: Fold) -> Fold:
    """They mean nothing outside this process."""
    return structs.replace(fold, jobs=[], nodes=[])
