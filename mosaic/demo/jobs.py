"""The life of simulated jobs. Moments are seconds from the end of the day, so they are negative."""

import math
from random import Random

from msgspec import Struct, structs

from mosaic.demo import habits
from mosaic.demo.habits import Habit
from mosaic.demo.hardware import Machine
from mosaic.demo.streams import Seat, Stream

DAY = 86400
_SWEEP_ARRIVES = -5 * 3600
_MISHAPS = 0.006
_WORKS_BEFORE_SUSPENSION = 600
_SURVIVED = ("sick", "stranded", "zero_metrics")
_TRANSFER = 2400
_LAST_TASKS = 1500
_GRACE_PERIOD = 3600
_BETWEEN_CHECKPOINTS = 6 * 3600


class Batch(Struct, frozen=True, gc=False):
    """Jobs that were submitted together."""

    number: int
    """The scheduler's number for its first job; the others follow."""
    habit: Habit
    user: str
    size: int
    seat: Seat
    """What each job asks for."""
    partition: str
    submitted: int
    due: float = math.inf
    """When it stops waiting."""
    obstacle: str = ""
    """What keeps it waiting, other than its turn."""
    machines: tuple[Machine, ...] = ()
    """Those that it will get, if its turn comes."""


class Job(Struct, frozen=True, gc=False):
    """One run of one job."""

    batch: Batch
    task: int
    machines: tuple[Machine, ...]
    seat: Seat
    started: int
    ends: float
    efficiency: float
    resident: int
    """KiB on each machine."""
    gpu_use: float
    works_for: float
    """The age at which it stops using the CPU."""
    fault: str
    restarts: int = 0
    waits: int = 0
    """For its input, before its program begins."""
    turns_at: float = math.inf
    """The age at which most of its tasks end, it gives back nodes, or it is deleted."""
    given_back: tuple[Machine, ...] = ()

    def cpu(self, age: float) -> float:
        """The CPU seconds that it has used on all its machines by that age. The pace wavers by 2 %."""
        worked = max(min(age, self.works_for) - self.waits, 0)
        beat = 500 + self.resident % 700
        return (worked + 0.02 * beat * math.sin(worked / beat)) * self.efficiency * self.seat.cores * len(self.machines)

    def load(self, now: float) -> float:
        """The cores that it keeps busy on each of its machines."""
        at_work = self.waits <= now - self.started < self.works_for and not self.pauses(now)
        return self.efficiency * self.seat.cores if at_work else 0

    def pauses(self, now: float) -> bool:
        """Whether it is writing a checkpoint. That takes a minute, and one falls on the end of the day."""
        return self.batch.habit.manner == "pausing" and (now + 30) % _BETWEEN_CHECKPOINTS < 60

    def turned(self, now: float) -> bool:
        """Whether it is past `turns_at`."""
        return now - self.started >= self.turns_at

    def suspended(self, now: float) -> bool:
        """Whether the scheduler has stopped it."""
        return self.batch.habit.manner == "suspended" and now - self.started >= self.works_for


class Scene(Struct, frozen=True):
    """One cluster at one moment: what a writer turns into scheduler output."""

    end: int
    """The end of the day, in seconds since the epoch."""
    now: int
    machines: list[Machine]
    jobs: list[Job]
    waiting: list[Batch]
    accounting: str = "cgroup"

    def jobs_by_machine(self) -> dict[str, list[Job]]:
        """The jobs on each machine, by its name, in the order of their cores."""
        found: dict[str, list[Job]] = {machine.name: [] for machine in self.machines}
        for job in self.jobs:
            for machine in job.machines:
                found[machine.name].append(job)
        return found


