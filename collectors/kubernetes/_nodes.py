"""A node and the pods on it, as runs of cores."""

from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from typing import NamedTuple

from mosaic import limits, model
from mosaic.collector import Hold, tile
from mosaic.errors import SourceError
from mosaic.model import NO_JOB, Gpu, Run, State

from ._objects import Node, NodeMetrics, condition
from ._quantities import amount
from ._reasons import word
from ._resources import MILLI, Counts, counts, gpu_count, gpu_model, gpus

NANO = 10**9
AUTOSCALER_LABELS = (
    "karpenter.sh/nodepool",
    "eks.amazonaws.com/nodegroup",
    "cloud.google.com/gke-nodepool",
    "kubernetes.azure.com/agentpool",
)
CONTROL_PLANE = "node-role.kubernetes.io/control-plane"
BUILT_IN_TAINT = "node.kubernetes.io/"
"""These only repeat a node's conditions."""

_BAD_WHEN_TRUE = ("MemoryPressure", "DiskPressure", "PIDPressure", "NetworkUnavailable")


class Tenant(NamedTuple):
    """A pod on its node."""

    job: int
    state: State
    requests: Counts


def allocatable(node: Node) -> Counts:
    """What the scheduler may hand out. Raises SourceError if that is absurd."""
    size = counts(node.status.allocatable or node.status.capacity)
    devices = max(gpu_count(size), gpu_count(counts(node.status.capacity)))
    for count, limit, noun in ((size["cpu"] / MILLI, limits.NODE_CORES, "cores"), (devices, limits.NODE_GPUS, "GPUs")):
        if count > limit:
            raise SourceError(f"the node {node.metadata.name!r} has more than the limit of {limit:,} {noun}; mend it")
    return size


def to_node(node: Node, tenants: Sequence[Tenant], metrics: NodeMetrics | None, partition_label: str) -> model.Node:
    """The larger pods come first, as a square takes the colour of the run at its left edge."""
    size, rest, labels = allocatable(node), _rest(node), node.metadata.labels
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
        note="; ".join(_remarks(node)),
        status=("NotReady" if rest == "down" else "Ready") + (",SchedulingDisabled" if node.spec.unschedulable else ""),
        gpus=tuple(_gpus(node, size, tenants, rest)),
        transient=any(label in labels for label in AUTOSCALER_LABELS),
    )


def _barriers(node: Node) -> list[str]:
    return [taint.key for taint in node.spec.taints if taint.effect != "PreferNoSchedule"]


def _rest(node: Node) -> State:
    if condition(node.status.conditions, "Ready").status != "True":
        return "down"
    if node.spec.unschedulable:
        return "offline"
    return "owner" if CONTROL_PLANE in _barriers(node) else "idle"


def _remarks(node: Node) -> Iterator[str]:
    ready = condition(node.status.conditions, "Ready")
    if ready.status == "False":
        yield f"not ready: {word(ready.reason) or 'no reason given'}"
    elif ready.status != "True":
        yield "its kubelet is silent"
    if node.spec.unschedulable:
        yield "cordoned"
    yield from (name for name in _BAD_WHEN_TRUE if condition(node.status.conditions, name).status == "True")
    if taints := [key for key in _barriers(node) if not key.startswith(BUILT_IN_TAINT)]:
        yield f"tainted with {', '.join(taints[:5])}"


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


def _gpus(node: Node, size: Counts, tenants: Sequence[Tenant], rest: State) -> Iterator[Gpu]:
    """Kubernetes tells how many devices a pod has, but not which. Those that are not allocatable have failed."""
    for resource, installed in gpus(counts(node.status.capacity) | size).items():
        name = gpu_model(node.metadata.labels, resource)
        holders = chain.from_iterable(repeat(tenant, tenant.requests[resource]) for tenant in tenants)
        for index in range(installed):
            holder = next(holders, None)
            state = holder.state if holder else rest if index < size[resource] else "down"
            yield Gpu("down" if rest == "down" else state, name, holder.job if holder else NO_JOB)
