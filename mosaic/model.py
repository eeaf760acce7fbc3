"""What a collector tells the rest of mosaic about one source.

Times are seconds (moments: since the epoch), sizes are bytes, ratios run from 0 to 1, and None is unknown.

The records are stored by position, so a new field goes last and has a default.
"""

from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

from mosaic import limits

State = Literal["unknown", "down", "busy", "backfill", "claimed", "maintenance", "offline", "owner", "idle"]
STATES: tuple[State, ...] = get_args(State)
"""Where two states apply to a core, the earlier one wins."""
WORKING: tuple[State, ...] = ("busy", "backfill")
HELD: tuple[State, ...] = (*WORKING, "claimed")

JobState = Literal["running", "suspended", "pending", "held"]
JOB_STATES: tuple[JobState, ...] = get_args(JobState)

Basis = Literal["measured", "rate", "estimated", "unknown"]
BASES: tuple[Basis, ...] = get_args(Basis)
"""What an efficiency comes from: a counter over the run, one sample, or its node's load."""

Proof = Literal["upper_bound", "lower_bound", "peak", "sample", "part", "unknown"]
"""What a figure proves, where it is not exact. docs/findings.md says what the rules conclude from each."""

Per = Literal["job", "node", "task", "slot", "core", "gpu", "container"]

Cause = Literal["", "room", "turn", "nodes", "size", "time_limit", "begin", "reservation", "closed", "complete"]
"""The sort of reason that a scheduler gives for a wait. docs/adding-a-scheduler.md says what mosaic adds to each."""

# The store checks these bounds as it decodes. NaN is outside every one of them.
Text = Annotated[str, Meta(max_length=10_000)]
Amount = Annotated[float, Meta(ge=0, le=1e15)]
Moment = Annotated[float, Meta(ge=0, le=2e11)]
Count = Annotated[int, Meta(ge=0, le=1 << 40)]
Bytes = Annotated[int, Meta(ge=0, le=1 << 62)]

Scalar = Text | int | float | bool | None

NO_JOB = -1
UNLISTED = -1
"""In place of an index into `Snapshot.requests`, `Snapshot.caveats` or `Snapshot.needs`."""
MATCHES = 60
"""How many bits `Node.suits` and `Node.takes` have."""


