"""How a job ended. HTCondor knows only "completed" and "removed"; the rest is in exit codes and reasons."""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from mosaic.collector._ended import JobOutcome

from ._ads import HELD, IDLE, KIB
from ._history import EndedAd, has_finished
from ._reasons import hold_words

Cause = Literal["time", "memory", "time or memory", "user", "DAG", "policy", ""]

_POLICIES = (3, 21, 26)
_OUT_OF_RESOURCES = 34
_TOO_LONG = (46, 47)
# The subcodes of HTCondor's own policies for a startd, which its starter uses too.
_SUBCODES: dict[int, Cause] = {102: "memory", 103: "time"}
_CORES_OR_DISK = (101, 104)

_TIME = re.compile(
    r"startdate|startexecutingdate|shadowbday|wall.?(?:clock|time)|run.?time|duration|time.?limit|too long"
    r"|jobstatus\s*(?:==|=\?=|is)\s*2\W*&&[^|&]*enteredcurrentstatus"
)
_MEMORY = re.compile(r"memory|residentsetsize|imagesize|\brss\b")
_CANONICAL: dict[Cause, str] = {
    "time": "wall time",
    "memory": "memory",
    "time or memory": "wall time or memory",
    "user": "via condor_rm",
    "DAG": "DAG",
    "policy": "policy",
    "": "",
}
_REMOVERS: dict[Cause, str] = {"user": "with condor_rm", "DAG": "with its DAG", "": ""}


class Ending(NamedTuple):
    outcome: JobOutcome
    exit_code: int | None = None
    signal: int | None = None
    reason: str = ""


def ending(ad: EndedAd) -> Ending:
    """Return how the job ended. A removed job's exit code and signal tell only how HTCondor stopped it."""
    if not has_finished(ad):
        return _after_a_hold(ad) if ad.last_job_status == HELD or ad.hold_reason_code else _removed(ad)
    if ad.exit_by_signal:
        return Ending("failed", signal=ad.exit_signal)
    if ad.exit_code is None:
        return Ending("unknown", reason="its ad has no exit code")
    return Ending("completed" if ad.exit_code == ad.job_success_exit_code else "failed", ad.exit_code)


def without_names(reason: str) -> str:
    """Return a text that tells as much of the outcome as this reason for a hold or a removal, and nothing else."""
    return _CANONICAL[_cause(reason)]


def _removed(ad: EndedAd) -> Ending:
    cause = _cause(ad.remove_reason)
    if ad.job_start_date and ad.last_job_status != IDLE and (excess := _excess(ad, cause, "removed by a policy")):
        return excess
    if not cause and not ad.last_job_status and (held := _after_a_hold(ad)).outcome != "cancelled":
        return held
    return Ending("cancelled", reason=f"removed {_REMOVERS.get(cause, 'by a policy')}" if cause else "")


def _after_a_hold(ad: EndedAd) -> Ending:
    code, subcode = ad.hold_reason_code, ad.hold_reason_sub_code
    if code is None:
        code, subcode = ad.last_hold_reason_code, ad.last_hold_reason_sub_code
    if code is None:
        return Ending("cancelled", reason="removed while it was held")
    if code in _TOO_LONG:
        return Ending("timeout", reason=f"{hold_words(code, subcode)}, so it was held, and then removed")
    words = hold_words(code, subcode, hint="")
    otherwise = code in (21, _OUT_OF_RESOURCES) and subcode in _CORES_OR_DISK
    if ad.job_start_date and not otherwise and (code in _POLICIES or code == _OUT_OF_RESOURCES):
        by_subcode = _SUBCODES.get(subcode) if code in (21, _OUT_OF_RESOURCES) else None
        # Before there were subcodes, the starter held a job only for its memory.
        cause = by_subcode or _cause(ad.last_hold_reason) or ("memory" if code == _OUT_OF_RESOURCES else "")
        if excess := _excess(ad, cause, "held, and then removed,"):
            return excess
    return Ending("cancelled", reason=f"removed after a hold: {words}")


def _excess(ad: EndedAd, cause: Cause, fate: str) -> Ending | None:
    """A policy that tests both time and memory does not say which it found, but the job's peak may."""
    if cause == "time or memory":
        limit = ad.memory_provisioned or (ad.request_memory if isinstance(ad.request_memory, int) else None)
        peak = ad.resident_raw or ad.resident_set_size or 0
        cause = "memory" if limit and peak > limit * KIB else ""
    if cause == "memory":
        return Ending("out_of_memory", reason=f"{fate} for its use of memory")
    return Ending("timeout", reason=f"{fate} for its run time") if cause == "time" else None


@lru_cache(1 << 12)
def _cause(reason: str) -> Cause:
    text = reason[:10_000].lower()
    if "dag" in text.split() or "dagman" in text or "otherjobremoverequirements" in text:
        return "DAG"
    if "condor_rm" in text or "(by user " in text:
        return "user"
    if _TIME.search(text):
        return "time or memory" if _MEMORY.search(text) else "time"
    return "memory" if _MEMORY.search(text) else "policy" if text else ""
