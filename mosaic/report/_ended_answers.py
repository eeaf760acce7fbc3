"""The answers about ended jobs. Moments are seconds since 1970, as in the answer about a running job."""

from msgspec import Struct

from mosaic.findings._next_time import NextTime
from mosaic.report._records import NamedCaveat, NamedRequest

FAILURES = ("failed", "timeout", "out_of_memory", "node_failure")
"""The outcomes that lists put first."""


class EndedAttempt(Struct, frozen=True, gc=False):
    """One attempt, or all of them where the scheduler keeps only their sums."""

    outcome: str
    ending: str
    """How it ended, in a sentence."""
    started: int | None
    ended: int
    wait_seconds: int | None
    wall_seconds: int
    nodes: list[str]


class EndedLine(Struct, frozen=True, gc=False):
    """A job, or several that are folded into one line. Then its id and codes are those of the latest that failed."""

    source: str
    id: str
    alias: str | None
    user: str
    name: str
    batch: str
    exit_code: int | None
    signal: int | None
    nodes: list[str]
    folded: bool
    ended: int
    wall_seconds: int | None
    """The longest; None if none started. Likewise the largest `memory_peak`."""
    memory_peak: int | None
    core_seconds: float
    cpu_seconds: float | None
    measured_core_seconds: float
    """The part of `core_seconds` whose CPU time is known."""
    caveats: tuple[NamedCaveat, ...]
    outcomes: dict[str, int]


class EndedList(Struct, frozen=True, kw_only=True):
    """The ended jobs of a user, batch or node. The totals cover all of them, however few have a line."""

    since: float
    outcomes: dict[str, int]
    core_seconds: float
    efficiency: float | None
    caveats: tuple[NamedCaveat, ...]
    lines: list[EndedLine]
    more_lines: int


class Namesake(Struct, frozen=True):
    """An earlier job with the same id."""

    user: str
    outcome: str
    ended: int


class EndedJobFacts(Struct, frozen=True, gc=False):
    """An ended job. Its fields are those of `mosaic jobs --json`, and what its page adds."""

    id: str
    source: str
    alias: str | None
    user: str
    group: str
    name: str
    batch: str
    queue: str
    outcome: str
    exit_code: int | None
    signal: int | None
    reason: str | None
    count: int
    attempts: int
    cores: float
    gpus: float
    nodes: list[str]
    submitted: int | None
    started: int | None
    ended: int
    wait_seconds: int | None
    wall_seconds: int
    last_wall_seconds: int | None
    """Of its last attempt, to which the time limit applies; None if only the sum of its attempts is known."""
    limit_seconds: int | None
    core_seconds: float
    cpu_seconds: float | None
    measured_core_seconds: float
    efficiency: float | None
    memory: int | None
    memory_peak: int | None
    gpu_use: float | None
    ending: str
    request: NamedRequest | None
    caveats: tuple[NamedCaveat, ...]
    next_time: NextTime
    earlier_attempts: list[EndedAttempt]
    last_attempt: EndedAttempt | None
    """None where it is the only one, of which the job's own fields tell."""
    state: str = "ended"
    namesakes: tuple[Namesake, ...] = ()
    tasks: EndedList | None = None
    """The jobs of its array, where the array has this job's id."""


class EndedBatchFacts(Struct, frozen=True):
    """The ended jobs of an array, cluster or the like."""

    batch: str
    source: str
    tasks: EndedList
