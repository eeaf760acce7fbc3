"""The findings that only ended jobs give, from the last week of the ledger."""

import logging
from typing import NamedTuple

from mosaic._ledger import Ledger
from mosaic._ledger.folder import DAY
from mosaic.analysis.cluster import Cluster
from mosaic.errors import StoreError
from mosaic.findings._failing import failing_nodes, find_streaks
from mosaic.findings._habits import habits
from mosaic.findings._likes import Site
from mosaic.findings._verdict import WEEK, Verdict

_log = logging.getLogger(__name__)


class Past(NamedTuple):
    verdicts: list[Verdict]
    """Costliest first."""
    error: str | None = None
    """Why the ledger could not be read."""


def judge_past(cluster: Cluster, user: str | None = None) -> Past:
    """Judge the week before the newest snapshot, so that saved output gives the same findings on any day."""
    config, site = cluster.config, Site(cluster)
    now = max((source.snapshot.time for source in cluster.sources if source.snapshot.time), default=cluster.now)
    ledger, week = Ledger(config), (now - WEEK, now + DAY)
    try:
        if not config.ledger.enabled or not ledger.files(*week):
            return Past([])
        with ledger.reading(*week) as database:
            find_streaks(database, site)
            found = list(habits(database, site, user))
            if user is None and "failing_node" not in site.settings.off:
                found += failing_nodes(database, site, now)
    except StoreError as error:
        _log.warning("%s", error)
        return Past([], str(error))
    return Past(sorted(found, key=lambda each: (-each.cost, -each.jobs, each.source, each.user or "", each.text[:2])))
