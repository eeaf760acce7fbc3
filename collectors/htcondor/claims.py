"""Which job runs on which slots."""

from collections import Counter
from collections.abc import Mapping, Sequence

from msgspec import Struct

from mosaic.hosts import short_name
from mosaic.model import NO_JOB, Run, State

from .ads import ON_A_SLOT, PARALLEL, SUSPENDED, JobAd, Slot


class Host(Struct, gc=False):
    """A node, as its jobs see it."""

    names: tuple[str]
    cores: float
    """The most that it could deliver."""


class Claim(Struct, gc=False):
    """A job on a slot."""

    index: int
    """The job's place in `Snapshot.jobs`."""
    slot: Slot
    host: Host
    ad: JobAd | None
    suspended: bool
    backfill: bool


class Claims:
    """Numbers the running jobs, in the order in which their slots are laid out."""

    def __init__(self, slots: Sequence[Slot], ads: Mapping[str, JobAd], backfill_users: Sequence[str]) -> None:
        self.first: dict[str, Claim] = {}
        """Each job's first slot, by the job's id."""
        self.further: dict[str, list[Claim]] = {}
        """The other slots of parallel jobs."""
        self._ads = ads
        self._backfill_users = {
            user
            for user in {slot.remote_user for slot in slots}
            if user in backfill_users or user.partition("@")[0] in backfill_users
        }
        running = [slot for slot in slots if slot.global_job_id and not slot.absent]
        ids = {slot.global_job_id for slot in running}
        if strangers := ids.difference(ads):
            _respell(running, strangers, ads.keys() - ids)
        if strangers or len(ids) < len(running):
            _disown_earlier_runs(running)

    def run(self, slot: Slot, host: Host, suspended: bool) -> Run:
        """The cores of a slot that runs a job."""
        job_id = slot.global_job_id
        if not job_id and slot.remote_user:  # work that the startd fetched by itself, as for BOINC
            job_id = f"{slot.name}#{slot.job_start or 0:.0f}"
        backfill = slot.backfill_slot or slot.remote_user in self._backfill_users
        ad = self._ads.get(job_id)
        if ad is not None and ad.job_status == SUSPENDED:
            suspended = True
        state: State = "claimed" if suspended else "backfill" if backfill else "busy"
        if not job_id or (ad is not None and ad.job_status not in ON_A_SLOT):
            return Run(state, slot.cpus, NO_JOB)
        claim = Claim(len(self.first), slot, host, ad, suspended, backfill)
        if (first := self.first.setdefault(job_id, claim)) is not claim:
            self.further.setdefault(job_id, []).append(claim)
        return Run(state, slot.cpus, first.index)


def _respell(slots: Sequence[Slot], strangers: set[str], slotless: set[str]) -> None:
    """Join the ids that differ only in how the schedd's host is written."""
    if known := {_loose(job_id): job_id for job_id in sorted(slotless)}:
        for slot in slots:
            if slot.global_job_id in strangers:
                slot.global_job_id = known.get(_loose(slot.global_job_id), slot.global_job_id)


def _loose(job_id: str) -> tuple[str, str]:
    schedd, _, rest = job_id.partition("#")
    return short_name(schedd), rest


def _disown_earlier_runs(slots: Sequence[Slot]) -> None:
    """A job that has moved lingers in its old slot's ad. Only a parallel job really has several slots."""
    uses = Counter(slot.global_job_id for slot in slots)
    doubtful = [slot for slot in slots if uses[slot.global_job_id] > 1 and slot.job_universe not in (0, PARALLEL)]
    doubtful.sort(key=lambda slot: (slot.job_start or 0, slot.name))
    latest = {slot.global_job_id: slot for slot in doubtful}
    for slot in doubtful:
        if latest[slot.global_job_id] is not slot:
            slot.global_job_id = slot.remote_user = ""
