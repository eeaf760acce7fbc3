"""A job's use, whoever measured it."""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from typing import TypeVar

from msgspec import Struct

from mosaic.collector import plausible
from mosaic.model import Basis, Caveat

from ._records import JobRecord
from ._seats import Seat, threads_in_all

N = TypeVar("N", int, float)
T = TypeVar("T")

NodeUse = Mapping[str, tuple[float | None, int | None]]
"""The efficiency and resident memory on single nodes."""


class Figure(Struct, frozen=True, gc=False):
    """The fields that `Job` has too mean the same."""

    basis: Basis = "unknown"
    efficiency: float | None = None
    cpu: float | None = None
    cpu_wall: float | None = None
    resident: int | None = None
    resident_peak: int | None = None
    virtual: int | None = None
    virtual_peak: int | None = None
    gpu_use: float | None = None
    gpu_memory: int | None = None
    covered: frozenset[str] | None = None
    """The nodes that the efficiency is of, where that is not all of them."""
    by_node: NodeUse | None = None
    caveats: tuple[Caveat, ...] = ()
    seconds_measured: float | None = None
    gpus_measured: int | None = None
    gpu_nodes: frozenset[str] | None = None
    """The nodes that the use of GPUs is of, where that is not all of them."""


UNKNOWN = Figure()


def of_job(table: Mapping[str, T], job: JobRecord) -> T | None:
    """A job's entry, under whichever of its ids."""
    found = table.get(job.id)
    if found is None and job.aliases and table:
        return next((table[alias] for alias in job.aliases if alias in table), None)
    return found


def cores_covered(job: JobRecord, seats: Sequence[Seat], covered: frozenset[str] | None) -> int:
    return job.cpus if covered is None else sum(seat.cpus.bit_count() for seat in seats if seat.node.name in covered)


def efficiency(cpu: float, wall: float, cores: int, seats: Sequence[Seat]) -> float | None:
    """None if the job is too new to have one, or its nodes could not have delivered it."""
    if wall <= 0 or cores <= 0:
        return None
    return plausible(cpu / (wall * cores), cores, sum([threads_in_all(seat.node) for seat in seats]))


def total(values: Iterable[N | None]) -> N | None:
    """The sum of those that are known, if any is."""
    return reduce(plus, values, None)


def plus(one: N | None, other: N | None) -> N | None:
    """Return the sum of two figures, or the one that is known."""
    return other if one is None else one if other is None else one + other
