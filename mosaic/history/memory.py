"""Recording a run, and reading back the periods. No fault of the database gets past here."""

import logging
import sqlite3
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from msgspec import Struct, structs

from mosaic.analysis._idle import IdleCores
from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import Floats
from mosaic.analysis.sources import CLOCK_SLACK, Status
from mosaic.analysis.totals import Totals, totals
from mosaic.analysis.usage import Charge
from mosaic.history import _losses, _mending, changes, rankings, series
from mosaic.history._stored import select
from mosaic.history.changes import Change
from mosaic.history.database import NAME, Damaged, TooNew, is_host_fault, transaction
from mosaic.history.periods import HOUR, RANKINGS, SERIES
from mosaic.history.rankings import Rank
from mosaic.history.series import Series
from mosaic.units import format_time

T = TypeVar("T")
_Write = Callable[[sqlite3.Connection, Cluster], None]

_log = logging.getLogger(__name__)


class Period(Struct, frozen=True):
    start: int
    """Point n of each series is the mean from start + n * step to start + (n + 1) * step."""
    step: int
    total: Series
    sources: dict[str, Series]
    users: list[Rank]
    """All of them, most used first; likewise `groups`, with the jobs that have none under ""."""
    groups: list[Rank]
    all_users: Rank | None = None
    """The sum over `users`, which is also that over `groups`."""
    since: str | None = None
    """When the rankings begin: a period ago, or with the first step that was recorded."""
    until: str | None = None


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
    problems: list[str] = []
    """Those of `Memory`."""


class Memory(Struct, frozen=True):
    history: History
    changes: dict[str, list[Change]]
    """By the node's name, newest first."""
    problems: list[str]
    """What went wrong, a line each. A loss is listed for a week, but logged as a warning only when it is found."""


def remember(
    cluster: Cluster,
    cost_rates: Floats | None = None,
    *,
    whole: Totals | None = None,
    charges: Sequence[Charge] = (),
    idle: IdleCores | None = None,
) -> Memory:
    """Record what is new, and return all that is remembered. `whole` is the cluster's totals, if they are at hand."""
    return _record_and_defer(cluster, cost_rates, whole, charges, idle)()


def _record_and_defer(
    cluster: Cluster, cost_rates: Floats | None, whole: Totals | None, charges: Sequence[Charge], idle: IdleCores | None
) -> Callable[[], Memory]:
    """Do the recording of `remember`, and return a function that does its reading."""
    problems = record(cluster, cost_rates, charges=charges, idle=idle)
    return partial(
        _recall, cluster, problems, partial(_write, cost_rates=cost_rates, charges=charges, idle=idle), whole
    )


def record(
    cluster: Cluster, cost_rates: Floats | None = None, *, charges: Sequence[Charge] = (), idle: IdleCores | None = None
) -> list[str]:
    """Record what is new, and return the problems.

    `cost_rates` has what the findings of each of `Cluster.jobs` cost an hour. Without it, this run's cost is unknown.
    `charges` are those of the findings on ended jobs. Give `idle` where it is at hand already.
    """
    problems: list[str] = []
    write = partial(_write, cost_rates=cost_rates, charges=charges, idle=idle)
    _attempt(cluster, write, problems, write, write=True)
    return problems


def recall(cluster: Cluster, user: str | None = None, *, whole: Totals | None = None) -> Memory:
    """Read all that is remembered, changing nothing on disk. The rankings have every user, so `user` adds nothing."""
    return _recall(cluster, [], None, whole)


def _recall(cluster: Cluster, problems: list[str], mend: _Write | None, whole: Totals | None) -> Memory:
    read = partial(_read, whole=whole)
    history, changed = _attempt(cluster, read, problems, mend, write=False) or (
        History(time=format_time(cluster.now)),
        {},
    )
    if cluster.config.history.enabled:
        problems += [line for line in _losses.standing(cluster.config.state, cluster.now) if line not in problems]
    return Memory(structs.replace(history, problems=problems), changed, problems)


def _read(
    database: sqlite3.Connection, cluster: Cluster, whole: Totals | None = None
) -> tuple[History, dict[str, list[Change]]]:
    return _history(database, cluster, whole or totals(cluster, cluster.counted)), changes.read(database)


