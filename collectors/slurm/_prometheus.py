"""Figures from the exporters of Jobstats, as Prometheus answers the one query that mosaic asks."""

import json
import math
from collections.abc import Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from mosaic.collector import Document, json_values
from mosaic.hosts import natural_key
from mosaic.model import Gpu

from . import _proofs
from ._figures import UNKNOWN, Figure, cores_covered, efficiency, of_job, total
from ._records import Cluster, JobRecord, Sample
from ._seats import NodeFinder, Seat

_CPU = "cgroup_cpu_total_seconds"
_RESIDENT = "cgroup_memory_rss_bytes"
_SHARED = "cgroup_memory_shmem_bytes"
_DELAY = "mosaic_delay_seconds"
_GPU_USE = "nvidia_gpu_duty_cycle"
_SLICE_USE = "nvidia_gpu_graphics_util_percent"
"""A ratio, despite its name. MIG slices have no duty cycle."""
_GPU_MEAN = "mosaic_gpu_mean_percent"
_GPU_JOB = "nvidia_gpu_jobId"
_GPU_MEMORY = "nvidia_gpu_memory_total_bytes"
_GPU_MEMORY_USED = "nvidia_gpu_memory_used_bytes"
_EXPORTED = (_GPU_USE, _SLICE_USE, _GPU_JOB, _GPU_MEMORY, _GPU_MEMORY_USED)
_OF_GPUS = (*_EXPORTED, _GPU_MEAN)
NO_SERIES = f"Prometheus has no {_CPU}; check its Jobstats exporters and `prometheus_cluster`"

_Metrics = dict[str, float]


class Series(Struct, frozen=True, gc=False):
    metric: dict[str, str]
    value: tuple[float, str]


class _Data(Struct, frozen=True):
    result: list[Series]


class Answer(Struct, frozen=True):
    data: _Data


def query(cluster: str, delay: float, window: float) -> str:
    """Return the query for every job's and GPU's latest samples.

    It also asks how long after the job list, `delay` ago, each CPU time was taken, and for each GPU's mean use.
    """
    ours = f",cluster={json.dumps(cluster)}" if cluster else ""
    whole_jobs = f'step="",task=""{ours}'
    # `and` drops the series that have ended, such as those labelled with a GPU's last job.
    means = " or ".join(
        f"{scale} * avg_over_time({name}{{{ours[1:]}}}[{max(int(window), 1)}s]) and {name}"
        for name, scale in ((_GPU_USE, 1), (_SLICE_USE, 100))
    )
    return " or on(__name__) ".join(
        (
            f'{{__name__=~"{_CPU}|{_RESIDENT}|{_SHARED}",{whole_jobs}}}',
            f'{{__name__=~"{"|".join(_EXPORTED)}"{ours}}}',
            f'label_replace({means}, "__name__", "{_GPU_MEAN}", "", "")',
            f'label_replace(timestamp({_CPU}{{{whole_jobs}}}) - time() + {delay:.1f}, "__name__", "{_DELAY}", "", "")',
        )
    )


def host_of(instance: str) -> str:
    """The host of "host:port"."""
    return (instance.rpartition(":")[0] or instance).strip("[]")


def read(document: Document, cluster: Cluster) -> None:
    """Add the samples of whole jobs and of GPUs."""
    clusters = set()
    for answer in json_values(document, Answer):
        for series in answer.data.result:
            labels = series.metric
            name = labels.get("__name__", "")
            key = labels.get("minor_number" if name in _OF_GPUS else "jobid")
            if key and labels.get("uuid", "").startswith("MIG-"):
                # The slices of one card share its minor number, and Slurm numbers them in the order of their ids.
                key += f"/{labels.get('GPU_I_ID', '')}/{labels['uuid']}"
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
        cluster.warnings.add(NO_SERIES)


