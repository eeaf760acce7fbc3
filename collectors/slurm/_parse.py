"""From the documents of one collection to a snapshot."""

from collections.abc import Iterator, Sequence
from statistics import median_low

from mosaic.collector import Document
from mosaic.hosts import natural_key
from mosaic.model import Snapshot, Words
from mosaic.units import format_count, printable

from . import _figures, _queues
from ._figures import UNKNOWN, Figure, of_job
from ._gather import gather
from ._jobs import build_job
from ._kinds import SAVE_JOBS
from ._memo import Memo, recall
from ._nodes import build_node, load_of, reservations_by_node
from ._prometheus import Exporters
from ._records import Cluster, JobRecord
from ._seats import NodeFinder, Seat, seat_jobs
from ._settings import SlurmSource

_WORDS = Words(
    queue="partition",
    order="order of priority",
    ask_cores="--cpus-per-task={}",
    ask_memory="--mem={}M",
    ask_gpus="--gres=gpu:{}",
)
_GET_THE_RIGHT = (
    "Only root and SlurmUser may run sstat on other users' jobs: install the sudo rule in cron/sudoers, and set"
    ' sstat_prefix = ["sudo", "-n"]'
)


def parse(documents: Sequence[Document], previous: Snapshot | None, settings: SlurmSource) -> Snapshot:
    cluster = gather(documents, settings.attributes)
    find = NodeFinder(cluster.nodes.values())
    active = [job for job in cluster.jobs.values() if job.state in ("running", "suspended")]
    active.sort(key=lambda job: int(job.id))
    seats, seats_on = seat_jobs(active, find)
    exporters = Exporters(cluster.samples, find)
    memo = recall(previous)
    fresh = _measure(active, seats, cluster, find, exporters)
    figures = _fill_in(fresh, active, seats, _loads(seats_on, active), previous, memo)
    since = max(
        [
            0,
            *[
                new.cpu_wall - job.wall
                for job, new in zip(active, fresh, strict=True)
                if new and new.cpu_wall and job.wall is not None
            ],
        ]
    )

    waiting = _queues.waiting_jobs(cluster)
    counts = _queues.tally(waiting) if cluster.kinds & {"jobs", "listing"} else None
    head = _queues.heads((job for job in waiting if job.id in cluster.jobs), settings.queue_head)
    jobs = [build_job(job, settings, find, seats[at], figures[at], since) for at, job in enumerate(active)]
    jobs += [build_job(cluster.jobs[job.id], settings, find) for job in head]

    reserved = reservations_by_node(cluster, find, seats_on, active)
    hidden = frozenset(name for name, partition in cluster.partitions.items() if partition.hidden)
    nodes = []
    for node in sorted(cluster.nodes.values(), key=lambda node: (natural_key(node.name), node.name)):
        here = seats_on.get(node.name, ())
        devices = exporters.devices(node.name, here, active)
        nodes.append(build_node(node, here, jobs, figures, reserved.get(node.name, ()), hidden, devices))

    warnings = (
        *sorted(cluster.warnings),
        *_gaps(cluster, active, seats, waiting),
        *_unmeasured(cluster, active, figures),
    )
    time = cluster.time or max((node.seen for node in cluster.nodes.values() if node.seen), default=None)
    return Snapshot(
        time=time and time + since,
        nodes=tuple(nodes),
        jobs=tuple(jobs),
        pending=None if counts is None else counts["pending", None],
        held=None if counts is None else counts["held", None],
        queues=_queues.queues(cluster, counts),
        attributes=cluster.attributes,
        words=_WORDS,
        skipped=len(cluster.faults),
        warnings=tuple(map(printable, warnings)),
        memo=_next_memo(memo, cluster, active, fresh, figures).packed(),
    )


def _measure(
    jobs: Sequence[JobRecord], seats: Sequence[Sequence[Seat]], cluster: Cluster, find: NodeFinder, exporters: Exporters
) -> list[Figure | None]:
    delay = _delay_of_saved_figures(jobs, cluster)
    return [
        exporters.figure(job, held) or _figures.from_steps(job, held, cluster, find, delay)
        for job, held in zip(jobs, seats, strict=True)
    ]


def _delay_of_saved_figures(jobs: Sequence[JobRecord], cluster: Cluster) -> float:
    """sstat does not say when it ran, but sacct, which is saved along with it, gives the jobs' ages."""
    delays = [
        account.wall - job.wall
        for job in jobs
        if job.state == "running" and job.wall and (account := of_job(cluster.accounts, job)) and account.wall
    ]
    delay = median_low(delays) if delays else 0
    return delay if abs(delay) > 2 else 0


