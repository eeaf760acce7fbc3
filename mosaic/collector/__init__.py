"""All that a collector needs besides the model: the interface, and the tools that collectors share."""

from mosaic.collector._advice import Advice, Need
from mosaic.collector._catalog import Catalog
from mosaic.collector.cores import Hold, plausible, tile, withheld_state
from mosaic.collector.documents import Document, json_body
from mosaic.collector.interface import Collector, Rename, Source
from mosaic.collector.process import Deadline, Output, run, run_each

__all__ = [
    "Advice",
    "Catalog",
    "Collector",
    "Deadline",
    "Document",
    "Hold",
    "Need",
    "Output",
    "Rename",
    "Source",
    "json_body",
    "plausible",
    "run",
    "run_each",
    "tile",
    "withheld_state",
]
