"""What a daemon is asked, whether through the bindings or through the tools."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Literal, Protocol

import msgspec
from msgspec import Struct, structs

from ._ads import HELD, ON_A_SLOT, PENDING, WAITING, Count, Moment
from ._log import Closure

_SAMPLE = 2000
"""About this many jobs of a long queue are looked at to find where its head ends."""

_NUMBERS = re.compile(r"#(\d{1,18})\.(\d{1,18})")

NEVER = "ClusterId < 0"
"""A stop that holds for no job. condor_history refuses a plain `false`."""

# The collector leaves out absent ads unless the constraint names the attribute.
_ABSENT_TOO = "(Absent =?= true || true)"
# There is no job to evaluate these against, so each must be false for any job. Where several hold, the last is told.
_CLOSURES: dict[Closure, str] = {
    "refusing": 'START =?= false && unresolved(START) == ""',
    "unhealthy": "Requirements =?= false && ifThenElse(Healthy, false, true)",
    "stopping": 'unparse(Requirements) == "false"',
}
_CHOOSY = 'unresolved(START) != ""'


class Query(Struct, frozen=True):
    """What one process asks of one daemon, or of the configuration."""

    subject: Literal["collectors", "signs_of_life", "negotiators", "schedds", "slots", "queue", "jobs", "history"]
    constraint: str = "true"
    """On slots, or on what "jobs" and "history" return."""
    attributes: tuple[str, ...] = ()
    waiting_attributes: tuple[str, ...] = ()
    schedd: str = ""
    head: int = 0
    """How many waiting jobs; for "jobs" and "history", the most ads."""
    stop: str = NEVER
    """A history is read, newest first, up to the ad for which this is true."""


class Summary(Struct, frozen=True, omit_defaults=True):
    """What a query finds beside ads."""

    collectors: str = ""
    has_slots: bool = False
    closed: dict[Closure, tuple[str, ...]] = {}
    negotiators: tuple[float, ...] = ()
    """When the collector last heard from each."""
    idle: int = 0
    held: int = 0
    choosy: tuple[str, ...] = ()
    waiting: tuple[str, ...] = ()
    """The ids of the first pending jobs, then of the first held ones."""


class Client(Protocol):
    """Each method that returns bytes returns a JSON array of ads, or nothing if there are none."""

    def collector_host(self) -> str: ...

    def slots(self, constraint: str, attributes: Sequence[str]) -> bytes: ...

    def schedds(self, attributes: Sequence[str]) -> bytes: ...

    def negotiators(self, attributes: Sequence[str]) -> bytes: ...

    def totals(self, schedd: str) -> bytes: ...

    def jobs(self, schedd: str, constraint: str, attributes: Sequence[str], limit: int | None) -> bytes: ...

    def history(self, schedd: str, constraint: str, attributes: Sequence[str], limit: int, stop: str) -> bytes: ...


class _Totals(Struct, rename="pascal"):
    """Jobs of the scheduler universe, such as DAGMan's, are counted apart."""

    idle: Count
    held: Count
    blocked: Count = 0
    preparing: Count = 0
    scheduler_idle: Count = 0
    scheduler_held: Count = 0
    scheduler_blocked: Count = 0
    scheduler_preparing: Count = 0


class _Named(Struct, rename="pascal"):
    name: str = ""


class _Heard(Struct, rename="pascal"):
    last_heard_from: Moment = 0


class _Waiting(Struct, rename="pascal"):
    global_job_id: str = ""
    job_prio: int | float | str | None = 0


class _Place(Struct, rename="pascal"):
    cluster_id: int
    proc_id: int
    job_prio: int | float | str | None = 0


def ask(client: Client, query: Query) -> tuple[Summary, bytes]:
    """Return a summary, and the ads as JSON arrays back to back. Raises MsgspecError if an answer makes no sense."""
    match query.subject:
        case "collectors":
            return Summary(collectors=client.collector_host()), b""
        case "signs_of_life":
            # A collector keeps the ads of absent and hibernating machines when it restarts.
            names = _names(client, f'SlotType =!= "Dynamic" && Offline =!= true && ({query.constraint})')
            return Summary(has_slots=bool(names)), b""
        case "negotiators":
            answer = client.negotiators(("Name", "LastHeardFrom")).decode(errors="replace").strip() or "[]"
            heard = (ad.last_heard_from for ad in msgspec.json.decode(answer, type=list[_Heard]))
            return Summary(negotiators=tuple(sorted(heard))), b""
        case "schedds":
            return Summary(), client.schedds(query.attributes)
        case "slots":
            ads = client.slots(f"{_ABSENT_TOO} && ({query.constraint})", query.attributes)
            free = f'State == "Unclaimed" && ({query.constraint})'
            closed = {why: names for why, test in _CLOSURES.items() if (names := _names(client, f"{free} && {test}"))}
            return Summary(closed=closed, choosy=_names(client, f"{free} && {_CHOOSY}")), ads
        case "queue":
            return _queue(client, query)
        case "jobs":
            return Summary(), client.jobs(query.schedd, query.constraint, query.attributes, query.head)
        case "history":
            return Summary(), client.history(query.schedd, query.constraint, query.attributes, query.head, query.stop)


