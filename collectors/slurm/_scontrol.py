"""Records from scontrol's text."""

import math
import re
from collections.abc import Iterator
from statistics import median_high

from msgspec.structs import force_setattr

from mosaic.collector import Document

from . import _job_text, _terms, _text
from ._records import Cluster, NodeRecord, Partition, Reservation, keep
from ._values import MIB, count, gres, memory_and_gpus, moment, names, release, size, spans, word

NODE_REASON = re.compile(
    r"\sReason=(.*?)(?: \[([^\[\]\n]*)@(?![a-z])([^\[\]@\n]*)\]| (?:Comment|Extra|InstanceId)=|\n|\Z)"
)
"""The text, then who set it and when. A mail address in brackets belongs to the text."""
RESERVED_CORES = re.compile(r" NodeName=(\S+) CoreIDs=(\S+)")


def read(document: Document, cluster: Cluster) -> None:
    """Add a document's nodes, jobs, partitions and reservations to the cluster."""
    records = _text.records(document, cluster.listing, cluster.tail)
    cluster.kinds.update(kind.decode().lower() for kind in _text.NOTHING.findall(document.head))
    del document  # the records are a copy of it
    for record in records:
        try:
            if record.startswith("JobId"):
                cluster.kinds.add("jobs")
            elif record.startswith("NodeName"):
                cluster.kinds.add("nodes")
                node = _node(record)
                keep(cluster.nodes, node.name.lower(), node)
            elif record.startswith("PartitionName"):
                partition = _partition(_text.fields(record))
                keep(cluster.partitions, partition.name, partition)
            else:
                _add_reservation(record, cluster)
        except (KeyError, ValueError) as error:
            cluster.faults[_text.title(record)] = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
    jobs = _job_text.read(_taken(records), cluster)
    running = (job for job in jobs if job.state == "running")
    moments = [zero + job.wall for job in running if (zero := job.zero) and job.wall is not None]
    now = median_high(moments) if moments else None
    cluster.saw(now)
    for job in jobs:
        force_setattr(job, "seen", now)
        keep(cluster.jobs, job.id, job)


def _taken(records: list[str]) -> Iterator[str]:
    """Yield the jobs' records, and free the memory of each."""
    while records:
        if (record := records.pop()).startswith("JobId"):
            yield record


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
