"""A program that matches the first waiting jobs against the slots with the ClassAd library, and prints `Matches`.

It reads an `Errand` from its input. Like jobs are matched once, against each sort of slot once.
"""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import classad2
import htcondor2  # which also gives the library HTCondor's own functions, such as countMatches
import msgspec

from mosaic.units import format_count

from ._bindings import _schedd
from ._clauses import clauses
from ._log import Errand, Match, Matches

Values = dict[str, Any]
"""An ad's attributes by their names in lower case, as JSON has them."""

_MOST_SLOTS = 50_000
_MOST_EVALUATIONS = 200_000
"""About five seconds' worth."""
_ENOUGH_FREE = 50
_LONGEST_CLAUSE = 300
_OF_JOBS = ("GlobalJobId", "Requirements", "RequestCpus", "RequestMemory", "RequestDisk", "RequestGPUs")
_OF_SLOTS = ("Name", "State", "Start", "Requirements", "Cpus", "PartitionableSlot")
_AMOUNT = re.compile(r"(?i)TARGET\.(?:Cpus|Memory|GPUs) >= Request(?:Cpus|Memory|GPUs)")
_WORD = re.compile(r"\w+")


class _SpentError(Exception):
    """The evaluations that one collection may make are used up."""


class _Slots:
    """The slots that are not part of another, as they are and as they would be without their jobs."""

    def __init__(self, ads: Sequence[Any]) -> None:
        self.ads = ads
        values = [_values(ad) for ad in ads]
        self.names = tuple(str(each.get("name")) for each in values)
        self.free = [n for n, each in enumerate(values) if each.get("state") == "Unclaimed" and each.get("cpus")]
        self._empty = list(map(_emptied, values))
        self._sorts: dict[frozenset[str], list[tuple[Any, list[int]]]] = {}
        starts = {str(each.get("start")): ad for each, ad in zip(values, ads, strict=True) if "start" in each}
        asked = {text: _external(ad, "Start") for text, ad in starts.items()}
        self.asked_of_jobs = set().union(*asked.values())
        self.choosy = [bool(asked.get(str(each.get("start")))) for each in values]

    def sorts(self, attributes: frozenset[str]) -> list[tuple[Any, list[int]]]:
        """Return an ad for each sort of empty slot that these attributes tell apart, with the slots of that sort."""
        if attributes not in self._sorts:
            found: dict[bytes, list[int]] = {}
            for number, values in enumerate(self._empty):
                # A START that does not depend on the job says whether the machine is in service, which is known.
                start = {"start"} if self.choosy[number] else set()
                part = {
                    **_with_references(values, attributes | start),
                    "requirements": "/Expr(Start)/" if start else True,
                }
                found.setdefault(msgspec.json.encode(part, order="sorted"), []).append(number)
            self._sorts[attributes] = [(_ad(text), members) for text, members in found.items()]
        return self._sorts[attributes]


class _Matcher:
    def __init__(self, slots: _Slots) -> None:
        self._slots = slots
        self._left = _MOST_EVALUATIONS

    def match(self, job: Any, ids: Sequence[str]) -> Match | None:
        """Return the slots that suit a job, and those that would take it now; None if that cannot be evaluated."""
        slots = self._slots
        sorts = slots.sorts(frozenset(_external(job, "Requirements")))
        wanted = [(ad, members) for ad, members in sorts if self._holds(job, ad)]
        suits = {number for ad, members in wanted if self._holds(ad, job) for number in members}
        if wanted and not suits:
            count = format_count(sum(len(members) for _, members in wanted), "slot")
            return Match(tuple(ids), unmet=f"Its Requirements match {count}, whose START expression refuses it.")
        if not suits:
            unmet = self._unmet(job, [ad for ad, _ in sorts])
            return Match(tuple(ids), unmet=f"No machine satisfies {unmet}.") if unmet else None
        free = [number for number in slots.free if number in suits]
        takes: list[int] = []
        for number in free:
            if (
                len(takes) < _ENOUGH_FREE
                and self._holds(job, slots.ads[number])
                and self._holds(slots.ads[number], job)
            ):
                takes.append(number)
        unmet = "" if takes or not free else self._unmet(job, [slots.ads[number] for number in free])
        return Match(tuple(ids), _bits(suits), _bits(takes), unmet_now=unmet and f"No free slot satisfies {unmet}.")

    def _holds(self, ad: Any, other: Any) -> bool:
        """Return whether an ad's Requirements are true of the other."""
        self._left -= 1
        if self._left < 0:
            raise _SpentError
        return bool(other.matches(ad))

    def _unmet(self, job: Any, slots: Sequence[Any]) -> str:
        """Name the clause that no slot satisfies, or else those that none satisfies together."""
        probe = _ad(job.printJson().encode())

        def satisfying(clause: str) -> set[int]:
            probe["Requirements"] = classad2.ExprTree(clause)
            return {number for number, slot in enumerate(slots) if self._holds(probe, slot)}

        passed: dict[str, set[int]] = {}
        # A plain amount comes last, as mosaic can tell that by itself.
        for clause in sorted(clauses(str(job.lookup("Requirements"))), key=lambda text: bool(_AMOUNT.fullmatch(text))):
            passed[clause] = satisfying(clause)
            if not passed[clause]:
                unknown = len(satisfying(f"isError({clause})")) == len(slots)
                return "" if unknown else f"this part of its Requirements: {_shown(job, [clause])}"
        needed = list(passed)
        if set.intersection(*passed.values()):
            return ""
        for clause in reversed(passed):
            others = [each for each in needed if each != clause]
            needed = needed if set.intersection(*map(passed.__getitem__, others)) else others
        return f"these parts of its Requirements together: {_shown(job, needed)}"