class Timetable:
    """The batches of one stream. Each is drawn from dice of its own, so the order of asking does not matter."""

    def __init__(self, stream: Stream, seed: int, first_number: int, stride: int, sweeper: str) -> None:
        self.stream = stream
        self._seed = seed
        self._first_number = first_number
        self._stride = stride
        self._sweeper = sweeper
        self._origin = -DAY - stream.phase * stream.period
        self._turns: dict[int, tuple[Batch | None, list[Job]]] = {}

    def at(self, now: float) -> tuple[list[Job], Batch | None]:
        """The jobs that run at that moment, and the batch that waits for their cores."""
        turn = int((now - self._origin) // self.stream.period)
        if turn not in self._turns or turn + 1 not in self._turns:
            self._turns = {each: self._turns.get(each) or self._draw(each) for each in (turn, turn + 1)}
        jobs = [job for job in self._turns[turn][1] if job.started <= now < job.ends]
        if self.stream.machines[0].trouble:
            jobs = [survivor for job in jobs if (survivor := _after_trouble(job, now))]
        if self.stream.habit.manner == "resized":
            jobs = [_shrunk(job) if job.turned(now) else job for job in jobs]
        following = self._turns[turn + 1][0]
        return jobs, following if following and following.submitted <= now else None

    def before(self, moment: float, batches: int) -> tuple[list[Job], float]:
        """Return the jobs of the last turns that were over by that moment, and when the first of those turns began."""
        last = int((moment - self._origin) // self.stream.period)
        jobs = [job for turn in range(last - batches, last) for job in self._draw(turn)[1]]
        return jobs, self._origin + (last - batches) * self.stream.period

    def _draw(self, turn: int) -> tuple[Batch | None, list[Job]]:
        stream, number = self.stream, self._first_number + turn * self._stride
        dice = Random(self._seed << 40 | number)
        due = self._origin + turn * stream.period
        habit, user = stream.habit, stream.user
        rare_fault = habit.fault and habit.weight <= 2
        if not (stream.gapless or rare_fault) and dice.random() > _demand(due, stream.period):
            return None, []
        if habit is habits.SWEEP and due > _SWEEP_ARRIVES and dice.random() < 0.3:
            habit, user = habits.WASTEFUL_SWEEP, self._sweeper
        submitted = int(due - dice.uniform(0.05, 0.5) * min(stream.period, 4 * 3600) * demand_at(due))
        partition = stream.machines[0].model.partition
        batch = Batch(
            number, habit, user, len(stream.seats), stream.seats[0], partition, submitted, due, "", stream.machines
        )
        return batch, [self._job(batch, task, dice) for task in range(batch.size)]

    def _job(self, batch: Batch, task: int, dice: Random) -> Job:
        stream, habit, seat = self.stream, batch.habit, self.stream.seats[task]
        slack = 0 if stream.gapless else min(0.03 * stream.period, 400)
        efficiency, fault, works_for = dice.uniform(*habit.efficiency), habit.fault, math.inf
        if stream.machines[0].condition(0) == "sick":
            efficiency, fault = efficiency * dice.uniform(0.15, 0.3), "sick_node"
        elif habit in habits.STEADY and dice.random() < _MISHAPS:
            fault = "stalled"
        if fault == "stalled":
            works_for = dice.uniform(0.25, 0.5) * min(stream.period, 12 * 3600)
        elif habit.manner == "suspended":
            works_for = _WORKS_BEFORE_SUSPENSION
        turns_at = math.inf
        if habit.manner == "ended_tasks":
            turns_at = stream.period - _LAST_TASKS
        elif habit.manner == "resized" and stream.machines[1:]:
            turns_at = stream.period // 2
        elif habit.manner == "terminating":
            turns_at = works_for = stream.period - _GRACE_PERIOD
        return Job(
            batch,
            task,
            stream.machines,
            seat,
            started=math.floor(batch.due + slack * dice.random()),
            ends=batch.due + stream.period - slack * dice.random(),
            efficiency=efficiency,
            resident=int(seat.memory * 1024 * dice.uniform(*habit.resident)),
            gpu_use=dice.uniform(*habit.gpu_use),
            works_for=works_for,
            fault=fault,
            waits=_TRANSFER if habit.manner == "transferring_input" else 0,
            turns_at=turns_at,
        )


def demand_at(now: float) -> float:
    """From 0.6 in the small hours to 1 in the afternoon, which is when the day ends."""
    return 0.8 + 0.2 * math.cos(2 * math.pi * (now + 3600) / DAY)


def _demand(due: float, period: float) -> float:
    """The chance that a batch is there to take its turn. Long jobs keep no office hours."""
    return 0.95 * (demand_at(due) if period < 6 * 3600 else 1)


def _shrunk(job: Job) -> Job:
    return structs.replace(job, machines=job.machines[:1], given_back=job.machines[1:])


def _after_trouble(job: Job, now: float) -> Job | None:
    """The job as its machine's trouble has left it: untouched, gone, or started again."""
    trouble = job.machines[0].trouble
    if not trouble or trouble.what in _SURVIVED or now < trouble.begins or job.started >= trouble.ends:
        return job
    if trouble.what == "draining":
        return job if job.started < trouble.begins else None
    again = trouble.ends + 60 + 5 * job.seat.first_core
    return (
        structs.replace(job, started=int(again), restarts=int(job.started < trouble.begins)) if now >= again else None
    )
