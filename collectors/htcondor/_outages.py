"""Why a machine takes no new jobs."""

import re
from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter

from mosaic.collector import withheld_state
from mosaic.model import Outage

from ._ads import Slot
from ._machines import startd_of
from ._states import UNHEALTHY, condition, use_of

BY_USER = re.compile(r"by (\S+)")
"""The DrainReason that HTCondor's tools give when their user gives none."""
DEFRAG = re.compile(r"Defrag(?: \S+)?")

_gravity = attrgetter("cause")  # as it happens, they sort from the gravest


def outage(heads: Sequence[Slot], broken: Sequence[Slot]) -> Outage | None:
    """Return the outage of a machine with these static and partitionable slots, and these broken dynamic ones.

    Slots that are down count at once. Otherwise a machine is out only if each of its startds is.
    """
    found = [(slot, _of_slot(slot)) for slot in (*heads, *broken) if not slot.offline]
    worst = min((each for _, each in found if each), key=_gravity, default=None)
    if worst is None or worst.cause == "down":
        return worst
    signs: defaultdict[str, set[str]] = defaultdict(set)
    for slot, each in found:
        # A static slot that runs a job does not show whether it would take another.
        busy = use_of(slot.state, slot.activity) != "free"
        signs[startd_of(slot)].add("out" if each else "busy" if busy else condition(slot)[0])
    still_open = any("idle" in seen or ("busy" in seen and "out" not in seen) for seen in signs.values())
    return None if still_open else worst


def _of_slot(slot: Slot) -> Outage | None:
    state, note = condition(slot)
    if slot.absent:
        return Outage("down", note, since=slot.last_heard_from or None)
    if slot.slot_broken_reason:
        return Outage("down", note)
    found = []
    if not slot.node_online or "ERROR" in slot.node_online_reason:
        reason = slot.node_online_reason or "NodeOnline is false"
        shown = withheld_state(reason)
        found.append(Outage("down" if shown == "down" else "planned" if shown == "maintenance" else "fault", reason))
    if state != "owner" and (slot.healthy is False or slot.healthy == 0):
        found.append(Outage("fault", UNHEALTHY))
    if slot.draining or slot.state.lower() == "drained":
        found.append(_drain(slot))
    if not found and state == "offline":
        retired = 0 < slot.retires <= (slot.my_current_time or slot.last_heard_from)
        return Outage("planned", note, since=slot.retires if retired else None)
    return min(found, key=_gravity, default=None)


def _drain(slot: Slot) -> Outage:
    reason, since = slot.drain_reason, slot.last_drain_start_time or None
    if user := BY_USER.fullmatch(reason):
        return Outage("planned", "drained", "" if user[1] == "command" else user[1], since)
    if DEFRAG.fullmatch(reason):
        return Outage("planned", "drained to make room for large jobs", "condor_defrag", since)
    return Outage("down" if withheld_state(reason) == "down" else "planned", reason or "drained", since=since)
