"""How long jobs of each shape have waited to start. docs/waiting.md says how often the ranges held."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from math import inf
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct

from mosaic._ledger.database import literal
from mosaic.analysis.columns import Floats
from mosaic.units import format_count, format_duration, format_number, format_size

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_MINUTE, _HOUR, _DAY, _GIB = 60, 3600, 86400, 1 << 30
_STEPS = (
    0,
    *(minutes * _MINUTE for minutes in (1, 2, 5, 10, 15, 20, 30, 45, 60, 90)),
    *(hours * _HOUR for hours in (2, 3, 4, 6, 8, 12, 18, 24, 36)),
    *(days * _DAY for days in (2, 3, 4, 5, 7, 10, 14, 21, 30, 60, 90, 180, 365)),
)
"""A range is rounded outwards to these."""
_CLASSES = {
    "cores": (1, 4, 16, 64, 256),
    "gpus": (0, 1),
    "limit_seconds": (_HOUR, 6 * _HOUR, _DAY),
    "memory": (8 * _GIB, 64 * _GIB),
}
"""The most of each class but the last."""
_SHAPES = (
    ("cores", "gpus", "limit_seconds", "memory"),
    ("cores", "gpus", "limit_seconds"),
    ("cores", "gpus", "memory"),
    ("cores", "gpus"),
    (),
)
"""What jobs must have in common, from the closest likeness to none."""
_TAIL = 0.1
_FEWEST_SUBMISSIONS = 10

Bounds = tuple[float | None, float | None]
"""More than the first, and at most the second. None is no bound."""
Counts = list[tuple[str, str, list[int | None], int, int, float]]
"""Source, partition, a class for each of `_CLASSES`, a step of `_STEPS`, jobs and submissions."""


class UsualWait(Struct, frozen=True, kw_only=True):
    """The range in which four of five like jobs waited, in seconds."""

    low: int
    high: int
    jobs: int
    """How many it is taken from."""
    shape: dict[str, Bounds]
    """What they had in common. It is empty for all the jobs of a partition."""
    queued: bool
    """It leaves out the jobs that started within a minute."""
    range: str
    text: str

    def covers(self, amounts: Mapping[str, float | None]) -> bool:
        """Tell whether a job with these amounts has the shape."""
        return bool(self.shape) and all(
            (amount := amounts[name]) is not None
            and (-inf if above is None else above) < amount <= (inf if most is None else most)
            for name, (above, most) in self.shape.items()
        )


def count_waits(database: "DuckDBPyConnection", partitioned: Collection[str]) -> Counts:
    """Count the attempts by shape and wait. Only the sources named have queues that are partitions.

    One user's like jobs of one hour are one submission, so that a large array does not speak for everyone.
    """
    names = ", ".join(["NULL", *map(literal, partitioned)])
    columns = {"limit_seconds": "nullif(time_limit, 0)", "gpus": "coalesce(gpus, 0)"}
    classes = {
        name: " + ".join(f"({columns.get(name, name)} > {most})::INTEGER" for most in bounds)
        for name, bounds in _CLASSES.items()
    }
    step = " ".join(f"WHEN wait_seconds < {end} THEN {n}" for n, end in enumerate(_STEPS[1:]))
    shape = ", ".join(f"{name}_class" for name in classes)
    return database.execute(f"""
        WITH counted AS (
            SELECT source, CASE WHEN source IN ({names}) THEN queue ELSE '' END AS place,
                {", ".join(f"{sql} AS {name}_class" for name, sql in classes.items())},
                full_user, submitted // {_HOUR} AS hour, CASE {step} END AS step, count(*) AS jobs
            FROM attempts WHERE wait_seconds < {_STEPS[-1]} AND attempts > 0 AND cores > 0 GROUP BY ALL
        ), weighed AS (
            SELECT *, jobs / sum(jobs) OVER (PARTITION BY source, place, {shape}, full_user, hour) AS weight
            FROM counted
        )
        SELECT source, place, [{shape}], step, sum(jobs)::BIGINT, sum(weight) FROM weighed
        GROUP BY ALL ORDER BY ALL
    """).fetchall()


def usual_waits(counts: Counts, where: str, *, queued: bool) -> list[UsualWait]:
    """Return a range for each shape that has enough jobs, the closest likeness first. The counts are of one place."""
    return [wait for names in _SHAPES for wait in _ranges(counts, names, where, queued)]


def _ranges(counts: Counts, names: Sequence[str], where: str, queued: bool) -> Iterator[UsualWait]:
    sums: defaultdict[tuple[int, ...], Floats] = defaultdict(lambda: np.zeros((len(_STEPS), 2)))
    places = [list(_CLASSES).index(name) for name in names]
    for _, _, classes, step, jobs, submissions in counts:
        key = tuple(known for place in places if (known := classes[place]) is not None)
        if len(key) == len(names) and (step or not queued):
            sums[key][step] += jobs, submissions
    for key, by_step in sums.items():
        below = by_step[:, 1].cumsum().round(6)
        if below[-1] >= _FEWEST_SUBMISSIONS:
            first = np.searchsorted(below, round(below[-1] * _TAIL, 6), "left")
            last = np.searchsorted(below, round(below[-1] * (1 - _TAIL), 6), "right")
            shape = {name: _bounds(name, number) for name, number in zip(names, key, strict=True)}
            yield _worded(_STEPS[first], _STEPS[last + 1], int(by_step[:, 0].sum()), shape, where, queued)


def _bounds(name: str, number: int) -> Bounds:
    ends = (None, *_CLASSES[name], None)
    return ends[number], ends[number + 1]


def _worded(low: int, high: int, jobs: int, shape: dict[str, Bounds], where: str, queued: bool) -> UsualWait:
    span = f"{format_duration(low)} to {format_duration(high)}" if low else f"under {format_duration(high)}"
    traits = [trait for name, bounds in shape.items() if (trait := _trait(name, *bounds))]
    having = " with " + " and ".join(filter(None, (", ".join(traits[:-1]), traits[-1]))) if traits else ""
    which = " that did not start at once" if queued else ""
    text = f"In the last week, most of the {format_count(jobs, 'job')} in {where}{having}{which} waited {span}."
    return UsualWait(low=low, high=high, jobs=jobs, shape=shape, queued=queued, range=span, text=text)


def _trait(name: str, above: float | None, most: float | None) -> str:
    """Word one class, such as "5 to 16 cores". Having no GPU goes without saying."""
    if name == "gpus":
        return "" if above is None else "1 GPU" if most else "several GPUs"
    if name == "cores":
        if above is None or most is None:
            return "1 core" if above is None else f"over {format_count(above, 'core')}"
        return f"{format_number(above + 1)} to {format_count(most, 'core')}"
    write, phrase = (format_size, "{} of memory") if name == "memory" else (format_duration, "a limit of {}")
    if above is None:
        return phrase.format(f"up to {write(most or 0)}")
    return phrase.format(f"over {write(above)}" if most is None else f"{write(above)} to {write(most)}")
