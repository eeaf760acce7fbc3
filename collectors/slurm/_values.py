"""How Slurm spells values. Each reader raises ValueError for what Slurm would not have written."""

import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple

from mosaic import hosts, limits
from mosaic.errors import SourceError
from mosaic.units import parse_size

Spans = tuple[tuple[int, int], ...]
"""Ranges of ids, each as its first id and the one after its last."""

Release = tuple[int, ...]
"""Such as (24, 5, 1); empty if it is not known."""

MIB = 1 << 20
NO_VALUE = 0xFFFFFFFE
"""Slurm's 32-bit "not set". One more is "infinite"."""
LONGEST_TASKS = 64
"""Where squeue cuts a list of tasks short. A longer list is no alias."""
BLANKS = frozenset(("", "(null)", "N/A", "n/a", "n/s", "None", "Unknown", "NONE", "UNLIMITED", "INVALID"))

_DURATION = re.compile(r"(?:(\d{1,15})-)?(?:(\d{1,9}):)?(\d{1,9}):(\d\d(?:\.\d{1,9})?)")
_HOURS = re.compile(r"(?:(\d{1,15})-)?(\d{1,9})")
_PAST_THE_HOUR = {f":{second // 60:02}:{second % 60:02}": float(second) for second in range(3600)}
_RANGE = re.compile(r"(\d{1,10})(?:-(\d{1,10})(?::(\d{1,10}))?)?")
_GRES = re.compile(r"(?:^|,)(?:gres[:/])?(gpu|shard|mps)((?:[:=](?:\(null\)|[^,:=()]*))*)(?:\(([^()]*)\))?(?=,|$)")
_NAMES_IN_ALL = 4_000_000


class Gres(NamedTuple):
    """One item of a list of generic resources that is a GPU or a slice of one."""

    model: str
    number: int
    indexes: tuple[int, ...]
    whole: bool


