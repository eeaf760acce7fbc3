"""The rules for jobs."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mosaic.analysis.columns import Flags, Floats, applied, sum_by
from mosaic.collector import Need
from mosaic.findings import _remarks, wording
from mosaic.findings._figures import Jobs
from mosaic.findings._memory import Memory
from mosaic.findings._needs import Needs
from mosaic.findings._remarks import Remark
from mosaic.findings.cases import Cases
from mosaic.model import NO_JOB

__all__ = ["Jobs", "job_cases"]

_ONE_THREAD = (0.85, 1.05)  # cores


def job_cases(jobs: Jobs, excused: Flags) -> Iterator[Cases]:
    """The cases of every kind that is on, with each job under the first cause that applies."""
    open_to_blame = jobs.at_work & ~excused & ~jobs.exempt
    memory = Memory(jobs)
    rules = (
        _idle_gpu(jobs, memory),
        *_cpu(jobs, memory),
        memory.near_limit,
        _over_request(jobs, memory),
        memory.unused,
    )
    for cases in rules:
        if cases.kind not in jobs.settings.off:
            yield replace(cases, which=cases.which & open_to_blame)
            open_to_blame = open_to_blame & ~cases.which


def _cpu(jobs: Jobs, memory: Memory) -> Iterator[Cases]:
    """Find too little use. Unless it has stalled, a job is judged by the highest of its figures."""
    settings, cores, lately, lifetime, efficiency = (
        jobs.settings,
        jobs.cores,
        jobs.lately,
        jobs.lifetime,
        jobs.efficiency,
    )
    used = efficiency * cores
    answerable, single, several = jobs.mature & ~jobs.has_device & ~jobs.trifling, jobs.single, jobs.several
    wasted = jobs.unused(efficiency)
    cost = wasted * jobs.hours
    needs, remarks = _cores_needed(jobs, memory, used), _cpu_remarks(jobs)

    asleep = answerable & (efficiency < settings.no_cpu) & (used < 0.5)
    best = jobs.recent.best / jobs.own_share
    worked = (~asleep & (lifetime >= 4 * lately)) | (best >= 4 * settings.stalled)
    stalled = answerable & jobs.recent.whole & (lately < settings.stalled) & worked & ~_one_thread(lately * cores)
    stuck = jobs.unused(lately)
    facts = (lately.round(2), np.fmax(lifetime, best).round(2), cores, np.full(len(cores), float(settings.window)))
    cases = Cases("stalled", stalled, stuck, np.fmax(cost, stuck * settings.window / 3600), wording.stalled, facts)
    yield memory.added_to(replace(cases, remarks=remarks), hung=True)

    cases = Cases("no_cpu", asleep & ~stalled, wasted, cost, wording.no_cpu, (1.0 * (several & single), cores))
    yield memory.added_to(replace(cases, needs=replace(needs, memory=None), remarks=remarks), hung=True)

    judged = answerable & ~stalled & ~asleep & ~jobs.for_memory
    idle_nodes, idle_cores = _idle_parts(jobs)
    partly = judged & (idle_nodes > 0) & (idle_nodes < jobs.nodes)
    cases = Cases("no_cpu", partly, idle_cores, idle_cores * jobs.hours, wording.idle_nodes, (idle_nodes, jobs.nodes))
    yield memory.added_to(replace(cases, remarks=remarks), hung=False)

    low = judged & ~partly & (efficiency * jobs.threads < settings.low_cpu)
    serial = low & single & several & _one_thread(used)
    cases = Cases("one_thread", serial, wasted, cost, wording.one_thread, (np.ones(len(cores)), cores))
    yield memory.added_to(replace(cases, needs=needs, remarks=remarks), hung=False)

    enough = applied(Need.whole_cores, np.where(low, needs.amount, np.nan))
    ask = np.where(single & (enough < cores), enough, 0)
    requests = jobs.cluster.job.requests
    at_work = requests.whole_nodes & (used >= settings.low_cpu * requests.cores)
    cases = Cases("low_cpu", low & ~serial, wasted, cost, wording.low_cpu, (ask, efficiency.round(2), cores, at_work))
    yield memory.added_to(replace(cases, needs=needs, remarks=remarks), hung=False)


def _cores_needed(jobs: Jobs, memory: Memory, used: Floats, more: bool = False) -> Needs:
    """Round the busy cores, so that many jobs share one piece of advice. A part of a job proves no need."""
    amount = np.where(used < 2, used.round(2), used.round(1))
    amount = np.where(jobs.all_measured & (jobs.cores > 0), amount, np.nan)
    return Needs("cores", amount, jobs.cluster.job.cores, more, memory.needed, memory.settled)


def _cpu_remarks(jobs: Jobs) -> tuple[Remark, ...]:
    job = jobs.cluster.job
    unexplained = ~jobs.all_measured & ~job.caveats.where("cpu", "part")
    return (
        Remark(unexplained, _remarks.measured_part, (job.judged_cores, job.cores)),
        Remark(jobs.own_share < 1, _remarks.given_more, (job.cores,)),
        Remark(
            job.requests.whole_nodes & (job.requests.cores < job.cores), _remarks.whole_nodes, (job.requests.cores,)
        ),
        _remarks.caveats(job.caveats, "cpu"),
        _remarks.watched(job.sampled, job.seconds_judged),
    )


def _one_thread(used: Floats) -> Flags:
    return (used >= _ONE_THREAD[0]) & (used <= _ONE_THREAD[1])


def _idle_parts(jobs: Jobs) -> tuple[Floats, Floats]:
    """For each job, the nodes on which it is known to use no CPU, and its cores on them."""
    nodes, cores = np.zeros((2, len(jobs.cores)))
    limit = jobs.settings.no_cpu
    for index in np.flatnonzero(~jobs.single).tolist():
        parts = jobs.cluster.jobs[index].parts
        idle = [
            p.cores for p in parts if p.efficiency is not None and p.efficiency < limit and p.efficiency * p.cores < 0.5
        ]
        nodes[index], cores[index] = len(idle), sum(idle)
    return nodes, cores * jobs.own_share


def _over_request(jobs: Jobs, memory: Memory) -> Cases:
    """Find use beyond what a job holds, by the lowest of its figures. Cores that it got unasked slow nobody."""
    job = jobs.cluster.job
    held, used = job.judged_cores, jobs.least_used
    # Twice a tenth of a core slows nobody.
    which = jobs.mature & (used - held > (jobs.settings.over_request - 1) * np.maximum(held, 1))
    needs = _cores_needed(jobs, memory, used, more=True)
    enough = applied(Need.whole_cores, np.where(which, needs.amount, np.nan))
    ask = np.where(jobs.single & jobs.all_measured, enough, 0)
    cases = Cases(
        "over_request",
        which & ~job.caveats.where("cpu", "upper_bound", "peak"),
        0,
        (used - held) * jobs.hours,
        wording.over_request,
        (ask, used.round(1), jobs.cores),
        cost_rate=used - held,
        needs=needs,
        remarks=_cpu_remarks(jobs),
    )
    return memory.added_to(cases, hung=False)


def _idle_gpu(jobs: Jobs, memory: Memory) -> Cases:
    job, gpu, settings = jobs.cluster.job, jobs.cluster.gpu, jobs.settings
    use, measured = job.numbers("gpu_use"), np.fmin(jobs.gpus, job.numbers("gpus_measured"))
    idle_devices = (gpu.job != NO_JOB) & (gpu.use < settings.idle_gpu)
    idle = sum_by(gpu.job[idle_devices], np.ones(idle_devices.sum()), len(use))
    busy_devices = (gpu.job != NO_JOB) & (gpu.use >= settings.idle_gpu)
    some_work = np.bincount(gpu.job[busy_devices], minlength=len(use)) > 0
    idle = np.where((use < settings.idle_gpu) & ~some_work, measured, np.minimum(idle, measured))
    # Some schedulers give the use of this instant, and a healthy job pauses to load data or save its state.
    since_work = np.where(idle == measured, job.wall - jobs.recent.gpu_worked, np.nan)
    which = (idle > 0) & (job.wall >= settings.gpu_grace) & ~(since_work < settings.window)
    which &= ~job.caveats.where("gpu", "unknown", "lower_bound")

    sampled, watched = job.caveats.where("gpu", "sample"), np.fmin(job.watched.gpu_seconds, since_work)
    hours = np.where(sampled, np.fmin(np.fmax(watched, settings.window), job.wall), job.wall) / 3600
    cores = np.where((idle == jobs.gpus) & jobs.mature, jobs.unused(jobs.efficiency), 0)
    share = job.numbers("gpu_share")
    devices = idle * np.fmin(share / jobs.gpus, 1)
    working = np.where((measured == jobs.gpus) & (which | (use >= 0)), jobs.gpus - idle * which, np.nan)
    # A low mean over many devices may be all the work of one, which the job must keep.
    total = use * np.fmin(jobs.gpus, np.ceil(job.numbers("gpu_share")))
    working = np.where((working == 0) & (total >= settings.idle_gpu), np.ceil(total), working)
    few_cores = (cores > 0) & jobs.several & (jobs.efficiency * jobs.threads < settings.low_cpu)
    cases = Cases(
        "idle_gpu",
        which,
        cores,
        devices * settings.gpu_cost * hours + np.nan_to_num(cores * np.fmin(hours, jobs.hours)),
        wording.idle_gpu,
        (np.ceil(working / jobs.nodes), idle, jobs.gpus, use.round(2), ~jobs.single),
        wasted_gpus=devices,
        cost_rate=cores + devices * settings.gpu_cost,
        needs=Needs("gpus", working, jobs.gpus, memory=memory.needed, settled=memory.settled),
        remarks=(
            Remark(share < jobs.gpus, _remarks.device_share, (share,)),
            _remarks.caveats(job.caveats, "gpu"),
            _remarks.watched(sampled & (idle < jobs.gpus), watched),
            _remarks.never_at_work(sampled & (idle == jobs.gpus), watched),
            Remark(few_cores, _remarks.also_few_cores, ((jobs.efficiency * jobs.cores).round(1), jobs.cores)),
        ),
    )
    return memory.added_to(cases, hung=False)
