"""Records from the JSON of the commands and of slurmrestd. Its shape, not its version, says how to read it."""

import re
import zlib
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import TypeVar

import msgspec
from msgspec import Raw

from mosaic import limits
from mosaic.collector import Document, json_values
from mosaic.errors import SourceError
from mosaic.units import printable

from . import _attributes, _schema, _terms, _wants
from ._records import Asked, Cluster, JobRecord, NodeRecord, Partition, Reservation, Share, job_state, keep
from ._schema import Number, number, words
from ._values import MIB, Spans, gres, memory_and_gpus, release, spans, word

T = TypeVar("T")

AS_OPERATOR = "with PrivateData, make mosaic's user an operator in sacctmgr"
_IDENTITY = re.compile(rb'"(job_id|name)"\s*:\s*"?([\w.-]{1,60})')
_JOB = msgspec.json.Decoder(_schema.Job)
_NODE = msgspec.json.Decoder(_schema.Node)
_SOCKETS = msgspec.json.Decoder(list[_schema.Socket] | dict[str, _schema.OldSocket])
_ANY_KEYS = msgspec.json.Decoder(dict[str, Raw])


def complaint(reply: _schema.Reply) -> str:
    """The errors inside a reply, on one line."""
    texts = (text for error in reply.errors or () for text in (error.description, error.error) if text)
    return printable("; ".join(dict.fromkeys(texts)))[:300] or ("an error without a text" if reply.errors else "")


def without(what: str, cause: str) -> str:
    """The warning for a list that the wall can do without."""
    return f"{unread(what)} ({cause}); {AS_OPERATOR}"


def unread(what: str) -> str:
    """Return how that warning begins."""
    return f"Slurm's {what} could not be read"


def is_refusal(complaint: str) -> bool:
    """Return whether Slurm denied a right, which is the site's choice and no failure."""
    return "Access/permission denied" in complaint


def read(document: Document, cluster: Cluster) -> None:
    """Add a document's nodes, jobs, partitions and reservations to the cluster."""
    for reply in json_values(document, _schema.Reply):
        if errors := complaint(reply):
            if reply.partitions is not None and reply.nodes is None and reply.jobs is None:
                cluster.warnings.add(warning := without("partitions", errors))
                cluster.partial.update([] if is_refusal(errors) else [warning])
                continue
            raise SourceError(f"Slurm reports an error in {document.name}: {errors}; check `scontrol ping`")
        now = _moment(reply.last_update)
        if reply.meta and reply.meta.slurm and reply.meta.slurm.cluster:
            cluster.names.add(reply.meta.slurm.cluster)
        if reply.nodes is not None:
            cluster.kinds.add("nodes")
        if reply.jobs is not None:
            cluster.kinds.add("jobs")
            cluster.saw(now)
        for node in _each(reply.nodes, "NodeName", _node, now, cluster):
            keep(cluster.nodes, node.name.lower(), node)
        for job in _each(reply.jobs, "JobId", _job, now, cluster):
            if job:
                keep(cluster.jobs, job.id, job)
        for partition in _each(reply.partitions, "PartitionName", _partition, now, cluster):
            keep(cluster.partitions, partition.name, partition)
        if reply.reservations is not None and (now or cluster.time):
            cluster.kinds.add("reservations")
        cluster.reservations.update(
            filter(None, _each(reply.reservations, "ReservationName", _reservation, now, cluster))
        )


def _each(
    records: list[Raw] | None,
    key: str,
    convert: Callable[[Raw, float | None, Cluster], T],
    now: float | None,
    cluster: Cluster,
) -> Iterator[T]:
    for record in records or ():
        try:
            yield convert(record, now, cluster)
        except (ValueError, RecursionError, msgspec.DecodeError) as error:
            names = dict(reversed(_IDENTITY.findall(bytes(record))))
            name = names.get(b"job_id") or names.get(b"name") or b"#%08x" % zlib.crc32(record)
            cluster.faults[f"{key}={name.decode()}"] = str(error)[:200]


@lru_cache(1 << 12)
def _moment(value: Number) -> float | None:
    return float(seconds) if (seconds := number(value)) else None


@lru_cache(1 << 12)
def _bytes(mebibytes: Number) -> int | None:
    return None if (amount := number(mebibytes)) is None else amount * MIB


