"""What a pod asks for, as the scheduler counts it."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct, msgpack

from ._devices import DeviceNames, device_sort
from ._objects import Amounts, ContainerStatus, Pod, Resources, condition
from ._quantities import LARGEST, amount

MILLI = 1000
MOST_GPUS = 2**31

Counts = Counter[str]
"""Millicores of "cpu", bytes of "memory", and devices of each sort of GPU. `+` adds them, and `|` takes the larger."""


class Share(NamedTuple):
    """One container's part in its pod."""

    name: str
    role: str
    requests: Counts
    limits: Counts


@dataclass(frozen=True, eq=False)
class Demand:
    """What a pod asks for. Pods that ask alike share one, so none of it may be changed."""

    shares: list[Share]
    """In the order in which they start."""
    lasting: list[Share]
    """Those that run side by side: all but the init containers."""
    written: list[Share]
    """As the spec has them, which differs from `shares` during a resize."""
    whole: Share
    """What is set for the pod as a whole."""
    overhead: Counts
    requests: Counts
    """What it holds of a node."""
    limits: Counts
    """Of the containers that run side by side. One without a limit leaves them all without."""
    memory_limit: int
    """The pod's own or the sum of its containers', whichever is less; 0 if it has neither."""
    own_cpu: int
    """Its request without the overhead, which the site adds."""
    gpus: dict[str, int]
    accelerator: bool
    """It asks for an accelerator, or a part of one, that is not counted as a GPU."""


class _Container(Struct):
    name: str
    role: str
    wanted: Resources
    granted: Resources | None
    allocated: Amounts


class _Asks(Struct):
    containers: list[_Container]
    whole: Resources
    overhead: Amounts
    resize_refused: bool


def counts(amounts: Amounts, names: DeviceNames) -> Counts:
    """Return the amounts of the resources that the wall shows. Callers share the result, and may not change it."""
    return _counts(tuple(amounts.items()), names)


@lru_cache(maxsize=4096)
def _counts(amounts: tuple[tuple[str, str], ...], names: DeviceNames) -> Counts:
    return Counter(
        {
            name: amount(quantity, MILLI if name == "cpu" else 1)
            for name, quantity in amounts
            if name in ("cpu", "memory") or device_sort(name, names) == "gpu"
        }
    )


def gpus(of: Counts) -> dict[str, int]:
    """The GPUs among them, by the name of their resource."""
    return {name: of[name] for name in sorted(of) if name not in ("cpu", "memory")}


def gpu_count(of: Counts) -> int:
    """Of all sorts together."""
    return min(sum(gpus(of).values()), MOST_GPUS)


def demand(pod: Pod, names: DeviceNames) -> Demand:
    """Worked out once for all the pods that ask alike, as replicas do."""
    spec, statuses = pod.spec, pod.status.containers()
    roles = [(each, "sidecar" if each.restart_policy == "Always" else "init") for each in spec.init_containers]
    containers = []
    for each, role in roles + [(each, "main") for each in spec.containers]:
        status = (role != "init" and statuses.get(each.name)) or ContainerStatus(each.name)
        containers.append(_Container(each.name, role, each.resources, status.resources, status.allocated_resources))
    refused = "Infeasible" in (pod.status.resize, condition(pod.status.conditions, "PodResizePending").reason)
    return _demand(msgpack.encode(_Asks(containers, spec.resources, spec.overhead, refused)), names)


@lru_cache(maxsize=4096)
def _demand(encoded: bytes, names: DeviceNames) -> Demand:
    """A plain init container runs alone, but for the sidecars before it. Sidecars stay beside the main containers."""
    asks = msgpack.decode(encoded, type=_Asks)
    written = [_written(container, names) for container in asks.containers]
    shares = [_granted(*pair, asks.resize_refused, names) for pair in zip(written, asks.containers, strict=True)]
    lasting = [share for share in shares if share.role != "init"]
    together: Counts = Counter()
    starting: Counts = Counter()
    for share in shares:
        if share.role == "init":
            starting |= together + share.requests
        else:
            together += share.requests
    whole = Share("", "pod", counts(asks.whole.requests, names), counts(asks.whole.limits, names))
    overhead = counts(asks.overhead, names)
    requests = _capped(Counter({**whole.limits, **(together | starting), **whole.requests}) + overhead)
    each = [share.limits for share in lasting]
    limits = _capped({key: sum(of[key] for of in each) for key in ("cpu", "memory") if all(of[key] for of in each)})
    memory_limit = min(filter(None, (whole.limits["memory"], limits["memory"])), default=0)
    accelerator = any(
        device_sort(name, names) == "accelerator" and amount(quantity)
        for container in asks.containers
        for name, quantity in (container.wanted.limits | container.wanted.requests).items()
    )
    own_cpu = requests["cpu"] - overhead["cpu"]
    return Demand(
        shares, lasting, written, whole, overhead, requests, limits, memory_limit, own_cpu, gpus(requests), accelerator
    )


def _written(container: _Container, names: DeviceNames) -> Share:
    """A limit stands in for a missing request. The API server fills that in for a pod, but not for a Job's template."""
    wanted = container.wanted
    requests = counts(wanted.limits | wanted.requests, names)
    return Share(container.name, container.role, requests, counts(wanted.limits, names))


def _granted(written: Share, container: _Container, resize_refused: bool, names: DeviceNames) -> Share:
    """While a container is resized it counts at the larger size, unless its node has refused the new one."""
    if not container.granted:
        return written
    granted = counts(container.granted.requests, names) | counts(container.allocated, names)
    requests = granted if resize_refused else written.requests | granted
    return Share(written.name, written.role, requests, counts(container.granted.limits, names) or written.limits)


def _capped(sums: Mapping[str, int]) -> Counts:
    return Counter({name: min(count, LARGEST) for name, count in sums.items()})
