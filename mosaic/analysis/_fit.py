"""Where a new job would start now."""

from collections import defaultdict
from typing import Literal

import numpy as np
from msgspec import Struct

from mosaic.analysis._capacity import Capacity, Pool, Shape
from mosaic.analysis._free import finite, is_open, partitions_of
from mosaic.analysis._unique import unique
from mosaic.analysis.columns import Floats, exact
from mosaic.model import Needs, Terms

Doubt = Literal["reservation", "kept", "choosy", "asleep", "backfill", "shared"]


class Wish(Struct, frozen=True, kw_only=True):
    """A new job for one node. What it leaves as None, it gets by its partition's default."""

    cores: float = 1
    memory: int | None = None
    gpus: int = 0
    gpu_model: str = ""
    seconds: float | None = None
    features: tuple[str, ...] = ()
    whole_nodes: bool = False
    partition: str | None = None
    source: str | None = None


class FreeNode(Struct, frozen=True, kw_only=True):
    """A node on which a job fits, with all that it has free."""

    name: str
    source: str
    cores: float
    memory: int | None
    gpus: int
    jobs: int
    partitions: tuple[str, ...]
    """Those through which it fits."""
    seconds: int | None
    """As in `Room`."""


class Maybe(Struct, frozen=True):
    """Further jobs that fit but for one doubt."""

    doubt: Doubt
    jobs: int
    seconds: int | None = None
    """For a reservation or a waiting job: a time limit with which all of them would be sure."""


class Fit(Struct, frozen=True, kw_only=True):
    jobs: int
    """How many such jobs could start at once."""
    nodes: list[FreeNode]
    partitions: dict[str, dict[str, int]]
    """The same by source and partition, for all that were looked at. They share the nodes that they have in common."""
    maybe: list[Maybe]


def partitions_for(capacity: Capacity, wish: Wish) -> list[tuple[int, str]]:
    """Return the sources, by number, and the partitions that a wish may go to."""
    sources = capacity.cluster.sources
    return [
        (source, name)
        for source, name in partitions_of(capacity)
        if wish.source in (None, sources[source].name) and wish.partition in (None, name)
    ]


def submitted(capacity: Capacity, source: int, partition: str, wish: Wish) -> tuple[Shape, float, Pool]:
    """Return the shape, the time limit and the places that a wish has once it is submitted to a partition."""
    terms = capacity.terms(source, partition)
    per = terms.default_per if wish.memory is None else None
    default = terms.default_memory or 0
    needs = Needs(
        features=(wish.features,) * bool(wish.features),
        whole_nodes=wish.whole_nodes,
        core_memory=default if per == "core" else 0,
        all_memory=per == "all",
    )
    memory = wish.memory or default * (wish.cores if per == "core" else per == "node")
    shape = Shape(wish.cores, memory, wish.gpus, 1, needs)
    *_, (_, pool) = capacity.narrowed(source, partition, shape, wish.gpu_model)
    if not partition:
        pool = pool.only(np.isin(pool.rows, capacity.in_partitions(source, "")))
    return shape, wish.seconds or terms.default_seconds or np.inf, pool


def allows(terms: Terms, seconds: float) -> bool:
    """Return whether a partition's terms allow a job of one node for so long."""
    return terms.least_nodes <= 1 and (terms.seconds is None or seconds <= terms.seconds)


def fit(capacity: Capacity, wish: Wish) -> Fit:
    """Find where such jobs could start now. A node counts once, through the partition that lets it take the most."""
    places, size = capacity.places, len(capacity.places.node)
    sure, left = np.zeros(size), np.full(size, np.inf)
    unsure: defaultdict[Doubt, Floats] = defaultdict(lambda: np.zeros(size))
    through: defaultdict[int, list[str]] = defaultdict(list)
    by_partition: defaultdict[str, dict[str, int]] = defaultdict(dict)
    for source, name in partitions_for(capacity, wish):
        shape, seconds, pool = submitted(capacity, source, name, wish)
        if not (is_open(capacity, source, name) and allows(pool.terms, seconds)):
            pool = pool.only(np.zeros(len(pool.rows), bool))
        rows, now = pool.rows, places.now(source)
        reserved = np.minimum(places.reserved_from[rows], places.partly_reserved_from[rows])
        left[rows] = np.minimum(reserved, capacity.kept_from[rows]) - now
        count = capacity.times(pool, places.free(pool.model), shape) * places.count[rows]
        certain = count * ((left[rows] >= seconds) & ~places.choosy[rows])
        yielding = capacity.times(pool, places.yielding(pool.model), shape) * places.count[rows]
        lasts = reserved - now >= seconds
        doubts: dict[Doubt, Floats] = {
            "reservation": count * ~lasts,
            "kept": count * (lasts & (left[rows] < seconds)),
            "choosy": count * places.choosy[rows],
            "asleep": yielding * (lasts & places.asleep[rows]),
            "backfill": yielding * (lasts & ~places.asleep[rows] & (yielding > count)),
        }
        if pool.terms.shares_cores:
            doubts["shared"] = capacity.times(pool, places.serving(pool.model), shape) * places.count[rows] * lasts
        for doubt, jobs in doubts.items():
            unsure[doubt][rows] = np.maximum(unsure[doubt][rows], jobs)
        sure[rows] = np.maximum(sure[rows], certain)
        by_partition[capacity.cluster.sources[source].name][name] = int(certain.sum())
        for node in unique(places.node[rows[certain > 0]]).tolist():
            through[node] += filter(None, [name])
    maybe, counted = [], sure.copy()
    for doubt, jobs in unsure.items():
        if (more := np.maximum(jobs - counted, 0)).any():
            timed = doubt in ("reservation", "kept")
            maybe.append(Maybe(doubt, int(more.sum()), finite(max(left[more > 0].min(), 0)) if timed else None))
            counted += more
    nodes = _free_nodes(capacity, wish, sure, left, through)
    return Fit(jobs=int(sure.sum()), nodes=nodes, partitions=dict(by_partition), maybe=maybe)


def _free_nodes(capacity: Capacity, wish: Wish, sure: Floats, left: Floats, by: dict[int, list[str]]) -> list[FreeNode]:
    cluster, places = capacity.cluster, capacity.places
    supply = places.free(wish.gpu_model)
    count = places.count * (supply.cores > 0)
    amounts = (sure, supply.cores * count, np.where(count > 0, supply.memory, 0) * count, supply.gpus * count)
    jobs, cores, memory, gpus = (np.bincount(places.node, each, len(cluster.nodes)).tolist() for each in amounts)
    seconds = np.full(len(cluster.nodes), np.inf)
    np.minimum.at(seconds, places.node, left)
    return [
        FreeNode(
            name=cluster.nodes[node].name,
            source=cluster.sources[cluster.node.source[node]].name,
            cores=exact(cores[node]),
            memory=finite(memory[node]),
            gpus=int(gpus[node]),
            jobs=int(jobs[node]),
            partitions=tuple(by[node]),
            seconds=finite(seconds[node]),
        )
        for node in sorted(by)
    ]
