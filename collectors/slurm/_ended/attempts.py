"""Attempts from sacct's rows. A record is one attempt, or the part of one between two changes of its size."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache

from msgspec.structs import replace

from mosaic import hosts
from mosaic.collector import Attempt
from mosaic.errors import SourceError
from mosaic.units import printable

from .._values import BLANKS, LONGEST_TASKS, count, size, task_count
from .columns import SAVE, Row
from .outcomes import RESIZED, ending, with_steps
from .requests import held
from .times import Clock, moment, seconds
from .usage import STEPS_LOST, Usage, usage

_LABEL = re.compile(r"(\d{1,10})(?:[_+]\d{1,10}|_\[([\d,:%.-]+)\]?)")
_NO_NODES = "None assig"
_NO_LIMIT = 365 * 86400
"""What 24.11 records for a job without a time limit."""
_UNSTARTED = Usage()


class Reader:
    """Reads the rows of one source's documents, and keeps count of what it had to leave out."""

    def __init__(self, longest: Mapping[str, int]) -> None:
        """`longest` has the longest time limit of each partition, as far as that is known."""
        self.skipped = 0
        self.warnings: dict[str, None] = {}
        self._longest = longest
        self._cluster = ""
        self._clock = Clock()
        self._resized: dict[str, tuple[float, float]] = {}
        """The start and end of each job's last record that ended in a resize."""

    def attempts(self, name: str, rows: Iterable[Row | None]) -> Iterator[Attempt]:
        """Yield the attempts that have ended. Raises SourceError if the document has records and none is readable."""
        read, skipped, fault = 0, self.skipped, "its records lack fields or have the wrong ones"
        for job, steps in self._records(rows):
            if job.cluster != self._cluster and job.cluster:
                self._check_cluster(name, job.cluster)
            try:
                attempt = self._attempt(job, steps)
            except (ValueError, OverflowError) as error:
                self.skipped += 1
                fault = f"job {job.label or job.raw}: {error}"
                continue
            read += 1
            if attempt:
                yield attempt
        if self.skipped > skipped and not read:
            raise SourceError(f"{name} has no record that can be read ({printable(fault)[:200]}); save {SAVE}")

    def _records(self, rows: Iterable[Row | None]) -> Iterator[tuple[Row, list[Row]]]:
        """Yield each job's row with the rows of its steps, which follow it."""
        job, own = None, "."
        steps: list[Row] = []
        for row in rows:
            if row is None:
                self.skipped += 1
                continue
            label = row.label or row.raw
            # A column of fixed width may cut a step's id short before its dot.
            if label.startswith(own) or (label[-1:] == "+" and not row.user and own.startswith(label[:-1])):
                steps.append(row if row.label else replace(row, label=label))
            elif "." not in label or "[" in label:
                if job:
                    yield job, steps
                job, steps, own = row, [], f"{label}."
        if job:
            yield job, steps

    def _attempt(self, job: Row, steps: list[Row]) -> Attempt | None:
        wall, suspended = seconds(job.elapsed), seconds(job.suspended) or 0
        submitted, eligible, started, ended = self._moments(job, None if wall is None else wall + suspended)
        if job.nodes.startswith(_NO_NODES) or (
            not job.nodes and started == ended and job.state[:4] in ("CANC", "DEAD")
        ):
            started = None
        end = ending(job.state, job.exit, job.true_exit, job.uid, started is not None)
        if not end or not ended:
            if end and not job.end:
                self.warnings["jobs that never started are left out, as the column End is missing"] = None
            return None
        if not job.user:
            raise ValueError("it has no user")
        if "+|" in f"{job.user}|{job.account}|{job.partition}|{job.tres}|":
            self.warnings["columns of fixed width have cut some names or amounts short; save with `sacct -P`"] = None
        job_id, alias, batch, tasks = self._ids(job)
        nodes = _nodes(job.nodes) if started else ()
        if wall is None and started:
            wall = max(ended - started - suspended, 0)
        cores = count(job.cpus) or (round((seconds(job.cpu_time) or 0) / wall) if wall else 0)
        node_count = (len(nodes) or size(job.node_count) or 1) if started else 0
        longest = self._longest.get(job.partition) if end.outcome == "timeout" else None
        given = held(cores, node_count, job.tres, job.asked_tres, job.asked_cpus, job.asked_memory, longest)
        starts, used = 0, _UNSTARTED
        if started:
            if ended < started:
                raise ValueError("it ends before it starts")
            if wall and not given.cores:
                raise ValueError("it ran on no CPUs")
            if wall and not (job.tres or job.asked_tres):
                self.warnings["jobs count as having had no GPUs, as the column AllocTRES is missing"] = None
            began, starts = self._beginning(job_id, submitted, started)
            wall, started = max((wall or 0) - (began - started), 0), began
            used = usage(job, steps, given, wall)
            if end is RESIZED:
                self._resized[job_id] = (started, ended)
            if (end is RESIZED or not starts) and used.cpu is not None:
                used = replace(used, caveats=(STEPS_LOST, *(each for each in used.caveats if each.figure != "cpu")))
            if steps and (end.exit_code != 0 or len(steps) > 1):
                end = with_steps(end, steps, given, used.memory)
        wall = (wall or 0) if started else 0
        return Attempt(
            id=job_id,
            alias=alias,
            user=job.user,
            group=job.account,
            queue=job.partition,
            name=job.name,
            batch=batch,
            outcome=end.outcome,
            exit_code=end.exit_code,
            signal=end.signal,
            reason=end.reason,
            resumes=end.resumes,
            count=tasks,
            attempts=starts,
            submitted=submitted,
            eligible=eligible if eligible and eligible <= (started or ended) else None,
            started=started,
            ended=ended,
            nodes=nodes,
            cores=given.cores,
            gpus=given.gpus,
            memory=given.memory,
            time_limit=_limit(job.limit),
            wall_seconds=wall,
            core_seconds=wall * given.cores,
            cpu_seconds=used.cpu,
            memory_peak=used.memory,
            gpu_use=used.gpu,
            request=given.request,
            caveats=used.caveats,
        )

    def _moments(self, job: Row, length: float | None) -> tuple[float | None, ...]:
        """Return when it was submitted, became eligible, started and ended. One of the last two may be worked out."""
        submitted, eligible = moment(job.submit), moment(job.eligible)
        started, ended = moment(job.start), moment(job.end)
        last = ended or started
        if last and self._clock.may_be_twice(submitted or started or last, last):
            texts = (job.submit, job.eligible, job.start, job.end)
            submitted, eligible, started, ended = self._clock.settled(job.label or job.raw, texts, length)
        if length is not None and not job.start and ended:
            started = ended - length
        elif length is not None and not job.end and started:
            ended = started + length
        return submitted, eligible, started, ended

    def _ids(self, job: Row) -> tuple[str, str, str, int]:
        """Return its id, alias and batch, and how many jobs it stands for."""
        label = job.label
        if label.isdecimal() or not label:
            return job.raw or label, "", "", 1
        if not (found := _LABEL.fullmatch(label)):
            if not job.raw.isdecimal():
                raise ValueError("its id is cut short")
            return job.raw, "", "", 1
        batch, tasks = found.groups()
        if tasks is None:
            return (job.raw, label, batch, 1) if job.raw else (label, "", batch, 1)
        if "..." in tasks:
            self.warnings["some lists of cancelled tasks are cut short; save with SLURM_BITSTR_LEN=0"] = None
        # The tasks that never started keep the array's own id.
        return job.raw or batch, label * (len(tasks) <= LONGEST_TASKS and "..." not in tasks), batch, task_count(tasks)

    def _beginning(self, job_id: str, submitted: float | None, started: float) -> tuple[float, int]:
        """Return when a record begins, and whether with a new start. After a resize, Start may be the job's first."""
        if self._resized and (before := self._resized.pop(job_id, None)) and before[0] <= started <= before[1] + 1:
            return submitted or before[1], int(before[0] == before[1])
        return (submitted, 0) if submitted and started < submitted - 1 else (started, 1)

    def _check_cluster(self, name: str, cluster: str) -> None:
        if self._cluster:
            both = printable(f"{self._cluster} and {cluster}")[:200]
            raise SourceError(
                f"{name}: jobs of several clusters, {both}; save each with `sacct -M`, for its own source"
            )
        self._cluster = cluster


@lru_cache(1 << 12)
def _limit(text: str) -> float | None:
    """A plain number is in minutes."""
    limit = seconds(text) if ":" in text else (seconds(text) or 0) * 60
    return limit if limit and limit < _NO_LIMIT else None


@lru_cache(1 << 14)
def _nodes(hostlist: str) -> tuple[str, ...]:
    return () if hostlist in BLANKS or hostlist.endswith("+") else tuple(hosts.expand(hostlist))
