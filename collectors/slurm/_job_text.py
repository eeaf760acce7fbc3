"""The records of jobs from scontrol's text, read many at a time and by the column."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import chain
from sys import intern

from . import _attributes, _layouts, _text, _wants
from ._columns import Table, structs
from ._records import Asked, Cluster, JobRecord, Share, job_state
from ._values import BLANKS, MIB, count, duration, gres, memory_and_gpus, moment, size, spans, word

SHARE = re.compile(r" Nodes=(\S+) CPU_IDs=(\S*) Mem=(\d+)(?: (?:GRES|Gres|GRES_IDX)=(\S*))?")
JOB_REASON = re.compile(r"Reason=(.{0,200}?)(?:\s\w{1,40}=|\n|\Z)")
_SIZE = ("NumCPUs", "NumNodes", "NumTasks", "AllocTRES", "ReqTRES", "TRES", "TresPerNode", "TresPerJob")
_limit = lru_cache(1 << 12)(duration)
_OPTIONS = (
    *("ReqTRES", "NumTasks", "NtasksPerN:B:S:C", "NtasksPerTRES", "CPUs/Task", "MinCPUsNode", "ReqB:S:C:T"),
    *("OverSubscribe", "Exclusive", "MinMemoryCPU"),
    *("CpusPerTres", "MemPerTres", "TresPerJob", "TresPerNode", "TresPerTask", "TresPerSocket"),
)


def read(records: Iterable[str], cluster: Cluster) -> list[JobRecord]:
    """Return the jobs, in no order. Those that cannot be read go into the cluster's faults."""
    return list(chain.from_iterable(_jobs(table, cluster) for table in _layouts.tables(records, cluster)))


def _jobs(table: Table, cluster: Cluster) -> Iterator[JobRecord]:
    priority = table.read(int, [cell or "1" for cell in table["Priority"]], instead=1)
    for key in ("JobState", "NumCPUs"):
        if not all(table[key]):
            table.faults |= {row: f"it lacks {key!r}" for row, cell in enumerate(table[key]) if not cell}
    states = list(map(job_state, table["JobState"], priority))
    placed = [state in ("running", "suspended") for state in states]
    sizes = table.read(_size, *(table[key] for key in _SIZE), instead=_size(*[""] * len(_SIZE)))
    cpus, min_nodes, max_nodes, memory, gpus, gpu_model = zip(*sizes, strict=True)
    array, tasks, het = table["ArrayJobId"], table["ArrayTaskId"], table["HetJobId"]
    shown = [map(_or_none, table[key]) for key in _attributes.DEFAULT]
    extra = [map(partial(_attribute, name), table["ids"], table["fields"]) for name in cluster.attributes[len(shown) :]]
    jobs = structs(
        JobRecord,
        id=map(str, table.read(int, table["JobId"], instead=0)),
        state=states,
        aliases=map(_aliases, array, tasks, het, table["HetJobOffset"], table["SLUID"]),
        batch=[one or other for one, other in zip(array, het, strict=True)],
        tasks=tasks,
        name=table["name"],
        user=map(intern, table["user"]),
        account=map(word, table["Account"]),
        partition=map(word, table["Partition"]),
        qos=map(word, table["QOS"]),
        reservation=map(word, table["Reservation"]),
        priority=priority,
        reason=["" if runs else _reason(text) for text, runs in zip(table["fields"], placed, strict=True)],
        scripted=[cell != "0" for cell in table["BatchFlag"]],
        restarts=table.read(_number, table["Restarts"], instead=0),
        submitted=map(moment, table["SubmitTime"]),
        started=map(moment, table["StartTime"]),
        resumed=map(moment, table["SuspendTime"]),
        wall_before=table.read(_number, table["SecsPreSuspend"], instead=0),
        wall=table.read(duration, table["RunTime"], instead=None),
        limit=table.read(_limit, table["TimeLimit"], instead=None),
        cpus=cpus,
        min_nodes=min_nodes,
        max_nodes=max_nodes,
        memory=memory,
        gpus=gpus,
        gpu_model=gpu_model,
        batch_host=map(word, table["BatchHost"]),
        shares=table.read(partial(_shares, cluster.expand), table["fields"], table["NodeList"], placed, instead=()),
        asked=table.read(_asked, *(table[key] for key in _OPTIONS), instead=Asked()),
        resized=map(moment, table["ResizeTime"]),
        booting=[cell == "CONFIGURING" for cell in table["JobState"]],
        attributes=zip(*shown, *extra, strict=True),
        wait=_wants.from_text(table, [state in ("pending", "held") for state in states]),
    )
    for row, fault in table.faults.items():
        cluster.faults[_text.title(table["ids"][row])] = fault
    return (job for row, job in enumerate(jobs) if row not in table.faults) if table.faults else jobs


