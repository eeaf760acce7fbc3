"""Whether telling users has helped, for the terminal."""

from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.text import Text

from mosaic._told.progress import Progress
from mosaic.show.layout import grid, print_pieces, section, text

_RESULTS = {
    "improved": ("improved", "green"),
    "unchanged": ("unchanged", "yellow"),
    "worse": ("worse", "red"),
    "too_few_jobs": ("not known", "dim"),
}


def print_told(rows: Sequence[Progress]) -> None:
    """Print everybody's row."""
    lines = ((row.person, _result(row), row.text, row.about) for row in rows)
    nobody = text("Nobody has been told in the last 90 days.")
    print_pieces([grid(("User", "Result", "Figures", "About"), lines) if rows else nobody])


def told_section(rows: Sequence[Progress]) -> Iterator[RenderableType]:
    """Yield the part of a user's answer, if they were told. Several people may be shown under one name."""
    for row in rows:
        title = "Did it help?" + f" ({row.person})" * (row.person != row.user)
        yield section(title, Text.assemble(_result(row), ": ", text(row.text)), text(row.about, "dim"))


def _result(row: Progress) -> Text:
    return text(*_RESULTS[row.result])
