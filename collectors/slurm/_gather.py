"""Reading the documents of one collection into one set of records."""

from collections.abc import Callable, Sequence
from statistics import median_high

from msgspec.structs import replace

from mosaic import limits
from mosaic.collector import Document
from mosaic.errors import SourceError
from mosaic.hosts import short_name
from mosaic.units import printable

from . import _attributes, _config, _json, _prometheus, _scontrol, _tables
from ._figures import of_job
from ._kinds import SAVE_JOBS, SAVE_NODES, Kind, misfit, sorted_out
from ._records import Cluster, keep

# The listing comes first, because scontrol's text is checked against it.
_READERS: dict[Kind, Callable[[Document, Cluster], None]] = {
    "listing": _tables.read_listing,
    "config": _config.read,
    "json": _json.read,
    "scontrol": _scontrol.read,
    "steps": _tables.read_steps,
    "prometheus": _prometheus.read,
}


def gather(documents: Sequence[Document], attributes: Sequence[str] = ()) -> Cluster:
    """Raises SourceError unless the documents describe the nodes of one cluster."""
    cluster = Cluster(attributes=_attributes.shown(attributes))
    kinds = sorted_out(documents)
    for wanted, read in _READERS.items():
        for kind, document in kinds:
            if kind == wanted:
                read(document, cluster)
    for kind, document in kinds:
        if kind == "failure" and not cluster.kinds >= {"nodes", "jobs"}:
            said = printable(document.head.decode(errors="replace").strip().rpartition("\n")[2])[:200]
            raise SourceError(f"{document.name} holds only an error: {said}; save it again once the controller answers")
    if "nodes" not in cluster.kinds:
        raise SourceError(_without_nodes(documents, cluster))
    if len(cluster.names) > 1:
        names = printable(" and ".join(sorted(cluster.names)))[:200]
        raise SourceError(f"the files are of several clusters, {names}; give each a `[[source]]` of its own")
    _merge_namesakes(cluster)
    _check_sizes(cluster)
    _set_ages(cluster)
    return cluster


def _without_nodes(documents: Sequence[Document], cluster: Cluster) -> str:
    if cluster.kinds or cluster.live:
        what = "jobs" if "jobs" in cluster.kinds else "figures"
        return f"Slurm's {what} are there without its nodes; also save {SAVE_NODES}"
    advice = (f"{document.name}: {advice}" for document in documents if (advice := misfit(document)))
    return next(advice, f"none of the output lists Slurm's nodes; save {SAVE_NODES} and {SAVE_JOBS}")


def _merge_namesakes(cluster: Cluster) -> None:
    """cn1 is cn1.example.org, unless there is a cn1 in another domain too."""
    full_names: dict[str, list[str]] = {}
    for name in cluster.nodes:
        if (short := short_name(name)) != name and short in cluster.nodes:
            full_names.setdefault(short, []).append(name)
    for short, names in full_names.items():
        if len(names) == 1:
            keep(cluster.nodes, short, cluster.nodes.pop(names[0]))


def _check_sizes(cluster: Cluster) -> None:
    gpus_in_all = 0
    for key, node in list(cluster.nodes.items()):
        gpus = sum(item.number for item in node.gres if item.whole)
        gpus_in_all += gpus
        for number, limit, noun in ((node.cpus, limits.NODE_CORES, "CPUs"), (gpus, limits.NODE_GPUS, "GPUs")):
            if number > limit:
                name = printable(node.name)[:80]
                raise SourceError(f"node {name} has more {noun} than the limit of {limit:,}; check Slurm's output")
        if node.cpus < 1 or not node.name:
            cluster.faults[f"NodeName={node.name[:80]}"] = "it has no name or no CPUs"
            del cluster.nodes[key]
    if max(sum(node.cpus for node in cluster.nodes.values()), gpus_in_all * 16) > limits.TOTAL_CORES:
        raise SourceError(f"the cluster is larger than the limit of {limits.TOTAL_CORES:,} cores; check Slurm's output")
    if not cluster.nodes and (faults := sorted(item for item in cluster.faults.items() if item[0].startswith("Node"))):
        raise SourceError(printable(f"no node can be read ({': '.join(faults[0])}); save {SAVE_NODES}"))


def _set_ages(cluster: Cluster) -> None:
    """The JSON of 21.08 and 22.05 has no clock, so the time comes from the ages in the listing or from sacct."""
    ageless = [job for job in cluster.jobs.values() if job.state == "running" and job.wall is None]
    moments = []
    for job in ageless:
        told = cluster.listing.get(job.id) or (None if job.resized else of_job(cluster.accounts, job))
        if job.zero and told and told.wall is not None:
            moments.append(job.zero + told.wall)
    if moments:
        cluster.saw(now := median_high(moments))
        for job in ageless:
            cluster.jobs[job.id] = replace(job, wall=max(now - job.zero, 0) if job.zero else None)
