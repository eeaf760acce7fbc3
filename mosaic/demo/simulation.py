"""A simulated day of a pool, as scheduler output, with the truth about what is wrong in it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from msgspec import convert

from mosaic.collector import Document, Source
from mosaic.collector.registry import collector_class
from mosaic.demo import _kubernetes, habits, htcondor, slurm
from mosaic.demo._reservations import too_long_for_maintenance
from mosaic.demo.hardware import CAMPUS, HPC, Cluster, machines, share
from mosaic.demo.jobs import DAY, Batch, Job, Scene, Timetable, demand_at
from mosaic.demo.streams import Planner, Seat, Users

WRITERS = {"htcondor": htcondor, "slurm": slurm, "kubernetes": _kubernetes}
_FIRST_NUMBER = 4_100_000
_TOO_YOUNG = 300
_OLD_ENOUGH = 3900
"""No usual rule waits longer than an hour before it judges, and a job's figures may be five minutes old."""
_BACKLOG = (("", 150), ("limit", 40), ("held", 6), ("input", 12), ("memory", 3), ("size", 1))
"""What keeps a batch waiting all day, and its size for every 4,000 cores of a cluster, up to a third of them all."""
_OF_NODES = ("idle_claim", "unrequested_cores")


class Planted(NamedTuple):
    """A fault that was put there on purpose. It is either a job's or a node's."""

    kind: str
    source: str
    job: str | None
    node: str | None


class Simulation:
    """About `cores` cores during the day before `end`. The same arguments always give the same day."""

    def __init__(self, cores: int, seed: int, end: float, clusters: Sequence[Cluster] = (CAMPUS, HPC)) -> None:
        dice = Random(seed)
        users = Users(cores, dice)
        self.end = int(end)
        self.sources = tuple(clusters)
        """Each has a `name` and a `kind`."""
        self.days = [ClusterDay(cluster, cores, int(end), users, dice) for cluster in clusters]

    def settings(self) -> tuple[Source, ...]:
        """Return the `[[source]]` with which mosaic reads each of `sources`."""
        return tuple(
            convert({"kind": each.kind, "name": each.name, **each.settings}, collector_class(each.kind).Settings)
            for each in self.sources
        )

    def output(self, moment: float) -> dict[str, list[Document]]:
        """What each source's scheduler would print at that moment."""
        return {day.cluster.name: WRITERS[day.cluster.kind].write(day.scene(moment)) for day in self.days}

    def planted(self, moment: float) -> list[Planted]:
        """The faults that have lasted long enough to be found."""
        return list(dict.fromkeys(fault for day in self.days for fault in day.planted(moment)))

    def healthy(self, moment: float) -> set[tuple[str, str]]:
        """The source and id of each job that no finding may name. A job whose fault is recent is in neither list."""
        return {(day.cluster.name, job) for day in self.days for job, _ in day.healthy(moment)}

    def look_alikes(self, moment: float) -> dict[tuple[str, str], str]:
        """Return those of `healthy` that look wasteful in their scheduler's output, each with the cause."""
        return {(day.cluster.name, job): cause for day in self.days for job, cause in day.healthy(moment) if cause}


class ClusterDay:
    """The day of one of the clusters."""

    def __init__(self, cluster: Cluster, cores: int, end: int, users: Users, dice: Random) -> None:
        self.cluster, self._end, self._writer = cluster, end, WRITERS[cluster.kind]
        by_model = list(machines(cluster, cores, dice))
        self.machines = [machine for group in by_model for machine in group]
        streams = [stream for group in by_model for stream in Planner(users, dice).fill(group)]
        seed, sweeper = dice.getrandbits(32), users.of(habits.WASTEFUL_SWEEP)
        number, stride = _FIRST_NUMBER, sum(len(stream.seats) for stream in streams)
        self.timetables = []
        for stream in streams:
            self.timetables.append(Timetable(stream, seed, number, stride, sweeper))
            number += len(stream.seats)
        self._backlog = list(self._long_waits(cores, users, dice)) if streams else []
        self._backlog += too_long_for_maintenance(streams, _FIRST_NUMBER - (len(_BACKLOG) + 1) * 100_000)

    def scene(self, moment: float) -> Scene:
        now = int(moment) - self._end
        jobs: list[Job] = []
        waiting = [batch for batch in self._backlog if batch.obstacle or demand_at(now) > 0.75]
        for timetable in self.timetables:
            running, following = timetable.at(now)
            jobs += running
            if following and following.habit.manner != "no_job":
                waiting.append(following)
        return Scene(self._end, now, self.machines, jobs, waiting, self.cluster.accounting)

    def planted(self, moment: float) -> Iterator[Planted]:
        scene, source = self.scene(moment), self.cluster.name
        ripe = [job for job in scene.jobs if job.fault and scene.now - _faulty_since(job) >= _OLD_ENOUGH]
        victims = {
            (self._writer.node_name(job.machines[0]), job.batch.user) for job in ripe if job.fault == "sick_node"
        }
        for node, users in sorted(Counter(node for node, _ in victims).items()):
            if users >= 3:
                yield Planted("sick_node", source, None, node)
        for machine in self.machines:
            if machine.condition(scene.now) == "stranded":
                yield Planted("stranded_cores", source, None, self._writer.node_name(machine))
        for job in ripe:
            if job.fault in _OF_NODES:
                yield Planted(job.fault, source, None, self._writer.node_name(job.machines[0]))
            elif job.fault != "sick_node":
                yield Planted(job.fault, source, self._id(job), None)

    def healthy(self, moment: float) -> Iterator[tuple[str, str]]:
        scene = self.scene(moment)
        for job in scene.jobs:
            if job.fault in ("", "unrequested_cores"):
                yield self._id(job), self._writer.look_alike(job, scene)
            elif job.fault != "idle_claim" and scene.now - _faulty_since(job) < _TOO_YOUNG:
                yield self._id(job), ""

    def _id(self, job: Job) -> str:
        return str(self._writer.job_id(job.batch, job.task, self._end))

    def _long_waits(self, cores: int, users: Users, dice: Random) -> Iterator[Batch]:
        partition = Counter(machine.model.partition for machine in self.machines).most_common(1)[0][0]
        for place, (obstacle, size) in enumerate(_BACKLOG):
            habit = habits.STEADY[place % len(habits.STEADY)]
            seat = Seat(0, 256 if obstacle == "size" else habit.cores, habit.cores * habit.memory)
            count = max(round(size * cores * min(share(self.cluster), 1 / 3) / 4000), 1)
            submitted = -DAY - dice.randrange(DAY)
            number = _FIRST_NUMBER - (place + 1) * 100_000
            yield Batch(number, habit, users.of(habit), count, seat, partition, submitted, obstacle=obstacle)


def _faulty_since(job: Job) -> float:
    return job.started + (job.works_for if job.fault == "stalled" else 0)
