"""Why a job waits, in plain words. HoldReason itself is never read: it holds paths, hosts and signed URLs."""

import os
from functools import lru_cache
from typing import Literal

from mosaic.model import Cause

from ._ads import BLOCKED, HELD, IDLE, TRANSFERRING, JobAd

_HOLDS = {
    1: "somebody ran condor_hold on it",
    3: "its own periodic_hold or on_exit_hold came true",
    4: "its credentials are not valid",
    5: "one of its policy expressions is undefined",
    6: "its program could not be started",
    7: "its output file could not be opened",
    8: "its input file could not be opened",
    9: "its output stream could not be opened",
    10: "its input stream could not be opened",
    12: "its output files could not be transferred",
    13: "its input files could not be transferred",
    14: "its working directory could not be reached",
    15: "it was submitted on hold",
    16: "its input files are still being spooled",
    21: "the policy of the machine that ran it stopped it",
    22: "its log file could not be opened",
    26: "the pool's policy applies to it",
    32: "its input files are larger than allowed",
    33: "its output files are larger than allowed",
    34: "it used more memory or disk than it asked for",
    35: "its container image is not valid",
    46: "it ran longer than its allowed_job_duration",
    47: "it ran longer than its allowed_execute_duration",
}
# The subcodes of HTCondor's own policies for a startd, which its starter uses too.
_OVER_A_LIMIT = (21, 34)
_EXCESSES = {
    101: "it used more cores than it asked for",
    102: "it used more memory than it asked for",
    103: "it ran longer than its machine allows",
    104: "it used more disk than it asked for",
}
_LASTING = frozenset((4, 5, 6, 7, 8, 9, 10, 14, 22, 32, 33, 34, 35, 46, 47))
"""The holds that a release does not cure."""
_WITH_ERRNO = (6, 7, 8, 9, 10, 12, 13, 14)
# From 1 to 34 these numbers mean the same on every Unix. A transfer plug-in's exit status 1 is not one of them.
_ERRNOS = range(2, 35)

_DEFERRED = "it waits for its deferral_time"

REJECTIONS = {
    "no match found": "no free slot matched it at the last negotiation",
    "insufficient priority": "other users have a better priority",
    "preemption_requirements": "the slots that match are busy and may not be preempted",
    "concurrency limit": "a concurrency limit has been reached",
    "group quota": "its group has used up its quota",
    "submitter limit": "its user has used up their fair share",
    "fair share": "its user has used up their fair share",
}
_TURNED_DOWN = "turned down at the last negotiation"
_CAUSES: dict[str, Cause] = {
    **dict.fromkeys(("", _TURNED_DOWN), ""),
    **dict.fromkeys((REJECTIONS["no match found"], REJECTIONS["preemption_requirements"]), "room"),
    **dict.fromkeys((REJECTIONS["insufficient priority"], REJECTIONS["fair share"]), "turn"),
    _DEFERRED: "begin",
}


def phase(ad: JobAd, now: float) -> tuple[Literal["", "starting", "ending"], str]:
    """Return whether a job holds its slot before or after its work, and what it waits for."""
    turn = "waits in its schedd's transfer queue for" if ad.transfer_queued else "waits for"
    if ad.transferring_output or ad.job_status == TRANSFERRING:
        return "ending", f"it {turn} its output files to be sent"
    if ad.job_current_start_executing_date >= (ad.job_current_start_date or 1):
        return "", ""
    if ad.transferring_input:
        return "starting", f"it {turn} its input files"
    if _deferred(ad, now) or (isinstance(ad.deferral_time, str) and not ad.num_job_starts):
        return "starting", _DEFERRED
    return "", ""


def reason(ad: JobAd, now: float) -> str:
    """Return why a job is pending or held; empty where HTCondor gives no reason."""
    return _why_held(ad) if ad.job_status == HELD else _why_pending(ad, now)


def cause(ad: JobAd, its_reason: str) -> Cause:
    """Return the sort of a pending job's `reason`."""
    return "" if ad.job_status == HELD else _CAUSES.get(its_reason, "complete")


def needs_mending(ad: JobAd) -> bool:
    """Return whether a release would only get it held again. A transfer that failed without an errno may work later."""
    code, subcode = ad.hold_reason_code, ad.hold_reason_sub_code
    return ad.job_status == HELD and (
        code in _LASTING
        or (code in _WITH_ERRNO and subcode in _ERRNOS)
        or (code in _OVER_A_LIMIT and subcode in _EXCESSES)
    )


def _deferred(ad: JobAd, now: float) -> bool:
    return isinstance(ad.deferral_time, float) and ad.deferral_time > now


def _why_pending(ad: JobAd, now: float) -> str:
    if ad.job_status != IDLE:
        return "it waits for the input files that it shares" if ad.job_status == BLOCKED else "it is being prepared"
    if ad.job_cool_down_expiration > now:
        return "its last run was cut short, so it must cool down first"
    if _deferred(ad, now):
        return _DEFERRED
    # A rejection stays in the ad when the job has since run or been held.
    if ad.last_rej_match_time is not None and ad.last_rej_match_time < ad.entered_current_status:
        return ""
    return _rejection(ad.last_rej_match_reason)


@lru_cache(256)
def _rejection(told: str) -> str:
    said = told.strip().lower()
    known = (words for phrase, words in REJECTIONS.items() if phrase in said)
    return next(known, _TURNED_DOWN if said else "")


def _why_held(ad: JobAd) -> str:
    return "" if ad.hold_reason_code is None else hold_words(ad.hold_reason_code, ad.hold_reason_sub_code)


def hold_words(code: int, subcode: int, hint: str = "; `condor_q -hold` says more") -> str:
    """Return what a hold's codes mean. The hint follows a code that is not known."""
    if code in _OVER_A_LIMIT and subcode in _EXCESSES:
        return _EXCESSES[subcode]
    words = _HOLDS.get(code, f"the code of its hold is {code}{hint}")
    return f"{words}: {os.strerror(subcode).lower()}" if code in _WITH_ERRNO and subcode in _ERRNOS else words
