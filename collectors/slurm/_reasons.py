"""Why a job waits, in plain words."""

import re
from functools import lru_cache

from mosaic.model import Cause

_REASONS = {
    "accountnotallowed": "Its account may not use this partition",
    "badconstraints": "No node has the features that it asks for",
    "begintime": "Its earliest start time has not come",
    "cleaning": "Its last run is still being cleaned up",
    "dependency": "It waits for another job",
    "dependencyneversatisfied": "It waits for another job that did not end as required, so it will never start",
    "invalidaccount": "Its account is not valid",
    "invalidqos": "Its QOS is not valid",
    "jobarraytasklimit": "Its array already runs as many tasks as it may",
    "jobheldadmin": "An administrator put it on hold",
    "jobhelduser": "Its owner put it on hold",
    "jobholdmaxrequeue": "It was requeued too often",
    "jobrequeuedinheldstate": "It was requeued, and must be released to run again",
    "launchfailedrequeuedheld": "It failed to launch",
    "launchfailurelimitexceededrequeuedheld": "It failed to launch too often",
    "licenses": "It waits for a licence",
    "maxmemperlimit": "It asks for more memory than the partition allows",
    "nodedown": "A node that it needs is down",
    "nodesrequiredforjobaredown": "The nodes that it needs are down, drained or kept for a higher-priority partition",
    "partitionconfig": "It asks for more than the partition has or allows",
    "partitiondown": "Its partition is down",
    "partitioninactive": "Its partition is inactive",
    "partitionnodelimit": "It asks for a number of nodes that the partition does not allow",
    "partitiontimelimit": "It asks for more time than the partition allows",
    "priority": "Jobs of higher priority are ahead of it",
    "prolog": "The prolog is still running",
    "qosnotallowed": "Its QOS may not be used in this partition",
    "reqnodenotavail": "A node that it needs is down, drained or reserved",
    "reservation": "Its reservation has not begun, or is full",
    "reservationdeleted": "Its reservation was deleted",
    "reservationinvalid": "Its reservation is not valid",
    "resources": "It waits for cores, memory or GPUs to come free",
    "userenvretrievalfailedrequeuedheld": "Its owner's login environment could not be read",
}
_CAUSES: dict[str, Cause] = {
    "": "",
    "resources": "room",
    "priority": "turn",
    **dict.fromkeys(("nodedown", "nodesrequiredforjobaredown", "reqnodenotavail"), "nodes"),
    **dict.fromkeys(("badconstraints", "partitionconfig", "partitionnodelimit", "maxmemperlimit"), "size"),
    "partitiontimelimit": "time_limit",
    "begintime": "begin",
    "reservation": "reservation",
    **dict.fromkeys(("partitiondown", "partitioninactive"), "closed"),
}
_UNMEETABLE = ("badconstraints", "invalidaccount", "invalidqos", "partitionconfig", "reservationinvalid")
_LOST_RESERVATION = re.compile(r"Reservation[ _].*[ _](?:was[ _](deleted)|is[ _](invalid))")
_AWAITED = {"after": "start", "afterany": "end", "afterok": "succeed", "afternotok": "fail", "aftercorr": "succeed"}
_DEPENDENCY = re.compile(rf"({'|'.join(_AWAITED)}):(\d{{1,10}}(?:_\d{{1,10}})?)(?:_\*)?(?:\((\w+)\))?")
_LIMIT = re.compile(r"(assoc(?:iation)?|qos|(?=max))(grp|max|min|job|resource|time|usage)(.*)")
_LIMITED = {
    "cpu": "CPUs",
    "mem": "memory",
    "gres": "GPUs or other resources",
    "node": "nodes",
    "wall": "time",
    "submit": "submitted jobs",
    "jobs": "jobs",
    "billing": "billing",
}
_TIMED = {
    "cpu": "CPU time",
    "mem": "memory time",
    "gres": "GPU or other resource time",
    "node": "node time",
    "billing": "billed time",
    "license": "licence time",
    "wall": "running time",
}


