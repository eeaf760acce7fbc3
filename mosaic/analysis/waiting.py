"""Why a job waits: what it asks for, against what the machines that it may run on have and have free."""

from functools import cache, cached_property
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct

from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import Flags, Floats, Labels
from mosaic.analysis.usage import RESOURCES, Holder, Resource, holders
from mosaic.hosts import HostIndex
from mosaic.model import STATES, Job
from mosaic.units import format_count, format_number, format_size

Verdict = Literal["too_big", "out_of_service", "short", "room", "unknown"]

_FREE = [STATES.index(state) for state in ("idle", "backfill")]  # backfill makes way
_SERVING = [*_FREE, *(STATES.index(state) for state in ("busy", "claimed"))]
_NOUNS = {"cores": "cores", "memory": "memory", "gpus": "GPUs"}


class Why(Struct, frozen=True):
    """Why the jobs that ask for the same thing, with the same reason from the scheduler, have not started."""

    reason: str
    """The scheduler's."""
    verdict: Verdict
    big_enough: bool | None
    """Whether any machine, or any `node_count` of them, could hold it when empty."""
    short: tuple[Resource, ...]
    holders: dict[Resource, list[Holder]]
    """For each that is short, the three users who hold the most of it on those machines."""
    lines: tuple[str, ...]
    """All of the above, in sentences."""


class _Ask(NamedTuple):
    cores: float
    memory: float
    gpus: float
    nodes: int


class _Supply:
    """An amount of each resource on each of some nodes. Memory that is unknown is never what is lacking."""

    def __init__(self, cores: Floats, memory: Floats, gpus: Floats) -> None:
        self.amounts = (cores, np.nan_to_num(memory, nan=np.inf), gpus)
        self._most_memory = cache(self._find_most_memory)

    @cached_property
    def _sums(self) -> list[Floats]:
        return [np.append(0, np.sort(amounts)[::-1].cumsum()) for amounts in self.amounts]

    def most(self, nodes: int) -> list[float]:
        """The most of each resource that so many nodes have."""
        return [float(sums[min(nodes, len(sums) - 1)]) for sums in self._sums]

    def lacks(self, ask: _Ask) -> tuple[Resource, ...]:
        """What there is too little of; failing that, what the nodes that have the rest lack."""
        if not len(self.amounts[0]):
            return ("gpus",) if ask.gpus else ("cores",)
        most = self.most(ask.nodes)
        short = tuple(resource for n, resource in enumerate(RESOURCES) if most[n] + 1e-6 < ask[n])
        if short or ask.nodes > 1:
            return short
        memory = self._most_memory(ask.cores, ask.gpus)
        return ("cores",) if memory < 0 else ("memory",) if memory < ask.memory else ()

    def _find_most_memory(self, cores: float, gpus: float) -> float:
        return float(self.amounts[1].max(where=(self.amounts[0] >= cores) & (self.amounts[2] >= gpus), initial=-1))


class _Pool:
    """The machines on which some jobs may run."""

    def __init__(self, cluster: Cluster, nodes: Flags, devices: Flags, serving: Floats, free: Floats) -> None:
        self._cluster, self._nodes = cluster, nodes
        node, gpu = cluster.node, cluster.gpu

        shares, shares_free = gpu.shares

        def gpus(which: Flags, counts: Floats = shares) -> Floats:
            return np.bincount(gpu.node[which], counts[which], len(nodes)).astype(np.float64)

        def supply(which: Flags, *amounts: Floats) -> _Supply:
            return _Supply(*(amount[which] for amount in amounts))

        working = nodes & (serving > 0)
        self.size = int(nodes.sum())
        self.whole = supply(nodes, cluster.cores @ np.ones(len(STATES)), node.memory, gpus(devices))
        self.serving = supply(working, serving, node.memory, gpus(devices & np.isin(gpu.state, _SERVING)))
        free_shares = np.where(np.isin(gpu.state, _FREE), shares, shares_free)
        self.free = supply(working, free, node.memory_free, gpus(devices, free_shares))
        self.holders = cache(self._holders)

    def _holders(self, resource: Resource) -> tuple[list[Holder], str]:
        job = self._cluster.job
        here = np.flatnonzero(np.append(self._nodes, False)[job.node] & ~job.backfill)
        top = holders(Labels(job.user.names, job.user.codes[here]), job.numbers(resource)[here], 3)
        write = format_size if resource == "memory" else format_number
        names = ", ".join(f"{holder.user} ({write(holder.amount)})" for holder in top)
        return top, f"Who holds the most {_NOUNS[resource]} there: {names}." if top else ""


