"""From HTCondor's output to a snapshot."""

from collections import deque
from collections.abc import Iterable, Sequence
from operator import attrgetter

from mosaic import limits
from mosaic.collector import Document, check_counts, check_sizes
from mosaic.errors import SourceError
from mosaic.model import Job, Queue, Snapshot, Words

from . import _services as services
from ._ads import HELD, ON_A_SLOT, PENDING, JobAd, Slot
from ._attributes import job_ad_with, moments, shown_attributes, value_getter
from ._claims import Claims
from ._forms import SAVE_JOBS, SAVE_SLOTS
from ._jobs import JobMaker
from ._log import Log, QueueLog, queue_logs
from ._machines import Machine, machines
from ._needs import POLICY, Matched
from ._nodes import node_of
from ._queues import queue_names, queues
from ._reading import Ads, newest
from ._requests import SlotSize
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
    schedd_logs = queue_logs(logs, ads.tallies.ads)
    if not schedd_logs:
        _need_slots(ads)
    _close(ads.slots.ads, logs)
    heard = _most(ads.slots.ads, "last_heard_from")
    now = max(heard, _most(ads.jobs.ads, "server_time")) or _most(ads.slots.ads, "my_current_time") or None

    if len(ads.slots.ads) > limits.NODES:
        check_counts(nodes=len({ad.machine for ad in ads.slots.ads}))
    # Each ad is let go once it has been used, so that the snapshot grows into the memory that the ads leave.
    found, job_ads = deque(machines(ads.slots.take(), heard - settings.silent_after)), _by_id(ads.jobs.take())
    maker = JobMaker(value_getter(shown), heard, now, _largest(found), settings.memory_limit == "request")
    claims = Claims(found, job_ads, maker, settings.backfill_users)
    matched = Matched(logs, now)
    nodes = [node for _ in range(len(found)) if (node := node_of(found.popleft(), claims, matched)).runs]
    check_sizes((node.name, sum(map(attrgetter("cores"), node.runs)), len(node.gpus)) for node in nodes)

    jobs = claims.jobs()
    slotless = (ad for ad in job_ads.values() if ad.job_status in ON_A_SLOT)
    jobs += map(maker.elsewhere, sorted(slotless, key=attrgetter("global_job_id")))
    waiting = [ad for ad in job_ads.values() if ad.job_status in PENDING or ad.job_status == HELD]
    lines, head = queues(waiting, claims.schedds, ads.schedds.ads, schedd_logs, settings.queue_head)
    # An empty file is how condor_q says "no jobs", unless the slots show that there are some.
    nothing_waits = ads.has_empty_answer and not jobs and not lines and not logs
    no_schedd = not lines and settings.schedds != () and bool(logs or jobs)
    lines += _unheard(jobs, lines)
    jobs += [matched.job(maker.waiting(ad), ad) for ad in head]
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
        skipped=ads.skipped,
        requests=maker.requests.records,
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
            *services.schedds(schedd_logs, queue_names(claims.schedds, ads.schedds.ads, schedd_logs)),
        ),
        partial=failures,
        moments=moments(shown, jobs, now),
        needs=matched.catalog.records,
        policy=POLICY,
    )


def _by_id(ads: Sequence[JobAd]) -> dict[str, JobAd]:
    by_id = {ad.global_job_id: ad for ad in ads}
    if len(by_id) < len(ads):
        for ad in ads:
            by_id[ad.global_job_id] = newest(by_id[ad.global_job_id], ad, attrgetter("server_time"))
    return by_id


def _most(ads: Sequence[object], attribute: str) -> float:
    return max(filter(None, map(attrgetter(attribute), ads)), default=0.0)


def _need_slots(ads: Ads) -> None:
    """A pool may really have no slots, but then somebody has to have asked."""
    if ads.slots.ads:
        return
    if not ads.has_empty_answer or any(ad.job_status in ON_A_SLOT for ad in ads.jobs.ads):
        what = "jobs but no slots" if ads.jobs.ads else "no slots"
        raise SourceError(f"the HTCondor output has {what}; add the output of {SAVE_SLOTS}")


def _close(slots: Sequence[Slot], logs: Iterable[Log]) -> None:
    """Give the slots the values that the collector found for their expressions."""
    attributes = {"stopping": "requirements", "unhealthy": "healthy", "refusing": "start"}
    closed = {name: attributes[why] for log in logs for why, names in log.closed.items() for name in names}
    for slot in slots if closed else ():
        if slot.name in closed:
            setattr(slot, closed[slot.name], False)


def _largest(found: Iterable[Machine]) -> SlotSize:
    """Return the most that any slot could offer."""
    sizes = set()
    for machine in found:
        for slot in machine.slots:
            sizes.add((slot.total_slot_cpus or slot.cpus, slot.total_slot_memory or slot.memory or 0))
            if slot.slot_type == "Dynamic":  # these come last, and are parts of the others
                break
    return SlotSize(max((cores for cores, _ in sizes), default=0), max((memory for _, memory in sizes), default=0))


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
