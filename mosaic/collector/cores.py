"""The rules about cores that hold for every scheduler."""

import math
from collections.abc import Iterable
from itertools import pairwise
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
    waiting = sorted(holds, key=lambda hold: hold.first, reverse=True)
    edges = {round(min(edge, cores), 3) for hold in waiting for edge in (hold.first, hold.first + hold.cores)}
    runs: list[Run] = []
    here: list[Hold] = []
    for start, end in pairwise(sorted({0, round(cores, 3), *(edge for edge in edges if edge > 0)})):
        while waiting and round(waiting[-1].first, 3) <= start:
            here.append(waiting.pop())
        here = [hold for hold in here if round(hold.first + hold.cores, 3) > start]
        here.sort(key=lambda hold: (_RANK[hold.state], hold.job == NO_JOB, hold.job))
        top = here[0] if here else Hold(start, 0, rest)
        state = min(top.state, rest, key=_RANK.__getitem__)
        sharers = tuple(dict.fromkeys(hold.job for hold in here[1:] if hold.job not in (NO_JOB, top.job)))
        width, last = end - start, runs[-1] if runs else None
        if last and (last.state, last.job, last.sharers, last.measured) == (state, top.job, sharers, top.measured):
            width += runs.pop().cores
        runs.append(Run(state, round(width, 3), top.job, sharers, top.measured))
    return tuple(runs)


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
