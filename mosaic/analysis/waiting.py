"""Why a job waits: one reason, from what its scheduler says and what the machines that it may run on have free."""

from functools import cache

import numpy as np
from msgspec import Struct, structs

from mosaic.analysis._capacity import Capacity, Shape
from mosaic.analysis._obstacles import Obstacle, Trial, Verdict
from mosaic.analysis._wait_wording import NOUNS, clock, sentence
from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import Labels
from mosaic.analysis.usage import Holder, Resource, holders
from mosaic.model import UNLISTED, Job, Needs
from mosaic.units import format_number, format_size

__all__ = ["Explainer", "Verdict", "Why"]

_BEST_FIRST: tuple[Verdict, ...] = ("room", "unknown", "reserved", "short", "out_of_service", "too_big")
_DETAILS: dict[str, tuple[Verdict, ...]] = {
    "room": ("too_big", "out_of_service", "reserved", "short"),
    "turn": ("too_big", "out_of_service", "reserved"),
    "nodes": ("too_big", "out_of_service", "reserved"),
    "size": ("too_big",),
    "time_limit": ("too_big",),
}
"""For each cause, the obstacles that say the same as the scheduler does, or something more lasting, with numbers."""
_COMPLETE = Obstacle("unknown", "")


class Why(Struct, frozen=True):
    """Why the jobs that ask for the same thing, with the same reason from the scheduler, have not started."""

    reason: str
    """The scheduler's."""
    verdict: Verdict
    """What the machines have for it. "unknown" too where the scheduler's reason is complete, and they do not matter."""
    big_enough: bool | None
    """Whether any machine, or any `node_count` of them, could hold it when empty."""
    short: tuple[Resource, ...]
    holders: dict[Resource, list[Holder]]
    """For each that is short, the three users who hold the most of it on those machines."""
    lines: tuple[str, ...]
    """The reason and its remedy, in sentences that name no user."""
    holder_lines: tuple[str, ...] = ()
    """`holders` in sentences."""


