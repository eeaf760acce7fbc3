"""What is remembered from run to run."""

from mosaic.history.changes import Change
from mosaic.history.memory import History, Memory, Period, Trend, recall, record, remember

__all__ = ["Change", "History", "Memory", "Period", "Trend", "recall", "record", "remember"]
