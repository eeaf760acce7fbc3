"""The rules for jobs."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import Flags, Floats, ratio, sum_by
from mosaic.analysis.tracking import Recent, recent
from mosaic.findings import wording
from mosaic.findings.cases import Cases, matching
from mosaic.findings.wording import MIB
from mosaic.model import NO_JOB

_ONE_THREAD = (0.85, 1.05)  # cores
_HELD_FOR_MEMORY = 0.75  # of the memory that goes with its cores
_WHOLE_NODE = 0.85
_HEADROOM = 1.25
_TRIFLE = 0.1  # cores


class Jobs:
    """What the rules need to know of each job, beyond `Cluster.job`."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster, self.settings = cluster, cluster.config.findings
        job, run = cluster.job, cluster.run
        parts = [recent(source.snapshot) for source in cluster.sources]
        self.recent = Recent(*map(np.concatenate, zip(*parts, strict=True)))
        self.cores = job.judged_cores
        self.hours = job.wall / 3600
        self.gpus = job.numbers("gpus")
        self.mature = (self.cores > 0) & (np.fmin(job.wall, job.numbers("cpu_wall")) >= self.settings.grace)
        """Running, with a figure of its own that covers more than its start."""
        self.node_size = cluster.cores.sum(axis=1)
        self.threads = np.maximum(np.append(cluster.node.threads, 1)[job.node], 1)
        self.memory_a_core = np.append(ratio(cluster.node.memory, self.node_size), np.nan)[job.node]
        self.peak = np.fmax(job.numbers("resident_peak"), job.numbers("resident"))
        self.nodes = np.ones(len(self.cores))
        spread = run.job[(run.job != NO_JOB) & (run.node != np.append(job.node, -1)[run.job])]
        for index in np.flatnonzero(np.bincount(spread)).tolist():
            self.nodes[index] = max(len(cluster.jobs[index].nodes), 2)
        self.single = self.nodes == 1

    def unused(self, efficiency: Floats) -> Floats:
        """The cores left unused. One busy thread on a core that has two leaves none."""
        result: Floats = self.cores * np.maximum(1 - efficiency * self.threads, 0)
        return result


def job_cases(jobs: Jobs, excused: Flags) -> Iterator[Cases]:
    """The cases of every kind that is on, with each job under the first cause that applies."""
    open_to_blame = jobs.mature & ~excused & ~_exempt(jobs.cluster)
    rules = (_idle_gpu(jobs), *_cpu(jobs), _memory_limit(jobs), _over_request(jobs), _unused_memory(jobs))
    for cases in rules:
        if cases.kind not in jobs.settings.off:
            yield replace(cases, which=cases.which & open_to_blame)
            open_to_blame = open_to_blame & ~cases.which


def _exempt(cluster: Cluster) -> Flags:
    job, settings = cluster.job, cluster.config.findings
    # A job that was sent to a partition is judged by that one, not by the others that its node is in.
    partitions = {queue.name for source in cluster.sources for queue in source.snapshot.queues if queue.partition}
    on_node = np.append(matching(cluster.node.partition, settings.exempt_partitions), False)[job.node]
    exempt: Flags = on_node & ~job.queue.where(partitions.__contains__)
    exempt |= matching(job.queue, settings.exempt_partitions) | matching(job.group, settings.exempt_groups)
    return exempt | matching(job.user, settings.exempt_users) | matching(job.full_user, settings.exempt_users)


def _cpu(jobs: Jobs) -> Iterator[Cases]:
    """Too little use. A job gets the better of its lifetime and recent figures, unless it has stalled."""
    settings, cores, lately = jobs.settings, jobs.cores, jobs.recent.efficiency
    lifetime = jobs.cluster.job.efficiency
    efficiency = np.fmax(lifetime, lately)
    used = efficiency * cores
    answerable, single = (jobs.gpus == 0) & (cores >= _TRIFLE), jobs.single
    wasted = jobs.unused(efficiency)
    cost = wasted * jobs.hours

    asleep = answerable & (efficiency < settings.no_cpu) & (used < 0.5)
    before = np.fmax(lifetime, jobs.recent.best)
    worked = (~asleep & (lifetime >= 4 * lately)) | (jobs.recent.best >= 4 * settings.stalled)
    stalled = answerable & jobs.recent.whole & (lately < settings.stalled) & worked & ~_one_thread(lately * cores)
    stuck = jobs.unused(lately)
    facts = (lately.round(2), before.round(2), cores, np.full(len(cores), float(settings.window)))
    yield Cases("stalled", stalled, stuck, np.fmax(cost, stuck * settings.window / 3600), wording.stalled, facts)

    several = cores > jobs.threads
    yield Cases("no_cpu", asleep & ~stalled, wasted, cost, wording.no_cpu, (1.0 * (several & single), cores))

    for_memory = several & (jobs.peak >= _HELD_FOR_MEMORY * cores * jobs.memory_a_core)
    judged = answerable & ~stalled & ~asleep & ~for_memory
    idle_nodes, idle_cores = _idle_parts(jobs)
    partly = judged & (idle_nodes > 0) & (idle_nodes < jobs.nodes)
    yield Cases("no_cpu", partly, idle_cores, idle_cores * jobs.hours, wording.idle_nodes, (idle_nodes, jobs.nodes))

    low = judged & ~partly & (efficiency * jobs.threads < settings.low_cpu)
    serial = low & single & several & _one_thread(used)
    yield Cases("one_thread", serial, wasted, cost, wording.one_thread, (np.ones(len(cores)), cores))
    enough = np.maximum(np.ceil(used - 0.05), 1)
    ask = np.where(single & (enough < cores), enough, 0)
    yield Cases("low_cpu", low & ~serial, wasted, cost, wording.low_cpu, (ask, efficiency.round(2), cores))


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
    return nodes, cores


