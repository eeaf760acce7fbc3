"""Who was told lately, and whether it helped."""

from collections.abc import Callable

from mosaic._told.progress import Progress, find_progress
from mosaic._told.record import read_all
from mosaic.analysis._people import People
from mosaic.analysis.cluster import Cluster
from mosaic.report._ended import ledger_time


def progress(cluster: Cluster, people: Callable[[], People], keep: bool = False) -> list[Progress]:
    """Return a row for each person. Where nobody was ever told, the ledger is not read. Raises StoreError."""
    records = read_all(cluster.config).told
    return find_progress(cluster.config, people(), records, ledger_time(cluster), keep) if records else []