def _names(client: Client, constraint: str) -> tuple[str, ...]:
    answer = client.slots(constraint, ("Name",)).decode(errors="replace").strip() or "[]"
    return tuple(sorted(ad.name for ad in msgspec.json.decode(answer, type=list[_Named])))


def _queue(client: Client, query: Query) -> tuple[Summary, bytes]:
    (totals,) = msgspec.json.decode(client.totals(query.schedd), type=tuple[_Totals])
    held = totals.held + totals.scheduler_held
    idle = sum(structs.astuple(totals)) - held
    waiting = ((PENDING, idle), ({HELD}, held))
    arrays = [_head(client, query, _in(statuses), count) for statuses, count in waiting if count and query.head]
    first = tuple(each for array in arrays for each in _first_ids(array, query.head))
    arrays.append(client.jobs(query.schedd, _in(ON_A_SLOT), query.attributes, None))
    return Summary(idle=idle, held=held, waiting=first), b"\n".join(arrays)


def _first_ids(array: bytes, head: int) -> list[str]:
    try:
        ads = msgspec.json.decode(array.decode(errors="replace").strip() or "[]", type=list[_Waiting])
    except msgspec.MsgspecError:
        return []  # the parser tells what is wrong with them
    places = (
        (_Place(*numbers, ad.job_prio), ad.global_job_id) for ad in ads if (numbers := _numbers(ad.global_job_id))
    )
    return [name for _, name in sorted((_turn(place), name) for place, name in places)[:head]]


def _numbers(job: str) -> tuple[int, int] | None:
    return (int(found[1]), int(found[2])) if (found := _NUMBERS.search(job)) else None


def picking(ids: Iterable[str]) -> str:
    """Return a constraint that is true of the waiting jobs with these ids, and of few others; empty for no ids."""
    last: dict[int, int] = {}
    for cluster, proc in filter(None, map(_numbers, ids)):
        last[cluster] = max(proc, last.get(cluster, 0))
    if not last:
        return ""
    clusters = ",".join(map(str, last))
    bounds = f"ClusterId >= {min(last)} && ClusterId <= {max(last)} && ProcId <= {max(last.values())}"
    return f"{bounds} && {_in(WAITING)} && member(ClusterId, {{{clusters}}})"


def _in(statuses: Iterable[int]) -> str:
    return f"({' || '.join(f'JobStatus == {status}' for status in sorted(statuses))})"


def _head(client: Client, query: Query, constraint: str, count: int) -> bytes:
    """Return the first jobs in the schedd's order, and some more.

    A schedd cannot sort, and with a limit it returns whichever jobs it comes across first. So a random sample picks
    a job that has safely more than the head before it, and the schedd is asked for the jobs up to that one.
    """
    while count > 4 * query.head + _SAMPLE:
        step = math.ceil(count / _SAMPLE)
        keys = ("JobPrio", "ClusterId", "ProcId")
        sample = client.jobs(query.schedd, f"{constraint} && random({step}) == 0", keys, 2 * _SAMPLE)
        places = sorted(map(_turn, msgspec.json.decode(sample.strip() or b"[]", type=list[_Place])))
        rank = 2 * query.head // step + 16
        if rank >= len(places):
            break
        constraint += f" && {_up_to(*places[rank])}"
        count = rank * step
    return client.jobs(query.schedd, constraint, query.waiting_attributes, 4 * count + _SAMPLE)


def _turn(place: _Place) -> tuple[int, int, int]:
    return -place.job_prio if isinstance(place.job_prio, int) else 0, place.cluster_id, place.proc_id


def _up_to(rank: int, cluster: int, proc: int) -> str:
    priority = "ifThenElse(isInteger(JobPrio), JobPrio, 0)"
    older = f"ClusterId < {cluster} || ClusterId == {cluster} && ProcId <= {proc}"
    return f"({priority} > {-rank} || {priority} == {-rank} && ({older}))"
