"""From the documents of one collection to a snapshot."""

from collections.abc import Callable, Sequence

from mosaic.collector import Catalog, Document
from mosaic.hosts import natural_key
from mosaic.model import Job, Node, Snapshot, Words

from . import _attributes, _json, _queues
from ._figures import Figure
from ._gather import gather
from ._jobs import Shared, build_job
from ._needs import NeedsMaker
from ._nodes import build_node
from ._prometheus import Exporters
from ._records import Cluster, Steps
from ._requests import Requests
from ._reservations import reservations, reservations_by_node
from ._seats import Seating, seat_jobs
from ._settings import SlurmSource
from ._terms import policy
from ._usage import usage
from ._warnings import of_figures, partial, warnings

_WORDS = Words(
    queue="partition",
    order="order of priority",
    ask_cores="--cpus-per-task={}",
    ask_memory="--mem={}M",
    ask_gpus="--gres=gpu:{}",
    drain="scontrol update NodeName={} State=DRAIN Reason='jobs fail here'",
    resume="scontrol update NodeName={} State=RESUME",
    ask_time="--time={}",
    scheduler="Slurm",
)


def parse(documents: Sequence[Document], previous: Snapshot | None, settings: SlurmSource) -> Snapshot:
    cluster = gather(documents, settings.attributes, settings.queue_head)
    seating = seat_jobs(cluster)
    exporters = Exporters(cluster.samples, seating.find, settings.prometheus_window)
    figures, since, memo = usage(cluster, seating, exporters, previous)
    about_figures = list(of_figures(cluster, seating.jobs, figures))
    cluster.steps = Steps()  # their memory goes to the jobs
    shared = Shared(settings, seating.find, Requests(cluster), Catalog())
    jobs = [
        build_job(job, shared, seats, figure, since)
        for job, seats, figure in zip(seating.jobs, seating.by_job, figures, strict=True)
    ]
    waiting = _queues.waiting_jobs(cluster)
    head = _queues.heads((job for job in waiting if job.id in cluster.jobs), settings.queue_head)
    time = cluster.time or max((node.seen for node in cluster.nodes.values() if node.seen), default=None)
    needs = NeedsMaker(cluster, seating.find, time)
    jobs += [needs.added(build_job(cluster.jobs[job.id], shared), cluster.jobs[job.id]) for job in head]
    counts = _queues.tally(waiting) if cluster.kinds & {"jobs", "listing"} else None
    nodes = _nodes(cluster, seating, jobs, figures, exporters, _public_partitions(cluster, previous))
    return Snapshot(
        time=time and time + since,
        nodes=nodes,
        jobs=tuple(jobs),
        pending=None if counts is None else counts["pending", None],
        held=None if counts is None else counts["held", None],
        queues=_queues.queues(cluster, counts),
        attributes=cluster.attributes,
        words=_WORDS,
        skipped=len(cluster.faults),
        warnings=warnings(cluster, nodes, seating, about_figures, waiting),
        partial=partial(cluster),
        moments=tuple(filter(_attributes.is_moment, cluster.attributes)),
        memo=memo.packed(),
        requests=shared.requests.catalog.records,
        caveats=shared.caveats.records,
        needs=needs.catalog.records,
        reservations=reservations(cluster, seating, time),
        policy=policy(cluster),
    )


def _nodes(
    cluster: Cluster,
    seating: Seating,
    jobs: Sequence[Job],
    figures: Sequence[Figure],
    exporters: Exporters,
    is_public: Callable[[str], bool],
) -> tuple[Node, ...]:
    reserved = reservations_by_node(cluster, seating)
    nodes = []
    for node in sorted(cluster.nodes.values(), key=lambda node: (natural_key(node.name), node.name)):
        seats = seating.by_node.get(node.name, ())
        devices = exporters.devices(node.name, seats, seating.jobs)
        nodes.append(build_node(node, seats, jobs, figures, reserved(node), is_public, devices))
    return tuple(nodes)


def _public_partitions(cluster: Cluster, previous: Snapshot | None) -> Callable[[str], bool]:
    """Return what tells whether a partition's name may be published. slurmrestd leaves a hidden one out of its list."""
    if cluster.partitions:
        return {name for name, partition in cluster.partitions.items() if not partition.hidden}.__contains__
    if any(warning.startswith(_json.unread("partitions")) for warning in cluster.warnings):
        return {name for node in (previous.nodes if previous else ()) for name in node.partitions}.__contains__
    return lambda _: True
