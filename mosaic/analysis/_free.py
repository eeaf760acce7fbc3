"""What is free in each partition, and the reservations."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
from msgspec import Struct, structs

from mosaic.analysis._capacity import Capacity
from mosaic.analysis._unique import unique
from mosaic.analysis.columns import Ints, exact
from mosaic.model import Terms

_AS_IN_THE_TERMS = (
    *("default_seconds", "default_memory", "default_per", "node_memory", "core_memory", "whole_nodes", "least_nodes"),
)
_SHORTEST = 60
"""No scheduler has a time limit of less than a minute."""


class Room(Struct, frozen=True, kw_only=True, gc=False):
    """Nodes, or slots, that each have the same free."""

    count: int
    cores: float
    memory: int | None
    gpus: dict[str, int]
    """By model; "" where that is not known."""
    seconds: int | None
    """A job is sure of it only if it ends within this time. None if nothing is to come."""
    until: Literal["reservation", "kept"] | None
    """What comes then: a reservation, or a waiting job for which it is kept."""
    empty: bool
    """A job could have the whole node."""
    one_job: bool
    """One job takes all of it."""
    threads: int
    """A job's cores are rounded up to a multiple of this."""
    choosy: bool
    """It has rules of its own about which jobs it takes, so no job is sure of it."""
    nodes: tuple[str, ...]
    """Private."""


class Largest(Struct, frozen=True):
    """The room with the most cores, the most memory or the most GPUs, of which a job can be sure."""

    cores: float
    memory: int | None
    gpus: int
    seconds: int | None


class FreePartition(Struct, frozen=True, kw_only=True):
    source: str
    name: str
    """Empty for the nodes of a source that are in no partition."""
    hidden: bool
    """Its name is private."""
    open: bool
    """It takes new jobs, and starts them."""
    restricted: bool
    """Only some users may submit to it."""
    total_cores: float
    cores: float
    """Idle. A node that is in two partitions counts in both."""
    memory: int | None
    """Beside idle cores, like `gpus`."""
    gpus: dict[str, int]
    """For each model that it has, even if none is free."""
    empty_nodes: int
    largest: dict[str, Largest]
    """Under "cores", "memory" and "gpus", where it has any."""
    time_limit: float | None
    default_seconds: float | None
    default_memory: int | None
    default_per: str
    """What `default_memory` is for: "core" or "node"; "all" if a job that names none gets all of a node's."""
    node_memory: int | None
    core_memory: int | None
    """As in `model.Terms`, like the next two."""
    whole_nodes: bool
    least_nodes: int
    memory_step: int
    """A job's memory is rounded up to a multiple of this, but for the last one's. 0 if it is not."""
    unseen: str
    """What could keep a job from free cores and was not read."""
    rooms: list[Room]
    """Most cores first."""
    most: dict[str, float | None]
    """The most "cores", "memory" and "gpus" that any one node or slot has, free or not."""


class Booking(Struct, frozen=True, kw_only=True):
    """A reservation that is in force or to come."""

    source: str
    name: str
    """Private, like `nodes`."""
    maintenance: bool
    active: bool
    begins: float | None
    ends: float | None
    cores: float
    partitions: tuple[str, ...]
    """Those of its nodes whose names may be published."""
    nodes: tuple[str, ...]


class Free(Struct, frozen=True):
    partitions: list[FreePartition]
    reservations: list[Booking]
    """Earliest first."""


def free(capacity: Capacity) -> Free:
    """Work out what is free in each partition, and list the reservations."""
    lister = _Lister(capacity)
    partitions = [lister.partition(source, name) for source, name in partitions_of(capacity)]
    return Free(partitions, sorted(_bookings(capacity), key=lambda each: each.begins or 0))


def partitions_of(capacity: Capacity) -> Iterator[tuple[int, str]]:
    """Yield each source's number with each of its partitions."""
    places = capacity.places
    for source in range(len(capacity.cluster.sources)):
        codes = unique(places.partitions.codes[capacity.cluster.node.source == source]).tolist()
        for name in sorted({name for code in codes for name in places.partitions.names[code].split("\n")}):
            yield source, name


def is_open(capacity: Capacity, source: int, partition: str) -> bool:
    """Return whether a partition takes new jobs and starts them."""
    snapshot = capacity.cluster.sources[source].snapshot
    closed = any(queue.open is False for queue in snapshot.queues if partition and queue.partition == partition)
    stopped = any(each.fault and not each.queue for each in snapshot.services)
    return capacity.terms(source, partition).accepts and not closed and not stopped


