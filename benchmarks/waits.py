"""How often the usual wait holds for later jobs of simulated queues: `python -m benchmarks.waits`.

Each night the jobs that have ended go into a real ledger, and the ranges that mosaic then gives are held against the
jobs that are submitted during the next day.
"""

import heapq
import math
import tempfile
from collections import Counter, deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from random import Random

from mosaic._ledger import SourceLedger, merge
from mosaic.analysis.cluster import Cluster
from mosaic.collector import Attempt
from mosaic.config import Config
from mosaic.model import Job, Reading, Snapshot
from mosaic.report import Report

HOUR, DAY = 3600, 86400
CORES = 1024
POLICIES = ("first come", "backfill", "fair share")
LOADS: dict[str, Callable[[float], float]] = {
    "light": lambda day: 0.6,
    "busy": lambda day: 0.85,
    "rising": lambda day: 0.55 + 0.6 * day / 28,
}
"""The share of the cores that is asked for, by day. The last ends with more than the cluster can do."""
_BEGINNING = 1_790_035_200
_USERS = 60
_LOOKED_AT = 100


@dataclass
class Task:
    """A simulated job. Moments are seconds from the beginning."""

    batch: int
    user: int
    cores: int
    limit: int
    seconds: int
    submitted: int
    started: int = -1


@dataclass
class Score:
    """Of the submissions that were given a range, how many waited less than it, within it and longer."""

    shorter: float = 0
    held: float = 0
    longer: float = 0

    def share(self, part: float) -> float:
        return part / (self.shorter + self.held + self.longer)


def workload(load: str, days: int, dice: Random) -> Iterator[Task]:
    """Yield single jobs and arrays of users who each have a usual size. Most come by day."""
    kinds = ((1, 40), (1, 10), (4, 8), (8, 1), (16, 1), (32, 1), (128, 1))
    users = [(*kinds[user % len(kinds)], dice.choice((1, 4, 12, 24)) * HOUR) for user in range(_USERS)]
    work = sum(cores * (most + 1) / 2 * limit * 0.5 for cores, most, limit in users) / _USERS
    now, batch = 0.0, 0
    while now < days * DAY:
        now += dice.expovariate(LOADS[load](now / DAY) * CORES / work * (1 - 0.6 * math.cos(now / DAY * math.tau)))
        user, batch = dice.randrange(_USERS), batch + 1
        cores, most, limit = users[user]
        for _ in range(dice.randint(1, most)):
            yield Task(batch, user, cores, limit, int(limit * dice.uniform(0.05, 0.95)), int(now))


def schedule(tasks: list[Task], policy: str) -> None:
    """Give each task its start."""
    coming, free = deque(tasks), CORES
    waiting: list[Task] = []
    running: list[tuple[int, int, Task]] = []
    held = Counter[int]()
    while coming or waiting:
        now = min(coming[0].submitted if coming else 1 << 62, running[0][0] if running else 1 << 62)
        while running and running[0][0] <= now:
            done = heapq.heappop(running)[2]
            free, held[done.user] = free + done.cores, held[done.user] - done.cores
        while coming and coming[0].submitted <= now:
            waiting.append(coming.popleft())
        if policy == "fair share":
            waiting.sort(key=lambda task: (held[task.user], task.submitted))
        kept_from = math.inf
        for task in waiting[:_LOOKED_AT]:
            if task.cores <= free and now + task.limit <= kept_from:
                task.started, free = now, free - task.cores
                held[task.user] += task.cores
                heapq.heappush(running, (now + task.seconds, id(task), task))
            elif policy == "first come":
                break
            elif kept_from == math.inf:
                kept_from = _room_at(task.cores - free, [task for *_, task in running])
        waiting[:_LOOKED_AT] = [task for task in waiting[:_LOOKED_AT] if task.started < 0]


def _room_at(lacking: int, running: list[Task]) -> float:
    """Return when the time limits will have freed so many cores."""
    for task in sorted(running, key=lambda task: task.started + task.limit):
        if (lacking := lacking - task.cores) <= 0:
            break
    return task.started + task.limit


def score(policy: str, load: str, days: int, seed: int, scores: tuple[Score, Score]) -> None:
    """Add one queue's outcome to the scores: that of new jobs, and that of jobs which are seen waiting."""
    tasks = list(workload(load, days, Random(seed)))
    schedule(tasks, policy)
    sizes = Counter(task.batch for task in tasks)
    with tempfile.TemporaryDirectory() as state:
        ledger, stored = SourceLedger(Path(state), "pool"), -1
        for now in range(7 * DAY, days * DAY, DAY):
            with ledger.changing():
                ended = (pair for pair in enumerate(tasks) if stored < pair[1].started + pair[1].seconds <= now)
                merge.add(ledger, [_attempt(*pair) for pair in ended])
            stored, moment = now, _BEGINNING + now
            snapshot = Snapshot(time=moment, nodes=())
            reading = Reading(name="pool", kind="simulated", interval=300, snapshot=snapshot, collected=moment)
            waits = Report(Cluster([reading], Config(state=Path(state)), moment)).waits
            for task in (task for task in tasks if now <= task.submitted < now + DAY):
                waited = task.started - task.submitted
                new = waits.of_shape("pool", "", task.cores, None, 0, task.limit)
                seen = waits.of_job(0, Job("", "", "pending", task.cores, limit=task.limit)) if waited >= 60 else None
                for total, told in zip(scores, (new, seen), strict=True):
                    if told:
                        total.shorter += (waited < told.low) / sizes[task.batch]
                        total.held += (told.low <= waited <= told.high) / sizes[task.batch]
                        total.longer += (waited > told.high) / sizes[task.batch]


def _attempt(number: int, task: Task) -> Attempt:
    return Attempt(
        id=str(number),
        user=f"user{task.user}",
        outcome="completed",
        submitted=_BEGINNING + task.submitted,
        started=_BEGINNING + task.started,
        ended=_BEGINNING + task.started + task.seconds,
        cores=task.cores,
        time_limit=task.limit,
        wall_seconds=task.seconds,
    )


def main() -> None:
    """Print the table of docs/waiting.md."""
    print("| Load | Scheduler | Submissions | Held | Waited longer | Held, if seen waiting | Waited longer |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for load in LOADS:
        for policy in POLICIES:
            scores = Score(), Score()
            for seed in range(3):
                score(policy, load, 28, seed, scores)
            shares = " | ".join(
                f"{100 * each.share(part):.0f} %" for each in scores for part in (each.held, each.longer)
            )
            print(
                f"| {load} | {policy} | {scores[0].held / scores[0].share(scores[0].held):,.0f} | {shares} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
