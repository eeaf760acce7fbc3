"""How an attempt ended. The state decides, since the exit code of a killed job is 0:0."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from msgspec import Struct, structs

from mosaic.collector._ended import JobOutcome

from .._values import count
from .columns import Row
from .requests import Held


class Ending(Struct, frozen=True, gc=False):
    outcome: JobOutcome
    reason: str = ""
    resumes: Literal["no", "maybe", "yes"] = "no"
    exit_code: int | None = None
    signal: int | None = None


RESIZED = Ending("unknown", "it was resized, and went on", "yes")
_BY_STATE = {
    "COMPLETED": Ending("completed", exit_code=0),
    "FAILED": Ending("failed"),
    "TIMEOUT": Ending("timeout"),
    "OUT_OF_MEMORY": Ending("out_of_memory"),
    "CANCELLED": Ending("cancelled"),
    "NODE_FAIL": Ending("node_failure", resumes="maybe"),
    "BOOT_FAIL": Ending("node_failure", "its node did not boot", "maybe"),
    "PREEMPTED": Ending("preempted", resumes="maybe"),
    "DEADLINE": Ending("timeout", "it reached its deadline"),
    "REQUEUED": Ending("cancelled", "it was put back in the queue", "yes"),
    "RESIZING": RESIZED,
}
_NOT_OURS = ("PENDING", "RUNNING", "SUSPENDED", "COMPLETING", "CONFIGURING", "REVOKED")
"""A job that is revoked has gone to another cluster of a federation."""
_STATE = re.compile(r"([A-Z_]+)(?: BY (\d+)| B?Y? ?\d*\+|\+)?")
_EXIT = re.compile(r"(\d{1,3}):(\d{1,3})")
_FATAL_SIGNALS = (6, 9, 11, 15)
_NO_LAUNCH = 53
_KILL = 9


@lru_cache(1 << 12)
def ending(state: str, exit: str, true_exit: str, uid: str, started: bool) -> Ending | None:
    """Return what a record's own row says; None if it has not ended. Raises ValueError."""
    if not (found := _STATE.fullmatch(state.strip().upper())):
        raise ValueError(f"{state[:40]!r} is not a job's state")
    name, by = found.groups()
    if state.endswith("+"):
        name = next((each for each in (*_BY_STATE, *_NOT_OURS) if each.startswith(name)), name)
    if name in _NOT_OURS:
        return None
    if name == "FAILED":
        return _failed(exit, true_exit)
    if name == "CANCELLED" and by:
        who = "its owner" if int(by) == count(uid) else "root" if by == "0" else "another user" if uid else ""
        return Ending("cancelled", who and f"{who} cancelled it")
    if name == "DEADLINE" and not started:
        return Ending("cancelled", "it could not start in time for its deadline")
    return _BY_STATE.get(name) or Ending("unknown", f"Slurm calls its state {name[:30]}")


def with_steps(own: Ending, steps: Sequence[Row], held: Held, peak: int | None) -> Ending:
    """Add what only the steps show: a job that fails because one ran out of memory is recorded as FAILED."""
    states = {step.state.upper()[:14] for step in steps}
    out_of_memory = any(state.startswith("OUT_OF") for state in states)
    if own.outcome == "completed":
        fault = "ran out of memory" if out_of_memory else "failed" if "FAILED" in states else ""
        return structs.replace(own, reason=f"one of its steps {fault}") if fault else own
    if own.outcome != "failed":
        return own
    # OverMemoryKill cancels the step as root, when one node's share is exceeded.
    allowed = held.memory and held.memory / (held.nodes if "CANCELLED BY 0" in states else 1)
    polled_kill = peak and allowed and peak > allowed and (own.signal == _KILL or "CANCELLED BY 0" in states)
    return Ending("out_of_memory") if out_of_memory or polled_kill else own


def _failed(exit: str, true_exit: str) -> Ending:
    found = _EXIT.fullmatch(exit)
    code, signal = (int(true_exit or found[1]), int(found[2])) if found else (0, 0)
    if signal == _NO_LAUNCH:
        return Ending("failed", "it could not be launched, as when its output file cannot be opened")
    if signal:
        return Ending("failed", signal=signal)
    doubtful = code in _FATAL_SIGNALS and not true_exit
    reason = f"sacct drops 128 from an exit code, so it may be {code + 128}: a command died of signal {code}"
    return Ending("failed", reason * doubtful, exit_code=code or None)
