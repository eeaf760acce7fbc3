"""The figures of a run as a file for node_exporter's textfile collector."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from prometheus_client import CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from mosaic.analysis.cluster import Cluster
from mosaic.analysis.totals import job_counts, totals
from mosaic.errors import PublishError
from mosaic.files import write_atomic
from mosaic.model import STATES, Reading
from mosaic.report import Report

_Sample = tuple[Mapping[str, str], float | None]

_HELP = {
    "cores": "Cores in each state.",
    "nodes": "Machines, glideins included.",
    "gpus": "GPUs.",
    "gpus_busy": "GPUs that a job holds.",
    "jobs": "Jobs in each state.",
    "efficiency_ratio": "CPU efficiency of the whole cluster.",
    "efficiency_coverage_ratio": "The share of the busy cores that the efficiency covers.",
    "source_efficiency_ratio": "CPU efficiency of one source.",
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
