"""What Slurm says, in one form for text and JSON and for every version."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple, TypeVar

from msgspec import Struct, field

from mosaic.collector import later
from mosaic.model import JobState, Terms

from ._values import Gres, HostLists, Release, Spans

R = TypeVar("R", "NodeRecord", "JobRecord", "Partition", "Listed")

_ACTIVE = frozenset(("RUNNING", "CONFIGURING", "RESIZING", "SIGNALING", "STOPPED"))
_WAITING = frozenset(("PENDING", "REQUEUED", "REQUEUE_FED", "REQUEUE_HOLD", "RESV_DEL_HOLD", "SPECIAL_EXIT"))


class _Record(Struct, frozen=True, gc=False):
    pass


class NodeRecord(_Record, frozen=True, kw_only=True):
    name: str
    aliases: tuple[str, ...]
    """Its host name and address."""
    state: tuple[str, ...]
    """The base state, then the flags."""
    reason: str
    reason_by: str
    reason_since: float | None
    partitions: tuple[str, ...]
    cpus: int
    allocated: int
    effective: int | None
    specialised: Spans
    specialised_cores: int
    sockets: int
    cores_per_socket: int
    threads: int
    load: float | None
    memory: int | None
    memory_taken: int
    """By jobs and for the system."""
    memory_unused: int | None
    gres: tuple[Gres, ...]
    gres_used: tuple[Gres, ...]
    gpus_taken: int
    """As its TRES count them, which is all that text without `-d` tells."""
    cpus_for_jobs: int
    memory_for_jobs: int | None
    owned: bool
    """Only one user's jobs may start on it for now."""
    release: Release
    features: tuple[str, ...] = ()
    seen: float | None = None


class Share(_Record, frozen=True):
    """What a job holds on each of some nodes. Text gives thread ids, JSON core ids, and old JSON only a number."""

    nodes: tuple[str, ...]
    threads: Spans = ()
    cores: tuple[Spans, ...] = ()
    """For each socket."""
    cpus: int | None = None
    memory: int | None = None
    gres: tuple[Gres, ...] = ()


class Asked(NamedTuple):
    """A job's options, as Slurm stores them. 0 and "" are unset."""

    tres: str = ""
    """The totals that it asked for, where they are told apart from what it holds."""
    tasks: int = 0
    tasks_per_node: int = 0
    tasks_per_gpu: int = 0
    cpus_per_task: int = 0
    cpus_per_node: int = 0
    one_thread: bool = False
    exclusive: bool = False
    memory_per_cpu: int = 0
    cpus_per_gpu: str = ""
    memory_per_gpu: str = ""
    per_job: str = ""
    per_node: str = ""
    per_task: str = ""
    per_socket: str = ""


class Wants(NamedTuple):
    """The options that decide where and when a waiting job can start. 0 and "" are unset."""

    nodes: str = ""
    excluded: str = ""
    features: str = ""
    least_seconds: float | None = None
    all_memory: bool = False
    nice: bool = False
    others: str = ""
    """Any further condition, as a noun."""


class Wait(NamedTuple):
    """A waiting job's options, which like jobs share, and what is its own."""

    wants: Wants = Wants(others="its options")
    dependency: str = ""
    eligible: float | None = None
    planned: str = ""
    """The nodes that the backfill scheduler means to give it."""


class JobRecord(_Record, frozen=True):
    id: str
    state: JobState | None
    """None once it has ended."""
    aliases: tuple[str, ...]
    """Its other ids: 22_1 for a task of an array, 15+1 for a component, and the SLUID."""
    batch: str
    tasks: str
    """The tasks of an array that this record stands for."""
    name: str
    user: str
    account: str
    partition: str
    qos: str
    reservation: str
    priority: int
    reason: str
    scripted: bool
    restarts: int
    submitted: float | None
    started: float | None
    resumed: float | None
    """When it was last suspended or resumed."""
    wall_before: float
    """How long it had run by then."""
    wall: float | None
    limit: float | None
    cpus: int
    min_nodes: int
    max_nodes: int
    memory: int | None
    gpus: int
    gpu_model: str
    batch_host: str
    shares: tuple[Share, ...]
    asked: Asked
    resized: float | None
    booting: bool
    """It has its nodes, and waits for them to be ready."""
    attributes: tuple[str | int | None, ...]
    wait: Wait | None = None
    """Only while it waits."""
    seen: float | None = None

    @property
    def zero(self) -> float | None:
        """When a running job would have started had it never been suspended."""
        return self.resumed - self.wall_before if self.resumed else self.started


class Listed(_Record, frozen=True):
    """A job's line in the short listing, which holds no text that a user has written."""

    id: str
    state: JobState | None
    uid: str
    priority: int
    partition: str
    tasks: str
    wall: float | None = None
    nodes: str = ""
    array: str = ""
    seen: None = None


