"""From a job's ad, its slots, or both, to a job."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from sys import intern
from typing import Any

from msgspec import Struct, structs

from mosaic.collector import Catalog
from mosaic.model import UNLISTED, Caveat, Job, JobState, Request, Scalar
from mosaic.units import format_count, format_size

from . import _usage as usage
from ._ads import HELD, KIB, MIB, PARALLEL, RUNNING, SUSPENDED, TRANSFERRING, JobAd, Slot
from ._attributes import readable
from ._gpus import with_gpus
from ._memory import memory_caveats
from ._parallel import joined
from ._reasons import needs_mending, phase, reason
from ._requests import Shape, request, retry_ceiling

_UNIVERSES = {5: "vanilla", 7: "scheduler", 9: "grid", 10: "java", PARALLEL: "parallel", 12: "local", 13: "vm"}
WITHOUT_SLOTS = (7, 9, 12)
_SOME_SLOTS = "only some of its slots are shown"


class Host(Struct, gc=False):
    """A node, as its jobs see it."""

    names: tuple[str, ...]
    cores: float
    """The most that it could deliver."""
    gpu_shares: Mapping[str, int]
    """For each device that it offers more than once, how often."""


_NO_AD = JobAd("", RUNNING)
_NO_SLOT = Slot("", "", 0.0)
_NO_HOST = Host((), 0, {})


class JobMaker:
    """Makes jobs, and collects the requests and caveats that they share."""

    def __init__(
        self,
        shown: Callable[[JobAd], tuple[Scalar, ...]],
        heard: float,
        now: float | None,
        limited_by_request: bool,
    ) -> None:
        """`heard` is the present by the collector's clock; `now` stands in where a job's ad does not tell the time."""
        self._shown = shown
        # The jobs of one cluster mostly have the same values, and can share one tuple.
        self._readable = cache(readable)
        self._heard = heard
        self._now = now or 0
        self._limited_by_request = limited_by_request
        self.requests: Catalog[Request] = Catalog()
        self.caveats: Catalog[tuple[Caveat, ...]] = Catalog()
        self._alike = cache(self._shared_fields)
        self._with_caveat = cache(self._add_caveat)

    def running(self, job_id: str, slot: Slot, ad: JobAd | None, host: Host, suspended: bool, backfill: bool) -> Job:
        """Return a job on one slot. Where its schedd was not heard, the slot alone tells of it."""
        values = () if ad is None else self._readable(self._shown(ad))
        ad = ad or _NO_AD
        universe = ad.job_universe or slot.job_universe
        started, wall, age = self._times(slot, ad)
        docker = ad.stats_lifetime_starter is None and usage.in_docker(ad, slot)
        peak, virtual = slot.resident_set_size or 0, slot.image_size or 0
        virtual_peak = 0
        # A parallel job's ad has the figures now of one of its slots and now of all.
        if age is not None and universe != PARALLEL and usage.is_current(ad, age):
            cpu, cpu_wall, efficiency, basis, caveat = usage.from_job(ad, slot, wall or 0, host.cores, docker)
            # The schedd rounds these up, and keeps the exact figure beside them.
            if told := ad.resident_raw or ad.resident_set_size:
                peak = told if told > peak else peak
                # Before the first update, ImageSize is the size of the program's file; with cgroups it is resident.
                if (image := ad.image_raw or ad.image_size or 0) > virtual and image > told:
                    virtual_peak = image
        else:
            cpu, cpu_wall, efficiency, basis, caveat = usage.from_slot(slot, host.cores, docker)
        if docker:
            virtual = virtual_peak = 0
        virtual_bytes, asked = virtual * KIB or None, ad.request_memory
        memory, memory_limit, request_index, caveats = self._alike(
            caveat,
            slot.condor_version if peak else None,
            docker,
            ad.request_cpus,
            asked,
            ad.request_gpus,
            retry_ceiling(ad) if ad.memory_transform or ad.retry_request_memory else None,
            type(asked) is int and peak > asked * KIB,
            slot.cpus,
            slot.memory or ad.memory_provisioned,
            slot.slot_type == "Static",
        )
        user = ad.user or _user(slot.remote_user, slot.remote_owner, ad.owner)
        schedd, mark, _ = job_id.partition("#")
        # By position, in the order of the model's fields: with more keywords it takes three times as long.
        job = Job(
            job_id,
            user,
            "suspended" if suspended else "running",
            slot.cpus,
            host.names,
            ad.acct_group or group_of(ad.accounting_group or slot.accounting_group, ad.acct_group_user, user),
            ad.job_batch_name,
            intern(schedd) if mark else "",
            _dag_batch(ad) if ad.dagman_job_id else job_id.rpartition(".")[0] if mark else "",
            _UNIVERSES.get(universe, ""),
            ad.q_date,
            started,
            wall if cpu_wall is None or (wall or 0) > cpu_wall else cpu_wall,
            cpu,
            cpu_wall,
            efficiency,
            basis,
            memory,
            None,
            peak * KIB or None,
            virtual_bytes,
            virtual_peak * KIB or virtual_bytes,
            ad.allowed_execute_duration or ad.allowed_job_duration or ad.max_runtime,
            ad.num_job_starts and ad.num_job_starts - 1,
            values,
            request=request_index,
            caveats=caveats,
        )
        if memory_limit or backfill:
            job = structs.replace(job, memory_limit=memory_limit, backfill=backfill)
        if ad.num_job_starts > 1:
            job = structs.replace(job, lost_seconds=_lost(ad))
        if slot.gpus or slot.assigned_gpus:
            job, shared = with_gpus(job, slot, ad, host.gpu_shares)
            if shared:
                job = structs.replace(job, caveats=self._with_caveat(job.caveats, shared))
        if ad.transferring_input or ad.transferring_output or ad.deferral_time or ad.job_status == TRANSFERRING:
            return self._in_phase(job, ad)
        return job

    def parallel(self, shares: Sequence[Job], slots: Sequence[Slot], ad: JobAd | None) -> Job:
        """Return a job that has several slots, or that asked for several, from its share of each."""
        ad = ad or _NO_AD
        job = joined(shares, [slot.name for slot in slots])
        asked = ad.request_memory
        shape = Shape(
            ad.request_cpus,
            asked,
            ad.request_gpus,
            retry_ceiling(ad),
            outgrown=isinstance(asked, int) and any((share.resident_peak or 0) > asked * MIB for share in shares),
            slot_cores=job.cores / len(slots),
            slot_memory=job.memory and job.memory // MIB // len(slots),
            static=any(slot.slot_type == "Static" for slot in slots),
            slots=len(slots),
            machine_count=max(ad.min_hosts, len(slots)),
        )
        known = self.caveats.records
        caveats = [each for index in {share.caveats for share in shares} - {UNLISTED} for each in known[index]]
        if job.efficiency is not None:
            caveats = [each for each in caveats if each.proof != "unknown"]
        if len(slots) < ad.min_hosts:
            caveats += Caveat("cpu", "part", _SOME_SLOTS), Caveat("memory", "part", _SOME_SLOTS)
        return structs.replace(
            job,
            request=self.requests.index(request(shape)),
            caveats=self.caveats.index(tuple(sorted(set(caveats), key=repr))),
        )

    def elsewhere(self, ad: JobAd) -> Job:
        """Return a job that runs on no slot of this pool: on its submit host, on a grid, or flocked to another pool."""
        return self.running(ad.global_job_id, _NO_SLOT, ad, _NO_HOST, ad.job_status == SUSPENDED, False)

    def waiting(self, ad: JobAd) -> Job:
        """Return a pending or held job. What its ad says of use is about an earlier run."""
        state: JobState = "held" if ad.job_status == HELD else "pending"
        hosts = ad.min_hosts if ad.job_universe == PARALLEL else 0 if ad.job_universe in WITHOUT_SLOTS else 1
        user = ad.user or ad.owner or "unknown"
        # A request that is an expression comes to one core at least.
        cores = ad.request_cpus if isinstance(ad.request_cpus, float) else ad.cpus_provisioned
        memory = ad.request_memory if isinstance(ad.request_memory, int) and hosts else None
        return Job(
            ad.global_job_id,
            user,
            state,
            (cores or 1) * hosts,
            group=ad.acct_group or group_of(ad.accounting_group, ad.acct_group_user, user),
            name=ad.job_batch_name,
            queue=ad.global_job_id.partition("#")[0],
            batch=batch_of(ad),
            type=_UNIVERSES.get(ad.job_universe, ""),
            submitted=ad.q_date,
            memory=None if memory is None else min(memory * hosts, 1 << 40) * MIB,
            limit=ad.allowed_execute_duration or ad.allowed_job_duration or ad.max_runtime,
            restarts=ad.num_job_starts,
            attributes=self._readable(self._shown(ad)),
            gpus=ad.request_gpus * hosts if isinstance(ad.request_gpus, int) else 0,
            reason=reason(ad, ad.server_time or self._now),
            node_count=hosts,
            lost_seconds=_lost(ad) if ad.num_job_starts else None,
            needs_mending=needs_mending(ad),
        )

    def _shared_fields(
        self, cpu: Caveat | None, version: str | None, docker: bool, *values: Any
    ) -> tuple[int | None, int | None, int, int]:
        """Return a job's `memory`, `memory_limit`, `request` and `caveats`, which many jobs have alike.

        `values` are a `Shape`'s, and `version` is the slot's, or None if the job has no memory figure.
        """
        shape = Shape(*values)
        asked = shape.memory if isinstance(shape.memory, int) else 0
        held = shape.slot_memory or asked
        limit = min(asked or held, held) if self._limited_by_request else held
        # An overrun is planned for as long as a retry would get more.
        limit = max(limit, shape.retry or 0)
        caveats = (cpu, *(() if version is None else memory_caveats(version, docker)))
        return (
            held * MIB or None,
            None if limit == held == asked else limit * MIB or None,
            self.requests.index(request(shape)) if shape.slot_cores else UNLISTED,
            self.caveats.index(tuple(filter(None, caveats))),
        )

    def _add_caveat(self, index: int, caveat: Caveat) -> int:
        return self.caveats.index((*(() if index == UNLISTED else self.caveats.records[index]), caveat))

    def _in_phase(self, job: Job, ad: JobAd) -> Job:
        now, why = phase(ad, ad.server_time or self._now)
        if now != "starting":
            return structs.replace(job, phase=now, reason=why)
        return structs.replace(
            job, phase=now, reason=why, cpu=None, cpu_wall=None, efficiency=None, basis="unknown", caveats=UNLISTED
        )

    def _times(self, slot: Slot, ad: JobAd) -> tuple[float | None, float | None, float | None]:
        """Return when the run began, how long its program has run, and its age with the transfer of its input."""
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
        if executing < begun and isinstance(ad.deferral_time, float):
            executing = ad.deferral_time
        return started, now - (executing if begun < executing <= now else begun), now - begun


def _lost(ad: JobAd) -> float | None:
    """Return the time of its earlier runs, less what was committed: up to a checkpoint, or to an exit of its own."""
    return None if ad.remote_wall_clock_time is None else max(ad.remote_wall_clock_time - ad.committed_time, 0)


def _user(remote_user: str, remote_owner: str, owner: str) -> str:
    for name in (remote_user, remote_owner):
        if name and (not owner or name.partition("@")[0] == owner):
            return name
    return owner or "unknown"


@lru_cache(1 << 14)
def group_of(accounting_group: str, group_user: str, user: str) -> str:
    """Return the group in "group.user", which a slot follows with "@domain". A user's name alone is no group."""
    name = accounting_group.partition("@")[0]
    for person in filter(None, (group_user.partition("@")[0], user.partition("@")[0])):
        if name == person or name.endswith(f".{person}"):
            return name[: -len(person) - 1]
    return name.rpartition(".")[0] or name


def batch_of(ad: JobAd) -> str:
    """Return what the jobs of one cluster, or like nodes of one DAG, share."""
    return _dag_batch(ad) if ad.dagman_job_id else ad.global_job_id.rpartition(".")[0]


def _dag_batch(ad: JobAd) -> str:
    """Return the batch of a DAG's node, which is a cluster of its own: the nodes that one line can serve."""
    schedd = ad.global_job_id.partition("#")[0]
    return f"{schedd}#{ad.dagman_job_id} ({_in_short(ad.request_cpus, ad.request_memory, ad.request_gpus)})"


@lru_cache(1 << 12)
def _in_short(cores: float | str | None, memory: int | str | None, gpus: int | str | None) -> str:
    return ", ".join(
        (
            *([format_count(cores, "core")] if isinstance(cores, float) else []),
            *([format_size(memory * MIB)] if isinstance(memory, int) else []),
            *([format_count(gpus, "GPU")] if isinstance(gpus, int) and gpus else []),
        )
        or ["DAG"]
    )
