"""How a request should change, so that it suits the neediest of some ended jobs."""

import math
from typing import Literal, NamedTuple

from msgspec import Struct

from mosaic.collector import Advice, Collector, Need
from mosaic.findings._likes import Hardware, Like, Site
from mosaic.model import Request
from mosaic.units import format_count, format_duration, format_limit, format_size

NO_LIMIT = 365 * 86400
"""What Slurm records for a job without a time limit."""
_PROVEN = 0.9  # of the completed jobs' time must have a figure
_HELD_FOR_MEMORY = 0.75
_WHOLE_NODE = 0.85
_WORTH_SAVING = 512 << 20
_SHORTEST_LIMIT = 900
_FEW = 5  # jobs, whose run times say little of the next


class Change(Struct, frozen=True):
    """One thing to ask for differently."""

    resource: Literal["cores", "memory", "time"]
    more: bool
    why: str
    """A sentence with the figure that it rests on."""
    text: str
    """As `Advice.text`: an imperative clause with no capital and no full stop."""
    submit: str | None


class Held(NamedTuple):
    """What a job was given, and where."""

    source: str
    request: Request | None
    cores: float
    gpus: float
    memory: int | None
    time_limit: int | None
    nodes: int
    hardware: Hardware


class Sizing:
    """The changes that some jobs' figures support. Each is None where they support none."""

    def __init__(self, site: Site, held: Held, like: Like) -> None:
        self._site, self.held, self.like, self._settings = site, held, like, site.settings
        self._asked = held.request or Request(cores=held.cores, memory=held.memory)
        enough = max(_PROVEN * like.completed_seconds, 1)
        self.cpu_known = like.cpu_proven_seconds >= enough
        self.memory_known = like.memory_proven_seconds >= enough and self.cpu_known
        """An accounting that misses a job's CPU time may miss its memory too."""

    @property
    def own_cores(self) -> float:
        """The cores that its owner answers for."""
        held, threads = self.held, self.held.hardware.threads
        if self._asked.whole_nodes or self._asked.cores is None:
            return held.cores
        return min(math.ceil(self._asked.cores / threads) * threads if threads > 1 else self._asked.cores, held.cores)

    @property
    def cores_excused(self) -> bool:
        """Whether low use of its cores is no fault: they feed a GPU, are a trifle, or are held for their memory."""
        held, cores = self.held, self.own_cores
        share = _HELD_FOR_MEMORY * cores * held.hardware.memory_a_core
        for_memory = cores > held.hardware.threads and (self.like.peak or 0) / held.nodes >= share
        return (
            held.gpus > 0
            or any(ask.resource == "gpus" and ask.amount for ask in self._asked.asks)
            or (cores < 0.1 or for_memory)
        )

    @property
    def own_memory(self) -> int:
        """The memory that its owner answers for; 0 if asking for less would free none."""
        held, asked = self.held, self._asked
        if asked.fixed or asked.whole_nodes or held.cores >= _WHOLE_NODE * held.nodes * held.hardware.cores:
            return 0
        return min(held.memory or 0, asked.memory or 0)

    def fewer_cores(self) -> Change | None:
        held, busiest = self.held, self.like.busiest
        if not self.cpu_known or busiest is None or self.cores_excused:
            return None
        if busiest * held.hardware.threads >= self._settings.low_cpu * self.own_cores:
            return None
        kept = min(self._enough_memory(), held.memory) if self.memory_known and held.memory else None
        busy = round(busiest, 2 if busiest < 2 else 1)
        why = f"kept {busy:g} of its {format_count(held.cores, 'core')} busy"
        return self._change(self._need("cores", busy, held.cores, memory=kept), self._of_most("The busiest", why))

    def less_memory(self) -> Change | None:
        peak, asked = self.like.peak or 0, self.own_memory
        if not self.memory_known or self.like.kills or peak >= self._settings.unused_memory * asked:
            return None
        if asked - self._enough_memory() < _WORTH_SAVING:
            return None
        why = f"peaked at {format_size(peak / self.held.nodes)} of its {format_size(asked)}"
        need = self._need("memory", self._enough_memory(), self.held.memory or 0)
        return self._change(need, self._of_most("The largest", why))

    def less_time(self, slower: bool = False) -> Change | None:
        """`slower`: it gets fewer cores too. Their mean use is covered, so that at most doubles its run."""
        like, limit = self.like, self.held.time_limit
        enough = _round_time(self._enough_time() * (2 if slower else 1))
        if not like.completed or not limit or limit >= NO_LIMIT or limit < 2 * enough:
            return None
        if not self._site.collector(self.held.source).plans_by_time_limit:
            return None
        why = f"ran for {format_duration(like.longest)} of its {format_limit(limit)}"
        return self._change(self._need("time", enough, limit), self._of_most("The longest", why))

    def more_memory(self) -> Change | None:
        """Double it, as a killed job does not tell how much it would have taken."""
        like, held = self.like, self.held
        if not like.kills:
            return None
        limits = sum(ask.limit or 0 for ask in self._asked.asks if ask.resource == "memory" and ask.per == "container")
        why = self._of_some(like.kills, "ran out of memory")
        if not (limit := max(held.memory or 0, limits)):
            return Change("memory", True, why, "ask for the memory that it needs", None)
        amount = Need.with_headroom(max(1.6 * limit, (like.peak or 0) / held.nodes) / held.nodes) * held.nodes
        change = self._change(self._need("memory", amount, limit, more=True), why)
        return change or Change("memory", True, why, "make it use less memory, or ask for more", None)

    def more_time(self) -> Change | None:
        like, limit = self.like, self.held.time_limit
        if not like.timeout_limit or (limit or 0) > like.timeout_limit:
            return None
        why = self._of_some(like.timeouts, f"ran out of time after {format_limit(like.timeout_limit)}")
        need = self._need("time", _round_time(self._enough_time()), limit or like.timeout_limit, more=True)
        advice = self._advise(need)
        # A limit that the record does not tell was set in some way that no line would replace.
        if not limit and (not advice or advice.submit):
            advice = Collector.advise(Request(), need)
        advice = advice or Advice("split its work, or have it save its state and go on in another job")
        return Change("time", True, why, advice.text, advice.submit)

    def less(self) -> list[Change]:
        """Return the changes to less that hold together in one script, but none for a kind of finding that is off."""
        off = self._settings.off
        memory, time = "unused_memory" not in off, "long_time_limit" not in off
        fewer = None if "low_cpu" in off or "one_thread" in off else self.fewer_cores()
        smaller = self.less_memory() if memory and not (fewer and self._sets_memory(fewer)) else None
        return [each for each in (fewer, smaller, self.less_time(bool(fewer)) if time else None) if each]

    def _sets_memory(self, fewer_cores: Change) -> bool:
        """Whether a line for memory, worked out for the cores that it has now, would be wrong beside this one."""
        return self.held.nodes > 1 or any(
            ask.per in ("core", "task") or (ask.option and ask.option in (fewer_cores.submit or ""))
            for ask in self._asked.asks
            if ask.resource == "memory"
        )

    def _enough_memory(self) -> int:
        return Need.with_headroom((self.like.peak or 0) / self.held.nodes) * self.held.nodes

    def _enough_time(self) -> float:
        like = self.like
        if like.timeout_limit and (like.longest_completed or 0) <= like.timeout_limit:
            return 2 * like.timeout_limit
        return like.longest * (2 if like.completed < _FEW else 1.5)

    def _need(
        self,
        resource: Literal["cores", "memory", "time"],
        amount: float,
        held: float,
        more: bool = False,
        memory: int | None = None,
    ) -> Need:
        nodes, threads = self.held.nodes, self.held.hardware.threads
        return Need(resource=resource, amount=amount, held=held, more=more, memory=memory, nodes=nodes, threads=threads)

    def _advise(self, need: Need) -> Advice | None:
        return self._site.advise(self.held.source, self.held.request, need)

    def _change(self, need: Need, why: str) -> Change | None:
        assert need.resource != "gpus"
        advice = self._advise(need)
        return Change(need.resource, need.more, why, advice.text, advice.submit) if advice else None

    def _of_most(self, which: str, clause: str) -> str:
        return f"{which if self.like.jobs > 1 else 'It'} {clause}."

    def _of_some(self, count: int, clause: str) -> str:
        jobs = max(self.like.jobs, count)
        return f"{count:,} of the {jobs:,} {clause}." if jobs > 1 else f"It {clause}."


def _round_time(seconds: float) -> int:
    step = 300 if seconds <= 3600 else 1800 if seconds <= 12 * 3600 else 3600
    return max(math.ceil(seconds / step) * step, _SHORTEST_LIMIT)
