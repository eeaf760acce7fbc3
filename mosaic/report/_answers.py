"""The answers about a cluster, job, node or user.

A field that the API has too has the same name and value there, but a node lists the jobs and GPUs that the API counts.
"""

from msgspec import Struct, field

from mosaic._ledger.waits import UsualWait
from mosaic._problems import Problem
from mosaic._told.progress import Progress
from mosaic.analysis._turns import Turn
from mosaic.analysis.totals import Summary
from mosaic.analysis.usage import Holder, Resource, UserUsage
from mosaic.analysis.waiting import Why
from mosaic.findings import Finding, Fold, Tally
from mosaic.history import Change, Trend
from mosaic.history.rankings import Rank
from mosaic.model import Scalar
from mosaic.report._ended_answers import EndedAttempt, EndedBatchFacts, EndedJobFacts, EndedList
from mosaic.report._idle import Idle
from mosaic.report._nodes import NoteFacts, OutageFacts
from mosaic.report._records import NamedCaveat, NamedMember, NamedRequest


class Overview(Summary, frozen=True, kw_only=True):
    trend: Trend | None
    top_consumers: dict[Resource, list[Holder]]
    findings: Tally
    top_findings: list[Fold]
    costliest_users: list[Holder] = field(default_factory=list)
    """By the cost of their findings, in core-hours."""
    problems: list[Problem] = field(default_factory=list)
    idle: Idle | None = None


class JobLine(Struct, frozen=True, kw_only=True):
    id: str
    source: str
    user: str
    name: str
    state: str
    count: int
    cores: float
    gpus: int
    memory: int | None
    nodes: tuple[str, ...]
    wall_seconds: float | None
    cpu_seconds: float | None
    efficiency: float | None
    basis: str
    recent_efficiency: float | None
    finding: Finding | None
    cost: float = 0
    excuse: str | None = None
    """Why it is not blamed, where it uses little CPU."""
    phase: str | None = None
    caveats: tuple[NamedCaveat, ...] = ()
    watched_seconds: float | None = None
    """For how long its CPU use has been sampled, where its figure is a sample."""
    alias: str | None = None


class Batch(Struct, frozen=True):
    """The listed jobs of one batch. The amounts are those of the jobs that have started."""

    name: str
    jobs: dict[str, int]
    cores: float
    memory: int | None
    gpus: int
    efficiency: float | None


# The model's records encode by position; these three have the same fields, by name.
class Share(Struct, frozen=True):
    node: str
    cores: float
    memory: int | None
    gpus: int
    efficiency: float | None
    resident: int | None


class Grid(Struct, frozen=True):
    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


class Device(Struct, frozen=True):
    state: str
    model: str
    job: str | None
    use: float | None
    memory: int | None
    memory_used: int | None
    memory_peak: int | None
    shares: int = 1
    shares_free: int = 0
    mean: bool = False


class JobFacts(JobLine, frozen=True, kw_only=True):
    alias: str | None
    reason: str | None
    group: str
    queue: str
    type: str
    backfill: bool
    submitted: float | None
    started: float | None
    limit_seconds: float | None
    progress: float | None
    restarts: int
    cores_measured: float | None
    figure_age_seconds: float | None
    memory_limit: int | None
    resident: int | None
    resident_peak: int | None
    virtual: int | None
    virtual_peak: int | None
    gpu_model: str
    gpu_use: float | None
    gpu_memory: int | None
    gpu_memory_peak: int | None
    parts: list[Share]
    batch: Batch | None
    why: Why | None
    tables: list[Grid]
    attributes: dict[str, Scalar]
    request: NamedRequest | None = None
    members: tuple[NamedMember, ...] = ()
    samples: int = 1
    seconds_measured: float | None = None
    gpus_measured: int | None = None
    gpu_share: float | None = None
    earlier_attempts: list[EndedAttempt] = field(default_factory=list)
    lost_seconds: float | None = None
    needs_mending: bool = False
    moments: tuple[str, ...] = ()
    """Those of `attributes` that are in seconds since the epoch."""
    usual_wait: UsualWait | None = None
    turn: Turn | None = None
    turn_lines: tuple[str, ...] = ()
    """`turn` in sentences."""


class NodeFacts(Struct, frozen=True, kw_only=True):
    name: str
    source: str
    partition: str | None
    partitions: tuple[str, ...]
    glidein: bool
    counted: bool
    site: str | None
    status: str
    note: str | None
    cores: dict[str, float]
    threads: int
    efficiency: float | None
    load: float | None
    memory: int | None
    memory_free: int | None
    memory_used: int | None
    gpus: list[Device]
    jobs: list[JobLine]
    finding: Finding | None
    changes: list[Change]
    ended: EndedList | None = None
    """The attempts that ended on it in the last week, if it is a failing node."""
    state: str = "unknown"
    outage: OutageFacts | None = None
    noted: NoteFacts | None = None
    health: str | None = None


class UserFacts(Struct, frozen=True, kw_only=True):
    user: str
    usage: UserUsage | None
    """The row of `api/users.json`; None if no job has started."""
    history: dict[str, Rank]
    findings: list[Fold]
    jobs: list[JobLine]
    """The costliest findings first, then by size, then those that wait."""
    ended: EndedList | None = None
    """The last week's jobs, with each batch folded."""
    told: list[Progress] = []
    """The row of `api/told.json`, if they were told lately; several if several people are shown under this name."""


Answer = Overview | JobFacts | NodeFacts | UserFacts | EndedJobFacts | EndedBatchFacts
