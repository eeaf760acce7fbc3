"""Moments and durations in sacct's text. A date without a zone is in this host's."""

import re
import time
from datetime import datetime
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from .._values import BLANKS, NO_VALUE, duration

_HOUR = 3600
_DAY = 86400
_MOST_DAYS = 100
_NO_TIME = frozenset(word.lower() for word in BLANKS)
_CUT_SECONDS = re.compile(r"(\d+-\d\d:\d\d):?\d?\+")


class Moments(NamedTuple):
    submitted: float | None
    eligible: float | None
    started: float | None
    ended: float | None


def moment(text: str) -> float | None:
    """Return seconds since 1970; in the hour that comes twice, the first time. Raises ValueError."""
    if not text:
        return None
    if text.isdecimal():
        return int(text) if 0 < int(text) < NO_VALUE else None
    try:
        return datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError):
        if text.endswith(".0"):
            return moment(text[:-2])
        if text.lower() in _NO_TIME:
            return None
        raise ValueError(f"{text[:40]!r} is not a time as sacct writes it by default") from None


@lru_cache(1 << 17)
def seconds(text: str) -> float | None:
    """Return the seconds in a duration or a plain number; None for a word. Raises ValueError."""
    if ":" not in text:
        number = float(text) if text[:1].isdecimal() and text[-1] != "+" else None
        if number and number > 1 << 64:
            raise ValueError(f"{text[:40]!r} is more than any counter of Slurm's holds")
        return number
    if text[-1] != "+":
        return duration(text)
    # The default width cuts off the seconds of ten days and more.
    return duration(f"{cut[1]}:00") if (cut := _CUT_SECONDS.fullmatch(text)) else None


class Clock:
    """Settles which of the two a local time is, when the clocks go back and an hour comes twice.

    A record's elapsed time usually tells. Where it does not, its neighbours do, as ids are given out in order.
    """

    def __init__(self) -> None:
        self._changes: dict[tuple[float, float], bool] = {}
        self._newest = (0, Moments(None, None, None, None))
        self._ends: dict[str, float] = {}

    def may_be_twice(self, first: float, last: float) -> bool:
        """Whether the clocks may have gone back from some hours before one moment to some hours after another."""
        days = (first // _DAY, last // _DAY)
        if (found := self._changes.get(days)) is None:
            moments = range(int(days[0] - 1) * _DAY, int(days[1] + 3) * _DAY, _DAY)[:_MOST_DAYS]
            offsets = [time.localtime(at).tm_gmtoff for at in moments]
            found = self._changes[days] = len(moments) == _MOST_DAYS or offsets != sorted(offsets)
        return found

    def settled(self, label: str, texts: tuple[str, str, str, str], length: float | None) -> Moments:
        """Return a record's moments, given how long it lasted from start to end."""
        number = int(re.split(r"\D", label, maxsplit=1)[0])
        before = self._newest[1] if number >= self._newest[0] else Moments(None, None, None, None)
        not_before = self._ends.get(label) or before.submitted or 0

        def faults(each: Moments) -> tuple[float, ...]:
            submitted, eligible, started, ended = each
            in_order = [at for at in (submitted, started, ended) if at]
            return (
                abs(ended - started - length) // (_HOUR / 4) if started and ended and length is not None else 0,
                in_order != sorted(in_order),
                bool(submitted and submitted < not_before - 1),
                bool(submitted and eligible and eligible < submitted),
                bool(started and before.started and started < before.started - _HOUR / 2),
            )

        readings = [*map(Moments._make, product(*map(_readings, texts)))]
        if len(readings) == 1:
            return readings[0]
        best = min(readings, key=faults)
        self._ends[label] = best.ended or 0
        if number >= self._newest[0]:
            self._newest = (number, best)
        return best


def _readings(text: str) -> list[float | None]:
    first = moment(text)
    if first is None or text.isdecimal():
        return [first]
    second = datetime.fromisoformat(text).replace(fold=1).timestamp()
    return [first, second] if second > first else [first]
