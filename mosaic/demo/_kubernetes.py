"""A scene as `kubectl get -o json` and the metrics API would print it, without the fields that mosaic never reads."""

import math
import time
from collections.abc import Iterable

import msgspec

from mosaic.collector import Document
from mosaic.demo.hardware import Machine
from mosaic.demo.jobs import Batch, Job, Scene
from mosaic.hosts import short_name

Object = dict[str, object]

_METRICS = "metrics.k8s.io/v1beta1"
_SIDECAR = "log-shipper"
_SIDECAR_REQUEST, _SIDECAR_USE = 512, 40
"""MiB."""
_ASLEEP = 0.002
"""The cores that a container uses while it waits."""
_GRACE_PERIOD = 3600


def write(scene: Scene) -> list[Document]:
    """Return the nodes, the pods and the metrics of both."""
    jobs = scene.jobs_by_machine()
    pods = [_running(job, scene) for job in scene.jobs]
    pods += [_waiting(batch, task, scene) for batch in scene.waiting for task in range(batch.size)]
    by_node = (_node_metrics(machine, jobs[machine.name], scene) for machine in scene.machines)
    return [
        _list("nodes.json", "v1", "NodeList", (_node(machine, scene) for machine in scene.machines)),
        _list("pods.json", "v1", "PodList", pods),
        _list("metrics.json", _METRICS, "PodMetricsList", (_pod_metrics(job, scene) for job in scene.jobs)),
        _list("metrics-nodes.json", _METRICS, "NodeMetricsList", by_node),
    ]


def job_id(batch: Batch, task: int, end: int) -> str:
    """Return the pod's namespace and name."""
    return f"{batch.habit.group}/{_pod_name(batch, task)}"


def node_name(machine: Machine) -> str:
    """Return what Kubernetes calls the machine."""
    return short_name(machine.name)


def look_alike(job: Job, scene: Scene) -> str:
    """Return what makes a healthy pod look wasteful in this output, if anything does."""
    machine, manner = job.machines[0], job.batch.habit.manner
    if manner == "pod_total_row" or job.pauses(scene.now) or job.turned(scene.now):
        return manner
    return f"{machine.model.gpu_offer}_gpu" if machine.model.gpu_offer else machine.condition(scene.now)


def _list(name: str, version: str, kind: str, items: Iterable[Object]) -> Document:
    return Document(name, msgspec.json.encode({"kind": kind, "apiVersion": version, "metadata": {}, "items": [*items]}))


def _time(moment: float, scene: Scene) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(scene.end + moment))


def _pod_name(batch: Batch, task: int) -> str:
    return f"{batch.habit.name}-{batch.number}-{task}"


def _node(machine: Machine, scene: Scene) -> Object:
    model = machine.model
    size = {"cpu": str(model.cores), "memory": f"{model.memory}Gi", "pods": "110"}
    if model.gpu_offer == "renamed":
        size[f"nvidia.com/{model.gpu_model}"] = str(model.gpus)
    ready = {"type": "Ready", "status": "True", "lastHeartbeatTime": _time(scene.now, scene)}
    status = {"capacity": size, "allocatable": size, "conditions": [ready]}
    return {"metadata": {"name": node_name(machine)}, "spec": {}, "status": status}


def _metadata(batch: Batch, task: int, scene: Scene) -> Object:
    owner = {"apiVersion": "batch/v1", "kind": "Job", "name": f"{batch.habit.name}-{batch.number}", "controller": True}
    return {
        "name": _pod_name(batch, task),
        "namespace": batch.habit.group,
        "creationTimestamp": _time(batch.submitted, scene),
        "labels": {"example.org/user": batch.user},
        "ownerReferences": [owner],
    }


def _main_memory(batch: Batch) -> int:
    return batch.seat.memory - (_SIDECAR_REQUEST if batch.habit.sidecar else 0)


