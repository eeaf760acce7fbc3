"""What fits where. "Why it waits", `mosaic free` and the Free page all take it from here."""

from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from mosaic.analysis._places import Places, Supply
from mosaic.analysis._unique import unique
from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import Flags, Floats, Ints, flags
from mosaic.model import UNLISTED, Job, Needs, Policy, Terms

_SLACK = 1e-6
"""Cores may be fractions, which do not add up exactly."""
_NO_NEEDS, _NO_TERMS = Needs(), Terms()


class Shape(NamedTuple):
    """The amounts that a job asks for, in all, and how they may be spread."""

    cores: float
    memory: float
    gpus: float
    most_nodes: int = 1
    needs: Needs = _NO_NEEDS

    @classmethod
    def of(cls, job: Job, needs: Needs) -> "Shape":
        """Return the shape of a waiting job."""
        return cls(job.cores, job.memory or 0, job.gpus, max(job.node_count, needs.least_nodes, 1), needs)


class Pool(NamedTuple):
    """The places that a job may use."""

    rows: Ints
    named: Flags
    """For each of those, whether the job must have it."""
    model: str
    policy: Policy
    terms: Terms

    def only(self, which: Flags) -> "Pool":
        """Return the pool with only some of its places."""
        return self._replace(rows=self.rows[which], named=self.named[which])


