"""Each schedd's queue: its counts and its head."""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec import structs

from mosaic.hosts import full_names
from mosaic.model import Queue
from mosaic.units import format_count

from ._ads import HELD, JobAd, Schedd
from ._log import QueueLog

_Turn = tuple[int, int, int, str]
_NUMBERS = re.compile(r"#(\d{1,18})\.(\d{1,18})")


def queue_names(heard: set[str], schedds: Sequence[Schedd], logs: Sequence[QueueLog]) -> dict[str, str]:
    """Map each spelling of a schedd to the name of its queue."""
    return full_names({*heard, *(ad.name for ad in schedds), *(log.name for log in logs)})


def queues(
    waiting: Iterable[JobAd], heard: set[str], schedds: Sequence[Schedd], logs: Sequence[QueueLog], head: int
) -> tuple[list[Queue], list[str]]:
    """Return the queues, and the ids of each one's first pending and held jobs. `heard` are the schedds with jobs."""
    names = queue_names(heard, schedds, logs)
    lines: defaultdict[tuple[bool, str], list[_Turn]] = defaultdict(list)
    for ad in waiting:  # the ads are not kept, as few are at the head of a queue
        lines[ad.job_status == HELD, names[ad.global_job_id.partition("#")[0]]].append(_turn(ad))
    schedds = sorted(schedds, key=repr)
    # From the least to the most exact.
    found = [Queue(names[ad.name], ad.total_idle_jobs, ad.total_held_jobs) for ad in schedds]
    found += [Queue(names[name], len(lines[False, names[name]]), len(lines[True, names[name]])) for name in heard]
    found += [_logged(names[log.name], log) for log in logs]
    by_name = {queue.name: queue for queue in found}
    to_come = {names[ad.name]: ad.jobs_unmaterialized for ad in schedds}
    to_come |= {names[log.name]: log.unmaterialized for log in logs}
    # A saved queue may be far longer than its head, and need not be sorted whole.
    first = [turn[-1] for line in sorted(lines) for turn in heapq.nsmallest(head, lines[line])]
    return [_with_factories(by_name[name], to_come.get(name, 0)) for name in sorted(by_name)], first


def _logged(name: str, log: QueueLog) -> Queue:
    if log.failure:
        return Queue(name, None, None, open=None, note=f"its schedd {log.fault}")
    return Queue(name, log.idle, log.held)


def _with_factories(queue: Queue, to_come: int) -> Queue:
    if not to_come or queue.pending is None:
        return queue
    note = f"its factories have yet to materialise {format_count(to_come, 'pending job')}"
    return structs.replace(queue, pending=queue.pending + to_come, note=note)


def _turn(ad: JobAd) -> _Turn:
    """Return a key for the order in which a schedd offers a user's jobs. It ends with the job's id."""
    numbers = _NUMBERS.search(ad.global_job_id)
    return -ad.job_prio, int(numbers[1]) if numbers else 0, int(numbers[2]) if numbers else 0, ad.global_job_id