class Partition(_Record, frozen=True):
    name: str
    state: str
    hidden: bool
    whole: bool
    """It gives every job whole nodes."""
    max_memory_per_cpu: int | None
    seen: float | None = None
    terms: Terms = Terms()
    """Those that it sets itself."""
    tier: int = 0
    preemptible: bool = False


class Reservation(_Record, frozen=True):
    """One that is in force, or is to come."""

    name: str
    maintenance: bool
    nodes: tuple[str, ...]
    cores: tuple[tuple[str, Spans], ...]
    """For each node of which it takes only some cores."""
    core_count: int | None
    """All that 22.05 tells of a reservation on part of a single node."""
    began: float | None
    ends: float | None = None


class Step(_Record, frozen=True, array_like=True):
    """What one step of a job has used, over all its nodes."""

    cpu: float | None
    nodes: str = ""
    resident: int | None = None
    peak: int | None = None
    virtual: int | None = None
    virtual_peak: int | None = None
    gpu_percent: float | None = None
    gpu_memory: int | None = None
    delay: float | None = None
    """How long after the job list it was read, where that was noted."""
    tasks: int | None = None
    """Those that the figures are of. sstat leaves out the tasks that have ended."""


class Account(Struct, gc=False, array_like=True):
    """What sacct knows of one job's current run."""

    wall: float | None = None
    finished: dict[str, Step] = {}
    running: dict[str, float] = {}
    """The age of each step that has not finished."""
    tasks: dict[str, int] = {}
    """How many tasks each of those began with."""
    across_resize: tuple[str, ...] = ()
    """The steps that were running when the job was resized."""


class Steps(Struct):
    """What sstat and sacct say, by job."""

    live: dict[str, dict[str, Step]] = {}
    stepless: set[str] = set()
    """The jobs in which sstat found no step."""
    accounts: dict[str, Account] = {}
    unread: dict[str, dict[str, bool]] = {}
    """The steps that sstat could not read, and whether that is because it was refused."""
    faults: dict[str, str] = {}
    has_sacct: bool = False
    """Its output was there, even if empty."""


class Config(_Record, frozen=True):
    """What `scontrol show config` says, in lower case. The defaults stand for unknown."""

    release: Release = ()
    gatherer: str = ""
    gatherer_options: frozenset[str] = frozenset()
    cgroups: str = ""
    open_devices: bool = False
    whole_nodes: bool = False
    max_memory_per_cpu: int | None = None
    private_reservations: bool = False
    terms: Terms = Terms()
    """The defaults and limits of memory, for the partitions that set none."""
    single_threads: bool = False
    """Jobs may be given a part of a physical core."""
    preempts: bool = False


class Sample(_Record, frozen=True):
    """One series of a Jobstats exporter."""

    metric: str
    host: str
    key: str
    """The job's id, or the GPU's number."""
    value: float


class Cluster(Struct, kw_only=True):
    """All that the documents of one collection say."""

    attributes: tuple[str, ...] = ()
    expand: Callable[[str], tuple[str, ...]] = field(default_factory=HostLists)
    names: set[str] = set()
    """The clusters that the documents say they are of."""
    kinds: set[str] = set()
    """Which of "nodes", "jobs", "reservations" and "listing" were there, even if empty."""
    time: float | None = None
    nodes: dict[str, NodeRecord] = {}
    jobs: dict[str, JobRecord] = {}
    listing: dict[str, Listed] = {}
    tail: set[str] = set()
    """The listed jobs that wait so far back that their records need not be read."""
    partitions: dict[str, Partition] = {}
    reservations: set[Reservation] = set()
    coming: set[Reservation] = set()
    """The reservations that are not in force."""
    config: Config = Config()
    steps: Steps = field(default_factory=Steps)
    asked: set[str] = set()
    delays: dict[str, float] = {}
    """How long after the list of jobs sstat last read each."""
    samples: set[Sample] = set()
    faults: dict[str, str] = {}
    """Records that were left out, each with what is wrong with it."""
    warnings: set[str] = set()
    partial: set[str] = set()
    """Those of the warnings that tell of a failure."""

    def saw(self, time: float | None) -> None:
        if time is not None:
            self.time = max(time, self.time or time)


def keep(records: dict[str, R], key: str, record: R) -> None:
    """Add a record. Of two for the same thing the later one stays, whichever came first."""
    other = records.setdefault(key, record)
    if other is not record:
        records[key] = later(other, record, lambda each: each.seen or 0)


@lru_cache(1 << 14)
def job_state(base: str, priority: int) -> JobState | None:
    """mosaic's word for a job's state. Text shows a flag in place of the base state."""
    base = base.upper()
    if base in _ACTIVE:
        return "running"
    if base in _WAITING:
        return "pending" if priority else "held"
    return "suspended" if base == "SUSPENDED" else None
