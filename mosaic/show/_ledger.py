"""Ended jobs and usage reports, laid out for a person."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from types import SimpleNamespace
from typing import Any

from rich.console import RenderableType
from rich.table import Table

from mosaic._ledger.usage import UsageReport
from mosaic.hosts import fold, short_id
from mosaic.report._ended import stored_caveats
from mosaic.report._usage_table import explanations, period_of, period_title, table
from mosaic.show._job import bounded
from mosaic.show.layout import duration, grid, heading, percent, print_pieces, size, text
from mosaic.units import format_number

_FIRST_OUTCOME = 10
"""The column at which a report is cut into two tables, so that each fits a terminal."""
_FIGURES = ("Cores", "Ran", "CPU", "Peak")


def print_usage(report: UsageReport, title: str, now: float) -> None:
    """Print a report as a table of hours and a table of jobs."""
    rows = table(report)
    halves = [row[:_FIRST_OUTCOME] for row in rows], [[row[0], *row[_FIRST_OUTCOME:]] for row in rows]
    _print(
        heading(title, f"usage by {report.by}", period_title(period_of(report), report.covered)),
        *(piece for half in halves for piece in ("", _usage_table(half))),
        "",
        *(text(line, "yellow") for line in report.notes),
        text(" ".join(explanations(report, now)), "dim"),
    )


def print_jobs(jobs: Iterable[Mapping[str, Any]]) -> None:
    """Print a line for each row of `mosaic jobs`."""
    _print(grid(("Job", "Name", "User", "Ended", "Outcome", *_FIGURES, "Nodes"), map(_line, jobs), _FIGURES))


def _usage_table(rows: Sequence[Sequence[str]]) -> Table:
    result = Table(box=None, pad_edge=False, header_style="dim")
    for place, name in enumerate(rows[0]):
        stacked = "\n".join(name.replace("-", "- ").rsplit(" ", 1))
        result.add_column(stacked, justify="right" if place else "left", overflow="fold")
    for row in rows[1:]:
        result.add_row(*map(text, row), style="bold" if row is rows[-1] else "")
    return result


def _line(job: Mapping[str, Any]) -> list[str]:
    name, proven = job["alias"] or short_id(job["id"]), SimpleNamespace(caveats=stored_caveats(job["caveats"]))
    return [
        name + (f" ({format_number(job['count'])} jobs)" if job["count"] > 1 else ""),
        job["name"][:30],
        job["user"],
        f"{datetime.fromisoformat(job['ended']).astimezone():%Y-%m-%d %H:%M}",
        ", ".join(_outcome(job)),
        format_number(job["cores"]) if job["started"] else "",
        duration(job["wall_seconds"]) if job["started"] else "never",
        bounded(proven, "cpu", percent(job["efficiency"])),
        bounded(proven, "memory", size(job["memory_peak"])),
        fold(job["nodes"])[:60],
    ]


def _outcome(job: Mapping[str, Any]) -> Iterator[str]:
    yield job["outcome"].replace("_", " ")
    if job["outcome"] == "failed" and (job["signal"] or job["exit_code"]):
        yield f"signal {job['signal']}" if job["signal"] else f"exit {job['exit_code']}"
    if job["attempts"] > 1:
        yield f"{job['attempts']} attempts"


def _print(*pieces: RenderableType) -> None:
    print_pieces(pieces)
