"""A pod's requests and limits as a `Request`, from which advice is worded."""

from collections.abc import Iterator
from typing import Literal

from mosaic.model import Ask, Request

from ._resources import MILLI, Demand, Share, gpus

POD, OVERHEAD = "pod", "overhead"
"""The roles of what is not asked for by a container."""
KILLED = "ran out"
"""The role that marks, in a finished pod with several containers, each that ran out of memory."""

_MOST = 1e15
_Resource = Literal["cores", "memory"]
_RESOURCES: tuple[tuple[_Resource, str, int], ...] = (("cores", "cpu", MILLI), ("memory", "memory", 1))


def to_request(demand: Demand, copies: int = 1) -> Request:
    """Describe the spec of so many pods. Overhead is set by the site, so it is left out of the totals."""
    own_memory = demand.requests["memory"] - demand.overhead["memory"]
    return Request(
        tuple(_asks(demand, copies)),
        cores=min(copies * demand.own_cpu / MILLI, _MOST),
        memory=min(copies * own_memory, int(_MOST)) or None,
    )


def _asks(demand: Demand, copies: int) -> Iterator[Ask]:
    for share in demand.written:
        role = "" if share.role == "main" else share.role
        for resource, key, scale in _RESOURCES:
            request, limit = _amounts(share, key, scale)
            yield Ask(resource, request, "container", copies, f"resources.requests.{key}", share.name, limit, role)
        for key, count in gpus(share.requests).items():
            yield Ask("gpus", min(count, _MOST), "container", copies, f"resources.limits.{key}", share.name, None, role)
    for resource, key, scale in _RESOURCES:
        request, limit = _amounts(demand.whole, key, scale)
        if request or limit:
            yield Ask(resource, request, "job", copies, f"spec.resources.requests.{key}", "", limit, POD)
        if overhead := demand.overhead[key]:
            yield Ask(resource, min(overhead / scale, _MOST), "job", copies, f"spec.overhead.{key}", role=OVERHEAD)


def _amounts(share: Share, key: str, scale: int) -> tuple[float, float | None]:
    return min(share.requests[key] / scale, _MOST), min(share.limits[key] / scale, _MOST) or None
