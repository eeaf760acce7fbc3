"""What a slot's State, Activity and health attributes mean for its cores."""

from functools import lru_cache
from typing import Literal

from mosaic.collector import withheld_state
from mosaic.model import STATES, State

from ._ads import Slot

Use = Literal["running", "suspended", "claimed", "backfill", "free"]
UNHEALTHY = "its health checks fail"


@lru_cache(256)
def use_of(state: str, activity: str) -> Use:
    """What a slot is doing, whatever the health of its machine."""
    match state.lower(), activity.lower():
        case "claimed", "suspended":
            return "suspended"
        case ("claimed", "idle" | "cleaning") | ("matched", _):
            return "claimed"
        case "claimed" | "preempting", _:
            return "running"
        case "backfill", "busy" | "killing":
            return "backfill"
    return "free"


def condition(slot: Slot) -> tuple[State, str]:
    """Return the state of the slot's cores where nothing runs on them, and a note that says why."""
    if slot.offline:
        return "offline", "hibernating"
    if slot.absent:
        return "down", "its startd has stopped reporting"
    if slot.slot_broken_reason:
        return "down", slot.slot_broken_reason
    state = slot.state.lower()
    notes = []
    if not slot.node_online or "ERROR" in slot.node_online_reason:
        notes.append(slot.node_online_reason or "NodeOnline is false")
    if slot.draining or state == "drained":
        notes.append(slot.drain_reason or "draining")
    if notes:
        return min(map(withheld_state, notes), key=STATES.index), "; ".join(notes)
    if state == "owner":
        return "owner", ""
    if state not in ("unclaimed", "claimed", "matched", "preempting", "backfill"):
        return "offline", f"in the state {slot.state}"
    if slot.healthy is False or slot.healthy == 0:
        return "offline", UNHEALTHY
    if 0 < slot.retires <= (slot.my_current_time or slot.last_heard_from):
        return "offline", "retiring: it is past its GLIDEIN_ToRetire"
    if slot.start is False:
        return "owner", "START is false"
    # A slot that is in use has this too while it changes hands.
    if slot.requirements is False and state == "unclaimed":
        return "offline", "it takes no more jobs, as after `condor_off -peaceful`"
    return "idle", ""


def reservation(slot: Slot) -> str:
    """Return why a claim is meant to have no job; empty if it is not."""
    if slot.is_data_slot:
        return "a slot holds input files that jobs share"
    return "a slot is reserved as an owned capacity unit" if slot.ocu else ""


@lru_cache(256)
def status(conditions: frozenset[tuple[str, str]]) -> str:
    """Return a machine's status in HTCondor's own words, from each State and Activity that its slots have."""
    return ", ".join(sorted(f"{state}/{activity}".rstrip("/") for state, activity in conditions))
