"""Output that is safe to attach to a bug report: the allow-listed fields, written back as the API's lists."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import msgspec

from mosaic.collector import Document, Rename

from . import _outcomes as outcomes
from ._devices import COUNT_LABEL, GPU_MODEL_LABELS
from ._formats import JOBS_GROUP, METRICS_GROUP, ONLY_FINISHED
from ._log import KIND, Log
from ._nodes import AUTOSCALER_LABELS, BUILT_IN_TAINT, CONTROL_PLANE_TAINTS, VIRTUAL_LABELS, VIRTUAL_TAINT
from ._objects import BatchJob, Node, NodeMetrics, Pod, PodMetrics, PodSpec
from ._outages import PLANNED_TAINTS, problem_in
from ._read import finished_pods, read
from ._reasons import known_part, word
from ._settings import KubernetesSource
from ._suspended import QUEUE_LABEL, is_suspended
from ._tables import TOKEN_VOLUME, volume_types

_Json = dict[str, Any]
_KNOWN_TAINTS = {*CONTROL_PLANE_TAINTS, VIRTUAL_TAINT, *PLANNED_TAINTS}


def scrub(documents: Sequence[Document], settings: KubernetesSource, rename: Rename | None) -> list[Document]:
    """One document for each kind. They give the same snapshot, but for the names."""
    objects, cleaner = read(documents), _Cleaner(settings, rename or (lambda what, name: name))
    objects.jobs = {key: job for key, job in objects.jobs.items() if is_suspended(job)}
    kinds: dict[str, tuple[str, str, Callable[[Any], _Json]]] = {
        "Node": ("nodes.json", "v1", cleaner.node),
        "Pod": ("pods.json", "v1", cleaner.pod),
        "Job": ("jobs.json", f"{JOBS_GROUP}/v1", cleaner.job),
        "NodeMetrics": ("node-metrics.json", f"{METRICS_GROUP}/v1beta1", cleaner.node_metrics),
        "PodMetrics": ("pod-metrics.json", f"{METRICS_GROUP}/v1beta1", cleaner.pod_metrics),
    }
    failures = {
        group: word(objects.failures[group]) for group in (METRICS_GROUP, JOBS_GROUP) if group in objects.failures
    }
    scrubbed = [Log(failures=failures).document(KIND)] if failures else []
    for kind, (name, version, clean) in kinds.items():
        if version == "v1" or kind in objects.whole:
            items = [clean(item) for _, item in sorted(objects.of_kind(kind).items())]
            body = msgspec.json.encode({"kind": f"{kind}List", "apiVersion": version, "items": items})
            scrubbed.append(Document(name, msgspec.json.format(body, indent=1) + b"\n"))
    return scrubbed


def scrub_ended(documents: Sequence[Document], settings: KubernetesSource, rename: Rename | None) -> list[Document]:
    """One document with the finished pods, which give the same records but for the names."""
    cleaner = _Cleaner(settings, rename or (lambda what, name: name))
    items = [cleaner.pod(pod) for pod in finished_pods(Log.split(documents)[1]) if pod]
    body = msgspec.json.encode({ONLY_FINISHED: True, "kind": "PodList", "apiVersion": "v1", "items": items})
    return [Document("finished-pods.json", msgspec.json.format(body, indent=1) + b"\n")] if items else []


class _Cleaner:
    def __init__(self, settings: KubernetesSource, rename: Rename) -> None:
        self._rename = rename
        # For each label that is kept, what its value names; "" if that is only a make of hardware.
        self._hardware = dict.fromkeys(GPU_MODEL_LABELS, "")
        self._node_labels = dict.fromkeys((*AUTOSCALER_LABELS, settings.partition_label), "label") | self._hardware
        self._pod_labels = dict.fromkeys(settings.attributes, "label") | {settings.user_label: "user"}

    def node(self, node: Node) -> _Json:
        labels = node.metadata.labels
        counts = [key for key, value in labels.items() if COUNT_LABEL.fullmatch(key) and value.isdecimal()]
        virtual = [key for key, value in VIRTUAL_LABELS.items() if labels.get(key) == value]
        item = self._item(node, "host", self._node_labels | dict.fromkeys((*counts, *virtual), ""))
        for taint in item.get("spec", {}).get("taints", ()):
            if not (taint["key"] in _KNOWN_TAINTS or taint["key"].startswith(BUILT_IN_TAINT)):
                problem = problem_in(taint["key"])
                self._alias(taint, "key", "label")
                if problem != problem_in(taint["key"]):
                    taint["key"] += f"/{problem}"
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
        status = item.get("status", {})
        status |= {"reason": word(pod.status.reason), "message": outcomes.known_part(pod.status.message)}
        self._pod_spec(item["spec"], pod.spec)
        for each in (*status.get("initContainerStatuses", ()), *status.get("containerStatuses", ())):
            self._alias(each, "name", "label")
            for stage in (*each.get("state", {}).values(), *each.get("lastState", {}).values()):
                stage["reason"] = word(stage.get("reason", ""))
        return item

    def job(self, job: BatchJob) -> _Json:
        item, template = self._item(job, "job", {QUEUE_LABEL: "label"} | self._pod_labels), job.spec.template
        spec = msgspec.json.decode(msgspec.json.encode(template.spec))
        self._pod_spec(spec, template.spec)
        labels = self._labels(template.metadata.labels, self._pod_labels)
        item["spec"]["template"] = {"metadata": {"labels": labels}, "spec": spec}
        return item

    def _pod_spec(self, spec: _Json, source: PodSpec) -> None:
        types = volume_types(source)
        volumes = {name: f"volume-{number}" for number, name in enumerate(types)}
        spec["volumes"] = [{"name": volumes[name], sort: {}} for name, sort in types.items()]
        spec["schedulingGates"] = [{} for _ in source.scheduling_gates]
        spec["resourceClaims"] = [{} for _ in source.resource_claims]
        spec["nodeSelector"] = self._labels(source.node_selector, self._hardware)
        self._alias(spec, "nodeName", "host")
        self._alias(spec, "priorityClassName", "label")
        for container in (*spec.get("initContainers", ()), *spec["containers"]):
            self._container(container, volumes)

    def _container(self, container: _Json, volumes: Mapping[str, str]) -> None:
        self._alias(container, "name", "label")
        mounts = [mount for mount in container.get("volumeMounts", ()) if not mount["name"].startswith(TOKEN_VOLUME)]
        container["volumeMounts"] = mounts
        for mount in mounts:
            mount["name"] = volumes.get(mount["name"], "")
            self._alias(mount, "mountPath", "label")

    def _item(
        self, source: Node | Pod | BatchJob | NodeMetrics | PodMetrics, what: str, labels: Mapping[str, str]
    ) -> _Json:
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
