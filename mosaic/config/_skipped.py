"""Saying which lines of a person's file were passed over, as one of them may be a mistyped setting."""

import logging
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from mosaic.units import format_count, printable

log = logging.getLogger(__name__)

Tell = Callable[[str], object]
_MOST_LINES = 100


def on_terminal(message: str) -> None:
    """Show a message to a person, but not to cron, which would mail it at every run."""
    log.log(logging.WARNING if sys.stderr.isatty() else logging.INFO, "%s", message)


def tell_skipped(origin: Path | str, lines: Sequence[tuple[int, str]], expected: str, tell: Tell) -> None:
    """Name each of the numbered lines. `expected` is what a line of that file should be."""
    for number, line in lines[:_MOST_LINES]:
        tell(printable(f"{origin}: line {number} was skipped, as it is not {expected}: {line.strip()[:80]!r}"))
    if len(lines) > _MOST_LINES:
        tell(printable(f"{origin}: {format_count(len(lines) - _MOST_LINES, 'more line')} skipped"))
