"""The core-hours that each user and group has held and used, and what their findings have cost."""

from collections.abc import Iterable, Sequence
from sqlite3 import Connection
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
from msgspec import Struct

from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import Floats, Ints, Labels, ratio, sum_by
from mosaic.analysis.usage import Charge
from mosaic.history._stored import array, select
from mosaic.history.database import Damaged
from mosaic.history.periods import HOUR, RANKINGS, Slots

Kind = Literal["user", "group"]

# A slot has six sums for each name. `usage.sums` holds the first four: core-hours held, judged, used and unused.
# `usage.costs` holds the rest, row for row: the core-hours held while cost was recorded, and that cost.
_ENTRY = np.dtype([("name", "<i4"), ("hours", "<f8", 4)])
_COSTS = np.dtype(("<f8", 2))
_SUMS = 6
_LAST_ID = 1 << 24
_ROUNDING = 1e-3  # core-hours


class Rank(Struct, frozen=True):
    """One user's or group's period. What was used and unused is None if no efficiency was ever known."""

    name: str
    held_core_hours: float
    used_core_hours: float | None
    wasted_core_hours: float | None
    """Held and not used, whether or not anyone is to blame."""
    efficiency: float | None
    cost: float | None = None
    """Of their findings, in core-hours; None if it was never recorded."""
    cost_coverage: float = 0
    """The share of the held core-hours during which cost was recorded."""


class Shares(NamedTuple):
    """The cores that some users or groups have now: a row each of held, judged, used and unused."""

    kind: Kind
    names: Sequence[str]
    cores: Floats
    cost_rates: Floats | None = None
    """What the findings of each cost an hour; None if that is not known."""


class Ranking(NamedTuple):
    """Every user and group of a period, most used first, and the sum over either."""

    users: list[Rank]
    groups: list[Rank]
    total: Rank | None


def measure(cluster: Cluster, source: int, cost_rates: Floats | None = None) -> list[Shares]:
    """Sum a source's jobs by user and by group. `cost_rates` has what each of `Cluster.jobs` costs an hour."""
    job, jobs = cluster.job, cluster.sources[source].jobs
    judged = job.judged_cores[jobs]
    efficiency = np.where(np.isnan(job.recent[jobs]), job.efficiency[jobs], job.recent[jobs])
    efficiency = np.where(np.isfinite(efficiency), efficiency, 0)
    held = job.cores[jobs] * (job.running[jobs] & ~job.backfill[jobs])
    rates = np.zeros(len(held)) if cost_rates is None else cost_rates[jobs]
    amounts = (held, judged, judged * efficiency, judged * np.maximum(1 - efficiency, 0), rates)

    def shares(kind: Kind, column: Labels) -> Shares:
        sums = np.column_stack([sum_by(column.codes[jobs], amount, len(column.names)) for amount in amounts])
        active = np.flatnonzero(sums.any(axis=1))
        names = [column.names[code] for code in active.tolist()]
        return Shares(kind, names, sums[active, :4], None if cost_rates is None else sums[active, 4])

    return [shares("user", job.user), shares("group", job.group)]


def charged(charges: Sequence[Charge]) -> list[Shares]:
    """Return what the findings on ended jobs cost, as shares that hold no cores."""

    def shares(kind: Kind) -> Shares:
        column = Labels.of(getattr(charge, kind) for charge in charges)
        rates = column.total(np.array([charge.rate for charge in charges], np.float64))
        return Shares(kind, column.names, np.zeros((len(rates), 4)), rates)

    return [shares("user"), shares("group")] if charges else []


def add(database: Connection, start: float, end: float, shares: Shares) -> None:
    """Take the shares to have held from start to end."""
    ids = _ids(database, shares.kind, shares.names)
    an_hour = np.zeros((len(ids), _SUMS))
    an_hour[:, :4] = shares.cores
    if shares.cost_rates is not None:
        an_hour[:, 4], an_hour[:, 5] = shares.cores[:, 0], shares.cost_rates
    if not np.isfinite(an_hour).all():
        raise ValueError("a share is not finite")  # once stored, it would pass for damage
    dropped = {}
    for slots in RANKINGS:
        key = (slots.period, shares.kind)
        for slot, seconds in slots.overlaps(start, end):
            found = _slots(database, *key, slot, slot).values()
            blobs = _encoded(*_summed([(ids, an_hour * seconds / HOUR), *found]))
            database.execute("REPLACE INTO usage VALUES (?, ?, ?, ?, ?)", (*key, slot, *blobs))
        dropped[slots.period] = database.execute(
            """DELETE FROM usage WHERE rowid IN
               (SELECT rowid FROM usage WHERE (period, kind) = (?, ?) ORDER BY rowid DESC LIMIT -1 OFFSET ?)""",
            (*key, slots.kept),
        ).rowcount
    if dropped["month"]:  # once a day
        unused = _named(database, shares.kind) - _ranked(database, shares.kind)
        database.executemany("DELETE FROM names WHERE id = ?", zip(unused))


def replace_lost_names(database: Connection) -> int:
    """Make up a name for each user and group whose sums have outlasted it, and return how many there were."""
    lost = [(id, kind) for kind in get_args(Kind) for id in _ranked(database, kind) - _named(database, kind)]
    database.executemany("REPLACE INTO names VALUES (?1, ?2, '(lost name ' || ?1 || ')')", lost)
    return len(lost)


