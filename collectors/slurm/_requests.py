"""How a job was asked for, in sbatch's options. Slurm keeps the amounts, but not how the options were spelled."""

import re
from collections.abc import Iterator, Sequence

from mosaic.collector import Catalog
from mosaic.model import Ask, Per, Request

from ._records import Asked, Cluster, JobRecord
from ._seats import Seat
from ._values import MIB, count, gres, tres_items

WHOLE_NODES = "whole nodes"
"""The role of the ask whose `option` says what gives the job whole nodes. It has none where every job gets them."""
BY_OPTION, BY_PARTITION, BY_EITHER = "--exclusive", "--partition", "--exclusive or --partition"
ONE_THREAD = "one thread a core"
FULLEST = "fullest node"
SITE_LIMIT = "site limit"
AMONG_OTHERS = "among others"
"""The role of GPUs whose `--gres` also names other resources."""

_PER_GPU = re.compile(r"(?:gres[:/])?gpu(?::[^,:=]+)?[:=]([1-9]\d{0,8})", re.ASCII)
_PLAIN_MODEL = re.compile(r"[\w.+-]{0,100}", re.ASCII)


class Requests:
    """Numbers the requests of one collection, and works each out once."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._known: dict[tuple[object, ...], int] = {}
        self.catalog: Catalog[Request] = Catalog()
        partitions = cluster.partitions.values()
        self._all_whole = cluster.config.whole_nodes or bool(partitions and all(each.whole for each in partitions))

    def index(self, job: JobRecord, seats: Sequence[Seat], memory: int | None, gpus: int) -> int:
        """Return the index of a job's request, given the memory and GPUs that it holds."""
        if len(seats) == 1:
            node, fullest = seats[0].node, job.cpus
        elif seats:
            node = min([seat.node for seat in seats], key=lambda node: (node.memory or 0, node.cpus))
            fullest = max([seat.cpus.bit_count() for seat in seats])
        else:
            node, fullest = None, 0
        size = (node.cpus_for_jobs, node.memory_for_jobs, node.threads) if node else (None, None, 1)
        key = (job.asked, job.partition, job.cpus, job.min_nodes, job.resized, memory, gpus, fullest, size)
        if (index := self._known.get(key)) is None:
            try:
                request = self._request(job, memory, gpus, fullest, *size)
            except ValueError:
                # Options that cannot be read, such as those in a comment, leave only advice in plain words.
                request = Request(memory=memory)
            index = self._known[key] = self.catalog.index(request)
        return index

    def _request(
        self,
        job: JobRecord,
        memory: int | None,
        gpus: int,
        fullest: int,
        node_cpus: int | None,
        node_memory: int | None,
        threads: int,
    ) -> Request:
        if job.resized:
            # Its options describe the size that it began with.
            return Request(memory=memory)
        asked, nodes = job.asked, job.min_nodes
        tasks = _tasks(asked, nodes, gpus)
        devices = list(_gpus(asked, nodes, tasks.amount * tasks.times if tasks.amount else 1))
        cores = _cores(job, tasks, sum((ask.amount or 0) * ask.times for ask in devices) or gpus, node_cpus)
        asks = [Ask("nodes", nodes, option="--nodes"), tasks, cores, *devices]
        if memory:
            asks.append(_memory(asked, memory, nodes, node_memory))
            partition = self._cluster.partitions.get(job.partition)
            if most := (partition and partition.max_memory_per_cpu) or self._cluster.config.max_memory_per_cpu:
                asks.append(Ask("memory", None, "core", job.cpus, "MaxMemPerCPU", limit=most, role=SITE_LIMIT))
        if fullest * nodes > job.cpus > 0:
            asks.append(Ask("cores", fullest, "node", role=FULLEST))
        if (holder := self._holder(job)) is not None:
            asks.append(Ask("cores", job.cpus, option=holder, role=WHOLE_NODES))
        wanted = (cores.amount or 0) * cores.times
        # A job is given whole physical cores, and its owner answers for their other threads.
        answers_for = wanted if wanted == job.cpus or job.cpus > wanted * threads else None
        return Request(tuple(asks), answers_for, memory, whole_nodes=bool(holder), fixed=holder == "")

    def _holder(self, job: JobRecord) -> str | None:
        """Return what gives a job whole nodes: "" for the site, and None if it shares them."""
        partition = self._cluster.partitions.get(job.partition)
        if not (job.asked.exclusive or self._cluster.config.whole_nodes or (partition and partition.whole)):
            return None
        if self._all_whole:
            return ""
        return BY_EITHER if partition is None else BY_PARTITION if partition.whole else BY_OPTION


