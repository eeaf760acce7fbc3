"""scontrol's Key=Value text, on one line or on several, cut into records.

Nothing in it is escaped, and users write job names, comments and paths, so a job can pose as further fields or
records. Hence the care over where a job's name ends, and the check against the listing where there is one.
"""

import re
from collections.abc import Mapping
from functools import partial
from itertools import repeat
from typing import NamedTuple

from mosaic.collector import Document
from mosaic.errors import SourceError

from ._records import Listed, job_state
from ._values import word

NOTHING = re.compile(rb"^[ \t]*No (jobs|nodes|partitions|reservations) in the system", re.MULTILINE | re.IGNORECASE)
_KINDS = "NodeName|JobId|PartitionName|ReservationName"
_FIRST = re.compile(rf"^([ \t]*)({_KINDS})=", re.MULTILINE | re.IGNORECASE)
_START = re.compile(rf"\n(?=(?:{_KINDS})=)")
_COLOUR = re.compile(r"\x1b\[[0-9;]{0,20}[mK]")
_JOB_ID = re.compile(r"JobId=(\d+)")
_OWNER = re.compile(r"UserId=([^=\n]{0,256}?)\((\d+)\) GroupId=")
_LAST_KEYS = {"JobId": "WorkDir=", "NodeName": "Watts=", "PartitionName": "State=", "ReservationName": "State="}
_PAIR = re.compile(r"(?<!\S)([A-Za-z][\w/:]*)=(\S*)")
_KEYS = (
    f"{_KINDS}|Account|AllocMem|AllocTRES|ArrayJobId|ArrayTaskId|BatchFlag|BatchHost|CoreCnt|CoreIDs"
    "|CoreSpecCount|CoresPerSocket|CPU_IDs|CPUAlloc|CPUEfctv|CPULoad|CPUSpecList|CPUTot|CurrentWatts|Dependency"
    "|Features|Flags|FreeMem|Gres|GresUsed|GroupId|HetJobId|HetJobIdSet|HetJobOffset|Hidden|JobName|JobState"
    "|Mem|MemSpecLimit|MinCPUsNode|NodeAddr|NodeHostName|NodeList|Nodes|NumCPUs|NumNodes|NumTasks|Partition"
    "|Partitions|Priority|QOS|RealMemory|Reason|ReqTRES|Reservation|Restarts|RunTime|SecsPreSuspend|SLUID"
    "|Sockets|StartTime|State|SubmitTime|SuspendTime|ThreadsPerCore|TimeLimit|TRES|TresPerJob|TresPerNode|UserId|WorkDir"
    "|CPUs/Task|CpusPerTres|Exclusive|MaxMemPerCPU|MemPerTres|MinMemoryCPU|NtasksPerN:B:S:C|NtasksPerTRES"
    "|OverSubscribe|Owner|ReqB:S:C:T|ResizeTime|TresPerSocket|TresPerTask|Version"
    "|AvailableFeatures|ReqNodeList|ExcNodeList|SchedNodeList|EligibleTime|EndTime|TimeMin|MinMemoryNode|Nice|Licenses"
    "|BurstBuffer|Contiguous|MinTmpDiskNode|Switches|Socks/Node|CoreSpec|MaxTime|DefaultTime|DefMemPerCPU|DefMemPerNode"
    "|MaxMemPerNode|MinNodes|MaxNodes|MaxCPUsPerNode|PriorityTier|PreemptMode|AllowGroups|AllowAccounts|DenyAccounts"
    "|RootOnly|ReqResv"
)
KEYS = frozenset(_KEYS.split("|"))
"""The keys that mosaic reads."""
_SPELLING = {key.lower(): key for key in KEYS}


class JobText(NamedTuple):
    """A job's record, parted at its name."""

    ids: str
    name: str
    user: str
    fields: str


