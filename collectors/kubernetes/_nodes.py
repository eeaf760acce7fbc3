"""A node and the pods on it, as runs of cores."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mosaic import limits, model
from mosaic.collector import Hold, tile
from mosaic.model import NO_JOB, Gpu, Run, State
from mosaic.units import format_count, format_number

from ._devices import DeviceNames, GpuPool, gpu_model, gpu_pools
from ._objects import Node, NodeMetrics, condition
from ._outages import PRESSURES, barriers, outage, why_not_ready
from ._quantities import LARGEST, NANO, amount
from ._resources import MILLI, Counts, counts, gpus

AUTOSCALER_LABELS = (
    "karpenter.sh/nodepool",
    "eks.amazonaws.com/nodegroup",
    "cloud.google.com/gke-nodepool",
    "kubernetes.azure.com/agentpool",
)
_CONTROL_PLANE_ROLES = ("control-plane", "controlplane", "master", "etcd")
CONTROL_PLANE_TAINTS = frozenset(
    ("CriticalAddonsOnly", *(f"node-role.kubernetes.io/{role}" for role in _CONTROL_PLANE_ROLES))
)
VIRTUAL_LABELS = {"type": "virtual-kubelet", "liqo.io/type": "virtual-node"}
VIRTUAL_TAINT = "virtual-kubelet.io/provider"
BUILT_IN_TAINT = "node.kubernetes.io/"
"""These only repeat a node's conditions."""


class Tenant(NamedTuple):
    """A pod on its node."""

    job: int
    state: State
    requests: Counts


class Host(NamedTuple):
    """A node, with what is worked out once for all its pods."""

    node: Node
    size: Counts
    """What the scheduler may hand out."""
    capacity: float
    """All its cores."""
    pools: dict[str, GpuPool]
    virtual: bool
    """It stands for a service elsewhere, and claims a size that any pod fits."""


def to_host(node: Node, names: DeviceNames) -> Host:
    """Size up a node."""
    status, labels = node.status, node.metadata.labels
    size, capacity = counts(status.allocatable or status.capacity, names), counts(status.capacity, names)
    virtual = any(labels.get(key) == value for key, value in VIRTUAL_LABELS.items())
    virtual |= any(taint.key == VIRTUAL_TAINT for taint in node.spec.taints)
    cores = min((capacity["cpu"] or size["cpu"]) / MILLI, limits.NODE_CORES)
    return Host(node, size, cores, {} if virtual else gpu_pools(node, gpus(capacity | size)), virtual)


def to_node(
    host: Host, tenants: Sequence[Tenant], metrics: NodeMetrics | None, partition_label: str, now: float | None
) -> model.Node:
    """Lay out a node. The larger pods come first, as a square takes the colour of the run at its left edge."""
    if host.virtual:
        host, metrics = _as_large_as(host, tenants), None
    node, size = host.node, host.size
    rest, labels = _rest(node), node.metadata.labels
    tenants = sorted(tenants, key=lambda tenant: -tenant.requests["cpu"])
    usage = metrics.usage if metrics else {}
    asked = sum(tenant.requests["memory"] for tenant in tenants)
    return model.Node(
        node.metadata.name,
        _runs(size["cpu"], tenants, rest),
        partitions=(labels[partition_label],) if labels.get(partition_label) else (),
        load=round(amount(usage["cpu"], NANO) / NANO, 3) if "cpu" in usage else None,
        memory=size["memory"] or None,
        memory_free=max(size["memory"] - asked, 0) if size["memory"] else None,
        memory_used=amount(usage["memory"]) if "memory" in usage else None,
        note="; ".join(_remarks(host)),
        status=("NotReady" if rest == "down" else "Ready") + (",SchedulingDisabled" if node.spec.unschedulable else ""),
        gpus=tuple(_gpus(host, tenants, rest)),
        transient=host.virtual or any(label in labels for label in AUTOSCALER_LABELS),
        outage=outage(node, now),
        choosy=bool(barriers(node)),
    )


def _as_large_as(host: Host, tenants: Sequence[Tenant]) -> Host:
    """Give a virtual node the cores and GPUs that its pods hold. It has no memory of its own to run out of."""
    held: Counts = Counter()
    for tenant in tenants:
        held.update(tenant.requests)
    devices = {name: min(count, LARGEST) for name, count in gpus(held).items()}
    size = Counter(devices | {"cpu": min(held["cpu"], limits.NODE_CORES * MILLI)})
    return host._replace(size=size, pools=gpu_pools(host.node, devices))


def _rest(node: Node) -> State:
    if condition(node.status.conditions, "Ready").status != "True":
        return "down"
    if node.spec.unschedulable:
        return "offline"
    return "idle" if CONTROL_PLANE_TAINTS.isdisjoint(taint.key for taint in barriers(node)) else "owner"


def _remarks(host: Host) -> Iterator[str]:
    node = host.node
    ready = condition(node.status.conditions, "Ready")
    if ready.status != "True":
        yield why_not_ready(ready)
    if node.spec.unschedulable:
        yield "cordoned"
    yield from (name for name in PRESSURES if condition(node.status.conditions, name).status == "True")
    if taints := [taint.key for taint in barriers(node) if not taint.key.startswith(BUILT_IN_TAINT)]:
        yield f"tainted with {', '.join(taints[:5])}"
    if host.virtual:
        yield "virtual, and shown as large as its pods"
    for resource, pool in list(host.pools.items())[:5]:
        if pool.drawn != pool.units:
            yield f"its {format_number(pool.units)} {resource} are shown as {format_count(pool.drawn, 'GPU')}"


def _runs(size: int, tenants: Sequence[Tenant], rest: State) -> tuple[Run, ...]:
    holds, taken = [], 0
    for tenant in tenants:
        # Static pods bypass the scheduler, so requests can exceed the node. The last pods then share cores.
        if wanted := min(tenant.requests["cpu"], size):
            holds.append(Hold(min(taken, size - wanted) / MILLI, wanted / MILLI, tenant.state, tenant.job))
            taken += wanted
    runs = tile(size / MILLI, holds, rest)
    weightless = [Run("down" if rest == "down" else each.state, 0, each.job) for each in tenants[len(holds) :]]
    return (*(run for run in runs if run.job != NO_JOB), *weightless, *(run for run in runs if run.job == NO_JOB))


def _gpus(host: Host, tenants: Sequence[Tenant], rest: State) -> Iterator[Gpu]:
    """Kubernetes tells how many devices a pod has, but not which. Those that are not allocatable have failed."""
    for resource, pool in host.pools.items():
        name, sound = gpu_model(host.node.metadata.labels, resource), pool.drawn_for(host.size[resource])
        holders: list[Tenant] = []
        taken = 0
        for tenant in tenants:
            taken = min(taken + tenant.requests[resource], pool.units)
            holders += [tenant] * (pool.drawn_for(taken) - len(holders))
        for index in range(pool.drawn):
            holder = holders[index] if index < len(holders) else None
            state = holder.state if holder else rest if index < sound else "down"
            yield Gpu("down" if rest == "down" else state, name, holder.job if holder else NO_JOB)
