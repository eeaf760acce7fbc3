"""The parts of Slurm's JSON that mosaic reads, loose enough for every version from 21.08 on."""

from functools import lru_cache
from typing import Annotated

from msgspec import Meta, Raw, Struct

from ._values import NO_VALUE

NO_SMALL_VALUE = 0xFFFE


class _Shape(Struct, frozen=True, gc=False, omit_defaults=True):
    pass


class Wrapped(_Shape, frozen=True):
    set: bool = True
    infinite: bool = False
    number: int | float = 0


Number = int | float | Wrapped | None
Words = str | list[str] | None


@lru_cache(1 << 12)
def number(value: Number) -> int | None:
    """A number in either form; None if it is unset, infinite or one of the sentinels for those."""
    if isinstance(value, Wrapped):
        value = value.number if value.set and not value.infinite else None
    return int(value) if value is not None and 0 <= value < NO_VALUE else None


def words(value: Words, separator: str = ",") -> list[str]:
    """A list, which older versions write as one string."""
    return [each for each in (value.split(separator) if isinstance(value, str) else value or ()) if each]


class Error(_Shape, frozen=True):
    description: str | None = None
    error: str | None = None


class Release(_Shape, frozen=True):
    cluster: str | None = None
    release: str | None = None


class About(_Shape, frozen=True):
    slurm: Release | None = None


class Reply(_Shape, frozen=True):
    """Each record stays raw at first, so that a malformed one spoils no other."""

    nodes: list[Raw] | None = None
    jobs: list[Raw] | None = None
    partitions: list[Raw] | None = None
    reservations: list[Raw] | None = None
    last_update: Number = None
    meta: About | None = None
    errors: list[Error] | None = None


class Node(_Shape, frozen=True):
    name: str
    cpus: int | Wrapped
    state: Words
    state_flags: Words = None
    hostname: str | None = None
    address: str | None = None
    reason: str | None = None
    reason_set_by_user: str | None = None
    reason_changed_at: Number = None
    partitions: Words = None
    alloc_cpus: Number = None
    effective_cpus: Number = None
    specialized_cpus: str | None = None
    specialized_cores: Number = None
    specialized_memory: Number = None
    sockets: Number = None
    cores: Number = None
    threads: Number = None
    cpu_load: Number = None
    real_memory: Number = None
    alloc_memory: Number = None
    free_mem: Number = None
    free_memory: Number = None
    gres: str | None = None
    gres_used: str | None = None
    tres_used: str | None = None
    owner: str | None = None
    version: str | None = None
    slurmd_version: str | None = None
    features: Words = None


class Core(_Shape, frozen=True):
    index: int
    status: Words


class Socket(_Shape, frozen=True):
    index: int
    cores: list[Core]


class OldSocket(_Shape, frozen=True):
    cores: dict[str, str]


class Amounts(_Shape, frozen=True):
    count: Number = None
    allocated: Number = None


class Held(_Shape, frozen=True):
    """A job's share of one node."""

    name: str = ""
    nodename: str = ""
    sockets: Raw = Raw()
    cpus: int | Amounts | None = None
    memory: int | Amounts | None = None
    memory_allocated: Number = None


class Allocation(_Shape, frozen=True):
    allocation: list[Held] | None = None


class Resources(_Shape, frozen=True):
    nodes: str | Allocation | None = None
    allocated_nodes: list[Held] | dict[str, Held] | None = None


class StepId(_Shape, frozen=True):
    sluid: str | None = None


class Job(_Shape, frozen=True):
    job_id: Annotated[int, Meta(ge=0, lt=1 << 32)]
    job_state: Words
    step_id: StepId | None = None
    array_job_id: Number = None
    array_task_id: Number = None
    array_task_string: str | None = None
    het_job_id: Number = None
    het_job_offset: Number = None
    name: str | None = None
    user_name: str | None = None
    user_id: Number = None
    account: str | None = None
    partition: str | None = None
    qos: str | None = None
    priority: Number = None
    state_reason: str | None = None
    state_description: str | None = None
    dependency: str | None = None
    features: str | None = None
    resv_name: str | None = None
    batch_flag: bool | None = None
    batch_host: str | None = None
    restart_cnt: Number = None
    submit_time: Number = None
    start_time: Number = None
    suspend_time: Number = None
    pre_sus_time: Number = None
    time_limit: Number = None
    cpus: Number = None
    tasks: Number = None
    node_count: Number = None
    max_nodes: Number = None
    nodes: str | None = None
    tres_req_str: str | None = None
    tres_alloc_str: str | None = None
    tres_per_node: str | None = None
    tres_per_job: str | None = None
    tres_per_task: str | None = None
    tres_per_socket: str | None = None
    cpus_per_tres: str | None = None
    memory_per_tres: str | None = None
    memory_per_cpu: Number = None
    cpus_per_task: Number = None
    minimum_cpus_per_node: Number = None
    tasks_per_node: Number = None
    tasks_per_tres: Number = None
    threads_per_core: Number = None
    shared: Words = None
    exclusive: Words | bool = None
    resize_time: Number = None
    gres_detail: list[str] | None = None
    job_resources: Resources | None = None
    required_nodes: Words = None
    excluded_nodes: Words = None
    scheduled_nodes: str | None = None
    eligible_time: Number = None
    time_minimum: Number = None
    memory_per_node: Number = None
    nice: Number = None
    licenses: str | None = None
    burst_buffer: str | None = None
    contiguous: bool | None = None
    minimum_tmp_disk_per_node: Number = None
    required_switches: Number = None
    sockets_per_node: Number = None
    cores_per_socket: Number = None
    tasks_per_socket: Number = None
    tasks_per_core: Number = None
    core_spec: Number = None


class PartitionState(_Shape, frozen=True):
    state: Words = None
    exclusive: Words = None


class Oversubscribe(_Shape, frozen=True):
    jobs: Number = None
    flags: Words = None


class Maximums(_Shape, frozen=True):
    shares: Number = None
    partition_memory_per_cpu: Number = None
    partition_memory_per_node: Number = None
    cpus_per_node: Number = None
    nodes: Number = None
    time: Number = None
    oversubscribe: Oversubscribe | None = None


class Defaults(_Shape, frozen=True):
    partition_memory_per_cpu: Number = None
    partition_memory_per_node: Number = None
    time: Number = None


class Minimums(_Shape, frozen=True):
    nodes: Number = None


class Priority(_Shape, frozen=True):
    tier: Number = None


class Access(_Shape, frozen=True):
    allowed: str | None = None
    deny: str | None = None


class Partition(_Shape, frozen=True):
    name: str
    state: Words = None
    partition: PartitionState | None = None
    maximums: Maximums | None = None
    flags: Words = None
    defaults: Defaults | None = None
    minimums: Minimums | None = None
    priority: Priority | None = None
    accounts: Access | None = None
    groups: Access | None = None
    # Before 23.02:
    max_time_limit: Number = None
    default_time_limit: Number = None
    priority_tier: Number = None


class ReservedCores(_Shape, frozen=True):
    node: str
    core: str


class Reservation(_Shape, frozen=True):
    name: str
    node_list: str | None = None
    flags: Words = None
    start_time: Number = None
    end_time: Number = None
    core_count: Number = None
    core_specializations: list[ReservedCores] | dict[str, Raw] | None = None
