"""From a job's ad, its slots, or both, to a job."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from sys import intern

from msgspec import Struct, structs

from mosaic.model import Job, JobState, Part, Scalar

from . import _gpus as gpus
from . import _usage as usage
from ._ads import HELD, KIB, MIB, PARALLEL, RUNNING, SUSPENDED, JobAd, Slot
from ._reasons import reason

_UNIVERSES = {5: "vanilla", 7: "scheduler", 9: "grid", 10: "java", PARALLEL: "parallel", 12: "local", 13: "vm"}


class Host(Struct, gc=False):
    """A node, as its jobs see it."""

    names: tuple[str, ...]
    cores: float
    """The most that it could deliver."""


_NO_AD = JobAd("", RUNNING)
_NO_SLOT = Slot("", "", 0.0)
_NO_HOST = Host((), 0)


class JobMaker:
    def __init__(self, values: Callable[[JobAd], tuple[Scalar, ...]], heard: float, now: float | None) -> None:
        """`heard` is the present by the collector's clock; `now` stands in where a job's ad does not tell the time."""
        self._values = values
        self._heard = heard
        self._now = now or 0

    def running(self, job_id: str, slot: Slot, ad: JobAd | None, host: Host, suspended: bool, backfill: bool) -> Job:
        """A job on one slot. Where its schedd was not heard, the slot alone tells of it."""
        values = () if ad is None else self._values(ad)
        ad = ad or _NO_AD
        universe = ad.job_universe or slot.job_universe
        started, wall, age = self._times(slot, ad)
        resident, virtual = (slot.resident_set_size or 0) * KIB, (slot.image_size or 0) * KIB
        # A parallel job's ad has the figures now of one of its slots and now of all.
        if age is not None and universe != PARALLEL and usage.is_current(ad, age):
            cpu, cpu_wall, efficiency, basis = usage.from_job(ad, slot, wall or 0, host.cores)
            # The schedd rounds these up, and keeps the exact figure beside them.
            resident_peak = (ad.resident_raw or ad.resident_set_size or 0) * KIB
            # Before the first update, ImageSize is the size of the program's file.
            virtual_peak = resident_peak and (ad.image_raw or ad.image_size or 0) * KIB
        else:
            cpu, cpu_wall, efficiency, basis = usage.from_slot(slot, host.cores)
            resident_peak = virtual_peak = 0
        memory = ad.request_memory if isinstance(ad.request_memory, int) else ad.memory_provisioned or slot.memory
        user = ad.user or _user(slot.remote_user, slot.remote_owner, ad.owner)
        schedd, mark, _ = job_id.partition("#")
        # By position, in the order of the model's fields: keywords would take three times as long.
        job = Job(
            job_id,
            user,
            "suspended" if suspended else "running",
            slot.cpus,
            host.names,
            ad.acct_group or _group(ad.accounting_group or slot.accounting_group, user),
            ad.job_batch_name,
            intern(schedd) if mark else "",
            job_id.rpartition(".")[0] if mark else "",
            _UNIVERSES.get(universe, ""),
            ad.q_date,
            started,
            wall if cpu_wall is None or (wall or 0) > cpu_wall else cpu_wall,
            cpu,
            cpu_wall,
            efficiency,
            basis,
            memory * MIB if memory else None,
            resident or None,
            resident_peak if resident_peak > resident else resident or None,
            virtual or None,
            virtual_peak if virtual_peak > virtual else virtual or None,
            ad.allowed_execute_duration or ad.allowed_job_duration or ad.max_runtime,
            ad.num_job_starts and ad.num_job_starts - 1,
            values,
        )
        if slot.gpus or slot.assigned_gpus:
            use, peak = gpus.usage(slot, ad)
            job = structs.replace(
                job, gpus=gpus.count(slot), gpu_use=use, gpu_memory_peak=peak, gpu_model=gpus.model(slot)
            )
        return structs.replace(job, backfill=True) if backfill else job

    def elsewhere(self, ad: JobAd) -> Job:
        """A job that runs on no slot of this pool: on its submit host, on a grid, or flocked to another pool."""
        return self.running(ad.global_job_id, _NO_SLOT, ad, _NO_HOST, ad.job_status == SUSPENDED, False)

    def waiting(self, ad: JobAd) -> Job:
        """A pending or held job. What its ad says of use is about an earlier run."""
        state: JobState = "held" if ad.job_status == HELD else "pending"
        hosts = ad.min_hosts if ad.job_universe == PARALLEL else 1
        user = ad.user or ad.owner or "unknown"
        # A request that is an expression comes to one core at least.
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

    def _times(self, slot: Slot, ad: JobAd) -> tuple[float | None, float | None, float | None]:
        """When the run began, how long its program has run, and its age with the transfer of its input."""
        started = slot.job_start
        if not (begun := ad.job_current_start_date):
            # By the worker's clock up to when it sent the ad, and by the collector's since.
            sent = slot.my_current_time or slot.last_heard_from
            since = slot.last_heard_from and self._heard - slot.last_heard_from
            age = sent - started + since if started and sent >= started else None
            return started, age, age
        # The slot's date is the one that stays when the schedd goes silent, unless the slot's ad is of an earlier run.
        if not started or started < begun - 60:
            started = begun
        now, executing = ad.server_time or self._now, ad.job_current_start_executing_date
        if now < begun:
            return started, None, None
        return started, now - (executing if begun < executing <= now else begun), now - begun


def parallel(shares: Sequence[Job]) -> Job:
    """One job from its shares, one for each slot. Only the first was made with the job's ad."""
    by_node: dict[str, list[Job]] = {}
    for share in shares:
        by_node.setdefault(share.nodes[0], []).append(share)
    first, whole = shares[0], _part(shares)
    measured = sum(share.cores for share in shares if share.efficiency is not None)
    virtual = _total(share.virtual for share in shares)
    return structs.replace(
        first,
        cores=whole.cores,
        nodes=tuple(by_node),
        cpu=None,
        cpu_wall=None,
        efficiency=whole.efficiency,
        basis="unknown" if whole.efficiency is None else "rate",
        cores_measured=measured if 0 < measured < whole.cores else None,
        memory=first.memory and min(first.memory * len(shares), 1 << 60),
        resident=whole.resident,
        resident_peak=whole.resident,
        virtual=virtual,
        virtual_peak=virtual,
        gpus=whole.gpus,
        gpu_use=_mean((share.gpu_use, share.gpus) for share in shares),
        parts=tuple(_part(each, first.memory) for each in by_node.values()) if len(by_node) > 1 else (),
    )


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


def _part(shares: Sequence[Job], memory_each: int | None = None) -> Part:
    return Part(
        sum(share.cores for share in shares),
        memory_each and memory_each * len(shares),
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
