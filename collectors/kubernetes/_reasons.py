"""Why a pod waits. Kubernetes' messages can name secrets, images and claims, so only known phrases are kept."""

import re
from collections.abc import Mapping

from mosaic.model import Cause

from ._objects import ContainerStatus, Pod, Stage, condition

_WORD = re.compile(r"[A-Za-z]{1,64}")
_RESOURCE = r"(?:cpu|memory|ephemeral-storage|hugepages-\w{1,8}|[\w.-]{1,60}/[\w.-]{1,60})(?<!\.)"
_SHORTAGE = "Insufficient "
_PHRASES = {
    "Too many pods": "too many pods",
    "node(s) were unschedulable": "cordoned",
    "node(s) had untolerated taint": "a taint that it does not tolerate",
    "node(s) didn't match Pod's node affinity/selector": "not of its selector or affinity",
    "node(s) didn't match pod affinity": "not beside the pods that it must join",
    "node(s) didn't match pod anti-affinity": "beside pods that it must avoid",
    "node(s) didn't satisfy existing pods anti-affinity": "beside pods that must avoid it",
    "node(s) didn't match pod topology spread": "against its topology spread",
    "node(s) didn't have free ports": "its host port is taken",
    "node(s) had volume node affinity conflict": "out of reach of its volume",
    "node(s) didn't match PersistentVolume's node affinity": "out of reach of its volume",
    "node(s) exceed max volume count": "too many volumes",
    "cannot allocate all claims": "no free device for its claim",
    "unbound immediate PersistentVolumeClaims": "a volume claim is not bound",
    "persistentvolumeclaim": "a volume claim is missing or being deleted",
    "no nodes available": "the cluster has no nodes",
}
_CLAUSE = re.compile(rf"(?:\b([0-9]{{1,7}}) )?({_SHORTAGE}{_RESOURCE}|{'|'.join(map(re.escape, _PHRASES))})")
_AMOUNT = re.compile(rf"{_SHORTAGE}(?:cpu|memory|[\w.-]+/gpu)")
_LONGEST_MESSAGE = 2048


def word(reason: str) -> str:
    """A reason if it is the single word that it should be. Some runtimes put a whole error there."""
    return reason if _WORD.fullmatch(reason) else ""


def known_part(message: str) -> str:
    """The scheduler's message, cut down to what `why_unscheduled` reads."""
    return ", ".join(f"{count} {phrase}".strip() for count, phrase in _clauses(message))


def gated(pod: Pod) -> bool:
    """Whether something, such as a queue manager, keeps it from the scheduler."""
    return bool(pod.spec.scheduling_gates)


def why_unscheduled(pod: Pod) -> str:
    """Why it has no node, with the most common obstacle first."""
    if gated(pod):
        return "a scheduling gate keeps it from the scheduler"
    scheduled = condition(pod.status.conditions, "PodScheduled")
    if scheduled.status != "False":
        return "the scheduler has not tried it yet"
    clauses = sorted(_clauses(scheduled.message), key=lambda clause: -int(clause[0] or 0))
    obstacles = "; ".join(_obstacle(count, phrase) for count, phrase in clauses)
    return (
        f"no node fits: {obstacles}" if obstacles else f"not scheduled: {word(scheduled.reason) or 'no reason given'}"
    )


def cause(pod: Pod) -> Cause:
    """Return the sort of reason that `why_unscheduled` gives."""
    scheduled = condition(pod.status.conditions, "PodScheduled")
    if gated(pod) or scheduled.status != "False":
        return "complete" if gated(pod) else ""
    amounts = [bool(_AMOUNT.fullmatch(phrase)) for _, phrase in _clauses(scheduled.message)]
    return "complete" if not any(amounts) else "room" if all(amounts) else "nodes"


def why_not_working(pod: Pod, statuses: Mapping[str, ContainerStatus]) -> str:
    """What is amiss with a pod that has its node; empty if nothing is."""
    if pod.metadata.deletion_timestamp:
        return "being deleted"
    if pod.status.phase == "Pending" and any(each.state.running for each in pod.status.init_container_statuses):
        ordinary = ("PodInitializing", "")
        if all(each.state.waiting.reason in ordinary for each in statuses.values() if each.state.waiting):
            return "its init containers are running"
    waits: list[Stage] = [each.state.waiting for each in statuses.values() if each.state.waiting]
    reasons = [reason for reason in dict.fromkeys(word(wait.reason) for wait in waits) if reason]
    if reasons:
        return f"a container waits: {', '.join(reasons[:5])}"
    return "its node has not started it yet" if pod.status.phase == "Pending" else ""


def _clauses(message: str) -> list[tuple[str, str]]:
    # What follows "preemption:" tells why evicting others would not help, in the same phrases.
    return _CLAUSE.findall(re.sub(r'"[^"]*"', "", message[:_LONGEST_MESSAGE]).partition("preemption:")[0])


def _obstacle(count: str, phrase: str) -> str:
    plain = _PHRASES.get(phrase) or f"too little free {phrase.removeprefix(_SHORTAGE)}"
    return f"{plain} ({count} node{'' if count == '1' else 's'})" if count else plain
