"""What the rules know of each job: its figures, reduced to what they prove and to what its owner asked for."""

from functools import cached_property

import numpy as np

from mosaic.analysis._sampling import SAMPLE_SECONDS
from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import Flags, Floats, ratio
from mosaic.findings.cases import matching
from mosaic.model import NO_JOB, Part

_ENOUGH_SAMPLES = 3
_HELD_FOR_MEMORY = 0.75  # of the memory that goes with its cores
_TRIFLE = 0.1  # cores


class Jobs:
    """What the rules need to know of each job, beyond `Cluster.job`."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster, self.settings = cluster, cluster.config.findings
        job, run, grace = cluster.job, cluster.run, cluster.config.findings.grace
        self.recent = job._tracked
        self.node_size = cluster.cores.sum(axis=1)
        self.threads = np.maximum(np.append(cluster.node.threads, 1)[job.node], 1)
        self.memory_a_core = np.append(ratio(cluster.node.memory, self.node_size), np.nan)[job.node]
        self.nodes = np.ones(len(job.cores))
        spread = run.job[(run.job != NO_JOB) & (run.node != np.append(job.node, -1)[run.job])]
        for index in np.flatnonzero(np.bincount(spread)).tolist():
            self.nodes[index] = max(len(cluster.jobs[index].nodes), 2)
        self.single = self.nodes == 1

        asked = np.where(
            self.threads > 1, np.ceil(job.requests.cores / self.threads) * self.threads, job.requests.cores
        )
        self.own_share: Floats = np.where(job.requests.whole_nodes, 1, np.fmin(ratio(asked, job.cores), 1))
        """The share of its cores that its owner answers for. The site gave it the rest unasked."""
        self.cores = job.judged_cores * self.own_share
        """The cores that were measured and that its owner answers for. The next three are for each of these."""
        self.lifetime = ratio(job.mean_efficiency, self.own_share)
        self.lately = ratio(self.recent.efficiency, self.own_share)
        figures = [job.efficiency, job.mean_efficiency, self.recent.efficiency]
        kindest = np.fmax.reduce([*figures, np.where(job.sampled, job.watched.cpu_mean_but_lowest, np.nan)])
        self.efficiency = ratio(kindest, self.own_share)
        """The highest of its lifetime, recent and latest figures. No one sample can bring it down."""
        self.least_used: Floats = job.judged_cores * np.fmin.reduce(
            [*figures, np.where(job.sampled, job.watched.cpu_mean_but_highest, np.nan)]
        )
        """The cores that it keeps busy by the lowest of those figures."""
        self.all_measured: Flags = ~(job.numbers("cores_measured") < job.cores)

        self.at_work: Flags = job.working & ~job.backfill & (np.fmin(job.wall, job.numbers("cpu_wall")) >= grace)
        """Running, with figures that cover more than its start."""
        watched = (job.watched.cpu_samples >= _ENOUGH_SAMPLES) & (job.seconds_judged >= grace)
        sampled = watched | (job.numbers("samples") >= _ENOUGH_SAMPLES) | (grace <= SAMPLE_SECONDS)
        self.mature: Flags = self.at_work & (job.judged_cores > 0)
        """At work, with a CPU figure of its own that covers enough time to go by."""
        self.mature &= np.where(job.sampled, sampled, job.seconds_judged >= grace)
        self.hours = np.where(self.mature, np.fmax(job.seconds_judged, grace), job.seconds_judged) / 3600
        """The time that its CPU figure covers."""

        self.gpus = job.numbers("gpus")
        self.has_device: Flags = (self.gpus > 0) | (job.numbers("other_device") > 0)
        self.trifling: Flags = self.cores < _TRIFLE
        self.peak = np.fmax(job.numbers("resident_peak"), job.numbers("resident"))
        self.several: Flags = self.cores > self.threads
        self.for_memory: Flags = self.several & self.needs_memory_of(self.cores)

    def needs_memory_of(self, cores: Floats) -> Flags:
        """Return which jobs use most of the memory that goes with so many cores of their node."""
        result: Flags = self.peak >= _HELD_FOR_MEMORY * cores * self.memory_a_core
        return result

    def unused(self, efficiency: Floats) -> Floats:
        """The cores left unused. One busy thread on a core that has two leaves none."""
        result: Floats = self.cores * np.maximum(1 - efficiency * self.threads, 0)
        return result

    @cached_property
    def exempt(self) -> Flags:
        """The jobs that the site's settings keep out of findings."""
        return exempt_jobs(self.cluster)

    @cached_property
    def imbalance(self) -> tuple[Floats, Floats]:
        """How far each job's fullest node is above its mean: by the share of its memory in use, and by the bytes."""
        result = np.ones((2, len(self.nodes)))
        for index in np.flatnonzero(~self.single).tolist():
            result[:, index] = _imbalance(self.cluster.jobs[index].parts)
        return result[0], result[1]


def exempt_jobs(cluster: Cluster) -> Flags:
    """Return the jobs that the site's settings keep out of findings."""
    job, settings = cluster.job, cluster.config.findings
    # A job that was sent to a partition is judged by that one, not by the others that its node is in.
    partitions = {queue.name for source in cluster.sources for queue in source.snapshot.queues if queue.partition}
    on_node = np.append(matching(cluster.node.partition, settings.exempt_partitions), False)[job.node]
    exempt: Flags = on_node & ~job.queue.where(partitions.__contains__)
    exempt |= matching(job.queue, settings.exempt_partitions) | matching(job.group, settings.exempt_groups)
    return exempt | matching(job.user, settings.exempt_users) | matching(job.full_user, settings.exempt_users)


def _imbalance(parts: tuple[Part, ...]) -> tuple[float, float]:
    known = [(part.resident, part.memory or 0) for part in parts if part.resident]
    if not known:
        return 1, 1
    used, held = map(sum, zip(*known, strict=True))
    by_bytes = max(resident for resident, _ in known) * len(known) / used
    if not all(memory for _, memory in known):
        return by_bytes, by_bytes
    return max(resident / memory for resident, memory in known) * held / used, by_bytes
