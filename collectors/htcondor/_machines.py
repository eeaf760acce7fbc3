"""Which slots make up each machine, and which of them still count."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

from msgspec import Struct

from mosaic.hosts import full_names

from ._ads import ONE_SLOT, Slot
from ._decoding import newest
from ._log import Log
from ._reading import SlotAds

_CLOSING = {"stopping": "requirements", "unhealthy": "healthy", "refusing": "start"}
"""For each reason in `Log.closed`, the attribute that the collector found to be false."""


class Machine(Struct, gc=False):
    name: str
    glidein: bool
    site: str
    """Its GLIDEIN_Site, which is published. GLIDEIN_ResourceName is never that, as it may be a host's name."""
    slots: list[Slot]
    """Each once, with slot1_9 before slot1_10."""


class Machines:
    """Makes the machines from their slots' ads, which are decoded only then.

    A slot that has not been heard from since `heard_since` is marked absent.
    """

    def __init__(self, ads: SlotAds, logs: Iterable[Log], heard_since: float) -> None:
        self._ads, self._heard_since = ads, heard_since
        self._closed = {name: _CLOSING[why] for log in logs for why, names in log.closed.items() for name in names}
        names = full_names(ads.by_host)
        self._spellings: defaultdict[str, list[str]] = defaultdict(list)
        for spelling, name in names.items():
            self._spellings[name].append(spelling)
        self._sharing = {name: self._named(name) for name in sorted({names[host] for host in ads.sharing})}
        _disown_earlier_runs([slot for found in self._sharing.values() for each in found for slot in each.slots])

    def parted(self, room: float) -> tuple[list[str], list[str]]:
        """Return the names in two sorted lists. The second has about `room` slots, and shares no job."""
        slots = {name: sum(len(self._ads.by_host[each]) for each in hosts) for name, hosts in self._spellings.items()}
        parts: tuple[list[str], list[str]] = [], []
        for name in sorted(slots):
            apart = room > 0 and name not in self._sharing
            parts[apart].append(name)
            room -= apart * slots[name]
        return parts

    def take(self, names: Iterable[str]) -> Iterator[Machine]:
        """Yield the machines of these names, and forget their slots."""
        for name in names:
            yield from self._sharing.pop(name) if name in self._sharing else self._named(name)

    def _named(self, name: str) -> list[Machine]:
        """Return the machines of one name: a host, the pilots on it, and its namesakes at other sites."""
        found: defaultdict[tuple[bool, str], list[Slot]] = defaultdict(list)
        for spelling in self._spellings[name]:
            for slot in self._ads.take(spelling):
                if slot.name in self._closed:
                    setattr(slot, self._closed[slot.name], False)
                if self._heard_since > slot.last_heard_from > 0 and not slot.offline:
                    slot.absent = True
                site = slot.site or slot.resource
                glidein = bool(site) or slot.is_glidein or "@glidein_" in slot.name
                if spelling != name and slot.name.lower().endswith(spelling.lower()):
                    slot.name = slot.name[: -len(spelling)] + name
                # A pilot that has gone is not missed, and its monitoring slot is no real core.
                if not (glidein and slot.absent) and not slot.is_monitor:
                    found[glidein, site].append(slot)
        return [
            Machine(name, glidein, site if site and any(slot.site for slot in slots) else "", _current(slots))
            for (glidein, site), slots in sorted(found.items())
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


def _disown_earlier_runs(slots: Sequence[Slot]) -> None:
    """Take a job that has moved out of its old slot's ad, in which it lingers."""
    holders = [slot for slot in slots if slot.global_job_id]
    holders.sort(key=lambda slot: (not slot.absent, slot.job_start or 0))
    latest = {slot.global_job_id: slot for slot in holders}
    for slot in holders:
        last = latest[slot.global_job_id]
        if last is not slot and not ONE_SLOT.isdisjoint((slot.job_universe, last.job_universe)):
            slot.global_job_id = slot.remote_user = slot.remote_owner = ""


def startd_of(slot: Slot) -> str:
    """Return the name of the slot's startd, in lower case."""
    return slot.name.lower().split("@", 1)[-1]
