"""The columns of sacct that the ledger reads, and the headers that name them."""

import re
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import NamedTuple

from msgspec import Struct

ENDED_STATES = "BF,CA,CD,DL,F,NF,OOM,PR,RQ,RS,TO"
FETCHED = (
    "JobID,JobIDRaw,User,UID,Account,Partition,State,ExitCode,Submit,Eligible,Start,End,ElapsedRaw,Suspended,"
    "TimelimitRaw,AllocCPUS,AllocTRES,ReqTRES,NodeList,NTasks,TotalCPU,MaxRSS,TRESUsageInTot,JobName"
)
SAVE = f"`sacct -a -D -P --noconvert -S DATE -E now --state={ENDED_STATES} -o {FETCHED}`"


class Row(Struct, frozen=True, gc=False):
    """A job's record or one of its steps, as sacct spells them. A column that is not there is empty."""

    label: str = ""
    raw: str = ""
    user: str = ""
    uid: str = ""
    account: str = ""
    partition: str = ""
    state: str = ""
    exit: str = ""
    true_exit: str = ""
    """The exit code before sacct's text drops 128 from it, which only JSON tells."""
    submit: str = ""
    eligible: str = ""
    start: str = ""
    end: str = ""
    elapsed: str = ""
    suspended: str = ""
    limit: str = ""
    cpus: str = ""
    cpu_time: str = ""
    tres: str = ""
    asked_tres: str = ""
    asked_cpus: str = ""
    asked_memory: str = ""
    nodes: str = ""
    node_count: str = ""
    tasks: str = ""
    total_cpu: str = ""
    user_cpu: str = ""
    system_cpu: str = ""
    max_rss: str = ""
    usage: str = ""
    cluster: str = ""
    name: str = ""


FIELDS = Row.__struct_fields__
SPELLINGS = (
    *("JobID", "JobIDRaw", "User", "UID", "Account", "Partition", "State", "ExitCode", "TrueExitCode"),
    *("Submit", "Eligible", "Start", "End", "ElapsedRaw Elapsed", "Suspended", "TimelimitRaw Timelimit"),
    *("AllocCPUS NCPUS", "CPUTimeRAW CPUTime", "AllocTRES", "ReqTRES", "ReqCPUS", "ReqMem", "NodeList"),
    *("NNodes AllocNodes", "NTasks", "TotalCPU", "UserCPU", "SystemCPU", "MaxRSS", "TRESUsageInTot", "Cluster"),
    "JobName",
)
"""The columns that can fill each of those fields, the best first."""

_HEADER = re.compile(r'"?\w+"?([^\w"]+)')
_NAME = re.compile(r"[a-z][a-z0-9_]*|")


class Header(NamedTuple):
    """A table's first line."""

    names: Sequence[str]
    """In lower case. One is empty where lines end in the separator."""
    separator: str
    padded: bool = False

    def places(self) -> list[int]:
        """Return where each field of a row is among its cells; -1 if nowhere."""
        found = ([name for name in each.lower().split() if name in self.names] for each in SPELLINGS)
        return [self.names.index(names[0]) if names else -1 for names in found]

    def picker(self) -> Callable[[list[str]], tuple[str, ...]]:
        """Return what picks a row's fields from its cells, which must have an empty one added."""
        return itemgetter(*self.places())

    def missing(self) -> list[str]:
        """Return the columns without which its rows do not say who held how many cores when."""
        has = {field for field, place in zip(FIELDS, self.places(), strict=True) if place >= 0}
        missing = [name for name in ("User", "State") if name.lower() not in has]
        if len(has & {"start", "end", "elapsed"}) < 2:
            missing += [name for name in ("Start", "End") if name.lower() not in has]
        return missing + ["AllocCPUS"] * has.isdisjoint(("cpus", "tres", "cpu_time"))


def header_of(line: str) -> Header | None:
    """Return the header that a line is, whatever its separator and letter case."""
    text = line.lower()
    if "jobid" not in text or not (first := _HEADER.search(text)):
        return None
    between = first[1]
    if not between.strip(" \t"):
        separator = "\t" if "\t" in between else " "
    else:
        separator = between.strip(" ")
        separator = separator[0] if len(set(separator)) == 1 and separator[0] in ",;" else separator
    cells = text.split() if separator == " " else text.split(separator)
    names = [cell.strip(' "') for cell in cells]
    if not all(map(_NAME.fullmatch, names)) or not {"jobid", "jobidraw"} & {*names}:
        return None
    return Header(names, separator, separator != " " and " " in text)
