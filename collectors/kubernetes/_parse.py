"""From Kubernetes' objects to a snapshot."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from statistics import median_high
from typing import TypeVar

from mosaic.collector import Document, check_sizes, queue_heads
from mosaic.model import Job, Queue, Snapshot, Words
from mosaic.units import format_count

from ._devices import DeviceNames
from ._formats import JOBS_GROUP, METRICS_GROUP, SAVE_PODS
from ._nodes import Host, Tenant, to_host, to_node
from ._objects import FINISHED, Node, NodeMetrics, Pod, PodMetrics, condition, seconds
from ._pods import ATTRIBUTES, JobMaker, core_state
from ._read import Objects, read
from ._reasons import gated
from ._resources import MILLI, demand
from ._settings import KubernetesSource
from ._suspended import Waiting, is_suspended, suspended
from ._usage import nodes_with_false_zeros, usage

M = TypeVar("M", NodeMetrics, PodMetrics)

_WORDS = Words(
    queue="namespace",
    order="order of priority, then age",
    ask_cores="resources.requests.cpu: {}",
    ask_memory="resources.requests.memory: {}Mi",
    ask_gpus="resources.limits.nvidia.com/gpu: {}",
    drain="kubectl cordon {}",
)
_FRESH = 600
"""Seconds. A kubelet reports at least every five minutes, and metrics-server asks it every minute or so."""
_BIND = "bind the user to the role in cron/kubernetes-role.yaml"
_NO_METRICS = {
    "": f"no metrics were given; save `kubectl get --raw /apis/{METRICS_GROUP}/v1beta1/pods` too",
    "NotFound": f"the cluster has no {METRICS_GROUP}; install metrics-server",
    "Forbidden": f"listing {METRICS_GROUP} is forbidden; {_BIND}",
}


def parse(documents: Sequence[Document], settings: KubernetesSource) -> Snapshot:
    """Make the snapshot. Finished pods hold nothing, and are left out."""
    objects, names = read(documents), DeviceNames(settings.gpu_resources, settings.not_gpu_resources)
    now, hosts = _now(objects), _hosts(objects.nodes, names)
    pods = {key: pod for key, pod in sorted(objects.pods.items()) if pod.status.phase not in FINISHED}
    bound = {key: pod for key, pod in pods.items() if pod.spec.node_name}
    unbound = ((key, pod) for key, pod in pods.items() if not (pod.spec.node_name or pod.metadata.deletion_timestamp))
    waiting = {key: Waiting(pod, gated(pod)) for key, pod in unbound} | suspended(objects.jobs, pods)
    pod_metrics, node_metrics = _fresh(objects.pod_metrics, now), _fresh(objects.node_metrics, now)
    demands = {key: demand(pod, names) for key, pod in bound.items()}
    usages = {key: usage(pod, demands[key], pod_metrics.get(key)) for key, pod in bound.items()}
    faulty = nodes_with_false_zeros(bound, demands, usages, node_metrics)

    maker = JobMaker(settings, hosts, now)
    jobs: list[Job] = []
    tenants: dict[str, list[Tenant]] = defaultdict(list)
    for key, pod in bound.items():
        used = usages[key]._replace(cores=None, false_zero=True) if pod.spec.node_name in faulty else usages[key]
        tenants[pod.spec.node_name].append(Tenant(len(jobs), core_state(pod), demands[key].requests))
        jobs.append(maker.running(key, pod, demands[key], used))
    homeless = sum(not job.nodes for job in jobs)
    for key in _head_of_queue(waiting, settings.queue_head):
        jobs.append(maker.waiting(key, waiting[key], demand(waiting[key].pod, names)))
    queues, warnings = _queues(pods, waiting), dict(_warnings(objects, homeless, faulty))
    return Snapshot(
        time=now,
        nodes=tuple(
            to_node(host, tenants[name], node_metrics.get(name), settings.partition_label, now)
            for name, host in hosts.items()
            if tenants[name] or not host.virtual
        ),
        jobs=tuple(jobs),
        pending=sum(queue.pending or 0 for queue in queues),
        held=sum(queue.held or 0 for queue in queues),
        queues=queues,
        attributes=(*ATTRIBUTES, *settings.attributes),
        words=_WORDS,
        skipped=len(objects.malformed) + len(objects.nodes) - len(hosts),
        warnings=tuple(warnings),
        partial=tuple(warning for warning, failed in warnings.items() if failed),
        requests=maker.requests.records,
        caveats=maker.caveats.records,
        needs=maker.needs.records,
    )


def _hosts(nodes: Mapping[str, Node], names: DeviceNames) -> dict[str, Host]:
    """Size up the nodes, and leave out those that their kubelets have not yet described."""
    hosts = {name: to_host(nodes[name], names) for name in sorted(nodes)}
    real = ((name, host) for name, host in hosts.items() if not host.virtual)
    check_sizes(
        (name, host.size["cpu"] / MILLI, sum(pool.drawn for pool in host.pools.values())) for name, host in real
    )
    return {name: host for name, host in hosts.items() if host.size["cpu"]}


def _now(objects: Objects) -> float | None:
    """A list carries no time of its own, so take the latest in it, but not from a node whose clock runs ahead."""
    ready = (condition(node.status.conditions, "Ready") for node in objects.nodes.values())
    reports = [each.last_heartbeat_time for each in ready if each.status == "True"]
    reports += [each.timestamp for each in objects.node_metrics.values()]
    reports += [each.timestamp for each in objects.pod_metrics.values()]
    by_nodes = list(filter(None, map(seconds, reports)))
    latest = median_high(by_nodes) + _FRESH if by_nodes else 0
    created = [pod.metadata.creation_timestamp for pod in objects.pods.values()]
    created += [job.metadata.creation_timestamp for job in objects.jobs.values() if is_suspended(job)]
    by_server = list(filter(None, map(seconds, created)))
    return max([moment for moment in by_nodes if moment <= latest] + by_server, default=None)


def _fresh(metrics: Mapping[str, M], now: float | None) -> dict[str, M]:
    oldest = (now or 0) - _FRESH
    return {key: each for key, each in metrics.items() if (seconds(each.timestamp) or oldest) >= oldest}


def _queues(pods: Mapping[str, Pod], waiting: Mapping[str, Waiting]) -> tuple[Queue, ...]:
    tally = Counter((entry.pod.metadata.namespace, entry.held) for entry in waiting.values())
    namespaces = sorted({pod.metadata.namespace for pod in pods.values()} | {name for name, _ in tally})
    return tuple(Queue(name, tally[name, False], tally[name, True]) for name in namespaces)


def _head_of_queue(waiting: Mapping[str, Waiting], length: int) -> list[str]:
    def turn(key: str) -> tuple[bool, bool, int, float]:
        entry = waiting[key]
        created = seconds(entry.pod.metadata.creation_timestamp) or 0
        # A Job that waits to be admitted comes after every pod that the scheduler already has.
        return entry.held, bool(entry.reason), -entry.pod.spec.priority, created

    in_order = sorted(waiting, key=turn)
    return queue_heads(in_order, length, lambda key: ([waiting[key].pod.metadata.namespace], waiting[key].held))


def _warnings(objects: Objects, homeless: int, faulty: set[str]) -> Iterator[tuple[str, bool]]:
    """Yield each warning, and whether it tells of a failure rather than of how the site is set up."""
    if "PodMetrics" not in objects.whole:
        standing = _NO_METRICS.get(objects.failures.get(METRICS_GROUP, ""))
        cause = standing or f"{METRICS_GROUP} does not answer; check metrics-server"
        yield f"efficiency is unknown, as {cause}", not standing
    if faulty:
        where = f"{format_count(len(faulty), 'node')}, such as {min(faulty)}, where every container reads exactly 0 CPU"
        yield f"efficiency is unknown on {where}; check the kubelet and the container runtime", False
    if "Job" not in objects.whole and (failure := objects.failures.get(JOBS_GROUP)):
        failed = failure != "Forbidden"
        cause = "failed; check the API server and `deadline`" if failed else f"is forbidden; {_BIND}"
        remedy = f"{cause}, or set `suspended_jobs = false`"
        yield f"suspended Jobs are not counted, as listing jobs.{JOBS_GROUP} {remedy}", failed
    if homeless:
        pods = format_count(homeless, "running pod")
        yield f"no listed node holds {pods}; if that lasts, check the list of nodes", False
    # Without -A kubectl lists one namespace, and when it is refused it still prints an empty list.
    namespaces = {pod.metadata.namespace for pod in objects.pods.values()}
    if objects.nodes and "Pod" not in objects.begun and len(namespaces) < 2:
        yield f"the pods of other namespaces may be missing, and their cores shown as idle; save {SAVE_PODS}", False