def _spec(batch: Batch, machine: Machine | None = None) -> Object:
    habit, offer = batch.habit, machine.model.gpu_offer if machine else ""
    limits = {"memory": f"{_main_memory(batch)}Mi"}
    if machine and offer == "renamed":
        limits[f"nvidia.com/{machine.model.gpu_model}"] = str(habit.gpus)
    resources: Object = {"requests": {"cpu": _millicores(batch.seat.cores - habit.sidecar), **limits}, "limits": limits}
    containers = [{"name": "main", "resources": resources}]
    if habit.sidecar:
        requests = {"cpu": _millicores(habit.sidecar), "memory": f"{_SIDECAR_REQUEST}Mi"}
        containers.append({"name": _SIDECAR, "resources": {"requests": requests}})
    spec: Object = {"containers": containers, "restartPolicy": "Never"}
    if offer == "claimed":
        resources["claims"] = [{"name": "gpu"}]
        spec["resourceClaims"] = [{"name": "gpu", "resourceClaimTemplateName": "one-gpu"}]
    return spec | {"nodeName": node_name(machine)} if machine else spec


def _millicores(cores: float) -> str:
    return f"{round(cores * 1000)}m" if cores % 1 else str(int(cores))


def _running(job: Job, scene: Scene) -> Object:
    metadata, started = _metadata(job.batch, job.task, scene), _time(job.started, scene)
    if job.turned(scene.now):
        metadata["deletionTimestamp"] = _time(job.started + job.turns_at + _GRACE_PERIOD, scene)
        metadata["deletionGracePeriodSeconds"] = _GRACE_PERIOD
    names = ("main", _SIDECAR) if job.batch.habit.sidecar else ("main",)
    statuses = [{"name": name, "state": {"running": {"startedAt": started}}} for name in names]
    status = {"phase": "Running", "startTime": started, "containerStatuses": statuses}
    return {"metadata": metadata, "spec": _spec(job.batch, job.machines[0]), "status": status}


def _waiting(batch: Batch, task: int, scene: Scene) -> Object:
    spec, nodes = _spec(batch), len(scene.machines)
    reason, message = "Unschedulable", f"0/{nodes} nodes are available: {nodes} Insufficient cpu."
    if batch.obstacle not in ("", "size"):
        spec["schedulingGates"] = [{"name": "example.org/admission"}]
        reason, message = "SchedulingGated", "Scheduling is blocked due to non-empty scheduling gates"
    unscheduled = {"type": "PodScheduled", "status": "False", "reason": reason, "message": message}
    status = {"phase": "Pending", "conditions": [unscheduled]}
    return {"metadata": _metadata(batch, task, scene), "spec": spec, "status": status}


def _usage(cores: float, kib: float) -> Object:
    return {"cpu": f"{round(cores * 1e9)}n" if cores else "0", "memory": f"{int(kib)}Ki"}


def _pod_metrics(job: Job, scene: Scene) -> Object:
    batch = job.batch
    # A sample of a few seconds wavers more than a counter does.
    cores = max(job.load(scene.now) * (1 + 0.04 * math.sin(scene.now + job.resident)), _ASLEEP)
    used = {"main": (cores, job.resident * _main_memory(batch) / batch.seat.memory)}
    if batch.habit.sidecar:
        used[_SIDECAR] = _ASLEEP, _SIDECAR_USE * 1024
    if batch.habit.manner == "pod_total_row":
        used[""] = used["main"]
    counts = job.machines[0].condition(scene.now) != "zero_metrics"
    return {
        "metadata": {"name": _pod_name(batch, job.task), "namespace": batch.habit.group},
        "timestamp": _time(scene.now, scene),
        "window": "15s",
        "containers": [{"name": name, "usage": _usage(cpu * counts, kib)} for name, (cpu, kib) in used.items()],
    }


def _node_metrics(machine: Machine, jobs: list[Job], scene: Scene) -> Object:
    usage = _usage(0.1 + sum(job.load(scene.now) for job in jobs), 2**20 + sum(job.resident for job in jobs))
    metadata = {"name": node_name(machine)}
    return {"metadata": metadata, "timestamp": _time(scene.now, scene), "window": "20s", "usage": usage}
