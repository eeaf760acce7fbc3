"""Which slots satisfy a job, and which clause of its Requirements none does.

A clause is evaluated once for each distinct value of what it refers to, and the result serves every job that has it.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cache, reduce
from itertools import compress
from operator import and_
from typing import Any

import classad2

from mosaic.units import format_count

from ._classads import Values, ad_of, external, part_of, values_of, words
from ._clauses import clauses
from ._log import Match

Rows = int
"""A set of a `Matcher`'s rows: a number with a byte for each, which is 1 or 0."""

_MOST_EVALUATIONS = 200_000
_ENOUGH_FREE = 50
_LONGEST_CLAUSE = 300
_AT_LEAST = re.compile(r"(?i)TARGET\.(\w+) >= (\w+)")
_OPAQUE = re.compile(rb"""(?i)\b(?:eval|random|userMap|userHome)\(|\bTARGET\[|\bSubmitter(?:User|Group)|'[\w -]+'""")
"""What hides the attributes that it reads, or may have another value in the negotiator than here."""
_AMOUNT = re.compile(r"(?i)TARGET\.(?:Cpus|Memory|GPUs) >= Request(?:Cpus|Memory|GPUs)")


class SpentError(Exception):
    """The evaluations that one collection may make are used up."""


class Matcher:
    """Has a row for each slot as it would be without its jobs, and then one for each free slot as it is."""

    def __init__(self, ads: Sequence[Any]) -> None:
        slots = list(map(values_of, ads))
        self.names = tuple(str(each.get("name")) for each in slots)
        self._ads = ads
        self._free = [n for n, each in enumerate(slots) if each.get("state") == "Unclaimed" and each.get("cpus")]
        self._rows = [*map(_emptied, slots), *map(slots.__getitem__, self._free)]
        self._empty_rows = _rows([True] * len(slots))
        self._attributes = frozenset[str]().union(*self._rows)
        starts = {str(each.get("start")): ad for each, ad in zip(slots, ads, strict=True) if "start" in each}
        asked = {text: external(ad, "Start") for text, ad in starts.items()}
        self.asked_of_jobs = frozenset[str]().union(*asked.values())
        """The attributes of a job that some START refers to."""
        # A START that does not depend on the job says whether the machine is in service, which is known.
        self._choosy = [bool(asked.get(str(each.get("start")))) for each in slots]
        self._opaque_rows = _rows(
            choosy and bool(_OPAQUE.search(part_of(each, ["start"])))
            for each, choosy in zip(slots, self._choosy, strict=True)
        )
        self._left = _MOST_EVALUATIONS
        self._sorts = cache(self._find_sorts)
        self._numbers = cache(self._find_numbers)
        self._evaluated = cache(self._evaluate)
        self._accepting = cache(self._find_accepting)

    def match(self, job: Any, ids: tuple[str, ...]) -> Match | None:
        """Return the slots that suit a job, and those that would take it now; None if that cannot be evaluated."""
        values = values_of(job)
        if _OPAQUE.search(part_of(values, ["requirements"])):
            return None
        # A plain amount comes last, as mosaic can tell that by itself.
        texts = sorted(clauses(str(job.lookup("Requirements"))), key=lambda text: bool(_AMOUNT.fullmatch(text)))
        satisfying = {clause: self._evaluated(clause, part_of(values, words(clause))) for clause in texts}
        matching = reduce(and_, satisfying.values())
        if not (wanted := matching & self._empty_rows):
            unmet = self._unmet(job, satisfying, self._empty_rows)
            return Match(ids, unmet=f"No machine satisfies {unmet}.") if unmet else None
        if wanted & self._opaque_rows:
            return None
        if not (suiting := wanted & self._accepting(part_of(values, self.asked_of_jobs))):
            count = format_count(wanted.bit_count(), "slot")
            return Match(ids, unmet=f"Its Requirements match {count}, whose START expression refuses it.")
        suits = suiting.to_bytes(len(self.names), "little")
        free = _rows(map(suits.__getitem__, self._free)) << 8 * len(suits)
        candidates = compress(self._free, (matching & free).to_bytes(len(self._rows), "little")[len(suits) :])
        takes = self._taking(job, candidates)
        unmet = self._unmet(job, satisfying, free) if free and not matching & free else ""
        return Match(ids, _bits(suits), _bits(takes), unmet_now=unmet and f"No free slot satisfies {unmet}.")

    def _unmet(self, job: Any, satisfying: dict[str, Rows], among: Rows) -> str:
        """Name the clause that none of some rows satisfies, or else those that none satisfies together."""
        for clause, rows in satisfying.items():
            if not rows & among:
                # A function that only the pool's daemons have is an error here.
                probe = ad_of(part_of(values_of(job), words(clause)))
                probe["Requirements"] = classad2.ExprTree(f"isError({clause})")
                slot = ad_of(part_of(self._rows[among.bit_length() // 8], external(job, clause)))
                return "" if self._holds(probe, slot) else f"this part of its Requirements: {_shown(job, [clause])}"
        needed = list(satisfying)
        for clause in reversed(satisfying):
            others = [each for each in needed if each != clause]
            needed = needed if reduce(and_, map(satisfying.__getitem__, others), among) else others
        return f"these parts of its Requirements together: {_shown(job, needed)}"

    def _taking(self, job: Any, candidates: Iterable[int]) -> bytearray:
        """Return a flag for each slot whose own Requirements hold. Once enough do, the rest are taken to."""
        takes, found = bytearray(len(self.names)), 0
        for number in candidates:
            takes[number] = found >= _ENOUGH_FREE or self._holds(self._ads[number], job)
            found += takes[number]
        return takes

    def _holds(self, ad: Any, other: Any) -> bool:
        """Return whether an ad's Requirements are true of the other."""
        self._left -= 1
        if self._left < 0:
            raise SpentError
        return bool(other.matches(ad))

    def _evaluate(self, clause: str, part: bytes) -> Rows:
        job = ad_of(part)
        # Nearly every slot has a Disk and a Memory of its own, so these are compared as a column.
        if (plain := _AT_LEAST.fullmatch(clause)) and not external(job, plain[2]) & self._attributes:
            least, column = job.eval(plain[2]) if plain[2] in job else None, self._numbers(plain[1].lower())
            if column and least is not None and type(least) in (int, float):
                return _rows([value >= least for value in column])
        job["Requirements"] = classad2.ExprTree(clause)
        ads, codes = self._sorts(external(job, clause) & self._attributes)
        return _rows(map([self._holds(job, ad) for ad in ads].__getitem__, codes))

    def _find_numbers(self, name: str) -> list[float] | None:
        """Return an attribute of each row, with NaN where it lacks it; None if any has something but a number."""
        column = [row.get(name, float("nan")) for row in self._rows]
        return column if set(map(type, column)) <= {int, float} else None

    def _find_sorts(self, attributes: frozenset[str]) -> tuple[list[Any], list[int]]:
        """Return an ad for each sort of row that these attributes tell apart, and each row's sort."""
        found: dict[bytes, int] = {}
        codes = [found.setdefault(part_of(row, attributes), len(found)) for row in self._rows]
        return list(map(ad_of, found)), codes

    def _find_accepting(self, part: bytes) -> Rows:
        """Return the empty slots whose START accepts a job."""
        if not self.asked_of_jobs:
            return self._empty_rows
        job, (ads, codes) = ad_of(part), self._sorts(frozenset(("start",)))
        accepts = {}
        for code in set(compress(codes, self._choosy)):
            ads[code]["Requirements"] = classad2.ExprTree("Start")
            accepts[code] = self._holds(ads[code], job)
        return _rows(not choosy or accepts[code] for choosy, code in zip(self._choosy, codes, strict=False))


def _shown(job: Any, texts: Sequence[str]) -> str:
    """Return clauses with the job's own numbers and conditions that they refer to."""
    text = " && ".join(f"({each})" if texts[1:] else each for each in texts)
    names = sorted(job.internalRefs(classad2.ExprTree(text)), key=str.lower)
    values = {name: job.eval(name) for name in names if name.lower().startswith("request")}
    told = [f"{name} is {value}" for name, value in values.items() if type(value) in (int, float)]
    told += [f"{name} is {job.lookup(name)}" for name in names if name.lower() == "requiregpus"]
    text += f", where {' and '.join(told)}" if told else ""
    return text if len(text) <= _LONGEST_CLAUSE else f"{text[:_LONGEST_CLAUSE]}..."


def _emptied(values: Values) -> Values:
    """Return a partitionable slot's attributes as they are while it has no jobs."""
    if values.get("partitionableslot") is not True:
        return values
    totals = {name.removeprefix("totalslot"): value for name, value in values.items() if name.startswith("totalslot")}
    devices = [f"/Expr({name})/" for name, value in values.items() if name[:5] == "gpus_" and isinstance(value, dict)]
    return values | totals | ({"availablegpus": devices} if devices else {})


def _rows(flags: Iterable[int]) -> Rows:
    return int.from_bytes(bytes(flags), "little")


def _bits(flags: bytes | bytearray) -> str:
    """Return a `SlotSet`."""
    return f"{int(flags[::-1].translate(bytes.maketrans(bytes((0, 1)), b'01')), 2):x}"