class Explainer:
    """Explains waiting jobs, once for all that ask for the same."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self.whys: list[Why] = []
        self._queues = [{queue.name: queue for queue in source.snapshot.queues} for source in cluster.sources]
        self._serving, self._free = (cluster.cores[:, states].sum(axis=1) for states in (_SERVING, _FREE))
        self._known: dict[object, int] = {}
        self._place = cache(self._find_place)
        self._pool = cache(self._find_pool)
        self._nodes_of = cache(self._find_nodes)
        self._stopped = cache(self._find_stopped)

    def explain(self, source: int, job: Job) -> int:
        """An index into `whys`."""
        place = self._place(source, job.queue)
        ask = (job.cores, job.memory, job.gpus, job.gpu_model, job.node_count)
        key = (source, place, job.state, job.reason, job.needs_mending, ask)
        if key not in self._known:
            self._known[key] = len(self.whys)
            self.whys.append(self._why(source, job, *place))
        return self._known[key]

    def _find_place(self, source: int, names: str) -> tuple[tuple[str, ...], str]:
        """The partitions that the queues feed (none for all), and a sentence if every one of the queues is closed."""
        queues = [self._queues[source].get(name) for name in names.split(",")]
        partitions = tuple(queue.partition if queue else "" for queue in queues)
        closed = ""
        if all(queue and queue.open is False for queue in queues):
            notes = "; ".join(queue.note for queue in queues if queue and queue.note)
            word = self._cluster.sources[source].snapshot.words.queue
            closed = _sentence(f"The {word} {names} is closed" + (f": {notes}" if notes else ""))
        return partitions if all(partitions) else (), closed

    def _why(self, source: int, job: Job, partitions: tuple[str, ...], closed: str) -> Why:
        ask = _Ask(job.cores, job.memory or 0, job.gpus, max(job.node_count, 1))
        pool = self._pool(source, partitions, job.gpu_model.lower() if job.gpus else None)
        where = f"in {' or '.join(partitions) or self._cluster.sources[source].name}"
        verdict: Verdict
        short: tuple[Resource, ...]
        if not job.node_count:
            verdict, short, fit = "unknown", (), f"It runs on no machine {where}, so their free cores do not matter."
        elif self._nodes_of(source).any():
            verdict, short, fit = _fit(ask, pool, where, job.gpu_model)
        else:
            verdict, short, fit = "unknown", (), f"No machines are known {where}, so there is nothing to compare with."
        if job.state == "held":
            told = _held(job)
            if verdict == "room":
                fit = "" if job.needs_mending else "There is room for it once it is released."
        else:
            told = _sentence(f"The scheduler says: {job.reason}") if job.reason else ""
        if stopped := self._stopped(source) if job.state == "pending" and job.node_count else "":
            told, short = stopped, ()
            fit = fit if verdict == "too_big" else ""
        lines = (told, closed, fit, *(pool.holders(resource)[1] for resource in short))
        return Why(
            reason=job.reason,
            verdict=verdict,
            big_enough=None if verdict == "unknown" else verdict != "too_big",
            short=short,
            holders={resource: pool.holders(resource)[0] for resource in short},
            lines=tuple(filter(None, lines)),
        )

    def _find_stopped(self, source: int) -> str:
        """Return a sentence if a daemon has stopped without which nothing starts."""
        services = (each for each in self._cluster.sources[source].snapshot.services if each.fault and not each.queue)
        return next((f"No job can start, as {each.clause}. That is for the admins to mend." for each in services), "")

    def _find_nodes(self, source: int) -> Flags:
        cluster = self._cluster
        nodes: Flags = cluster.node.source == source
        reported = cluster.sources[source].snapshot.nodes
        if nodes.sum() < len(reported):  # a machine that two sources report is filed under one of them
            index = HostIndex((node.name, True) for node in reported)
            nodes |= np.array([bool(index.find(node.name)) for node in cluster.nodes], bool) & ~cluster.node.glidein
        return nodes

    @cached_property
    def _partitions(self) -> Labels:
        return Labels.of("\n".join(node.all_partitions) for node in self._cluster.nodes)

    def _find_pool(self, source: int, partitions: tuple[str, ...], model: str | None) -> _Pool:
        gpu = self._cluster.gpu
        nodes = self._nodes_of(source)
        if partitions:
            nodes = nodes & self._partitions.where(lambda names: set(partitions) & set(names.split("\n")))
        devices = gpu.model.where(lambda name: not model or name.lower() == model)
        if model is not None:
            nodes = nodes & (np.bincount(gpu.node[devices], minlength=len(nodes)) > 0)
        return _Pool(self._cluster, nodes, devices, self._serving, self._free)


def _held(job: Job) -> str:
    """Word a hold. A reason that begins with "held" or "It is held" is joined on, so that the word comes once."""
    reason = job.reason.removeprefix("It is ") if job.reason.startswith("It is held") else job.reason
    told = f"It is {reason or 'held'}" if not reason or reason.startswith("held ") else f"It is held: {reason}"
    return _sentence(told) + " Mend that first: if it is only released, it will be held again." * job.needs_mending


def _fit(ask: _Ask, pool: _Pool, where: str, model: str) -> tuple[Verdict, tuple[Resource, ...], str]:
    wanted = _and([_amount(resource, ask[n]) for n, resource in enumerate(RESOURCES) if ask[n]]) or "a core"
    if not pool.size:
        having = f"has a GPU{' of the model ' + model if model else ''}" if ask.gpus else "is known"
        return "too_big", (), f"No machine {where} {having}, so it cannot start as it is."
    machine = "machine" if ask.nodes == 1 else f"set of up to {format_number(ask.nodes)} machines"
    if lacking := pool.whole.lacks(ask):
        most = _most(pool.whole, ask, lacking)
        return "too_big", (), f"No {machine} {where} is big enough: it asks for {wanted}, and {most.format('')}."
    if pool.serving.lacks(ask):
        return "out_of_service", (), f"Every {machine} {where} that has {wanted} is out of service or withheld."
    if short := pool.free.lacks(ask):
        nouns = _and([_NOUNS[resource] for resource in short])
        start = f"{nouns[0].upper()}{nouns[1:]} {'is' if short == ('memory',) else 'are'} short now"
        most = _most(pool.free, ask, short).format(" free")
        return "short", short, f"A {machine} {where} is big enough. {start}: it asks for {wanted}, and {most}."
    rest = "so something else holds it back, such as its priority, a limit or its other requirements"
    return "room", (), f"A {machine} {where} has {wanted} free now, {rest}."


def _most(supply: _Supply, ask: _Ask, lacking: tuple[Resource, ...]) -> str:
    most = supply.most(ask.nodes)
    amounts = [_amount(name, most[n]) for n, name in enumerate(RESOURCES) if name in lacking and most[n] < ask[n]]
    return f"the most that any has{{}} is {_and(amounts)}" if amounts else "none has all of that{} at once"


def _amount(resource: Resource, amount: float) -> str:
    if resource == "memory":
        return f"{format_size(amount)} of memory"
    return format_count(amount, "core" if resource == "cores" else "GPU")


def _and(items: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), *items[-1:])))


def _sentence(text: str) -> str:
    return text.rstrip(". ") + "."