class Capacity:
    """Answers whether, and how many times, a job fits into the places of one `Cluster`."""

    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        self.places = Places(cluster)
        self.in_partitions = cache(self._in_partitions)
        self._with_features = cache(self._find_features)
        self._queues = [{queue.name: queue for queue in source.snapshot.queues} for source in cluster.sources]
        self._terms = [
            {queue.partition: queue.terms for queue in source.snapshot.queues if queue.terms}
            for source in cluster.sources
        ]

    def terms(self, source: int, partition: str) -> Terms:
        """Return the terms of the queue that feeds a partition."""
        return self._terms[source].get(partition, _NO_TERMS)

    def needs(self, source: int, job: Job) -> Needs:
        """Return what a waiting job needs besides its amounts."""
        return _NO_NEEDS if job.needs == UNLISTED else self.cluster.sources[source].snapshot.needs[job.needs]

    def partitions_fed(self, source: int, queues: str) -> tuple[str, ...]:
        """Return the partitions that a job's queues feed; only "" if it may use any node."""
        found = [self._queues[source].get(name) for name in queues.split(",")]
        partitions = tuple(queue.partition if queue else "" for queue in found)
        return partitions if all(partitions) else ("",)

    def _in_partitions(self, source: int, partition: str | None) -> Ints:
        """Return the places of a partition; of all for None, and of nodes that are in none for ""."""
        rows = self.places.of_source(source)
        if partition is None:
            return rows
        return rows[self.places.partitions.where(lambda names: partition in names.split("\n"))[self.places.node[rows]]]

    def _find_features(self, sets: tuple[tuple[str, ...], ...]) -> Flags:
        return self.places.features.where(lambda names: any(map(set(names.split("\n")).issuperset, sets)))

    def narrowed(self, source: int, partition: str, shape: Shape, model: str) -> Iterator[tuple[str, Pool]]:
        """Yield the places that are left after each of a job's conditions in turn, with the condition's name."""
        places, needs = self.places, shape.needs
        rows = self.in_partitions(source, partition or None)
        policy = self.cluster.sources[source].snapshot.policy
        pool = Pool(rows, np.zeros(len(rows), bool), model, policy, self.terms(source, partition))
        yield "partition", pool

        def among(names: tuple[str, ...]) -> Flags:
            return np.isin(places.node[pool.rows], places.nodes_named(source, names))

        if needs.nodes:
            pool = pool._replace(named=among(needs.nodes))
            yield "nodes", (pool := pool.only(pool.named) if len(needs.nodes) >= shape.most_nodes else pool)
        if needs.excluded:
            yield "excluded", (pool := pool.only(~among(needs.excluded)))
        if needs.features:
            yield "features", (pool := pool.only(self._with_features(needs.features)[places.node[pool.rows]]))
        if shape.gpus:
            yield "gpus", (pool := pool.only(places.whole(model).gpus[pool.rows] > 0))
        if needs.match != UNLISTED:
            yield "match", pool.only(self.matched(pool, needs, now=False))

    def matched(self, pool: Pool, needs: Needs, *, now: bool) -> Flags:
        """Return which places the collector found to satisfy a job: as they are, or when empty."""
        if needs.match == UNLISTED:
            return np.ones(len(pool.rows), bool)
        return (self.places.matches[now][self.places.node[pool.rows]] >> needs.match) & 1 > 0

    def holds(self, pool: Pool, supply: Supply, shape: Shape) -> bool | None:
        """Return whether the places can hold one such job; None if that depends on how it is spread."""
        needs = shape.needs
        if pool.named.sum() < len(needs.nodes):
            return False
        if shape.most_nodes == 1:
            return bool(self.times(pool, supply, shape).any())
        cores, memory, gpus = self._usable(pool, supply, shape)
        able = cores > 0
        if not able[pool.named].all():
            return False
        count = np.minimum(self.places.count[pool.rows[able]], shape.most_nodes).astype(np.int64)
        if count.sum() < needs.least_nodes:
            return False
        spread = not (needs.node_memory or needs.core_memory or needs.all_memory)
        wanted = ((cores, shape.cores), (gpus, shape.gpus), (memory, shape.memory * spread))
        columns = [(np.repeat(column[able], count), amount) for column, amount in wanted if amount]
        named = np.repeat(pool.named[able], count)
        best = [_largest(column, named, shape.most_nodes) for column, _ in columns]
        enough = [[column[chosen].sum() + _SLACK >= amount for column, amount in columns] for chosen in best]
        if not all(enough[n][n] for n in range(len(columns))):
            return False
        return True if not columns or any(map(all, enough)) else None

    def times(self, pool: Pool, supply: Supply, shape: Shape) -> Floats:
        """Return how many jobs of one node each place can hold, for one of its like slots."""
        needs, rows = shape.needs, pool.rows
        cores, memory = self._cores(pool, supply, needs), supply.memory[rows]
        asked: Floats | float = max(shape.cores, needs.node_cores, _SLACK)
        if pool.terms.core_memory:
            asked = max(shape.cores, np.ceil(shape.memory / pool.terms.core_memory))
        if pool.policy.whole_cores and not needs.one_thread:
            asked = np.ceil(asked / self.places.threads[rows]) * self.places.threads[rows]
        whole = needs.whole_nodes or pool.terms.whole_nodes
        size = needs.core_memory * (cores if whole else asked) if needs.core_memory else shape.memory
        count: Floats = np.floor(cores / asked + _SLACK)
        step = pool.policy.memory_step or 1
        with np.errstate(invalid="ignore"):
            # The last job may take what is left without being rounded up.
            size = np.maximum(size, 1)
            count = np.fmin(count, np.floor((memory - size) / (np.ceil(size / step) * step)) + 1)
        if shape.gpus:
            count = np.minimum(count, supply.gpus[rows] // shape.gpus)
        if pool.terms.node_memory:
            count = count * (size <= pool.terms.node_memory)
        count = np.where(self.places.one_job[rows] | whole | needs.all_memory, np.minimum(count, 1), count)
        return np.where(self._vacant(pool, supply, needs), np.maximum(count, 0), 0)

    def _cores(self, pool: Pool, supply: Supply, needs: Needs) -> Floats:
        cores = supply.cores[pool.rows]
        if pool.terms.node_cores:
            now = supply is self.places.free(pool.model) or supply is self.places.yielding(pool.model)
            cores = np.clip(pool.terms.node_cores - self.places.held[pool.rows] * now, 0, cores)
        return cores // self.places.threads[pool.rows] if needs.one_thread else cores

    def _vacant(self, pool: Pool, supply: Supply, needs: Needs) -> Flags:
        """Return which places a job can have to itself, as far as it needs to."""
        alone = needs.whole_nodes or pool.terms.whole_nodes or needs.all_memory
        return supply.empty[pool.rows] if alone else np.ones(len(pool.rows), bool)

    def _usable(self, pool: Pool, supply: Supply, shape: Shape) -> tuple[Floats, Floats, Floats]:
        """Return what a job of several nodes could use in each place. Its cores are 0 where it could not start."""
        needs, rows = shape.needs, pool.rows
        cores, memory, gpus = self._cores(pool, supply, needs), supply.memory[rows], supply.gpus[rows]
        able = self._vacant(pool, supply, needs) & (memory >= max(needs.node_memory, 1)) & (gpus >= needs.node_gpus)
        if needs.core_memory:
            unit = self.places.threads[rows] if pool.policy.whole_cores and not needs.one_thread else 1
            paid = np.floor(memory / (needs.core_memory * unit)) * unit
            able &= (paid >= cores) | (not needs.whole_nodes and not pool.terms.whole_nodes)
            cores = np.minimum(cores, paid)
        able &= (cores >= needs.node_cores) & ((gpus > 0) | (not shape.gpus))
        if needs.task_cores:
            cores = np.floor(cores / needs.task_cores + _SLACK) * needs.task_cores
        if needs.node_cores * shape.most_nodes == shape.cores:
            cores = np.minimum(cores, needs.node_cores)
        return cores * able, memory, gpus

    def longest(self, pool: Pool, supply: Supply, shape: Shape, until: Floats) -> float | None:
        """Return the latest of the moments `until` up to which enough places stay free; None if too few are free."""
        moments = unique(until[pool.rows])
        low, high = 0, len(moments)
        while low < high:  # fewer places last to each later moment
            middle = (low + high) // 2
            fits = self.holds(pool.only(until[pool.rows] >= moments[middle]), supply, shape)
            low, high = (middle + 1, high) if fits else (low, middle)
        return float(moments[low - 1]) if low else None

    @cached_property
    def kept_from(self) -> Floats:
        """For each place, when a waiting job is to get it; infinite if none is. A new job must have ended by then.

        Where the scheduler has not said which nodes a job that lacks only room is to get, it may be any that it suits.
        """
        cluster, places = self.cluster, self.places
        moments = np.full(len(cluster.nodes), np.inf)
        for source, status in enumerate(cluster.sources):
            if not status.snapshot.policy.keeps_nodes:
                continue
            seen = set()
            for row in np.flatnonzero(cluster.job.waiting[status.jobs]).tolist():
                job = status.snapshot.jobs[row]
                needs = self.needs(source, job)
                if job.state != "pending" or needs.yields or not (job.planned or needs.cause == "room"):
                    continue
                if job.planned:
                    nodes = places.nodes_named(source, job.planned)
                elif (key := (job.queue, job.gpu_model, shape := Shape.of(job, needs))) not in seen:
                    seen.add(key)
                    nodes = self._could_serve(source, job, shape)
                else:
                    continue
                moments[nodes] = np.minimum(moments[nodes], job.expected or places.now(source))
        for node in np.flatnonzero(flags(cluster.nodes, "kept") & np.isinf(moments)).tolist():
            moments[node] = places.now(int(cluster.node.source[node]))
        return moments[places.node]

    def _could_serve(self, source: int, job: Job, shape: Shape) -> Ints:
        found = []
        for partition in self.partitions_fed(source, job.queue):
            *_, (_, pool) = self.narrowed(source, partition, shape, job.gpu_model)
            supply = self.places.serving(job.gpu_model)
            able = self.times(pool, supply, shape) if shape.most_nodes == 1 else self._usable(pool, supply, shape)[0]
            found.append(self.places.node[pool.rows[able > 0]])
        return np.concatenate(found)


def _largest(amounts: Floats, named: Flags, count: int) -> Ints:
    """Return the places that are named, and as many of the largest others as make up the count."""
    if count >= len(amounts):
        return np.arange(len(amounts))
    return np.argpartition(np.where(named, -np.inf, -np.minimum(amounts, 1e30)), count - 1)[:count]
