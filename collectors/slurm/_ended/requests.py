"""What an ended job held and asked for. Accounting keeps the totals, and seldom the options."""

import re
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct

from mosaic import limits
from mosaic.model import Ask, Request

from .._proofs import is_slice
from .._requests import SITE_LIMIT
from .._values import MIB, count, size, tres_items

RECORDED = "in all, by an unknown option"
"""The role of a total from accounting, for which any of several options may have asked."""

_THREADS = 2
"""A job may be given so many times the CPUs that it asked for merely because they are threads of its cores."""
_MOST_BYTES = 10**15
"""What an `Ask` can hold. More is a typing error, and would make the whole request unreadable."""
_ASKED_MEMORY = re.compile(r"([\d.]+[KMGTP]?)([cn]?)\??")


class Held(Struct, frozen=True, gc=False):
    cores: int
    nodes: int
    gpus: int
    memory: int | None
    slices: bool
    """Whether its GPUs are MIG slices."""
    request: Request | None


class _Amounts(NamedTuple):
    cores: int
    nodes: int
    gpus: int
    memory: int | None
    model: str


@lru_cache(1 << 14)
def held(
    cores: int, nodes: int, tres: str, asked_tres: str, asked_cpus: str, asked_memory: str, longest: int | None
) -> Held:
    """Return what a record's columns say, given the partition's longest time limit. Raises ValueError.

    `nodes` is 0 for a job that never started, and `cores` may be 0 where the TRES tell.
    """
    given, asked = _amounts(tres), _amounts(asked_tres)
    cores = (given.cores or cores) if nodes else 0
    if cores > limits.TOTAL_CORES:
        raise ValueError("it has more CPUs than there can be")
    wanted = asked.cores or count(asked_cpus) or cores
    on = given.nodes or nodes or asked.nodes or 1
    gpus = given.gpus if given.cores else asked.gpus
    memory = _memory(asked_memory, given.memory if given.cores else asked.memory, cores or wanted, on, gpus)
    # Where memory is not a consumable resource, a job that asked for none is recorded as asking for a node's.
    total = None if given.cores and not given.memory else memory and int((memory.amount or 0) * memory.times)
    asks = [Ask("nodes", on, option="--nodes"), Ask("cores", wanted, role=RECORDED)]
    asks += [memory] if memory and total else []
    asks += [Ask("gpus", asked.gpus or gpus, name=asked.model, role=RECORDED)] if asked.gpus or gpus else []
    asks += [Ask("time", None, option="MaxTime", limit=longest, role=SITE_LIMIT)] if longest else []
    answers_for = wanted if wanted == cores or cores > wanted * _THREADS else None
    request = Request(tuple(asks), answers_for, total or None) if wanted else None
    if not nodes:
        return Held(0, 0, 0, None, False, request)
    return Held(cores, on, gpus, given.memory or total or None, is_slice(given.model or asked.model), request)


def _amounts(tres: str) -> _Amounts:
    """A column of fixed width ends in "+" where it is cut short."""
    items = tres_items(tres.rpartition(",")[0] if tres.endswith("+") else tres)
    models = {name[9:]: count(value) or 0 for name, value in items.items() if name.startswith("gres/gpu:")}
    return _Amounts(
        count(items.get("cpu")) or 0,
        count(items.get("node")) or 0,
        count(items.get("gres/gpu")) or sum(models.values()),
        size(items.get("mem", "").upper(), MIB),
        ", ".join(sorted(models)),
    )


def _memory(asked: str, total: int | None, cores: int, nodes: int, gpus: int) -> Ask | None:
    """ReqMem ends in c or n before 21.08, and JSON tells as much. Neither shows --mem-per-gpu."""
    found = _ASKED_MEMORY.fullmatch(asked)
    each, per = (size(found[1], MIB), found[2]) if found else (None, "")
    times = {"c": cores, "n": nodes}.get(per, 1)
    if max(total or 0, (each or 0) * max(times, 1)) > _MOST_BYTES:
        return None
    if each and per and not gpus and total in (None, each * times):
        return Ask("memory", each, *(("core", times, "--mem-per-cpu") if per == "c" else ("node", times, "--mem")))
    total = total or (each and each * times)
    return Ask("memory", total, role=RECORDED) if total else None