class Exporters:
    """The samples, by job and by GPU. Those from a host that is no node of this cluster are left out."""

    def __init__(self, samples: Iterable[Sample], find: NodeFinder, window: float) -> None:
        self._window = window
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
        by_node = {
            seat.node.name: (rate / seat.cpus.bit_count(), _resident(each))
            for (seat, each), rate in zip(found, rates, strict=True)
        }
        resident = total(resident for _, resident in by_node.values())
        figure = Figure("measured", ratio, sum(rates) * wall, wall, resident, covered=covered, by_node=by_node)
        return self._with_gpus(figure, job, seats) if self._gpus else figure

    def _with_gpus(self, figure: Figure, job: JobRecord, seats: Sequence[Seat]) -> Figure:
        found = [metrics for seat in seats for metrics in self._held(seat, job).values()]
        devices = [_gpu(metrics, self._is_averaged(job)) for metrics in found]
        uses = [gpu.use for gpu in devices if gpu.use is not None]
        # No node is named, so that a GPU without samples does not show the mean of the others.
        figure = replace(figure, gpu_memory=total(gpu.memory_used for gpu in devices), gpu_nodes=frozenset())
        if not uses:
            return (
                replace(figure, caveats=(_proofs.GPU_SLICE,)) if found and _proofs.holds_slice(job, seats) else figure
            )
        averaged = self._is_averaged(job) and any(_GPU_MEAN in metrics for metrics in found)
        in_part = len(uses) < (sum(seat.gpu_count for seat in seats) or job.gpus)
        return replace(
            figure,
            gpu_use=sum(uses) / len(uses),
            gpus_measured=len(uses) if in_part else None,
            caveats=(_proofs.GPU_MEAN if averaged else _proofs.GPU_INSTANT, *([_proofs.GPU_PART] if in_part else [])),
        )

    def _is_averaged(self, job: JobRecord) -> bool:
        """The mean of a younger job's GPU may be in part that of the job before."""
        return (job.wall or 0) >= self._window

    def devices(self, node: str, seats: Sequence[Seat], jobs: Sequence[JobRecord]) -> dict[int, Gpu]:
        """What was measured on a node's GPUs, by Slurm's index."""
        if not (gpus := self._gpus.get(node)):
            return {}
        unnamed = {} if _has_slices(gpus) else {key: each for key, each in gpus.items() if not each.get(_GPU_JOB)}
        found = {int(key): _gpu(each, False) for key, each in unnamed.items() if key.isdecimal() and len(key) < 5}
        for seat in seats:
            averaged = self._is_averaged(jobs[seat.job])
            found.update({index: _gpu(each, averaged) for index, each in self._held(seat, jobs[seat.job]).items()})
        return found

    def _held(self, seat: Seat, job: JobRecord) -> dict[int, _Metrics]:
        """Slurm's index is usually the device's minor number, but the exporter's word on whose it is comes first.

        Where a node has slices, only that word counts.
        """
        gpus = self._gpus.get(seat.node.name, {}) if seat.gpus else {}
        named = [gpus[key] for key in sorted(gpus, key=natural_key) if gpus[key].get(_GPU_JOB) == int(job.id)]
        if named or _has_slices(gpus) or any(_proofs.is_slice(item.model) for item in seat.node.gres):
            return dict(zip(sorted(seat.gpus), named, strict=False))
        return {at: gpus[str(at)] for at in seat.gpus if str(at) in gpus}


def _has_slices(gpus: Iterable[str]) -> bool:
    return any("/" in key for key in gpus)


def _size(metrics: _Metrics, name: str) -> int | None:
    return int(metrics[name]) if name in metrics else None


def _resident(metrics: _Metrics) -> int | None:
    """The exporter's RSS lacks shared memory, which counts against the job's limit and cannot be dropped."""
    return int(metrics[_RESIDENT] + metrics.get(_SHARED, 0)) if _RESIDENT in metrics else None


def _gpu(metrics: _Metrics, averaged: bool) -> Gpu:
    percent = metrics.get(_GPU_MEAN) if averaged else None
    if percent is None:
        percent = metrics.get(_GPU_USE, metrics[_SLICE_USE] * 100 if _SLICE_USE in metrics else None)
    use = None if percent is None else min(percent / 100, 1)
    return Gpu("unknown", use=use, memory=_size(metrics, _GPU_MEMORY), memory_used=_size(metrics, _GPU_MEMORY_USED))
