"""The ledger of ended jobs: a Parquet file for each source and day, queried with DuckDB. See docs/ledger.md."""

from mosaic._ledger.folder import SourceLedger, Status
from mosaic._ledger.gaps import shortcomings
from mosaic._ledger.queries import Ledger

__all__ = ["Ledger", "SourceLedger", "Status", "shortcomings"]
