"""Asking the API server, a page at a time. kubectl does the logging in, and retries when the server is overloaded."""

import re
from urllib.parse import urlencode

import msgspec

from mosaic import limits
from mosaic.collector import Deadline, Document, Output, run
from mosaic.errors import SourceError
from mosaic.units import format_size

from ._formats import METRICS_GROUP
from ._read import Page
from ._settings import KubernetesSource

_ATTEMPTS = 3
_UNFINISHED = {"fieldSelector": "status.phase!=Succeeded,status.phase!=Failed"}
_REASON = re.compile(r"^Error from server \((\w+)\)|^error: You must be logged in", re.MULTILINE)
_USER = re.compile(r'User "([\w:@.+/-]{1,200})"')


class _Refusal(SourceError):
    def __init__(self, message: str, reason: str) -> None:
        super().__init__(message)
        self.reason = reason


def fetch(settings: KubernetesSource, deadline: Deadline) -> list[Document]:
    """Nodes and pods, then their metrics or else a Status that says why there are none."""
    documents = _list("nodes", "/api/v1/nodes", {}, settings, deadline)
    documents += _list("pods", "/api/v1/pods", _UNFINISHED, settings, deadline)
    # Metrics are optional, so they may not use up the time that parsing needs.
    spare = Deadline(deadline.left() / 2)
    try:
        for noun in ("pod", "node"):
            documents += _list(f"{noun} metrics", f"/apis/{METRICS_GROUP}/v1beta1/{noun}s", {}, settings, spare)
    except SourceError as error:
        documents.append(metrics_status(error.reason if isinstance(error, _Refusal) else "Timeout"))
    return documents


def metrics_status(reason: str) -> Document:
    """A failure to read metrics, in the API's own form."""
    status = {"kind": "Status", "apiVersion": "v1", "reason": reason, "details": {"group": METRICS_GROUP}}
    return Document("metrics-status.json", msgspec.json.encode(status))


def _list(
    noun: str, path: str, query: dict[str, str], settings: KubernetesSource, deadline: Deadline
) -> list[Document]:
    """A page token lasts for minutes only. The pages before it are then of no use, as the list has changed."""
    for _ in range(_ATTEMPTS):
        try:
            return _pages(noun, f"{path}?{urlencode({**query, 'limit': settings.page_size})}", settings, deadline)
        except _Refusal as refusal:
            if refusal.reason not in ("Expired", "Gone"):
                raise
    raise _Refusal(f"the list of {noun} expired {_ATTEMPTS} times before its last page; raise `page_size`", "Expired")


def _pages(noun: str, address: str, settings: KubernetesSource, deadline: Deadline) -> list[Document]:
    pages: list[Document] = []
    token, size = "", 0
    while token or not pages:
        data = _get(noun, f"{address}&{urlencode({'continue': token})}" if token else address, settings, deadline)
        pages.append(Document(f"{noun.replace(' ', '-')}-{len(pages) + 1}.json", data))
        if (size := size + len(data)) > limits.INPUT_BYTES:
            raise SourceError(f"the list of {noun} is larger than the limit of {format_size(limits.INPUT_BYTES)}")
        token = _next_token(noun, data)
    return pages


def _next_token(noun: str, data: bytes) -> str:
    try:
        page = msgspec.json.decode(data, type=Page)
    except (msgspec.DecodeError, RecursionError):
        page = Page()
    if not page.kind.endswith("List"):
        raise _Refusal(f"the server's answer is no list of {noun}; check the server's address in the kubeconfig", "Bad")
    return page.metadata.token


def _get(noun: str, address: str, settings: KubernetesSource, deadline: Deadline) -> bytes:
    command = [settings.kubectl, "get", f"--raw={address}"]
    if settings.kubeconfig:
        command.append(f"--kubeconfig={settings.kubeconfig}")
    if settings.context:
        command.append(f"--context={settings.context}")
    # The timeout is ours, not --request-timeout, so that it also covers a stuck login plug-in.
    output = run(command, deadline.left(settings.timeout), label=f"kubectl, listing {noun},")
    if output.status:
        raise _refusal(noun, output)
    return output.stdout


def _refusal(noun: str, output: Output) -> _Refusal:
    match = _REASON.search(output.stderr)
    reason = (match[1] or "Unauthorized") if match else "Failed"
    if reason == "Unauthorized":
        return _Refusal("the API server refused the login (401); renew the credentials in the kubeconfig", reason)
    if reason == "Forbidden":
        user = found[1] if (found := _USER.search(output.stderr)) else "the kubeconfig's user"
        return _Refusal(f"{user} may not list {noun} (403); bind it to the role in cron/kubernetes-role.yaml", reason)
    complaint = output.complaint or f"exit status {output.status}"
    return _Refusal(f"kubectl could not list {noun}: {complaint}; check the kubeconfig and its server", reason)
