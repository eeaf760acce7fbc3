"""The attributes that are read from each kind of ClassAd. These records are also the projections that are asked for.

An attribute without a default is one that the ad is of no use without.
"""

from typing import Annotated

from msgspec import Meta, Struct, field

from mosaic import limits

LONGEST_TEXT = 1000

Amount = Annotated[float, Meta(ge=0, le=1e12)]
Moment = Annotated[float, Meta(ge=0, le=1e11)]
Count = Annotated[int, Meta(ge=0, le=1 << 36)]
Cores = Annotated[float, Meta(ge=0, le=limits.NODE_CORES)]
Devices = Annotated[int, Meta(ge=0, le=limits.NODE_GPUS)]
Text = Annotated[str, Meta(max_length=LONGEST_TEXT)]
Label = Annotated[str, Meta(max_length=LONGEST_TEXT, pattern=r"^(?!/Expr\()")]
"""Text that a site or a user sets, and may set to an expression. It is then unknown."""
Expression = Annotated[str, Meta(pattern=r"^(?!-?[\d.]+$|(?i:true|false)$)")]
"""In the place of a number or a truth value. One of those that was saved as text is not taken for an expression."""
Name = Annotated[str, Meta(min_length=1, max_length=LONGEST_TEXT)]

KIB, MIB = 1 << 10, 1 << 20
IDLE, RUNNING, HELD, TRANSFERRING, SUSPENDED, BLOCKED, PREPARING = 1, 2, 5, 6, 7, 9, 10
Status = Annotated[int, Meta(ge=1, le=PREPARING)]
PENDING = frozenset((IDLE, BLOCKED, PREPARING))
WAITING = PENDING | {HELD}
ON_A_SLOT = frozenset((RUNNING, TRANSFERRING, SUSPENDED))
PARALLEL = 11
ONE_SLOT = frozenset(range(1, 15)) - {PARALLEL}
"""The universes whose jobs never have more than one slot."""
EXPRESSION = "/Expr("
"""How a string begins that stands for an expression."""

NOT_ASKED = frozenset(("Requirements", "Healthy"))
"""Read from saved output only. A collector would add every attribute that these expressions refer to."""
ONLY_WAITING = frozenset(
    ("EnteredCurrentStatus", "JobCoolDownExpiration", "LastRejMatchReason", "LastRejMatchTime", "ConcurrencyLimits")
)
"""A running job has these too, but they tell nothing of it."""


class Ad(Struct, gc=False, rename="pascal", omit_defaults=True):
    """A field's attribute is its name in PascalCase, unless it says otherwise."""


class Slot(Ad):
    name: Name
    state: Name
    cpus: Cores
    machine: Text = ""
    activity: Text = ""
    slot_type: Text = ""
    partitionable_slot: bool = False
    dynamic_slot: bool = False
    backfill_slot: bool = False
    total_slot_cpus: Cores | None = None
    detected_cpus: Cores = 0
    memory: Count | None = None
    total_slot_memory: Count | None = None
    total_load_avg: Amount | None = None
    my_current_time: Moment | None = None
    last_heard_from: Moment = 0
    condor_version: Text = ""

    start: bool | Expression = True
    requirements: bool | Expression = True
    healthy: bool | float | Expression = True
    absent: bool = False
    offline: bool = False
    draining: bool = False
    drain_reason: Label = ""
    last_drain_start_time: Moment = 0
    node_online: bool = True
    node_online_reason: Label = ""
    slot_broken_reason: Label = ""
    is_data_slot: bool = False
    ocu: bool = field(default=False, name="OCU")

    site: Label = field(default="", name="GLIDEIN_Site")
    resource: Label = field(default="", name="GLIDEIN_ResourceName")
    is_glidein: bool = field(default=False, name="IS_GLIDEIN")
    is_monitor: bool = field(default=False, name="IS_MONITOR_VM")
    retires: Moment = field(default=0, name="GLIDEIN_ToRetire")

    global_job_id: Text = ""
    remote_user: Text = ""
    remote_owner: Text = ""
    accounting_group: Text = ""
    job_universe: Count = 0
    job_start: Moment | None = None
    total_job_suspend_time: Amount = 0
    cpus_usage: Amount | None = None
    resident_set_size: Count | None = None
    image_size: Count | None = None

    gpus: Devices = field(default=0, name="GPUs")
    total_slot_gpus: Devices = field(default=0, name="TotalSlotGPUs")
    assigned_gpus: str = field(default="", name="AssignedGPUs")
    offline_gpus: str = field(default="", name="OfflineGPUs")
    gpu_model: Text = field(default="", name="GPUs_DeviceName")
    cuda_model: Text = field(default="", name="CUDADeviceName")
    gpu_memory: Count | None = field(default=None, name="GPUs_GlobalMemoryMb")
    gpus_average_usage: Amount | None = field(default=None, name="GPUsAverageUsage")
    gpus_memory_usage: Amount | None = field(default=None, name="GPUsMemoryUsage")


