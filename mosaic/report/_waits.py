"""How long jobs have lately waited in each partition, from the last week of the ledger."""

import logging
from collections import defaultdict
from contextlib import suppress
from functools import cache

from msgspec import Struct

from mosaic._ledger import Ledger
from mosaic._ledger.folder import DAY
from mosaic._ledger.waits import Counts, UsualWait, count_waits, usual_waits
from mosaic.analysis.cluster import Cluster
from mosaic.errors import StoreError
from mosaic.findings._past import week_end, week_stamp
from mosaic.findings._verdict import WEEK
from mosaic.model import Job
from mosaic.store._records import read_record, write_record

_log = logging.getLogger(__name__)

_KEPT = "waits.json"


class _Kept(Struct):
    stamp: str
    counts: Counts
    format: int = 1


class Waits:
    """The usual waits. Each answer is None where too few like jobs have ended.

    A source whose queues are not partitions, but submit hosts or namespaces, has one set of answers for all of it.
    """

    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._partitioned = cluster, _partitioned(cluster)
        self._counts: defaultdict[tuple[str, str], Counts] = defaultdict(list)
        for row in _counts(cluster):
            self._counts[row[:2]].append(row)
        self._table = cache(self._find_table)
        self._like = cache(self._find_like)

    def of_partition(self, source: str, partition: str) -> UsualWait | None:
        """Return the wait of all its jobs together."""
        return next((wait for wait in self._table(*self._place(source, partition), False) if not wait.shape), None)

    def by_shape(self, source: str, partition: str) -> list[UsualWait]:
        """Return all that `of_shape` chooses from. It takes the first that covers a job."""
        return [wait for wait in self._table(*self._place(source, partition), False) if wait.shape]

    def of_shape(
        self, source: str, partition: str, cores: float, memory: float | None, gpus: float, limit: float | None
    ) -> UsualWait | None:
        """Return the wait of a job that has yet to be submitted."""
        return self._like(*self._place(source, partition), False, cores, memory, gpus, limit)

    def of_job(self, source: int, job: Job) -> UsualWait | None:
        """Return the wait of the jobs that were like a waiting one, and like it did not start at once.

        Of several partitions, the quickest counts.
        """
        if job.state != "pending" or not job.node_count:
            return None
        amounts = job.cores, job.memory, job.gpus, job.limit or None
        places = (self._place(self._cluster.sources[source].name, name) for name in job.queue.split(","))
        found = (self._like(*place, True, *amounts) for place in places)
        return min(filter(None, found), key=lambda wait: (wait.high, wait.low), default=None)

    def _place(self, source: str, partition: str) -> tuple[str, str]:
        return source, partition if source in self._partitioned else ""

    def _find_table(self, source: str, partition: str, queued: bool) -> list[UsualWait]:
        return usual_waits(self._counts[source, partition], partition or source, queued=queued)

    def _find_like(self, source: str, partition: str, queued: bool, *amounts: float | None) -> UsualWait | None:
        named = dict(zip(("cores", "memory", "gpus", "limit_seconds"), amounts, strict=True))
        return next((wait for wait in self._table(source, partition, queued) if wait.covers(named)), None)


def keep_waits(cluster: Cluster) -> None:
    """Store a large week's waits for the rest of the hour. If that fails, `Waits` reads the ledger itself."""
    with suppress(StoreError):
        if (stamp := _stamp(cluster)) and _kept(cluster, stamp) is None:
            write_record(cluster.config.state / _KEPT, _Kept(stamp, _read(cluster)))


def _counts(cluster: Cluster) -> Counts:
    try:
        kept = _kept(cluster, _stamp(cluster))
        return _read(cluster) if kept is None else kept
    except StoreError as error:  # the findings put it among the problems
        _log.debug("%s", error)
        return []


def _read(cluster: Cluster) -> Counts:
    ledger, now = Ledger(cluster.config), week_end(cluster)
    if not cluster.config.ledger.enabled or not ledger.files(now - WEEK, now + DAY):
        return []
    with ledger.reading(now - WEEK, now + DAY) as database:
        return count_waits(database, _partitioned(cluster))


def _partitioned(cluster: Cluster) -> list[str]:
    return [source.name for source in cluster.sources if any(queue.partition for queue in source.snapshot.queues)]


def _stamp(cluster: Cluster) -> str | None:
    return (stamp := week_stamp(cluster)) and " ".join((stamp, *_partitioned(cluster)))


def _kept(cluster: Cluster, stamp: str | None) -> Counts | None:
    with suppress(StoreError):
        if stamp and (kept := read_record(cluster.config.state / _KEPT, _Kept)) and kept.stamp == stamp:
            return kept.counts
    return None
