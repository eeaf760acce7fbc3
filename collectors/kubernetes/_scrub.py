"""Output that is safe to attach to a bug report: the allow-listed fields, written back as the API's lists."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import msgspec

from mosaic.collector import Document, Rename

from ._fetch import metrics_status
from ._formats import METRICS_GROUP
from ._nodes import AUTOSCALER_LABELS, BUILT_IN_TAINT, CONTROL_PLANE
from ._objects import Node, NodeMetrics, Pod, PodMetrics
from ._read import read
from ._reasons import known_part, word
from ._resources import GPU_MODEL_LABELS
from ._settings import KubernetesSource
from ._tables import TOKEN_VOLUME, volume_types

_Json = dict[str, Any]


def scrub(documents: Sequence[Document], settings: KubernetesSource, rename: Rename | None) -> list[Document]:
    """One document for each kind. They give the same snapshot, but for the names."""
    objects, cleaner = read(documents), _Cleaner(settings, rename or (lambda what, name: name))
    kinds: dict[str, tuple[str, str, Callable[[Any], _Json]]] = {
        "Node": ("nodes.json", "v1", cleaner.node),
        "Pod": ("pods.json", "v1", cleaner.pod),
        "NodeMetrics": ("node-metrics.json", f"{METRICS_GROUP}/v1beta1", cleaner.node_metrics),
        "PodMetrics": ("pod-metrics.json", f"{METRICS_GROUP}/v1beta1", cleaner.pod_metrics),
    }
    scrubbed = [metrics_status(word(objects.metrics_failure))] if objects.metrics_failure else []
    for kind, (name, version, clean) in kinds.items():
        if version == "v1" or kind in objects.whole:
            items = [clean(item) for _, item in sorted(objects.of_kind(kind).items())]
            body = msgspec.json.encode({"kind": f"{kind}List", "apiVersion": version, "items": items})
            scrubbed.append(Document(name, msgspec.json.format(body, indent=1) + b"\n"))
    return scrubbed


class _Cleaner:
    def __init__(self, settings: KubernetesSource, rename: Rename) -> None:
        self._rename = rename
        # For each label that is kept, what its value names; "" if that is only a make of hardware.
        self._hardware = dict.fromkeys(GPU_MODEL_LABELS, "")
        self._node_labels = dict.fromkeys((*AUTOSCALER_LABELS, settings.partition_label), "label") | self._hardware
        self._pod_labels = dict.fromkeys(settings.attributes, "label") | {settings.user_label: "user"}

    def node(self, node: Node) -> _Json:
        item = self._item(node, "host", self._node_labels)
        for taint in item.get("spec", {}).get("taints", ()):
            if taint["key"] != CONTROL_PLANE and not taint["key"].startswith(BUILT_IN_TAINT):
                self._alias(taint, "key", "label")
        return item

    def node_metrics(self, metrics: NodeMetrics) -> _Json:
        return self._item(metrics, "host", {})

    def pod_metrics(self, metrics: PodMetrics) -> _Json:
        item = self._item(metrics, "job", {})
        for container in item.get("containers") or ():
            self._alias(container, "name", "label")
        return item

    def pod(self, pod: Pod) -> _Json:
        item = self._item(pod, "job", self._pod_labels)
        spec, status, types = item["spec"], item.get("status", {}), volume_types(pod)
        volumes = {name: f"volume-{number}" for number, name in enumerate(types)}
        spec["volumes"] = [{"name": volumes[name], sort: {}} for name, sort in types.items()]
        spec["schedulingGates"] = [{} for _ in pod.spec.scheduling_gates]
        spec["nodeSelector"] = self._labels(pod.spec.node_selector, self._hardware)
        self._alias(spec, "nodeName", "host")
        self._alias(spec, "priorityClassName", "label")
        for container in (*spec.get("initContainers", ()), *spec["containers"]):
            self._container(container, volumes)
        for each in (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())):
            self._alias(each, "name", "label")
            for stage in (*each.get("state", {}).values(), *each.get("lastState", {}).values()):
                stage["reason"] = word(stage.get("reason", ""))
        return item

    def _container(self, container: _Json, volumes: Mapping[str, str]) -> None:
        self._alias(container, "name", "label")
        mounts = [mount for mount in container.get("volumeMounts", ()) if not mount["name"].startswith(TOKEN_VOLUME)]
        container["volumeMounts"] = mounts
        for mount in mounts:
            mount["name"] = volumes.get(mount["name"], "")
            self._alias(mount, "mountPath", "label")

    def _item(self, source: Node | Pod | NodeMetrics | PodMetrics, what: str, labels: Mapping[str, str]) -> _Json:
        item: _Json = msgspec.json.decode(msgspec.json.encode(source))
        metadata = item["metadata"]
        metadata["labels"] = self._labels(source.metadata.labels, labels)
        self._alias(metadata, "name", what)
        self._alias(metadata, "namespace", "group")
        for owner in metadata.get("ownerReferences", ()):
            self._alias(owner, "name", "host" if owner["kind"] == "Node" else "job")
        for each in item.get("status", {}).get("conditions", ()):
            each["reason"] = word(each.get("reason", ""))
            each["message"] = known_part(each.get("message", "")) if each["type"] == "PodScheduled" else ""
            if "/" in each["type"]:
                self._alias(each, "type", "label")
        return item

    def _labels(self, labels: Mapping[str, str], kept: Mapping[str, str]) -> dict[str, str]:
        found = ((key, labels[key], what) for key, what in kept.items() if key in labels)
        return {key: self._rename(what, value) if what and value else value for key, value, what in found}

    def _alias(self, record: _Json, key: str, what: str) -> None:
        if record.get(key):
            record[key] = self._rename(what, record[key])
