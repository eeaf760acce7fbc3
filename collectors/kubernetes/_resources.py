"""What a pod asks for, as the scheduler counts it."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from msgspec import Struct, msgpack

from ._objects import Amounts, ContainerStatus, Pod, Resources, condition
from ._quantities import LARGEST, amount

MILLI = 1000
GPU_MODEL_LABELS = ("nvidia.com/gpu.product", "amd.com/gpu.product-name", "gpu.intel.com/product")

_MOST_GPUS = 2**31
_GPU = re.compile(r"[\w.-]+/gpu(?:\.shared)?|nvidia\.com/mig-.+|gpu\.intel\.com/(?:i915|xe)")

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
    whole: Share
    """What is set for the pod as a whole."""
    overhead: Counts
    requests: Counts
    """What it holds of a node."""
    limits: Counts
    """Of the containers that run side by side. One without a limit leaves them all without."""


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


def counts(amounts: Amounts) -> Counts:
    """The resources that the wall shows."""
    return Counter(
        {
            name: amount(quantity, MILLI if name == "cpu" else 1)
            for name, quantity in amounts.items()
            if name in ("cpu", "memory") or _GPU.fullmatch(name)
        }
    )


def gpus(of: Counts) -> dict[str, int]:
    """The GPUs among them, by the name of their resource."""
    return {name: of[name] for name in sorted(of) if name not in ("cpu", "memory")}


def gpu_count(of: Counts) -> int:
    """Of all sorts together."""
    return min(sum(gpus(of).values()), _MOST_GPUS)


def gpu_model(labels: Mapping[str, str], resource: str) -> str:
    """From the labels that the vendors' tools put on nodes. A slice of a device is a model of its own."""
    product = next((labels[label] for label in GPU_MODEL_LABELS if label in labels), "")
    return f"{product} {resource.partition('/')[2]}".strip() if "/mig-" in resource else product


def demand(pod: Pod) -> Demand:
    """Worked out once for all the pods that ask alike, as replicas do."""
    spec, statuses = pod.spec, pod.status.containers()
    roles = [(each, "sidecar" if each.restart_policy == "Always" else "init") for each in spec.init_containers]
    containers = []
    for each, role in roles + [(each, "main") for each in spec.containers]:
        status = (role != "init" and statuses.get(each.name)) or ContainerStatus(each.name)
        containers.append(_Container(each.name, role, each.resources, status.resources, status.allocated_resources))
    refused = "Infeasible" in (pod.status.resize, condition(pod.status.conditions, "PodResizePending").reason)
    return _demand(msgpack.encode(_Asks(containers, spec.resources, spec.overhead, refused)))


@lru_cache(maxsize=4096)
def _demand(encoded: bytes) -> Demand:
    """A plain init container runs alone, but for the sidecars before it. Sidecars stay beside the main containers."""
    asks = msgpack.decode(encoded, type=_Asks)
    shares = [_share(container, asks.resize_refused) for container in asks.containers]
    whole, overhead = Share("", "pod", counts(asks.whole.requests), counts(asks.whole.limits)), counts(asks.overhead)
    lasting: Counts = Counter()
    starting: Counts = Counter()
    for share in shares:
        if share.role == "init":
            starting |= lasting + share.requests
        else:
            lasting += share.requests
    requests = Counter({**(lasting | starting), **whole.requests}) + overhead
    each = [share.limits for share in shares if share.role != "init"]
    limits = {name: sum(of[name] for of in each) for name in ("cpu", "memory") if all(of[name] for of in each)}
    return Demand(shares, whole, overhead, _capped(requests), _capped(limits))


def _share(container: _Container, resize_refused: bool) -> Share:
    """While a container is resized it counts at the larger size, unless its node has refused the new one."""
    requests, limits = counts(container.wanted.requests), counts(container.wanted.limits)
    if container.granted:
        granted = counts(container.granted.requests) | counts(container.allocated)
        requests = granted if resize_refused else requests | granted
        limits = counts(container.granted.limits) or limits
    return Share(container.name, container.role, requests, limits)


def _capped(sums: Mapping[str, int]) -> Counts:
    return Counter({name: min(count, LARGEST) for name, count in sums.items()})
