"""Asking the API server, a page at a time. kubectl does the logging in, and retries when the server is overloaded."""

import re
import time
from typing import NamedTuple
from urllib.parse import urlencode

import msgspec

from mosaic import limits
from mosaic.collector import Deadline, Document, Output, run
from mosaic.errors import SourceError
from mosaic.units import format_size

from ._formats import JOBS_GROUP, METRICS_GROUP
from ._log import KIND, Log
from ._read import Page
from ._settings import KubernetesSource

_ATTEMPTS = 3
_LOCAL_TIMEOUT = 10
_UNFINISHED = {"fieldSelector": "status.phase!=Succeeded,status.phase!=Failed"}
_FINISHED = {"fieldSelector": "status.phase!=Pending,status.phase!=Running,status.phase!=Unknown"}
_REASON = re.compile(r"^Error from server \((\w+)\)|^error: You must be logged in", re.MULTILINE)
_SERVER = "jsonpath={.clusters[0].cluster.server} {.clusters[0].cluster.tls-server-name}"
_SERVER_WITH_PATH = re.compile(r"((?:https?://)?[^/\s]+)(/[^/\s]\S*?)/* (\S*)\s*")
_USER = re.compile(r'User "([\w:@.+/-]{1,200})"')


class _Refusal(SourceError):
    def __init__(self, message: str, reason: str) -> None:
        super().__init__(message)
        self.reason = reason


class _Client(NamedTuple):
    settings: KubernetesSource
    options: list[str]
    """For kubectl."""
    root: str = ""
    """The path under which the server has its API."""


def fetch(settings: KubernetesSource, deadline: Deadline) -> list[Document]:
    """List nodes and pods, then metrics and Jobs. If either of the last two fails, the log says why."""
    client = _client(settings, deadline)
    documents = _list("nodes", "/api/v1/nodes", {}, client, deadline)
    documents += _list("pods", "/api/v1/pods", _UNFINISHED, client, deadline)
    optional = {METRICS_GROUP: {"pod metrics": "v1beta1/pods", "node metrics": "v1beta1/nodes"}}
    if settings.suspended_jobs:
        optional[JOBS_GROUP] = {"jobs": "v1/jobs"}
    failures = {}
    for group, lists in optional.items():
        # These may not use up the time that parsing needs.
        spare = Deadline(deadline.left() / 2)
        try:
            for noun, path in lists.items():
                documents += _list(noun, f"/apis/{group}/{path}", {}, client, spare)
        except SourceError as error:
            failures[group] = error.reason if isinstance(error, _Refusal) else "Timeout"
    return [*documents, Log(failures=failures).document(KIND)] if failures else documents


def fetch_ended(settings: KubernetesSource, deadline: Deadline) -> list[Document]:
    """List all finished pods. The API cannot pick them by time, and those that are seen now may be gone next time."""
    log, most = Log(listed=time.time()), Deadline(deadline.left() * 0.75)
    pages = _list("pods", "/api/v1/pods", _FINISHED, _client(settings, most), most)
    return [*pages, log.document(KIND, ended=True)]


def _client(settings: KubernetesSource, deadline: Deadline) -> _Client:
    """Move the path of the kubeconfig's server, such as Rancher's, from the server's address into each request.

    `kubectl get --raw` drops that path up to 1.33, and adds it from 1.34. Given an address without one, they agree.
    """
    chosen = {"kubeconfig": settings.kubeconfig, "context": settings.context}
    options = [f"--{name}={value}" for name, value in chosen.items() if value]
    command = [settings.kubectl, "config", "view", "--minify", f"--output={_SERVER}", *options]
    # In a pod, kubectl needs no kubeconfig and this prints nothing. A broken one is reported by the first list.
    output = run(command, deadline.left(max(settings.timeout, _LOCAL_TIMEOUT)), label="kubectl, reading its config,")
    if not (server := _SERVER_WITH_PATH.fullmatch(output.stdout.decode())):
        return _Client(settings, options)
    # --server makes kubectl forget the kubeconfig's tls-server-name.
    return _Client(settings, [*options, f"--server={server[1]}", f"--tls-server-name={server[3]}"], server[2])


def _list(noun: str, path: str, query: dict[str, str], client: _Client, deadline: Deadline) -> list[Document]:
    """A page token lasts for minutes only. The pages before it are then of no use, as the list has changed."""
    address = f"{client.root}{path}?{urlencode({**query, 'limit': client.settings.page_size})}"
    for _ in range(_ATTEMPTS):
        try:
            return _pages(noun, address, client, deadline)
        except _Refusal as refusal:
            if refusal.reason not in ("Expired", "Gone"):
                raise
    raise _Refusal(f"the list of {noun} expired {_ATTEMPTS} times before its last page; raise `page_size`", "Expired")


def _pages(noun: str, address: str, client: _Client, deadline: Deadline) -> list[Document]:
    pages: list[Document] = []
    token, size = "", 0
    while token or not pages:
        data = _get(noun, f"{address}&{urlencode({'continue': token})}" if token else address, client, deadline)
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


def _get(noun: str, address: str, client: _Client, deadline: Deadline) -> bytes:
    command = [client.settings.kubectl, "get", f"--raw={address}", *client.options]
    # The timeout is ours, not --request-timeout, so that it also covers a stuck login plug-in.
    output = run(command, deadline.left(client.settings.timeout), label=f"kubectl, listing {noun},")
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
