"""Why a node takes no new pods."""

from mosaic.model import Outage

from ._objects import Condition, Node, Taint, condition, seconds
from ._reasons import word

PRESSURES = ("MemoryPressure", "DiskPressure", "PIDPressure", "NetworkUnavailable")
"""Kubernetes taints a node while one of these conditions is true."""
PLANNED_TAINTS = {
    "ToBeDeletedByClusterAutoscaler": ("it is being removed", "Cluster Autoscaler"),
    "karpenter.sh/disrupted": ("it is being removed", "Karpenter"),
    "karpenter.sh/disruption": ("it is being removed", "Karpenter"),
    "cloud.google.com/impending-node-termination": ("it is being removed", "its cloud"),
}
"""The reason for each, and who sets it."""

_DETECTED = (
    *("KernelDeadlock", "ReadonlyFilesystem", "CorruptDockerOverlay2", "XfsShutdown", "CperHardwareErrorFatal"),
    *("FrequentKubeletRestart", "FrequentDockerRestart", "FrequentContainerdRestart", "FrequentUnregisterNetDevice"),
    *("KubeletUnhealthy", "ContainerRuntimeUnhealthy"),
)
"""The conditions of node-problem-detector. They stop nothing until the node is cordoned or tainted for them."""
_CORDON = "node.kubernetes.io/unschedulable"
_JOINING = 600
"""The seconds that a new node may take to become ready."""
_FIRST_REPORT = 60


def outage(node: Node, now: float | None) -> Outage | None:
    """Return why no pod is scheduled on it. A taint that only dedicates it to some pods is no outage."""
    taints = {taint.key: taint for taint in barriers(node)}
    # A node that is being removed stops answering before it leaves the list.
    for key, (reason, by) in PLANNED_TAINTS.items():
        if key in taints:
            return Outage("planned", reason, by, seconds(taints[key].time_added))
    ready, faults = condition(node.status.conditions, "Ready"), _faults(node)
    if _is_joining(node, ready, faults, now):
        return Outage("planned", "it is joining the cluster", since=seconds(node.metadata.creation_timestamp))
    if ready.status != "True":
        return Outage("down", why_not_ready(ready), since=seconds(ready.last_transition_time))
    if faults:
        since = min(filter(None, (seconds(each.last_transition_time) for each in faults)), default=None)
        return Outage("fault", ", ".join(each.type for each in faults), since=since)
    if node.spec.unschedulable:
        return Outage("planned", "cordoned", since=seconds(taints[_CORDON].time_added) if _CORDON in taints else None)
    return None


def barriers(node: Node) -> list[Taint]:
    """Return the taints that keep pods away."""
    return [taint for taint in node.spec.taints if taint.effect != "PreferNoSchedule"]


def why_not_ready(ready: Condition) -> str:
    """Put a Ready condition that is not true into words."""
    return (
        f"not ready: {word(ready.reason) or 'no reason given'}" if ready.status == "False" else "its kubelet is silent"
    )


def problem_in(taint_key: str) -> str:
    """Return the condition of node-problem-detector that a taint is named after, as in example.org/kernel-deadlock."""
    letters = "".join(filter(str.isalnum, taint_key.lower()))
    return next((name for name in _DETECTED if name.lower() in letters), "")


def _faults(node: Node) -> list[Condition]:
    detected = _DETECTED if node.spec.unschedulable else [problem_in(taint.key) for taint in barriers(node)]
    names = filter(None, dict.fromkeys((*PRESSURES, *detected)))
    return [each for name in names if (each := condition(node.status.conditions, name)).status == "True"]


def _is_joining(node: Node, ready: Condition, faults: list[Condition], now: float | None) -> bool:
    """Whether it is new, and has not been ready so far or still waits for its network."""
    created = seconds(node.metadata.creation_timestamp)
    if not (created and now and now - created < _JOINING):
        return False
    if ready.status == "True":
        return [each.type for each in faults] == ["NetworkUnavailable"]
    return ready.status == "False" and (seconds(ready.last_transition_time) or created) - created < _FIRST_REPORT
