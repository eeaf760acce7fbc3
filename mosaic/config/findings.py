"""The settings of findings."""

from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

from mosaic.units import Duration, Size

Kind = Literal[
    "no_cpu",
    "stalled",
    "low_cpu",
    "one_thread",
    "over_request",
    "idle_gpu",
    "unused_memory",
    "memory_limit",
    "stranded_cores",
    "idle_claim",
    "sick_node",
    "unrequested_cores",
    "failing_node",
    "repeated_timeouts",
    "repeated_memory_kills",
    "failed_jobs",
    "job_flood",
    "wasteful_short_jobs",
    "long_time_limit",
]
KINDS: tuple[Kind, ...] = get_args(Kind)

_Share = Annotated[float, Meta(ge=0, le=1)]


class FindingSettings(Struct, frozen=True, kw_only=True):
    """When cores, memory and GPUs count as wasted."""

    window: Annotated[Duration, Meta(description="The time that recent efficiency covers.")] = Duration(1800)
    grace: Annotated[Duration, Meta(description="The age before which no job or idle claim is named.")] = Duration(600)
    gpu_grace: Annotated[Duration, Meta(description="The age before which no GPU is called idle.")] = Duration(3600)
    memory_grace: Annotated[Duration, Meta(description="The age before which no memory is called unused.")] = Duration(
        3600
    )
    no_cpu: Annotated[_Share, Meta(description="The efficiency under which a job uses no CPU.")] = 0.02
    stalled: Annotated[_Share, Meta(description="The recent efficiency under which a job has stalled.")] = 0.05
    low_cpu: Annotated[_Share, Meta(description="The efficiency under which use is low.")] = 0.65
    over_request: Annotated[
        float, Meta(ge=1, le=1000, description="The efficiency over which a job uses more than it asked for.")
    ] = 1.2
    idle_gpu: Annotated[_Share, Meta(description="The use under which a GPU is idle.")] = 0.15
    unused_memory: Annotated[
        _Share, Meta(description="The share of its request under which a job's peak leaves memory unused.")
    ] = 0.7
    spare_memory: Annotated[Size, Meta(description="The unused memory that any job is forgiven.")] = Size(4 << 30)
    spare_memory_per_core: Annotated[
        Size, Meta(description="The same for each further core. Make it at least the site's default request.")
    ] = Size(2 << 30)
    memory_limit: Annotated[
        float, Meta(gt=0, le=1000, description="The share of its request at which a job's memory is about to run out.")
    ] = 0.95
    stranded_cores: Annotated[
        Size, Meta(description="A node with less memory than this to hand out strands all its free cores.")
    ] = Size(512 << 20)
    sick_node: Annotated[
        _Share,
        Meta(description="On a sick node, jobs reach less than this share of their users' efficiency elsewhere."),
    ] = 0.5
    sick_node_users: Annotated[int, Meta(ge=2, description="How many users' jobs it takes to call a node sick.")] = 3
    brief: Annotated[
        Duration, Meta(description="A job that ends within this time is part of a flood, or has failed at once.")
    ] = Duration(60)
    failing_node_jobs: Annotated[
        int, Meta(ge=2, le=1 << 30, description="How many jobs in a row must fail at once to call a node failing.")
    ] = 8
    failing_node_users: Annotated[int, Meta(ge=2, le=1 << 30, description="Of how many users those must be.")] = 3
    repeats: Annotated[
        int, Meta(ge=1, le=1 << 30, description="How many timeouts, memory kills or failures in a week are a habit.")
    ] = 3
    failed_jobs: Annotated[
        float, Meta(ge=0, le=1e15, description="The core-hours that a user's like jobs may lose to failures in a week.")
    ] = 10
    job_flood: Annotated[
        int, Meta(ge=1, le=1 << 30, description="How many brief jobs of one user in a week are a flood.")
    ] = 200
    long_time_limit: Annotated[
        float, Meta(ge=1, le=1e6, description="How many times the longest run a time limit must be to be too long.")
    ] = 5
    gpu_cost: Annotated[
        float, Meta(ge=0, le=100_000, description="How many cores a GPU is worth when findings are ranked.")
    ] = 16
    exempt_users: Annotated[
        tuple[str, ...], Meta(description="Users whose jobs are never named; `*` and `?` work as in a shell.")
    ] = ()
    exempt_groups: Annotated[tuple[str, ...], Meta(description="The same for groups.")] = ()
    exempt_partitions: Annotated[
        tuple[str, ...], Meta(description="The same for partitions and other queues, and for their nodes.")
    ] = ()
    off: Annotated[tuple[Kind, ...], Meta(description="Kinds of finding that are not reported.")] = ()
