"""The people who have jobs now, or have had some lately."""

from mosaic._ledger import Ledger
from mosaic._ledger.database import connected, scan
from mosaic.analysis._people import People, is_wildcard
from mosaic.analysis.cluster import Cluster
from mosaic.report._ended import WEEK, ledger_time

_NAMESAKE_WEEKS = 10
"""Longer than any page looks back, so that a page's name never stands for two people."""


def find_people(cluster: Cluster) -> People:
    """Only a wildcard can make namesakes, so only then is the ledger read. Raises StoreError."""
    config, names = cluster.config, list(cluster.job.full_user.names)
    wanted = config.ledger.enabled and any(map(is_wildcard, config.strip_domains))
    if wanted and (files := Ledger(config).files(ledger_time(cluster) - _NAMESAKE_WEEKS * WEEK)):
        with connected("read the users of the ledger") as database:
            names += [name for (name,) in database.execute(f'SELECT DISTINCT "user" FROM {scan(files)}').fetchall()]
    return People(config.strip_domains, names)
