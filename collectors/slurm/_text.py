"""scontrol's Key=Value text, on one line or on several, cut into records.

Nothing in it is escaped, and users write job names, comments and paths, so a job can pose as further fields or
records. Hence the care over where a job's name ends, and the check against the listing where there is one.
"""

import re
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, repeat, takewhile

from msgspec import Struct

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
_BLOCK = 1 << 18


class JobText(Struct, frozen=True, gc=False):
    """A job's record, parted at its name."""

    ids: str
    name: str
    user: str
    fields: str


def records(document: Document, listing: Mapping[str, Listed], unwanted: Container[str] = ()) -> list[str]:
    """Return the records, each of which begins with its kind. Raises SourceError if the last one is cut off.

    The `unwanted` jobs of the listing are left out if they still wait.
    """
    pieces = _pieces(document)
    if listing and (first := next(pieces, "")):
        pieces = chain([first], pieces)
        if first.startswith("JobId"):
            if not document.data.endswith(b"\n"):
                _check_end(list(_pieces(document)), document)
            return _vouched_for(_mended(pieces, listing), listing, unwanted)
    _check_end(every := list(pieces), document)
    return list(_mended(every, listing))


def title(record: str) -> str:
    """Return a record's first word, which names it in messages."""
    return record.split(maxsplit=1)[0][:80]


def fields(text: str) -> dict[str, str]:
    """The first word of each key's value. A key's first use counts, as free text comes after the facts."""
    return {key: value for key, equals, value in map(str.partition, reversed(text.split()), repeat("=")) if equals}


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


def _mended(pieces: Iterable[str], listing: Mapping[str, Listed]) -> Iterator[str]:
    """Join the pieces of each job whose name holds a line break."""
    unfinished: list[str] = []
    for piece in pieces:
        if not (unfinished or _ends_in_name(piece)):
            yield piece
            continue
        unfinished.append(piece)
        if _OWNER.search(piece):
            yield "\n".join(unfinished)
            unfinished = []
            if listing:
                # Or else what began it was in a comment. Only the listing can tell.
                yield piece


def _ends_in_name(piece: str) -> bool:
    return not _OWNER.search(piece) and piece.startswith("JobId") and "JobName=" in piece


def _vouched_for(found: Iterable[str], listing: Mapping[str, Listed], unwanted: Container[str]) -> list[str]:
    """One record for each listed job. Of rivals, the one that agrees with the listing; failing that, the fullest."""
    best: dict[str, str] = {}
    for record in found:
        if not (match := _JOB_ID.match(record)) or (job := match[1]) not in listing:
            continue
        if job in unwanted and " JobState=PENDING " in record:
            continue
        if (rival := best.setdefault(job, record)) is not record:
            best[job] = max(rival, record, key=partial(_agreement, listing[job]))
    return list(best.values())


def _agreement(listed: Listed, record: str) -> tuple[bool, bool, bool, bool, int]:
    values = fields(record)
    return (
        (owner := _OWNER.search(record)) is not None and owner[2] == listed.uid,
        job_state(values.get("JobState", ""), listed.priority) == listed.state,
        values.get("NodeList") == listed.nodes,
        "\nJobId=" not in record,
        len(values),
    )


def _pieces(document: Document) -> Iterator[str]:
    """Yield the text from each line that begins like a record to the next."""
    first = None
    for block in _blocks(document.data):
        text = _COLOUR.sub("", block) if "\x1b" in block else block
        if not first:
            if not (first := _FIRST.search(text)):
                continue
            text = text[first.start(2) :]
        if first[1]:
            text = text.replace("\n" + first[1], "\n")
        if first[2] not in KEYS:
            text = _PAIR.sub(lambda pair: f"{_SPELLING.get(pair[1].lower(), pair[1])}={pair[2]}", text)
        yield from _START.split(text)


def _blocks(data: bytes) -> Iterator[str]:
    """Decode some jobs at a time, as a million of them are a gigabyte."""
    start = 0
    while (end := data.find(b"\nJobId=", start + _BLOCK)) >= 0:
        yield data[start:end].decode()
        start = end + 1
    yield data[start:].decode()


def _check_end(pieces: list[str], document: Document) -> None:
    """Raise SourceError if the last record is cut off."""
    if not pieces:
        return
    kind = pieces[-1].partition("=")[0]
    last_key = _LAST_KEYS[kind]
    is_short = last_key not in pieces[-1] and (
        not document.data.endswith(b"\n") or any(last_key in each for each in pieces if each.startswith(kind))
    )
    if is_short or any(map(_ends_in_name, takewhile(lambda piece: not _OWNER.search(piece), reversed(pieces)))):
        raise SourceError(f"{document.name} is cut off in its last record; save it again")
