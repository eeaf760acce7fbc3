"""What pods use, from their metrics, and what those figures prove."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from mosaic.model import Caveat, Member

from ._objects import ContainerStatus, NodeMetrics, Pod, PodMetrics
from ._quantities import LARGEST, NANO, amount
from ._resources import MILLI, Demand

_DAEMONS = 0.5
"""Cores. The most that a node is taken to use for itself while its pods sleep."""
_TELLING_SHARE = 0.25
"""Of what its pods request. A node that uses this much may be running them."""

_CPU_SAMPLE = Caveat("cpu", "sample", "Kubernetes gives the use of a short moment, and keeps no history")
_MEMORY_SAMPLE = Caveat("memory", "sample", "it is the working set of one moment, and a peak may pass unseen")
_NO_METRICS = Caveat("cpu", "unknown", "there are no fresh metrics for all of its containers")
_NO_REQUEST = Caveat("cpu", "unknown", "it requests no CPU, so there is nothing to compare its use with")
_FALSE_ZERO = Caveat("cpu", "unknown", "its node reports exactly 0 for every container, which is a fault of the node")
_IMPOSSIBLE = Caveat("cpu", "unknown", "its metrics show more than its node can deliver")
_CPU_RESTARTING = Caveat("cpu", "lower_bound", "one of its containers waits to start")
_MEMORY_STOPPED = Caveat("memory", "lower_bound", "one of its containers is not running")
_MEMORY_KILLED = Caveat("memory", "lower_bound", "one of its containers was killed for lack of memory")
_NO_GPU_USE = Caveat("gpu", "unknown", "Kubernetes does not tell how much a GPU is used")


class Usage(NamedTuple):
    """What a pod uses, in all and by container."""

    cores: float | None = None
    resident: int | None = None
    containers: Mapping[str, tuple[float | None, int | None]] = {}
    false_zero: bool = False


def usage(pod: Pod, demand: Demand, metrics: PodMetrics | None) -> Usage:
    """Add up the pod's own containers, as some providers add rows for its sandbox and its total.

    It is unknown if the figures leave out a running container, or are those of an earlier pod of this name.
    """
    if not metrics or not metrics.containers:
        return Usage()
    if metrics.timestamp and pod.status.start_time and metrics.timestamp < pod.status.start_time:
        return Usage()
    rows, statuses = {each.name: each.usage for each in metrics.containers}, pod.status.containers()
    containers: dict[str, tuple[float | None, int | None]] = {}
    cores: float | None = 0
    resident: int | None = 0
    for share in demand.shares:
        row, status = rows.get(share.name), statuses.get(share.name)
        if row is None:
            if status and status.state.running:
                return Usage()
        elif not (status and status.state.terminated):
            cpu = amount(row["cpu"], NANO) / NANO if "cpu" in row else None
            memory = amount(row["memory"]) if "memory" in row else None
            containers[share.name] = cpu, memory
            cores = None if cores is None or cpu is None else cores + cpu
            resident = None if resident is None or memory is None else min(resident + memory, LARGEST)
    # No process runs in no memory at all.
    return Usage(cores, resident or None, containers) if containers else Usage()


def nodes_with_false_zeros(
    pods: Mapping[str, Pod], demands: Mapping[str, Demand], usages: Mapping[str, Usage], own: Mapping[str, NodeMetrics]
) -> set[str]:
    """Find the nodes whose kubelet gives exactly 0 CPU for every container, as some do with some runtimes.

    A sleeping pod can read 0 too. The node's own figure tells the two apart. Without one, a single zero is believed
    unless the whole cluster reads 0.
    """
    working = {pods[key].spec.node_name for key, each in usages.items() if each.cores}
    silent: dict[str, list[int]] = defaultdict(list)
    for key, each in usages.items():
        if each.cores == 0 and (name := pods[key].spec.node_name) not in working:
            silent[name].append(demands[key].requests["cpu"])

    def is_false(name: str, requests: list[int]) -> bool:
        if name in own and (used := amount(own[name].usage.get("cpu", "0"), NANO) / NANO):
            return used >= min(_DAEMONS, _TELLING_SHARE * sum(requests) / MILLI)
        return len(requests) > 1 or (len(silent) > 1 and not working)

    return {name for name, requests in silent.items() if is_false(name, requests)}


def members(demand: Demand, used: Usage) -> tuple[Member, ...]:
    """List the containers that run side by side, if there are several."""
    if len(demand.lasting) < 2 or not used.containers:
        return ()
    figures = ((share, *used.containers.get(share.name, (None, None))) for share in demand.lasting)
    return tuple(
        Member(share.name, None if used.false_zero else cores, resident, None, share.limits["memory"] or None)
        for share, cores, resident in figures
    )


def caveats(
    pod: Pod, demand: Demand, statuses: Mapping[str, ContainerStatus], used: Usage, efficiency: float | None
) -> Iterator[Caveat]:
    """Say what a running pod's figures prove."""
    stopped = restarting = killed = False
    for share in demand.lasting:
        if status := statuses.get(share.name):
            ended, last = status.state.terminated, status.last_state.terminated
            stopped |= not status.state.running
            restarting |= bool(status.state.waiting or (ended and pod.spec.restart_policy == "Always"))
            killed |= bool(last and last.reason == "OOMKilled")
    if efficiency is not None:
        yield _CPU_RESTARTING if restarting else _CPU_SAMPLE
    elif not demand.own_cpu:
        yield _NO_REQUEST
    else:
        yield _FALSE_ZERO if used.false_zero else _NO_METRICS if used.cores is None else _IMPOSSIBLE
    if used.resident is not None:
        yield _MEMORY_SAMPLE
        if killed or stopped:
            yield _MEMORY_KILLED if killed else _MEMORY_STOPPED
    if demand.gpus:
        yield _NO_GPU_USE
