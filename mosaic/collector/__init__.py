"""The interface of a collector, and the kit that collectors share. See docs/adding-a-scheduler.md."""

from mosaic.collector._advice import Advice, Need
from mosaic.collector._catalog import Catalog
from mosaic.collector._ended import OUTCOMES, Attempt, EndedJobs, Gap
from mosaic.collector._fetch_log import FetchLog
from mosaic.collector._rules import check_counts, check_sizes, later, queue_heads
from mosaic.collector.cores import Hold, plausible, tile, withheld_state
from mosaic.collector.documents import Document, json_body, json_values
from mosaic.collector.interface import Collector, Rename, Source
from mosaic.collector.process import Deadline, Output, run, run_each

__all__ = [
    "OUTCOMES",
    "Advice",
    "Attempt",
    "Catalog",
    "Collector",
    "Deadline",
    "Document",
    "EndedJobs",
    "FetchLog",
    "Gap",
    "Hold",
    "Need",
    "Output",
    "Rename",
    "Source",
    "check_counts",
    "check_sizes",
    "json_body",
    "json_values",
    "later",
    "plausible",
    "queue_heads",
    "run",
    "run_each",
    "tile",
    "withheld_state",
]
