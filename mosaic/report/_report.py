"""What is known of the cluster at one moment, and of each job, node and user."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property
from typing import TypeVar

import numpy as np
from msgspec import structs

from mosaic import history
from mosaic._problems import Problem, Seen, Troubles, find_problems, read_seen, save_seen
from mosaic._problems.problem import TroubleKind
from mosaic._told.progress import Progress
from mosaic.analysis import usage
from mosaic.analysis._capacity import Capacity
from mosaic.analysis._fit import Fit, Wish, fit
from mosaic.analysis._free import Free, free
from mosaic.analysis._idle import IdleCores, split_idle
from mosaic.analysis._people import People, Person
from mosaic.analysis._turns import Turn, turn_lines, turns
from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import Ints, Labels, exact, known
from mosaic.analysis.queues import Queues, queues
from mosaic.analysis.totals import Summary, efficiency_on, summary
from mosaic.analysis.waiting import Explainer
from mosaic.errors import StoreError
from mosaic.findings import Findings, Fold, find
from mosaic.findings._owned import Owned, folds_by_person
from mosaic.findings.report import folds_by_user
from mosaic.history.memory import _record_and_defer
from mosaic.history.rankings import Rank
from mosaic.model import JOB_STATES, NO_JOB, STATES, UNLISTED
from mosaic.report import _ended
from mosaic.report._answers import Batch, Device, Grid, JobFacts, JobLine, NodeFacts, Overview, Share, UserFacts
from mosaic.report._ended_answers import EndedAttempt, EndedList
from mosaic.report._idle import Idle, idle_facts
from mosaic.report._nodes import LogLine, NodeTable, backdated, change_log
from mosaic.report._people import find_people
from mosaic.report._records import named_caveats, named_members, named_request
from mosaic.report._told import progress
from mosaic.report._verdicts import Verdicts
from mosaic.report._waits import Waits

_T = TypeVar("_T")
_log = logging.getLogger(__name__)

_TOP = 5
_NO_ROWS: Ints = np.empty(0, np.int64)
_AS_IN_THE_JOB = (
    *("group", "queue", "type", "backfill", "submitted", "started", "restarts", "cores_measured", "memory_limit"),
    *("resident", "resident_peak", "virtual", "virtual_peak", "gpu_model", "gpu_use", "gpu_memory", "gpu_memory_peak"),
    *("samples", "seconds_measured", "gpus_measured", "gpu_share", "lost_seconds", "needs_mending"),
)


class Report:
    """The figures of one `Cluster`. Each is worked out once, when it is first read.

    Only `remember`, `record` and `save_problems` write anything. Give `findings` or `memory` where they are at hand
    already. Without `troubles`, those of the last render count among the problems.
    """

    def __init__(
        self,
        cluster: Cluster,
        findings: Findings | None = None,
        memory: history.Memory | None = None,
        troubles: Troubles | None = None,
    ) -> None:
        self.cluster = cluster
        self._recall: Callable[[], history.Memory] | None = None
        if troubles is not None:
            self._troubles = troubles
        if findings is not None:
            self.findings = findings
        if memory is not None:
            self.memory = memory

    @cached_property
    def summary(self) -> Summary:
        return summary(self.cluster)

    @cached_property
    def findings(self) -> Findings:
        return find(self.cluster)

    @cached_property
    def verdicts(self) -> Verdicts:
        return Verdicts(self.cluster, self.findings)

    @cached_property
    def cube(self) -> usage.Cube:
        return usage.cube(self.cluster, self.verdicts.cost, self.findings.charges)

    @cached_property
    def queues(self) -> Queues:
        return queues(self.cluster, self._explainer)

    @cached_property
    def capacity(self) -> Capacity:
        return Capacity(self.cluster)

    @cached_property
    def free(self) -> Free:
        """What is free in each partition, and the reservations."""
        return free(self.capacity)

    def fit(self, wish: Wish) -> Fit:
        """Find where a new job could start now."""
        return fit(self.capacity, wish)

    @cached_property
    def failing_nodes(self) -> set[tuple[str, str]]:
        """The source and name of each node on which jobs fail at once. Such a node looks free."""
        cluster = self.cluster
        return {
            (cluster.sources[cluster.node.source[row]].name, cluster.nodes[row].name)
            for row in _ended.failing_nodes(self.findings)
        }

    @cached_property
    def waits(self) -> Waits:
        """How long jobs have lately waited."""
        return Waits(self.cluster)

    @cached_property
    def idle(self) -> Idle:
        """Whether the cluster is full or fragmented."""
        return idle_facts(self.cluster, self._idle_cores, self.summary.cores)

    @cached_property
    def _idle_cores(self) -> IdleCores:
        return split_idle(self.capacity)

    @cached_property
    def memory(self) -> history.Memory:
        """What the history holds."""
        return self._recall() if self._recall else history.recall(self.cluster, whole=self.summary)

    @cached_property
    def nodes(self) -> NodeTable:
        return NodeTable(self.cluster, self.findings, self.memory.changes)

    @cached_property
    def people(self) -> People:
        """Who is one person. Raises StoreError, since a guess could show one person's jobs to another."""
        return find_people(self.cluster)

    @cached_property
    def change_log(self) -> list[LogLine]:
        return change_log(self.memory.changes)

    @cached_property
    def problems(self) -> list[Problem]:
        """What is wrong, worst first."""
        found = find_problems(self.cluster, self.findings, self._seen, self._all_troubles())
        return backdated(found, self.cluster, self.memory.changes)

    @cached_property
    def told(self) -> list[Progress]:
        """Who was told lately, and whether it helped."""
        return self._progress(keep=False)

    def _progress(self, keep: bool) -> list[Progress]:
        try:
            return progress(self.cluster, lambda: self.people, keep)
        except StoreError as error:
            self.add_trouble("ledger", str(error))
            return []

    def add_trouble(self, kind: TroubleKind, line: str) -> None:
        """Put something that mosaic could not read or write among the problems."""
        self._troubles = [*self._troubles, (kind, line)]
        vars(self).pop("problems", None)

    def save_problems(self) -> None:
        """Store when each problem began, and this render's troubles. Raises StoreError."""
        save_seen(self.cluster, self._seen, self.problems, self._all_troubles())

    @cached_property
    def _seen(self) -> Seen:
        with suppress(StoreError):  # it is among the problems
            return read_seen(self.cluster.config.state)
        return Seen()

    @cached_property
    def _troubles(self) -> Troubles:
        return self._seen.troubles

    def _all_troubles(self) -> Troubles:
        return [*self._troubles, *(("history", line) for line in self.memory.problems)]

    @cached_property
    def _on_failing_nodes(self) -> dict[int, EndedList | None]:
        return _from_ledger(lambda: _ended.on_failing_nodes(self.cluster, self.findings)) or {}

    @cached_property
    def _attempts_so_far(self) -> dict[tuple[str, str], list[EndedAttempt]]:
        return _from_ledger(lambda: _ended.attempts_so_far(self.cluster)) or {}

    def remember(self) -> None:
        """Add this moment to the history, and read `memory` and `told` anew. The caller holds the render's lock."""
        rates, charges = self.verdicts.cost_rates, self.findings.charges
        self._recall = _record_and_defer(self.cluster, rates, self.summary, charges, self._idle_cores)
        vars(self).pop("memory", None)
        self.told = self._progress(keep=True)

    def record(self) -> None:
        """Add this moment to the history, and read nothing back."""
        history.record(self.cluster, self.verdicts.cost_rates, charges=self.findings.charges, idle=self._idle_cores)

    def costliest_users(self, count: int) -> list[usage.Holder]:
        """Rank the users by the cost of their findings."""
        cube = self.cube
        user = Labels(cube.names["user"], np.array(cube.keys["user"], np.int64))
        return usage.holders(user, np.array(cube.sums["cost"], np.float64), count)

    def overview(self) -> Overview:
        return Overview(
            **structs.asdict(self.summary),
            trend=self.memory.history.trend,
            top_consumers=usage.top_consumers(self.cube, _TOP),
            findings=self.findings.totals,
            top_findings=[_without_rows(fold) for fold in self.findings.folded[:_TOP]],
            costliest_users=self.costliest_users(_TOP),
            problems=self.problems,
            idle=self.idle,
        )

    def job(self, row: int) -> JobFacts:
        """Describe one of `Cluster.jobs`."""
        cluster = self.cluster
        job, source = cluster.jobs[row], int(cluster.job.source[row])
        snapshot = cluster.sources[source].snapshot
        turn = self._turns.get(row) if cluster.job.waiting[row] else None
        return JobFacts(
            **structs.asdict(self._line(row)),
            **{field: getattr(job, field) for field in _AS_IN_THE_JOB},
            reason=job.reason or None,
            limit_seconds=job.limit,
            progress=job.wall / job.limit if job.wall is not None and job.limit else None,
            figure_age_seconds=None if job.wall is None or job.cpu_wall is None else max(job.wall - job.cpu_wall, 0),
            parts=[Share(node, **structs.asdict(part)) for node, part in zip(job.nodes, job.parts, strict=False)],
            batch=self._batch(row) if job.batch else None,
            why=self._explainer.whys[self._explainer.explain(source, job)] if cluster.job.waiting[row] else None,
            usual_wait=self.waits.of_job(source, job) if turn else None,
            tables=[Grid(*structs.astuple(table)) for table in job.tables],
            attributes=dict(zip(snapshot.attributes, job.attributes, strict=False)),
            moments=snapshot.moments,
            turn=turn,
            turn_lines=turn_lines(cluster, source, turn),
            request=None if job.request == UNLISTED else named_request(snapshot.requests[job.request]),
            members=named_members(job.members),
            earlier_attempts=self._attempts_so_far.get((cluster.sources[source].name, job.id), []),
        )

    def node(self, row: int) -> NodeFacts:
        """Describe one of `Cluster.nodes`."""
        cluster, findings = self.cluster, self.findings
        node, gpu = cluster.nodes[row], cluster.gpu
        holders = gpu.job[gpu.first[row] : gpu.first[row + 1]].tolist()
        same = ("name", "glidein", "status", "threads", "load")
        by_state = cluster.cores[row]
        return NodeFacts(
            **{field: getattr(node, field) for field in (*same, "memory", "memory_free", "memory_used")},
            source=cluster.sources[cluster.node.source[row]].name,
            partition=cluster.node.partition[row] or None,
            partitions=node.all_partitions,
            site=node.site or None,
            note=node.note or None,
            counted=not cluster.node.nested[row],
            cores={"total": exact(by_state.sum()), **dict(zip(STATES, map(exact, by_state), strict=True))},
            efficiency=efficiency_on(cluster, row),
            gpus=[
                structs.replace(Device(**structs.asdict(each)), job=None if job == NO_JOB else cluster.jobs[job].id)
                for each, job in zip(node.gpus, holders, strict=True)
            ],
            jobs=self._ranked(self.nodes.jobs_on(row)),
            finding=findings.rows[findings.of_node[row]] if row in findings.of_node else None,
            changes=self.memory.changes.get(node.name, []),
            ended=self._on_failing_nodes.get(row),
            state=self.nodes.state[row],
            **structs.asdict(self.nodes.trouble(row)),
        )

    def user(self, name: str) -> UserFacts:
        """Describe a user, by the name that is shown. One who has no job now may still have a history."""
        job, rows = self.cluster.job, self._jobs_of_user.get(name, _NO_ROWS)
        by_size = rows[np.argsort(np.where(job.waiting[rows], np.inf, -job.cores[rows]), kind="stable")]
        return UserFacts(
            user=name,
            usage=self._usage_of_user.get(name),
            history=dict(self._history_of_user.get(name, {})),
            findings=[_without_rows(fold) for fold in self._folds_of_user(name)],
            jobs=self._ranked(by_size.tolist()),
            ended=_from_ledger(lambda: _ended.last_week(self.cluster, name)),
            told=[row for row in self.told if row.user == name],
        )

    def wait_of(self, row: int) -> tuple[tuple[str, ...], Turn | None, str]:
        """Return why a job waits, its turn, and the usual wait in words. None of them names a user."""
        job, source = self.cluster.jobs[row], int(self.cluster.job.source[row])
        usual = self.waits.of_job(source, job) if (turn := self._turns.get(row)) else None
        return self._explainer.whys[self._explainer.explain(source, job)].lines, turn, usual.text if usual else ""

    def findings_of(self, person: Person, most: int) -> Owned:
        """Return one person's costliest findings. The running jobs of one name and request share a fold."""
        return self._folds_of_person(person.key, most)

    @cached_property
    def _folds_of_person(self) -> Callable[[str, int], Owned]:
        return folds_by_person(self.cluster, self.findings, self.people)

    @cached_property
    def _explainer(self) -> Explainer:
        return Explainer(self.cluster, self.capacity)

    @cached_property
    def _turns(self) -> dict[int, Turn]:
        return turns(self.cluster, self._explainer)

    @cached_property
    def _jobs_of_user(self) -> dict[str, Ints]:
        return _rows_by_name(self.cluster.job.user)

    @cached_property
    def _jobs_of_batch(self) -> dict[str, Ints]:
        return _rows_by_name(self.cluster.job.batch)

    @cached_property
    def _usage_of_user(self) -> dict[str, usage.UserUsage]:
        return {row.user: row for row in usage.users(self.cube)}

    @cached_property
    def _folds_of_user(self) -> Callable[[str], list[Fold]]:
        return folds_by_user(self.cluster, self.findings)

    @cached_property
    def _history_of_user(self) -> dict[str, dict[str, Rank]]:
        ranks: dict[str, dict[str, Rank]] = defaultdict(dict)
        for name, period in self.memory.history.periods.items():
            for rank in period.users:
                ranks[rank.name][name] = rank
        return ranks

    def _ranked(self, rows: Iterable[int]) -> list[JobLine]:
        """List jobs with the costliest findings first, and the rest in the order given."""
        of_job = self.findings.of_job
        return [self._line(row) for row in sorted(rows, key=lambda row: of_job.get(row, np.inf))]

    def _line(self, row: int) -> JobLine:
        job, columns, findings, verdicts = self.cluster.jobs[row], self.cluster.job, self.findings, self.verdicts
        same = ("id", "name", "state", "count", "gpus", "memory", "nodes", "efficiency", "basis")
        return JobLine(
            **{field: getattr(job, field) for field in same},
            source=self.cluster.sources[columns.source[row]].name,
            user=columns.user[row],
            cores=exact(job.cores),
            wall_seconds=job.wall,
            cpu_seconds=job.cpu,
            recent_efficiency=known(columns.recent[row]),
            finding=findings.rows[findings.of_job[row]] if row in findings.of_job else None,
            cost=float(verdicts.cost[row]),
            excuse=verdicts.excuse_texts[row],
            phase=job.phase or None,
            caveats=named_caveats(columns.caveats.sets[columns.caveats.index[row]]),
            watched_seconds=known(verdicts.watched[row]),
            alias=job.alias or None,
        )

    def _batch(self, row: int) -> Batch:
        job, name = self.cluster.job, self.cluster.jobs[row].batch
        members = self._jobs_of_batch[name]
        members = members[job.source[members] == job.source[row]]
        counts = np.bincount(job.state[members], job.numbers("count")[members], len(JOB_STATES)).astype(int).tolist()
        started = members[~job.waiting[members]]
        memory, judged = job.numbers("memory")[started], job.judged_cores[started]
        return Batch(
            name,
            dict(zip(JOB_STATES, counts, strict=True)),
            exact(job.cores[started].sum()),
            None if np.isnan(memory).all() else int(np.nansum(memory)),
            int(job.numbers("gpus")[started].sum()),
            round(float(np.nansum(judged * job.efficiency[started]) / judged.sum()), 6) if judged.any() else None,
        )


def _from_ledger(read: Callable[[], _T]) -> _T | None:
    """A ledger that cannot be read does not cost the answer about what runs."""
    try:
        return read()
    except StoreError as error:
        _log.warning("%s", error)
        return None


def _rows_by_name(column: Labels) -> dict[str, Ints]:
    order = np.argsort(column.codes, kind="stable")
    ends = np.bincount(column.codes, minlength=len(column.names)).cumsum()
    return dict(zip(column.names, np.split(order, ends), strict=False))


def _without_rows(fold: Fold) -> Fold:
    """Return the fold without its job and node row numbers, which are valid only for this `Cluster`."""
    return structs.replace(fold, jobs=[], nodes=[])
