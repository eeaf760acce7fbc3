"""From a machine's slots to a node, with each core counted once."""

from collections.abc import Sequence
from operator import attrgetter

from msgspec import Struct

from mosaic.collector import Hold, tile
from mosaic.model import NO_JOB, Job, Node, Run, State

from ._ads import MIB, Slot
from ._claims import Claims
from ._gpus import Devices, shares_offered
from ._jobs import Host
from ._machines import Machine
from ._needs import Matched, slots_of
from ._outages import outage
from ._states import condition, reservation, status, use_of

_cpus, _heard = attrgetter("cpus"), attrgetter("last_heard_from")
_state_and_activity = attrgetter("state", "activity")
_own_memory = attrgetter("memory")
_HELD = ("busy", "backfill", "claimed", "down")


class _Family(Struct, gc=False):
    """A partitionable slot and the dynamic slots cut from it, or any other slot on its own."""

    head: Slot
    members: list[Slot]
    """The slots that can run a job."""
    divisible: bool


def node_of(machine: Machine, claims: Claims, matched: Matched) -> Node:
    """Lay out a machine's slots, and enter their jobs in `claims`."""
    families = _families(machine.slots)
    primary = [family for family in families if not family.head.backfill_slot] or families
    size = sum(map(_size, primary))
    heads = [family.head for family in primary]
    latest, shares = max(heads, key=_heard), shares_offered(heads)
    layout = _Layout(claims, Host((machine.name,), max(size, latest.detected_cpus), shares))
    for family in primary:
        layout.add(family)
    if len(primary) < len(families):
        layout.overlay([slot for family in families if family.head.backfill_slot for slot in family.members], size)
    if offline := layout.devices.offline:
        layout.notes[f"offline GPUs: {', '.join(offline)[:200]}"] = None
    choosy, suits, takes = matched.offer(heads)
    whole = len(primary) == 1 and primary[0].divisible
    return Node(
        machine.name,
        tuple(layout.runs),
        glidein=machine.glidein,
        site=machine.site,
        # A pilot sees the load of the whole host, of which it has only a part.
        load=None if machine.glidein or latest.absent or latest.offline else latest.total_load_avg,
        memory=(layout.memory or layout.memory_away) * MIB or None,
        memory_free=layout.memory_free * MIB if layout.memory else None,
        note="; ".join(layout.notes),
        status=status(frozenset(layout.conditions)),
        gpus=layout.devices.all(),
        transient=machine.glidein,
        # Every outage leaves a note, and few nodes have one.
        outage=outage(heads, layout.broken) if layout.notes else None,
        asleep=latest.offline and all(head.offline for head in heads),
        slots=() if whole else slots_of((family.head, family.divisible) for family in primary),
        choosy=choosy,
        suits=suits,
        takes=takes,
    )


def _families(slots: Sequence[Slot]) -> list[_Family]:
    families: list[_Family] = []
    parents: dict[tuple[str, str], list[Slot]] = {}
    orphans = []
    for slot in slots:  # a parent comes before the children that are named after it
        number, _, startd = slot.name.partition("@")
        if slot.slot_type == "Dynamic" or slot.dynamic_slot or slot.slot_type.lower() == "dynamic":
            if (members := parents.get((number.rpartition("_")[0], startd))) is not None:
                members.append(slot)
            else:
                orphans.append(slot)
            continue
        if slot.slot_type.lower() == "partitionable" or slot.partitionable_slot:
            families.append(_Family(slot, parents.setdefault((number, startd), []), True))
            continue
        families.append(_Family(slot, [slot], False))
    # A child may have a prefix of its own, as data1_2 of slot1 has.
    by_number = {(_number(name), startd): members for (name, startd), members in parents.items()} if orphans else {}
    for slot in orphans:
        name, _, startd = slot.name.partition("@")
        if (members := by_number.get((_number(name.rpartition("_")[0]), startd))) is not None:
            members.append(slot)
        else:
            families.append(_Family(slot, [slot], False))
    return families


def _number(name: str) -> str:
    return name[len(name.rstrip("0123456789")) :]


def _size(family: _Family) -> float:
    if not family.divisible:
        return family.head.cpus
    return family.head.total_slot_cpus or family.head.cpus + sum(map(_cpus, family.members))


def _memory(family: _Family) -> int:
    if not family.divisible:
        return family.head.memory or 0
    return family.head.total_slot_memory or sum(slot.memory or 0 for slot in (family.head, *family.members))


def _fitting(slots: list[Slot], size: float) -> list[Slot]:
    """Each ad is sent on its own, so a slot that has ended may linger beside its successor. Keep the newest."""
    kept = set()
    for slot in sorted(slots, key=lambda slot: (slot.last_heard_from, slot.job_start or 0), reverse=True):
        if slot.cpus <= size + 1e-6:
            kept.add(slot.name)
            size -= slot.cpus
    return [slot for slot in slots if slot.name in kept]


