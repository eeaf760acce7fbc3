"""Which of a cluster's extended resources are GPUs, and how many devices they stand for."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Literal, NamedTuple

from mosaic import limits

from ._objects import Node
from ._quantities import amount

GPU_MODEL_LABELS = ("nvidia.com/gpu.product", "amd.com/gpu.product-name", "gpu.intel.com/product")
COUNT_LABEL = re.compile(r"nvidia\.com/[\w.-]+\.(?:count|replicas)")
BY_MEMORY = "aliyun.com/gpu-mem"
"""A GPU that is handed out by its memory."""

_CARDS_BY_MEMORY = "aliyun.com/gpu-count"
# NVIDIA's domain also names network adapters and switches.
_NO_ACCELERATOR = re.compile(
    r"nvidia\.com/(?:.*(?:mlnx|mellanox|connectx|sriov|rdma|roce|infiniband|hostdev|net|nic|switch|imex|rail)"
    r"|.*[_-][psv]f(?![a-z])|ib|bf|cx\d|priority)",
    re.IGNORECASE,
)
_PART_OF_GPU = re.compile(r"nvidia\.com/.*(?:mem|cores)")
_GPU = re.compile(
    r"[\w.-]+/v?gpu(?:\.shared)?|nvidia\.com/.+|amd\.com/mi\d.*|gpu\.intel\.com/(?:i915|xe)|volcano\.sh/v?gpu-number"
)
_ACCELERATOR = re.compile(r"gpu|cuda|fpga|xilinx|neuron|gaudi|ascend|\b(?:tpu|npu|ipu|mlu|dcu)", re.IGNORECASE)


class DeviceNames(NamedTuple):
    """A site's corrections to the built-in names of GPUs, as shell patterns."""

    gpus: tuple[str, ...] = ()
    not_gpus: tuple[str, ...] = ()


class GpuPool(NamedTuple):
    """A node's GPUs of one resource."""

    units: int
    """What the resource counts: cards, slices or amounts of memory."""
    drawn: int
    cards: int | None
    """None unless it is known that pods share them."""

    def drawn_for(self, units: int) -> int:
        """Return how many of the drawn GPUs so many units fill or begin."""
        return -(-units * self.drawn // self.units)


@lru_cache(maxsize=1024)
def device_sort(resource: str, names: DeviceNames) -> Literal["gpu", "accelerator", ""]:
    """Tell a GPU that can be counted from any other accelerator or part of one, and both from the rest."""
    if "/" not in resource or any(fnmatchcase(resource, pattern) for pattern in names.not_gpus):
        return ""
    if resource == BY_MEMORY or any(fnmatchcase(resource, pattern) for pattern in names.gpus):
        return "gpu"
    if _NO_ACCELERATOR.match(resource):
        return ""
    if _PART_OF_GPU.match(resource):
        return "accelerator"
    return "gpu" if _GPU.fullmatch(resource) else "accelerator" if _ACCELERATOR.search(resource) else ""


def gpu_pools(node: Node, installed: Mapping[str, int]) -> dict[str, GpuPool]:
    """Decide how a node's GPUs are drawn: one for each unit, or by the card where the units are too many or bytes."""
    pools, too_many = {}, sum(installed.values()) > limits.NODE_GPUS
    for resource, units in installed.items():
        if units:
            cards, most = _cards(node, resource, units), limits.NODE_GPUS // len(installed)
            by_card = resource == BY_MEMORY or (too_many and units > most)
            pools[resource] = GpuPool(units, min(cards or 1, most) if by_card else units, cards)
    return pools


def gpu_model(labels: Mapping[str, str], resource: str) -> str:
    """Name a GPU from the labels that the vendors' tools put on nodes. A slice of a device is a model of its own."""
    product = next((labels[label] for label in GPU_MODEL_LABELS if label in labels), "")
    return f"{product} {resource.partition('/')[2]}".strip() if "/mig-" in resource else product


def _cards(node: Node, resource: str, units: int) -> int | None:
    if resource == BY_MEMORY:
        return min(amount(node.status.capacity.get(_CARDS_BY_MEMORY, "0")), units) or None
    labels = node.metadata.labels
    for stem in (resource.removesuffix(".shared"), *(() if "/mig-" in resource else ("nvidia.com/gpu",))):
        replicas, count = (_number(labels.get(f"{stem}.{key}", "")) for key in ("replicas", "count"))
        if replicas > 1:
            return max(units // replicas, 1)
        if 0 < count < units:
            return count
    return None


def _number(label: str) -> int:
    return int(label) if label.isdecimal() else 0
