"""What is missing from the picture, and how to get it."""

from collections.abc import Iterator, Sequence

from mosaic.model import NO_JOB, Node
from mosaic.units import format_count, printable

from ._figures import Figure
from ._kinds import SAVE_JOBS, SAVE_STEPS
from ._prometheus import NO_SERIES
from ._queues import Waiting
from ._records import Cluster, JobRecord
from ._seats import Seating

_ESTIMATED = "so efficiency is estimated from the nodes' load"
_RIGHT = (
    "Only root and SlurmUser may run sstat on other users' jobs:"
    ' install the sudo rule in cron/sudoers, and set sstat_prefix = ["sudo", "-n"]'
)
_SCRAPED_BY = 600
"""The age in seconds by which Prometheus knows a job."""
_CHURN = 100
"""So many CPUs may change hands between the list of nodes and that of jobs without a word about it."""


def warnings(
    cluster: Cluster,
    nodes: Sequence[Node],
    seating: Seating,
    about_figures: Sequence[str],
    waiting: Sequence[Waiting],
) -> tuple[str, ...]:
    found = [*sorted(cluster.warnings), *_of_lists(cluster, nodes, seating), *about_figures]
    if any("..." in job.tasks for job in waiting):
        found.append(
            "Slurm cut an array's list of tasks short, so more jobs wait than is shown; set SLURM_BITSTR_LEN=0"
        )
    return tuple(map(printable, found))


def partial(cluster: Cluster) -> tuple[str, ...]:
    """Return the warnings that tell of a failure. An idle cluster's exporters have nothing to tell."""
    failed = cluster.warnings & cluster.partial
    if NO_SERIES in cluster.warnings and any(
        job.state == "running" and (job.wall or 0) > _SCRAPED_BY for job in cluster.jobs.values()
    ):
        failed.add(NO_SERIES)
    return tuple(map(printable, sorted(failed)))


def _of_lists(cluster: Cluster, nodes: Sequence[Node], seating: Seating) -> Iterator[str]:
    if cluster.faults:
        name, fault = min(cluster.faults.items())
        yield f"Left out {format_count(len(cluster.faults), 'malformed record')}, such as {name}: {fault[:200]}"
    if homeless := sum(not held for held in seating.by_job):
        yield f"The list of nodes lacks the nodes of {format_count(homeless, 'job')}; save both lists together"
    hidden = sum(run.cores for node in nodes for run in node.runs if run.job == NO_JOB and run.state == "busy")
    if "jobs" not in cluster.kinds:
        yield f"There is no list of jobs, so busy CPUs have no job; also save {SAVE_JOBS}"
    elif any(
        share.nodes and not (share.threads or share.cores or share.cpus) for job in seating.jobs for share in job.shares
    ):
        yield f"The list of jobs does not say which CPUs they hold; save {SAVE_JOBS}, with -d"
    elif hidden > max(_CHURN, sum(node.allocated for node in cluster.nodes.values()) / 2):
        yield "Most jobs are hidden; with PrivateData=jobs, make mosaic's user an operator in sacctmgr"


def of_figures(cluster: Cluster, jobs: Sequence[JobRecord], figures: Sequence[Figure]) -> Iterator[str]:
    """Yield what the output of sstat and sacct lacks."""
    bases = {figure.basis for job, figure in zip(jobs, figures, strict=True) if job.state == "running"}
    if any(
        refused and step not in cluster.steps.live.get(job, ())
        for job, steps in cluster.steps.unread.items()
        for step, refused in steps.items()
    ):
        yield f"sstat was refused, {_ESTIMATED}. {_RIGHT}"
    elif bases and "measured" not in bases and not (cluster.samples or cluster.warnings):
        if not cluster.steps.live and not cluster.asked:
            remedy = "check the source's `sstat`" if "listing" in cluster.kinds else f"also save {SAVE_STEPS}"
            yield f"There are no figures from sstat, {_ESTIMATED}; {remedy}"
        elif all(step.cpu is None for steps in cluster.steps.live.values() for step in steps.values()):
            yield "sstat has no figures for any job; check that slurm.conf sets JobAcctGatherType"
    if cluster.steps.live and not (cluster.steps.has_sacct or cluster.steps.accounts or cluster.asked):
        yield "There are no figures from sacct, so the steps that jobs have finished are not counted"
