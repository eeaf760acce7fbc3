"""Records from scontrol's text."""

import math
import re
from functools import lru_cache
from statistics import median_high

from msgspec.structs import replace

from mosaic.collector import Document

from . import _attributes, _terms, _text, _wants
from ._records import Asked, Cluster, JobRecord, NodeRecord, Partition, Reservation, Share, job_state, keep
from ._values import MIB, count, duration, gres, memory_and_gpus, moment, names, release, size, spans, word

NODE_REASON = re.compile(
    r"\sReason=(.*?)(?: \[([^\[\]\n]*)@(?![a-z])([^\[\]@\n]*)\]| (?:Comment|Extra|InstanceId)=|\n|\Z)"
)
"""The text, then who set it and when. A mail address in brackets belongs to the text."""
SHARE = re.compile(r" Nodes=(\S+) CPU_IDs=(\S*) Mem=(\d+)(?: (?:GRES|Gres|GRES_IDX)=(\S*))?")
RESERVED_CORES = re.compile(r" NodeName=(\S+) CoreIDs=(\S+)")
JOB_REASON = re.compile(r"Reason=(.{0,200}?)(?:\s\w{1,40}=|\n|\Z)")
_OPTIONS = (
    *("ReqTRES", "NumTasks", "NtasksPerN:B:S:C", "NtasksPerTRES", "CPUs/Task", "MinCPUsNode", "ReqB:S:C:T"),
    *("OverSubscribe", "Exclusive", "MinMemoryCPU"),
    *("CpusPerTres", "MemPerTres", "TresPerJob", "TresPerNode", "TresPerTask", "TresPerSocket"),
)


def read(document: Document, cluster: Cluster) -> None:
    """Add a document's nodes, jobs, partitions and reservations to the cluster."""
    jobs = []
    for kind, record in _text.records(document, cluster.listing):
        try:
            if kind == "JobId":
                cluster.kinds.add("jobs")
                jobs.append(_job(_text.job_text(record, cluster.listing), cluster))
            elif kind == "NodeName":
                cluster.kinds.add("nodes")
                node = _node(record)
                keep(cluster.nodes, node.name.lower(), node)
            elif kind == "PartitionName":
                partition = _partition(_text.fields(record))
                keep(cluster.partitions, partition.name, partition)
            else:
                _add_reservation(record, cluster)
        except (KeyError, ValueError) as error:
            cluster.faults[record.split()[0][:80]] = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
    cluster.kinds.update(kind.decode().lower() for kind in _text.NOTHING.findall(document.head))
    moments = [job.zero + job.wall for job in jobs if job.state == "running" and job.zero and job.wall is not None]
    now = median_high(moments) if moments else None
    cluster.saw(now)
    for job in jobs:
        keep(cluster.jobs, job.id, replace(job, seen=now))


def _node(record: str) -> NodeRecord:
    values = _text.fields(record)
    reason = NODE_REASON.search(record)
    load = float(values["CPULoad"]) if word(values.get("CPULoad", "").upper()) else math.nan
    unused = values.get("FreeMem", "")
    memory, kept = size(values.get("RealMemory"), MIB), size(values.get("MemSpecLimit"), MIB) or 0
    return NodeRecord(
        name=values["NodeName"],
        aliases=(word(values.get("NodeHostName")), word(values.get("NodeAddr"))),
        state=tuple(values["State"].upper().split("+")),
        reason=word(reason[1].strip()) if reason else "",
        reason_by=word(reason[2]) if reason else "",
        reason_since=moment(reason[3] or "") if reason else None,
        partitions=tuple(filter(word, values.get("Partitions", "").split(","))),
        cpus=int(values["CPUTot"]),
        allocated=count(values["CPUAlloc"]) or 0,
        effective=count(values.get("CPUEfctv")),
        specialised=spans(values.get("CPUSpecList", "")),
        specialised_cores=count(values.get("CoreSpecCount")) or 0,
        sockets=count(values.get("Sockets")) or 0,
        cores_per_socket=count(values.get("CoresPerSocket")) or 0,
        threads=count(values.get("ThreadsPerCore")) or 1,
        load=load if 0 <= load < 1e7 else None,
        memory=memory,
        memory_taken=(size(values.get("AllocMem"), MIB) or 0) + kept,
        memory_unused=size(unused, MIB) if unused.isdigit() else None,
        gres=gres(values.get("Gres", "")),
        gres_used=gres(values.get("GresUsed", "")),
        gpus_taken=memory_and_gpus(values.get("AllocTRES", ""), "", "", 1)[1] if "gpu" in record else 0,
        cpus_for_jobs=count(values.get("CPUEfctv")) or int(values["CPUTot"]),
        memory_for_jobs=memory and max(memory - kept, 0),
        owned=bool(word(values.get("Owner", "").upper())),
        release=release(values.get("Version", "")),
        features=names(values.get("AvailableFeatures", "")),
    )


