"""What admin pages load on demand: columns over all jobs and nodes, and their records in shards."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate
from operator import attrgetter

import numpy as np

from mosaic.analysis._stored_jobs import encodable
from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import Floats, Ints, Labels, ratio
from mosaic.config.findings import KINDS
from mosaic.findings import EXCUSES
from mosaic.findings.report import Findings
from mosaic.findings.wording import TITLES
from mosaic.hosts import natural_key
from mosaic.model import BASES, JOB_STATES, Ask, Caveat, Gpu, Job, Member, Node, Part, Record, Request, Snapshot, Table
from mosaic.report import Report
from mosaic.report._verdicts import OLD_FIGURE_SECONDS, Verdicts
from mosaic.site.scripts import _deflated_records, deflated, script
from mosaic.site.views import excused_runs, run_shades

_SHARD = 1000
_MOST_SHARDS = 600
_NO_STEP = 255
_RECORDS = (Job, Node, Gpu, Part, Table, Member, Request, Ask, Caveat)
_WEEK_MINUTES = 7 * 24 * 60


def column_scripts(cluster: Cluster, findings: Findings, report: Report | None = None) -> Iterator[tuple[str, bytes]]:
    job, verdicts = cluster.job, (report or Report(cluster, findings)).verdicts
    of_job = _finding_rows(findings.of_job, len(cluster.jobs))
    of_node = _finding_rows(findings.of_node, len(cluster.nodes))
    texts = Labels.of(map("\0".join, map(attrgetter("kind", "evidence", "advice"), findings.rows)))
    text = np.append(texts.codes, -1)
    kind = np.array([*(KINDS.index(name.partition("\0")[0]) + 1 for name in texts.names), 0])[text]
    yield "index.js", script(_index(cluster, verdicts, kind[of_job], kind[of_node]))
    batch, alias = ({"names": deflated(column.names), "codes": column.codes} for column in (job.batch, job.alias))
    ids = deflated(job.id)
    yield "ids.js", script({"ids": ids, "batch": batch, "alias": alias})
    figures = {name: job.numbers(name) for name in ("cores", "wall", "cpu", "memory", "gpus", "count")}
    yield "figures.js", script({**figures, "cost": verdicts.cost})
    advice = {"texts": [name.split("\0", 2) for name in texts.names], "job": text[of_job], "node": text[of_node]}
    yield "advice.js", script(advice)


def record_scripts(cluster: Cluster) -> Iterator[tuple[str, bytes]]:
    shard = _shard_size(cluster)
    kinds: dict[str, Sequence[object]] = {
        "jobs": encodable(cluster.jobs),
        "nodes": cluster.nodes,
        "requests": [each for source in cluster.sources for each in source.snapshot.requests],
        "caveats": [each for source in cluster.sources for each in source.snapshot.caveats],
    }
    for name, records in kinds.items():
        for number, first in enumerate(range(0, len(records), shard)):
            yield f"{name}-{number}.js", script(_deflated_records(records[first : first + shard]))


def _cpu_bounds(cluster: Cluster) -> Ints:
    """Tell for each job whether its CPU figure is an upper bound (1), a lower bound (2), both or neither."""
    caveats = cluster.job.caveats
    return caveats.where("cpu", "upper_bound") + 2 * caveats.where("cpu", "lower_bound").astype(np.int64)


def _shard_size(cluster: Cluster) -> int:
    return max(_SHARD, -(-(len(cluster.jobs) + len(cluster.nodes)) // _MOST_SHARDS))


def _index(cluster: Cluster, verdicts: Verdicts, job_finding: Ints, node_finding: Ints) -> dict[str, object]:
    job, run, gpu = cluster.job, cluster.run, cluster.gpu
    names = list(map(attrgetter("name"), cluster.nodes))
    memory = np.where(np.isnan(job.numbers("resident")), job.numbers("resident_peak"), job.numbers("resident"))
    recent_shades = run_shades(cluster, job.recent)
    # Where each source's own begin in the shards, which hold those of all sources.
    requests = accumulate((len(source.snapshot.requests) for source in cluster.sources), initial=0)
    caveats = accumulate((len(source.snapshot.caveats) for source in cluster.sources), initial=0)
    return {
        "shard": _shard_size(cluster),
        "fields": {record.__name__: _fields(record) for record in _RECORDS},
        "sources": [
            {
                "name": s.name,
                "attributes": s.snapshot.attributes,
                "moments": s.snapshot.moments,
                "unlisted": _has_unlisted(s.snapshot, job.numbers("count")[s.jobs][job.waiting[s.jobs]].sum()),
                "queue": s.snapshot.words.queue,
                "order": s.snapshot.words.order,
                "time": s.snapshot.time,
                "silent": s.silent,
                "requests": first_request,
                "caveats": first_caveats,
            }
            for s, first_request, first_caveats in zip(cluster.sources, requests, caveats, strict=False)
        ],
        "findings": [[kind, TITLES[kind]] for kind in KINDS],
        "excuses": EXCUSES,
        "oldFigure": OLD_FIGURE_SECONDS,
        "jobs": {
            "source": Labels([source.name for source in cluster.sources], job.source),
            "state": Labels(list(JOB_STATES), job.state),
            "basis": Labels(list(BASES), job.basis),
            **{key: getattr(job, key).ordered(natural_key) for key in ("user", "group", "type", "site", "queue")},
            "judged": job.judged_cores,
            "efficiency": job.efficiency,
            "recent": job.recent,
            "finding": job_finding,
            "excuse": verdicts.excuse,
            "bound": _cpu_bounds(cluster),
            "watched": verdicts.watched,
            "memoryStep": _steps(ratio(memory, job.numbers("memory"))),
            "ageStep": _steps(np.log(np.maximum(job.wall / 60, 1)) / np.log(_WEEK_MINUTES)),
        },
        "nodes": {
            "names": deflated(names),
            "rack": _racks(names, cluster.config.rack),
            "finding": node_finding,
            "loadStep": _steps(ratio(cluster.node.load, 1.5 * cluster.cores.sum(axis=1))),
        },
        "cores": {
            "job": run.job,
            "measured": run.measured,
            "sharers": run.sharers,
            "recentShade": recent_shades,
            "recentExcused": excused_runs(cluster, verdicts, recent_shades),
        },
        "gpus": {"job": gpu.job, "sharers": {}},
    }


def _has_unlisted(snapshot: Snapshot, listed: float) -> bool:
    """Tell whether jobs may wait beyond those that the snapshot lists."""
    unknown = snapshot.pending is None or any(queue.pending is None for queue in snapshot.queues)
    return unknown or bool((snapshot.pending or 0) + (snapshot.held or 0) > listed)


def _fields(record: type[Record]) -> list[tuple[str, object]]:
    """Names and defaults, with which a page reads records that are stored by position."""
    defaults = (None,) * (len(record.__struct_fields__) - len(record.__struct_defaults__)) + record.__struct_defaults__
    return list(zip(record.__struct_fields__, defaults, strict=True))


def _finding_rows(rows: dict[int, int], count: int) -> Ints:
    column = np.full(count, -1)
    column[list(rows)] = list(rows.values())
    return column


def _steps(shares: Floats) -> Ints:
    """Where on a ramp each share lies."""
    return np.where(np.isnan(shares), _NO_STEP, np.rint(shares.clip(0, 1) * 100)).astype(np.int64)


def _racks(names: Sequence[str], pattern: str) -> Labels | None:
    if not pattern:
        return None
    found = map(re.compile(pattern).search, names)
    return Labels.of((match[min(match.re.groups, 1)] or "") if match else "" for match in found).ordered(natural_key)
