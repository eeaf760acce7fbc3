"""From HTCondor's output to a snapshot."""

from collections.abc import Iterable, Sequence
from operator import attrgetter

from mosaic.collector import Document, check_counts, check_sizes
from mosaic.errors import SourceError
from mosaic.model import Job, Queue, Snapshot, Words

from . import _services as services
from ._ads import ON_A_SLOT
from ._attributes import job_ad_with, moments, shown_attributes, value_getter
from ._forms import SAVE_JOBS, SAVE_SLOTS
from ._jobs import JobMaker
from ._log import Log, QueueLog, queue_logs
from ._machines import Machines
from ._needs import POLICY, Matched
from ._pool import laying_out
from ._queues import queue_names, queues
from ._reading import Ads
from ._settings import HTCondorSource

WORDS = Words(
    queue="schedd",
    order="each schedd's order of job priority and age; fair share decides between users",
    ask_cores="request_cpus = {}",
    ask_memory="request_memory = {}MB",
    ask_gpus="request_gpus = {}",
    drain="condor_drain {}",
    scheduler="HTCondor",
)
_NO_SLOTS = "the pool has no slots; if this is saved output, check that condor_status succeeded when it was saved"
_NO_MATCH = "no slot matches `constraint`; try it with `condor_status -constraint`"
_UNMATCHED = "the waiting jobs' Requirements could not be matched"
_MATCH_REMEDY = "raise `timeout`, or set `match_requests = 0`"
_LOSS = "waiting jobs are not counted, and running ones have only their slot's rate"
_NO_SCHEDD = f"the collector knows of no schedd, so {_LOSS}"
_NO_SAVED_JOBS = f"no schedd was heard, so {_LOSS}; add the output of {SAVE_JOBS}"


def parse(documents: Sequence[Document], settings: HTCondorSource) -> Snapshot:
    shown = shown_attributes(settings.attributes)
    logs, documents = Log.split(documents)
    ads = Ads(documents, job_ad_with(shown))
    schedd_logs = queue_logs(logs, ads.tallies)
    if not schedd_logs:
        _need_slots(ads)
    check_counts(nodes=len(ads.slots.by_host))
    heard = ads.slots.heard
    now = max(heard, ads.jobs.server_time) or ads.slots.sent or None

    machines = Machines(ads.slots, logs, heard - settings.silent_after)
    maker = JobMaker(value_getter(shown), heard, now, settings.memory_limit == "request")
    matched = Matched(logs)
    with laying_out(ads, machines, maker, matched, settings.backfill_users) as laid_out:
        queued = ads.jobs.each(ads.jobs.waiting)
        lines, head = queues(queued, ads.with_jobs, ads.schedds, schedd_logs, settings.queue_head)
        waiting = [matched.job(maker.waiting(ad), ad) for ad in ads.jobs.each(head)]
        pool = laid_out()
    nodes, jobs = pool.nodes, pool.jobs
    check_sizes((node.name, sum(map(attrgetter("cores"), node.runs)), len(node.gpus)) for node in nodes)

    jobs += map(maker.elsewhere, sorted(ads.jobs.running(), key=attrgetter("global_job_id")))
    # An empty file is how condor_q says "no jobs", unless the slots show that there are some.
    nothing_waits = ads.has_empty_answer and not jobs and not lines and not logs
    no_schedd = not lines and settings.schedds != () and bool(logs or jobs)
    lines += _unheard(jobs, lines)
    jobs += waiting
    failures = _failures(logs, schedd_logs)
    return Snapshot(
        time=now,
        nodes=tuple(nodes),
        jobs=tuple(jobs),
        pending=0 if nothing_waits else _sum_known(queue.pending for queue in lines),
        held=0 if nothing_waits else _sum_known(queue.held for queue in lines),
        queues=tuple(lines),
        attributes=shown,
        words=WORDS,
        skipped=ads.unusable + len(pool.damaged | ads.damaged),
        requests=pool.bounded(maker.requests.records),
        caveats=maker.caveats.records,
        warnings=(
            *(warning for log in logs for warning in log.warnings),
            *(() if nodes else (_NO_MATCH if settings.constraint else _NO_SLOTS,)),
            *((_NO_SCHEDD if logs else _NO_SAVED_JOBS,) if no_schedd else ()),
            *failures,
            *(f"{_UNMATCHED}: {log.match_failure}; {_MATCH_REMEDY}" for log in logs if log.match_failure),
        ),
        services=(
            *services.negotiator(logs, heard - settings.silent_after),
            *services.schedds(schedd_logs, queue_names(ads.with_jobs, ads.schedds, schedd_logs)),
        ),
        partial=failures,
        moments=moments(shown, jobs, now),
        needs=matched.catalog.records,
        policy=POLICY,
    )


def _need_slots(ads: Ads) -> None:
    """A pool may really have no slots, but then somebody has to have asked."""
    if ads.slots.by_host:
        return
    jobs = list(ads.jobs.each(ads.jobs.by_id))
    if not ads.has_empty_answer or any(ad.job_status in ON_A_SLOT for ad in jobs):
        what = "jobs but no slots" if jobs else "no slots"
        raise SourceError(f"the HTCondor output has {what}; add the output of {SAVE_SLOTS}")


def _sum_known(counts: Iterable[int | None]) -> int | None:
    known = [count for count in counts if count is not None]
    return sum(known) if known else None


def _unheard(jobs: Sequence[Job], lines: Sequence[Queue]) -> list[Queue]:
    """The schedds that only their jobs' slots tell of."""
    names = set(map(attrgetter("queue"), jobs)) - {queue.name for queue in lines} - {""}
    return [Queue(name, None, None, open=None, note="known only from its jobs' slots") for name in sorted(names)]


def _failures(logs: Iterable[Log], schedds: Iterable[QueueLog]) -> tuple[str, ...]:
    """Return a warning for each query that failed."""
    lines = {f"schedd {log.name}: {log.failure}; its {_LOSS}" for log in schedds if log.failure}
    remedy = "if the collector does not tell of it, set `negotiator = false`"
    causes = filter(None, (log.negotiator_failure for log in logs))
    return tuple(sorted(lines | {f"whether the negotiator works is unknown: {cause}; {remedy}" for cause in causes}))
