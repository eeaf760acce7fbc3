"""What a pod asks for, as the scheduler counts it."""

import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from .objects import Amounts, Container, ContainerStatus, Pod, condition
from .quantities import LARGEST, amount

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


class Demand(NamedTuple):
    """A pod's containers, in the order in which they start, and what it holds of a node."""

    shares: list[Share]
    requests: Counts

    def lasting(self) -> list[Share]:
        """The containers that run side by side once it has started."""
        return [share for share in self.shares if share.role != "init"]

    def limits(self) -> Counts:
        """Their limits together. One container without a limit leaves them all without."""
        each = [share.limits for share in self.lasting()]
        limited = (name for name in ("cpu", "memory") if all(limits[name] for limits in each))
        return Counter({name: min(sum(limits[name] for limits in each), LARGEST) for name in limited})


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
    """A plain init container runs alone, but for the sidecars before it. Sidecars stay beside the main containers."""
    spec, statuses = pod.spec, pod.status.containers()
    refused = "Infeasible" in (pod.status.resize, condition(pod.status.conditions, "PodResizePending").reason)
    roles = [(each, "sidecar" if each.restart_policy == "Always" else "init") for each in spec.init_containers]
    roles += [(each, "main") for each in spec.containers]
    shares = [_share(each, role, None if role == "init" else statuses.get(each.name), refused) for each, role in roles]
    lasting: Counts = Counter()
    starting: Counts = Counter()
    for share in shares:
        if share.role == "init":
            starting |= lasting + share.requests
        else:
            lasting += share.requests
    total = Counter({**(lasting | starting), **counts(spec.resources.requests)}) + counts(spec.overhead)
    return Demand(shares, Counter({name: min(count, LARGEST) for name, count in total.items()}))


def _share(container: Container, role: str, status: ContainerStatus | None, refused: bool) -> Share:
    """While a container is resized it counts at the larger size, unless its node has refused the new one."""
    requests, limits = counts(container.resources.requests), counts(container.resources.limits)
    if status and status.resources:
        granted = counts(status.resources.requests) | counts(status.allocated_resources)
        requests = granted if refused else requests | granted
        limits = counts(status.resources.limits) or limits
    return Share(container.name, role, requests, limits)
