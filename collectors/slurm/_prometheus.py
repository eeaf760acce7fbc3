"""Figures from the exporters of Jobstats, as Prometheus answers the one query that mosaic asks."""

import json
import math
from collections.abc import Iterable, Sequence

from msgspec import Struct

from mosaic.collector import Document
from mosaic.model import Gpu

from . import _json
from ._figures import UNKNOWN, Figure, cores_covered, efficiency, of_job, total
from ._records import Cluster, JobRecord, Sample
from ._seats import NodeFinder, Seat

_CPU = "cgroup_cpu_total_seconds"
_RESIDENT = "cgroup_memory_rss_bytes"
_DELAY = "mosaic_delay_seconds"
_GPU_USE = "nvidia_gpu_duty_cycle"
_GPU_JOB = "nvidia_gpu_jobId"
_GPU_MEMORY = "nvidia_gpu_memory_total_bytes"
_GPU_MEMORY_USED = "nvidia_gpu_memory_used_bytes"
_OF_GPUS = (_GPU_USE, _GPU_JOB, _GPU_MEMORY, _GPU_MEMORY_USED)

_Metrics = dict[str, float]


class Series(Struct, frozen=True, gc=False):
    metric: dict[str, str]
    value: tuple[float, str]


class _Data(Struct, frozen=True):
    result: list[Series]


class Answer(Struct, frozen=True):
    data: _Data


def query(cluster: str, delay: float) -> str:
    """Every job's and GPU's latest samples, and how long after the job list, `delay` ago, each CPU time was taken."""
    ours = f",cluster={json.dumps(cluster)}" if cluster else ""
    whole_jobs = f'step="",task=""{ours}'
    return " or on(__name__) ".join(
        (
            f'{{__name__=~"{_CPU}|{_RESIDENT}",{whole_jobs}}}',
            f'{{__name__=~"{"|".join(_OF_GPUS)}"{ours}}}',
            f'label_replace(timestamp({_CPU}{{{whole_jobs}}}) - time() + {delay:.1f}, "__name__", "{_DELAY}", "", "")',
        )
    )


def host_of(instance: str) -> str:
    """The host of "host:port"."""
    return (instance.rpartition(":")[0] or instance).strip("[]")


def read(document: Document, cluster: Cluster) -> None:
    """Add the samples of whole jobs and of GPUs."""
    clusters = set()
    for answer in _json.values(document, Answer):
        for series in answer.data.result:
            labels = series.metric
            name = labels.get("__name__", "")
            key = labels.get("minor_number" if name in _OF_GPUS else "jobid")
            if key and labels.get("uuid", "").startswith("MIG-"):
                # The slices of one card share its minor number.
                key += labels["uuid"]
            try:
                value = float(series.value[1])
            except ValueError:
                continue
            if name and key and not (labels.get("step") or labels.get("task")) and math.isfinite(value):
                clusters.add(labels.get("cluster"))
                if abs(value) < 1 << 60 and (value >= 0 or name == _DELAY):
                    cluster.samples.add(Sample(name, host_of(labels.get("instance", "")), key, value))
    if len(clusters - {None}) > 1:
        cluster.samples.clear()
        cluster.warnings.add("Prometheus holds several clusters, whose job ids may clash; set `prometheus_cluster`")
    elif not clusters:
        cluster.warnings.add(f"Prometheus has no {_CPU}; check its Jobstats exporters and `prometheus_cluster`")


class Exporters:
    """The samples, by job and by GPU. Those from a host that is no node of this cluster are left out."""

    def __init__(self, samples: Iterable[Sample], find: NodeFinder) -> None:
        self._jobs: dict[str, dict[str, _Metrics]] = {}
        self._gpus: dict[str, dict[str, _Metrics]] = {}
        for sample in samples:
            if node := find(sample.host):
                if sample.metric in _OF_GPUS:
                    metrics = self._gpus.setdefault(node.name, {}).setdefault(sample.key, {})
                else:
                    metrics = self._jobs.setdefault(sample.key, {}).setdefault(node.name, {})
                metrics[sample.metric] = max(sample.value, metrics.get(sample.metric, sample.value))

    def figure(self, job: JobRecord, seats: Sequence[Seat]) -> Figure | None:
        """The job's use on those of its nodes that have samples."""
        if not (nodes := of_job(self._jobs, job)) or job.wall is None:
            return None
        found = [(seat, nodes[seat.node.name]) for seat in seats if seat.cpus and _CPU in nodes.get(seat.node.name, ())]
        walls = [job.wall + (each.get(_DELAY, 0) if job.state == "running" else 0) for _, each in found]
        if not found or min(walls) <= 0:
            return None
        rates = [each[_CPU] / wall for (_, each), wall in zip(found, walls, strict=True)]
        covered = frozenset(seat.node.name for seat, _ in found) if len(found) < len(seats) else None
        # Nodes are scraped at different moments, so their counters are brought to a common one.
        wall = sum(walls) / len(walls)
        ratio = efficiency(sum(rates) * wall, wall, cores_covered(job, seats, covered), seats)
        if ratio is None:
            return UNKNOWN
        devices = [_gpu(metrics) for seat in seats for metrics in self._held(seat, job).values()]
        uses = [gpu.use for gpu in devices if gpu.use is not None]
        by_node = {
            seat.node.name: (rate / seat.cpus.bit_count(), _size(each, _RESIDENT))
            for (seat, each), rate in zip(found, rates, strict=True)
        }
        return Figure(
            "measured",
            ratio,
            sum(rates) * wall,
            wall,
            total(resident for _, resident in by_node.values()),
            gpu_use=sum(uses) / len(uses) if uses else None,
            gpu_memory=total(gpu.memory_used for gpu in devices),
            covered=covered,
            by_node=by_node,
        )

    def devices(self, node: str, seats: Sequence[Seat], jobs: Sequence[JobRecord]) -> dict[int, Gpu]:
        """What was measured on a node's GPUs, by Slurm's index."""
        if not (gpus := self._gpus.get(node)):
            return {}
        found = {
            int(key): each for key, each in gpus.items() if key.isdecimal() and len(key) < 5 and not each.get(_GPU_JOB)
        }
        for seat in seats:
            found.update(self._held(seat, jobs[seat.job]))
        return {index: _gpu(metrics) for index, metrics in found.items()}

    def _held(self, seat: Seat, job: JobRecord) -> dict[int, _Metrics]:
        """Slurm's index is usually the device's minor number, but the exporter's word on whose it is comes first."""
        gpus = self._gpus.get(seat.node.name, {}) if seat.gpus else {}
        named = [
            gpus[key] for key in sorted(gpus, key=lambda key: (len(key), key)) if gpus[key].get(_GPU_JOB) == int(job.id)
        ]
        return dict(zip(seat.gpus, named, strict=False)) or {at: gpus[str(at)] for at in seat.gpus if str(at) in gpus}


def _size(metrics: _Metrics, name: str) -> int | None:
    return int(metrics[name]) if name in metrics else None


def _gpu(metrics: _Metrics) -> Gpu:
    use = min(metrics[_GPU_USE] / 100, 1) if _GPU_USE in metrics else None
    return Gpu("unknown", use=use, memory=_size(metrics, _GPU_MEMORY), memory_used=_size(metrics, _GPU_MEMORY_USED))