def _shown(job: Any, texts: Sequence[str]) -> str:
    """Return clauses with the job's own numbers and conditions that they refer to."""
    text = " && ".join(f"({each})" if texts[1:] else each for each in texts)
    names = sorted(job.internalRefs(classad2.ExprTree(text)), key=str.lower)
    values = {name: job.eval(name) for name in names if name.lower().startswith("request")}
    told = [f"{name} is {value}" for name, value in values.items() if type(value) in (int, float)]
    told += [f"{name} is {job.lookup(name)}" for name in names if name.lower() == "requiregpus"]
    text += f", where {' and '.join(told)}" if told else ""
    return text if len(text) <= _LONGEST_CLAUSE else f"{text[:_LONGEST_CLAUSE]}..."


def _values(ad: Any) -> Values:
    try:
        text = ad.printJson()
    except UnicodeDecodeError as error:
        text = error.object.decode(errors="replace")
    return {name.lower(): value for name, value in json.loads(text, strict=False).items()}


def _ad(text: bytes) -> Any:
    """The library knows an expression only by its escaped slashes."""
    text = re.sub(rb'"/Expr\(((?:[^"\\]|\\.)*)\)/"', rb'"\\/Expr(\1)\\/"', text)
    return next(classad2.parseAds(f"[{text.decode()}]", classad2.ParserType.JSON))


def _external(ad: Any, attribute: str) -> set[str]:
    """Return the attributes of the other ad that an expression refers to, in lower case."""
    expression = ad.lookup(attribute)
    names = ad.externalRefs(expression) if isinstance(expression, classad2.ExprTree) else ()
    return {name.lower().removeprefix("target.").partition(".")[0] for name in names} - {"currenttime"}


def _with_references(values: Values, names: Iterable[str]) -> Values:
    """Return some of an ad's attributes, and all that their expressions refer to."""
    part: Values = {}
    todo = list(names)
    while todo:
        if (name := todo.pop()) in values and name not in part:
            value = part[name] = values[name]
            if isinstance(value, list) or (isinstance(value, str) and value.startswith("/Expr(")):
                todo += _WORD.findall(str(value).lower())
    return part


def _emptied(values: Values) -> Values:
    """Return a partitionable slot's attributes as they are while it has no jobs."""
    if values.get("partitionableslot") is not True:
        return values
    totals = {name.removeprefix("totalslot"): value for name, value in values.items() if name.startswith("totalslot")}
    devices = [f"/Expr({name})/" for name, value in values.items() if name[:5] == "gpus_" and isinstance(value, dict)]
    return values | totals | ({"availablegpus": devices} if devices else {})


def _bits(numbers: Iterable[int]) -> str:
    return f"{sum(1 << number for number in numbers):x}"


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


def _distinct(jobs: Iterable[Any], errand: Errand, asked: set[str]) -> list[tuple[Any, list[str]]]:
    """Return a job of each distinct request with the ids of all like it, the commonest first."""
    found: dict[bytes, tuple[Any, list[str]]] = {}
    for job in jobs:
        values = _values(job)
        if "requirements" in values and values.get("globaljobid") in errand.ids:
            part = _with_references(values, {*map(str.lower, _OF_JOBS[1:]), *asked})
            found.setdefault(msgspec.json.encode(part, order="sorted"), (job, []))[1].append(values["globaljobid"])
    return sorted(found.values(), key=lambda each: (-len(each[1]), min(each[1])))[: errand.most_requests]


def matches(errand: Errand) -> Matches:
    """Match as many of the errand's distinct requests as the bounds allow."""
    requests = _distinct(_jobs(errand, ()), errand, set())
    attributes = set().union(*(_external(job, "Requirements") for job, _ in requests))
    ads = _slot_ads(errand, attributes) if requests else []
    if not 0 < len(ads) <= _MOST_SLOTS:
        return Matches()
    slots = _Slots(ads)
    if slots.asked_of_jobs:
        known = {each for _, ids in requests for each in ids}
        errand = msgspec.structs.replace(errand, ids=frozenset(known))
        requests = _distinct(_jobs(errand, slots.asked_of_jobs), errand, slots.asked_of_jobs)
    matcher = _Matcher(slots)
    found: list[Match] = []
    with suppress(_SpentError):
        for job, ids in requests:
            found += filter(None, [matcher.match(job, sorted(ids))])
    return Matches(slots.names, tuple(found))


def main() -> None:
    errand = msgspec.json.decode(sys.stdin.buffer.read(), type=Errand)
    try:
        sys.stdout.buffer.write(msgspec.json.encode(matches(errand)))
    except Exception as error:  # which class the bindings raise depends on their version
        sys.exit(str(error) or type(error).__name__)


if __name__ == "__main__":
    main()
