"""Which idle cores a usual job could get, and which it could not."""

from typing import NamedTuple

import numpy as np

from mosaic.analysis._capacity import Capacity
from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import Flags, Floats, exact, ratio, sum_by
from mosaic.model import NO_JOB, STATES

KINDS = ("usable", "stranded", "kept")


class IdleCores(NamedTuple):
    """A row for each of `Cluster.nodes`. The first three add up to its idle cores."""

    usable: Floats
    stranded: Floats
    """Too little memory is left for them."""
    kept: Floats
    """The scheduler keeps them for a job that waits."""

    def total(self, nodes: Flags) -> tuple[float, float, float]:
        """Return the sum of each of `KINDS` over these nodes."""
        return exact(self.usable[nodes].sum()), exact(self.stranded[nodes].sum()), exact(self.kept[nodes].sum())

    def of_source(self, cluster: Cluster, source: int) -> tuple[float, float, float]:
        """Return a source's share of the cluster's `total`."""
        return self.total(cluster.counted & (cluster.node.source == source))


def split_idle(capacity: Capacity) -> IdleCores:
    """Split each node's idle cores. One that is both stranded and kept counts as stranded."""
    cluster = capacity.cluster
    stranded = stranded_cores(cluster)
    rest = cluster.cores[:, STATES.index("idle")] - stranded
    kept = np.bincount(capacity.places.node[np.isfinite(capacity.kept_from)], minlength=len(rest)) > 0
    return IdleCores(rest * ~kept, stranded, rest * kept)


def stranded_cores(cluster: Cluster) -> Floats:
    """Return each node's idle cores for which too little memory is left; none where its memory is not known.

    A core is taken to need as much as its source's median job has, or the node's own share if that is less.
    """
    node, least = cluster.node, cluster.config.findings.stranded_cores
    idle, busy = (cluster.cores[:, STATES.index(state)] for state in ("idle", "busy"))
    needed = np.minimum(usual_memory(cluster)[node.source], ratio(node.memory, cluster.cores.sum(axis=1)))
    served = np.where(node.memory_free < least, 0, np.floor(ratio(node.memory_free, needed) + 0.05))
    # A scheduler that does not manage memory gives a token size.
    short = (busy > 0) & ~(node.memory <= least) & (served < np.where(served > 0, np.floor(idle), idle))
    return np.where(short, idle - served, 0)


def usual_memory(cluster: Cluster) -> Floats:
    """Return, for each source, the memory for each core that half of its jobs make do with."""
    a_core = ratio(cluster.job.numbers("memory"), cluster.job.cores)
    known = [each[each > 0] for each in (a_core[source.jobs] for source in cluster.sources)]
    return np.array([np.quantile(each, 0.5, method="lower") if len(each) else np.nan for each in known])


def stranded_by_job(cluster: Cluster, idle: IdleCores) -> Floats:
    """Share each node's stranded cores among its jobs, by the memory that they hold beyond their cores' share of it."""
    run, job, node = cluster.run, cluster.job, cluster.node
    rows = np.flatnonzero(((idle.stranded > 0) & cluster.counted)[run.node] & (run.job != NO_JOB))
    nodes, jobs = run.node[rows], run.job[rows]
    share = ratio(node.memory[nodes], cluster.cores[nodes].sum(axis=1))
    beyond = np.fmax(ratio(job.numbers("memory")[jobs], job.cores[jobs]) - share, 0) * run.cores[rows]
    part = ratio(beyond, sum_by(nodes, beyond, len(cluster.nodes))[nodes])
    return sum_by(jobs, part * idle.stranded[nodes], len(cluster.jobs))
