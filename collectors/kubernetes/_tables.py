"""The tables of a pod's page."""

from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

import msgspec

from mosaic.model import Table
from mosaic.units import format_number, format_size

from ._objects import ContainerState, ContainerStatus, Pod, PodSpec
from ._reasons import word
from ._resources import MILLI, Counts, Demand, Share, gpu_count

Row = tuple[str, ...]

TOKEN_VOLUME = "kube-api-access-"
"""Kubernetes mounts one in every pod."""

_ALWAYS_READ_ONLY = ("secret", "configMap", "downwardAPI", "projected", "image")
_LONGEST_PATH = 300


def tables(pod: Pod, demand: Demand) -> tuple[Table, ...]:
    """Those that have rows."""
    statuses = pod.status.containers()
    every = (
        Table("Conditions", ("Condition", "Status", "Reason", "Since"), tuple(_conditions(pod))),
        Table(
            "Containers",
            ("Container", "Role", "State", "Reason", "Restarts", "Last end"),
            tuple(_container(share, statuses.get(share.name)) for share in demand.shares),
        ),
        _resources(demand),
        Table("Mounts", ("Container", "Path", "Volume type", "Access"), tuple(_mounts(pod))),
    )
    return tuple(table for table in every if table.rows)


def volume_types(spec: PodSpec) -> dict[str, str]:
    """By the volume's name. A volume has one key besides that, which is its type."""
    types = {}
    for volume in spec.volumes:
        name = bytes(volume.get("name", b"")).strip(b'"').decode()
        types[name] = next((word(key) for key in volume if key != "name"), "")
    return types


def _conditions(pod: Pod) -> Iterator[Row]:
    for each in pod.status.conditions:
        since = msgspec.to_builtins(each.last_transition_time) or ""
        yield each.type, each.status, word(each.reason), since


def _container(share: Share, status: ContainerStatus | None) -> Row:
    if status is None:
        return share.name, share.role, "not started", "", "", ""
    return share.name, share.role, *_state(status.state), str(status.restart_count), _state(status.last_state)[1]


def _state(state: ContainerState) -> tuple[str, str]:
    if ended := state.terminated:
        code = "" if ended.exit_code is None else f"exit code {ended.exit_code}"
        return "terminated", ", ".join(filter(None, (word(ended.reason), code)))
    if state.waiting:
        return "waiting", word(state.waiting.reason)
    return "running" if state.running else "unknown", ""


@lru_cache(maxsize=4096)
def _resources(demand: Demand) -> Table:
    rows = [
        _amounts(share.name if share.role == "main" else f"{share.name} ({share.role})", share.requests, share.limits)
        for share in demand.shares
    ]
    lasting = [share.requests for share in demand.lasting]
    label = "Sum" if len(lasting) == len(demand.shares) else "Sum, without init containers"
    rows.append(_amounts(label, sum(lasting, Counter()), demand.limits))
    if demand.whole.requests or demand.whole.limits:
        rows.append(_amounts("Set for the whole pod", demand.whole.requests, demand.whole.limits))
    if demand.overhead:
        rows.append(_amounts("Overhead", demand.overhead, None))
    rows.append(_amounts("As the scheduler counts it", demand.requests, None))
    columns = ("Container", "CPU request", "CPU limit", "Memory request", "Memory limit", "GPUs")
    return Table("Requests and limits", columns, tuple(rows))


def _amounts(label: str, requests: Counts, limits: Counts | None) -> Row:
    cpu_limit, memory_limit = ("", "") if limits is None else _cpu_and_memory(limits)
    cpu, memory = _cpu_and_memory(requests)
    return label, cpu, cpu_limit, memory, memory_limit, str(gpu_count(requests))


def _cpu_and_memory(of: Counts) -> tuple[str, str]:
    cpu, memory = of["cpu"], of["memory"]
    return format_number(cpu / MILLI) if cpu else "none", format_size(memory) if memory else "none"


def _mounts(pod: Pod) -> Iterator[Row]:
    types = volume_types(pod.spec)
    for container in pod.spec.init_containers + pod.spec.containers:
        for mount in container.volume_mounts:
            if not mount.name.startswith(TOKEN_VOLUME):
                sort = types.get(mount.name, "")
                access = "read-only" if mount.read_only or sort in _ALWAYS_READ_ONLY else "read-write"
                yield container.name, mount.mount_path[:_LONGEST_PATH], sort, access