@lru_cache(1 << 12)
def _size(
    cpus: str, nodes: str, tasks: str, held: str, asked: str, tres: str, per_node: str, per_job: str
) -> tuple[int, int, int, int | None, int, str]:
    """Return the CPUs, the least and most nodes, the memory, the GPUs and their model, from the values of `_SIZE`."""
    number = _number(cpus.partition("-")[0])
    least, _, most = nodes.partition("-")
    min_nodes = count(least) or 1
    max_nodes = count(most) or max(min_nodes, count(tasks) or 1)
    return number, min_nodes, max_nodes, *memory_and_gpus(word(held) or asked or tres, per_node, per_job, min_nodes)


@lru_cache(1 << 12)
def _number(text: str) -> int:
    return count(text) or 0


def _aliases(array: str, task: str, het: str, offset: str, sluid: str) -> tuple[str, ...]:
    label = (f"{array}_{task}",) if array else (f"{het}+{offset}",) if het else ()
    return (*label, sluid) if sluid else label


def _reason(fields: str) -> str:
    found = JOB_REASON.search(fields)
    return word(found[1]) if found else ""


@lru_cache(1 << 12)
def _asked(*values: str) -> Asked:
    """The options from the values of `_OPTIONS`. From 26.05 `Exclusive` says what `OverSubscribe=NO` did."""
    tres, tasks, per_node, per_gpu, cpus, least, threads, shares, exclusive, memory, *of_gpus = map(word, values)
    numbers = (tasks, per_node.partition(":")[0], per_gpu, cpus, least)
    return Asked._make(
        (
            tres,
            *(int(text) if text.isdecimal() and len(text) < 10 else 0 for text in numbers),
            threads.endswith(":1"),
            exclusive.upper() in ("NODE", "TOPO") if exclusive else shares.upper() in ("NO", "TOPO"),
            (size(memory, MIB) or 0) if re.fullmatch(r"\d{1,12}(\.\d+)?[KMGT]?", memory.upper()) else 0,
            *of_gpus,
        )
    )


def _shares(expand: Callable[[str], tuple[str, ...]], fields: str, hostlist: str, placed: bool) -> tuple[Share, ...]:
    """Without `-d` there is only the list of nodes."""
    if not placed:
        return ()
    start = fields.find("NumCPUs=")
    end = fields.find("MinCPUsNode=", start)
    shares = [
        Share(expand(nodes), spans(ids), (), None, size(memory, MIB) or None, gres(devices))
        for nodes, ids, memory, devices in SHARE.findall(fields, start, end if end > 0 else len(fields))
    ]
    return tuple(shares) or (Share(expand(hostlist)),)


@lru_cache(1 << 12)
def _or_none(text: str) -> str | None:
    return None if text in BLANKS else text


def _attribute(name: str, ids: str, fields: str) -> str | int | None:
    found = _attribute_pattern(name).search(f" {ids} {fields}")
    return _attributes.value(name, word(found[1].strip()) or None) if found else None


@lru_cache
def _attribute_pattern(name: str) -> re.Pattern[str]:
    return re.compile(rf"\s{_attributes.text_key(name)}=(.*?)(?= (?-i:[A-Z])[\w/:]*=|\n|\Z)", re.IGNORECASE)
