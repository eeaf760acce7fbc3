"""The first thing that keeps a job from starting in a partition, by what its machines have and have free."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from mosaic.analysis._capacity import Capacity, Pool, Shape
from mosaic.analysis._places import Supply
from mosaic.analysis._unique import unique
from mosaic.analysis._wait_wording import (
    NOUNS,
    amount,
    amounts,
    ask_time,
    booking,
    clock,
    limit_within,
    listed,
    node_list,
    sentence,
)
from mosaic.analysis.usage import RESOURCES, Resource
from mosaic.model import UNLISTED, Reservation
from mosaic.units import format_count, format_limit, format_number

Verdict = Literal["too_big", "out_of_service", "short", "room", "unknown", "reserved"]


class Obstacle(NamedTuple):
    """What stands in a job's way. With the verdict "room" nothing does, and the text says what is free."""

    verdict: Verdict
    text: str
    short: tuple[Resource, ...] = ()
    pool: Pool | None = None
    """The machines that are meant, if something is short there."""


class Trial:
    """Tries one job against one partition, or against all of a source's nodes."""

    def __init__(self, capacity: Capacity, source: int, partition: str, shape: Shape, model: str, seconds: float):
        self._capacity, self._places = capacity, capacity.places
        self._source, self._partition, self._shape, self._model = source, partition, shape, model
        self._seconds = seconds
        self._snapshot = capacity.cluster.sources[source].snapshot
        self._now = capacity.places.now(source)
        self._where = f"in {partition or capacity.cluster.sources[source].name}"

    def obstacle(self) -> Obstacle:
        """Return the most lasting obstacle."""
        shape, needs, places, holds = self._shape, self._shape.needs, self._places, self._capacity.holds
        if text := self._beyond_terms():
            return Obstacle("too_big", text)
        for condition, pool in self._capacity.narrowed(self._source, self._partition, shape, self._model):
            if not len(pool.rows) or (condition != "partition" and pool.named.sum() < len(needs.nodes)):
                return Obstacle("too_big", self._unmet(condition))
            if condition == "partition" and needs.unmet and holds(pool, places.whole(self._model), shape) is False:
                return Obstacle("too_big", f"{self._too_big(pool, self._where)} {needs.unmet}")
        if holds(pool, places.whole(self._model), shape) is False:
            return Obstacle("too_big", self._too_big(pool, self._scope()))
        if needs.reservation:
            return Obstacle("unknown", f"What its reservation {needs.reservation} has free is not known.")
        takes = self._capacity.matched(pool, needs, now=True)
        supply = places.yielding(self._model)
        now = pool.only(takes & (supply.cores[pool.rows] > 0))
        if (fits := holds(now, supply, shape)) is False:
            return self._without_room(pool)
        if reserved := self._before_reservation(now, supply, sure=bool(fits)):
            return reserved
        if doubt := self._doubt(now, supply) if fits else "how it would be spread":
            enough = f"{self._a_machine()} {amounts(shape)} free now"
            return Obstacle("unknown", sentence(f"{enough}, but mosaic cannot check {doubt}, so room is not known"))
        return Obstacle("room", f"{self._a_machine()} {amounts(shape)} free now")

    def _beyond_terms(self) -> str:
        terms, needs = self._capacity.terms(self._source, self._partition), self._shape.needs
        allows = f"and {self._partition} allows"
        if terms.seconds is not None and terms.seconds < self._seconds < np.inf:
            most, remedy = format_limit(terms.seconds), ask_time(self._snapshot.words, terms.seconds)
            return f"It asks for {format_limit(self._seconds)}, {allows} {most}: ask for {remedy} or less."
        if terms.most_nodes and needs.least_nodes > terms.most_nodes:
            return f"It asks for {format_count(needs.least_nodes, 'node')}, {allows} {terms.most_nodes:,} at most."
        if self._shape.most_nodes < terms.least_nodes:
            return f"It asks for {format_count(self._shape.most_nodes, 'node')}, {allows} {terms.least_nodes} or more."
        if terms.node_memory and needs.node_memory > terms.node_memory:
            asked, most = (amount("memory", each) for each in (needs.node_memory, terms.node_memory))
            return f"It asks for {asked} on a node, {allows} {most}."
        return ""

    def _unmet(self, condition: str) -> str:
        needs, where = self._shape.needs, self._where
        if condition == "match" and needs.unmet:
            return needs.unmet
        if needs.nodes and condition != "partition":
            subject = f"It asks for {node_list(needs.nodes)}, and not all of that"
            subject = f"It asks for {needs.nodes[0]}, which is not a machine that" if not needs.nodes[1:] else subject
        else:
            subject, where = f"No machine {where}", ""
        features = " or ".join(" and ".join(each) for each in needs.features)
        predicate = {
            "partition": "is known",
            "nodes": f"is {where}",
            "excluded": "is left by those that it excludes",
            "features": f"has the feature{'s' * (' ' in features)} {features}",
            "gpus": f"has a GPU{' of the model ' + self._model if self._model else ''}",
            "match": "meets its requirements",
        }[condition]
        return f"{subject} {predicate}, so it cannot start as it is."

    def _machine(self) -> str:
        """Return what the job would run on, without an article."""
        shape = self._shape
        if shape.most_nodes == 1:
            return "machine"
        up_to = "up to " * (shape.needs.least_nodes < shape.most_nodes)
        return f"set of {up_to}{format_number(shape.most_nodes)} machines"

    def _named(self) -> str:
        """Return the nodes that it asks for, if it can use no others."""
        nodes = self._shape.needs.nodes
        return node_list(nodes) if len(nodes) >= self._shape.most_nodes else ""

    def _scope(self) -> str:
        needs = self._shape.needs
        narrowed = needs.nodes or needs.excluded or needs.features or needs.match != UNLISTED or self._model
        return f"{self._where}{' that it may use' if narrowed else ''}"

    def _a_machine(self) -> str:
        if named := self._named():
            return f"the nodes {named} have" if self._shape.needs.nodes[1:] else f"the node {named} has"
        return f"a {self._machine()} {self._scope()} has"

    def _too_big(self, pool: Pool, scope: str) -> str:
        supply = self._places.whole(self._model)
        most = self._most(pool, supply, self._lacks(pool, supply), "")
        start = f"No {self._machine()} {scope} is big enough"
        start = f"It does not fit into {self._named()}" if self._named() else start
        return f"{start}: it asks for {amounts(self._shape)}, and {most}."

    def _without_room(self, pool: Pool) -> Obstacle:
        shape, places, holds = self._shape, self._places, self._capacity.holds
        if holds(pool, places.serving(self._model), shape) is False:
            return Obstacle("out_of_service", self._out_of_service(pool))
        supply = places.yielding(self._model)
        if shape.needs.match != UNLISTED and holds(pool, supply, shape) is not False:
            text = shape.needs.unmet_now or f"No machine {self._where} that has room meets its requirements now."
            return Obstacle("short", text)
        short = self._lacks(pool, supply)
        alone = shape.needs.whole_nodes or pool.terms.whole_nodes or shape.needs.all_memory
        if alone and (empty := int((supply.empty & (supply.cores > 0))[pool.rows].sum())) < shape.needs.least_nodes:
            asked = "a node" if shape.needs.least_nodes == 1 else format_count(shape.needs.least_nodes, "node")
            there = f"{empty or 'none'} {self._scope()} {'are' if empty > 1 else 'is'} empty"
            there = f"jobs run on {self._named()}" if self._named() else there
            return Obstacle("short", f"It needs {asked} to itself, and {there}.", ("cores",), pool)
        nouns = f"{listed([NOUNS[resource] for resource in short])} {'is' if short == ('memory',) else 'are'} short"
        where = f"on {self._named()}" if self._named() else self._where
        text = f"{nouns} {where}: it asks for {amounts(shape)}, and {self._most(pool, supply, short, ' free')}"
        return Obstacle("short", sentence(text), short, pool)

    def _out_of_service(self, pool: Pool) -> str:
        places, cluster = self._places, self._capacity.cluster
        whole, serving = places.whole(self._model), places.serving(self._model)
        able = self._capacity.times(pool, whole, self._shape) > 0 if self._shape.most_nodes == 1 else True
        lost = (serving.cores < whole.cores) | (serving.gpus < whole.gpus) | ~serving.empty
        out = pool.only(lost[pool.rows] & able)
        nodes = unique(places.node[out.rows[out.named] if out.named.any() else out.rows])
        names = node_list(cluster.nodes[node].name for node in nodes.tolist())
        state = "out of service or withheld"
        for source, each, booked in places.reservations():
            if source == self._source and each.active and np.isin(nodes, booked).all():
                state = "reserved for maintenance" if each.maintenance else "reserved"
                state += f" until {clock(each.ends, self._now).partition(' ')[2]}" if each.ends else ""
        if out.named.any():
            return f"It asks for {names}, which {'are' if len(nodes) > 1 else 'is'} {state}."
        return f"Every {self._machine()} {self._scope()} that has {amounts(self._shape)} is {state}: {names}."

    def _lacks(self, pool: Pool, supply: Supply) -> tuple[Resource, ...]:
        """Return what there is too little of; failing that, what the places that have the rest lack."""
        shape, most = self._shape, self._sums(pool, supply)
        if short := tuple(name for name in RESOURCES if most[name] + 1e-6 < getattr(shape, name)):
            return short
        plenty = supply._replace(memory=np.full(len(supply.memory), np.inf))
        return ("memory",) if self._capacity.holds(pool, plenty, shape) else ("cores",)

    def _sums(self, pool: Pool, supply: Supply) -> dict[Resource, float]:
        """Return the most of each resource that as many places have as the job may use."""
        nodes = self._shape.most_nodes
        count = np.minimum(self._places.count[pool.rows], nodes).astype(np.int64)
        serving = self._places.serving().cores[pool.rows] > 0 if supply is not self._places.whole(self._model) else True
        columns = {name: np.where(serving, getattr(supply, name)[pool.rows], 0) for name in RESOURCES}
        if nodes == 1:
            return {name: float(column.max()) for name, column in columns.items()}
        return {name: float(np.sort(np.repeat(column, count))[-nodes:].sum()) for name, column in columns.items()}

    def _most(self, pool: Pool, supply: Supply, lacking: tuple[Resource, ...], free: str) -> str:
        shape, most = self._shape, self._sums(pool, supply)
        if few := [amount(name, most[name]) for name in lacking if most[name] < getattr(shape, name)]:
            if self._named():
                return f"finds {listed(few)}{free} there"
            return f"the most that any has{free} is {listed(few)}"
        if lacking == ("memory",) and shape.most_nodes == 1:
            beside = (supply.cores[pool.rows] >= shape.cores) & (supply.gpus[pool.rows] >= shape.gpus)
            if (memory := supply.memory[pool.rows][beside].max(initial=0)) < shape.memory:
                return f"the most that any with the rest has{free} is {amount('memory', memory)}"
        return f"none has all of that{free} at once"

    def _before_reservation(self, pool: Pool, supply: Supply, *, sure: bool) -> Obstacle | None:
        """Return the reservation that the job would run into, with a time limit that would end before it."""
        until, words = self._places.reserved_from, self._snapshot.words
        lasting = until[pool.rows] >= self._now + self._seconds
        if lasting.all() or self._capacity.holds(pool.only(lasting), supply, self._shape) is not False:
            return None
        moment = self._capacity.longest(pool, supply, self._shape, until) or until[pool.rows].min()
        next_one = next(each for each in self._coming() if each.begins == moment)
        runs = "without a time limit it" if self._seconds == np.inf else f"its {format_limit(self._seconds)}"
        text = f"{runs} would run into {booking(next_one)} {clock(moment, self._now)}"
        limit = limit_within(moment - self._now)
        if limit and sure:
            shorter = Trial(self._capacity, self._source, self._partition, self._shape, self._model, limit)
            doubt = shorter._doubt(pool, supply)
            outlook = "would end in time" if doubt else "could start now"
            text += f"; with {ask_time(words, limit)} it {outlook}"
        elif next_one.ends:
            text += f", which ends {clock(next_one.ends, self._now)}"
        return Obstacle("reserved", sentence(text))

    def _coming(self) -> Iterator[Reservation]:
        return (each for _, each, _ in self._places.reservations() if not each.active and each.cores is None)

    def _doubt(self, pool: Pool, supply: Supply) -> str:
        """Return what could still keep the job from the room that it fits into, as a noun."""
        places, needs, rows = self._places, self._shape.needs, pool.rows
        if doubt := needs.unchecked or pool.policy.unseen:
            return doubt
        end = self._now + self._seconds
        sure = places.reserved_from[rows] >= end
        doubts = {
            "a coming reservation of some of its cores": places.partly_reserved_from[rows] < end,
            "whether a job that is ahead of it is to get them": self._capacity.kept_from[rows] < end,
            "which jobs it takes": places.choosy[rows] & (needs.match == UNLISTED),
            "its memory": np.isinf(supply.memory[rows]) & bool(self._shape.memory),
        }
        for doubt, applies in doubts.items():
            if applies.any() and not self._capacity.holds(pool.only(sure := sure & ~applies), supply, self._shape):
                return doubt
        return ""
