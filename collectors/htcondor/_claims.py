"""Which job runs on which slots."""

from collections.abc import Sequence
from functools import cache

from mosaic.hosts import short_name
from mosaic.model import Job, Run, State

from ._ads import ON_A_SLOT, ONE_SLOT, PARALLEL, RUNNING, SUSPENDED, JobAd, Slot
from ._jobs import Host, JobMaker
from ._reading import Ads


class Claims:
    """Makes the running jobs, in the order in which their slots are laid out.

    It takes each job's ad out of `ads`, which leaves there the jobs that have no slot.
    """

    def __init__(self, ads: Ads, maker: JobMaker, backfill_users: Sequence[str]) -> None:
        self._schedds = ads.with_jobs
        self._spellings = {short_name(schedd): schedd for schedd in sorted(ads.with_jobs)}
        self._ads = ads.jobs
        self._maker = maker
        self._is_backfill = cache(lambda user: user in backfill_users or user.partition("@")[0] in backfill_users)
        self._jobs: list[Job] = []
        self._shares: dict[str, tuple[int, JobAd | None, list[Slot], list[Job]]] = {}

    def enter(self, slot: Slot, host: Host, suspended: bool) -> tuple[Run, Job | None]:
        """The cores of a slot that runs a job, and the job as far as it is on this slot."""
        job_id, user = slot.global_job_id, slot.remote_user or slot.remote_owner
        if (ad := self._ads.take(job_id)) is None:
            job_id = self._respelt(job_id) if job_id else _own_id(slot) if user else ""
            ad = self._ads.take(job_id)
        backfill = slot.backfill_slot or self._is_backfill(user)
        if ad is not None and ad.job_status != RUNNING:
            suspended = suspended or ad.job_status == SUSPENDED
            if ad.job_status not in ON_A_SLOT:  # it has left since the slot's ad was sent
                self._ads.by_id[job_id] = ad
                job_id = ""
        state: State = "claimed" if suspended else "backfill" if backfill else "busy"
        if not job_id:
            return Run(state, slot.cpus), None
        job = self._maker.running(job_id, slot, ad, host, suspended, backfill)
        if slot.job_universe in ONE_SLOT:
            self._jobs.append(job)
            return Run(state, slot.cpus, len(self._jobs) - 1), job
        index, _, slots, shares = self._shares.setdefault(job_id, (len(self._jobs), ad, [], []))
        if not shares:
            self._jobs.append(job)
        slots.append(slot)
        shares.append(job)
        return Run(state, slot.cpus, index, measured=job.efficiency is not None or job.type != "parallel"), job

    def jobs(self) -> list[Job]:
        """Every job that was entered, each made whole."""
        for index, ad, slots, shares in self._shares.values():
            if len(shares) > 1 or (ad and ad.job_universe == PARALLEL and ad.min_hosts > 1):
                self._jobs[index] = self._maker.parallel(shares, slots, ad)
        return self._jobs

    def _respelt(self, job_id: str) -> str:
        """The id as the job's ad has it, where only the schedd's host is written in another way."""
        schedd, mark, rest = job_id.partition("#")
        other = self._spellings.get(short_name(schedd), schedd) + mark + rest
        return other if schedd not in self._schedds and other in self._ads.by_id else job_id


def _own_id(slot: Slot) -> str:
    """For work that the startd fetched by itself, as it does for BOINC."""
    return f"{slot.name} {slot.site or slot.resource}".rstrip()