class _Lister:
    """Folds the free places of each partition into rooms."""

    def __init__(self, capacity: Capacity) -> None:
        self._capacity = capacity
        self._hidden = {
            (int(capacity.cluster.node.source[row]), name)
            for row, node in enumerate(capacity.cluster.nodes)
            for name in node.hidden_partitions
        }

    def partition(self, source: int, name: str) -> FreePartition:
        capacity, places = self._capacity, self._capacity.places
        status, rows = capacity.cluster.sources[source], capacity.in_partitions(source, name)
        terms, policy, supply = capacity.terms(source, name), status.snapshot.policy, places.free()
        gpu, whole = capacity.cluster.gpu, places.whole()
        nodes = unique(places.node[rows])
        models = sorted(gpu.model.names[code] for code in unique(gpu.model.codes[np.isin(gpu.node, nodes)]).tolist())
        idle = rows[supply.cores[rows] > 0]
        rooms = self._rooms(source, idle, models, terms)
        memory = (supply.memory[idle] * places.count[idle]).sum()
        opened = is_open(capacity, source, name)
        return FreePartition(
            source=status.name,
            name=name,
            hidden=(source, name) in self._hidden,
            open=opened,
            restricted=terms.restricted,
            total_cores=exact(capacity.cluster.cores[nodes].sum()),
            cores=exact((supply.cores[idle] * places.count[idle]).sum()),
            memory=finite(memory),
            gpus={model: sum(room.gpus.get(model, 0) * room.count for room in rooms) for model in models},
            empty_nodes=len(unique(places.node[idle[supply.empty[idle]]])),
            largest=_largest(rooms, terms) if opened and terms.least_nodes <= 1 else {},
            time_limit=terms.seconds,
            **{field: getattr(terms, field) for field in _AS_IN_THE_TERMS},
            memory_step=policy.memory_step,
            unseen=policy.unseen,
            rooms=rooms,
            most={
                "cores": exact(whole.cores[rows].max(initial=0)),
                "memory": finite(whole.memory[rows].max(initial=0)),
                "gpus": int(whole.gpus[rows].max(initial=0)),
            },
        )

    def _rooms(self, source: int, rows: Ints, models: list[str], terms: Terms) -> list[Room]:
        capacity, places = self._capacity, self._capacity.places
        supply, policy = places.free(), capacity.cluster.sources[source].snapshot.policy
        cores = np.clip((terms.node_cores or np.inf) - places.held[rows], 0, supply.cores[rows])
        rows, cores = rows[cores > 0], cores[cores > 0]
        reserved = np.minimum(places.reserved_from[rows], places.partly_reserved_from[rows])
        seconds = np.maximum(np.minimum(reserved, capacity.kept_from[rows]) - places.now(source), 0)
        gpus = [places.free(model).gpus[rows] for model in models if model]
        if "" in models:
            gpus.insert(0, supply.gpus[rows] - sum(gpus))
        threads = places.threads[rows] if policy.whole_cores else np.ones(len(rows))
        flags = (capacity.kept_from[rows] < reserved, supply.empty[rows], places.one_job[rows], places.choosy[rows])
        table = np.column_stack((cores, supply.memory[rows], np.floor(seconds), threads, *flags, *gpus))
        order = np.lexsort(-table.T[::-1])
        table, rows = table[order], rows[order]
        starts = np.flatnonzero(np.append(True, (table[1:] != table[:-1]).any(axis=1))[: len(rows)])
        counts = np.add.reduceat(places.count[rows], starts).tolist() if len(rows) else []
        names = [capacity.cluster.nodes[node].name for node in places.node[rows].tolist()]
        return [
            Room(
                count=int(count),
                cores=exact(cores),
                memory=finite(memory),
                gpus={model: int(each) for model, each in zip(models, devices, strict=True) if each > 0},
                seconds=finite(seconds),
                until=None if seconds == np.inf else "kept" if kept else "reservation",
                empty=bool(empty),
                one_job=bool(one_job),
                threads=int(threads),
                choosy=bool(choosy),
                nodes=tuple(dict.fromkeys(names[start:end])),
            )
            for (cores, memory, seconds, threads, kept, empty, one_job, choosy, *devices), count, start, end in zip(
                table[starts].tolist(), counts, starts.tolist(), [*starts[1:].tolist(), len(rows)], strict=False
            )
        ]


def _largest(rooms: list[Room], terms: Terms) -> dict[str, Largest]:
    sizes = [
        Largest(room.cores, room.memory, sum(room.gpus.values()), room.seconds)
        for room in rooms
        if room.memory != 0 and not room.choosy and (room.empty or not terms.whole_nodes)
        if room.seconds is None or room.seconds >= _SHORTEST
    ]
    found = {}
    for field in ("cores", "memory", "gpus"):
        having = [size for size in sizes if getattr(size, field)]
        if best := max(having, key=lambda size: (getattr(size, field), size.seconds or np.inf), default=None):
            most = min(terms.node_memory or np.inf, (terms.core_memory or np.inf) * best.cores)
            found[field] = structs.replace(best, memory=best.memory and int(min(best.memory, most)))
    return found


def _bookings(capacity: Capacity) -> Iterator[Booking]:
    cluster = capacity.cluster
    for source, each, nodes in capacity.places.reservations():
        if len(nodes):
            yield Booking(
                source=cluster.sources[source].name,
                name=each.name,
                maintenance=each.maintenance,
                active=each.active,
                begins=each.begins,
                ends=each.ends,
                cores=exact(each.cores or cluster.cores[nodes].sum()),
                partitions=tuple(sorted({name for node in nodes.tolist() for name in cluster.nodes[node].partitions})),
                nodes=tuple(cluster.nodes[node].name for node in nodes.tolist()),
            )


def finite(amount: float) -> int | None:
    """Return an amount as a whole number, or None for an infinite one, which is unknown or without end."""
    return None if amount == np.inf else int(amount)
