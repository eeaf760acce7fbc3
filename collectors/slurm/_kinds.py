"""Telling Slurm's outputs apart by how they begin."""

import re
from collections.abc import Sequence
from typing import Literal

from mosaic.collector import Document, json_body

Kind = Literal["scontrol", "json", "listing", "steps", "prometheus", "config", "failure"]

SAVE_NODES = "`scontrol -a -d -o show node`"
SAVE_JOBS = "`scontrol -a -d -o show job`"
LISTING_FORMAT = "%A/%i/%T/%U/%Q/%M/%N/%P"
"""Free of anything that a remote shell would act on."""
SSTAT_COLUMNS = "JobID,NTasks,MaxRSS,MaxVMSize,Nodelist,TRESUsageInTot"
SACCT_COLUMNS = "JobIDRaw,State,ElapsedRaw,NTasks,TotalCPU,MaxRSS,NodeList,TRESUsageInTot"
SAVE_STEPS = f"`sstat -a -P --noconvert -o {SSTAT_COLUMNS} -j IDS`"
OLD_NOTE = "# mosaic 1: "
"""Release 1.0.0 wrote its log into sstat's output and into files of notes, as lines that begin like this."""


def _lines(pattern: str) -> re.Pattern[bytes]:
    return re.compile(rf"^[ \t]*+(?:{pattern})".encode(), re.MULTILINE | re.IGNORECASE)


_TEXTS: dict[Kind, re.Pattern[bytes]] = {
    "scontrol": _lines(
        r"JobId=\d|NodeName=\S+ (?:Arch=|CpuBind=|(?:CoresPerSocket=\d+\s+)?CPUAlloc=)"
        r"|PartitionName=\S+\s+AllowGroups=\S+ (?:Allow|Deny)|ReservationName=\S+ StartTime="
        r"|No (?:jobs|nodes|partitions|reservations) in the system"
    ),
    "listing": _lines(r"JOBID/JOBID/STATE/UID/PRIORITY/TIME/NODELIST/PARTITION"),
    "steps": _lines(
        rf"{OLD_NOTE}|sstat: error: "
        r"|(?=.*\bJobID(?:Raw)?[|\t,;]|.*[|\t,;]JobID)(?:\w+[|\t,;])*(?:TRESUsageInTot|TotalCPU)"
        r"(?:[|\t,;]\w*)* *$|\d+\.\w+\|cpu=\d|\d+(?:\.\w+)?\|[A-Z_]+(?: by \d+)?\|[\d:.-]+:[\d.]+\|?$"
    ),
    "config": _lines(r"Configuration data as of |JobAcctGather(?:Type|Params)[ \t]{2,}= "),
    "failure": _lines(r"slurm_load_\w+(?: error)?: |(?:scontrol|squeue|sinfo): (?:error|fatal): "),
}
_IN_A_SESSION: dict[Kind, re.Pattern[bytes]] = {
    "steps": re.compile(rb"\nJobID(?:Raw)?\|"),
    "scontrol": re.compile(rb"\n(?:NodeName|JobId)="),
    "config": re.compile(rb"\nConfiguration data as of "),
}
_SLURM_JSON = re.compile(
    rb'\{\s*"(?:(?:jobs|nodes|partitions|reservations|errors|warnings)"\s*:\s*\[|last_(?:update|backfill)"'
    rb'|meta"\s*:\s*\{\s*"(?:plugins?|[Ss]lurm|client|command)")'
)
_PROMETHEUS = re.compile(rb'\{\s*"status"\s*:\s*"success"\s*,\s*"data"\s*:\s*\{\s*"resultType"\s*:\s*"vector"')
_SINFO_JSON = re.compile(rb'"sinfo"\s*:\s*\[')
_SACCT_JSON = re.compile(rb'"allocation_nodes"\s*:|"association"\s*:\s*\{')
_MISFITS = (
    (_SINFO_JSON, f"`sinfo --json`, which lumps nodes together; save {SAVE_NODES} instead"),
    (_SACCT_JSON, f"`sacct --json`, which does not say which CPUs a job holds; save {SAVE_JOBS} instead"),
    (
        _lines(r"(?:PARTITION|NODELIST|HOSTNAMES)\W.*(?:AVAIL|STATE|CPUS)"),
        f"sinfo's table, which lacks what a wall needs; save {SAVE_NODES} and {SAVE_JOBS} instead",
    ),
    (
        _lines(r"JobID\w*\W.*(?:MaxVMSize|AveCPU|MaxRSS|AveRSS)"),
        f"sstat's or sacct's table, in a form that loses figures; save {SAVE_STEPS} instead",
    ),
    (
        _lines(r"JobID\w*\W.*(?:ExitCode|AllocCPUS|TotalCPU|Elapsed)"),
        f"sacct's table, in a form that loses figures; save `sacct -a -P --noconvert -o {SACCT_COLUMNS} -j IDS`"
        " instead",
    ),
    (
        _lines(r"JOBID\W.*(?:PARTITION|NODELIST|USER|STATE)"),
        f"squeue's table, which does not say which CPUs a job holds; save {SAVE_JOBS} and {SAVE_NODES} instead",
    ),
    (
        _lines(r"StepId=\d|Configuration data as of |ClusterName=|SlurmctldHost=|(?<![ \t])NodeName="),
        f"Slurm's steps or settings, not its nodes and jobs; save {SAVE_NODES} and {SAVE_JOBS} instead",
    ),
)


def kind_of(document: Document) -> Kind | None:
    """What a document is, if it is of use. Where it could be several things, what comes first in it decides."""
    head = document.head
    starts = [
        (match.start(), kind)
        for kind, pattern in _TEXTS.items()
        if kind != "failure" and (match := pattern.search(head))
    ]
    if (body := json_body(document)) is not None and all(len(document.data) - len(body) < at for at, _ in starts):
        return _json_kind(bytes(body[: len(head)]))
    if starts:
        return min(starts)[1]
    return "failure" if _TEXTS["failure"].search(head) and not misfit(document) else None


def sorted_out(documents: Sequence[Document]) -> list[tuple[Kind, Document]]:
    """The useful documents with their kinds. A saved terminal session is of several, unless it came with the listing.

    Then it is mosaic's own, and a table among its records is in a job's name.
    """
    found = [(kind, document) for document in documents if (kind := kind_of(document))]
    if all(kind != "listing" for kind, _ in found):
        found += [
            (other, document)
            for kind, document in found
            for other, pattern in _IN_A_SESSION.items()
            if kind in _IN_A_SESSION and other != kind and pattern.search(document.data)
        ]
    return found


def misfit(document: Document) -> str | None:
    """For Slurm's output that is of no use: what it is, and what to save instead."""
    return next((f"this is {advice}" for pattern, advice in _MISFITS if pattern.search(document.head)), None)


def _json_kind(head: bytes) -> Kind | None:
    if _PROMETHEUS.match(head):
        return "prometheus"
    return "json" if _SLURM_JSON.match(head) and not (_SINFO_JSON.search(head) or _SACCT_JSON.search(head)) else None