class HostLists:
    """Expands the host lists of one collection, each once, within a bound on them all."""

    def __init__(self) -> None:
        self._known: dict[str, tuple[str, ...]] = dict.fromkeys(BLANKS, ())
        self._room = _NAMES_IN_ALL

    def __call__(self, hostlist: str) -> tuple[str, ...]:
        if (names := self._known.get(hostlist)) is None:
            try:
                names = self._known[hostlist] = tuple(dict.fromkeys(hosts.expand(hostlist)))
            except ValueError:
                self._spend(limits.HOSTLIST_NAMES // 10)
                raise
        if len(names) > 1:
            self._spend(len(names))
        return names

    def _spend(self, names: int) -> None:
        self._room -= names
        if self._room < 0:
            raise SourceError(f"the host lists stand for over {_NAMES_IN_ALL:,} names in all; save the output again")


@lru_cache(1 << 12)
def word(text: str | None) -> str:
    """The text, or "" for Slurm's many ways of saying nothing."""
    return "" if text is None or text in BLANKS else text


@lru_cache(1 << 12)
def names(text: str) -> tuple[str, ...]:
    """The names in "ib,avx512"."""
    return tuple(filter(word, text.split(",")))


@lru_cache(1 << 12)
def count(text: str | None) -> int | None:
    """A whole number that may be missing. pandas adds ".0" to those of a column that has empty cells."""
    if text is None or text in BLANKS or text.upper() in BLANKS:
        return None
    if not (digits := text.strip().removesuffix(".0")).isdecimal():
        raise ValueError(f"{text[:40]!r} is not a count")
    number = int(digits)
    return number if number < NO_VALUE else None


def duration(text: str) -> float | None:
    """Seconds from [D-][HH:]MM:SS[.mmm]; None for words such as UNLIMITED and Partition_Limit."""
    # Few jobs are of the same age, but their hours and their minutes and seconds each repeat.
    past = _PAST_THE_HOUR.get(text[-6:])
    if past is not None and (whole := _hours(text[:-6])) is not None:
        return whole + past
    if match := _DURATION.fullmatch(text):
        days, hours, minutes, seconds = match.groups("0")
        return int(days) * 86400 + int(hours) * 3600 + int(minutes) * 60 + float(seconds)
    if text[:1].isdigit():
        raise ValueError(f"{text[:40]!r} is not a duration")
    return None


@lru_cache(1 << 12)
def _hours(text: str) -> int | None:
    match = _HOURS.fullmatch(text)
    return int(match[1] or 0) * 86400 + int(match[2]) * 3600 if match else None


@lru_cache(1 << 16)
def moment(text: str) -> float | None:
    """Seconds since the epoch. A date names no zone and is taken as UTC; a site's own format is unknown."""
    try:
        seconds = int(text) if text.isdigit() else datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()
    except ValueError:
        return None
    return float(seconds) if 0 < seconds < NO_VALUE else None


@lru_cache(1 << 12)
def size(text: str | None, unit: int = 1) -> int | None:
    """Bytes from "62.50G", or from a bare number of `unit`s. An unset 64-bit counter is unknown."""
    if not text or text in BLANKS:
        return None
    number = int(text) * unit if text.isdigit() else int(parse_size(text))
    return number if number < 1 << 60 else None


@lru_cache(1 << 6)
def release(text: str) -> Release:
    """The numbers of "24.05.1"."""
    found = re.match(r"(\d\d)\.(\d\d?)(?:\.(\d{1,3}))?", text)
    return tuple(map(int, found.groups("0"))) if found else ()


def tres_items(tres: str) -> dict[str, str]:
    """The amounts in "cpu=4,mem=8G,gres/gpu=1", by name."""
    return dict(item.partition("=")[::2] for item in tres.lower().split(","))


@lru_cache(1 << 12)
def memory_and_gpus(tres: str, per_node: str, per_job: str, nodes: int) -> tuple[int | None, int, str]:
    """A job's memory, its number of GPUs and their model. TRES name GPUs only where accounting tracks them."""
    items = tres_items(tres)
    tracked = {key[9:]: count(value) or 0 for key, value in items.items() if key.startswith("gres/gpu:")}
    asked = {item.model: item.number * nodes for item in gres(per_node) if item.whole}
    asked |= {item.model: item.number for item in gres(per_job) if item.whole}
    gpus = count(items.get("gres/gpu")) or sum(tracked.values()) or sum(asked.values())
    if gpus >= NO_VALUE:
        raise ValueError("it asks for more GPUs than there can be")
    return size(items.get("mem"), MIB) or None, gpus, ", ".join(sorted({*tracked, *asked} - {""}))


@lru_cache(1 << 14)
def spans(text: str, limit: int = limits.NODE_CORES) -> Spans:
    """The ranges in "0-1,4"."""
    found = []
    for item in word(text).split(",") if word(text) else ():
        match = _RANGE.fullmatch(item)
        if not match or not int(match[1]) <= (last := int(match[2] or match[1])) < limit:
            raise ValueError(f"{item[:40]!r} is not a range of ids below {limit:,}")
        found.append((int(match[1]), last + 1))
    return tuple(found)


def task_count(text: str) -> int:
    """The tasks in an array's "4-6,9-15:2%3". Of a list that Slurm has cut short with "...", those that show."""
    items = text.strip("[]").partition("%")[0].split(",")
    total = 0
    for item in items[:-1] if "..." in text else items:
        if not (match := _RANGE.fullmatch(item)):
            raise ValueError(f"{item[:40]!r} is not a range of array tasks")
        total += len(range(int(match[1]), int(match[2] or match[1]) + 1, int(match[3] or 1)))
    return max(total, 1)


@lru_cache(1 << 12)
def gres(text: str) -> tuple[Gres, ...]:
    """The GPUs in "gpu:a100:2(IDX:0,3),nic:1", and those of which "shard:3(0/4,3/4)" takes slices."""
    found = []
    for name, middle, detail in _GRES.findall(text):
        words = [each for each in re.split("[:=]", middle) if word(each) and each != "no_consume"]
        number = int(words.pop()) if words and words[-1].isdigit() else None
        indexes = _indexes(detail)
        if number is None:
            number = int(detail[4:]) if detail.startswith("CNT:") else len(indexes) or 1
        if number:
            found.append(Gres(":".join(words), number, indexes, name == "gpu"))
    return tuple(found)


def _indexes(detail: str) -> tuple[int, ...]:
    if detail.startswith("IDX:"):
        return tuple(sorted({index for span in set(spans(detail[4:], limits.NODE_GPUS)) for index in range(*span)}))
    slices = re.findall(r"(?:^|,)(\d+)/\d+", detail)
    return tuple(index for index, used in enumerate(slices) if used.strip("0"))
