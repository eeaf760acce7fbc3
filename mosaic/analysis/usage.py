"""Who holds what: sums over the jobs that have started, which can be regrouped by adding them up."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct

from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import Floats, Ints, Labels, exact, sum_by
from mosaic.model import BASES

Key = Literal["user", "group", "type", "site"]
Resource = Literal["cores", "memory", "gpus"]
RESOURCES: tuple[Resource, ...] = ("cores", "memory", "gpus")


class Cube(Struct, frozen=True):
    """A cell for each distinct user, group, type and site, as parallel columns.

    Efficiency is used_cores / judged_cores, and its coverage judged_cores / busy_cores. With no judged cores,
    wasted_core_hours is unknown too; so are memory, wall_seconds and cpu_seconds where no job has told them.
    """

    names: dict[Key, list[str]]
    keys: dict[Key, list[int]]
    """Indexes into `names`."""
    nested: list[bool]
    """Jobs in glideins whose cores another source counts. Leave these cells out of a grand total."""
    sums: dict[str, list[float]]
    """jobs, suspended, cores, busy_cores, judged_cores, used_cores, wasted_core_hours, gpus, memory, memory_jobs,
    wall_seconds, wall_jobs, cpu_seconds, cpu_jobs; and cost, if it was given."""


class Usage(Struct, frozen=True):
    """A row of `api/users.json` or `api/groups.json`."""

    name: str
    jobs: int
    suspended: int
    cores: float
    memory: int | None
    gpus: int
    wall_seconds: int | None
    cpu_seconds: int | None
    efficiency: float | None
    coverage: float | None
    wasted_core_hours: float | None
    """Held and not used, whether or not anyone is to blame."""


class UserUsage(Usage, frozen=True):
    user: str
    cost: float | None = None
    """The sum over their findings, in core-hours; None if the cube has no costs."""


class GroupUsage(Usage, frozen=True):
    group: str
    cost: float | None = None


class Holder(Struct, frozen=True):
    user: str
    amount: float
    share: float
    """Of all that jobs hold."""


class Charge(NamedTuple):
    """What a finding on ended jobs costs one user in one group."""

    source: str
    user: str
    group: str
    cost: float
    rate: float
    """What an hour adds to their cost in the history."""


def cube(cluster: Cluster, cost: Floats | None = None, charges: Sequence[Charge] = ()) -> Cube:
    """Sum the started jobs. `cost` has what the findings of each of `Cluster.jobs` have cost.

    With `cost`, the `charges` add cells that have a cost and no job, type or site.
    """
    job = cluster.job
    started = np.flatnonzero(~job.waiting)
    columns: dict[Key, Labels] = {"user": job.user, "group": job.group, "type": job.type, "site": job.site}
    cell, first = distinct(job.nested[started].astype(np.int64), *(c.codes[started] for c in columns.values()))
    examples = started[first]
    amounts = _amounts(cluster) | ({} if cost is None else {"cost": cost})
    present = Cube(
        names={key: column.names for key, column in columns.items()},
        keys={key: column.codes[examples].tolist() for key, column in columns.items()},
        nested=job.nested[examples].tolist(),
        sums={name: _plain(sum_by(cell, values[started], len(first))) for name, values in amounts.items()},
    )
    return _charged(present, charges) if charges and cost is not None else present


def users(cube: Cube) -> list[UserUsage]:
    """`api/users.json`: most cores first."""
    return [UserUsage(name, *figures, name, cost) for name, figures, cost in _regrouped(cube, "user")]


def groups(cube: Cube) -> list[GroupUsage]:
    """`api/groups.json`: most cores first. Jobs without a group are under ""."""
    return [GroupUsage(name, *figures, name, cost) for name, figures, cost in _regrouped(cube, "group")]


def top_consumers(cube: Cube, count: int = 10) -> dict[Resource, list[Holder]]:
    """The users who hold the most of each resource."""
    user = Labels(cube.names["user"], np.array(cube.keys["user"], np.int64))
    counted = ~np.array(cube.nested, bool)
    amounts = {resource: np.array(cube.sums[resource], float) for resource in RESOURCES}
    return {resource: holders(user, held, count, held[counted].sum()) for resource, held in amounts.items()}


def holders(user: Labels, amounts: Floats, count: int, whole: float = 0) -> list[Holder]:
    """The users with the largest sums. Shares are of `whole`, or else of all the amounts."""
    held = user.total(amounts)
    enough = max(np.sort(held)[-count:].min(initial=np.inf), 1e-9)
    top = sorted(np.flatnonzero(held >= enough).tolist(), key=lambda n: (-held[n], user.names[n]))[:count]
    return [Holder(user.names[n], exact(held[n]), round(float(held[n] / (whole or held.sum())), 6)) for n in top]


def distinct(*columns: Ints) -> tuple[Ints, Ints]:
    """Number the distinct rows of columns of codes, in their order. Returns each row's number, and a row for each."""
    key, size = np.zeros(len(columns[0]), np.int64), 1
    for column in columns:
        width = int(column.max(initial=0)) + 1
        if size * width >= 1 << 62:
            key, size = np.unique(key, return_inverse=True)[1], len(key)
        key, size = key * width + column, size * width
    dense = size <= len(key)  # counting is then faster than sorting
    number = (np.bincount(key) > 0).cumsum()[key] - 1 if dense else np.unique(key, return_inverse=True)[1]
    first = np.empty(number.max(initial=-1) + 1, np.int64)
    first[number[::-1]] = np.arange(len(key))[::-1]
    return number, first


