"""A usage report, laid out for a person."""

from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size
from rich.segment import Segment, Segments
from rich.style import Style

from mosaic._ledger.usage import UsageReport
from mosaic._ledger.usage_table import explanations, period_of, period_title, table
from mosaic.show.layout import heading, print_pieces, text
from mosaic.units import printable

_FIRST_OUTCOME = 10
"""The column at which a report is cut into two tables, so that each fits a terminal."""


def print_usage(report: UsageReport, title: str, now: float) -> None:
    """Print a report as a table of hours and a table of jobs."""
    rows = table(report)
    halves = [row[:_FIRST_OUTCOME] for row in rows], [[row[0], *row[_FIRST_OUTCOME:]] for row in rows]
    pieces = (
        heading(title, f"usage by {report.by}", period_title(period_of(report), report.covered)),
        *(piece for half in halves for piece in ("", _usage_table(half))),
        "",
        *(text(line, "yellow") for line in report.notes),
        text(" ".join(explanations(report, now)), "dim"),
    )
    print_pieces(pieces)


def _usage_table(rows: Sequence[Sequence[str]]) -> Segments:
    """Pad the cells here, as a rich Table takes a second for a thousand rows."""
    stacked = [name.replace("-", "- ").rpartition(" ") for name in rows[0]]
    lines = [[top for top, _, _ in stacked], [last for _, _, last in stacked]]
    lines += ([printable(name), *figures] for name, *figures in rows[1:])
    first, *widths = (max(map(cell_len, column)) for column in zip(*lines, strict=True))
    styles = [Style(dim=True)] * 2 + [Style()] * (len(lines) - 3) + [Style(bold=True)]
    padded = ("  ".join((set_cell_size(name, first), *map(str.rjust, figures, widths))) for name, *figures in lines)
    return Segments(map(Segment, padded, styles), new_lines=True)
