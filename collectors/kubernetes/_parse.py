"""From Kubernetes' objects to a snapshot."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import median_high
from typing import TypeVar

from mosaic import limits
from mosaic.collector import Document
from mosaic.errors import SourceError
from mosaic.model import Job, Queue, Snapshot, Words
from mosaic.units import format_count

from ._formats import METRICS_GROUP, SAVE_PODS
from ._nodes import Tenant, allocatable, to_node
from ._objects import Node, NodeMetrics, Pod, PodMetrics, condition, seconds
from ._pods import ATTRIBUTES, core_state, running_job, waiting_job
from ._read import Objects, read
from ._reasons import gated
from ._resources import MILLI, demand
from ._settings import KubernetesSource

M = TypeVar("M", NodeMetrics, PodMetrics)

_WORDS = Words(
    queue="namespace",
    order="order of priority, then age",
    ask_cores="resources.requests.cpu: {}",
    ask_memory="resources.requests.memory: {}Mi",
    ask_gpus="resources.limits.nvidia.com/gpu: {}",
)
_FRESH = 600
"""Seconds. A kubelet reports at least every five minutes, and metrics-server asks it every minute or so."""
_NO_METRICS = {
    "": f"no metrics were given; save `kubectl get --raw /apis/{METRICS_GROUP}/v1beta1/pods` too",
    "NotFound": f"the cluster has no {METRICS_GROUP}; install metrics-server",
    "Forbidden": f"listing {METRICS_GROUP} is forbidden; bind the user to the role in cron/kubernetes-role.yaml",
}


def parse(documents: Sequence[Document], settings: KubernetesSource) -> Snapshot:
    """Finished pods hold nothing, and are left out."""
    objects = read(documents)
    now, nodes = _now(objects), _sized(objects.nodes)
    pods = {key: pod for key, pod in sorted(objects.pods.items()) if pod.status.phase not in ("Succeeded", "Failed")}
    bound = {key: pod for key, pod in pods.items() if pod.spec.node_name}
    waiting = {key: pod for key, pod in pods.items() if not (pod.spec.node_name or pod.metadata.deletion_timestamp)}
    pod_metrics, node_metrics = _fresh(objects.pod_metrics, now), _fresh(objects.node_metrics, now)

    jobs: list[Job] = []
    tenants: dict[str, list[Tenant]] = defaultdict(list)
    for key, pod in bound.items():
        asked = demand(pod)
        tenants[pod.spec.node_name].append(Tenant(len(jobs), core_state(pod), asked.requests))
        jobs.append(running_job(key, pod, asked, nodes.get(pod.spec.node_name), pod_metrics.get(key), now, settings))
    homeless = sum(not job.nodes for job in jobs)
    queues = _queues(pods, waiting)
    return Snapshot(
        time=now,
        nodes=tuple(
            to_node(n, tenants[name], node_metrics.get(name), settings.partition_label) for name, n in nodes.items()
        ),
        jobs=(*jobs, *_head_of_queue(waiting, settings)),
        pending=sum(queue.pending or 0 for queue in queues),
        held=sum(queue.held or 0 for queue in queues),
        queues=queues,
        attributes=(*ATTRIBUTES, *settings.attributes),
        words=_WORDS,
        skipped=len(objects.malformed) + len(objects.nodes) - len(nodes),
        warnings=tuple(_warnings(objects, homeless)),
    )


def _sized(nodes: Mapping[str, Node]) -> dict[str, Node]:
    """A node that its kubelet has not yet described has no size."""
    cores = {name: allocatable(node)["cpu"] / MILLI for name, node in nodes.items()}
    if sum(cores.values()) > limits.TOTAL_CORES:
        raise SourceError(
            f"the nodes have more than the limit of {limits.TOTAL_CORES:,} cores; check the list of nodes"
        )
    return {name: nodes[name] for name in sorted(nodes) if cores[name]}


def _now(objects: Objects) -> float | None:
    """A list carries no time of its own, so take the latest in it, but not from a node whose clock runs ahead."""
    ready = (condition(node.status.conditions, "Ready") for node in objects.nodes.values())
    reports = [each.last_heartbeat_time for each in ready if each.status == "True"]
    reports += [each.timestamp for each in objects.node_metrics.values()]
    reports += [each.timestamp for each in objects.pod_metrics.values()]
    by_nodes = list(filter(None, map(seconds, reports)))
    latest = median_high(by_nodes) + _FRESH if by_nodes else 0
    created = [pod.metadata.creation_timestamp for pod in objects.pods.values()]
    by_server = list(filter(None, map(seconds, created)))
    return max([moment for moment in by_nodes if moment <= latest] + by_server, default=None)


def _fresh(metrics: Mapping[str, M], now: float | None) -> dict[str, M]:
    oldest = (now or 0) - _FRESH
    return {key: each for key, each in metrics.items() if (seconds(each.timestamp) or oldest) >= oldest}


def _queues(pods: Mapping[str, Pod], waiting: Mapping[str, Pod]) -> tuple[Queue, ...]:
    tally = Counter((pod.metadata.namespace, gated(pod)) for pod in waiting.values())
    namespaces = sorted({pod.metadata.namespace for pod in pods.values()})
    return tuple(Queue(name, tally[name, False], tally[name, True]) for name in namespaces)


def _head_of_queue(waiting: Mapping[str, Pod], settings: KubernetesSource) -> Iterator[Job]:
    def turn(key: str) -> tuple[bool, int, float]:
        pod = waiting[key]
        return gated(pod), -pod.spec.priority, seconds(pod.metadata.creation_timestamp) or 0

    listed: Counter[str] = Counter()
    for key in sorted(waiting, key=turn):
        pod = waiting[key]
        listed[pod.metadata.namespace] += 1
        if listed[pod.metadata.namespace] <= settings.queue_head:
            yield waiting_job(key, pod, demand(pod), settings)


def _warnings(objects: Objects, homeless: int) -> Iterator[str]:
    if "PodMetrics" not in objects.whole:
        dead = f"{METRICS_GROUP} does not answer; check metrics-server"
        yield f"efficiency is unknown, as {_NO_METRICS.get(objects.metrics_failure, dead)}"
    if homeless:
        yield f"no listed node holds {format_count(homeless, 'running pod')}; if that lasts, check the list of nodes"
    # Without -A kubectl lists one namespace, and when it is refused it still prints an empty list.
    namespaces = {pod.metadata.namespace for pod in objects.pods.values()}
    if objects.nodes and "Pod" not in objects.begun and len(namespaces) < 2:
        yield f"the pods of other namespaces may be missing, and their cores shown as idle; save {SAVE_PODS}"
