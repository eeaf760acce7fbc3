"""Host names: lists of them, their order, and when two names mean one machine."""

import re
from collections.abc import Iterable
from typing import Generic, TypeVar

from mosaic import limits

T = TypeVar("T")

_LONG_ID = re.compile(r"([\d.]+(?=#)|[^.#]+)[^#]*(#[^#]+)(?:#\d+)?")
_DIGITS = re.compile(r"[0-9]+")
_NUMBERED = re.compile(r"(?a)((?:[\w-]*[A-Za-z_-])?)([0-9]{1,18})([A-Za-z_-]*(?:\.[\w.-]*)?)")
_TOP_LEVEL = re.compile(r"(?:[^,\s\[\]]|\[[^\[\]]*\])+")
_BRACKETS = re.compile(r"\[([^\[\]]*)\]")
_RANGE = re.compile(r"([0-9]{1,18})(?:-([0-9]{1,18}))?")


def expand(hostlist: str) -> list[str]:
    """The names in a list such as "r[1-2]n[08-10],x9", in the order written. Raises ValueError.

    ClusterShell's NodeSet would sort them, and a scheduler lists what a job holds on each node in the written order.
    """
    if _TOP_LEVEL.sub("", hostlist).replace(",", "").strip():
        raise ValueError(f"unbalanced brackets in the host list {hostlist[:80]!r}")
    names: list[str] = []
    for pattern in _TOP_LEVEL.findall(hostlist):
        first, *pieces = _BRACKETS.split(pattern)
        if pieces and len(_BRACKETS.sub("0", pattern)) > 255:
            raise ValueError(f"the host list {hostlist[:80]!r} has a name of over 255 characters")
        stems = [first]
        for ranges, after in zip(pieces[::2], pieces[1::2], strict=True):
            numbers = _numbers(ranges, (limits.HOSTLIST_NAMES - len(names)) // len(stems), hostlist)
            stems = [stem + number + after for stem in stems for number in numbers]
        names += stems
    return names


def _numbers(ranges: str, room: int, hostlist: str) -> list[str]:
    numbers: list[str] = []
    for item in ranges.split(","):
        match = _RANGE.fullmatch(item.strip())
        if not match or (last := int(match[2] or match[1])) < (first := int(match[1])):
            raise ValueError(f"{item[:40]!r} in the host list {hostlist[:80]!r} is not a number or a rising range")
        if len(numbers) + last - first >= room:
            raise ValueError(f"the host list {hostlist[:80]!r} stands for over {limits.HOSTLIST_NAMES:,} names")
        numbers += [str(number).zfill(len(match[1])) for number in range(first, last + 1)]
    return numbers


def fold(names: Iterable[str]) -> str:
    """Return the reverse of `expand`, sorted: "cn[01-03]". Only the last number before the domain is folded.

    ClusterShell's NodeSet folds every number, and takes 19 s over 3,000 names that have three.
    """
    if len(names := set(names)) == 1:
        return names.pop()
    from ClusterShell.RangeSet import RangeSet

    groups: dict[tuple[str, str], list[str]] = {}
    for name in sorted(names, key=natural_key):
        before, number, after = found.groups() if (found := _NUMBERED.fullmatch(name)) else (name, "", "")
        groups.setdefault((before, after), []).append(number)
    lists = []
    for (before, after), numbers in groups.items():
        lists += [before + after] * ("" in numbers)
        if numbers := list(filter(None, numbers)):
            lists.append(before + (f"[{RangeSet.fromlist(numbers)}]" if numbers[1:] else numbers[0]) + after)
    return ",".join(lists)


def natural_key(name: str) -> str:
    """A sort key that puts node9 before node10, whatever the letter case."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), name.lower())


def short_name(name: str) -> str:
    """The name without its domain, in lower case. An IP address stays whole."""
    head = name.lower().partition(".")[0]
    return name if head.isdigit() else head


def qualified(name: str, domain: str | None) -> str:
    """A short name in its source's domain, if the source has one."""
    return f"{name}.{domain}" if domain and "." not in name else name


def same_host(a: str, b: str) -> bool:
    """Whether two names mean one machine: cn1 is CN1.example.org, but cn1.a.org is not cn1.b.org."""
    a, b = a.lower().rstrip("."), b.lower().rstrip(".")
    return a == b or a == short_name(b) or b == short_name(a)


def full_names(names: Iterable[str]) -> dict[str, str]:
    """Map each spelling of a host's name to the one to use: with its domain, where only one domain is possible."""
    names = sorted(names)
    spelling = {name.lower(): name for name in names}
    longer: dict[str, str | None] = {}
    for name in spelling:
        if (short := short_name(name)) != name and short in spelling:
            longer[short] = None if short in longer else name
    return {name: spelling[longer.get(name.lower()) or name.lower()] for name in names}


class HostIndex(Generic[T]):
    """Values looked up by host name, by the rule of `same_host`."""

    def __init__(self, items: Iterable[tuple[str, T]] = ()) -> None:
        self._values: list[T] = []
        self._by_name: dict[str, list[int]] = {}
        self._by_short_name: dict[str, list[int]] = {}
        """Only the names that have a domain."""
        for name, value in items:
            self.add(name, value)

    def add(self, name: str, value: T) -> None:
        name = name.lower().rstrip(".")
        self._by_name.setdefault(name, []).append(len(self._values))
        if (short := short_name(name)) != name:
            self._by_short_name.setdefault(short, []).append(len(self._values))
        self._values.append(value)

    def find(self, name: str) -> list[T]:
        """The values of every host that the name may mean, in the order in which they were added."""
        name = name.lower().rstrip(".")
        others = self._by_short_name if (short := short_name(name)) == name else self._by_name
        return [self._values[at] for at in sorted((*self._by_name.get(name, ()), *others.get(short, ())))]


def short_id(name: str) -> str:
    """Leave out of a job's id the host's domain and the time that some carry."""
    return "".join(match.groups()) if (match := _LONG_ID.fullmatch(name)) else name


def own_id(name: str, alias: str | None = None) -> str:
    """Return a job's id as its owner types it: "22_5" for a task of an array, and "12.0" without its submit host."""
    return alias or (match[2][1:] if (match := _LONG_ID.fullmatch(name)) else name)
