"""From a job's ad, its slots, or both, to a job."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from msgspec import structs

from mosaic.model import Job, JobState, Part, Scalar

from . import gpus, usage
from .ads import HELD, KIB, MIB, PARALLEL, RUNNING, SUSPENDED, JobAd, Slot
from .claims import Claim, Host
from .reasons import reason

_UNIVERSES = {5: "vanilla", 7: "scheduler", 9: "grid", 10: "java", PARALLEL: "parallel", 12: "local", 13: "vm"}
_NO_AD = JobAd("", RUNNING)
_NO_SLOT = Slot("", "", 0)
_ELSEWHERE = Host(("",), float("inf"))


class JobMaker:
    def __init__(self, values: Callable[[JobAd], tuple[Scalar, ...]], heard: float, now: float | None) -> None:
        """`heard` is the present by the collector's clock; `now` stands in where a job's ad does not tell the time."""
        self._values = values
        self._heard = heard
        self._now = now or 0

    def running(self, job_id: str, claim: Claim) -> Job:
        """A job on one slot. Where its schedd was not heard, the slot alone tells of it."""
        slot, ad = claim.slot, claim.ad or _NO_AD
        cores = slot.cpus or ad.cpus_provisioned or 1
        started, resident, virtual = slot.job_start, slot.resident_set_size, slot.image_size
        resident_peak, virtual_peak = resident or 0, virtual or 0
        current = False
        if begun := ad.job_current_start_date:
            now = ad.server_time or self._now
            executing = ad.job_current_start_executing_date
            wall = now - (executing if executing > begun else begun) if now >= begun else None
            current = usage.is_current(ad, now - begun)
            # The slot's date is the one that stays when the schedd goes silent, unless the slot's ad is of an old run.
            if not started or started < begun - 60:
                started = begun
        else:
            wall = self._age(slot)
            current = wall is not None and usage.is_current(ad, wall)
        if current:
            cpu, cpu_wall, efficiency, basis = usage.from_job(ad, slot, wall or 0, cores, claim.host.cores)
            # The schedd rounds these up, and keeps the exact figure beside them.
            if (peak := ad.resident_raw or ad.resident_set_size) and peak > resident_peak:
                resident_peak = peak
            if peak and (peak := ad.image_raw or ad.image_size) and peak > virtual_peak:
                virtual_peak = peak
        else:
            cpu, cpu_wall, efficiency, basis = usage.from_slot(slot, claim.host.cores)
        if cpu_wall and (wall is None or wall < cpu_wall):
            wall = cpu_wall
        memory = ad.request_memory if isinstance(ad.request_memory, int) else ad.memory_provisioned or slot.memory
        user = ad.user or _user(slot.remote_user, slot.remote_owner, ad.owner)
        job = Job(
            job_id,
            user,
            "suspended" if claim.suspended else "running",
            slot.cpus,
            claim.host.names,
            ad.acct_group or _group(ad.accounting_group or slot.accounting_group, user),
            ad.job_batch_name,
            job_id.partition("#")[0],
            job_id.rpartition(".")[0] if job_id.count("#") == 2 else "",
            _UNIVERSES.get(ad.job_universe or slot.job_universe, ""),
            ad.q_date,
            started,
            wall,
            cpu,
            cpu_wall,
            efficiency,
            basis,
            memory * MIB if memory else None,
            resident * KIB if resident else None,
            resident_peak * KIB or None,
            virtual * KIB if virtual else None,
            virtual_peak * KIB or None,
            ad.allowed_execute_duration or ad.allowed_job_duration or ad.max_runtime,
            ad.num_job_starts - 1 if ad.num_job_starts else 0,
            () if ad is _NO_AD else self._values(ad),
        )
        if claim.backfill:
            job = structs.replace(job, backfill=True)
        if slot.gpus or slot.assigned_gpus:
            use, most = gpus.usage(slot, claim.ad)
            return structs.replace(
                job, gpus=gpus.count(slot), gpu_use=use, gpu_memory_peak=most, gpu_model=gpus.model(slot)
            )
        return job

    def parallel(self, job_id: str, claims: Sequence[Claim]) -> Job:
        """A job on several slots. Its ad has the figures now of one slot and now of all, so only the slots' count."""
        shares = [self.running(job_id, structs.replace(claim, ad=None)) for claim in claims]
        by_node: dict[str, list[Job]] = {}
        for share in shares:
            by_node.setdefault(share.nodes[0], []).append(share)
        job, whole = self.running(job_id, claims[0]), _part(shares)
        measured = sum(share.cores for share in shares if share.efficiency is not None)
        return structs.replace(
            job,
            cores=whole.cores,
            nodes=tuple(by_node),
            cpu=None,
            cpu_wall=None,
            efficiency=whole.efficiency,
            basis="unknown" if whole.efficiency is None else "rate",
            cores_measured=measured if 0 < measured < whole.cores else None,
            memory=job.memory and job.memory * len(shares),
            resident=whole.resident,
            resident_peak=whole.resident,
            virtual=_total(share.virtual for share in shares),
            virtual_peak=_total(share.virtual for share in shares),
            gpus=whole.gpus,
            gpu_use=_mean((share.gpu_use, share.gpus) for share in shares),
            parts=tuple(map(_part, by_node.values())) if len(by_node) > 1 else (),
        )

    def elsewhere(self, ad: JobAd) -> Job:
        """A job that runs on no slot of this pool: on its submit host, on a grid, or flocked to another pool."""
        job = self.running(ad.global_job_id, Claim(0, _NO_SLOT, _ELSEWHERE, ad, ad.job_status == SUSPENDED, False))
        return structs.replace(job, nodes=(), cpu=None, cpu_wall=None, efficiency=None, basis="unknown")

    def waiting(self, ad: JobAd) -> Job:
        """A pending or held job. What its ad says of use is about an earlier run."""
        state: JobState = "held" if ad.job_status == HELD else "pending"
        hosts = ad.min_hosts if ad.job_universe == PARALLEL else 1
        user = ad.user or ad.owner or "unknown"
        cores = ad.request_cpus if isinstance(ad.request_cpus, float) else ad.cpus_provisioned
        return Job(
            ad.global_job_id,
            user,
            state,
            (cores or 1) * hosts,
            group=ad.acct_group or _group(ad.accounting_group, user),
            name=ad.job_batch_name,
            queue=ad.global_job_id.partition("#")[0],
            batch=ad.global_job_id.rpartition(".")[0],
            type=_UNIVERSES.get(ad.job_universe, ""),
            submitted=ad.q_date,
            memory=min(ad.request_memory * hosts, 1 << 40) * MIB if isinstance(ad.request_memory, int) else None,
            limit=ad.allowed_execute_duration or ad.allowed_job_duration or ad.max_runtime,
            restarts=max(ad.num_job_starts - 1, 0),
            attributes=self._values(ad),
            gpus=ad.request_gpus * hosts if isinstance(ad.request_gpus, int) else 0,
            reason=reason(ad),
            node_count=hosts,
        )

    def _age(self, slot: Slot) -> float | None:
        """By the worker's clock up to when it sent the ad, and by the collector's since."""
        sent = slot.my_current_time or slot.last_heard_from
        if not slot.job_start or sent < slot.job_start:
            return None
        return sent - slot.job_start + (self._heard - slot.last_heard_from if slot.last_heard_from else 0)


def _user(remote_user: str, remote_owner: str, owner: str) -> str:
    for name in (remote_user, remote_owner):
        if name and (not owner or name.partition("@")[0] == owner):
            return name
    return owner or "unknown"


@lru_cache(1 << 14)
def _group(accounting_group: str, user: str) -> str:
    """The group in "group.user", which a slot follows with "@domain"."""
    name = accounting_group.partition("@")[0]
    group = name.removesuffix("." + user.partition("@")[0])
    return group if group != name else name.rpartition(".")[0] or name


def _part(shares: Sequence[Job]) -> Part:
    return Part(
        sum(share.cores for share in shares),
        _total(share.memory for share in shares),
        sum(share.gpus for share in shares),
        _mean((share.efficiency, share.cores) for share in shares),
        _total(share.resident for share in shares),
    )


def _total(amounts: Iterable[int | None]) -> int | None:
    known = [amount or 0 for amount in amounts]
    return sum(known) if all(known) else None


def _mean(weighted: Iterable[tuple[float | None, float]]) -> float | None:
    known = [(value, weight) for value, weight in weighted if value is not None and weight]
    return sum(value * weight for value, weight in known) / sum(weight for _, weight in known) if known else None
