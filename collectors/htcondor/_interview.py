"""What a daemon is asked, whether through the bindings or through the tools."""

import math
from collections.abc import Iterator, Sequence
from typing import Protocol

import msgspec
from msgspec import Struct

from ._ads import HELD, IDLE, ON_A_SLOT, TALLY_TYPE, Count, Tally

_SAMPLE = 2000
"""About this many jobs of a long queue are looked at to find where its head ends."""


class Question(Struct, frozen=True):
    """For the collector, unless it names a schedd."""

    attributes: tuple[str, ...]
    constraint: str = "true"
    about_schedds: bool = False
    schedd: str = ""
    head: int = 0


class Client(Protocol):
    """Each method returns a JSON array of ads, or nothing if there are none."""

    def daemons(self, question: Question) -> bytes: ...

    def totals(self, schedd: str) -> bytes: ...

    def jobs(self, schedd: str, constraint: str, attributes: Sequence[str], limit: int | None) -> bytes: ...


class _Totals(Struct, rename="pascal"):
    """Jobs of the scheduler universe, such as DAGMan's, are counted apart."""

    idle: Count
    held: Count
    scheduler_idle: Count = 0
    scheduler_held: Count = 0


class _Place(Struct, rename="pascal"):
    cluster_id: int
    proc_id: int
    job_prio: int | float | str | None = 0


def ask(client: Client, question: Question) -> bytes:
    """The answer, as JSON arrays back to back. Raises MsgspecError if a schedd's answer makes no sense."""
    return b"\n".join(_queue(client, question)) if question.schedd else client.daemons(question)


def tally(schedd: str, idle: int | None = None, held: int | None = None, failure: str = "") -> bytes:
    return msgspec.json.encode([Tally(schedd, TALLY_TYPE, 1, idle, held, failure)])


def _queue(client: Client, question: Question) -> Iterator[bytes]:
    (totals,) = msgspec.json.decode(client.totals(question.schedd), type=tuple[_Totals])
    counts = {IDLE: totals.idle + totals.scheduler_idle, HELD: totals.held + totals.scheduler_held}
    yield tally(question.schedd, counts[IDLE], counts[HELD])
    for status, count in counts.items():
        if count and question.head:
            yield _head(client, question, f"JobStatus == {status}", count)
    running = " || ".join(f"JobStatus == {status}" for status in sorted(ON_A_SLOT))
    yield client.jobs(question.schedd, running, question.attributes, None)


def _head(client: Client, question: Question, constraint: str, count: int) -> bytes:
    """The first jobs in the schedd's order, and some more.

    A schedd cannot sort, and with a limit it returns whichever jobs it comes across first. So a random sample picks
    a job that has safely more than the head before it, and the schedd is asked for the jobs up to that one.
    """
    while count > 4 * question.head + _SAMPLE:
        step = math.ceil(count / _SAMPLE)
        keys = ("JobPrio", "ClusterId", "ProcId")
        sample = client.jobs(question.schedd, f"{constraint} && random({step}) == 0", keys, 2 * _SAMPLE)
        places = sorted(map(_turn, msgspec.json.decode(sample.strip() or b"[]", type=list[_Place])))
        rank = 2 * question.head // step + 16
        if rank >= len(places):
            break
        constraint += f" && {_up_to(*places[rank])}"
        count = rank * step
    return client.jobs(question.schedd, constraint, question.attributes, 4 * count + _SAMPLE)


def _turn(place: _Place) -> tuple[int, int, int]:
    return -place.job_prio if isinstance(place.job_prio, int) else 0, place.cluster_id, place.proc_id


def _up_to(rank: int, cluster: int, proc: int) -> str:
    priority = "ifThenElse(isInteger(JobPrio), JobPrio, 0)"
    older = f"ClusterId < {cluster} || ClusterId == {cluster} && ProcId <= {proc}"
    return f"({priority} > {-rank} || {priority} == {-rank} && ({older}))"
