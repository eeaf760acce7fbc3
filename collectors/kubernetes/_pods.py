"""A pod as a job."""

from msgspec import structs

from mosaic.collector import plausible
from mosaic.model import Job, Scalar, State

from . import _reasons as reasons
from ._nodes import NANO
from ._objects import Node, Owner, Pod, PodMetrics, seconds
from ._quantities import LARGEST, amount
from ._resources import MILLI, Demand, gpu_count, gpu_model, gpus
from ._settings import KubernetesSource
from ._tables import tables

ATTRIBUTES = ("phase", "qosClass", "controller", "priority", "priorityClassName", "restartPolicy", "schedulerName")


def waiting_job(key: str, pod: Pod, demand: Demand, settings: KubernetesSource) -> Job:
    """A pod that has no node."""
    job = _job(key, pod, demand, pod.spec.node_selector, settings)
    return structs.replace(job, state="held" if reasons.gated(pod) else "pending", reason=reasons.why_unscheduled(pod))


def running_job(
    key: str,
    pod: Pod,
    demand: Demand,
    node: Node | None,
    metrics: PodMetrics | None,
    now: float | None,
    settings: KubernetesSource,
) -> Job:
    """A pod that was given a node. It holds its request from then on, whether or not its containers run."""
    job = _job(key, pod, demand, node.metadata.labels if node else {}, settings)
    node_cores = amount((node.status.allocatable | node.status.capacity)["cpu"], MILLI) / MILLI if node else 0
    cores, started = min(job.cores, node_cores), seconds(pod.status.start_time)
    used, resident = _use(pod, metrics)
    efficiency = plausible(used / cores, cores, node_cores) if used is not None and cores else None
    return structs.replace(
        job,
        cores=cores,
        nodes=(pod.spec.node_name,) if node else (),
        gpus=job.gpus if node else 0,
        started=started,
        wall=None if started is None or now is None else max(now - started, 0),
        efficiency=efficiency,
        basis="unknown" if efficiency is None else "rate",
        resident=resident,
        restarts=sum(status.restart_count for status in pod.status.containers().values()),
        reason=reasons.why_not_working(pod) if node else "its node is not in the cluster's list",
    )


def core_state(pod: Pod) -> State:
    """Claimed until its first container runs, as while an image is pulled."""
    working = pod.status.phase != "Pending" or any(each.state.running for each in pod.status.containers().values())
    return "busy" if working else "claimed"


def _job(key: str, pod: Pod, demand: Demand, node_labels: dict[str, str], settings: KubernetesSource) -> Job:
    metadata, requests = pod.metadata, demand.requests
    owner = next((each for each in metadata.owner_references if each.controller), None)
    return Job(
        key,
        metadata.labels.get(settings.user_label) or metadata.namespace,
        "running",
        requests["cpu"] / MILLI,
        group=metadata.namespace,
        name=metadata.name,
        queue=metadata.namespace,
        batch=f"{metadata.namespace}/{owner.kind}/{owner.name}" if owner else "",
        type=owner.kind.lower() if owner else "pod",
        submitted=seconds(metadata.creation_timestamp),
        memory=requests["memory"] or None,
        memory_limit=demand.whole.limits["memory"] or demand.limits["memory"],
        limit=pod.spec.active_deadline_seconds,
        attributes=(*_attributes(pod, owner), *map(metadata.labels.get, settings.attributes)),
        gpus=gpu_count(requests),
        gpu_model=next((gpu_model(node_labels, resource) for resource in gpus(requests)), ""),
        tables=tables(pod, demand),
    )


def _attributes(pod: Pod, owner: Owner | None) -> tuple[Scalar, ...]:
    spec, controller = pod.spec, f"{owner.kind}/{owner.name}" if owner else None
    names = (spec.priority_class_name, spec.restart_policy, spec.scheduler_name)
    return pod.status.phase, pod.status.qos_class or None, controller, spec.priority, *(name or None for name in names)


def _use(pod: Pod, metrics: PodMetrics | None) -> tuple[float | None, int | None]:
    """Cores and bytes. Unknown if the figures leave out a container, or are those of an earlier pod of this name."""
    if not metrics or not metrics.containers:
        return None, None
    running = {name for name, status in pod.status.containers().items() if status.state.running}
    if not running <= {each.name for each in metrics.containers}:
        return None, None
    if metrics.timestamp and pod.status.start_time and metrics.timestamp < pod.status.start_time:
        return None, None
    nanocores, resident = _total(metrics, "cpu", NANO), _total(metrics, "memory", 1)
    return None if nanocores is None else nanocores / NANO, resident


def _total(metrics: PodMetrics, resource: str, scale: int) -> int | None:
    figures = [each.usage.get(resource, "") for each in metrics.containers or ()]
    return min(sum(amount(figure, scale) for figure in figures), LARGEST) if all(figures) else None