def records(document: Document, listing: Mapping[str, Listed]) -> list[tuple[str, str]]:
    """Each record with its first key. Raises SourceError if the last one is cut off."""
    text = document.data.decode()
    pieces = _pieces(_COLOUR.sub("", text) if "\x1b" in text else text)
    found: list[tuple[str, str]] = []
    unfinished: list[str] = []
    for piece in pieces:
        if unfinished or (piece.startswith("JobId") and "JobName=" in piece and not _has_fields(piece)):
            # The name holds a line break.
            unfinished.append(piece)
            if _has_fields(piece):
                found.append(("JobId", "\n".join(unfinished)))
                unfinished = []
                # Or else what began it was in a comment. Only the listing can tell.
                found += [("JobId", piece)] if listing else []
        else:
            found.append((piece[: piece.index("=")], piece))
    vouched = bool(listing and pieces and pieces[0].startswith("JobId"))
    if not (vouched and document.data.endswith(b"\n")) and (unfinished or (pieces and _is_cut_off(pieces, document))):
        raise SourceError(f"{document.name} is cut off in its last record; save it again")
    return _vouched_for(found, listing) if vouched else found


def fields(text: str) -> dict[str, str]:
    """The first word of each key's value. A key's first use counts, as free text comes after the facts."""
    return {key: value for key, _, value in map(str.partition, reversed(text.split()), repeat("="))}


def job_text(record: str, listing: Mapping[str, Listed]) -> JobText:
    """Part a job's record. Where several stretches could be its fields, the fullest with the right owner are."""
    ids, _, rest = record.partition(" JobName=")
    if not (owner := _OWNER.search(rest)):
        raise ValueError("it names no user")
    start, end = owner.start(), len(rest)
    if rest.find("UserId=", owner.end()) >= 0:
        owners = list(_OWNER.finditer(rest))
        listed = listing.get(ids.split()[0][6:])
        ends = [owner.start() for owner in owners[1:]] + [end]
        *_, start, end = max(
            (listed is not None and owner[2] == listed.uid, rest.count("=", owner.start(), end), owner.start(), end)
            for owner, end in zip(owners, ends, strict=True)
        )
        owner = next(owner for owner in owners if owner.start() == start)
    name = rest[:start].rstrip()
    if "HetJobId=" in ids:
        name = name.rpartition(" HetJobIdSet=")[0].rstrip() or name
    return JobText(ids, name, word(owner[1]) or owner[2], rest[start:end])


def _has_fields(piece: str) -> bool:
    return _OWNER.search(piece) is not None


def _vouched_for(found: list[tuple[str, str]], listing: Mapping[str, Listed]) -> list[tuple[str, str]]:
    """One record for each listed job. Of rivals, the one that agrees with the listing; failing that, the fullest."""
    best: dict[str, str] = {}
    for _, record in found:
        job = _JOB_ID.match(record)
        if job and job[1] in listing and (rival := best.setdefault(job[1], record)) is not record:
            best[job[1]] = max(rival, record, key=partial(_agreement, listing[job[1]]))
    return [("JobId", record) for record in best.values()]


def _agreement(listed: Listed, record: str) -> tuple[bool, bool, bool, bool, int]:
    values = fields(record)
    return (
        (owner := _OWNER.search(record)) is not None and owner[2] == listed.uid,
        job_state(values.get("JobState", ""), listed.priority) == listed.state,
        values.get("NodeList") == listed.nodes,
        "\nJobId=" not in record,
        len(values),
    )


def _pieces(text: str) -> list[str]:
    if not (first := _FIRST.search(text)):
        return []
    text = text[first.start(2) :]
    if first[1]:
        text = text.replace("\n" + first[1], "\n")
    if first[2] not in KEYS:
        text = _PAIR.sub(lambda pair: f"{_SPELLING.get(pair[1].lower(), pair[1])}={pair[2]}", text)
    return _START.split(text)


def _is_cut_off(pieces: list[str], document: Document) -> bool:
    kind = pieces[-1].partition("=")[0]
    last_key = _LAST_KEYS[kind]
    if last_key in pieces[-1]:
        return False
    return not document.data.endswith(b"\n") or any(last_key in each for each in pieces if each.startswith(kind))