class Record(Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """Immutable, compact, and out of the garbage collector's sight: a snapshot may hold a million."""


class Run(Record, frozen=True):
    """Neighbouring cores of one node that are in the same state and serve the same job."""

    state: State
    cores: Amount
    job: int = NO_JOB
    """An index into `Snapshot.jobs`. A busy run without one belongs to a job that is hidden from us."""
    sharers: tuple[int, ...] = ()
    """Further jobs on the same cores, where the node is oversubscribed."""
    measured: bool = True
    """False where the job's efficiency was taken on its other nodes and says nothing about this one."""


class Gpu(Record, frozen=True):
    """One device. Its index is its place in `Node.gpus`."""

    state: State
    model: Text = ""
    job: int = NO_JOB
    use: Amount | None = None
    memory: Bytes | None = None
    memory_used: Bytes | None = None
    memory_peak: Bytes | None = None
    shares: Count = 1
    """How many times over it is offered. A job that asks for one GPU gets one share."""
    shares_free: Count = 0
    """Those that a job could still get while others use the device."""
    mean: bool = False
    """`use` and `memory_used` are the mean over its job's devices, as the scheduler tells no more."""


class Outage(Record, frozen=True):
    """Why a node takes no new jobs. Those that run there may go on."""

    cause: Literal["down", "fault", "planned"]
    """It is dead or has gone; the scheduler or a health check took it out; a person or a plan did."""
    reason: Text = ""
    by: Text = ""
    since: Moment | None = None
    """By the scheduler's own word."""


class Slot(Record, frozen=True):
    """Like parts of a node, such as its static slots. A job must fit into one of them."""

    cores: Amount
    memory: Bytes | None
    gpus: Count
    cores_free: Amount
    memory_free: Bytes | None
    gpus_free: Count
    one_job: bool = False
    """One job takes all of it."""
    count: Annotated[int, Meta(ge=1, le=limits.NODE_CORES)] = 1


class Node(Record, frozen=True):
    """One machine. Its runs cover each of its cores once, in order; `mosaic.collector.tile` builds them."""

    name: Text
    runs: tuple[Run, ...]
    partitions: tuple[Text, ...] = ()
    """The first is the one it is drawn under. Partition and site names are published."""
    glidein: bool = False
    site: Text = ""
    load: Amount | None = None
    memory: Bytes | None = None
    memory_free: Bytes | None = None
    """What the scheduler can still hand out."""
    memory_used: Bytes | None = None
    note: Text = ""
    status: Text = ""
    """The scheduler's own word for the node's condition, such as MIXED+DRAIN."""
    gpus: tuple[Gpu, ...] = ()
    threads: Count = 1
    """How many of its squares share one physical core."""
    transient: bool = False
    """It comes and goes by design, like a cloud node, so it is not missed when it vanishes."""
    outage: Outage | None = None
    """Without one, a node is taken to be out if all its cores are down, offline or in maintenance."""
    asleep: bool = False
    """It is off to save power, and is started when a job needs it. That is no outage."""
    noted: Outage | None = None
    """An operator's note. mosaic fills this in."""
    hidden_partitions: tuple[Text, ...] = ()
    """Further partitions that it serves, whose names are not published."""
    features: tuple[Text, ...] = ()
    """What a job can ask of it by name; see `Needs.features`."""
    slots: tuple[Slot, ...] = ()
    """Empty if a job can have any share of the whole node."""
    choosy: bool = False
    """It has rules of its own about which jobs it takes, so its free cores may not be for everybody."""
    suits: Bytes = 0
    """A bit for each `Needs.match` that it would satisfy if it were empty."""
    takes: Bytes = 0
    """A bit for each that it satisfies now."""
    kept: bool = False
    """Its idle cores are being kept for a waiting job."""

    @property
    def all_partitions(self) -> tuple[str, ...]:
        """Every partition that it serves, for the admin site and the terminal."""
        return self.partitions + self.hidden_partitions

    @property
    def cores(self) -> float:
        """The node's size."""
        return round(sum(run.cores for run in self.runs), 3)


class Part(Record, frozen=True):
    """What a job holds and uses on one of several nodes."""

    cores: Amount
    memory: Bytes | None = None
    gpus: Count = 0
    efficiency: Amount | None = None
    resident: Bytes | None = None


class Table(Record, frozen=True):
    """Facts that only one scheduler has, ready to be shown as they are."""

    title: Text
    columns: tuple[Text, ...]
    rows: tuple[tuple[Text, ...], ...]


class Caveat(Record, frozen=True):
    """What one of a job's figures proves, and why it proves no more."""

    figure: Literal["cpu", "memory", "gpu"]
    proof: Proof
    why: Text
    """A clause in plain words, such as "it includes the file cache"."""


class Ask(Record, frozen=True):
    """One option of a request, such as 2 GiB for each of 8 cores."""

    resource: Literal["cores", "memory", "gpus", "tasks", "nodes", "time"]
    amount: Amount | None
    """For each `per`. None if it is not a plain number."""
    per: Per = "job"
    times: Amount = 1
    """How many of `per` the job has."""
    option: Text = ""
    """As the scheduler's users write it."""
    name: Text = ""
    """The container that it is for, or the model of GPU."""
    limit: Amount | None = None
    """The most that may be used or asked for, for each `per`."""
    role: Text = ""
    """What else sets it apart, in a word or two: "init", "sidecar", "default"."""


class Request(Record, frozen=True):
    """How a job was asked for, apart from what it was given. Jobs that ask alike share one.

    The rules read the totals and the flags. `Collector.advise` and the job's page read `asks`.
    """

    asks: tuple[Ask, ...] = ()
    cores: Amount | None = None
    """In all. Its owner does not answer for cores that it holds beyond these. None: for all that it holds."""
    memory: Bytes | None = None
    """In all. None if its owner asked for none, who then does not answer for unused memory."""
    whole_nodes: bool = False
    """Its owner's choice of an option or a queue gives it whole nodes, so the owner answers for all their cores."""
    fixed: bool = False
    """The size of what it holds is set by the site, so asking for less memory would free none."""
    most_cores: Amount | None = None
    """The most that any one place of the source offers, beyond which a job would never start."""
    most_memory: Bytes | None = None


class Needs(Record, frozen=True):
    """What a waiting job waits for, and what it needs besides its amounts. Jobs that are alike in this share one."""

    cause: Cause = ""
    unchecked: Text = ""
    """What else it asks for, which mosaic cannot check, as a noun: "its licences". No room is then claimed."""
    begins: Moment | None = None
    """It may not start before this."""
    nodes: tuple[Text, ...] = ()
    """It must have each of these."""
    excluded: tuple[Text, ...] = ()
    features: tuple[tuple[Text, ...], ...] = ()
    """A node must have all the features of any one of these sets."""
    whole_nodes: bool = False
    reservation: Text = ""
    """The name of the `Reservation` in which it is to run."""
    least_nodes: Count = 1
    task_cores: Amount = 0
    """Its cores come in groups of this many, each on one node."""
    node_cores: Amount = 0
    """The least on each of its nodes, like `node_memory` and `node_gpus`."""
    node_memory: Bytes = 0
    node_gpus: Count = 0
    core_memory: Bytes = 0
    """For each core that it is given. This and `node_memory` stand in place of `Job.memory`."""
    all_memory: bool = False
    one_thread: bool = False
    """It counts only one thread of each physical core."""
    least_seconds: Amount | None = None
    """The scheduler may cut its time limit down to this, to start it sooner."""
    match: Annotated[int, Meta(ge=UNLISTED, lt=MATCHES)] = UNLISTED
    """Its bit in `Node.suits` and `Node.takes`, where the collector has matched it against the nodes."""
    unmet: Text = ""
    """A sentence that names what no node satisfies, if the collector has found that."""
    unmet_now: Text = ""
    """Likewise, for what nodes satisfy only when they are emptier."""
    yields: bool = False
    """Its owner has put it behind new jobs, so no node is kept from them for its sake."""


class Member(Record, frozen=True):
    """A container or slot of a job that has several, each with its own request and limit."""

    name: Text
    cores_used: Amount | None = None
    resident: Bytes | None = None
    resident_peak: Bytes | None = None
    memory_limit: Bytes | None = None
    cores_recent: Amount | None = None
    """A moving mean of `cores_used`. mosaic fills this in, and keeps `resident_peak` up."""


class Job(Record, frozen=True):
    """A job's current run, or its place in the queue. Amounts are totals over all its nodes."""

    id: Text
    user: Text
    state: JobState
    cores: Amount
    """Held; asked for, while it waits; 0 if it runs without a core of this source."""
    nodes: tuple[Text, ...] = ()
    group: Text = ""
    name: Text = ""
    queue: Text = ""
    """The name of a `Queue`; of several, with commas between, where it may start in any of them."""
    batch: Text = ""
    """Shared by the jobs of one array, cluster or the like; empty for a job on its own."""
    type: Text = ""
    """What sort of job it is, in a word: vanilla, parallel, batch, interactive."""
    submitted: Moment | None = None
    started: Moment | None = None
    """When this run began. With the id it identifies the run, so it must not wobble between snapshots."""
    wall: Amount | None = None
    """The age of this run, at `Snapshot.time`."""
    cpu: Amount | None = None
    cpu_wall: Amount | None = None
    """The age of this run when `cpu` was read. The figure is `wall - cpu_wall` seconds old."""
    efficiency: Amount | None = None
    """Per core held. None exactly when the basis is unknown."""
    basis: Basis = "unknown"
    memory: Bytes | None = None
    """Set aside for it; asked for, while it waits."""
    resident: Bytes | None = None
    """In use now. None where the scheduler tells only the peak."""
    resident_peak: Bytes | None = None
    virtual: Bytes | None = None
    virtual_peak: Bytes | None = None
    limit: Amount | None = None
    """The wall time that it is allowed."""
    restarts: Count = 0
    attributes: tuple[Scalar, ...] = ()
    """The scheduler's own values for `Snapshot.attributes`, in that order."""
    gpus: Count = 0
    gpu_use: Amount | None = None
    """The mean over its devices."""
    gpu_memory: Bytes | None = None
    gpu_memory_peak: Bytes | None = None
    gpu_model: Text = ""
    backfill: bool = False
    reason: Text = ""
    """Why it waits, is held or does no work, in plain words and without paths or secrets."""
    count: Count = 1
    """The waiting jobs that this record stands for, as with the unstarted tasks of an array."""
    node_count: Count = 1
    """The nodes over which a waiting job may spread what it asks for; 0 if it will run on none of this source."""
    cores_measured: Amount | None = None
    """Set where the efficiency covers only this many of its cores; see `Run.measured`."""
    parts: tuple[Part, ...] = ()
    """One for each of `nodes`, where there are several."""
    tables: tuple[Table, ...] = ()
    memory_limit: Bytes | None = None
    """The most that it may use, where that is not what it asked for; 0 if nothing limits it."""
    alias: Text = ""
    """Another id by which its scheduler's users know it."""
    request: int = UNLISTED
    """An index into `Snapshot.requests`. Without one, it is taken to have asked for what it holds."""
    caveats: int = UNLISTED
    """An index into `Snapshot.caveats`. Without one, its figures are exact, as far as its basis allows."""
    phase: Literal["", "starting", "ending"] = ""
    """Set while it holds cores before or after its work, and is not judged. `reason` says what it waits for."""
    seconds_measured: Amount | None = None
    """Set where the efficiency covers only this much of its run."""
    samples: Count = 1
    """The independent samples that a rate is the mean of."""
    gpus_measured: Count | None = None
    """Set where `gpu_use` is of only this many of its GPUs."""
    gpu_share: Amount | None = None
    """The devices that its GPUs come to, where it shares them: 0.25 for one of four shares of one device."""
    other_device: bool = False
    """It has a GPU, a part of one or another accelerator that `gpus` does not count."""
    members: tuple[Member, ...] = ()
    lost_seconds: Amount | None = None
    """How long its earlier attempts ran, as when it was evicted, less what a checkpoint saved."""
    needs_mending: bool = False
    """It is held for a fault, such as a missing file, and would be held again if it were only released."""
    needs: int = UNLISTED
    """An index into `Snapshot.needs`. Without one, a waiting job is taken to need nothing but its amounts."""
    expected: Moment | None = None
    """When the scheduler expects to start it."""
    planned: tuple[Text, ...] = ()
    """The nodes that the scheduler means to give it then."""


class Terms(Record, frozen=True):
    """What a queue allows a job, and what it gives one that does not say. None is no limit, or no default."""

    seconds: Amount | None = None
    default_seconds: Amount | None = None
    default_memory: Bytes | None = None
    default_per: Literal["core", "node", "all"] = "node"
    """What `default_memory` is for; "all" if a job gets all the memory of its nodes."""
    least_nodes: Count = 1
    most_nodes: Count | None = None
    node_cores: Amount | None = None
    """The most that its jobs together may hold on a node."""
    node_memory: Bytes | None = None
    core_memory: Bytes | None = None
    """A job that asks for more memory than this for each core is given more cores."""
    whole_nodes: bool = False
    shares_cores: bool = False
    """A job may start on cores that others hold, beside them or in their place."""
    accepts: bool = True
    """It takes new jobs."""
    restricted: bool = False
    """Only some users may submit to it."""


class Reservation(Record, frozen=True):
    """Nodes that are set aside, now or later. No other job starts there unless it will have ended by `begins`."""

    name: Text
    begins: Moment | None
    ends: Moment | None
    nodes: tuple[Text, ...]
    maintenance: bool = False
    active: bool = False
    cores: Amount | None = None
    """In all, if it takes only a part of its nodes."""


class Policy(Record, frozen=True):
    """How a scheduler hands out what is free."""

    whole_cores: bool = False
    """A job is given all the threads of each physical core."""
    memory_step: Bytes = 0
    """A job's memory is rounded up to a multiple of this."""
    keeps_nodes: bool = False
    """It leaves cores idle for a job that waits for more."""
    unseen: Text = ""
    """What could keep a job from free cores and was not read, as a noun: "coming reservations"."""


class Queue(Record, frozen=True):
    """Where jobs wait: a partition, a submit host, a namespace."""

    name: Text
    pending: Count | None = 0
    held: Count | None = 0
    open: bool | None = True
    note: Text = ""
    partition: Text = ""
    """Its jobs can run only on nodes of this partition; if empty, on any node of the source."""
    terms: Terms | None = None


class Service(Record, frozen=True):
    """A daemon of the scheduler that can stop while the source still answers. mosaic misses one that vanishes."""

    kind: Text
    """The scheduler's word for it, such as "negotiator"."""
    name: Text = ""
    """Its host, where a source may have several. It must not change while the service works."""
    fault: Text = ""
    """What is wrong with it, to follow its kind and name: "does not answer". Empty if it works."""
    queue: Text = ""
    """The `Queue` that it keeps. If empty, no job of the source can start without it."""
    seen: Moment | None = None
    """When it was last reported, if it has vanished. mosaic fills this in."""

    @property
    def clause(self) -> str:
        """Its fault in words, such as "the schedd ap1 has gone"."""
        return " ".join(filter(None, ("the", self.kind, self.name, self.fault)))


class Words(Struct, frozen=True):
    """How a scheduler's users say things.

    The `ask_` lines, in which `{}` stands for a whole number, serve the jobs that have no `Request`.
    """

    queue: Text = "queue"
    order: Text = "the scheduler's order"
    """The order of the waiting jobs, to follow "the head of the queue in"."""
    ask_cores: Text = ""
    ask_memory: Text = ""
    """In MiB, for each node."""
    ask_gpus: Text = ""
    """For each node."""
    drain: Text = ""
    """The command that lets a node finish its jobs and take no more. `{}` stands for its name, quoted for a shell."""
    resume: Text = ""
    """The command that puts drained nodes back into service. `{}` stands for a host list, quoted likewise."""
    ask_time: Text = ""
    """`{}` stands for a time limit, as [days-]hours:minutes:seconds."""
    scheduler: Text = "The scheduler"
    """What to call it at the start of a sentence."""


class Snapshot(Struct, frozen=True, kw_only=True, gc=False):
    """One source at one moment."""

    time: Moment | None
    """That moment by the scheduler's clock; None if its output does not tell."""
    nodes: Annotated[tuple[Node, ...], Meta(max_length=limits.NODES)]
    jobs: Annotated[tuple[Job, ...], Meta(max_length=limits.JOBS)] = ()
    """Every running and suspended job, then the head of the queue in the scheduler's order."""
    pending: Count | None = None
    """Exact, with array tasks counted one by one, however few of them are in `jobs`."""
    held: Count | None = None
    queues: Annotated[tuple[Queue, ...], Meta(max_length=limits.NODES)] = ()
    attributes: tuple[Text, ...] = ()
    """The names of the values in `Job.attributes`."""
    words: Words = Words()
    skipped: Count = 0
    """Malformed records that were left out."""
    warnings: tuple[Text, ...] = ()
    """What is missing from the picture and how to get it, a line each. Only admins see them."""
    memo: bytes = b""
    """Whatever the collector wants to find in `previous` next time."""
    samples: bytes = b""
    """Earlier CPU readings of the jobs. mosaic fills this in; a collector leaves it empty."""
    simulated: bool = False
    """Made up by the demo. Every page and picture says so."""
    requests: Annotated[tuple[Request, ...], Meta(max_length=limits.JOBS)] = ()
    caveats: Annotated[tuple[tuple[Caveat, ...], ...], Meta(max_length=limits.JOBS)] = ()
    """Each set of caveats that some job has. `mosaic.collector.Catalog` numbers them, and the requests."""
    watched: bytes = b""
    """For how long the jobs' sampled figures have been watched. mosaic fills this in, like `samples`."""
    services: Annotated[tuple[Service, ...], Meta(max_length=limits.NODES)] = ()
    partial: tuple[Text, ...] = ()
    """Those of `warnings` that tell of a failure, which leaves out jobs, counts or figures that are usually there."""
    moments: tuple[Text, ...] = ()
    """Those of `attributes` whose values are moments."""
    needs: Annotated[tuple[Needs, ...], Meta(max_length=limits.JOBS)] = ()
    reservations: Annotated[tuple[Reservation, ...], Meta(max_length=limits.NODES)] = ()
    policy: Policy = Policy()


class Reading(Struct, frozen=True, kw_only=True, gc=False):
    """What is known of one source: its last good snapshot, and how the last attempt went."""

    name: str
    kind: str
    interval: float
    """How often the source is meant to be collected."""
    snapshot: Snapshot | None = None
    collected: float | None = None
    """When the snapshot was taken, by mosaic's clock. Staleness goes by this."""
    error: str | None = None
    """Why the last attempt failed; None if it did not."""
    seconds: float | None = None
    """How long the last attempt took."""
