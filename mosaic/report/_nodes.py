"""Every node as a line, with why it is out and since when, and one log of the changes of state."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from itertools import takewhile
from typing import Literal

import numpy as np
from msgspec import Struct, structs

from mosaic._problems import Problem
from mosaic.analysis._node_states import NODE_STATES, OUT, node_states, suspended_on
from mosaic.analysis._unique import unique
from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import Ints, Labels, exact
from mosaic.findings import Findings
from mosaic.history import Change
from mosaic.hosts import fold, natural_key
from mosaic.model import HELD, NO_JOB, STATES, WORKING, Node, Outage
from mosaic.units import format_time

_HEALTH = {"failing_node": "failing", "sick_node": "sick"}
_WORST_FIRST = ("down", "fault", "failing", "sick", "planned", "noted")


class OutageFacts(Struct, frozen=True, gc=False):
    """Why a node takes no new jobs."""

    cause: str
    """down, fault or planned."""
    reason: str | None
    by: str | None
    since: str | None
    since_basis: Literal["scheduler", "seen"] | None
    """Whether `since` is the scheduler's word, or when mosaic saw it."""
    empty_by: str | None
    """When the last job of a draining node reaches its time limit. None if one has no limit."""


class NoteFacts(Struct, frozen=True, gc=False):
    """An operator's note on a node."""

    reason: str
    by: str | None
    since: str | None


class Trouble(Struct, frozen=True, gc=False):
    """All that is the matter with one node."""

    outage: OutageFacts | None = None
    noted: NoteFacts | None = None
    health: str | None = None
    """sick or failing, where it has that finding."""


class NodeLine(Struct, gc=False):
    """A row of `api/nodes.json`."""

    name: str
    source: str
    partition: str | None
    glidein: bool
    note: str | None
    cores: dict[str, float]
    site: str | None
    counted: bool
    state: str
    status: str
    memory: int | None
    memory_free: int | None
    gpus: dict[str, int]
    gpu_model: str | None
    load: float | None
    jobs: int | None
    outage: OutageFacts | None
    noted: NoteFacts | None
    health: str | None


class LogLine(Struct, frozen=True, gc=False):
    """The nodes that changed alike between two renders."""

    time: str
    hostlist: str
    was: str | None
    state: str
    reason: str | None
    by: str | None
    nodes: list[str]


_WELL = Trouble()


