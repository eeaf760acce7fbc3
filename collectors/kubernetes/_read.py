"""From documents to objects, however they were saved: lists, pages, single objects, or several of these in a row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec
from msgspec import Raw, Struct

from mosaic.collector import Document, json_body, json_values, later
from mosaic.errors import SourceError

from ._formats import SAVE_NODES, SAVE_PODS, misfit
from ._log import Log, failures, from_status
from ._objects import FINISHED, BatchJob, Node, NodeMetrics, Pod, PodMetrics, seconds

_Object = Node | Pod | BatchJob | NodeMetrics | PodMetrics
_DECODERS: dict[str, msgspec.json.Decoder[Any]] = {
    sort.__name__: msgspec.json.Decoder(sort) for sort in (Node, Pod, NodeMetrics, PodMetrics)
} | {"Job": msgspec.json.Decoder(BatchJob)}


class _Paging(Struct):
    token: str = msgspec.field(default="", name="continue")


class _Kind(Struct):
    kind: str = ""


class _Phase(Struct):
    phase: str = ""


class _Glance(Struct):
    kind: str = ""
    status: _Phase | None = None


class Page(Struct):
    """A list, or a part of one. Anything else that Kubernetes prints has no items."""

    kind: str = ""
    metadata: _Paging = msgspec.field(default_factory=_Paging)
    items: list[Raw] | None = None


@dataclass
class Objects:
    """All that the documents hold, by "namespace/name" or name, each in its latest version."""

    nodes: dict[str, Node] = field(default_factory=dict)
    pods: dict[str, Pod] = field(default_factory=dict)
    jobs: dict[str, BatchJob] = field(default_factory=dict)
    node_metrics: dict[str, NodeMetrics] = field(default_factory=dict)
    pod_metrics: dict[str, PodMetrics] = field(default_factory=dict)
    malformed: set[int] = field(default_factory=set)
    """Hashes, so that a record that is given twice counts once."""
    whole: set[str] = field(default_factory=set)
    """The kinds of which the last page was seen; "" for an empty list that does not say."""
    begun: set[str] = field(default_factory=set)
    """The kinds that came in pages, straight from the API."""
    failures: dict[str, str] = field(default_factory=dict)
    """Why an optional list is missing, by its API group."""

    def of_kind(self, kind: str) -> dict[str, Any]:
        """Return the objects of one kind."""
        every: dict[str, dict[str, Any]] = {
            "Node": self.nodes,
            "Pod": self.pods,
            "Job": self.jobs,
            "NodeMetrics": self.node_metrics,
            "PodMetrics": self.pod_metrics,
        }
        return every[kind]


def read(documents: Sequence[Document]) -> Objects:
    """Decode the documents. Raises SourceError unless they have whole lists of both nodes and pods."""
    objects, (logs, outputs) = Objects(), Log.split(documents)
    for document in outputs:
        if json_body(document) is None and document.data.strip():
            problem = misfit(document) or f"not JSON; save {SAVE_NODES} and {SAVE_PODS}"
            raise SourceError(f"{document.name}: {problem}")
        try:
            for raw in json_values(document, Raw):
                if (page := _page(raw)).kind == "Status":
                    logs.append(from_status(raw))
                else:
                    _take(page, raw, objects)
        except (ValueError, RecursionError):
            raise SourceError(f"{document.name} is damaged; save it again") from None
    objects.failures = failures(logs)
    _check_whole(objects)
    return objects


def finished_pods(documents: Sequence[Document]) -> Iterator[Pod | None]:
    """Yield each finished pod, also several of one name, and None for each that is malformed. Raises SourceError."""
    for document in documents:
        if document.data.strip() and (json_body(document) is None or b'"kind"' not in document.data):
            raise SourceError(f"{document.name}: {misfit(document) or f'lacks pods in JSON; save {SAVE_PODS}'}")
        try:
            for raw in json_values(document, Raw):
                page = _page(raw)
                for item in [raw] if page.kind == "Pod" else page.items or ():
                    yield from _if_finished(item, page.kind.removesuffix("List"))
        except (ValueError, RecursionError):
            raise SourceError(f"{document.name} is damaged; save it again") from None


def _if_finished(item: Raw, listed: str) -> Iterator[Pod | None]:
    try:
        glance = msgspec.json.decode(item, type=_Glance)
        if (listed or glance.kind) == "Pod" and glance.status and glance.status.phase in FINISHED:
            yield _DECODERS["Pod"].decode(item)
    except msgspec.DecodeError:
        if (listed or _kind(item)) == "Pod":
            yield None


def _page(value: Raw) -> Page:
    if memoryview(value)[0] == ord("["):
        return Page(items=msgspec.json.decode(value, type=list[Raw]))
    return msgspec.json.decode(value, type=Page)


def _take(page: Page, raw: Raw, objects: Objects) -> None:
    # The API names the kind of a list's items once, and kubectl names it on each.
    listed = page.kind.removesuffix("List")
    if page.kind in _DECODERS:
        _add(page.kind, raw, objects)
        objects.whole.add(page.kind)
    elif listed:
        objects.begun.add(listed)
        if not page.metadata.token:
            objects.whole.add(listed)
        for item in page.items or ():
            _add(listed, item, objects)
    elif page.items:
        for item in page.items:
            if kind := _kind(item):
                objects.whole.add(kind)
                _add(kind, item, objects)
            else:
                objects.malformed.add(hash(bytes(item)))
    elif page.kind:
        objects.whole.add("")


def _kind(item: Raw) -> str:
    try:
        return msgspec.json.decode(item, type=_Kind).kind
    except msgspec.DecodeError:
        return ""


def _add(kind: str, item: Raw, objects: Objects) -> None:
    if kind not in _DECODERS:
        return
    try:
        new = _DECODERS[kind].decode(item)
    except msgspec.DecodeError:
        objects.malformed.add(hash(bytes(item)))
        return
    known = objects.of_kind(kind)
    key = new.metadata.name if kind.startswith("Node") else f"{new.metadata.namespace}/{new.metadata.name}"
    known[key] = later(known[key], new, _recency, msgspec.json.encode) if key in known else new


def _recency(item: _Object) -> tuple[float, str]:
    measured = seconds(item.timestamp) if isinstance(item, NodeMetrics | PodMetrics) else None
    return measured or 0, item.metadata.resource_version.zfill(20)


def _check_whole(objects: Objects) -> None:
    for kind, noun, command in (("Node", "nodes", SAVE_NODES), ("Pod", "pods", SAVE_PODS)):
        if kind in objects.whole:
            continue
        if kind in objects.begun:
            raise SourceError(f"the list of {noun} lacks its last page; save {command} instead")
        if "" not in objects.whole or (kind == "Node" and objects.pods):
            raise SourceError(f"there is no list of {noun}; save {command} too")
