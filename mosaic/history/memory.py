"""Recording a run, and reading back the periods. No fault of the database gets past here."""

import logging
import sqlite3
from collections.abc import Callable
from typing import TypeVar

from msgspec import Struct

from mosaic.analysis.cluster import Cluster
from mosaic.analysis.sources import CLOCK_SLACK, Status
from mosaic.analysis.totals import totals
from mosaic.history import changes, rankings, series
from mosaic.history.changes import Change
from mosaic.history.database import NAME, Damaged, TooNew, set_aside, transaction
from mosaic.history.periods import HOUR, RANKINGS, SERIES
from mosaic.history.rankings import Rank
from mosaic.history.series import Series
from mosaic.units import format_time

T = TypeVar("T")

_log = logging.getLogger(__name__)


class Period(Struct, frozen=True):
    start: int
    """Point n of each series is the mean from start + n * step to start + (n + 1) * step."""
    step: int
    total: Series
    sources: dict[str, Series]
    users: list[Rank]
    """The 50 who used the most and the 50 who wasted the most, most used first; likewise `groups`."""
    groups: list[Rank]


class Trend(Struct, frozen=True):
    """The efficiency now, against its mean over the last day, or as much of that as is recorded."""

    mean: float
    change: float
    seconds: int
    """How much is recorded."""


class History(Struct, frozen=True, kw_only=True):
    """`api/history.json`."""

    format: int = 1
    time: str
    periods: dict[str, Period] = {}
    """day, week, month and year; none if there is no history."""
    trend: Trend | None = None


class Memory(Struct, frozen=True):
    history: History
    changes: dict[str, list[Change]]
    """By the node's name, newest first."""
    problems: list[str]
    """What went wrong, a line each. They have been logged as warnings."""


def remember(cluster: Cluster) -> Memory:
    """Record what is new, and return all that is remembered."""
    return _recall(cluster, record(cluster), None, mend=True)


def record(cluster: Cluster) -> list[str]:
    """Only record. Returns the problems."""
    problems: list[str] = []
    _attempt(cluster, _write, problems, write=True, mend=True)
    return problems


def recall(cluster: Cluster, user: str | None = None) -> Memory:
    """Only read, changing nothing on disk. The rankings include this user, whatever the rank."""
    return _recall(cluster, [], user, mend=False)


def _recall(cluster: Cluster, problems: list[str], user: str | None, mend: bool) -> Memory:
    def read(database: sqlite3.Connection, cluster: Cluster) -> Memory:
        return Memory(_history(database, cluster, user), changes.read(database), problems)

    nothing = Memory(History(time=format_time(cluster.now)), {}, problems)
    return _attempt(cluster, read, problems, write=False, mend=mend) or nothing


def _attempt(
    cluster: Cluster, work: Callable[[sqlite3.Connection, Cluster], T], problems: list[str], *, write: bool, mend: bool
) -> T | None:
    """Do the work in one transaction, or add to the problems."""
    state = cluster.config.state
    if not cluster.config.history.enabled:
        return None
    try:
        try:
            with transaction(state, write=write) as database:
                return work(database, cluster)
        except Damaged as damage:
            if not mend:
                raise
            _tell(problems, f"the history was damaged ({damage}); it is now {set_aside(state)}, and a new one is begun")
        _attempt(cluster, _write, problems, write=True, mend=False)
        return None if write else _attempt(cluster, work, problems, write=False, mend=False)
    except Damaged as damage:
        _tell(problems, f"{state / NAME} is damaged ({damage}); the next render sets it aside")
    except TooNew:
        _tell(problems, f"{state / NAME} is from a newer mosaic and is left alone; upgrade, or move it away")
    except (OSError, sqlite3.Error) as error:
        if write or not isinstance(error, FileNotFoundError | NotADirectoryError):
            verb = "add to" if write else "read"
            _tell(problems, f"cannot {verb} {state / NAME}: {getattr(error, 'strerror', error)}; {_remedy(error)}")
    return None


def _remedy(error: Exception) -> str:
    if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
        return "close the program that holds it"
    return "check the free space and rights there"


def _tell(problems: list[str], line: str) -> None:
    if line not in problems:
        problems.append(line)
        _log.warning("%s", line)


def _write(database: sqlite3.Connection, cluster: Cluster) -> None:
    recorded = {name: (collected, time) for name, collected, time in database.execute("SELECT * FROM sources")}
    replayed = {source.name for source in cluster.config.sources if source.files}
    for number, source in enumerate(cluster.sources):
        last, last_time = recorded.get(source.name, (None, None))
        if source.name in replayed and last_time is not None and last_time == source.snapshot.time:
            continue  # the same saved output, read again
        if stretch := _stretch(source, last, cluster.now):
            series.add(database, source.name, *stretch, series.measure(cluster, number))
            for shares in rankings.measure(cluster, number):
                rankings.add(database, *stretch, shares)
            database.execute("REPLACE INTO sources VALUES (?, ?, ?)", (source.name, stretch[1], source.snapshot.time))
    changes.add(database, cluster, set(recorded))


def _stretch(source: Status, last: float | None, now: float) -> tuple[float, float] | None:
    """The time that a snapshot stands for: since the one before, or after a gap one interval. None if it is not new."""
    end = source.collected
    if end is None or source.silent or end > now + CLOCK_SLACK:
        return None
    clock_set_back = last is not None and last > now + CLOCK_SLACK
    if last is None or clock_set_back or end - last > source.stale_age:
        return end - source.interval, end
    return (last, end) if end > last else None


def _history(database: sqlite3.Connection, cluster: Cluster, user: str | None) -> History:
    now = cluster.now
    collected = dict(database.execute("SELECT name, collected FROM sources"))
    fresh = {source.name: now - collected.get(source.name, 0) <= source.stale_age for source in cluster.sources}
    periods = {}
    for steps, slots in zip(SERIES, RANKINGS, strict=True):
        start, total, sources = series.read(database, steps, now, fresh)
        users, groups = rankings.read(database, slots, now, "user", user), rankings.read(database, slots, now, "group")
        periods[steps.period] = Period(start, steps.step, total, sources, users, groups)
    return History(time=format_time(now), periods=periods, trend=_trend(cluster, periods["day"]))


def _trend(cluster: Cluster, day: Period) -> Trend | None:
    points = [point for point in day.total.efficiency if point is not None]
    efficiency = totals(cluster, cluster.counted).efficiency
    if efficiency is None or len(points) * day.step < HOUR:
        return None
    mean = sum(points) / len(points)
    return Trend(round(mean, 4), round(efficiency - mean, 4), len(points) * day.step)
