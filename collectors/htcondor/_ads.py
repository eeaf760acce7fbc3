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
Name = Annotated[str, Meta(min_length=1, max_length=LONGEST_TEXT)]

KIB, MIB = 1 << 10, 1 << 20
IDLE, RUNNING, HELD, TRANSFERRING, SUSPENDED = 1, 2, 5, 6, 7
ON_A_SLOT = frozenset((RUNNING, TRANSFERRING, SUSPENDED))
PARALLEL = 11
EXPRESSION = "/Expr("
"""How a string begins that stands for an expression."""

TALLY_TYPE = "MosaicQueue"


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

    start: bool | str = True
    absent: bool = False
    offline: bool = False
    draining: bool = False
    drain_reason: Label = ""
    node_online: bool = True
    node_online_reason: Label = ""
    slot_broken_reason: Label = ""

    site: Label = field(default="", name="GLIDEIN_Site")
    resource: Label = field(default="", name="GLIDEIN_ResourceName")
    is_glidein: bool = field(default=False, name="IS_GLIDEIN")
    is_monitor: bool = field(default=False, name="IS_MONITOR_VM")

    global_job_id: Text = ""
    remote_user: Text = ""
    remote_owner: Text = ""
    accounting_group: Text = ""
    job_universe: Count = 0
    job_start: Moment | None = None
    cpus_usage: Amount | None = None
    resident_set_size: Count | None = None
    image_size: Count | None = None

    gpus: Devices = field(default=0, name="GPUs")
    total_slot_gpus: Devices = field(default=0, name="TotalSlotGPUs")
    assigned_gpus: str = field(default="", name="AssignedGPUs")
    gpu_model: Text = field(default="", name="GPUs_DeviceName")
    cuda_model: Text = field(default="", name="CUDADeviceName")
    gpu_memory: Count | None = field(default=None, name="GPUs_GlobalMemoryMb")
    gpus_average_usage: Amount | None = field(default=None, name="GPUsAverageUsage")
    gpus_memory_usage: Amount | None = field(default=None, name="GPUsMemoryUsage")


class JobAd(Ad):
    global_job_id: Name
    job_status: Annotated[int, Meta(ge=1, le=7)]
    user: Text = ""
    owner: Text = ""
    acct_group: Label = ""
    accounting_group: Label = ""
    job_batch_name: Label = ""
    job_universe: Count = 0
    job_prio: Annotated[int, Meta(ge=-(1 << 40), le=1 << 40)] = 0
    q_date: Moment | None = None
    server_time: Moment | None = None

    # Requests are often expressions.
    request_cpus: Cores | str | None = None
    request_memory: Count | str | None = None
    request_gpus: Devices | str | None = field(default=None, name="RequestGPUs")
    cpus_provisioned: Cores | None = None
    memory_provisioned: Count | None = None
    min_hosts: Annotated[int, Meta(ge=1, le=limits.HOSTLIST_NAMES)] = 1
    allowed_execute_duration: Amount | None = None
    allowed_job_duration: Amount | None = None
    max_runtime: Amount | None = None

    job_current_start_date: Moment | None = None
    job_current_start_executing_date: Moment = 0
    num_job_starts: Count = 0
    num_shadow_starts: Count = 0
    cumulative_suspension_time: Amount = 0
    remote_user_cpu: Amount | None = None
    remote_sys_cpu: Amount = 0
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
    last_rej_match_reason: Text = ""


class Schedd(Ad):
    """What a schedd last told the collector."""

    name: Name
    my_type: str = "Scheduler"
    total_idle_jobs: Count | None = None
    total_held_jobs: Count | None = None


class Tally(Ad):
    """An ad of mosaic's own, saved beside a schedd's jobs: its exact counts, or why it gave none."""

    name: Name
    my_type: str
    format: Annotated[int, Meta(ge=1, le=1)]
    idle: Count | None = None
    held: Count | None = None
    failure: Text = ""


def projection(kind: type[Ad]) -> tuple[str, ...]:
    """The attributes of a kind of ad, as HTCondor spells them."""
    return kind.__struct_encode_fields__
