"""What a collector tells of jobs that have ended."""

from collections.abc import Sequence
from typing import Literal, get_args

from msgspec import Struct

from mosaic.model import Caveat, Request

JobOutcome = Literal[
    "completed", "failed", "timeout", "out_of_memory", "cancelled", "node_failure", "preempted", "unknown"
]
OUTCOMES: tuple[JobOutcome, ...] = get_args(JobOutcome)


class Attempt(Struct, frozen=True, kw_only=True, omit_defaults=True, gc=False):
    """One ended attempt of a job, or all of its attempts where the scheduler keeps only their sums.

    Moments are seconds since 1970, amounts are totals over all its nodes, and None is unknown. The id or alias and the
    start identify it, so giving it again replaces it.
    """

    id: str
    """The `Job.id` that it had while it ran."""
    alias: str = ""
    user: str
    group: str = ""
    queue: str = ""
    name: str = ""
    batch: str = ""
    """Shared by the jobs of one array, cluster or the like; empty for a job on its own."""
    outcome: JobOutcome
    exit_code: int | None = None
    signal: int | None = None
    reason: str = ""
    """What the outcome and exit code do not say, as a clause in plain words without paths or secrets."""
    resumes: Literal["no", "maybe", "yes"] = "no"
    """Whether the job goes on in another attempt. With "maybe" it does if a later attempt has the same id."""
    count: int = 1
    """The jobs that it stands for, as with the cancelled rest of an array."""
    attempts: int = 1
    """The starts that it stands for: 0 if it never started, or goes on from another record without a new start."""
    submitted: float | None = None
    """Of a later attempt, when it was put back in the queue."""
    eligible: float | None = None
    """From when it could have started, with no hold or dependency."""
    started: float | None = None
    stopped: float | None = None
    """When it last held cores, if that was before it ended."""
    ended: float
    nodes: tuple[str, ...] = ()
    cores: float = 0
    gpus: float = 0
    memory: int | None = None
    """The bytes that were set aside for it."""
    time_limit: float | None = None
    wall_seconds: float = 0
    core_seconds: float = 0
    cpu_seconds: float | None = None
    memory_peak: int | None = None
    gpu_use: float | None = None
    request: Request | None = None
    caveats: tuple[Caveat, ...] = ()


class Gap(Struct, frozen=True):
    """A time from which some ended jobs are lost for good."""

    since: float | None
    until: float | None
    why: str


class EndedJobs(Struct, frozen=True, kw_only=True):
    """A part of what `Collector.parse_ended` has read. Large input comes in several, to bound memory."""

    attempts: Sequence[Attempt] = ()
    cursor: str | None = None
    """What the next `fetch_ended` is given, once all parts are stored. None leaves it as it was."""
    through: float | None = None
    """The moment up to which the scheduler has been asked."""
    more: bool = False
    """It stopped short of the present, and should be asked again at once."""
    gaps: tuple[Gap, ...] = ()
    warnings: tuple[str, ...] = ()
    """What is missing for now and how to get it, a line each."""
    skipped: int = 0
    """Malformed records that were left out."""
    lower_bound: str = ""
    """Why this scheduler's ledger can never be complete, as a clause."""
