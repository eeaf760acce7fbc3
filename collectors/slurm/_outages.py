"""Why a node takes no new jobs."""

import re
from collections.abc import Sequence
from typing import Literal

from mosaic.model import Outage

from ._records import NodeRecord, Reservation
from ._states import SAVING_POWER, USABLE, flags, in_force, is_dead

SLURM_USER = "slurm"
"""The usual SlurmUser, in whose name the controller drains a node. Where it is root, only the reason tells."""

_FAULTS = (
    # Health checks
    r"\bNHC\b|health[ _-]?check|(?-i:ERROR)",
    # Failed jobs
    "Kill task failed|(?:Prolog|Epilog|Job env setup) error|Prolog/Epilog failure|batch job complete failure",
    "Duplicate jobid|SlurmdSpoolDir is full|switch_g_job_postfini failed|Cannot collect energy data",
    # Less hardware than slurm.conf says
    "Low (?:RealMemory|TmpDisk|CPUs|socket)|Bad core count|CoreSpec differ|count too low|count reported lower",
    # Absence
    "Not responding|Node unexpectedly rebooted|ResumeTimeout reached|reboot timed out",
)
_FAULT = re.compile("|".join(_FAULTS), re.IGNORECASE)
_ROUTINE = re.compile("reboot|power", re.IGNORECASE)
_TAKEN_OUT = {
    "INVALID_REG": "its hardware or settings differ from slurm.conf",
    "FAIL": "it is expected to fail",
    "REBOOT_ISSUED": "it is being rebooted",
    "FUTURE": "it is configured for future use",
    "DRAIN": "",
    "POWER_DRAIN": "it is to be powered down",
}
"""The flags with which no job starts, and what stands for a missing reason."""


def outage(node: NodeRecord, reservations: Sequence[Reservation] | None) -> Outage | None:
    """Return why no job starts on it, whether or not some still run. `reservations` are those of the whole node."""
    has = in_force(node, reservations)
    rebooting = "REBOOT_ISSUED" in has
    # Slurm calls a node DOWN while it reboots it.
    if is_dead(has) and not rebooting:
        return _told(node, "down", "not responding" if has & {"NOT_RESPONDING", "UNKNOWN"} else "")
    base = flags(node)[0]
    reasons = [reason for flag, reason in _TAKEN_OUT.items() if flag in has]
    if not reasons and base not in USABLE | SAVING_POWER | {"MAINTENANCE", "UNKNOWN"}:
        reasons = [f"its state is {base[:30]}"]
    if reasons:
        by_slurm = node.reason_by == SLURM_USER and not (rebooting or _ROUTINE.search(node.reason))
        faulty = by_slurm or has & {"INVALID_REG", "FAIL"} or _FAULT.search(node.reason)
        return _told(node, "fault" if faulty else "planned", reasons[0])
    if "MAINTENANCE" not in has:
        return None
    if known := next((each for each in reservations or () if each.maintenance), None):
        return Outage("planned", f"maintenance reservation {known.name}", since=known.began)
    return Outage("planned", "maintenance reservation")


def telling_words(reason: str) -> str:
    """Return the words of a reason that decide whether it is a fault. They name nothing."""
    return found[0] if (found := _FAULT.search(reason) or _ROUTINE.search(reason)) else ""


def _told(node: NodeRecord, cause: Literal["down", "fault", "planned"], default: str) -> Outage:
    return Outage(cause, node.reason, node.reason_by, node.reason_since) if node.reason else Outage(cause, default)
