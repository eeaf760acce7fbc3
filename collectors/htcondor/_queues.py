"""Each schedd's queue: its counts and its head."""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from mosaic.model import Queue

from ._ads import HELD, IDLE, JobAd, Schedd, Tally
from ._machines import full_names

_NUMBERS = re.compile(r"#(\d{1,18})\.(\d{1,18})")


def queues(
    waiting: Iterable[JobAd], heard: set[str], schedds: Sequence[Schedd], tallies: Sequence[Tally], head: int
) -> tuple[list[Queue], list[JobAd]]:
    """The queues, and the first `head` pending and held jobs of each. `heard` are the schedds that gave any job."""
    names = full_names({*heard, *(ad.name for ad in schedds), *(tally.name for tally in tallies)})
    lines: defaultdict[tuple[int, str], list[JobAd]] = defaultdict(list)
    for ad in waiting:
        lines[ad.job_status, names[ad.global_job_id.partition("#")[0]]].append(ad)
    # From the least to the most exact.
    found = [Queue(names[ad.name], ad.total_idle_jobs, ad.total_held_jobs) for ad in sorted(schedds, key=repr)]
    found += [Queue(names[name], len(lines[IDLE, names[name]]), len(lines[HELD, names[name]])) for name in heard]
    found += [_tallied(names[tally.name], tally) for tally in sorted(tallies, key=repr)]
    by_name = {queue.name: queue for queue in found}
    first = [ad for key in sorted(lines) for ad in heapq.nsmallest(head, lines[key], key=_turn)]
    return [by_name[name] for name in sorted(by_name)], first


def _tallied(name: str, tally: Tally) -> Queue:
    if tally.failure:
        return Queue(name, None, None, open=None, note="its schedd did not answer")
    return Queue(name, tally.idle, tally.held)


def _turn(ad: JobAd) -> tuple[int, int, int, str]:
    """The order in which a schedd offers a user's jobs."""
    numbers = _NUMBERS.search(ad.global_job_id)
    return -ad.job_prio, int(numbers[1]) if numbers else 0, int(numbers[2]) if numbers else 0, ad.global_job_id
