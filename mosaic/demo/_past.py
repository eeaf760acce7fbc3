"""The jobs that ended in the weeks before the simulated day's end, with the truth about what is wrong in them.

Each stream's last few batches are its own. Before those it ran long production jobs, so that the core-hours of a month
are right although its jobs are few enough to make in a second or two.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import cycle
from random import Random
from typing import NamedTuple

from msgspec import structs

from mosaic import model
from mosaic._ledger import SourceLedger, merge
from mosaic._told.record import Habit as ToldHabit
from mosaic._told.record import Telling, Told, save_told
from mosaic.analysis.cluster import Cluster
from mosaic.collector import Attempt, Source
from mosaic.collector._ended import JobOutcome
from mosaic.collector.registry import collector_for
from mosaic.config import Config
from mosaic.demo._stories import EATEN, LESSONS, STORIES, TYPO, Lesson, Spell, Story
from mosaic.demo.habits import Habit
from mosaic.demo.hardware import Machine
from mosaic.demo.jobs import DAY, Batch, Job, Scene, Timetable
from mosaic.demo.simulation import WRITERS, ClusterDay, Simulation
from mosaic.demo.streams import Seat, Stream
from mosaic.findings import TITLES, find
from mosaic.history import rankings
from mosaic.history.database import transaction

_OWN_BATCHES = 3
_PRODUCTION_JOBS = 25_000
_MOST_SEATS = 6000
"""Of a larger pool, only some streams get a past."""
_AWAY = "wren"
_VICTIMS = 4
_MISHAPS: tuple[tuple[float, JobOutcome, int | None], ...] = (
    (0.03, "failed", 1),
    (0.04, "failed", 134),
    (0.07, "cancelled", None),
    (0.076, "out_of_memory", None),
    (0.078, "node_failure", None),
)
"""Up to which throw of the dice a job ends so."""
_PODS_ONLY = "only the finished pods that still exist are seen"


class Truth(NamedTuple):
    """A finding that the past deserves, or for a look-alike, with no kind, one that it must not get."""

    kind: str
    source: str
    user: str | None
    node: str | None
    name: str = ""


class Past:
    """From the start of the month before. The same arguments always give the same jobs."""

    def __init__(self, simulation: Simulation, seed: int) -> None:
        self._end = end = simulation.end
        first = datetime.fromtimestamp(end).astimezone().replace(day=1, tzinfo=None) - timedelta(1)
        self._since = int(first.replace(day=1, hour=0, minute=0, second=0).timestamp())
        seats = max(sum(len(each.stream.seats) for day in simulation.days for each in day.timetables), 1)
        every = math.ceil(seats / _MOST_SEATS)
        period = max(seats / every * (end - self._since) / _PRODUCTION_JOBS, DAY)
        self.truth: list[Truth] = []
        self.attempts: dict[str, list[Attempt]] = {}
        self._lessons: dict[Lesson, str] = {}
        """With the source that each happened on."""
        told: set[str] = set()
        for day, source in zip(simulation.days, simulation.settings(), strict=True):
            chronicle = _Chronicle(day, source, end, Random(seed))
            for timetable in day.timetables[::every]:
                chronicle.run(timetable, self._since - end, period)
            if source.kind not in told:
                self.truth += chronicle.tell([story for story in STORIES if story.kind == source.kind])
                told.add(source.kind)
            self.truth += chronicle.break_node()
            if source.kind == "slurm" and not self._lessons:
                self._lessons = dict.fromkeys(chronicle.teach(LESSONS), source.name)
            self.attempts[source.name] = chronicle.attempts

    def store(self, config: Config) -> None:
        """Fill the ledger of each source, and the record of who was told."""
        for source in config.sources:
            ledger = SourceLedger(config.state, source.name)
            with ledger.changing() as status:
                merge.add(ledger, self.attempts[source.name])
                status.kind, status.since, status.through = source.kind, self._since, self._end
                status.lower_bound = _PODS_ONLY if source.kind == "kubernetes" else ""
        for lesson, name in self._lessons.items():
            save_told(config, Told(lesson.user, [_digest(lesson, name, self._end)]))


class _Sample(NamedTuple):
    """A job as the real collector reads it, which gives the ended ones their words and their request."""

    job: model.Job
    request: model.Request | None
    caveats: tuple[model.Caveat, ...]


class _Chronicle:
    """The ended jobs of one cluster. Moments are seconds from the end of the day."""

    def __init__(self, day: ClusterDay, source: Source, end: int, dice: Random) -> None:
        self.attempts: list[Attempt] = []
        self._day, self._source, self._end, self._dice = day, source, end, dice
        self._writer, self._collector = WRITERS[source.kind], collector_for(source)
        self._samples: dict[tuple[str, str, Seat], _Sample] = {}
        self._mishaps = Counter[tuple[str, str]]()
        self._number = 1_000_000
        self._machines = [each for each in day.machines if not each.trouble and each.model.shared]

    def run(self, timetable: Timetable, since: int, period: float) -> None:
        """Add a stream's past. Pods are soon deleted, and a machine in trouble has run nothing to its end since."""
        stream = timetable.stream
        if stream.habit.manner == "no_job":
            return
        trouble = stream.machines[0].trouble
        own, until = timetable.before(max(trouble.begins, -2 * DAY) if trouble else 0, _OWN_BATCHES)
        for job in own:
            self._by_chance(job)
        while self._source.kind != "kubernetes" and until > since:
            length = period * self._dice.uniform(0.6, 1.4)
            # The pool was a little emptier the further back one looks.
            if self._dice.random() < 0.9 + until / DAY / 500:
                for job in self._production(stream, until - length, until, period):
                    self._by_chance(job)
            until -= length

    def tell(self, stories: Sequence[Story]) -> Iterator[Truth]:
        """Add the stories, each for a user who has no other."""
        if len(self._machines) < 2:
            return
        users = sorted({each.stream.user for each in self._day.timetables})
        for story, present in zip(stories, cycle(self._dice.sample(users, len(users)))):
            user = _AWAY if story.away else present
            for spell in story.spells:
                self._spell(story, spell, user, self._machines, -spell.days_ago * DAY - spell.seconds[1] - 4000, 3600)
            yield Truth(story.habit.fault, self._source.name, user, None, story.habit.name)

    def teach(self, lessons: Sequence[Lesson]) -> Iterator[Lesson]:
        """Add a batch every other day for a month, which changes after its user is told."""
        for lesson in lessons if len(self._machines) >= 2 else ():
            for days in range(lesson.days_ago + 17, 1, -2):
                story = Story("", lesson.before if days > lesson.days_ago else lesson.since, ())
                self._spell(story, Spell(4, 0, (4 * 3600, 5 * 3600)), lesson.user, self._machines, -days * DAY, 3600)
            yield lesson

    def break_node(self) -> Iterator[Truth]:
        """Have the failing node eat the jobs of users who succeed elsewhere, and add a decoy."""
        for machine in self._day.machines:
            if not machine.trouble or machine.trouble.what != "failing":
                continue
            streams = {each.stream.user: each.stream for each in self._day.timetables if _plain(each.stream)}
            *victims, careless = self._dice.sample(sorted(streams), min(_VICTIMS + 1, len(streams)))
            if len(victims) < 3 or len(self._machines) < 2:
                continue
            begins = machine.trouble.begins
            for user in victims:
                story = Story("", structs.replace(streams[user].habit, name=f"{streams[user].habit.name}-test"), ())
                self._spell(story, EATEN, user, [machine], begins, -begins - 300)
                self._spell(story, Spell(3, 0, (900, 1500), limit=3600), user, self._machines, begins, 1800)
            self._spell(TYPO, TYPO.spells[0], careless, self._machines[:1], -400, 60)
            yield Truth("failing_node", self._source.name, None, self._writer.node_name(machine))
            yield Truth("", self._source.name, None, self._writer.node_name(self._machines[0]))

    def _production(self, stream: Stream, start: float, end: float, period: float) -> Iterator[Job]:
        dice, habit = self._dice, stream.habit
        habit = structs.replace(habit, name=f"{habit.name}-production", hours=math.ceil(period / DAY * 1.1) * 24)
        batch = self._batch(habit, stream.user, len(stream.seats), stream.seats[0], stream.machines[0], start)
        for task, seat in enumerate(stream.seats):
            started = start + 600 * dice.random()
            yield self._job(batch, task, stream.machines, seat, started, end - 0.03 * period * dice.random())

    def _spell(
        self, story: Story, spell: Spell, user: str, machines: Sequence[Machine], first: float, spread: float
    ) -> None:
        """Add jobs that start within `spread` seconds."""
        dice, habit = self._dice, story.habit
        machines = [each for each in machines if each.model == machines[0].model]
        seat = Seat(0, habit.cores, habit.cores * (spell.memory or habit.memory))
        # Spells of one day are one batch to the rules, which go by the time of submission.
        batch = self._batch(habit, user, spell.jobs, seat, machines[0], first)
        batch = structs.replace(
            batch, submitted=int(min(first - 60, -(spell.days_ago + 1.5) * DAY * bool(spell.days_ago)))
        )
        for task, machine in zip(range(spell.jobs), cycle(dice.sample(machines, len(machines)))):
            started = int(first + spread * task / spell.jobs)
            job = self._job(batch, task, (machine,), seat, started, started + int(dice.uniform(*spell.seconds)))
            attempt = self._attempt(job, spell.outcome, spell.exit_code)
            if not story.measured:
                attempt = structs.replace(attempt, cpu_seconds=None, memory_peak=None)
            self.attempts.append(structs.replace(attempt, time_limit=spell.limit or attempt.time_limit))

    def _batch(self, habit: Habit, user: str, size: int, seat: Seat, machine: Machine, due: float) -> Batch:
        self._number += size
        submitted = int(due - 30 * 500 ** self._dice.random())
        return Batch(self._number - size, habit, user, size, seat, machine.model.partition, submitted)

    def _job(self, batch: Batch, task: int, machines: tuple[Machine, ...], seat: Seat, start: float, end: float) -> Job:
        habit, draw = batch.habit, self._dice.uniform
        resident = int(seat.memory * 1024 * draw(*habit.resident))
        efficiency, gpu_use = draw(*habit.efficiency), draw(*habit.gpu_use)
        return Job(batch, task, machines, seat, int(start), end, efficiency, resident, gpu_use, math.inf, "")

    def _by_chance(self, job: Job) -> None:
        """Add a job that mostly completes. Nobody is unlucky three times in the last week, which would be a habit."""
        throw, key = self._dice.random(), (job.batch.user, job.batch.habit.name)
        outcome, exit_code = next(((how, code) for most, how, code in _MISHAPS if throw < most), ("completed", 0))
        if outcome != "completed":
            cut = structs.replace(job, ends=job.started + (job.ends - job.started) * self._dice.uniform(0.3, 1))
            self._mishaps[key] += cut.ends > -8 * DAY
            job, outcome, exit_code = (
                (cut, outcome, exit_code) if self._mishaps[key] < 3 or cut.ends <= -8 * DAY else (job, "completed", 0)
            )
        self.attempts.append(self._attempt(job, outcome, exit_code))

    def _attempt(self, job: Job, outcome: JobOutcome, exit_code: int | None) -> Attempt:
        batch, end, nodes, kind = job.batch, self._end, len(job.machines), self._source.kind
        like, request, caveats = self._sample(job)
        name, wall = self._writer.job_id(batch, job.task, end), int(job.ends) - job.started
        cores, memory = job.seat.cores * nodes, job.seat.memory * nodes << 20
        measured = kind != "kubernetes" and batch.habit.manner != "unmeasured"
        in_array = kind == "slurm" and batch.size > 1
        batches = {"slurm": str(batch.number) * in_array, "htcondor": name.rpartition(".")[0]}
        return Attempt(
            id=name,
            alias=f"{batch.number}_{job.task}" * in_array,
            user=batch.user + "".join(like.user.partition("@")[1:]),
            group=like.group,
            queue=like.queue,
            name=name.partition("/")[2] or batch.habit.name,
            batch=batches.get(kind, f"{batch.habit.group}/Job/{batch.habit.name}-{batch.number}"),
            outcome=outcome,
            exit_code=exit_code,
            submitted=end + batch.submitted,
            started=end + job.started,
            ended=end + job.started + wall,
            nodes=tuple(map(self._writer.node_name, job.machines)),
            cores=cores,
            gpus=like.gpus,
            memory=memory,
            time_limit=like.limit,
            wall_seconds=wall,
            core_seconds=wall * cores,
            cpu_seconds=round(job.cpu(wall)) if measured else None,
            memory_peak=(memory if outcome == "out_of_memory" else job.resident * nodes << 10) if measured else None,
            gpu_use=round(job.gpu_use, 2) if like.gpu_use is not None else None,
            request=request,
            caveats=caveats,
        )

    def _sample(self, job: Job) -> _Sample:
        seat = Seat(0, job.seat.cores, job.seat.memory)
        if (key := (job.batch.habit.name, job.machines[0].model.prefix, seat)) not in self._samples:
            machines = tuple(structs.replace(machine, trouble=None) for machine in job.machines)
            young = structs.replace(job, machines=machines, seat=seat, started=-3000, ends=DAY, turns_at=math.inf)
            scene = Scene(self._end, 0, list(machines), [young], [], self._day.cluster.accounting)
            snapshot = self._collector.parse(self._writer.write(scene), None)
            read = snapshot.jobs[0]
            caveats = () if read.caveats == model.UNLISTED else snapshot.caveats[read.caveats]
            request = None if read.request == model.UNLISTED else snapshot.requests[read.request]
            self._samples[key] = _Sample(read, request, caveats)
        return self._samples[key]


def _digest(lesson: Lesson, source: str, end: int) -> Telling:
    """Return what a lesson's user was told."""
    habit, jobs = lesson.before, 16
    told = ToldHabit(
        kind="one_thread",
        title=TITLES["one_thread"],
        source=source,
        measure="cpu",
        cost=jobs * 4.5 * (habit.cores - 1),
        jobs=f"{jobs} ended jobs on {source}",
        evidence=f'The jobs named "{habit.name}" kept one of their {habit.cores} cores busy.',
        advice="Tell the program how many threads to run, or ask for 1 core:",
        lines="#SBATCH --cpus-per-task=1",
    )
    return Telling(
        time=end - lesson.days_ago * DAY, measure="cpu", habits=(told,), address=f"{lesson.user}@example.org"
    )


def _plain(stream: Stream) -> bool:
    habit = stream.habit
    return bool(stream.machines[0].model.shared and habit.manner == "plain" and habit.memory and habit.cores <= 16)


def charge_habits(cluster: Cluster, since: float, until: float) -> None:
    """Add to the history what the habits cost in a time that was recorded before the ledger was stored."""
    with transaction(cluster.config.state, write=True) as database:
        for shares in rankings.charged(find(cluster).charges):
            rankings.add(database, since, until, shares)
