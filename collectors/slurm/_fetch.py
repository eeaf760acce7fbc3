"""One collection's raw output: nodes and jobs, then what the jobs use."""

import time
from functools import partial
from urllib.parse import urlencode

from mosaic.collector import Deadline, Document
from mosaic.errors import SourceError
from mosaic.model import Snapshot

from . import _prometheus, _tables, _web
from ._commands import Commands, check_paths, optional
from ._gather import gather
from ._kinds import kind_of
from ._records import Cluster
from ._rest import Rest
from ._settings import SlurmSource
from ._sweep import plan, sweep


def fetch(settings: SlurmSource, previous: Snapshot | None, deadline: Deadline) -> list[Document]:
    commands = Commands(settings, deadline)
    measure = not (settings.url or settings.prometheus) if settings.sstat is None else settings.sstat
    documents, listed, began = _from_rest(commands, measure) if settings.url else _from_commands(commands)
    if settings.prometheus:
        documents.append(_from_prometheus(settings, deadline, began))
    if measure:
        documents += sweep(commands, plan(listed, previous), began)
    elif settings.url and not settings.prometheus:
        advice = "slurmrestd does not tell CPU time, so efficiency is estimated; set `sstat = true` or `prometheus`"
        documents.append(_tables.notes("notes.txt", [advice] if settings.sstat is None else []))
    return [document for document in documents if document.data]


def _from_commands(commands: Commands) -> tuple[list[Document], Cluster, float]:
    """The documents, what is known before the jobs are read in full, and when that began."""
    check_paths(commands.settings)
    version = commands.version()
    documents = [*commands.nodes(version), *commands.config()]
    began = time.monotonic()
    documents.append(commands.listing())
    listed = gather(documents)
    # Where the JSON has no clock, the jobs' ages are those of the listing.
    asked = time.monotonic()
    jobs = commands.jobs(version, listed)
    clockless = version < (23, 2) and kind_of(jobs[0]) == "json"
    return documents + jobs, listed, began if clockless else asked


def _from_rest(commands: Commands, measure: bool) -> tuple[list[Document], Cluster, float]:
    rest = Rest(commands.settings, commands.deadline)
    documents = [rest.document("nodes")]
    documents += [optional(what, partial(rest.document, what)) for what in ("partitions", "reservations")]
    if measure:
        documents += [*commands.config(), commands.listing()]
    listed = gather(documents)
    began = time.monotonic()
    return [*documents, rest.document("jobs")], listed, began


def _from_prometheus(settings: SlurmSource, deadline: Deadline, began: float) -> Document:
    """Its failure costs the figures, not the wall."""
    query = _prometheus.query(settings.prometheus_cluster, time.monotonic() - began, settings.prometheus_window)
    path = "/api/v1/query?" + urlencode({"query": query})
    try:
        status, body = _web.get("Prometheus", settings.prometheus, path, deadline.left(settings.timeout), {})
        if status == 200 and kind_of(document := Document("prometheus.json", body)) == "prometheus":
            return document
        fault = f"Prometheus at {settings.prometheus} did not answer the query (HTTP {status}); check `prometheus`"
    except SourceError as error:
        fault = str(error)
    return _tables.notes("prometheus-notes.txt", [f"Jobs are not measured: {fault}"])