def _node(raw: Raw, now: float | None, _: Cluster) -> NodeRecord:
    node = _NODE.decode(raw)
    load = number(node.cpu_load)
    if not (state := [each.upper() for each in (*words(node.state, "+"), *words(node.state_flags))]):
        raise ValueError("it has no state")
    cpus = node.cpus if isinstance(node.cpus, int) else number(node.cpus) or 0
    memory, kept = _bytes(node.real_memory), _bytes(node.specialized_memory) or 0
    return NodeRecord(
        name=node.name,
        aliases=(word(node.hostname), word(node.address)),
        state=tuple(state),
        reason=word(node.reason),
        reason_by=word(node.reason_set_by_user),
        reason_since=_moment(node.reason_changed_at),
        partitions=tuple(words(node.partitions)),
        cpus=cpus,
        allocated=number(node.alloc_cpus) or 0,
        effective=number(node.effective_cpus),
        specialised=spans(node.specialized_cpus or ""),
        specialised_cores=number(node.specialized_cores) or 0,
        sockets=number(node.sockets) or 0,
        cores_per_socket=number(node.cores) or 0,
        threads=number(node.threads) or 1,
        load=None if load is None else load / 100,
        memory=memory,
        memory_taken=(_bytes(node.alloc_memory) or 0) + kept,
        memory_unused=_bytes(node.free_memory if node.free_mem is None else node.free_mem),
        gres=gres(node.gres or ""),
        gres_used=gres(node.gres_used or ""),
        gpus_taken=memory_and_gpus(node.tres_used or "", "", "", 1)[1] if node.gres else 0,
        cpus_for_jobs=number(node.effective_cpus) or cpus,
        memory_for_jobs=memory and max(memory - kept, 0),
        owned=bool(word(node.owner)),
        release=release(node.version or node.slurmd_version or ""),
        features=tuple(words(node.features)),
        seen=now,
    )


def _job(raw: Raw, now: float | None, cluster: Cluster) -> JobRecord | None:
    """None for the record that a federation keeps of a job that another cluster has taken."""
    job = _JOB.decode(raw)
    if "REVOKED" in (states := words(job.job_state, "+")):
        return None
    priority = 1 if (given := number(job.priority)) is None else given
    state = job_state(states[0] if states else "", priority)
    placed = state in ("running", "suspended")
    started, resumed, wall_before = _moment(job.start_time), _moment(job.suspend_time), number(job.pre_sus_time) or 0
    zero = resumed - wall_before if resumed else started
    min_nodes, tasks, limit = number(job.node_count) or 1, number(job.tasks), number(job.time_limit)
    tres = (placed and job.tres_alloc_str) or job.tres_req_str or ""
    memory, gpus, gpu_model = memory_and_gpus(tres, job.tres_per_node or "", job.tres_per_job or "", min_nodes)
    array, het = number(job.array_job_id), number(job.het_job_id)
    task = job.array_task_string or _text(number(job.array_task_id)) or "" if array else ""
    label = f"{array}_{task}" if array else f"{het}+{number(job.het_job_offset)}" if het else ""
    defaults = (job.qos, priority, tasks, task, job.dependency, job.features, job.resv_name)
    return JobRecord(
        id=str(job.job_id),
        state=state,
        aliases=tuple(filter(None, (label, job.step_id.sluid if job.step_id else None))),
        batch=str(array or het or ""),
        tasks=task,
        name=job.name or "",
        user=job.user_name or _text(number(job.user_id)) or "",
        account=word(job.account),
        partition=word(job.partition),
        qos=word(job.qos),
        reservation=word(job.resv_name),
        priority=priority,
        reason="" if placed else word(job.state_description) or word(job.state_reason),
        scripted=job.batch_flag is not False,
        restarts=number(job.restart_cnt) or 0,
        submitted=_moment(job.submit_time),
        started=started,
        resumed=resumed,
        wall_before=wall_before,
        wall=wall_before if state == "suspended" else max(now - zero, 0) if now and zero else None,
        limit=limit * 60 if limit else None,
        cpus=number(job.cpus) or 0,
        min_nodes=min_nodes,
        max_nodes=number(job.max_nodes) or max(min_nodes, tasks or 1),
        memory=memory,
        gpus=gpus,
        gpu_model=gpu_model,
        batch_host=word(job.batch_host),
        shares=_shares(job, cluster) if placed else (),
        asked=_asked(
            (job.tres_req_str, job.tasks, job.tasks_per_node, job.tasks_per_tres),
            (job.cpus_per_task, job.minimum_cpus_per_node, job.threads_per_core, job.memory_per_cpu),
            _is_exclusive(job) if job.shared or job.exclusive else False,
            (job.cpus_per_tres, job.memory_per_tres),
            (job.tres_per_job, job.tres_per_node, job.tres_per_task, job.tres_per_socket),
        ),
        resized=_moment(job.resize_time),
        booting="CONFIGURING" in states,
        attributes=(
            *map(_plain_text, defaults),
            *_more_attributes(raw, cluster.attributes[len(_attributes.DEFAULT) :]),
        ),
        wait=_wants.from_json(job) if state in ("pending", "held") else None,
        seen=now,
    )


@lru_cache(1 << 12)
def _asked(
    of_tasks: tuple[str | None, Number, Number, Number],
    of_cpus: tuple[Number, Number, Number, Number],
    exclusive: bool,
    per_gpu: tuple[str | None, ...],
    gpus: tuple[str | None, ...],
) -> Asked:
    """The options. Older releases print the 16-bit "not set" as a number."""
    (tres, tasks, *spread), (*cpus, threads, memory) = of_tasks, of_cpus
    small = [each if each and each < _schema.NO_SMALL_VALUE else 0 for each in map(number, (*spread, *cpus))]
    flags = (number(threads) == 1, exclusive)
    return Asked._make(
        (tres or "", number(tasks) or 0, *small, *flags, _bytes(memory) or 0, *map(word, per_gpu + gpus))
    )