class NodeTable:
    """Columns with a row for each of `Cluster.nodes`. NaN is unknown."""

    def __init__(self, cluster: Cluster, findings: Findings, changes: Mapping[str, Sequence[Change]]) -> None:
        self._cluster, self._findings, self._changes = cluster, findings, changes
        self.state = node_states(cluster)
        self.suspended = suspended_on(cluster)
        gpu, size = cluster.gpu, len(cluster.nodes)
        self.gpus: dict[str, Ints] = {
            name: np.bincount(gpu.node[np.isin(gpu.state, list(map(STATES.index, states)))], minlength=size)
            for name, states in (("total", STATES), ("busy", WORKING), ("idle", ("idle",)))
        }
        models = [""] * size
        for code in unique(gpu.node * len(gpu.model.names) + gpu.model.codes).tolist():
            row, model = divmod(code, len(gpu.model.names))
            models[row] = ", ".join(filter(None, (models[row], gpu.model.names[model])))
        self.gpu_model = Labels.of(models)

    def jobs_on(self, row: int) -> list[int]:
        """List the rows of `Cluster.jobs` that hold a node's cores or GPUs, or are suspended there."""
        run, gpu = self._cluster.run, self._cluster.gpu
        runs = range(run.first[row], run.first[row + 1])
        on_cores = (job for n in runs for job in (int(run.job[n]), *run.sharers.get(n, ())))
        on_gpus = gpu.job[gpu.first[row] : gpu.first[row + 1]].tolist()
        return [job for job in dict.fromkeys([*on_cores, *on_gpus, *self.suspended.get(row, ())]) if job != NO_JOB]

    @cached_property
    def jobs(self) -> Ints:
        """The length of `jobs_on` for each node; -1 where its cores are unknown, or busy with a hidden job."""
        cluster = self._cluster
        run, gpu, span = cluster.run, cluster.gpu, len(cluster.jobs) + 1
        others = [*((int(run.node[n]), jobs) for n, jobs in run.sharers.items()), *self.suspended.items()]
        pairs = [(held.node * span + held.job)[held.job != NO_JOB] for held in (run, gpu)]
        pairs.append(np.array([node * span + job for node, jobs in others for job in jobs], np.int64))
        every = np.sort(np.concatenate(pairs))
        counts = np.bincount(every[np.diff(every, prepend=-1) > 0] // span, minlength=len(cluster.nodes))
        unknown = np.isin(run.state, [STATES.index("busy"), STATES.index("unknown")])
        counts[run.node[unknown & (run.job == NO_JOB)]] = -1
        return counts

    @cached_property
    def troubles(self) -> dict[int, Trouble]:
        """For the nodes that are out, sick or failing, worst first."""
        rows = {*self._cluster.outages, *np.flatnonzero(self.state.where(OUT.__contains__)).tolist()}
        kinds = ((row, self._findings.rows[n].kind) for row, n in self._findings.of_node.items())
        health = {row: _HEALTH[kind] for row, kind in kinds if kind in _HEALTH}
        found = ((row, self._trouble(row, health.get(row))) for row in sorted(rows | health.keys()))
        return dict(sorted(found, key=lambda item: _rank(item[1])))

    @cached_property
    def reasons(self) -> Labels:
        """For each node its note, the scheduler's reason and the operator's, a line each."""
        texts = [node.note for node in self._cluster.nodes]
        for row, trouble in self.troubles.items():
            said = (texts[row], *(each.reason for each in (trouble.outage, trouble.noted) if each))
            texts[row] = "\n".join(dict.fromkeys(filter(None, said)))
        return Labels.of(texts)

    @cached_property
    def order(self) -> list[int]:
        """Every row: those of `troubles`, then the rest by name."""
        return [*self.troubles, *(row for row in range(len(self._cluster.nodes)) if row not in self.troubles)]

    def counts(self) -> dict[str, int]:
        """Count the nodes in each state that occurs."""
        counts = np.bincount(self.state.codes, minlength=len(NODE_STATES)).tolist()
        return {state: count for state, count in zip(NODE_STATES, counts, strict=True) if count}

    def trouble(self, row: int) -> Trouble:
        """Tell what is the matter with a node. For most, every field is None."""
        return self.troubles.get(row, _WELL)

    def lines(self, rows: Iterable[int]) -> Iterator[NodeLine]:
        """Describe these nodes. Those with like counts share the dicts that hold them."""
        cluster, troubles = self._cluster, self.troubles
        cores = cluster.cores.view(f"V{8 * len(STATES)}").ravel().tolist()
        gpus = list(zip(*(column.tolist() for column in self.gpus.values()), strict=True))
        core_counts, gpu_counts = cache(_core_counts), cache(lambda row: dict(zip(self.gpus, row, strict=True)))
        source = Labels([each.name for each in cluster.sources], cluster.node.source).tolist()
        partition, state, model = (each.tolist() for each in (cluster.node.partition, self.state, self.gpu_model))
        counted, jobs = cluster.counted.tolist(), self.jobs.tolist()
        for row in rows:
            node, trouble = cluster.nodes[row], troubles.get(row, _WELL)
            yield NodeLine(
                node.name,
                source[row],
                partition[row] or None,
                node.glidein,
                node.note or None,
                core_counts(cores[row]),
                node.site or None,
                counted[row],
                state[row],
                node.status,
                node.memory,
                node.memory_free,
                gpu_counts(gpus[row]),
                model[row] or None,
                node.load,
                None if jobs[row] < 0 else jobs[row],
                trouble.outage,
                trouble.noted,
                trouble.health,
            )

    def _trouble(self, row: int, health: str | None) -> Trouble:
        node = self._cluster.nodes[row]
        outage, note = self._cluster.outages.get(row), node.noted
        if not outage and not note and self.state[row] in OUT:
            outage = Outage("planned", node.note)
        return Trouble(
            self._outage(row, outage) if outage else None,
            NoteFacts(note.reason, note.by or None, _iso(note.since)) if note else None,
            health,
        )

    def _outage(self, row: int, outage: Outage) -> OutageFacts:
        # No scheduler speaks of a node that has vanished: its time is when mosaic last saw it.
        told = outage.since is not None and outage.reason != "vanished"
        since = _seen_out(self._cluster.nodes[row], self._changes) if outage.since is None else outage.since
        return OutageFacts(
            outage.cause,
            outage.reason or None,
            outage.by or None,
            _iso(since),
            None if since is None else "scheduler" if told else "seen",
            _iso(self._empty_by(row)) if self.state[row] == "draining" else None,
        )

    def _empty_by(self, row: int) -> float | None:
        cluster, ends = self._cluster, []
        if any(run.state in HELD and run.job == NO_JOB for run in cluster.nodes[row].runs):
            return None
        for index in self.jobs_on(row):
            job, source = cluster.jobs[index], cluster.sources[cluster.job.source[index]]
            now = source.snapshot.time or source.collected
            if not job.limit or job.wall is None or now is None or job.state == "suspended":
                return None
            ends.append(now + max(job.limit - job.wall, 0))
        return math.ceil(max(ends) / 60) * 60 if ends else None  # up, as it is shown to the minute


def backdated(problems: list[Problem], cluster: Cluster, changes: Mapping[str, Sequence[Change]]) -> list[Problem]:
    """Let no problem begin later than the history has one of its nodes going out, where the scheduler gives no time."""
    undated = (cluster.nodes[row] for row, outage in cluster.outages.items() if outage.since is None)
    seen = {node.name: moment for node in undated if (moment := _seen_out(node, changes))}

    def dated(problem: Problem) -> Problem:
        first = min((seen[name] for name in problem.nodes if name in seen), default=None)
        return structs.replace(problem, since=min(problem.since, format_time(first))) if first else problem

    return list(map(dated, problems))


def _seen_out(node: Node, changes: Mapping[str, Sequence[Change]]) -> float | None:
    """Return when mosaic first saw that a node was out, without its having come back since."""
    stretch = list(takewhile(lambda change: change.state in OUT, changes.get(node.name, ())))
    return stretch[-1].time if stretch and not node.glidein else None


def change_log(changes: Mapping[str, Sequence[Change]]) -> list[LogLine]:
    """Join the nodes' changes into one log, newest first."""
    alike = defaultdict(list)
    for name in sorted(changes, key=natural_key):
        for change in changes[name]:
            alike[change].append(name)
    return [
        LogLine(format_time(each.time), fold(names), each.was, each.state, each.note or None, each.by or None, names)
        for each, names in sorted(alike.items(), key=lambda item: -item[0].time)
    ]


def _rank(trouble: Trouble) -> int:
    words = (trouble.outage.cause if trouble.outage else None, trouble.health, "noted")
    return min(_WORST_FIRST.index(word) for word in words if word)


def _core_counts(row: bytes) -> dict[str, float]:
    cores = np.frombuffer(row).tolist()
    return {"total": exact(sum(cores)), **dict(zip(STATES, map(exact, cores), strict=True))}


def _iso(moment: float | None) -> str | None:
    return None if moment is None else format_time(moment)
