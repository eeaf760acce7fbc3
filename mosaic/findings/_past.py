"""The findings that only ended jobs give, from the last week of the ledger."""

import hashlib
import logging
from contextlib import suppress
from typing import NamedTuple

from msgspec import Struct

from mosaic import __version__
from mosaic._ledger import Ledger
from mosaic._ledger.folder import DAY, version
from mosaic.analysis.cluster import Cluster
from mosaic.errors import StoreError
from mosaic.findings._failing import failing_nodes, find_streaks
from mosaic.findings._habits import habits, long_job_habits
from mosaic.findings._likes import Site
from mosaic.findings._verdict import WEEK, Verdict
from mosaic.store._records import read_record, write_record

_log = logging.getLogger(__name__)

_KEPT = "habits.json"
_LARGE_WEEK = 1 << 20
"""From so many bytes in the ledger, about 40,000 jobs, a week's habits are worked out only once an hour."""


class Past(NamedTuple):
    verdicts: list[Verdict]
    """Costliest first."""
    error: str | None = None
    """Why the ledger could not be read."""


class _Kept(Struct):
    stamp: str
    habits: list[Verdict]
    format: int = 1


def judge_past(cluster: Cluster, user: str | None = None) -> Past:
    """Judge the week before the newest snapshot, so that saved output gives the same findings on any day."""
    config, site, now = cluster.config, Site(cluster), week_end(cluster)
    ledger, week = Ledger(config), (now - WEEK, now + DAY)
    try:
        if not config.ledger.enabled or not ledger.files(*week):
            return Past([])
        with ledger.reading(*week) as database:
            find_streaks(database, site)
            kept = _kept(cluster, week_stamp(cluster))
            found = [
                each for each in (habits(database, site, user) if kept is None else kept) if user in (None, each.user)
            ]
            if user is None and "failing_node" not in site.settings.off:
                found += failing_nodes(database, site, now)
    except StoreError as error:
        _log.warning("%s", error)
        return Past([], str(error))
    return Past(sorted(found, key=lambda each: (-each.cost, -each.jobs, each.source, each.user or "", each.text[:2])))


def judge_long_jobs(cluster: Cluster) -> list[Verdict]:
    """Judge the same week's longer jobs, whose findings ended with them, for their owners. Raises StoreError."""
    ledger, site, now = Ledger(cluster.config), Site(cluster), week_end(cluster)
    if not cluster.config.ledger.enabled or not ledger.files(now - WEEK, now + DAY):
        return []
    with ledger.reading(now - WEEK, now + DAY) as database:
        find_streaks(database, site)
        return list(long_job_habits(database, site))


def keep_habits(cluster: Cluster) -> None:
    """Store a large week's habits for the rest of the hour. If that fails, `judge_past` works them out itself."""
    with suppress(StoreError):
        if (stamp := week_stamp(cluster)) and _kept(cluster, stamp) is None:
            site, now = Site(cluster), week_end(cluster)
            with Ledger(cluster.config).reading(now - WEEK, now + DAY) as database:
                find_streaks(database, site)
                write_record(cluster.config.state / _KEPT, _Kept(stamp, list(habits(database, site, None))))


def week_end(cluster: Cluster) -> float:
    """Return the time of the newest snapshot."""
    return max((source.snapshot.time for source in cluster.sources if source.snapshot.time), default=cluster.now)


def week_stamp(cluster: Cluster) -> str | None:
    """Return a text that changes with the hour, the settings and an import; None if the week is small."""
    config, now = cluster.config, week_end(cluster)
    ledger = Ledger(config)
    with suppress(OSError):
        if config.ledger.enabled and sum(file.stat().st_size for file in ledger.files(now - WEEK)) >= _LARGE_WEEK:
            settled = list(map(version, ledger.files(now - WEEK, now - 2 * DAY)))
            facts = __version__, Verdict._fields, config.findings, config.strip_domains, now // 3600, settled
            return hashlib.sha256(repr(facts).encode()).hexdigest()
    return None


def _kept(cluster: Cluster, stamp: str | None) -> list[Verdict] | None:
    with suppress(StoreError):
        if stamp and (kept := read_record(cluster.config.state / _KEPT, _Kept)) and kept.stamp == stamp:
            return kept.habits
    return None
