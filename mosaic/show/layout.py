"""The pieces of terminal output. Every string passes through `text`, so none is ever markup or an escape sequence."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from rich.console import Console, Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from mosaic.units import (
    format_duration,
    format_limit,
    format_local_time,
    format_number,
    format_percent,
    format_size,
    printable,
)

Cell = str | Text

_PIPE_WIDTH = 240  # wide enough that grep finds a whole id on one line


def print_pieces(pieces: Iterable[RenderableType]) -> None:
    """Print to standard output, without the spaces that pad each line."""
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = _PIPE_WIDTH
    with console.capture() as capture:
        for piece in pieces:
            console.print(piece, crop=False)
    console.file.write("".join(f"{line.rstrip()}\n" for line in capture.get().splitlines()))


def text(value: Cell, style: str = "") -> Text:
    return value if isinstance(value, Text) else Text(printable(value), style)


def heading(name: str, *about: str) -> Text:
    return Text.assemble(text(name, "bold"), "  ", text(", ".join(filter(None, about)), "dim"))


def section(title: str, *body: RenderableType) -> RenderableType:
    return Group("", text(title, "bold"), Padding.indent(Group(*body), 2))


def pairs(*rows: tuple[str, Cell | None]) -> Table:
    """Labels and their values, without those that are empty."""
    table = Table.grid(padding=(0, 2))
    table.add_column(style="dim", overflow="fold")
    table.add_column(overflow="fold")
    for label, value in rows:
        if value:
            table.add_row(text(label), text(value))
    return table


def grid(columns: Sequence[str], rows: Iterable[Sequence[Cell]], right: Sequence[str] = ()) -> Table:
    """A table without its empty columns."""
    rows = list(rows)
    filled = [n for n in range(len(columns)) if any(any(row[n : n + 1]) for row in rows)]
    table = Table(box=None, pad_edge=False, header_style="dim")
    for n in filled:
        figure = columns[n] in right
        table.add_column(text(columns[n]), justify="right" if figure else "left", no_wrap=figure, overflow="fold")
    for row in rows:
        table.add_row(*(text(row[n]) for n in filled if n < len(row)))
    return table


def joined(*parts: str | None) -> str:
    return ", ".join(filter(None, parts))


def size(value: float | None, form: str = "{}") -> str:
    """Nothing if it is unknown; likewise below."""
    return "" if value is None else form.format(format_size(value))


def duration(value: float | None, form: str = "{}") -> str:
    return "" if value is None else form.format(format_duration(value))


def time_limit(value: float | None, form: str = "{}") -> str:
    return "" if value is None else form.format(format_limit(value))


def moment(value: float | None) -> str:
    return "" if value is None else format_local_time(value)


def since(moment: str, now: float | None) -> str:
    """Word a moment in ISO 8601, with how long before `now` that was."""
    seconds = datetime.fromisoformat(moment).timestamp()
    return format_local_time(seconds) + (
        f" ({format_duration(now - seconds)} ago)" if now and now - seconds >= 60 else ""
    )


def percent(value: float | None, form: str = "{}") -> str:
    return "" if value is None else form.format(format_percent(value))


def hours(value: float | None) -> str:
    """Format core-hours, with a decimal while they are few. What would round to nothing is still told from none."""
    if value is None:
        return "unknown"
    return "under 0.1" if 0 < value < 0.05 else format_number(value, 1 if value < 10 else 0)