@lru_cache(1 << 10)
def explain(reason: str) -> str:
    """A sentence, with Slurm's own word after it."""
    if not reason:
        return "The scheduler has not looked at it yet"
    code, key = code_of(reason), _key(reason)
    sentence = _REASONS.get(key) or _limit(key)
    if not sentence:
        return f"Slurm says: {code}" if code else "Slurm gives no reason that can be shown"
    return sentence if " " in code else f"{sentence} ({code})"


def with_dependency(reason: str, dependency: str) -> str:
    """Return a dependency's reason with the jobs that it names; empty for another reason, or one of another form."""
    terms = [_DEPENDENCY.fullmatch(term) for term in re.split("[,?]", dependency)]
    found = [term for term in terms if term]
    if (key := _key(reason)) == "dependency" and dependency.startswith("singleton") and len(terms) == 1:
        return "It waits for its owner's earlier jobs of the same name to end (Dependency)"
    if key == "dependencyneversatisfied" and (failed := [term for term in found if term[3] == "failed"]):
        need = f"job {failed[0][2]} to {_AWAITED[failed[0][1]]}"
        return f"It needs {need}, which can no longer happen, so it will never start ({code_of(reason)}). Cancel it"
    if key != "dependency" or len(found) < len(terms):
        return ""
    awaited = [f"job {term[2]} to {_AWAITED[term[1]]}" for term in found[:2]]
    awaited += [f"{len(found) - 2:,} more"] * (len(found) > 2)
    return f"It waits for {(' or for ' if '?' in dependency else ' and for ').join(awaited)} (Dependency)"


def cause_of(reason: str) -> Cause:
    """Return the sort of a reason. Most are complete, and nothing is added to them."""
    return _CAUSES.get(_key(reason), "complete")


def needs_mending(reason: str) -> bool:
    """Return whether a job that is held for this reason asks for something that a release would not give it."""
    return _key(reason) in _UNMEETABLE


def code_of(reason: str) -> str:
    """Return a reason's first words. What follows them may name hosts and paths."""
    if lost := _LOST_RESERVATION.match(reason):
        return f"Reservation{(lost[1] or lost[2]).title()}"
    return re.split(r"[^\w ]", reason)[0].replace("_", " ").strip()[:60]


@lru_cache(1 << 10)
def _key(reason: str) -> str:
    return code_of(reason).replace(" ", "").lower()


def _limit(key: str) -> str | None:
    if not (match := _LIMIT.fullmatch(key)):
        return None
    whose, kind, limit = "QOS" if match[1] in ("qos", "") else "account", match[2], match[3]
    if "minutes" in limit or "runmins" in limit or (kind == "grp" and limit.startswith("wall")):
        return _limit_on_time(whose, limit)
    what = next((f" on {noun}" for stem, noun in _LIMITED.items() if stem in limit), "")
    if kind == "min":
        return f"It asks for less than its {whose}'s lower limit{what}"
    if "perjob" in limit or "pernode" in limit:
        return f"It asks for more than its {whose}'s limit{what} for one {'job' if 'perjob' in limit else 'node'}"
    if kind == "max":
        # What an account has as MaxJobs holds for each of its users.
        one = "account" if "peraccount" in limit else "user"
        return f"Starting it would exceed its {whose}'s limit{what} for one {one}"
    # An association is a user in an account, or any account above, and the reason does not say which.
    owner = "owner's or " if whose == "account" else ""
    return f"Starting it would exceed its {owner}{whose}'s limit{what}"


def _limit_on_time(whose: str, limit: str) -> str:
    """Word a limit on a resource times minutes: for one job, for what running jobs have booked, or as a budget."""
    what = next((noun for stem, noun in _TIMED.items() if limit.startswith(stem)), "resource time")
    if "perjob" in limit:
        return f"It asks for more {what} than its {whose} allows one job"
    if "runmin" in limit:
        return f"Running jobs have booked so much {what} that it would exceed its {whose}'s limit"
    return f"Its {whose}'s budget of {what} is used up, or too little is left for it"
