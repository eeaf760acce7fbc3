"""How a job was asked for, apart from the slots that it was given."""

import re
from typing import NamedTuple

from mosaic.model import Ask, Per, Request

from ._ads import MIB, JobAd

CORES, MEMORY, GPUS = "request_cpus", "request_memory", "request_gpus"
SLOTS, RETRY = "machine_count", "retry_request_memory"
TIME_OPTIONS = ("allowed_execute_duration", "allowed_job_duration", "+MaxRuntime")
"""In seconds. The last is a convention of some sites, whose policy enforces it."""

DEFAULT, DERIVED, OUTGROWN = "default", "derived", "less than it has used"
"""The roles of a request: it is HTCondor's own; it may follow another request; the job uses more."""

_DEFAULT_MEMORY = re.compile(
    r"/expr\(ifthenelse\(memoryusage(?:isnt|=!=)undefined,memoryusage,(?:1|\(imagesize\+1023\)/1024)\)\)/"
)
# A submit file's `2000 * $(request_cpus)` reaches the ad as `2000 * 4`.
_DERIVED = re.compile(r"cpus|gpus|^/expr\([^a-z]*\)/$")
ONE_RETRY = re.compile(r"(?<!EVAL)SET RequestMemory (\d{1,10})$")
_LAST_RETRY = re.compile(r"[{,]\s*(\d{1,10})\s*\}\)/$")


class Shape(NamedTuple):
    """The values that a `Request` is made from. Amounts are for one slot, with memory in MiB."""

    cores: float | str | None
    memory: int | str | None
    gpus: int | str | None
    retry: int | None
    """See `retry_ceiling`."""
    outgrown: bool
    slot_cores: float
    slot_memory: int | None
    static: bool
    slots: int = 1
    """Those that were seen."""
    machine_count: int = 0
    """0 outside the parallel universe."""


def request(shape: Shape) -> Request:
    """Return the request. Where its ad is missing or has an expression, a job answers for all of its slots."""
    per: Per = "slot" if shape.machine_count else "job"
    slots, asks = shape.slots, []
    if shape.machine_count:
        asks.append(Ask("tasks", shape.machine_count, option=SLOTS))
    if shape.cores is not None:
        cores, role = _amount(shape.cores)
        asks.append(Ask("cores", cores, per, slots, CORES, role=role))
    answers_for = shape.slot_memory
    if shape.memory is not None:
        memory, role = _amount(shape.memory)
        answers_for = None if role == DEFAULT else int(memory or shape.slot_memory or 0)
        role = OUTGROWN if shape.outgrown else role
        asks.append(Ask("memory", _bytes(memory), per, slots, MEMORY, role=role))
    if shape.retry is not None:
        asks.append(Ask("memory", _bytes(shape.retry), per, slots, RETRY, role="retry"))
    if shape.gpus:
        gpus, role = _amount(shape.gpus)
        asks.append(Ask("gpus", gpus, per, slots, GPUS, role=role))
    return Request(
        tuple(asks),
        cores=(max(shape.cores, 1) if isinstance(shape.cores, float) else shape.slot_cores) * slots,
        memory=min(answers_for * slots, 1 << 40) * MIB if answers_for else None,
        fixed=shape.static,
    )


def retry_ceiling(ad: JobAd) -> int | None:
    """Return the most MiB that the job is run again with after an overrun: None if it is not, 0 if unknown."""
    steps = ad.retry_request_memory
    if steps and not isinstance(steps, str):
        return steps if isinstance(steps, int) else steps[-1]
    if ad.max_request_memory and ad.memory_transform:
        return ad.max_request_memory
    if found := _LAST_RETRY.search(str(steps)) or ONE_RETRY.search(ad.memory_transform):
        return int(found[1])
    return 0 if steps or ad.memory_transform else None


def _bytes(mebibytes: float | None) -> float | None:
    """Return None for 0, and for more than an `Ask` can hold."""
    return mebibytes * MIB if mebibytes and mebibytes < 1 << 29 else None


def _amount(value: float | str) -> tuple[float | None, str]:
    """Return a request as a number, if it is one, and its role."""
    if not isinstance(value, str):
        return value, ""
    text = "".join(value.lower().split())
    return None, DEFAULT if _DEFAULT_MEMORY.fullmatch(text) else DERIVED if _DERIVED.search(text) else ""
