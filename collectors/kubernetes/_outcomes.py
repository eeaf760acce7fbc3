"""How a finished pod ended. Its phase says only "Succeeded" or "Failed"."""

import re
from typing import NamedTuple

from mosaic.collector._ended import JobOutcome

from ._objects import ContainerStatus, Pod, condition, seconds
from ._reasons import word

_Cause = tuple[JobOutcome, str]

_SHUT_DOWN: _Cause = ("preempted", "its node was shut down")
_LOST: _Cause = ("node_failure", "its node was lost")
_OUTRANKED: _Cause = ("preempted", "a pod of higher priority needed its place")
_BY_REASON: dict[str, _Cause] = {
    "DeadlineExceeded": ("timeout", "it ran past its activeDeadlineSeconds"),
    "NodeLost": _LOST,
    "Preempting": _OUTRANKED,
    **dict.fromkeys(("Terminated", "Shutdown", "NodeShutdown"), _SHUT_DOWN),
}
_BY_DISRUPTION: dict[str, _Cause] = {
    "PreemptionByScheduler": _OUTRANKED,
    "PreemptionByKubeScheduler": _OUTRANKED,
    "EvictionByEvictionAPI": ("preempted", "it was evicted, as when a node is drained"),
    "TerminationByKubelet": ("preempted", "its node ended it, for lack of resources or to shut down"),
    "DeletionByTaintManager": ("node_failure", "its node was lost, or was given a taint that it does not tolerate"),
    "DeletionByPodGC": _LOST,
}
_EVICTIONS: dict[str, _Cause] = {
    "low on resource: memory": ("preempted", "it was evicted, as its node ran short of memory"),
    "low on resource: ephemeral-storage": ("preempted", "it was evicted, as its node ran short of disk"),
    "exceeds the": ("failed", "it was evicted for using more local storage than its limit"),
    "exceeded its local ephemeral": ("failed", "it was evicted for using more local storage than its limit"),
}
_EVICTION = re.compile("|".join(_EVICTIONS))
_ORDINARY = ("Error", "Completed", "")


class Ending(NamedTuple):
    outcome: JobOutcome
    exit_code: int | None = None
    reason: str = ""
    killed: tuple[str, ...] = ()
    """The containers that ran out of memory."""


def workers(pod: Pod) -> list[ContainerStatus]:
    """Return the containers whose ends decide the pod's. A sidecar is stopped when they are done, however it exits."""
    sidecars = {each.name for each in pod.spec.init_containers if each.restart_policy == "Always"}
    return [each for name, each in pod.status.containers().items() if name not in sidecars]


def ending(pod: Pod, ended: float) -> Ending:
    """Return how it ended, with the exit code of the container that failed first."""
    if pod.status.phase == "Succeeded":
        return Ending("completed", 0)
    ends = {each.name: each.state.terminated for each in workers(pod) if each.state.terminated}
    if killed := tuple(name for name, end in ends.items() if end.reason == "OOMKilled"):
        return Ending("out_of_memory", ends[killed[0]].exit_code, _whose(pod, killed[0], "ran out of memory"), killed)
    # The kubelet makes up the code 137 for a container that it cannot find.
    failed = [name for name, end in ends.items() if end.exit_code and end.reason != "ContainerStatusUnknown"]
    first = min(failed, key=lambda name: seconds(ends[name].finished_at) or ended, default=None)
    code = None if first is None else ends[first].exit_code
    if cause := _from_outside(pod, ended):
        return Ending(cause[0], code, cause[1])
    if first is None:
        refusal = word(pod.status.reason)
        return Ending("failed", None, f"its node refused it: {refusal}") if refusal else Ending("failed")
    why = word(ends[first].reason)
    return Ending("failed", code, _whose(pod, first, "failed") if why in _ORDINARY else f"{first} ended with {why}")


def known_part(message: str) -> str:
    """Return a pod's status message, cut down to what `ending` reads."""
    return found[0] if (found := _EVICTION.search(message)) else ""


def _from_outside(pod: Pod, ended: float) -> _Cause | None:
    status, metadata = pod.status, pod.metadata
    if status.reason == "Evicted":
        return _EVICTIONS.get(known_part(status.message), ("preempted", "it was evicted by its node"))
    if status.reason in _BY_REASON:
        return _BY_REASON[status.reason]
    if (disruption := condition(status.conditions, "DisruptionTarget")).status == "True":
        return _BY_DISRUPTION.get(disruption.reason, ("preempted", "the cluster disrupted it"))
    # The timestamp is the end of the grace period. A pod that is deleted after it has failed was not cancelled.
    deleted = seconds(metadata.deletion_timestamp)
    if deleted and (not status.start_time or deleted - metadata.deletion_grace_period_seconds < ended):
        return "cancelled", "it was deleted"
    return None


def _whose(pod: Pod, container: str, what: str) -> str:
    return f"its container {container} {what}" if len(pod.spec.containers) + len(pod.spec.init_containers) > 1 else ""
