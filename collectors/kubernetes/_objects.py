"""The allow-list: the fields of Kubernetes' objects that are decoded at all.

Labels, volumes and messages are only looked into, and never copied whole.
"""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Raw, Struct

from ._quantities import QUANTITY

Amounts = dict[str, Annotated[str, Meta(pattern=QUANTITY.pattern)]]
Moment = Annotated[datetime, Meta(tz=True)] | None
_Name = Annotated[str, Meta(max_length=1024)]
_Int32 = Annotated[int, Meta(ge=-(2**31), lt=2**32)]
_Count = Annotated[int, Meta(ge=0, lt=2**32)]
_LAST_MOMENT = 1e11

FINISHED = ("Succeeded", "Failed")


class _Part(Struct, frozen=True, rename="camel", omit_defaults=True, gc=False):
    pass


class Owner(_Part, frozen=True):
    kind: _Name
    name: _Name
    controller: bool = False


class Metadata(_Part, frozen=True):
    name: Annotated[str, Meta(min_length=1, max_length=1024)]
    namespace: _Name = ""
    resource_version: _Name = ""
    creation_timestamp: Moment = None
    deletion_timestamp: Moment = None
    deletion_grace_period_seconds: Annotated[int, Meta(ge=-(2**62), lt=2**62)] = 0
    labels: dict[str, _Name] = {}
    owner_references: tuple[Owner, ...] = ()


class Condition(_Part, frozen=True):
    type: _Name
    status: _Name = "Unknown"
    reason: str = ""
    message: str = ""
    last_heartbeat_time: Moment = None
    last_transition_time: Moment = None


class Taint(_Part, frozen=True):
    key: _Name
    effect: _Name = ""
    time_added: Moment = None


class NodeSpec(_Part, frozen=True):
    unschedulable: bool = False
    taints: tuple[Taint, ...] = ()


class NodeStatus(_Part, frozen=True):
    capacity: Amounts = {}
    allocatable: Amounts = {}
    conditions: tuple[Condition, ...] = ()


class Node(_Part, frozen=True):
    metadata: Metadata
    status: NodeStatus
    spec: NodeSpec = NodeSpec()


class Resources(_Part, frozen=True):
    requests: Amounts = {}
    limits: Amounts = {}


class Mount(_Part, frozen=True):
    name: str
    mount_path: str
    read_only: bool = False


class Container(_Part, frozen=True):
    name: _Name
    resources: Resources = Resources()
    restart_policy: _Name = ""
    volume_mounts: tuple[Mount, ...] = ()


class PodSpec(_Part, frozen=True):
    containers: tuple[Container, ...]
    init_containers: tuple[Container, ...] = ()
    resources: Resources = Resources()
    overhead: Amounts = {}
    node_name: _Name = ""
    node_selector: dict[str, _Name] = {}
    scheduling_gates: tuple[Raw, ...] = ()
    resource_claims: tuple[Raw, ...] = ()
    volumes: tuple[dict[str, Raw], ...] = ()
    priority: _Int32 = 0
    priority_class_name: _Name = ""
    scheduler_name: _Name = ""
    restart_policy: _Name = ""
    active_deadline_seconds: _Count | None = None


class Stage(_Part, frozen=True):
    reason: str = ""
    exit_code: _Int32 | None = None
    finished_at: Moment = None


class ContainerState(_Part, frozen=True):
    running: Stage | None = None
    waiting: Stage | None = None
    terminated: Stage | None = None


class ContainerStatus(_Part, frozen=True):
    name: _Name
    state: ContainerState = ContainerState()
    last_state: ContainerState = ContainerState()
    restart_count: _Count = 0
    resources: Resources | None = None
    allocated_resources: Amounts = {}


class PodStatus(_Part, frozen=True):
    phase: _Name = "Pending"
    reason: str = ""
    message: str = ""
    qos_class: _Name = ""
    resize: _Name = ""
    start_time: Moment = None
    conditions: tuple[Condition, ...] = ()
    container_statuses: tuple[ContainerStatus, ...] = ()
    init_container_statuses: tuple[ContainerStatus, ...] = ()

    def containers(self) -> dict[str, ContainerStatus]:
        """Of init containers too, by name."""
        return {status.name: status for status in self.init_container_statuses + self.container_statuses}


class Pod(_Part, frozen=True):
    metadata: Metadata
    spec: PodSpec
    status: PodStatus = PodStatus()


class TemplateMetadata(_Part, frozen=True):
    labels: dict[str, _Name] = {}


class Template(_Part, frozen=True):
    metadata: TemplateMetadata = TemplateMetadata()
    spec: PodSpec = PodSpec(())


class BatchJobSpec(_Part, frozen=True):
    suspend: bool = False
    parallelism: _Count = 1
    completions: _Count | None = None
    template: Template = Template()


class BatchJobStatus(_Part, frozen=True):
    succeeded: _Count = 0
    conditions: tuple[Condition, ...] = ()


class BatchJob(_Part, frozen=True):
    metadata: Metadata
    spec: BatchJobSpec
    status: BatchJobStatus = BatchJobStatus()


class ContainerMetrics(_Part, frozen=True):
    name: _Name
    usage: Amounts


class PodMetrics(_Part, frozen=True):
    metadata: Metadata
    timestamp: Moment = None
    containers: tuple[ContainerMetrics, ...] | None = None


class NodeMetrics(_Part, frozen=True):
    metadata: Metadata
    usage: Amounts
    timestamp: Moment = None


def condition(conditions: tuple[Condition, ...], name: str) -> Condition:
    """The condition of that type; its status is Unknown if there is none."""
    return next((each for each in conditions if each.type == name), Condition(name))


def seconds(moment: datetime | None) -> float | None:
    """Since the epoch. Go writes a time that was never set as the year 1."""
    return since if moment and 0 <= (since := moment.timestamp()) < _LAST_MOMENT else None