class Explainer:
    """Explains waiting jobs, once for all that ask for the same."""

    def __init__(self, cluster: Cluster, capacity: Capacity | None = None) -> None:
        self._cluster = cluster
        self._capacity = capacity or Capacity(cluster)
        self.whys: list[Why] = []
        self._queues = [{queue.name: queue for queue in source.snapshot.queues} for source in cluster.sources]
        self._known: dict[object, int] = {}
        self._holders: dict[object, list[Holder]] = {}
        self._place = cache(self._find_place)
        self._stopped = cache(self._find_stopped)
        self._shares_nodes = cache(self._has_shared_nodes)
        self._obstacle = cache(self._find_obstacle)

    def explain(self, source: int, job: Job) -> int:
        """Return an index into `whys`."""
        place = self._place(source, job.queue)
        ask = (job.cores, job.memory, job.gpus, job.gpu_model, job.node_count, job.needs, job.limit)
        key = (source, place, job.state, job.reason, job.needs_mending, ask)
        if key not in self._known:
            self._known[key] = len(self.whys)
            self.whys.append(self._why(source, job, *place))
        return self._known[key]

    def _find_place(self, source: int, names: str) -> tuple[tuple[str, ...], str]:
        """Return the partitions that the queues feed, and a sentence if every one of the queues is closed."""
        queues = [self._queues[source].get(name) for name in names.split(",")]
        closed = ""
        if all(queue and queue.open is False for queue in queues):
            notes = "; ".join(queue.note for queue in queues if queue and queue.note)
            word = self._cluster.sources[source].snapshot.words.queue
            closed = sentence(f"The {word} {names} is closed" + (f": {notes}" if notes else ""))
        return self._capacity.partitions_fed(source, names), closed

    def _why(self, source: int, job: Job, partitions: tuple[str, ...], closed: str) -> Why:
        needs = self._capacity.needs(source, job)
        if needs.match != UNLISTED and self._shares_nodes(source):  # whose bits are the other source's
            needs = structs.replace(needs, match=UNLISTED, unmet="", unchecked="its requirements")
        told = self._told(source, job, needs)
        if job.state == "pending" and job.node_count and (stopped := self._stopped(source) or closed):
            found, lines = _COMPLETE, [stopped]
        elif job.state == "pending" and needs.cause and needs.cause not in _DETAILS:
            found, lines = _COMPLETE, [told]
        else:
            seconds = needs.least_seconds or job.limit or np.inf
            found = self._obstacle(source, partitions, Shape.of(job, needs), job.gpu_model, seconds)
            if not job.node_count:
                found = Obstacle("unknown", "It runs on none of the machines, so their free cores do not matter.")
            lines = _when_held(job, needs, found) if job.state == "held" else _when_pending(told, needs, found)
        short = found.short if found.text in lines else ()
        top = {resource: self._top_holders(found, resource) for resource in short}
        return Why(
            reason=job.reason,
            verdict=found.verdict,
            big_enough=None if found.verdict == "unknown" else found.verdict != "too_big",
            short=short,
            holders=top,
            lines=tuple(filter(None, lines)),
            holder_lines=tuple(_holder_line(resource, each) for resource, each in top.items() if each),
        )

    def _told(self, source: int, job: Job, needs: Needs) -> str:
        """Return the scheduler's reason, with the moment that it waits for."""
        now = self._capacity.places.now(source)
        if needs.cause == "begin" and needs.begins:
            return sentence(f"It may not start before {clock(needs.begins, now).partition(' ')[2]}")
        for each in self._cluster.sources[source].snapshot.reservations if needs.cause == "reservation" else ():
            if each.name == needs.reservation and each.begins and not each.active:
                return sentence(f"Its reservation {each.name} begins {clock(each.begins, now)}")
        return sentence(job.reason) if job.reason else ""

    def _find_obstacle(
        self, source: int, partitions: tuple[str, ...], shape: Shape, model: str, seconds: float
    ) -> Obstacle:
        """Return what stands in the way in the partition where the job does best."""
        if not len(self._capacity.in_partitions(source, None)):
            name = self._cluster.sources[source].name
            return Obstacle("unknown", f"No machines are known in {name}, so there is nothing to compare with.")
        trials = (Trial(self._capacity, source, name, shape, model, seconds) for name in partitions)
        return min((trial.obstacle() for trial in trials), key=lambda found: _BEST_FIRST.index(found.verdict))

    def _has_shared_nodes(self, source: int) -> bool:
        nodes = self._capacity.places.node[self._capacity.in_partitions(source, None)]
        return bool((self._cluster.node.source[nodes] != source).any())

    def _find_stopped(self, source: int) -> str:
        """Return a sentence if a daemon has stopped without which nothing starts."""
        services = (each for each in self._cluster.sources[source].snapshot.services if each.fault and not each.queue)
        return next((f"No job can start, as {each.clause}. That is for the admins to mend." for each in services), "")

    def _top_holders(self, found: Obstacle, resource: Resource) -> list[Holder]:
        rows = found.pool.rows if found.pool else np.empty(0, np.int64)
        if (key := (hash(rows.tobytes()), resource)) not in self._holders:
            job, nodes = self._cluster.job, np.zeros(len(self._cluster.nodes) + 1, bool)
            nodes[self._capacity.places.node[rows]] = True
            here = np.flatnonzero(nodes[job.node] & ~job.backfill)
            self._holders[key] = holders(Labels(job.user.names, job.user.codes[here]), job.numbers(resource)[here], 3)
        return self._holders[key]


def _when_pending(told: str, needs: Needs, found: Obstacle) -> list[str]:
    """Word a wait. An obstacle takes the place of the scheduler's reason where it says the same with numbers."""
    if found.verdict in _DETAILS.get(needs.cause, ()):
        return [found.text]
    if needs.cause in ("turn", "nodes"):
        return [told, found.text * (found.verdict == "short")]
    if needs.cause in ("size", "time_limit"):
        return [told]
    if found.verdict != "room":
        return [told, found.text]
    return [told, sentence(f"{found.text}, so it should start when its turn comes")]


def _when_held(job: Job, needs: Needs, found: Obstacle) -> list[str]:
    """Word a hold. A reason that begins with "held" or "It is held" is joined on, so that the word comes once."""
    reason = job.reason.removeprefix("It is ") if job.reason.startswith("It is held") else job.reason
    told = f"It is {reason or 'held'}" if not reason or reason.startswith("held ") else f"It is held: {reason}"
    told = sentence(told) + " Mend that first: if it is only released, it will be held again." * job.needs_mending
    if found.verdict == "room" and not (job.needs_mending or needs.begins):
        return [told, "There is room for it once it is released."]
    return [told, found.text * (found.verdict == "too_big")]


def _holder_line(resource: Resource, top: list[Holder]) -> str:
    write = format_size if resource == "memory" else format_number
    names = ", ".join(f"{holder.user} ({write(holder.amount)})" for holder in top)
    return f"Who holds the most {NOUNS[resource]} there: {names}."
