"""Which CPUs and GPUs of which node each job holds. A set of CPUs is the bits of an int."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from mosaic.hosts import HostIndex

from ._records import Cluster, JobRecord, NodeRecord, Share
from ._values import Gres, Spans, gres


class Seat(Struct, gc=False):
    """One job on one node."""

    job: int
    node: NodeRecord
    share: Share
    cpus: int
    wanted: int | None
    """How many CPUs Slurm says that it holds here, if it says."""
    gpus: tuple[int, ...]

    @property
    def gpu_count(self) -> int:
        """The whole GPUs that it holds here, whether or not their indexes are told."""
        return sum([item.number for item in self.share.gres if item.whole])


class NodeFinder:
    """Looks nodes up by name, host name or address, in any case and with or without a domain."""

    def __init__(self, nodes: Iterable[NodeRecord]) -> None:
        self._found: dict[str, NodeRecord | None] = {node.name: node for node in nodes}
        known = [node for node in self._found.values() if node]
        self._by_name = HostIndex((node.name, node) for node in known)
        self._by_alias = HostIndex((alias, node) for node in known for alias in set(node.aliases) if alias)

    def __call__(self, name: str) -> NodeRecord | None:
        if name not in self._found:
            found = self._by_name.find(name) or self._by_alias.find(name)
            self._found[name] = found[0] if found and all(node is found[0] for node in found) else None
        return self._found[name]


class Seating(NamedTuple):
    """The jobs that have been given CPUs, in the order of their ids, with their seats."""

    jobs: list[JobRecord]
    by_job: list[list[Seat]]
    by_node: dict[str, list[Seat]]
    find: NodeFinder


def seat_jobs(cluster: Cluster) -> Seating:
    find = NodeFinder(cluster.nodes.values())
    jobs = [job for job in cluster.jobs.values() if job.state in ("running", "suspended")]
    jobs.sort(key=lambda job: int(job.id))
    by_job = [_seats(index, job, find) for index, job in enumerate(jobs)]
    by_node: dict[str, list[Seat]] = {}
    for seats in by_job:
        for seat in seats:
            by_node.setdefault(seat.node.name, []).append(seat)
    for seats in by_node.values():
        _settle(seats[0].node, [seat for seat in seats if jobs[seat.job].state == "running"], jobs)
    return Seating(jobs, by_job, by_node, find)


def every_cpu(node: NodeRecord) -> int:
    return (1 << node.cpus) - 1


def specialised(node: NodeRecord) -> int:
    """The CPUs that are kept for the system. Slurm picks the last cores, from one socket after another."""
    if node.specialised:
        return _scaled(node.specialised, node.cpus, threads_in_all(node))
    cores = node.sockets * node.cores_per_socket
    number = node.cpus - node.effective if node.effective else node.specialised_cores * node.cpus // (cores or 1)
    if number <= 0 or not 0 < cores <= node.cpus:
        return every_cpu(node) ^ every_cpu(node) >> max(number, 0)
    picks = range(min(number * cores // node.cpus, cores))
    ids = [(node.sockets - pick % node.sockets) * node.cores_per_socket - 1 - pick // node.sockets for pick in picks]
    return of_cores(node, tuple((core, core + 1) for core in ids))


def of_cores(node: NodeRecord, cores: Spans) -> int:
    """The CPUs of these cores, which are numbered through all sockets."""
    return _scaled(cores, node.cpus, node.sockets * node.cores_per_socket or node.cpus)


def lowest(cpus: int, number: int) -> int:
    """The first so many of a set."""
    taken = 0
    for first, width in stretches(cpus):
        if number <= 0:
            break
        taken |= ((1 << min(width, number)) - 1) << first
        number -= width
    return taken


@lru_cache(1 << 14)
def stretches(cpus: int) -> tuple[tuple[int, int], ...]:
    """The first CPU and the width of each unbroken stretch of a set."""
    found = []
    while cpus:
        low = cpus & -cpus
        rest = cpus & (cpus + low)
        found.append((low.bit_length() - 1, (cpus ^ rest).bit_count()))
        cpus = rest
    return tuple(found)


def _seats(index: int, job: JobRecord, find: NodeFinder) -> list[Seat]:
    seats = []
    alone = len(job.shares) == 1 and len(job.shares[0].nodes) == 1
    for share in _with_gpus(job) if job.gpus else job.shares:
        gpus = tuple(number for item in share.gres if item.whole for number in item.indexes) if share.gres else ()
        for name in share.nodes:
            if node := find(name):
                seats.append(Seat(index, node, share, _cpus(node, share), job.cpus if alone else share.cpus, gpus))
    return seats


def _with_gpus(job: JobRecord) -> Sequence[Share]:
    """Give a job's nodes its GPUs where only their total is told, and they cannot be spread unevenly."""
    nodes = sum(len(share.nodes) for share in job.shares)
    if any(share.gres for share in job.shares) or not (nodes == 1 or (nodes and gres(job.asked.per_node))):
        return job.shares
    return [replace(share, gres=(Gres(job.gpu_model, job.gpus // nodes, (), True),)) for share in job.shares]


def _cpus(node: NodeRecord, share: Share) -> int:
    if share.threads:
        return _scaled(share.threads, node.cpus, threads_in_all(node))
    step = node.cores_per_socket
    cores = tuple((a + socket * step, b + socket * step) for socket, each in enumerate(share.cores) for a, b in each)
    return of_cores(node, cores)


def threads_in_all(node: NodeRecord) -> int:
    """More than its CPUs where a site counts cores as CPUs. Ids still count threads."""
    threads = node.sockets * node.cores_per_socket * node.threads
    return threads if threads > node.cpus else node.cpus


@lru_cache(1 << 14)
def _scaled(ids: Spans, cpus: int, ids_in_all: int) -> int:
    found = 0
    for first, end in ids:
        if first < ids_in_all:
            found |= (1 << -(-min(end, ids_in_all) * cpus // ids_in_all)) - (1 << first * cpus // ids_in_all)
    return found


def _settle(node: NodeRecord, seats: list[Seat], jobs: Sequence[JobRecord]) -> None:
    """Find CPUs for the running jobs whose ids are missing, or name whole cores of which they hold only threads."""
    crowded = node.threads > 1 and sum(seat.cpus.bit_count() for seat in seats) > node.allocated
    taken, loose = 0, []
    for seat in seats:
        if seat.cpus and not (crowded and seat.wanted and seat.wanted < seat.cpus.bit_count()):
            taken |= seat.cpus
        else:
            loose.append(seat)
    if not loose:
        return
    usable = every_cpu(node) & ~specialised(node)
    uncounted = sum(seat.wanted is None for seat in loose)
    for seat in sorted(loose, key=lambda seat: (not seat.cpus, seat.wanted is None)):
        # What is left of the node's allocation can be given to one job, but not split between several.
        left = min(node.allocated - taken.bit_count(), jobs[seat.job].cpus) if uncounted == 1 else 0
        number, within = left if seat.wanted is None else seat.wanted, seat.cpus or usable
        free = lowest(within & ~taken, number)
        seat.cpus = free | lowest(within & ~free, number - free.bit_count())
        taken |= seat.cpus
