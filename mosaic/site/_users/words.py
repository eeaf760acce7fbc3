"""The records that the template shows, and the wording that running and ended jobs share."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple, Protocol

from mosaic._ledger.periods import local
from mosaic.analysis.cluster import Cluster
from mosaic.units import format_count, format_percent, format_size

_LONGEST_NAME = 80
_BOUNDS = {"lower_bound": "at least ", "upper_bound": "at most ", "sample": "about ", "part": "about "}

count = lru_cache(1 << 12)(format_count)


class Change(NamedTuple):
    """Advice, and the lines to copy."""

    advice: str
    submit: str | None = None


class Line(NamedTuple):
    """A job in a list, or several of one batch."""

    name: str
    ids: str
    tone: str
    """A class of the style sheet, for `figure`."""
    figure: str
    facts: str
    notes: tuple[str, ...] = ()
    changes: tuple[Change, ...] = ()
    aside: str = ""
    """In small print, at the end."""


class Listing(NamedTuple):
    """A list of jobs."""

    jobs: int = 0
    lines: tuple[Line, ...] = ()
    more: int = 0
    """The jobs that have no line."""
    troubled: int = 0
    """The jobs that are held, or have failed."""


class _Caveat(Protocol):
    @property
    def figure(self) -> str: ...
    @property
    def proof(self) -> str: ...


def bound(caveats: Iterable[_Caveat], figure: str) -> str | None:
    """Return the words to put before a figure, such as "at least "; None if it proves nothing."""
    proofs = {each.proof for each in caveats if each.figure == figure}
    return None if "unknown" in proofs else next((words for proof, words in _BOUNDS.items() if proof in proofs), "")


def job_name(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"


def where(cluster: Cluster, source: str) -> str:
    """Such as " on campus", or nothing if there is only one source."""
    return f" on {source}" if len(cluster.sources) > 1 else ""


def ids(first: str, jobs: int, where: str) -> str:
    """Such as "job 12.0" or "40 jobs on campus, such as 12.0"."""
    return f"job {first}{where}" if jobs == 1 else f"{jobs:,} jobs{where}, such as {first}"


def memory(peak: float | None, asked: float | None, words: str | None) -> str:
    """Such as "peak memory 1.5 GiB of 16 GiB". NaN is unknown too."""
    of = _size(asked) if asked and asked > 0 else ""
    if words is None or not peak or not peak > 0:
        return of and f"{of} of memory"
    return f"peak memory {words}{_size(_rounded(peak))}" + (of and f" of {of}")


def percent(ratio: float) -> str:
    return _percent(int(ratio * 100 + 0.5))


def when(moment: float) -> str:
    """Such as "Tue 10 Nov 14:05". Unlike an age, it is still true in the next render."""
    return _minute(int(moment // 60))


def facts(*parts: str) -> str:
    return " · ".join(filter(None, parts))


_size = lru_cache(1 << 12)(format_size)


@lru_cache(1 << 10)
def _percent(whole: int) -> str:
    return format_percent(whole / 100)


@lru_cache(1 << 14)
def _minute(minute: int) -> str:
    moment = local(minute * 60)
    return f"{moment:%a} {moment.day} {moment:%b %H:%M}"


def _rounded(size: float) -> int:
    """Drop what lies beyond the digit that is shown, so that sizes repeat."""
    unit = 1 << max(int(size).bit_length() - 1, 0) // 10 * 10
    return int(int(size * 10 / unit + 0.5) * unit / 10 + 0.5)