def _charged(cube: Cube, charges: Sequence[Charge]) -> Cube:
    names, keys = {}, {}
    for key, known in cube.names.items():
        codes = {name: code for code, name in enumerate(known)}
        added = [codes.setdefault(getattr(charge, key, ""), len(codes)) for charge in charges]
        names[key], keys[key] = list(codes), cube.keys[key] + added
    sums = {name: values + [0] * len(charges) for name, values in cube.sums.items()}
    sums["cost"] = cube.sums["cost"] + [charge.cost for charge in charges]
    return Cube(names, keys, cube.nested + [False] * len(charges), sums)


def _amounts(cluster: Cluster) -> dict[str, Floats]:
    job = cluster.job
    memory = job.numbers("memory")
    counted = (job.basis <= BASES.index("rate")) & ~job.caveats.where("cpu", "lower_bound")
    cpu = np.where(counted, job.numbers("cpu"), np.nan)
    return {
        "jobs": np.ones(len(cpu)),
        "suspended": 1.0 - job.running,
        "cores": job.cores,
        "busy_cores": job.cores * (job.running & ~job.backfill),
        "judged_cores": job.judged_cores,
        "used_cores": job.judged_cores * job.efficiency,
        "wasted_core_hours": job.wasted_core_hours,
        "gpus": job.numbers("gpus"),
        "memory": memory,
        "memory_jobs": 1.0 - np.isnan(memory),
        "wall_seconds": job.wall,
        "wall_jobs": 1.0 - np.isnan(job.wall),
        "cpu_seconds": cpu,
        "cpu_jobs": 1.0 - np.isnan(cpu),
    }


def _plain(values: Floats) -> list[float]:
    whole = (values == values.round()).all() and values.max(initial=0) < 1 << 62
    result: list[float] = (values.astype(np.int64) if whole else values.round(6)).tolist()
    return result


_Figures = tuple[int, int, float, int | None, int, int | None, int | None, float | None, float | None, float | None]


def _regrouped(cube: Cube, key: Key) -> list[tuple[str, _Figures, float | None]]:
    column = Labels(cube.names[key], np.array(cube.keys[key], np.int64))
    totals = zip(*(column.total(np.array(values, float)).tolist() for values in cube.sums.values()), strict=True)
    sums = [(name, dict(zip(cube.sums, row, strict=True))) for name, row in zip(column.names, totals, strict=True)]
    sums.sort(key=lambda item: (-item[1]["cores"], item[0]))
    listed = {column.names[code] for code in cube.keys[key]}
    return [
        (name, _figures(row), exact(row["cost"]) if "cost" in row else None) for name, row in sums if name in listed
    ]


def _figures(sums: dict[str, float]) -> _Figures:
    judged = sums["judged_cores"]
    return (
        int(sums["jobs"]),
        int(sums["suspended"]),
        exact(sums["cores"]),
        int(sums["memory"]) if sums["memory_jobs"] else None,
        int(sums["gpus"]),
        round(sums["wall_seconds"]) if sums["wall_jobs"] else None,
        round(sums["cpu_seconds"]) if sums["cpu_jobs"] else None,
        round(sums["used_cores"] / judged, 6) if judged else None,
        round(judged / sums["busy_cores"], 6) if sums["busy_cores"] else None,
        round(sums["wasted_core_hours"], 3) if judged and sums["wall_jobs"] else None,
    )