def _loads(seats_on: dict[str, list[Seat]], jobs: Sequence[JobRecord]) -> dict[str, float]:
    """The load for each busy CPU. It includes work outside Slurm and waits for disks, so more than 1 means nothing."""
    loads = {}
    for name, seats in seats_on.items():
        held = sum([seat.cpus.bit_count() for seat in seats if jobs[seat.job].state == "running"])
        if held and (load := load_of(seats[0].node)) is not None:
            loads[name] = min(load / max(held, seats[0].node.allocated), 1)
    return loads


def _fill_in(
    fresh: Sequence[Figure | None],
    jobs: Sequence[JobRecord],
    seats: Sequence[Sequence[Seat]],
    loads: dict[str, float],
    previous: Snapshot | None,
    memo: Memo,
) -> list[Figure]:
    """Where there is no new figure: the last one, or else, unless sstat saw part of the job, an estimate."""
    last = {job.id: job for job in previous.jobs if job.cpu_wall is not None} if previous else {}
    figures = []
    for job, held, figure in zip(jobs, seats, fresh, strict=True):
        if figure is None or figure is UNKNOWN:
            figure = _figures.carried(job, last.get(job.id), memo.covered.get(job.id)) or figure
        figures.append(figure or (_figures.from_load(held, loads) if job.state == "running" else UNKNOWN))
    return figures


def _next_memo(
    memo: Memo, cluster: Cluster, jobs: Sequence[JobRecord], fresh: Sequence[Figure | None], figures: Sequence[Figure]
) -> Memo:
    failed, covered = {}, {}
    for job, new, figure in zip(jobs, fresh, figures, strict=True):
        age = job.wall if job.id in cluster.asked else memo.failed.get(job.id)
        if age is not None and (new is None or new.basis != "measured"):
            failed[job.id] = age
        if figure.covered and figure.basis == "measured":
            covered[job.id] = sorted(figure.covered)
    return Memo(1, failed, covered)


def _gaps(
    cluster: Cluster, jobs: Sequence[JobRecord], seats: Sequence[Sequence[Seat]], waiting: Sequence[_queues.Waiting]
) -> Iterator[str]:
    if cluster.faults:
        name, fault = min(cluster.faults.items())
        yield f"Left out {format_count(len(cluster.faults), 'malformed record')}, such as {name}: {fault}"
    if "jobs" not in cluster.kinds:
        yield f"There is no list of jobs, so busy CPUs have no job; also save {SAVE_JOBS}"
    if homeless := sum(not held for held in seats):
        yield f"The list of nodes lacks the nodes of {format_count(homeless, 'job')}; save both lists together"
    if any(not (share.threads or share.cores or share.cpus) and share.nodes for job in jobs for share in job.shares):
        yield f"The list of jobs does not say which CPUs they hold; save {SAVE_JOBS}, with -d"
    if any("..." in job.tasks for job in waiting):
        yield "Slurm cut the task list of an array short, so more jobs wait than are counted; set SLURM_BITSTR_LEN=0"


def _unmeasured(cluster: Cluster, jobs: Sequence[JobRecord], figures: Sequence[Figure]) -> Iterator[str]:
    without = [
        job for job, figure in zip(jobs, figures, strict=True) if job.state == "running" and figure.basis != "measured"
    ]
    refused = any(
        refusal and step not in cluster.live.get(job, ())
        for job, steps in cluster.unread.items()
        for step, refusal in steps.items()
    )
    if refused:
        yield f"sstat was refused, so efficiency is estimated from the nodes' load. {_GET_THE_RIGHT}"
    elif (
        without
        and len(without) == sum(job.state == "running" for job in jobs)
        and not (cluster.samples or cluster.warnings)
    ):
        if not cluster.live and not cluster.asked:
            yield f"There are no figures from sstat, so efficiency is estimated from the nodes' load. {_GET_THE_RIGHT}"
        elif all(step.cpu is None for steps in cluster.live.values() for step in steps.values()):
            yield "sstat has no figures for any job; check that slurm.conf sets JobAcctGatherType"
    if cluster.live and "sacct" not in cluster.kinds and not cluster.asked:
        yield "There are no figures from sacct, so the steps that jobs have finished are not counted"