def _over_request(jobs: Jobs) -> Cases:
    efficiency = np.fmin(jobs.cluster.job.efficiency, jobs.recent.efficiency)
    used = efficiency * jobs.cores
    # Twice a tenth of a core slows nobody.
    which = used - jobs.cores > (jobs.settings.over_request - 1) * np.maximum(jobs.cores, 1)
    facts = (np.where(jobs.single, np.ceil(used - 0.05), 0), used.round(1), jobs.cores)
    return Cases("over_request", which, 0, (used - jobs.cores) * jobs.hours, wording.over_request, facts)


def _idle_gpu(jobs: Jobs) -> Cases:
    job, gpu, settings = jobs.cluster.job, jobs.cluster.gpu, jobs.settings
    use = job.numbers("gpu_use")
    idle_devices = (gpu.job != NO_JOB) & (gpu.use < settings.idle_gpu)
    idle = sum_by(gpu.job[idle_devices], np.ones(idle_devices.sum()), len(use))
    busy_devices = (gpu.job != NO_JOB) & (gpu.use >= settings.idle_gpu)
    some_work = np.bincount(gpu.job[busy_devices], minlength=len(use)) > 0
    idle = np.where((use < settings.idle_gpu) & ~some_work, jobs.gpus, np.minimum(idle, jobs.gpus))
    # Some schedulers give the use of this instant, and a healthy job pauses to load data or save its state.
    pausing = (idle == jobs.gpus) & (job.wall - jobs.recent.gpu_worked < settings.window)
    which = (idle > 0) & (job.wall >= settings.gpu_grace) & ~pausing
    wasted = np.where(idle == jobs.gpus, jobs.unused(np.fmax(job.efficiency, jobs.recent.efficiency)), 0)
    facts = (np.ceil((jobs.gpus - idle) / jobs.nodes), idle, jobs.gpus, use.round(2), ~jobs.single)
    cost = (wasted + idle * settings.gpu_cost) * jobs.hours
    return Cases("idle_gpu", which, wasted, cost, wording.idle_gpu, facts, wasted_gpus=idle)


def _memory_limit(jobs: Jobs) -> Cases:
    """Its cost is the work that would be lost."""
    job = jobs.cluster.job
    resident, own_limit = job.numbers("resident"), job.numbers("memory_limit")
    limit = np.where(np.isnan(own_limit), job.numbers("memory"), own_limit)
    share = ratio(np.where(np.isnan(resident), jobs.peak, resident), limit)
    facts = (
        _request(np.fmax(jobs.peak, limit), jobs.nodes),
        share.round(2),
        (limit / MIB).round(),
        ~jobs.single,
        own_limit > 0,
    )
    at_risk = jobs.cores * job.efficiency * jobs.hours
    return Cases("memory_limit", share >= jobs.settings.memory_limit, 0, at_risk, wording.memory_limit, facts)


def _unused_memory(jobs: Jobs) -> Cases:
    """Its cost is in the cores that so much memory would serve on that node."""
    job, settings = jobs.cluster.job, jobs.settings
    memory = job.numbers("memory")
    share, unused = ratio(jobs.peak, memory), memory - jobs.peak
    spare = settings.spare_memory * jobs.nodes + settings.spare_memory_per_core * np.maximum(job.cores - jobs.nodes, 0)
    whole_nodes = job.cores >= _WHOLE_NODE * jobs.nodes * np.append(jobs.node_size, np.inf)[job.node]
    which = (share > 0) & (share < settings.unused_memory) & (unused > spare) & ~whole_nodes
    which &= (job.wall >= settings.memory_grace) & (jobs.cores == job.cores)
    cores = unused / np.where(jobs.memory_a_core > 0, jobs.memory_a_core, 4096 * MIB)
    facts = (_request(jobs.peak, jobs.nodes), share.round(2), (memory / MIB).round(), ~jobs.single)
    return Cases("unused_memory", which, 0, cores * jobs.hours, wording.unused_memory, facts, wasted_memory=unused)


def _request(needed: Floats, nodes: Floats) -> Floats:
    """The MiB to ask for on each node: with headroom, and rounded up to a round figure."""
    mebibytes = np.maximum(needed / nodes * _HEADROOM / MIB, 1)
    step = np.ldexp(1.0, np.maximum(np.frexp(mebibytes)[1] - 4, 8))  # an eighth of a power of two, or 256
    result: Floats = np.ceil(mebibytes / step) * step
    return result
