"""Which slots make up each machine, and which of them still count."""

from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter

from msgspec import Struct

from mosaic.hosts import full_names

from ._ads import Slot
from ._reading import newest


class Machine(Struct, gc=False):
    name: str
    glidein: bool
    site: str
    """Its GLIDEIN_Site, which is published. GLIDEIN_ResourceName is never that, as it may be a host's name."""
    slots: list[Slot]
    """Each once, with slot1_9 before slot1_10."""


def machines(slots: Iterable[Slot], heard_since: float) -> list[Machine]:
    """The machines, sorted. A slot that has not been heard from since then is marked absent."""
    found: defaultdict[tuple[str, bool, str], list[Slot]] = defaultdict(list)
    for slot in slots:
        if heard_since > slot.last_heard_from > 0 and not slot.offline:
            slot.absent = True
        site = slot.site or slot.resource
        glidein = bool(site) or slot.is_glidein or "@glidein_" in slot.name
        # A pilot that has gone is not missed, and its monitoring slot is no real core.
        if not (glidein and slot.absent) and not slot.is_monitor:
            found[slot.machine or slot.name.rpartition("@")[2], glidein, site].append(slot)
    names = full_names({name for name, _, _ in found})
    for name, glidein, site in [key for key in found if names[key[0]] != key[0]]:
        for slot in found.pop((name, glidein, site)):
            if slot.name.lower().endswith(name.lower()):
                slot.name = slot.name[: -len(name)] + names[name]
            found[names[name], glidein, site].append(slot)
    return [
        Machine(name, glidein, site if any(slot.site for slot in slots) else "", _current(slots))
        for (name, glidein, site), slots in sorted(found.items())
    ]


def _current(slots: list[Slot]) -> list[Slot]:
    by_name = {slot.name: slot for slot in slots}
    if len(by_name) < len(slots):
        for slot in slots:
            by_name[slot.name] = newest(by_name[slot.name], slot, lambda ad: ad.last_heard_from or ad.my_current_time)
    slots = list(map(by_name.__getitem__, sorted(sorted(by_name), key=len)))
    if any(map(attrgetter("absent"), slots)):
        # The collector keeps the slots that a startd had before it was divided anew.
        alive = {startd_of(slot) for slot in slots if not slot.absent}
        return [slot for slot in slots if not (slot.absent and startd_of(slot) in alive)]
    return slots


def startd_of(slot: Slot) -> str:
    """Return the name of the slot's startd, in lower case."""
    return slot.name.lower().split("@", 1)[-1]
