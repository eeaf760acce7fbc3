"""The fetch log in which a live HTCondor collection tells how the waiting jobs match the slots."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import msgspec
from msgspec import Struct

from mosaic.collector import Document, FetchLog
from mosaic.demo.jobs import DAY

_MOST_REQUESTS = 30
_IDLE = 1
_UNMET = "No machine satisfies this part of its Requirements: {}."
_OLD_SYSTEM = 'TARGET.OpSysAndVer == "CentOS7"'
"""What a job asks for that has waited for over a day, although the pool had room for it."""


class _Slot(Struct, rename="pascal", gc=False):
    name: str
    slot_type: str
    state: str
    cpus: int
    memory: int
    total_slot_cpus: int
    total_slot_memory: int = 0
    gpus: int = msgspec.field(default=0, name="GPUs")
    all_gpus: int = msgspec.field(default=0, name="TotalSlotGPUs")


class _Job(Struct, rename="pascal", gc=False):
    global_job_id: str
    job_status: int
    q_date: int
    server_time: int
    request_cpus: int
    request_memory: int | str
    gpus: int = msgspec.field(default=0, name="RequestGPUs")


class _Log(FetchLog, frozen=True, kw_only=True):
    matches: dict[str, object]


def matching(documents: Sequence[Document]) -> Document:
    """Match the commonest requests in the output of `htcondor.write` against its slots."""
    slot_ads, job_ads = (document.data or b"[]" for document in documents)
    slots = [slot for slot in msgspec.json.decode(slot_ads, type=list[_Slot]) if slot.slot_type != "Dynamic"]
    requests = defaultdict[tuple[int, int, int, bool], list[str]](list)
    for job in msgspec.json.decode(job_ads, type=list[_Job]):
        if job.job_status == _IDLE:
            memory = job.request_memory if isinstance(job.request_memory, int) else 1
            requests[job.request_cpus, memory, job.gpus, job.server_time - job.q_date > DAY].append(job.global_job_id)
    commonest = sorted(requests, key=lambda request: -len(requests[request]))[:_MOST_REQUESTS]
    matches = [{"jobs": requests[request], **_match(slots, *request)} for request in commonest]
    return _Log(matches={"slots": [slot.name for slot in slots], "requests": matches}).document("htcondor")


def _match(slots: Sequence[_Slot], cores: int, memory: int, gpus: int, old: bool) -> dict[str, str]:
    suits = [
        slot.total_slot_cpus >= cores and (slot.total_slot_memory or slot.memory) >= memory and slot.all_gpus >= gpus
        for slot in slots
    ]
    if not any(suits):
        return {"unmet": _UNMET.format(f"TARGET.Cpus >= RequestCpus, where RequestCpus is {cores}")}
    if old:
        return {"unmet": _UNMET.format(_OLD_SYSTEM)}
    takes = (
        slot.state == "Unclaimed" and slot.cpus >= cores and slot.memory >= memory and slot.gpus >= gpus
        for slot in slots
    )
    return {"suits": _bits(suits), "takes": _bits(takes)}


def _bits(flags: Iterable[bool]) -> str:
    return f"{sum(1 << place for place, flag in enumerate(flags) if flag):x}"
