"""What a node's state and flags mean for its free CPUs."""

from collections.abc import Sequence
from functools import lru_cache

from mosaic.collector import withheld_state
from mosaic.model import STATES, State

from ._records import NodeRecord, Reservation

_SUFFIXES = {
    "*": "NOT_RESPONDING",
    "~": "POWERED_DOWN",
    "#": "POWERING_UP",
    "!": "POWER_DOWN",
    "%": "POWERING_DOWN",
    "$": "MAINTENANCE",
    "@": "REBOOT_REQUESTED",
    "^": "REBOOT_ISSUED",
    "-": "PLANNED",
}
_SHORT_NAMES = {
    "ALLOC": "ALLOCATED",
    "MIX": "MIXED",
    "COMP": "COMPLETING",
    "MAINT": "MAINTENANCE",
    "RESV": "RESERVED",
    "PLND": "PLANNED",
    "NO_RESPOND": "NOT_RESPONDING",
    **dict.fromkeys(("DRAINED", "DRAINING", "DRNG"), "DRAIN"),
    **dict.fromkeys(("FAILING", "FAILG"), "FAIL"),
}
USABLE = frozenset(("IDLE", "MIXED", "ALLOCATED", "COMPLETING", "PLANNED", "RESERVED"))
SAVING_POWER = frozenset(("POWER_DOWN", "POWERING_DOWN", "POWERED_DOWN", "POWERING_UP"))
_ASLEEP = frozenset(("POWERED_DOWN", "POWERING_DOWN", "POWERING_UP", "REBOOT_ISSUED", "FUTURE"))
_WITHHELD = _ASLEEP | {"DRAIN", "FAIL", "INVALID_REG", "POWER_DOWN", "POWER_DRAIN"}
_TRANSIENT = frozenset(("CLOUD", "DYNAMIC", "DYNAMIC_NORM", "DYNAMIC_FUTURE", "FUTURE"))


def flags(node: NodeRecord) -> tuple[str, ...]:
    """The base state, then the flags in a fixed order, under their long names."""
    return _long_names(node.state)


@lru_cache(1 << 8)
def _long_names(state: tuple[str, ...]) -> tuple[str, ...]:
    names, more = [], []
    for each in state:
        stem = each.rstrip("".join(_SUFFIXES))
        names.append(_SHORT_NAMES.get(stem, stem))
        more += [_SUFFIXES[sign] for sign in each[len(stem) :]]
    return (*names[:1], *sorted({*names[1:], *more} - {"", *names[:1]}))


def in_force(node: NodeRecord, reservations: Sequence[Reservation] | None) -> set[str]:
    """Return its state and flags. Any known reservations of the whole node overrule the latter."""
    has = set(flags(node))
    if reservations is not None:
        has -= {"MAINTENANCE", "RESERVED"}
        has |= {"MAINTENANCE" if each.maintenance else "RESERVED" for each in reservations}
    return has


def is_dead(has: set[str]) -> bool:
    """Return whether these flags say that a node is down, or silent when it should answer."""
    return bool(has & {"DOWN", "ERROR"} or (has & {"NOT_RESPONDING", "UNKNOWN"} and not has & _ASLEEP))


def free_state(node: NodeRecord, reservations: Sequence[Reservation] | None) -> State:
    """Return the state of the CPUs that no job holds."""
    has = in_force(node, reservations)
    applies: dict[State, bool] = {
        "down": is_dead(has),
        "maintenance": "MAINTENANCE" in has,
        "owner": node.owned or "BLOCKED" in has or "RESERVED" in has,
        "idle": True,
    }
    if has & _WITHHELD or flags(node)[0] not in USABLE:
        applies[withheld_state(node.reason)] = True
    return next(state for state in STATES if applies.get(state))


def answers(node: NodeRecord) -> bool:
    """Whether its slurmd can be asked, and so whether its load is fresh."""
    return not {"DOWN", "NOT_RESPONDING", "UNKNOWN", *_ASLEEP}.intersection(flags(node))


def load_of(node: NodeRecord) -> float | None:
    """In newer versions a node that has never reported has a load of 0, and only its free memory gives that away."""
    return node.load if answers(node) and (node.load or node.memory_unused is not None) else None


def is_transient(node: NodeRecord) -> bool:
    return not _TRANSIENT.isdisjoint(node.state)