def _attempt(
    cluster: Cluster,
    work: Callable[[sqlite3.Connection, Cluster], T],
    problems: list[str],
    mend: _Write | None,
    *,
    write: bool,
) -> T | None:
    """Do the work in one transaction, or add to the problems. With `mend`, a damaged file is mended and added to."""
    state = cluster.config.state
    if not cluster.config.history.enabled:
        return None
    try:
        if write and (loss := _mending.begin(state, cluster.now)):
            _tell(problems, loss.line(state))
        try:
            with transaction(state, write=write) as database:
                return work(database, cluster)
        except Damaged as damage:
            if not mend:
                raise
            loss = _mending.mend(state, cluster.now, damage, lambda new: (mend(new, cluster), _read(new, cluster)))
            _tell(problems, loss.line(state))
        _attempt(cluster, mend, problems, None, write=True)
        return None if write else _attempt(cluster, work, problems, None, write=False)
    except Damaged as damage:
        _tell(problems, f"{state / NAME} is damaged ({damage}); restore a backup, or the next render keeps what reads")
    except TooNew:
        _tell(problems, f"{state / NAME} is from a newer mosaic and is left alone; upgrade, or move it away")
    except Exception as error:
        if write or not isinstance(error, FileNotFoundError | NotADirectoryError):
            _tell_failure(problems, f"cannot {'add to' if write else 'read'} {state / NAME}", error)
        elif _losses.was_begun(state):
            _tell(problems, f"{state / NAME} is gone; restore a backup, or the next render begins again")
    return None


def _tell_failure(problems: list[str], what: str, error: Exception) -> None:
    """Tell what to do about a fault of the host. Any other is a bug, and keeps its traceback."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code == sqlite3.SQLITE_BUSY:
        _tell(problems, f"{what}: {error}; close the program that holds it")
    elif is_host_fault(error):
        _tell(problems, f"{what}: {getattr(error, 'strerror', error)}; check the free space and rights there")
    else:
        _tell(problems, f"{what}: {error!r}; the file is left as it is. Please report this as a bug", error)


def _tell(problems: list[str], line: str, bug: Exception | None = None) -> None:
    if line not in problems:
        problems.append(line)
        _log.warning("%s", line, exc_info=bug)


def _write(
    database: sqlite3.Connection,
    cluster: Cluster,
    cost_rates: Floats | None,
    charges: Sequence[Charge],
    idle: IdleCores | None,
) -> None:
    recorded = _recorded(database)
    replayed = {source.name for source in cluster.config.sources if source.files}
    for number, source in enumerate(cluster.sources):
        last, last_time = recorded.get(source.name, (None, None))
        if source.name in replayed and last_time is not None and last_time == source.snapshot.time:
            continue  # the same saved output, read again
        if stretch := _stretch(source, last, cluster.now):
            series.add(database, source.name, *stretch, series.measure(cluster, number, idle))
            own = [charge for charge in charges if charge.source == source.name and charge.rate]
            for shares in (*rankings.measure(cluster, number, cost_rates), *rankings.charged(own)):
                rankings.add(database, *stretch, shares)
            database.execute("REPLACE INTO sources VALUES (?, ?, ?)", (source.name, stretch[1], source.snapshot.time))
    changes.add(database, cluster, set(recorded))


def _recorded(database: sqlite3.Connection) -> dict[str, tuple[float, float | None]]:
    """Read when each source's last recorded snapshot was taken, by mosaic's clock and by the scheduler's."""
    rows = select(database, tuple[str, float, float | None], "SELECT name, collected, time FROM sources")
    return {name: (collected, time) for name, collected, time in rows}


def _stretch(source: Status, last: float | None, now: float) -> tuple[float, float] | None:
    """The time that a snapshot stands for: since the one before, or after a gap one interval. None if it is not new."""
    end = source.collected
    if end is None or source.silent or end > now + CLOCK_SLACK:
        return None
    clock_set_back = last is not None and last > now + CLOCK_SLACK
    if last is None or clock_set_back or end - last > source.stale_age:
        return end - source.interval, end
    return (last, end) if end > last else None


def _history(database: sqlite3.Connection, cluster: Cluster, whole: Totals) -> History:
    now = cluster.now
    collected = {name: times[0] for name, times in _recorded(database).items()}
    fresh = {source.name: now - collected.get(source.name, 0) <= source.stale_age for source in cluster.sources}
    periods = {}
    since = now
    for steps, slots in zip(SERIES, RANKINGS, strict=True):
        start, total, sources = series.read(database, steps, now, fresh)
        first = next((n for n, cores in enumerate(total.cores["total"]) if cores is not None), None)
        # Where a shorter period reaches back to the first step too, it tells the moment more exactly.
        if first is not None and start + (first + 1) * steps.step <= since:
            since = start + first * steps.step if first else now - slots.length
        ranks = rankings.ranking(database, slots, now)
        periods[steps.period] = Period(start, steps.step, total, sources, *ranks, format_time(since), format_time(now))
    return History(time=format_time(now), periods=periods, trend=_trend(whole.efficiency, periods["day"]))


def _trend(efficiency: float | None, day: Period) -> Trend | None:
    points = [point for point in day.total.efficiency if point is not None]
    if efficiency is None or len(points) * day.step < HOUR:
        return None
    mean = sum(points) / len(points)
    return Trend(round(mean, 4), round(efficiency - mean, 4), len(points) * day.step)
