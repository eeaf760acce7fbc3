"""One collection's raw output: nodes and jobs, then what the jobs use."""

import time
from functools import partial
from urllib.parse import urlencode

from mosaic.collector import Deadline, Document
from mosaic.errors import SourceError
from mosaic.model import Snapshot

from . import _prometheus
from ._commands import Commands, check_paths
from ._gather import gather
from ._kinds import kind_of
from ._log import SlurmLog
from ._records import Cluster
from ._settings import SlurmSource
from ._sweep import plan, sweep


def fetch(settings: SlurmSource, previous: Snapshot | None, deadline: Deadline) -> list[Document]:
    commands = Commands(settings, deadline)
    measure = not (settings.url or settings.prometheus) if settings.sstat is None else settings.sstat
    documents, listed, began = _from_rest(commands, measure) if settings.url else _from_commands(commands)
    if settings.prometheus:
        documents += _from_prometheus(commands, began)
    tables, calls = sweep(commands, plan(listed, previous), began) if measure else ([], [])
    if settings.url and not settings.prometheus and settings.sstat is None:
        commands.warn(
            "slurmrestd does not tell CPU time, so efficiency is estimated; set `sstat = true` or `prometheus`",
            failed=False,
        )
    log = SlurmLog(
        warnings=tuple(sorted(commands.warnings)), partial=tuple(sorted(commands.partial)), calls=tuple(calls)
    )
    return [document for document in (*documents, *tables, *log.documents()) if document.data]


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
    from ._rest import Rest

    rest = Rest(commands.settings, commands.deadline)
    documents = [rest.document("nodes")]
    for what in ("partitions", "reservations"):
        documents += commands.optional(what, partial(rest.document, what))
    if measure:
        documents += [*commands.config(), commands.listing()]
    listed = gather(documents)
    began = time.monotonic()
    return [*documents, rest.document("jobs")], listed, began


def _from_prometheus(commands: Commands, began: float) -> list[Document]:
    """Fetch the jobs' usage from Prometheus. On failure, add a warning so that the collection goes on."""
    from . import _web

    settings, deadline = commands.settings, commands.deadline
    query = _prometheus.query(settings.prometheus_cluster, time.monotonic() - began, settings.prometheus_window)
    path = "/api/v1/query?" + urlencode({"query": query})
    try:
        status, body = _web.get("Prometheus", settings.prometheus, path, deadline.left(settings.timeout), {})
        if status == 200 and kind_of(document := Document("prometheus.json", body)) == "prometheus":
            return [document]
        fault = f"Prometheus at {settings.prometheus} did not answer the query (HTTP {status}); check `prometheus`"
    except SourceError as error:
        fault = str(error)
    commands.warn(f"Jobs are not measured: {fault}", failed=True)
    return []
