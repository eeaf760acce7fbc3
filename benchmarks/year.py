"""Fill a state folder with a simulated year of history."""

import sys
import time
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np

from mosaic.history import rankings, series
from mosaic.history.database import NAME, transaction
from mosaic.history.periods import DAY, HOUR
from mosaic.model import STATES


def fill(
    state: Path, end: float, sources: Sequence[str] = ("pool",), cores: int = 100_000, users: Sequence[str] = ()
) -> int:
    """Write the year up to `end` through the code that records real runs, and return the file's size.

    Every user is active in every slot, and the table of node changes is full, which is the worst case for size.
    """
    dice = np.random.default_rng(0)
    users = users or [f"user{n}" for n in range(2000)]
    groups = [f"group{n}" for n in range(200)]
    with transaction(state, write=True) as database:
        for start, stop in pairwise(_moments(end)):
            busy, efficiency = cores * dice.uniform(0.7, 0.95), dice.uniform(0.6, 0.9)
            by_state = [{"busy": busy, "idle": cores - busy}.get(name, 0) for name in STATES]
            jobs, idle = (busy / 4, dice.integers(cores), 10), dice.dirichlet((6, 3, 1)) * (cores - busy)
            figures = np.array([*by_state, busy, busy * efficiency, *jobs, *idle]) / len(sources)
            for source in sources:
                series.add(database, source, start, stop, figures)
            for kind, names in (("user", users), ("group", groups)):
                held = dice.dirichlet(np.ones(len(names))) * busy
                shares = np.outer(held, [1, 1, efficiency, 1 - efficiency])
                rankings.add(database, start, stop, rankings.Shares(kind, names, shares, shares[:, 3] / 2))
        database.executemany("REPLACE INTO sources VALUES (?, ?, NULL)", [(source, end) for source in sources])
        database.executemany(
            "INSERT INTO changes VALUES (?, ?, 'down', 'up', '', '')",
            [(f"node{n % 2000}", end - (10_000 - n) * 600) for n in range(10_000)],
        )
    return (state / NAME).stat().st_size


def _moments(end: float) -> Iterator[float]:
    """Long stretches fill the same slots as a run every five minutes would, in a fraction of the time."""
    yield end - 367 * DAY
    yield from (end - days * DAY for days in (*range(360, 31, -14), *range(31, 1, -1)))
    yield from (end - hours * HOUR for hours in range(26, -1, -1))


if __name__ == "__main__":
    print(f"A simulated year takes {fill(Path(sys.argv[1]), time.time()) / 1e6:.1f} MB")