def _job(text: _text.JobText, cluster: Cluster) -> JobRecord:
    values = _text.fields(text.fields)
    ids = _text.fields(text.ids)
    get = values.get
    priority = int(get("Priority", "1"))
    state = job_state(values["JobState"], priority)
    placed = state in ("running", "suspended")
    cpus = count(values["NumCPUs"].partition("-")[0]) or 0
    least, _, most = get("NumNodes", "1").partition("-")
    min_nodes = count(least) or 1
    memory, gpus, gpu_model = memory_and_gpus(
        word(get("AllocTRES")) or get("ReqTRES") or get("TRES", ""),
        get("TresPerNode", ""),
        get("TresPerJob", ""),
        min_nodes,
    )
    array, task, het = ids.get("ArrayJobId"), ids.get("ArrayTaskId", ""), ids.get("HetJobId")
    values["ArrayTaskId"] = task
    label = f"{array}_{task}" if array else f"{het}+{ids.get('HetJobOffset')}" if het else ""
    extra = cluster.attributes[len(_attributes.DEFAULT) :]
    reason = None if placed else JOB_REASON.search(text.fields)
    return JobRecord(
        id=str(int(ids["JobId"])),
        state=state,
        aliases=tuple(filter(None, (label, ids.get("SLUID") or get("SLUID")))),
        batch=array or het or "",
        tasks=task,
        name=text.name,
        user=text.user,
        account=word(get("Account")),
        partition=word(get("Partition")),
        qos=word(get("QOS")),
        reservation=word(get("Reservation")),
        priority=priority,
        reason=word(reason[1]) if reason else "",
        scripted=get("BatchFlag") != "0",
        restarts=count(get("Restarts")) or 0,
        submitted=moment(get("SubmitTime", "")),
        started=moment(get("StartTime", "")),
        resumed=moment(get("SuspendTime", "")),
        wall_before=count(get("SecsPreSuspend")) or 0,
        wall=duration(get("RunTime", "")),
        limit=duration(get("TimeLimit", "")),
        cpus=cpus,
        min_nodes=min_nodes,
        max_nodes=count(most) or max(min_nodes, count(get("NumTasks")) or 1),
        memory=memory,
        gpus=gpus,
        gpu_model=gpu_model,
        batch_host=word(get("BatchHost")),
        shares=_shares(text.fields, get("NodeList", ""), cluster) if placed else (),
        asked=_asked(*map(get, _OPTIONS)),
        resized=moment(values["ResizeTime"]) if "ResizeTime" in values else None,
        booting=values["JobState"] == "CONFIGURING",
        attributes=_defaults(*map(get, _attributes.DEFAULT)) + tuple([_attribute(text, name) for name in extra]),
        wants=_wants.from_text(values) if state in ("pending", "held") else None,
    )


@lru_cache(1 << 12)
def _asked(*values: str | None) -> Asked:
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


def _shares(text: str, hostlist: str, cluster: Cluster) -> tuple[Share, ...]:
    """Without `-d` there is only the list of nodes."""
    found = SHARE.findall(text.partition("MinCPUsNode=")[0].partition("NumCPUs=")[2])
    shares = [
        Share(cluster.expand(nodes), spans(ids), (), None, size(memory, MIB) or None, gres(devices))
        for nodes, ids, memory, devices in found
    ]
    return tuple(shares) or (Share(cluster.expand(hostlist)),)


@lru_cache(1 << 12)
def _defaults(*values: str | None) -> tuple[str | None, ...]:
    return tuple(word(value) or None for value in values)


def _attribute(text: _text.JobText, name: str) -> str | int | None:
    found = _attribute_pattern(name).search(f" {text.ids} {text.fields}")
    return _attributes.value(name, word(found[1].strip()) or None) if found else None


@lru_cache
def _attribute_pattern(name: str) -> re.Pattern[str]:
    return re.compile(rf"\s{_attributes.text_key(name)}=(.*?)(?= (?-i:[A-Z])[\w/:]*=|\n|\Z)", re.IGNORECASE)


def _partition(values: dict[str, str]) -> Partition:
    most = values.get("MaxMemPerCPU", "")
    return Partition(
        values["PartitionName"],
        values["State"].upper(),
        values.get("Hidden", "").upper() == "YES",
        values.get("OverSubscribe", "").upper() == "EXCLUSIVE"
        or values.get("Exclusive", "").upper() in ("NODE", "TOPO"),
        size(most, MIB) if most.isdecimal() else None,
        terms=_terms.from_text(values),
        tier=count(values.get("PriorityTier")) or 0,
        preemptible=values.get("PreemptMode", "OFF").upper() not in ("OFF", "GANG"),
    )


def _add_reservation(record: str, cluster: Cluster) -> None:
    values = _text.fields(record)
    (cluster.reservations if values["State"].upper() == "ACTIVE" else cluster.coming).add(
        Reservation(
            values["ReservationName"],
            "MAINT" in values.get("Flags", "").upper().split(","),
            cluster.expand(values["Nodes"]),
            tuple((node, spans(ids)) for node, ids in RESERVED_CORES.findall(record)),
            count(values.get("CoreCnt")),
            moment(values.get("StartTime", "")),
            moment(values.get("EndTime", "")),
        )
    )
    cluster.kinds.add("reservations")
