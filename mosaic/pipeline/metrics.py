"""The figures of a run as a file for node_exporter's textfile collector."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from pathlib import Path
from typing import get_args

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from mosaic._problems import NODE_KINDS
from mosaic._problems.problem import Severity, TroubleKind
from mosaic.analysis import _idle
from mosaic.analysis.cluster import Cluster
from mosaic.analysis.totals import job_counts, totals
from mosaic.config.findings import KINDS
from mosaic.errors import PublishError
from mosaic.files import write_atomic
from mosaic.model import STATES, Reading
from mosaic.report import Report

_Sample = tuple[Mapping[str, str], float | None]

_HELP = {
    "cores": "Cores in each state.",
    "idle_cores": "Idle cores that are usable, stranded for lack of memory, or kept for a waiting job.",
    "nodes": "Machines, glideins included.",
    "gpus": "GPUs.",
    "gpus_busy": "GPUs that a job holds.",
    "jobs": "Jobs in each state.",
    "efficiency_ratio": "CPU efficiency of the whole cluster.",
    "efficiency_coverage_ratio": "The share of the busy cores that the efficiency covers.",
    "source_efficiency_ratio": "CPU efficiency of one source.",
    "problems": "Problems that nobody has acknowledged.",
    "problem_nodes": "Nodes with a problem that nobody has acknowledged.",
    "nothing_can_start": "Whether nothing can start in a source, or in a partition of it.",
    "service_up": "Whether a daemon of the scheduler works.",
    "source_partial": "Whether some of the data is missing.",
    "trouble": "Whether mosaic could not read or write this part of what it keeps.",
    "findings": "Findings of each kind.",
    "source_up": "Whether the last collection worked.",
    "source_stale": "Whether the data is stale.",
    "data_age_seconds": "The age of the data when this file was written.",
    "data_timestamp_seconds": "When the data was collected.",
    "collect_duration_seconds": "How long the last collection took.",
    "stage_duration_seconds": "How long each stage of the last run took.",
    "last_run_timestamp_seconds": "When this file was written.",
}


def write_metrics(
    path: Path,
    cluster: Cluster,
    readings: Sequence[Reading],
    timings: Mapping[str, float],
    report: Report | None = None,
) -> None:
    """Write the cluster's figures, without those that are unknown. Raises PublishError."""
    registry = CollectorRegistry()
    registry.register(_Gauges(_samples(report or Report(cluster), readings, timings)))
    try:
        write_atomic(path, generate_latest(registry), 0o644)
    except OSError as error:
        raise PublishError(f"cannot write {path}: {error.strerror}; mend that, or change `metrics`") from None


class _Gauges(Collector):
    def __init__(self, samples: Iterable[tuple[str, _Sample]]) -> None:
        self._families = {name: GaugeMetricFamily(f"mosaic_{name}", text) for name, text in _HELP.items()}
        for name, (labels, value) in samples:
            if value is not None:
                self._families[name].add_sample(f"mosaic_{name}", dict(labels), value)

    def collect(self) -> Iterable[Metric]:
        return [family for family in self._families.values() if family.samples]


def _samples(
    report: Report, readings: Sequence[Reading], timings: Mapping[str, float]
) -> Iterator[tuple[str, _Sample]]:
    cluster, whole = report.cluster, report.summary
    yield "efficiency_ratio", ({}, whole.efficiency)
    yield "efficiency_coverage_ratio", ({}, whole.coverage)
    yield "last_run_timestamp_seconds", ({}, cluster.now)
    yield from (("stage_duration_seconds", ({"stage": stage}, round(took, 3))) for stage, took in timings.items())
    yield from _problems(report)
    for idle in report.idle.sources:
        yield from (("idle_cores", ({"source": idle.source, "kind": k}, getattr(idle, k))) for k in _idle.KINDS)
    for number, (source, reading) in enumerate(zip(cluster.sources, readings, strict=True)):
        labels = {"source": source.name}
        yield "source_up", (labels, source.ok)
        yield "source_stale", (labels, source.stale)
        yield "collect_duration_seconds", (labels, reading.seconds)
        if source.collected is None:
            continue
        own = totals(cluster, cluster.counted & (cluster.node.source == number))
        yield "data_timestamp_seconds", (labels, source.collected)
        yield "data_age_seconds", (labels, round(cluster.now - source.collected, 3))
        yield "source_efficiency_ratio", (labels, own.efficiency)
        yield "nodes", (labels, own.nodes)
        yield "gpus", (labels, own.gpus["total"])
        yield "gpus_busy", (labels, None if source.silent else own.gpus["busy"])
        yield from (("cores", ({**labels, "state": state}, own.cores[state])) for state in STATES)
        yield from (("jobs", ({**labels, "state": state}, n)) for state, n in job_counts(cluster, [source]).items())


def _problems(report: Report) -> Iterator[tuple[str, _Sample]]:
    """Yield zeros too, so that a rule can tell a problem that has ended from a series that is missing."""
    cluster, problems = report.cluster, [problem for problem in report.problems if not problem.acknowledged]
    for severity in get_args(Severity):
        yield "problems", ({"severity": severity}, sum(problem.severity == severity for problem in problems))
    for part in get_args(TroubleKind):
        yield "trouble", ({"part": part}, any(problem.kind == part for problem in problems))
    found = Counter(map(attrgetter("source", "kind"), report.findings.rows))
    for source in (source for source in cluster.sources if not source.silent):
        labels, own = {"source": source.name}, [problem for problem in problems if problem.source == source.name]
        for kind in NODE_KINDS:
            nodes = sum(len(problem.open_nodes) for problem in own if problem.kind == kind)
            yield "problem_nodes", ({**labels, "kind": kind.removeprefix("nodes_")}, nodes)
        stops = [p for p in own if p.kind in ("nothing_can_start", "service") and p.severity == "critical"]
        stopped = {problem.partition or "" for problem in stops}
        for partition in sorted({"", *stopped}):
            yield "nothing_can_start", ({**labels, "partition": partition}, partition in stopped)
        yield "source_partial", (labels, any(problem.kind == "source_partial" for problem in own))
        for (daemon, name), fault in {(s.kind, s.name): s.fault for s in source.snapshot.services}.items():
            yield "service_up", ({**labels, "service": daemon, "name": name}, not fault)
        yield from (("findings", ({**labels, "kind": each}, found[source.name, each])) for each in KINDS)
