"""Cores by state, efficiency and queue depth over time."""

from collections.abc import Mapping
from sqlite3 import Connection

import numpy as np
from msgspec import Struct

from mosaic.analysis import _idle
from mosaic.analysis._capacity import Capacity
from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import Floats, ratio
from mosaic.history._stored import array, select
from mosaic.history.database import Damaged
from mosaic.history.periods import SERIES, Slots
from mosaic.model import STATES

# A stored slot has, for each of these, the integral over time, and then the seconds for which it was known.
# The parts of the idle cores are in a column of their own, which is NULL where an older release wrote the slot.
_SUMS = (*STATES, "judged", "used", "running", "pending", "held")
_FIELDS = (*_SUMS, *_idle.KINDS)
_UNKNOWN = _FIELDS.index("unknown")

Points = list[float | None]


class Series(Struct, frozen=True):
    """Means over each step of a period, oldest first; None where nothing was recorded."""

    cores: dict[str, Points]
    """"total", and every state."""
    efficiency: Points
    running: Points
    pending: Points
    held: Points
    idle: dict[str, Points] = {}
    """The idle cores that were "usable", "stranded" and "kept"."""


def measure(cluster: Cluster, source: int, idle: _idle.IdleCores | None = None) -> Floats:
    """A source's figures now. Give `idle` where it is at hand already."""
    job, status = cluster.job, cluster.sources[source]
    cores = (cluster.counted & (cluster.node.source == source)) @ cluster.cores
    jobs = status.jobs
    judged = job.judged_cores[jobs] * ((job.node[jobs] >= 0) & ~job.nested[jobs])
    used = np.nansum(judged * job.efficiency[jobs])
    counts = (job.running[jobs].sum(), status.snapshot.pending, status.snapshot.held)
    parts = (idle or _idle.split_idle(Capacity(cluster))).of_source(cluster, source)
    return np.array([*cores, judged.sum(), used, *counts, *parts], np.float64)


def add(database: Connection, source: str, start: float, end: float, figures: Floats) -> None:
    """Take the figures to have held from start to end."""
    a_second = np.concatenate((np.nan_to_num(figures), ~np.isnan(figures)))
    for slots in SERIES:
        key = (slots.period, source)
        for slot, seconds in slots.overlaps(start, end):
            query = "SELECT sums, idle FROM series WHERE (period, source, slot) = (?, ?, ?)"
            found = select(database, tuple[bytes, bytes | None], query, (*key, slot))
            sums = sum((decoded(*blobs) for blobs in found), a_second * seconds).reshape(2, -1).astype("<f8")
            columns = (part.tobytes() for part in np.hsplit(sums, [len(_SUMS)]))
            database.execute("REPLACE INTO series VALUES (?, ?, ?, ?, ?)", (*key, slot, *columns))
        database.execute(
            """DELETE FROM series WHERE rowid IN
               (SELECT rowid FROM series WHERE (period, source) = (?, ?) ORDER BY rowid DESC LIMIT -1 OFFSET ?)""",
            (*key, slots.kept),
        )


def read(
    database: Connection, slots: Slots, now: float, fresh: Mapping[str, bool]
) -> tuple[int, Series, dict[str, Series]]:
    """When the first step begins, the total, and each source. `fresh` has the sources that there are now."""
    count = slots.length // slots.step
    first = slots.at(now) - count + 1
    means: dict[str, Floats] = {}
    for (source,) in select(database, tuple[str], "SELECT name FROM sources ORDER BY name"):
        rows = select(
            database,
            tuple[int, bytes, bytes | None],
            """SELECT slot, sums, idle FROM series WHERE (period, source) = (?, ?) AND slot BETWEEN ? AND ?
               ORDER BY slot""",
            (slots.period, source, first, first + count - 1),
        )
        if rows:
            means[source] = _means(rows, first, count, carry=fresh.get(source, False))
    total = _total(means, fresh, count)
    return first * slots.step, _series(total), {source: _series(values) for source, values in means.items()}


def ends(database: Connection) -> dict[str, float]:
    """Return the moment up to which each source is recorded, as far as its sums tell."""
    found = {}
    for slots in reversed(SERIES):  # the finest has the last word
        query = "SELECT source, max(slot), sums FROM series WHERE period = ? GROUP BY source"
        for source, slot, sums in select(database, tuple[str, int, bytes], query, (slots.period,)):
            found[source] = slot * slots.step + float(np.nan_to_num(decoded(sums)[len(_FIELDS)]))
    return found


def decoded(blob: bytes, idle: bytes | None = None) -> Floats:
    """Read a stored slot. Raises Damaged."""
    sums = np.zeros((2, len(_FIELDS)))
    sums[:, : len(_SUMS)] = array(blob, "<f8", 2 * len(_SUMS)).reshape(2, -1)
    if idle is not None:
        sums[:, len(_SUMS) :] = array(idle, "<f8", 2 * len(_idle.KINDS)).reshape(2, -1)
    return sums.ravel()


def _means(rows: list[tuple[int, bytes, bytes | None]], first: int, count: int, carry: bool) -> Floats:
    """A row for each step. A source that is not yet due again keeps its figures up to the end."""
    sums = np.array([decoded(*row[1:]) for row in rows]).reshape(len(rows), 2, len(_FIELDS))
    steps = np.array([row[0] for row in rows]) - first
    if steps.min() < 0 or steps.max() >= count:
        raise Damaged("the index of the series is out of order")
    means = np.full((count, len(_FIELDS)), np.nan)
    means[steps] = ratio(sums[:, 0].ravel(), sums[:, 1].ravel()).reshape(len(rows), -1)
    if carry:
        means[steps[-1] :] = means[steps[-1]]
    return means


def _total(means: Mapping[str, Floats], present: Mapping[str, bool], count: int) -> Floats:
    """While only some sources are silent, their cores are unknown, so that the pool does not seem to shrink."""
    total = np.full((count, len(_FIELDS)), np.nan)
    silent = np.zeros(count)
    for source, values in means.items():
        total = np.where(np.isnan(total), values, total + np.nan_to_num(values))
        size = values[:, : len(STATES)].sum(axis=1)
        heard = ~np.isnan(size)
        last = np.maximum.accumulate(np.where(heard, np.arange(count), 0))
        exists = (last < last[-1]) | (source in present)
        silent += np.where(~heard & exists, np.nan_to_num(size[last]), 0)
    total[:, _UNKNOWN] += silent
    return total


def _series(means: Floats) -> Series:
    column = dict(zip(_FIELDS, means.T, strict=True))
    cores: dict[str, Floats] = {
        "total": means[:, : len(STATES)].sum(axis=1),
        **{state: column[state] for state in STATES},
    }
    return Series(
        {name: _points(values, 2) for name, values in cores.items()},
        _points(ratio(column["used"], column["judged"]), 4),
        _points(column["running"], 2),
        _points(column["pending"], 2),
        _points(column["held"], 2),
        {kind: _points(column[kind], 2) for kind in _idle.KINDS},
    )


def _points(values: Floats, digits: int) -> Points:
    points: Points = np.where(np.isfinite(values), values.round(digits), None).tolist()  # type: ignore[call-overload]
    return points
