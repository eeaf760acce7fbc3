"""Sharing out the machines. A stream keeps its cores all day and runs one batch of jobs after another on them.

So any moment can be worked out by itself, with no need to play the day up to it.
"""

from collections.abc import Iterator, Sequence
from random import Random

from msgspec import Struct, structs

from mosaic.demo import habits
from mosaic.demo.habits import Habit
from mosaic.demo.hardware import Machine

_CORES_FOR_EACH_FURTHER_USER = 15_000
_USERS_OF_A_COMMON_HABIT = 2
_SPARE_MIB_PER_CORE = 3072


class Seat(Struct, frozen=True, gc=False):
    """What one job holds on each of its machines."""

    first_core: int
    cores: int
    memory: int
    """MiB."""
    first_gpu: int = 0


class Stream(Struct, frozen=True, gc=False):
    """Batches of one user's jobs, one batch in each period."""

    habit: Habit
    user: str
    machines: tuple[Machine, ...]
    seats: tuple[Seat, ...]
    period: float
    phase: float
    gapless: bool


class Users:
    """Hands out account names. Each habit has users of its own, and more of them in a larger simulation."""

    def __init__(self, cores: int, dice: Random) -> None:
        self._dice = dice
        self._scale = 1 + cores / _CORES_FOR_EACH_FURTHER_USER // 1.5
        self._names = dice.sample(habits.ACCOUNTS, len(habits.ACCOUNTS))
        self._by_habit: dict[str, list[str]] = {}
        self._count = 0

    def of(self, habit: Habit) -> str:
        """One of those who have this habit."""
        if habit.name not in self._by_habit:
            wanted = round(self._scale * (_USERS_OF_A_COMMON_HABIT if habit.weight > 6 else 1))
            self._by_habit[habit.name] = [self._new() for _ in range(wanted)]
        return self._dice.choice(self._by_habit[habit.name])

    def _new(self) -> str:
        lap, place = divmod(self._count, len(self._names))
        self._count += 1
        return f"{self._names[place]}{lap + 1 if lap else ''}"


class Planner:
    """Fills the machines of one model with streams."""

    def __init__(self, users: Users, dice: Random) -> None:
        self._users = users
        self._dice = dice
        self._deck: list[Habit] = []

    def fill(self, machines: Sequence[Machine]) -> Iterator[Stream]:
        """Streams for all of these machines."""
        done = 0
        while done < len(machines):
            machine = machines[done]
            what = machine.trouble.what if machine.trouble else ""
            if what == "sick":
                yield from self._several_users(machine)
            elif what == "stranded":
                yield self._all_memory(machine)
            elif what == "zero_metrics":
                yield self._all_cores(machine)
            elif machine.model.habits[0].cores:
                yield from self._mixed(machine)
            else:
                yield (stream := self._whole_nodes(machines, done))
                done += len(stream.machines) - 1
            done += 1

    def _draw(self, machine: Machine, cores: int, memory: int) -> Habit | None:
        """The next habit that fits. A deck, unlike dice, gives even a rare habit its turn."""
        for _ in range(2):
            for place in reversed(range(len(self._deck))):
                habit = self._deck[place]
                if habit.cores <= cores and _memory(habit, machine) <= memory + habit.cores * _allowance(machine):
                    return self._deck.pop(place)
            self._deck = [habit for habit in machine.model.habits for _ in range(habit.weight)]
            self._dice.shuffle(self._deck)
        return None

    def _mixed(self, machine: Machine) -> Iterator[Stream]:
        # Memory is kept back for every core, so that no core is stranded by chance.
        model, core, gpu = machine.model, 0, 0
        spare = model.memory * 1024 - model.cores * _allowance(machine)
        while core < model.cores and (habit := self._draw(machine, model.cores - core, spare)):
            memory, seats = _memory(habit, machine), []
            extra = max(memory - habit.cores * _allowance(machine), 0)
            for _ in range(self._dice.randint((habit.batch + 1) // 2, habit.batch)):
                if core + habit.cores <= model.cores and extra <= spare:
                    seats.append(Seat(core, habit.cores, memory, gpu))
                    core, gpu, spare = core + habit.cores, gpu + habit.gpus, spare - extra
            yield self._stream(habit, (machine,), seats)

    def _whole_nodes(self, machines: Sequence[Machine], first: int) -> Stream:
        model = machines[first].model
        habit = self._draw(machines[first], model.cores, 0) or model.habits[0]
        seat = Seat(0, model.cores, model.cores * habit.memory)
        return self._stream(habit, tuple(machines[first : first + habit.nodes]), [seat])

    def _several_users(self, machine: Machine) -> Iterator[Stream]:
        for turn, core in enumerate(range(0, machine.model.cores, 8)):
            habit = habits.STEADY[turn % len(habits.STEADY)]
            seats = [Seat(first, habit.cores, _memory(habit, machine)) for first in range(core, core + 8, habit.cores)]
            yield self._stream(habit, (machine,), seats, gapless=True)

    def _all_memory(self, machine: Machine) -> Stream:
        habit = habits.MEMORY_HEAVY
        firsts = range(0, machine.model.cores // 2, habit.cores)
        seats = [Seat(first, habit.cores, machine.model.memory * 1024 // len(firsts)) for first in firsts]
        return self._stream(habit, (machine,), seats, gapless=True)

    def _all_cores(self, machine: Machine) -> Stream:
        habit = habits.STEADY[0]
        seats = [
            Seat(core, habit.cores, _memory(habit, machine)) for core in range(0, machine.model.cores, habit.cores)
        ]
        return self._stream(structs.replace(habit, name="reprocess"), (machine,), seats, gapless=True)

    def _stream(self, habit: Habit, machines: tuple[Machine, ...], seats: list[Seat], gapless: bool = False) -> Stream:
        period = round(habit.hours * 3600 * self._dice.uniform(0.75, 1.25))
        return Stream(habit, self._users.of(habit), machines, tuple(seats), period, self._dice.random(), gapless)


def _memory(habit: Habit, machine: Machine) -> int:
    return habit.cores * (habit.memory or machine.model.memory * 1024 // machine.model.cores)


def _allowance(machine: Machine) -> int:
    return min(_SPARE_MIB_PER_CORE, machine.model.memory * 1024 // machine.model.cores)
