"""The rules about cores that hold for every scheduler."""

import math
from collections.abc import Iterable
from itertools import pairwise
from operator import itemgetter
from typing import NamedTuple

from mosaic.model import NO_JOB, STATES, Run, State

_RANK = {state: rank for rank, state in enumerate(STATES)}


class Hold(NamedTuple):
    """A claim on `cores` cores of a node, from core number `first` on."""

    first: float
    cores: float
    state: State
    job: int = NO_JOB
    measured: bool = True


def tile(cores: float, holds: Iterable[Hold], rest: State = "idle") -> tuple[Run, ...]:
    """Cover a node with runs. Holds may overlap or overshoot; `rest` applies to every core as well.

    Where several states apply, the first in `STATES` wins. Jobs that hold the same cores become sharers.
    """
    size = round(cores, 3)
    waiting = [(round(hold.first, 3), round(hold.first + hold.cores, 3), hold) for hold in holds]
    waiting.sort(key=itemgetter(0), reverse=True)
    edges = {edge for first, end, _ in waiting for edge in (first, end) if 0 < edge < size}
    runs: list[Run] = []
    here: list[tuple[float, float, Hold]] = []
    for start, end in pairwise(sorted({0, size, *edges})):
        while waiting and waiting[-1][0] <= start:
            here.append(waiting.pop())
        here = [each for each in here if each[1] > start]
        top, sharers = (here[0][2], ()) if len(here) == 1 else _foremost([each[2] for each in here], rest)
        state = top.state if _RANK[top.state] < _RANK[rest] else rest
        width, last = end - start, runs[-1] if runs else None
        if last and last.job == top.job and (last.state, last.sharers, last.measured) == (state, sharers, top.measured):
            width += runs.pop().cores
        runs.append(Run(state, round(width, 3), top.job, sharers, top.measured))
    return tuple(runs)


def _foremost(holds: list[Hold], rest: State) -> tuple[Hold, tuple[int, ...]]:
    """Return the hold that is shown among those on the same cores, and the other jobs."""
    holds.sort(key=lambda hold: (_RANK[hold.state], hold.job == NO_JOB, hold.job))
    top, *others = holds or [Hold(0, 0, rest)]
    return top, tuple(dict.fromkeys(hold.job for hold in others if hold.job not in (NO_JOB, top.job)))


def plausible(efficiency: float | None, cores: float, node_cores: float) -> float | None:
    """The efficiency, or None if nodes of `node_cores` cores in all could not have delivered it.

    A tenth is allowed on top, as schedulers cut their counters to whole seconds and read them at other moments.
    """
    if efficiency is None or not math.isfinite(efficiency) or efficiency < 0:
        return None
    return efficiency if efficiency * cores <= 1.1 * max(node_cores, cores) else None


def withheld_state(reason: str) -> State:
    """The state of cores that were taken out for this reason."""
    if "ERROR" in reason:
        return "down"
    return "maintenance" if "maintenance" in reason.lower() else "offline"
