"""A waiting job's place in its queue, and when its scheduler expects to start it."""

from collections import Counter

import numpy as np
from msgspec import Struct

from mosaic.analysis._wait_wording import clock
from mosaic.analysis.cluster import Cluster
from mosaic.analysis.waiting import Explainer
from mosaic.model import UNLISTED
from mosaic.units import format_duration, format_number

_IN_LINE = ("", "room", "turn", "nodes")


class Turn(Struct, frozen=True, gc=False):
    """Where a pending job stands. One that waits for something else, or could never start, has no turn."""

    place: int
    """From 1, in the order of `Words.order`. Each task of an array counts."""
    queue: str
    """The queue in which it has that place."""
    expected: float | None
    """The scheduler's estimate of its start."""


def turns(cluster: Cluster, explainer: Explainer) -> dict[int, Turn]:
    """Return the turn of each of `Cluster.jobs` that has one."""
    found = {}
    for source, status in enumerate(cluster.sources):
        snapshot = status.snapshot
        jobs: Counter[str] = Counter()
        records: Counter[str] = Counter()
        for row in np.flatnonzero(cluster.job.waiting[status.jobs]).tolist():
            job = snapshot.jobs[row]
            if job.state != "pending":
                continue
            queues = job.queue.split(",")
            # Only the head of each queue is listed, so a place is sure only where few records come before it.
            queue = min(queues, key=records.__getitem__)
            in_line = job.node_count and (job.needs == UNLISTED or snapshot.needs[job.needs].cause in _IN_LINE)
            in_line = in_line and explainer.whys[explainer.explain(source, job)].verdict != "too_big"
            if in_line:
                found[status.first_job + row] = Turn(jobs[queue] + 1, queue, job.expected)
            for name in queues:
                records[name] += 1
                jobs[name] += job.count if in_line else 0
    return found


def turn_lines(cluster: Cluster, source: int, turn: Turn | None, *, countdown: bool = True) -> tuple[str, ...]:
    """Word a turn. Without the countdown, the words stay the same as time passes."""
    if turn is None:
        return ()
    status = cluster.sources[source]
    words, now = status.snapshot.words, status.snapshot.time or status.collected or cluster.now
    where = f" in the {words.queue} {turn.queue}" * bool(turn.queue)
    place = f"It is number {format_number(turn.place)} in line{where}, in {words.order}."
    if turn.expected is None or turn.expected < now:
        return (place,)
    start = f"{words.scheduler} estimates that it will start {clock(turn.expected, now)}"
    basis = "That assumes that jobs run to their time limits, and that none of higher priority comes."
    return start + f", in {format_duration(turn.expected - now)}" * countdown + f". {basis}", place
