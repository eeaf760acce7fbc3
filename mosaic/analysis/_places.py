"""The places into which a job can go, as columns: what each has when empty, has free, and until when.

A place is a node, or a slot where the node has slots.
"""

from collections.abc import Iterable
from functools import cached_property
from itertools import compress
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import Flags, Floats, Ints, Labels, integers, many_numbers, sum_by
from mosaic.hosts import HostIndex
from mosaic.model import HELD, STATES, Reservation, Slot

_IDLE, _BACKFILL = STATES.index("idle"), STATES.index("backfill")
_HELD = [STATES.index(state) for state in HELD]
_SLOT_FIELDS = Slot.__struct_fields__


class Supply(NamedTuple):
    """An amount of each resource in each place. Memory that is unknown is infinite, so it is never what is lacking."""

    cores: Floats
    memory: Floats
    gpus: Floats
    empty: Flags
    """A job could have the whole node."""


class Places:
    """A row for each place."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        nodes = cluster.nodes
        slots = list(map(attrgetter("slots"), nodes))
        sizes = np.fromiter(map(len, slots), np.int64, len(slots))
        self.node: Ints = np.repeat(np.arange(len(nodes)), np.maximum(sizes, 1))
        """An index into `Cluster.nodes`."""
        self._slotted = sizes[self.node] > 0
        self._slot = many_numbers([slot for each in compress(slots, sizes) for slot in each], *_SLOT_FIELDS)
        self.count = self._of_slots("count", np.ones(len(nodes)))
        """How many like slots the row stands for."""
        self.one_job = self._of_slots("one_job", np.zeros(len(nodes))) > 0
        self.threads = cluster.node.threads[self.node].astype(np.float64)
        flags = many_numbers(nodes, "asleep", "choosy")
        self.asleep, self.choosy = (flags[name][self.node] > 0 for name in ("asleep", "choosy"))
        self.held = cluster.cores[:, _HELD].sum(axis=1)[self.node]
        """The cores of its node that jobs hold."""
        self._supplies: dict[tuple[str, str], Supply] = {}
        self._named: dict[int, dict[str, int]] = {}

    def now(self, source: int) -> float:
        """Return the moment of a source's snapshot, by its scheduler's clock if that is known."""
        status = self.cluster.sources[source]
        return status.snapshot.time or status.collected or self.cluster.now

    def nodes_named(self, source: int, names: Iterable[str]) -> Ints:
        """Return the indexes into `Cluster.nodes` of those of a source's nodes that are on the wall."""
        known = self._names(source)
        return np.array([known[name] for name in names if name in known], np.int64)

    def of_source(self, source: int) -> Ints:
        """Return the places of a source, with the machines that it shares with another."""
        mine = self.cluster.node.source == source
        if mine.sum() < len(self.cluster.sources[source].snapshot.nodes):
            mine[list(self._names(source).values())] = True
        return np.flatnonzero(mine[self.node])

    @cached_property
    def partitions(self) -> Labels:
        """For each node, its partitions with line breaks between."""
        return Labels.of("\n".join(node.all_partitions) for node in self.cluster.nodes)

    @cached_property
    def features(self) -> Labels:
        """For each node, its features with line breaks between."""
        return Labels.of(map("\n".join, map(attrgetter("features"), self.cluster.nodes)))

    @cached_property
    def matches(self) -> tuple[Ints, Ints]:
        """For each node, `Node.suits` and `Node.takes`."""
        return integers(self.cluster.nodes, "suits"), integers(self.cluster.nodes, "takes")

    def whole(self, model: str = "") -> Supply:
        """Return what each place has when it is empty. Of GPUs only those of the model count, if one is given."""
        return self._supply("whole", model)

    def serving(self, model: str = "") -> Supply:
        """Return what each would have free once its jobs had ended, leaving out what is out of service or withheld."""
        return self._supply("serving", model)

    def free(self, model: str = "") -> Supply:
        """Return what is idle in each."""
        return self._supply("free", model)

    def yielding(self, model: str = "") -> Supply:
        """Return what is idle, held by backfill, or asleep in each."""
        return self._supply("yielding", model)

    @cached_property
    def reserved_from(self) -> Floats:
        """When the next reservation of its whole node begins; infinite if there is none."""
        return self._earliest(whole=True)

    @cached_property
    def partly_reserved_from(self) -> Floats:
        """Likewise for a reservation of some of its node's cores."""
        return self._earliest(whole=False)

    def reservations(self) -> Iterable[tuple[int, Reservation, Ints]]:
        """Return each reservation with its source and its nodes."""
        return self._reservations

    @cached_property
    def _reservations(self) -> list[tuple[int, Reservation, Ints]]:
        sources = enumerate(self.cluster.sources)
        return [(n, each, self.nodes_named(n, each.nodes)) for n, s in sources for each in s.snapshot.reservations]

    def _earliest(self, *, whole: bool) -> Floats:
        moments = np.full(len(self.cluster.nodes), np.inf)
        for _, each, nodes in self._reservations:
            if not each.active and each.begins and (each.cores is None) == whole:
                moments[nodes] = np.minimum(moments[nodes], each.begins)
        return moments[self.node]

    def _names(self, source: int) -> dict[str, int]:
        if source not in self._named:
            cluster, reported = self.cluster, self.cluster.sources[source].snapshot.nodes
            names = {cluster.nodes[row].name: row for row in np.flatnonzero(cluster.node.source == source).tolist()}
            if len(names) < len(reported):  # a machine that two sources report is filed under one of them
                index = HostIndex((node.name, row) for row, node in enumerate(cluster.nodes) if not node.glidein)
                others = (node.name for node in reported if node.name not in names)
                names |= {name: rows[0] for name in others if (rows := index.find(name))}
            self._named[source] = names
        return self._named[source]

    def _of_slots(self, field: str, of_nodes: Floats, *, bounded: bool = False) -> Floats:
        """Return a node's figure for its place, or a slot's own; if `bounded`, no more than its node has."""
        values = of_nodes[self.node]
        own = self._slot[field]
        values[self._slotted] = np.fmin(own, values[self._slotted]) if bounded else own
        return values

    def _supply(self, which: str, model: str) -> Supply:
        if (which, model) not in self._supplies:
            cores, memory, empty = self._cores_and_memory(which)
            amounts = zip(("cores", "memory", "gpus"), (cores, memory, self._gpus(which, model)), strict=True)
            suffix = "" if which in ("whole", "serving") else "_free"
            cores, memory, gpus = (self._of_slots(name + suffix, each, bounded=True) for name, each in amounts)
            self._supplies[which, model] = Supply(cores, np.where(np.isnan(memory), np.inf, memory), gpus, empty)
        return self._supplies[which, model]

    def _cores_and_memory(self, which: str) -> tuple[Floats, Floats, Flags]:
        cluster, size = self.cluster, len(self.cluster.nodes)
        states, node, job = cluster.cores, cluster.node, cluster.job
        total, held = states.sum(axis=1), states[:, _HELD].sum(axis=1)
        if which == "whole":
            return total, node.memory, np.ones(len(self.node), bool)
        shared = np.zeros(size, bool)
        for _, each, nodes in self._reservations:
            shared[nodes] |= each.active
        if which == "serving":
            cores = np.where(self._asleep, total, states[:, _IDLE] + held)
            return cores, node.memory, ~shared[self.node]
        if which == "free":
            return states[:, _IDLE], node.memory_free, (~shared & (held == 0))[self.node]
        backfill = np.flatnonzero(job.backfill & job.running & (job.node >= 0))
        memory = node.memory_free + sum_by(job.node[backfill], job.numbers("memory")[backfill], size)
        cores = np.where(self._asleep, total, states[:, _IDLE] + states[:, _BACKFILL])
        memory = np.where(memory > node.memory, node.memory, memory)
        return cores, memory, (~shared & (held == states[:, _BACKFILL]))[self.node]

    @cached_property
    def _asleep(self) -> Flags:
        return np.bincount(self.node[self.asleep], minlength=len(self.cluster.nodes)) > 0

    def _gpus(self, which: str, model: str) -> Floats:
        gpu = self.cluster.gpu
        shares, shares_free = gpu.shares
        wanted = gpu.model.where(lambda name: not model or name.lower() == model.lower())
        states = {"serving": [_IDLE, *_HELD], "free": [_IDLE], "yielding": [_IDLE, _BACKFILL]}.get(which)
        if states is not None:
            whole = np.isin(gpu.state, states) | (self._asleep[gpu.node] & (which != "free"))
            shares = np.where(whole, shares, shares_free)
        return sum_by(gpu.node[wanted], shares[wanted], len(self.cluster.nodes))