def check_id(id: int) -> None:
    """Raise Damaged unless a name could have this number."""
    if not 0 <= id <= _LAST_ID:
        raise Damaged("a name's number is impossible")


def ranking(database: Connection, slots: Slots, now: float) -> Ranking:
    """Sum the period that ends now. Jobs without a group are under ""."""
    (user_names, users), (names, groups) = (_period(database, slots, now, kind) for kind in get_args(Kind))
    total = users.sum(axis=0, keepdims=True)
    # Release 1.0.0 stored such jobs only under their users.
    ungrouped = np.maximum(total[0] - groups.sum(axis=0), 0)
    if ungrouped[0] > _ROUNDING:
        if "" not in names:
            names, groups = [*names, ""], np.vstack((groups, np.zeros(_SUMS)))
        groups[names.index("")] += ungrouped * (ungrouped > _ROUNDING)
    return Ranking(_ranks(user_names, users), _ranks(names, groups), _ranks([""], total)[0] if user_names else None)


def read(database: Connection, slots: Slots, now: float, kind: Kind, also: str | None = None) -> list[Rank]:
    """Return the users or the groups of `ranking`. It leaves nobody out, so `also` adds nothing."""
    found = ranking(database, slots, now)
    return found.users if kind == "user" else found.groups


def _period(database: Connection, slots: Slots, now: float, kind: Kind) -> tuple[list[str], Floats]:
    """Return names and their sums. The oldest slot counts for the part of it that lies within the period."""
    start = now - slots.length
    found = _slots(database, slots.period, kind, int(start // slots.step), slots.at(now))
    if not found:
        return [], np.zeros((0, _SUMS))
    ids, sums = _summed((ids, sums * min(slot + 1 - start / slots.step, 1)) for slot, (ids, sums) in found.items())
    names = dict(select(database, tuple[int, str], "SELECT id, name FROM names WHERE kind = ?", (kind,)))
    if not names.keys() >= set(ids.tolist()):
        raise Damaged(f"a {kind}'s name is lost")
    return list(map(names.__getitem__, ids.tolist())), sums


def _ranks(names: Sequence[str], sums: Floats) -> list[Rank]:
    held, judged, used, unused, costed, cost = sums.T

    def figures(values: Floats, digits: int, known: Floats, otherwise: int | None = None) -> list[Any]:
        found: list[Any] = np.where(known != 0, values.round(digits), np.array(otherwise, object)).tolist()
        return found

    ranks = map(
        Rank,
        names,
        held.round(3).tolist(),
        figures(used, 3, judged),
        figures(unused, 3, judged),
        figures(ratio(used, judged), 4, judged),
        figures(cost, 3, costed + cost),
        figures(ratio(costed, held), 6, held, 1),
    )
    return sorted(ranks, key=lambda rank: (-(rank.used_core_hours or 0), -rank.held_core_hours))


def _ids(database: Connection, kind: Kind, names: Sequence[str]) -> Ints:
    ids = dict(select(database, tuple[str, int], "SELECT name, id FROM names WHERE kind = ?", (kind,)))
    for name in names:
        if name not in ids:
            ids[name] = database.execute("INSERT INTO names (kind, name) VALUES (?, ?)", (kind, name)).lastrowid or 0
    return np.array([ids[name] for name in names], np.int64)


def _named(database: Connection, kind: Kind) -> set[int]:
    return {id for (id,) in select(database, tuple[int], "SELECT id FROM names WHERE kind = ?", (kind,))}


def _ranked(database: Connection, kind: Kind) -> set[int]:
    """Return the names that have sums in any slot."""
    rows = select(database, tuple[bytes], "SELECT sums FROM usage WHERE kind = ?", (kind,))
    return set().union(*(array(sums, _ENTRY)["name"].tolist() for (sums,) in rows))


def _slots(database: Connection, period: str, kind: Kind, first: int, last: int) -> dict[int, tuple[Ints, Floats]]:
    query = "SELECT slot, sums, costs FROM usage WHERE (period, kind) = (?, ?) AND slot BETWEEN ? AND ?"
    rows = select(database, tuple[int, bytes, bytes | None], query, (period, kind, first, last))
    return {slot: decoded(sums, costs) for slot, sums, costs in rows}


def decoded(sums: bytes, costs: bytes | None) -> tuple[Ints, Floats]:
    """Read a stored slot: the numbers of its names, and their sums. Raises Damaged."""
    entries = array(sums, _ENTRY)
    ids, hours = entries["name"].astype(np.int64), np.zeros((len(entries), _SUMS))
    hours[:, :4] = entries["hours"]
    if costs is not None:
        hours[:, 4:] = array(costs, _COSTS, len(entries))
    if ((ids < 0) | (ids > _LAST_ID)).any() or not np.isfinite(hours).all():
        raise Damaged("stored sums are impossible")
    return ids, hours


def _encoded(ids: Ints, hours: Floats) -> tuple[bytes, bytes]:
    entries = np.empty(len(ids), _ENTRY)
    entries["name"], entries["hours"] = ids, hours[:, :4]
    return entries.tobytes(), hours[:, 4:].astype("<f8").tobytes()


def _summed(parts: Iterable[tuple[Ints, Floats]]) -> tuple[Ints, Floats]:
    ids, hours = map(np.concatenate, zip(*parts, strict=True))
    ids, places = np.unique(ids, return_inverse=True)
    sums = np.column_stack([np.bincount(places, column) for column in hours.T]).astype(np.float64)
    active = sums.any(axis=1)
    return ids[active], sums[active]
