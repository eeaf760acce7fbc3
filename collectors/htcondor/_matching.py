"""A program that matches the first waiting jobs against the slots with the ClassAd library, and prints `Matches`.

It reads an `Errand` from its input. Like jobs are matched once.
"""

import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import classad2
import htcondor2  # which also gives the library HTCondor's own functions, such as countMatches
import msgspec

from ._bindings import _schedd
from ._classads import external, part_of, values_of
from ._log import Errand, Match, Matches
from ._matcher import Matcher, SpentError

_MOST_SLOTS = 50_000
_UNREADABLE = (ValueError, classad2.ClassAdException)
"""What one job's Requirements can raise, as by referring to themselves or not being UTF-8. It is left unmatched."""
_OF_JOBS = ("GlobalJobId", "Requirements", "RequestCpus", "RequestMemory", "RequestDisk", "RequestGPUs")
_OF_SLOTS = ("Name", "State", "Start", "Requirements", "Cpus", "PartitionableSlot")


def _jobs(errand: Errand, attributes: Iterable[str]) -> Iterator[Any]:
    """A schedd adds every attribute that those asked for refer to."""
    for schedd, constraint in errand.schedds.items():
        try:
            yield from _schedd(schedd).query(constraint, [*_OF_JOBS, *attributes], limit=errand.most_jobs)
        except (htcondor2.HTCondorException, LookupError):
            continue  # its jobs are left unmatched, and the next collection tells of a schedd that stays away


def _slot_ads(errand: Errand, attributes: set[str]) -> list[Any]:
    def query(constraint: str, projection: Iterable[str]) -> list[Any]:
        wanted = f'SlotType =!= "Dynamic" && (Absent =?= true || true) && ({errand.constraint}) && {constraint}'
        return list(htcondor2.Collector().query(htcondor2.AdType.Startd, wanted, list(projection)))

    names = {*_OF_SLOTS, *attributes, *(f"TotalSlot{name}" for name in attributes)}
    if "availablegpus" not in attributes:
        return query("true", names)
    # What each device is like is in an attribute that is named after it.
    return query("!(TotalSlotGPUs ?: 0)", names) + query("(TotalSlotGPUs ?: 0) > 0", ())


def _distinct(jobs: Iterable[Any], errand: Errand, asked: Iterable[str]) -> list[tuple[Any, list[str]]]:
    """Return a job of each distinct request with the ids of all like it, the commonest first."""
    found: dict[bytes, tuple[Any, list[str]]] = {}
    names = {*map(str.lower, _OF_JOBS[1:]), *asked}
    for job in jobs:
        values = values_of(job)
        if "requirements" in values and values.get("globaljobid") in errand.ids:
            found.setdefault(part_of(values, names), (job, []))[1].append(values["globaljobid"])
    return sorted(found.values(), key=lambda each: (-len(each[1]), min(each[1])))[: errand.most_requests]


def matches(errand: Errand) -> Matches:
    """Match as many of the errand's distinct requests as the bounds allow."""
    requests = _distinct(_jobs(errand, ()), errand, ())
    attributes: set[str] = set()
    for job, _ in requests:
        with suppress(*_UNREADABLE):
            attributes |= external(job, "Requirements")
    ads = _slot_ads(errand, attributes) if requests else []
    if not 0 < len(ads) <= _MOST_SLOTS:
        return Matches()
    matcher = Matcher(ads)
    if matcher.asked_of_jobs:
        known = {each for _, ids in requests for each in ids}
        errand = msgspec.structs.replace(errand, ids=frozenset(known))
        requests = _distinct(_jobs(errand, matcher.asked_of_jobs), errand, matcher.asked_of_jobs)
    found: list[Match] = []
    with suppress(SpentError):
        for job, ids in requests:
            with suppress(*_UNREADABLE):
                found += filter(None, [matcher.match(job, tuple(sorted(ids)))])
    return Matches(matcher.names, tuple(found))


def main() -> None:
    errand = msgspec.json.decode(sys.stdin.buffer.read(), type=Errand)
    try:
        sys.stdout.buffer.write(msgspec.json.encode(matches(errand)))
    except Exception as error:  # which class the bindings raise depends on their version
        sys.exit(str(error) or type(error).__name__)


if __name__ == "__main__":
    main()
