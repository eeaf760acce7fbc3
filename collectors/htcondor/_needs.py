"""What a waiting job needs, by the matching of its Requirements, and what a machine's slots offer."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache

from msgspec import structs

from mosaic import model
from mosaic.collector import Catalog
from mosaic.model import MATCHES, UNLISTED, Cause, Job, Needs

from ._ads import MIB, PARALLEL, JobAd, Slot
from ._log import Log, Matches
from ._reasons import cause
from ._states import condition, use_of

POLICY = model.Policy(memory_step=128 * MIB)
"""By default a startd rounds a request up to that."""


class Matched:
    """What a collection has found of its waiting jobs and its slots' START expressions."""

    def __init__(self, logs: Sequence[Log]) -> None:
        self._choosy = {name for log in logs for name in log.choosy} if logs else None
        found = next((log.matches for log in logs if log.matches), Matches())
        self._matches = found.requests[:MATCHES]
        self._of_job = {job: number for number, match in enumerate(self._matches) for job in match.jobs}
        self._suits = _by_slot(found.slots, (match.suits for match in self._matches))
        self._takes = _by_slot(found.slots, (match.takes for match in self._matches))
        self.catalog: Catalog[Needs] = Catalog()
        self._index = cache(self._needs_index)

    def job(self, job: Job, ad: JobAd) -> Job:
        """Return a waiting job with its needs."""
        why = cause(ad, job.reason)
        needs = self._index(
            why,
            self._of_job.get(ad.global_job_id, UNLISTED),
            bool(ad.concurrency_limits),
            ad.job_universe == PARALLEL,
            ad.deferral_time if why == "begin" and isinstance(ad.deferral_time, float) else None,
            job.cores / job.node_count if job.node_count > 1 else 0,
        )
        return structs.replace(job, needs=needs)

    def _needs_index(
        self, why: Cause, number: int, limited: bool, parallel: bool, begins: float | None, task_cores: float
    ) -> int:
        match = None if number == UNLISTED else self._matches[number]
        unchecked = {
            "its Requirements": match is None,
            "its concurrency limits": limited,
            "which slots take parallel jobs": parallel,
        }
        needs = Needs(
            why,
            next((noun for noun, present in unchecked.items() if present), ""),
            begins=begins,
            task_cores=task_cores,
            match=number,
            unmet=match.unmet if match else "",
            unmet_now=match.unmet_now if match else "",
        )
        return self.catalog.index(needs)

    def offer(self, heads: Sequence[Slot]) -> tuple[bool, int, int]:
        """Return a node's `choosy`, `suits` and `takes`, from the slots that are not part of another."""
        choosy, suits, takes = False, 0, 0
        for slot in heads:
            if isinstance(slot.start, str):
                # Saved output does not tell what the expression refers to.
                choosy |= self._choosy is None or slot.name in self._choosy
            if self._suits:
                suits |= self._suits.get(slot.name, 0)
                takes |= self._takes.get(slot.name, 0)
        return choosy, suits, takes


def _by_slot(slots: Sequence[str], sets: Iterable[str]) -> dict[str, int]:
    """Turn each request's set of slots into each slot's set of requests."""
    alike: dict[str, int] = {}
    for number, digits in enumerate(sets):
        alike[digits] = alike.get(digits, 0) | 1 << number
    found: dict[str, int] = {}
    for digits, requests in alike.items():
        for name, bit in zip(slots, reversed(f"{int(digits, 16):b}"), strict=False):
            if bit == "1":
                found[name] = found.get(name, 0) | requests
    return found


def slots_of(heads: Iterable[tuple[Slot, bool]]) -> tuple[model.Slot, ...]:
    """Return a node's slots, from each that is not part of another and whether it is partitionable."""
    sorts = Counter(_sort(slot, divisible) for slot, divisible in heads)
    return tuple(model.Slot(*sort, count) for sort, count in sorts.items())


def _sort(slot: Slot, divisible: bool) -> tuple[float, int | None, int, float, int | None, int, bool]:
    memory = None if slot.memory is None else slot.memory * MIB
    free = use_of(slot.state, slot.activity) in ("free", "backfill") and condition(slot)[0] == "idle"
    left = (slot.cpus, memory, slot.gpus) if free else (0.0, 0, 0)
    if not divisible:
        return slot.cpus, memory, slot.gpus, *left, True
    total = slot.total_slot_memory and slot.total_slot_memory * MIB
    return slot.total_slot_cpus or slot.cpus, total, slot.total_slot_gpus or slot.gpus, *left, False
