"""The core-hours that each user and group has held, used and wasted."""

from collections.abc import Iterable, Sequence
from sqlite3 import Connection
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import Floats, Ints
from mosaic.history.periods import HOUR, RANKINGS, Slots

Kind = Literal["user", "group"]

_TOP = 50
_ENTRY = np.dtype([("name", "<i4"), ("hours", "<f8", 4)])  # held, judged, used, wasted


class Rank(Struct, frozen=True):
    """What was used and wasted is None if no efficiency was ever known."""

    name: str
    held_core_hours: float
    used_core_hours: float | None
    wasted_core_hours: float | None
    efficiency: float | None


class Shares(NamedTuple):
    """The cores that some users or groups have now: a row each of held, judged, used and wasted."""

    kind: Kind
    names: Sequence[str]
    cores: Floats


def measure(cluster: Cluster, source: int) -> list[Shares]:
    job, jobs = cluster.job, cluster.sources[source].jobs
    judged = job.judged_cores[jobs]
    efficiency = np.where(np.isnan(job.recent[jobs]), job.efficiency[jobs], job.recent[jobs])
    efficiency = np.where(np.isfinite(efficiency), efficiency, 0)
    held = job.cores[jobs] * (job.running[jobs] & ~job.backfill[jobs])
    amounts = (held, judged, judged * efficiency, judged * np.maximum(1 - efficiency, 0))

    def shares(kind: Kind, names: list[str], codes: Ints) -> Shares:
        cores = np.column_stack([np.bincount(codes[jobs], amount, len(names)) for amount in amounts])
        active = [code for code in np.flatnonzero(cores[:, 0] > 0).tolist() if names[code]]
        return Shares(kind, [names[code] for code in active], cores[active].astype(np.float64))

    return [shares("user", job.user.names, job.user.codes), shares("group", job.group.names, job.group.codes)]


def add(database: Connection, start: float, end: float, shares: Shares) -> None:
    """Take the shares to have held from start to end."""
    ids = _ids(database, shares.kind, shares.names)
    for slots in RANKINGS:
        key = (slots.period, shares.kind)
        for slot, seconds in slots.overlaps(start, end):
            found = database.execute("SELECT sums FROM usage WHERE (period, kind, slot) = (?, ?, ?)", (*key, slot))
            parts = [_entries(ids, shares.cores * seconds / HOUR), *(np.frombuffer(row[0], _ENTRY) for row in found)]
            sums = _entries(*_summed((part["name"], part["hours"]) for part in parts))
            database.execute("REPLACE INTO usage VALUES (?, ?, ?, ?)", (*key, slot, sums.tobytes()))
        database.execute(
            """DELETE FROM usage WHERE rowid IN
               (SELECT rowid FROM usage WHERE (period, kind) = (?, ?) ORDER BY rowid DESC LIMIT -1 OFFSET ?)""",
            (*key, slots.kept),
        )


def read(database: Connection, slots: Slots, now: float, kind: Kind, also: str | None = None) -> list[Rank]:
    """Those who used the most, those who wasted the most, and one more by name; most used first."""
    start = now - slots.length
    rows = database.execute(
        "SELECT slot, sums FROM usage WHERE (period, kind) = (?, ?) AND slot BETWEEN ? AND ?",
        (slots.period, kind, start // slots.step, slots.at(now)),
    )
    # The oldest slot counts for the part of it that lies within the period.
    parts = [(np.frombuffer(sums, _ENTRY), min(slot + 1 - start / slots.step, 1)) for slot, sums in rows]
    if not parts:
        return []
    ids, hours = _summed((entries["name"], entries["hours"] * share) for entries, share in parts)
    by_use, by_waste = np.lexsort((-hours[:, 0], -hours[:, 2])), np.argsort(-hours[:, 3], kind="stable")
    wanted = database.execute("SELECT id FROM names WHERE (kind, name) = (?, ?)", (kind, also)).fetchall()
    chosen = np.isin(ids, wanted)
    chosen[by_use[:_TOP]] = chosen[by_waste[:_TOP]] = True
    return [_rank(database, int(ids[row]), *hours[row].tolist()) for row in by_use[chosen[by_use]]]


def _rank(database: Connection, name_id: int, held: float, judged: float, used: float, wasted: float) -> Rank:
    (name,) = database.execute("SELECT CAST(name AS TEXT) FROM names WHERE id = ?", (name_id,)).fetchone()
    if not judged:
        return Rank(name, round(held, 3), None, None, None)
    return Rank(name, round(held, 3), round(used, 3), round(wasted, 3), round(used / judged, 4))


def _ids(database: Connection, kind: Kind, names: Sequence[str]) -> Ints:
    ids = dict(database.execute("SELECT name, id FROM names WHERE kind = ?", (kind,)))
    for name in names:
        if name not in ids:
            ids[name] = database.execute("INSERT INTO names (kind, name) VALUES (?, ?)", (kind, name)).lastrowid
    return np.array([ids[name] for name in names], np.int64)


def _entries(ids: Ints, hours: Floats) -> NDArray[np.void]:
    entries = np.empty(len(ids), _ENTRY)
    entries["name"], entries["hours"] = ids, hours
    return entries


def _summed(parts: Iterable[tuple[Ints, Floats]]) -> tuple[Ints, Floats]:
    ids, hours = map(np.concatenate, zip(*parts, strict=True))
    if ids.max(initial=0) > 1 << 24 or not np.isfinite(hours).all():
        raise ValueError("impossible sums")
    sums = np.column_stack([np.bincount(ids, column) for column in hours.T]).astype(np.float64)
    active = np.flatnonzero(sums[:, 0] > 0)
    return active, sums[active]