class _Layout:
    """A node as it is being put together."""

    def __init__(self, claims: Claims, host: Host) -> None:
        self._claims = claims
        self._host = host
        self.runs: list[Run] = []
        self.notes: dict[str, None] = {}
        self.devices = Devices(host.gpu_shares)
        self.conditions: set[tuple[str, str]] = set()
        self.broken: list[Slot] = []
        self.memory = self.memory_free = 0
        self.memory_away = 0
        """That of absent and hibernating slots, which is neither free nor given out."""

    def add(self, family: _Family) -> None:
        head, size = family.head, _size(family)
        free = self._condition(head)
        if head.gpus or head.assigned_gpus or head.total_slot_gpus:
            self.devices.offer(head, free, family.divisible)
        if head.absent or head.offline:
            self.memory_away += _memory(family)
            self.conditions.add(("Offline" if head.offline else "Absent", ""))
            self._append(free, size)
            return
        members = family.members
        if (used := sum(map(_cpus, members))) > size:
            members = _fitting(members, size)
            used = sum(map(_cpus, members))
        self.conditions.update(map(_state_and_activity, members))
        self._add_memory(family, members)
        enter, host, down = self._claims.enter, self._host, free == "down"
        for slot in members:
            # Nearly every slot of a large pool takes this short way.
            if slot.activity == "Busy" and slot.state == "Claimed" and not (down or slot.is_data_slot):
                run, job = enter(slot, host, False)
                if job is not None and run.cores and not (slot.gpus or slot.assigned_gpus):
                    self.runs.append(run)
                    continue
            else:
                run, job = self._run_of(slot, down)
            self._place(slot, run, job)
        if family.divisible:
            rest = min(head.cpus, size - used)
            # What is neither the parent's nor a child's belongs to a child whose ad is still on its way.
            self._append("down" if free == "down" else "busy", size - used - rest)
            self._append(self._jobless(head, free), rest)
            # A partitionable slot is Unclaimed even when it is full.
            if rest > 1e-6 or not members or head.state.lower() != "unclaimed":
                self.conditions.add(_state_and_activity(head))

    def _add_memory(self, family: _Family, members: Sequence[Slot]) -> None:
        head, memory = family.head, _memory(family)
        self.memory += memory
        if family.divisible:  # its ad may be older than its children's
            self.memory_free += max(min(head.memory or 0, memory - sum(filter(None, map(_own_memory, members)))), 0)
        elif use_of(head.state, head.activity) in ("free", "backfill"):
            self.memory_free += memory

    def overlay(self, slots: Sequence[Slot], size: float) -> None:
        """Backfill slots offer the same cores again: draw their jobs over the cores that have none."""
        holds, at, free_from = [], 0.0, 0.0
        for run in sorted(self.runs, key=lambda run: run.state not in _HELD):
            holds.append(Hold(at, run.cores, run.state, run.job, run.measured))
            at += run.cores
            free_from = at if run.state in _HELD else free_from
        for slot in slots:
            use = use_of(slot.state, slot.activity)
            if use in ("running", "suspended") and not (slot.absent or slot.offline):
                run, job = self._claims.enter(slot, self._host, use == "suspended")
                self.conditions.add(_state_and_activity(slot))
                holds.append(Hold(max(min(free_from, size - run.cores), 0), run.cores, run.state, run.job))
                free_from += run.cores
                if slot.gpus or slot.assigned_gpus:
                    self.devices.assign(slot, run, job)
        self.runs = list(tile(size, holds))

    def _run_of(self, slot: Slot, down: bool) -> tuple[Run, Job | None]:
        use = use_of(slot.state, slot.activity)
        if (use == "running" or use == "suspended") and not slot.is_data_slot:
            run, job = self._claims.enter(slot, self._host, use == "suspended")
        elif use != "free" and (reserved := reservation(slot)):
            run, job = Run("owner", slot.cpus), None
            self.notes[reserved] = None
        else:
            run, job = Run(self._jobless(slot, self._condition(slot)), slot.cpus), None
            self.broken += [slot] if slot.slot_broken_reason else []
        return Run("down", run.cores, run.job) if down else run, job

    def _place(self, slot: Slot, run: Run, job: Job | None) -> None:
        if job is None:
            self._append(run.state, run.cores)
        elif run.cores:
            self.runs.append(run)
        if slot.gpus or slot.assigned_gpus:
            self.devices.assign(slot, run, job)

    def _condition(self, slot: Slot) -> State:
        state, note = condition(slot)
        if note:
            self.notes[note] = None
        return state

    @staticmethod
    def _jobless(slot: Slot, free: State) -> State:
        use = use_of(slot.state, slot.activity)
        return free if use == "free" or free == "down" else "backfill" if use == "backfill" else "claimed"

    def _append(self, state: State, cores: float) -> None:
        """Add cores that have no job of ours."""
        if cores > 1e-6:
            if self.runs and self.runs[-1].state == state and self.runs[-1].job == NO_JOB:
                cores += self.runs.pop().cores
            self.runs.append(Run(state, round(cores, 6)))
