"""All sources as one cluster: the records, and their fields as columns.

Every page, picture, API file and terminal table takes its figures from here.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from operator import attrgetter

import numpy as np
from msgspec import structs

from mosaic.analysis._outages import outages
from mosaic.analysis._people import without_domain
from mosaic.analysis._proofs import Caveats, Requests, renumbered
from mosaic.analysis._sampling import SAMPLE_SECONDS, Watched, watched
from mosaic.analysis._stored_jobs import fields_of, joined
from mosaic.analysis.columns import (
    Flags,
    Floats,
    Ints,
    Labels,
    codes,
    flags,
    integers,
    labels,
    many_numbers,
    numbers,
    sum_by,
)
from mosaic.analysis.machines import Machine, machines
from mosaic.analysis.sources import Status, judge
from mosaic.analysis.tracking import Recent, recent
from mosaic.analysis.twins import without_repeats
from mosaic.config import Config
from mosaic.model import BASES, JOB_STATES, NO_JOB, STATES, Gpu, Node, Outage, Reading, Run, Snapshot


class NodeColumns:
    """A row for each of `Cluster.nodes`."""

    def __init__(self, found: Sequence[Machine], nodes: Sequence[Node]) -> None:
        self.source = integers(found, "source")
        self.first_job = integers(found, "first_job")
        self.nested = flags(found, "nested")
        """Glideins whose cores another source already counts."""
        figures = many_numbers(nodes, "glidein", "load", "memory", "memory_free", "threads")
        self.glidein = figures["glidein"] > 0
        self.site = labels(nodes, "site")
        self.partition = Labels.of(node.partitions[0] if node.partitions else "" for node in nodes)
        self.load = figures["load"]
        self.memory = figures["memory"]
        self.memory_free = figures["memory_free"]
        self.threads = figures["threads"].astype(np.int64)


class _HeldColumns:
    """A row for each run, or each GPU, of every node in turn."""

    def __init__(self, by_node: Sequence[Sequence[Run | Gpu]], first_job: Ints) -> None:
        self._records = list(chain.from_iterable(by_node))
        sizes = np.fromiter(map(len, by_node), np.int64, len(by_node))
        self.node = np.repeat(np.arange(len(by_node)), sizes)
        self.first = np.concatenate(([0], np.cumsum(sizes)))
        """Node n has the rows from first[n] up to first[n + 1]."""
        self.state = codes(self._records, "state", STATES)
        """An index into `STATES`."""
        local = integers(self._records, "job")
        self.job = np.where(local == NO_JOB, NO_JOB, local + first_job[self.node])
        """An index into `Cluster.jobs`, or NO_JOB."""

    def of_job(self, column: Floats) -> Floats:
        """A job column for each row, unknown where the row has no job."""
        return np.append(column, np.nan)[self.job]


class RunColumns(_HeldColumns):
    def __init__(self, nodes: Sequence[Node], first_job: Ints) -> None:
        super().__init__([node.runs for node in nodes], first_job)
        self.cores = numbers(self._records, "cores")
        self.measured = flags(self._records, "measured")
        sharers = list(map(attrgetter("sharers"), self._records))
        self.sharers: dict[int, list[int]] = {
            row: [job + int(first_job[self.node[row]]) for job in sharers[row]]
            for row in np.flatnonzero(np.fromiter(map(len, sharers), np.int64, len(sharers))).tolist()
        }
        """Further jobs, for the few rows that have any."""


class GpuColumns(_HeldColumns):
    def __init__(self, nodes: Sequence[Node], first_job: Ints) -> None:
        super().__init__([node.gpus for node in nodes], first_job)
        self.model = labels(self._records, "model")
        self.use = numbers(self._records, "use")

    @cached_property
    def shares(self) -> tuple[Floats, Floats]:
        """How many times over each device is offered, and how many of those shares are free beside its jobs."""
        return numbers(self._records, "shares"), numbers(self._records, "shares_free")


class JobColumns:
    """A row for each of `Cluster.jobs`, waiting ones included. NaN is unknown."""

    def __init__(self, cluster: "Cluster") -> None:
        jobs = self._jobs = cluster.jobs
        self._snapshots = [source.snapshot for source in cluster.sources] or [Snapshot(time=None, nodes=())]
        self._numbers, text, others = fields_of(jobs)
        self._members = others["members"]
        self.id: list[str] = others["id"]
        self.node_names: list[tuple[str, ...]] = others["nodes"]
        self.source = np.repeat(np.arange(len(cluster.sources)), [len(s.snapshot.jobs) for s in cluster.sources])
        self.state = text["state"].among(JOB_STATES)
        """An index into `JOB_STATES`."""
        self.basis = text["basis"].among(BASES)
        """An index into `BASES`."""
        self.running = self.state == JOB_STATES.index("running")
        self.waiting = self.state >= JOB_STATES.index("pending")
        self.cores = self.numbers("cores")
        self.wall = self.numbers("wall")
        self.efficiency = self.numbers("efficiency")
        self.backfill = self.numbers("backfill") > 0
        self.full_user = text["user"]
        self.user = self.full_user.renamed(lambda user: without_domain(user, cluster.config.strip_domains))
        """As shown: without the domains of `strip_domains`."""
        self.group = text["group"]
        self.type = text["type"]
        self.queue = text["queue"]
        self.batch = text["batch"]
        self.alias = text["alias"]
        self.name = text["name"]
        self.gpu_model = text["gpu_model"]
        self.node = _first_nodes(cluster.run, len(jobs))
        """An index into `Cluster.nodes` of one node on which it holds cores; -1 if there is none."""
        self.nested = np.append(cluster.node.nested, False)[self.node]
        site = Labels.of([*cluster.node.site.tolist(), ""])
        self.site = Labels(site.names, site.codes[self.node])
        snapshots = [source.snapshot for source in cluster.sources]
        requests, caveats = [s.requests for s in snapshots], [s.caveats for s in snapshots]
        self.requests = Requests([*chain(*requests)], renumbered(self.numbers("request"), self.source, requests))
        self.caveats = Caveats([*chain(*caveats)], renumbered(self.numbers("caveats"), self.source, caveats))
        self.working = self.running & ~text["phase"].where(bool)
        """Running, and neither starting nor ending."""
        self.sampled = (self.basis == BASES.index("rate")) | self.caveats.where("cpu", "sample")
        """Its efficiency is one sample."""
        counts = self.working & (self.basis <= BASES.index("rate")) & ~self.backfill & ~np.isnan(self.efficiency)
        counts &= ~self.caveats.where("cpu", "lower_bound", "unknown")
        covered = np.fmin(self.cores, self.numbers("cores_measured"))
        self.judged_cores: Floats = np.where(counts, covered, 0.0)
        """Its weight in any mean efficiency: the cores with a measured or rate figure that misses no work."""

    def numbers(self, field: str) -> Floats:
        """Any numeric field of `Job`. One that not every render needs is read when it is first asked for."""
        if field not in self._numbers:
            self._numbers[field] = numbers(self._jobs, field)
        return self._numbers[field]

    @cached_property
    def wasted_core_hours(self) -> Floats:
        """The judged cores that it has left unused, over the part of this run that its figure covers."""
        return self.judged_cores * np.maximum(1 - self.mean_efficiency, 0) * self.seconds_judged / 3600

    @cached_property
    def watched(self) -> Watched:
        """What has been seen of its sampled figures."""
        return Watched(*map(np.concatenate, zip(*map(watched, self._snapshots), strict=True)))

    @cached_property
    def mean_efficiency(self) -> Floats:
        """Its efficiency; where that is one sample, the mean of all its samples."""
        return np.where(self.sampled & (self.watched.cpu_samples > 0), self.watched.cpu_mean, self.efficiency)

    @cached_property
    def seconds_judged(self) -> Floats:
        """The time that `mean_efficiency` covers."""
        told = self.numbers("seconds_measured")
        sampled = np.fmax(np.fmax(self.watched.cpu_seconds, told), SAMPLE_SECONDS)
        return np.minimum(self.wall, np.where(self.sampled, sampled, np.fmin(self.wall, told)))

    @cached_property
    def has_members(self) -> Flags:
        return np.fromiter(map(bool, self._members), bool, len(self._members))

    @cached_property
    def recent(self) -> Floats:
        """The efficiency over about the last half hour."""
        return self._tracked.efficiency

    @cached_property
    def _tracked(self) -> Recent:
        return Recent(*map(np.concatenate, zip(*map(recent, self._snapshots), strict=True)))


class Cluster:
    """Everything that is known at one moment."""

    def __init__(self, readings: Sequence[Reading], config: Config, now: float) -> None:
        self.config = config
        self.now = now
        self.simulated = any(reading.snapshot.simulated for reading in readings if reading.snapshot)
        self.sources: list[Status] = []
        first_job = 0
        for source in without_repeats([judge(reading, config, now) for reading in readings]):
            self.sources.append(structs.replace(source, first_job=first_job))
            first_job += len(source.snapshot.jobs)
        self.jobs = joined([source.snapshot.jobs for source in self.sources])
        found = machines(self.sources, {source.name: source.domain for source in config.sources})
        self.nodes = [machine.node for machine in found]
        """In natural order. Use `run.job` and `gpu.job`, as the records count each source's jobs from 0."""
        self.node = NodeColumns(found, self.nodes)
        self.run = RunColumns(self.nodes, self.node.first_job)
        self.gpu = GpuColumns(self.nodes, self.node.first_job)
        self.job = JobColumns(self)
        by_state = sum_by(self.run.node * len(STATES) + self.run.state, self.run.cores, len(found) * len(STATES))
        self.cores: Floats = by_state.reshape(len(found), len(STATES)).round(3)
        """For each node, its cores in each of `STATES`."""

    @property
    def counted(self) -> Flags:
        """The nodes that make up the totals."""
        return ~self.node.nested

    @cached_property
    def outages(self) -> dict[int, Outage]:
        """For each of `nodes` that takes no new jobs, why."""
        return outages(self)


def _first_nodes(run: RunColumns, jobs: int) -> Ints:
    node = np.full(jobs + 1, -1)  # the last cell takes the runs with NO_JOB
    for row, sharers in run.sharers.items():
        node[sharers] = run.node[row]
    node[run.job[::-1]] = run.node[::-1]
    return node[:-1]
