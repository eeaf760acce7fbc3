"""Reading the documents of one collection into one set of records."""

from collections.abc import Callable, Sequence
from statistics import median_high

from msgspec.structs import replace

from mosaic._forks import beside
from mosaic.collector import Document, check_counts, check_sizes
from mosaic.collector._disposable import dispose
from mosaic.errors import SourceError
from mosaic.hosts import full_names
from mosaic.units import printable

from . import _attributes, _config, _json, _prometheus, _queues, _scontrol, _tables
from ._figures import of_job
from ._kinds import SAVE_JOBS, SAVE_NODES, Kind, misfit, sorted_out
from ._log import SlurmLog, joined
from ._records import Cluster, Steps, keep

_Sorted = list[tuple[Kind, Document]]
_READERS: dict[Kind, Callable[[Document, Cluster], None]] = {
    "config": _config.read,
    "json": _json.read,
    "scontrol": _scontrol.read,
    "prometheus": _prometheus.read,
}
_MANY_STEPS = 4 << 20
"""The bytes of sstat's and sacct's output, of about 10,000 jobs, from which a second process saves time."""


def gather(documents: Sequence[Document], attributes: Sequence[str] = (), queue_head: int | None = None) -> Cluster:
    """Raises SourceError unless the documents describe the nodes of one cluster.

    With a `queue_head`, the jobs that wait far behind it are known only from the listing, if there is one.
    """
    cluster = Cluster(attributes=_attributes.shown(attributes))
    log, kinds, heads = _sorted_out(documents)
    dispose(documents)
    _read_log(log, cluster)
    _read(kinds, queue_head, cluster)
    if "nodes" not in cluster.kinds:
        raise SourceError(_without_nodes(heads, cluster))
    if len(cluster.names) > 1:
        names = printable(" and ".join(sorted(cluster.names)))[:200]
        raise SourceError(f"the files are of several clusters, {names}; give each a `[[source]]` of its own")
    _merge_namesakes(cluster)
    _check_nodes(cluster)
    _set_ages(cluster)
    return cluster


def _sorted_out(documents: Sequence[Document]) -> tuple[SlurmLog, _Sorted, list[Document]]:
    """Return the fetch's log, the useful documents with their kinds, and the beginning of each document."""
    logs, documents = SlurmLog.split(documents)
    for document in documents:
        if document.data.startswith(b"NodeName="):
            check_counts(nodes=1 + document.data.count(b"\nNodeName="))
    kinds = sorted_out(documents)
    log = joined(logs, [document for kind, document in kinds if kind == "steps"])
    return log, kinds, [Document(each.name, each.head) for each in documents]


def _read(kinds: _Sorted, queue_head: int | None, cluster: Cluster) -> None:
    """Add the documents to the cluster. Each is let go as soon as may be, in both processes."""
    tables, failures = _take(kinds, "steps"), _take(kinds, "failure")

    def read_steps() -> Steps:
        kinds.clear()
        return _tables.read_steps(tables, cluster.delays)

    with beside(read_steps, large=sum(len(table.data) for table in tables) > _MANY_STEPS, kind=Steps) as steps:
        _read_lists(kinds, queue_head, cluster)
        cluster.steps = steps()
    cluster.faults |= cluster.steps.faults
    if failures and not cluster.kinds >= {"nodes", "jobs"}:
        said = printable(failures[0].head.decode(errors="replace").strip().rpartition("\n")[2])[:200]
        raise SourceError(f"{failures[0].name} holds only an error: {said}; save it again once the controller answers")


def _read_lists(kinds: _Sorted, queue_head: int | None, cluster: Cluster) -> None:
    """Read all but the steps. The listing comes first, because scontrol's text is checked against it."""
    for document in _take(kinds, "listing"):
        _tables.read_listing(document, cluster)
    if queue_head is not None:
        cluster.tail = _queues.tail(cluster, queue_head)
    for kind, read in _READERS.items():
        documents = _take(kinds, kind)
        while documents:
            read(documents.pop(0), cluster)


def _take(kinds: _Sorted, wanted: Kind) -> list[Document]:
    """Remove the documents of one kind from the list, and return them."""
    taken = [document for kind, document in kinds if kind == wanted]
    kinds[:] = [each for each in kinds if each[0] != wanted]
    return taken


def _without_nodes(documents: Sequence[Document], cluster: Cluster) -> str:
    if cluster.kinds or cluster.steps.live or cluster.steps.has_sacct:
        what = "jobs" if "jobs" in cluster.kinds else "figures"
        return f"Slurm's {what} are there without its nodes; also save {SAVE_NODES}"
    advice = (f"{document.name}: {advice}" for document in documents if (advice := misfit(document)))
    return next(advice, f"none of the output lists Slurm's nodes; save {SAVE_NODES} and {SAVE_JOBS}")


def _read_log(log: SlurmLog, cluster: Cluster) -> None:
    cluster.warnings.update(log.warnings)
    cluster.partial.update(log.partial)
    for call in sorted(log.calls, key=lambda call: call.delay):
        cluster.asked.update(call.asked)
        cluster.delays.update(dict.fromkeys((*call.asked, *call.others), call.delay))


def _merge_namesakes(cluster: Cluster) -> None:
    """Keep one record of cn1 and cn1.example.org, under the name that jobs use."""
    for short, full in full_names(cluster.nodes).items():
        if short != full:
            keep(cluster.nodes, short, cluster.nodes.pop(full))


def _check_nodes(cluster: Cluster) -> None:
    """Leave out the nodes that cannot be drawn. Raises SourceError if that is all, or they are past a limit."""
    nodes = cluster.nodes
    check_sizes((node.name, node.cpus, sum(item.number for item in node.gres if item.whole)) for node in nodes.values())
    for key in [key for key, node in nodes.items() if node.cpus < 1 or not node.name]:
        cluster.faults[f"NodeName={nodes.pop(key).name[:80]}"] = "it has no name or no CPUs"
    if not nodes and (faults := sorted(item for item in cluster.faults.items() if item[0].startswith("Node"))):
        raise SourceError(printable(f"no node can be read ({': '.join(faults[0])}); save {SAVE_NODES}"))


def _set_ages(cluster: Cluster) -> None:
    """The JSON of 21.08 and 22.05 has no clock, so the time comes from the ages in the listing or from sacct."""
    ageless = [job for job in cluster.jobs.values() if job.state == "running" and job.wall is None]
    moments = []
    for job in ageless:
        told = cluster.listing.get(job.id) or (None if job.resized else of_job(cluster.steps.accounts, job))
        if job.zero and told and told.wall is not None:
            moments.append(job.zero + told.wall)
    if moments:
        cluster.saw(now := median_high(moments))
        for job in ageless:
            cluster.jobs[job.id] = replace(job, wall=max(now - job.zero, 0) if job.zero else None)
