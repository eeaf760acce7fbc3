"""All that a collector needs besides the model: the interface, and the tools that collectors share."""

from mosaic.collector.cores import Hold, plausible, tile, withheld_state
from mosaic.collector.documents import Document, json_body
from mosaic.collector.interface import Collector, Rename, Source
from mosaic.collector.process import Deadline, Output, run, run_each

__all__ = [
    "Collector",
    "Deadline",
    "Document",
    "Hold",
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