def _is_exclusive(job: _schema.Job) -> bool:
    """From 26.05 `exclusive` says what `shared` did."""
    if job.shared:
        return not {"none", "topo"}.isdisjoint(map(str.lower, words(job.shared)))
    return isinstance(job.exclusive, str) and job.exclusive.upper() in ("NODE", "TOPO")


def _shares(job: _schema.Job, cluster: Cluster) -> tuple[Share, ...]:
    names = cluster.expand(job.nodes or "")
    resources = job.job_resources or _schema.Resources()
    listed = (
        resources.nodes.allocation if isinstance(resources.nodes, _schema.Allocation) else resources.allocated_nodes
    )
    if isinstance(listed, dict):
        # 21.08 goes by the node's place in the job's list, and its map of cores is of no use.
        held = [
            msgspec.structs.replace(listed[str(at)], name=name, sockets=Raw())
            for at, name in enumerate(names)
            if str(at) in listed
        ]
    else:
        held = listed or []
    devices = job.gres_detail or []
    shares = tuple(_share(each, devices[at] if at < len(devices) else "") for at, each in enumerate(held))
    return shares or (Share(names),)


def _share(held: _schema.Held, devices: str) -> Share:
    cpus = held.cpus.count if isinstance(held.cpus, _schema.Amounts) else held.cpus
    memory = held.memory.allocated if isinstance(held.memory, _schema.Amounts) else held.memory
    return Share(
        (held.name or held.nodename,),
        cores=_cores(bytes(held.sockets)) if len(held.sockets) else (),
        cpus=number(cpus) or None,
        memory=_bytes(memory or held.memory_allocated) or None,
        gres=gres(devices),
    )


@lru_cache(1 << 11)
def _cores(sockets: bytes) -> tuple[Spans, ...]:
    """The allocated cores of each socket. The newer shape lists the free ones too."""
    listed = _SOCKETS.decode(sockets)
    if isinstance(listed, dict):
        held = {
            int(at): [int(core) for core, status in each.cores.items() if status.lower().startswith("allocated")]
            for at, each in listed.items()
        }
    else:
        held = {
            each.index: [
                core.index
                for core in each.cores
                if {"ALLOCATED", "IN_USE"}.intersection(map(str.upper, words(core.status)))
            ]
            for each in listed
        }
    if not all(0 <= at < 1024 and all(0 <= core < limits.NODE_CORES for core in cores) for at, cores in held.items()):
        raise ValueError("it holds cores that no node has")
    return tuple(tuple((core, core + 1) for core in held.get(at, ())) for at in range(max(held, default=-1) + 1))


def _text(value: object) -> str | None:
    if isinstance(value, dict):
        value = value.get("number") if value.get("set") else None
    elif isinstance(value, list):
        value = ",".join(map(str, value))
    return None if value is None else word(str(value)) or None


_plain_text = lru_cache(1 << 12)(_text)


def _more_attributes(raw: Raw, names: tuple[str, ...]) -> list[str | int | None]:
    if not names:
        return []
    found = {key.replace("_", ""): value for key, value in _ANY_KEYS.decode(raw).items()}
    texts = (_text(msgspec.json.decode(found.get(_attributes.json_key(name), b"null"))) for name in names)
    return [*map(_attributes.value, names, texts)]


def _partition(raw: Raw, now: float | None, _: Cluster) -> Partition:
    partition = msgspec.json.decode(raw, type=_schema.Partition)
    state = words(partition.partition.state if partition.partition else partition.state)
    most = partition.maximums or _schema.Maximums()
    exclusive = words(partition.partition.exclusive) if partition.partition else []
    return Partition(
        partition.name,
        "".join(state[:1]).upper(),
        "HIDDEN" in map(str.upper, words(partition.flags)),
        number(most.shares) == 0 or not {"NODE", "TOPO"}.isdisjoint(exclusive),
        _bytes(most.partition_memory_per_cpu) or None,
        now,
        _terms.from_json(partition),
        number(partition.priority.tier if partition.priority else partition.priority_tier) or 0,
        preemptible=True,
    )


def _reservation(raw: Raw, now: float | None, cluster: Cluster) -> Reservation | None:
    """None unless it is known to be in force. The nodes' own flags still mark those that are reserved whole."""
    each = msgspec.json.decode(raw, type=_schema.Reservation)
    now = now or cluster.time
    if not now:
        return None
    cores = each.core_specializations if isinstance(each.core_specializations, list) else []
    found = Reservation(
        each.name,
        "MAINT" in words(each.flags),
        cluster.expand(each.node_list or ""),
        tuple((held.node, spans(held.core)) for held in cores),
        number(each.core_count),
        _moment(each.start_time),
        _moment(each.end_time),
    )
    if (found.began or 0) <= now < (found.ends or now + 1):
        return found
    cluster.coming.add(found)
    return None
