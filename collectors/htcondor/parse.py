"""From HTCondor's output to a snapshot."""

from collections.abc import Iterable, Sequence
from operator import attrgetter

from mosaic import limits
from mosaic.collector import Document
from mosaic.errors import SourceError
from mosaic.model import Job, Node, Queue, Snapshot, Words

from .ads import HELD, IDLE, ON_A_SLOT, JobAd
from .attributes import job_ad_with, shown_attributes, value_getter
from .claims import Claims
from .forms import SAVE_SLOTS
from .jobs import JobMaker
from .machines import machines
from .nodes import node_of
from .queues import queues
from .reading import Ads, newest
from .settings import HTCondorSource

WORDS = Words(
    queue="schedd",
    order="each schedd's order of job priority and age; fair share decides between users",
    ask_cores="request_cpus = {}",
    ask_memory="request_memory = {}",
    ask_gpus="request_gpus = {}",
)


def parse(documents: Sequence[Document], settings: HTCondorSource) -> Snapshot:
    shown = shown_attributes(settings.attributes)
    ads = Ads(documents, job_ad_with(shown))
    slots, job_ads = ads.slots.ads, _by_id(ads.jobs.ads)
    _need_slots(ads)
    heard = max(map(attrgetter("last_heard_from"), slots), default=0)
    now = max(heard, _latest(ads.jobs.ads, "server_time")) or _latest(slots, "my_current_time") or None

    found = machines(slots, heard - settings.silent_after)
    claims = Claims([slot for machine in found for slot in machine.slots], job_ads, settings.backfill_users)
    nodes = [node for machine in found if (node := node_of(machine, claims)).runs]
    _check_size(nodes)

    maker = JobMaker(value_getter(shown), heard, now)
    jobs = [maker.running(job_id, claim) for job_id, claim in claims.first.items()]
    for job_id, further in claims.further.items():
        jobs[claims.first[job_id].index] = maker.parallel(job_id, [claims.first[job_id], *further])
    slotless = [job_ads[job_id] for job_id in sorted(job_ads.keys() - claims.first.keys())]
    jobs += [maker.elsewhere(ad) for ad in slotless if ad.job_status in ON_A_SLOT]

    answered = {job_id.partition("#")[0] for job_id in job_ads}
    waiting = [ad for ad in slotless if ad.job_status in (IDLE, HELD)]
    lines, head = queues(waiting, answered, ads.schedds.ads, ads.tallies.ads, settings.queue_head)
    # An empty file is how condor_q says "no jobs", unless the slots show that there are some.
    nothing_waits = ads.has_empty_answer and not jobs and not lines
    return Snapshot(
        time=now,
        nodes=tuple(nodes),
        jobs=(*jobs, *map(maker.waiting, head)),
        pending=0 if nothing_waits else _sum_known(queue.pending for queue in lines),
        held=0 if nothing_waits else _sum_known(queue.held for queue in lines),
        queues=(*lines, *_unheard(jobs, lines)),
        attributes=shown,
        words=WORDS,
        skipped=ads.skipped,
        warnings=tuple(sorted({_warning(tally.name, tally.failure) for tally in ads.tallies.ads if tally.failure})),
    )


def _by_id(ads: Sequence[JobAd]) -> dict[str, JobAd]:
    by_id = {ad.global_job_id: ad for ad in ads}
    if len(by_id) < len(ads):
        for ad in ads:
            by_id[ad.global_job_id] = newest(by_id[ad.global_job_id], ad, attrgetter("server_time"))
    return by_id


def _latest(ads: Sequence[object], moment: str) -> float:
    return max(filter(None, map(attrgetter(moment), ads)), default=0.0)


def _need_slots(ads: Ads) -> None:
    """A pool may really have no slots, but then somebody has to have asked."""
    if ads.slots.ads or ads.tallies.ads:
        return
    if not ads.has_empty_answer or any(ad.job_status in ON_A_SLOT for ad in ads.jobs.ads):
        what = "jobs but no slots" if ads.jobs.ads else "no slots"
        raise SourceError(f"the HTCondor output has {what}; add the output of {SAVE_SLOTS}")


def _check_size(nodes: Sequence[Node]) -> None:
    sizes = [sum(map(attrgetter("cores"), node.runs)) for node in nodes]
    if (largest := max(sizes, default=0)) > limits.NODE_CORES:
        name = nodes[sizes.index(largest)].name
        raise SourceError(f"{name[:80]!r} has more than the limit of {limits.NODE_CORES:,} cores; check its slots")
    if sum(sizes) > limits.TOTAL_CORES:
        raise SourceError(f"the pool has more than the limit of {limits.TOTAL_CORES:,} cores; check its slots")


def _sum_known(counts: Iterable[int | None]) -> int | None:
    known = [count for count in counts if count is not None]
    return sum(known) if known else None


def _unheard(jobs: Sequence[Job], lines: Sequence[Queue]) -> list[Queue]:
    """The schedds that only their jobs' slots tell of."""
    names = set(map(attrgetter("queue"), jobs)) - {queue.name for queue in lines} - {""}
    return [Queue(name, None, None, open=None, note="known only from its jobs' slots") for name in sorted(names)]


def _warning(schedd: str, failure: str) -> str:
    return f"schedd {schedd}: {failure}; its waiting jobs are not counted, and its running ones have only a rate"
