"""Kubernetes' objects as tests write them, and short ways to parse them."""

import json

from mosaic.collector import Document
from mosaic.collector.saved import read_saved
from mosaic_collectors.kubernetes import Kubernetes
from tests.support.needs import SAMPLES

RECORDING = SAMPLES / "kubernetes-1.34"
GPU = "nvidia.com/gpu"
EARLIER, NOW = "2026-03-01T10:00:00Z", "2026-03-01T12:00:00Z"
SIDECAR = {"restartPolicy": "Always"}
RUNNING = {"running": {"startedAt": EARLIER}}


def collector(**settings):
    return Kubernetes(Kubernetes.Settings(kind="kubernetes", **settings))


def recorded():
    return read_saved([RECORDING], {"kubernetes": Kubernetes})["kubernetes"]


def document(*items, name="saved"):
    return Document(name, json.dumps({"apiVersion": "v1", "items": items, "kind": "List"}, indent=1).encode())


def parse(*items, **settings):
    return collector(**settings).parse([document(*items), document()], None)


def job(snapshot, name):
    return next(each for each in snapshot.jobs if each.name == name)


def table(of, title):
    return next(each for each in of.tables if each.title == title).rows


def requested(of):
    """The cores of a node that pods hold."""
    return round(sum(run.cores for run in of.runs if run.job >= 0), 3)


def thing(kind, name, api="v1", metadata=None, **rest):
    return {"apiVersion": api, "kind": kind, "metadata": {"name": name, **(metadata or {})}, **rest}


def node(name="n1", cpu="8", ready="True", more=None, labels=None, heartbeat=NOW, **spec):
    size = {"cpu": cpu, "memory": "64Gi", "pods": "110", **(more or {})}
    conditions = [{"type": "Ready", "status": ready, "lastHeartbeatTime": heartbeat}]
    status = {"capacity": dict(size), "allocatable": size, "conditions": conditions}
    return thing("Node", name, metadata={"labels": labels or {}}, spec=spec, status=status)


def container(cpu=None, name="main", memory="256Mi", limits=None, gpus=None, **rest):
    requests = {"cpu": cpu, "memory": memory, **(gpus or {})} if cpu else {}
    resources = {"requests": requests, "limits": {**(limits or {}), **(gpus or {})}}
    return {"name": name, "image": "example.invalid/app:1", "resources": resources, **rest}


def pod(name, *containers, on="n1", namespace="physics", metadata=None, status=None, **spec):
    states = [{"name": each["name"], "state": RUNNING} for each in containers]
    usual = {"phase": "Running", "startTime": EARLIER, "containerStatuses": states} if on else {"phase": "Pending"}
    return thing(
        "Pod",
        name,
        metadata={"namespace": namespace, "creationTimestamp": EARLIER, **(metadata or {})},
        spec={"containers": containers, "nodeName": on, **spec},
        status=usual | (status or {}),
    )


def metrics(name, at=NOW, namespace="physics", memory="200Mi", **cpu):
    containers = [{"name": key, "usage": {"cpu": value, "memory": memory}} for key, value in cpu.items()]
    return thing(
        "PodMetrics", name, "metrics.k8s.io/v1beta1", {"namespace": namespace}, timestamp=at, containers=containers
    )


def owned_by(name, kind="Job"):
    return {"ownerReferences": [{"apiVersion": "batch/v1", "kind": kind, "name": name, "controller": True, "uid": "1"}]}


def batch_job(name, *containers, labels=None, status=None, **spec):
    template = {"spec": {"containers": containers, "restartPolicy": "Never"}}
    metadata = {"namespace": "physics", "creationTimestamp": EARLIER, "labels": labels or {}}
    return thing(
        "Job", name, "batch/v1", metadata, spec={"suspend": True, "template": template, **spec}, status=status or {}
    )


def node_metrics(name, cpu, at=NOW):
    return thing("NodeMetrics", name, "metrics.k8s.io/v1beta1", timestamp=at, usage={"cpu": cpu, "memory": "8Gi"})


def exited(code, reason="Error", at=NOW, name="main"):
    return {"name": name, "state": {"terminated": {"exitCode": code, "reason": reason, "finishedAt": at}}}
