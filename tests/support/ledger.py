"""Ended jobs for tests: making them, storing them and reading them back."""

from mosaic._ledger import Ledger, SourceLedger, merge
from mosaic.collector import Attempt

DAY = 86400
NOON = 1794312000  # 2026-11-10 12:00 UTC


def attempt(job, ended, wall=60, cores=1, /, **fields):
    usual = {"user": "ada", "outcome": "completed", "started": ended - wall, "nodes": ("n1",)}
    return Attempt(id=job, ended=ended, wall_seconds=wall, cores=cores, core_seconds=wall * cores, **usual | fields)


def fill(config, attempts, source="pool"):
    ledger = SourceLedger(config.state, source)
    with ledger.changing():
        return merge.add(ledger, attempts)


def rows(config, columns="*", table="jobs", **period):
    """The ledger's jobs or attempts as dicts, oldest first."""
    with Ledger(config).reading(**period) as database:
        found = database.execute(f"SELECT {columns} FROM {table} ORDER BY ended, id")
        return [dict(zip((column[0] for column in found.description), row, strict=True)) for row in found.fetchall()]