def _tasks(asked: Asked, nodes: int, gpus: int) -> Ask:
    if asked.tasks_per_gpu and gpus:
        return Ask("tasks", asked.tasks_per_gpu, "gpu", gpus, "--ntasks-per-gpu")
    if asked.tasks_per_node and asked.tasks in (0, asked.tasks_per_node * nodes):
        return Ask("tasks", asked.tasks_per_node, "node", nodes, "--ntasks-per-node")
    return Ask("tasks", asked.tasks or nodes, option="--ntasks")


def _cores(job: JobRecord, tasks: Ask, gpus: float, node_cpus: int | None) -> Ask:
    """The JSON of 22.05 leaves out the CPUs of a task, so they come from the total that was asked for."""
    asked, nodes = job.asked, job.min_nodes
    number = int((tasks.amount or 1) * tasks.times)
    each = asked.cpus_per_task or max((count(tres_items(asked.tres).get("cpu")) or job.cpus) // number, 1)
    per: Per
    if gpus and each == 1 and (found := _PER_GPU.fullmatch(asked.cpus_per_gpu)):
        each, per, number, option = int(found[1]), "gpu", int(gpus), "--cpus-per-gpu"
    elif asked.cpus_per_node * nodes > each * max(number, asked.tasks_per_node * nodes):
        each, per, number, option = asked.cpus_per_node, "node", nodes, "--mincpus"
    else:
        per, option = "task", "--cpus-per-task"
    most = node_cpus and node_cpus // -(-number // nodes)
    return Ask("cores", each, per, number, option, limit=most, role=ONE_THREAD if asked.one_thread else "")


def _memory(asked: Asked, held: int, nodes: int, node_memory: int | None) -> Ask:
    """`times` comes from what is held, as Slurm also gives memory for the CPUs that it adds to a request."""
    per: Per
    if found := _PER_GPU.fullmatch(asked.memory_per_gpu):
        each, per, option = int(found[1]) * MIB, "gpu", "--mem-per-gpu"
    elif asked.memory_per_cpu:
        each, per, option = asked.memory_per_cpu, "core", "--mem-per-cpu"
    else:
        each, per, option = held // nodes, "node", "--mem"
    times = nodes if per == "node" else max(round(held / each), 1)
    return Ask("memory", each, per, times, option, limit=node_memory and node_memory // -(-times // nodes))


def _gpus(asked: Asked, nodes: int, tasks: float) -> Iterator[Ask]:
    """`--gpus-per-node` is stored as `--gres` is. Of two counts for one model, Slurm heeds the last."""
    options: tuple[tuple[str, Per, float, str], ...] = (
        (asked.per_job, "job", 1, "--gpus"),
        (asked.per_node, "node", nodes, "--gres"),
        (asked.per_task, "task", tasks, "--gpus-per-task"),
        (asked.per_socket, "node", nodes, "--gpus-per-socket"),
    )
    for text, per, times, option in options:
        whole = [item for item in gres(text) if item.whole]
        role = AMONG_OTHERS if option == "--gres" and len(whole) <= text.count(",") else ""
        for model, number in {item.model: item.number for item in whole}.items():
            # A user's comment can pose as these fields, and the model goes into a line that is run.
            if _PLAIN_MODEL.fullmatch(model) and number < 1 << 20:
                amount = None if option == "--gpus-per-socket" else number
                yield Ask("gpus", amount, per, times, option, model, role=role)