class JobAd(Ad):
    global_job_id: Name
    job_status: Status
    user: Text = ""
    owner: Text = ""
    acct_group: Label = ""
    acct_group_user: Label = ""
    accounting_group: Label = ""
    dagman_job_id: Count = field(default=0, name="DAGManJobId")
    job_batch_name: Label = ""
    job_universe: Count = 0
    want_docker: bool = False
    docker_image: Text = ""
    job_prio: Annotated[int, Meta(ge=-(1 << 40), le=1 << 40)] = 0
    q_date: Moment | None = None
    server_time: Moment | None = None

    # Requests are often expressions.
    request_cpus: Cores | Expression | None = None
    request_memory: Count | Expression | None = None
    request_gpus: Devices | Expression | None = field(default=None, name="RequestGPUs")
    retry_request_memory: Count | tuple[Count, ...] | Expression | None = None
    max_request_memory: Count | None = None
    memory_transform: Text = field(default="", name="TransformBody_RequestMemory")
    cpus_provisioned: Cores | None = None
    memory_provisioned: Count | None = None
    min_hosts: Annotated[int, Meta(ge=1, le=limits.HOSTLIST_NAMES)] = 1
    allowed_execute_duration: Amount | None = None
    allowed_job_duration: Amount | None = None
    max_runtime: Amount | None = None

    job_current_start_date: Moment | None = None
    job_current_start_executing_date: Moment = 0
    deferral_time: Moment | Expression | None = None
    transferring_input: bool = False
    transferring_output: bool = False
    transfer_queued: bool = False
    num_job_starts: Count = 0
    num_shadow_starts: Count = 0
    remote_wall_clock_time: Amount | None = None
    committed_time: Amount = 0
    cumulative_suspension_time: Amount = 0
    remote_user_cpu: Amount | None = None
    remote_sys_cpu: Amount = 0
    cumulative_remote_user_cpu: Amount = 0
    cumulative_remote_sys_cpu: Amount = 0
    stats_lifetime_starter: Amount | None = None
    cpus_usage: Amount | None = None
    resident_set_size: Count | None = None
    resident_raw: Count | None = field(default=None, name="ResidentSetSize_RAW")
    image_size: Count | None = None
    image_raw: Count | None = field(default=None, name="ImageSize_RAW")
    gpus_average_usage: Amount | None = field(default=None, name="GPUsAverageUsage")
    gpus_usage: Amount | None = field(default=None, name="GPUsUsage")
    gpus_memory_usage: Amount | None = field(default=None, name="GPUsMemoryUsage")

    hold_reason_code: Count | None = None
    hold_reason_sub_code: Count = 0
    entered_current_status: Moment = 0
    concurrency_limits: Text = ""
    last_rej_match_reason: Text = ""
    last_rej_match_time: Moment | None = None
    job_cool_down_expiration: Moment = 0


class Schedd(Ad):
    """What a schedd last told the collector."""

    name: Name
    my_type: str = "Scheduler"
    total_idle_jobs: Count | None = None
    total_held_jobs: Count | None = None
    jobs_unmaterialized: Count = 0


def projection(kind: type[Ad]) -> tuple[str, ...]:
    """Return the attributes of a kind of ad, as HTCondor spells them."""
    return kind.__struct_encode_fields__
