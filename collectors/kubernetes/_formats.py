"""Telling Kubernetes' output from other files."""

import re

from mosaic.collector import Document, json_body

SAVE_NODES = "`kubectl get nodes -o json`"
SAVE_PODS = "`kubectl get pods -A -o json`"
METRICS_GROUP = "metrics.k8s.io"
JOBS_GROUP = "batch"
ONLY_FINISHED = "mosaicFinishedPods"
"""The first key of a recorded list that is for the ledger, and no part of the wall."""

_KIND = re.compile(rb'"kind"\s*:\s*"(\w{1,80})"')
_OURS = re.compile(rb"(?:Node|Pod)(?:Metrics)?(?:List)?|Job(?:List)?|List")
_ENDS_AS_OURS = re.compile(rb'"kind"\s*:\s*"(?:(?:Node|Pod)(?:Metrics)?|Job)List"')
_PODS = re.compile(rb'"kind"\s*:\s*"Pod(?:List)?"')
_LIST_OF_OTHERS = re.compile(rb'"kind"\s*:\s*"(?:Node|NodeMetrics|PodMetrics|Job)List"')
_OUR_STATUS = re.compile(rb'metrics\.k8s\.io|"group"\s*:\s*"batch"')
_INSTEAD = f"save {SAVE_NODES} and {SAVE_PODS} instead"
_MISFITS = (
    (rb"^NAME\s+STATUS\s+ROLES\s", f"the table of `kubectl get nodes` lacks their cores; {_INSTEAD}"),
    (
        rb"^(?:NAMESPACE\s+)?NAME\s+READY\s+STATUS\s",
        f"the table of `kubectl get pods` lacks their requests; {_INSTEAD}",
    ),
    (
        rb"^(?:NAMESPACE\s+)?(?:POD\s+)?NAME\s+CPU\(cores\)",
        f"the table of `kubectl top` has no times; save `kubectl get --raw /apis/{METRICS_GROUP}/v1beta1/pods` instead",
    ),
    (rb"^Name: .*\n(?:Roles|Namespace): ", f"the text of `kubectl describe` is not read; {_INSTEAD}"),
    (rb"^(?:- | {2})?kind: (?:Node|Pod|Job)$", f"Kubernetes' YAML is not read; {_INSTEAD}"),
    (
        rb'^Error from server \(|^error: You must be logged in|"kind" ?: ?"Status"',
        f"an error from Kubernetes; {_INSTEAD}",
    ),
    (rb'"apiVersion" ?: ?"', f"Kubernetes objects other than nodes and pods; {_INSTEAD}"),
)


def recognises(document: Document) -> bool:
    """Whether it is JSON of nodes, pods, their metrics, or Jobs."""
    head = document.head
    if b'"apiVersion"' not in head or json_body(document) is None or _only_finished(document):
        return False
    # kubectl sorts keys, which puts the kind of a list after its items.
    kind = first[1] if (first := _KIND.search(head)) else b""
    if kind == b"Status":
        return bool(_OUR_STATUS.search(head))
    return bool(_OURS.fullmatch(kind) or _ENDS_AS_OURS.search(document.data[-1024:]))


def may_hold_pods(document: Document) -> bool:
    """Whether a file that begins so may have finished pods. In a list from kubectl, pods may follow other objects."""
    if _only_finished(document):
        return True
    goes_on = len(document.data) > len(document.head) and not _LIST_OF_OTHERS.search(document.head)
    return recognises(document) and (goes_on or bool(_PODS.search(document.head)))


def _only_finished(document: Document) -> bool:
    return f'"{ONLY_FINISHED}"'.encode() in document.data[:200]


def misfit(document: Document) -> str | None:
    """What is wrong with output of kubectl that cannot be used."""
    return next((advice for pattern, advice in _MISFITS if re.search(pattern, document.head, re.MULTILINE)), None)
