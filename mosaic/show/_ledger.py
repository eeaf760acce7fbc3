"""Ended jobs, laid out for a person."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from types import SimpleNamespace
from typing import Any

from mosaic.hosts import fold, short_id
from mosaic.report._ended import stored_caveats
from mosaic.show._job import bounded
from mosaic.show.layout import duration, grid, percent, print_pieces, size
from mosaic.units import format_number

_FIGURES = ("Cores", "Ran", "CPU", "Peak")


def print_jobs(jobs: Iterable[Mapping[str, Any]]) -> None:
    """Print a line for each row of `mosaic jobs`."""
    print_pieces([grid(("Job", "Name", "User", "Ended", "Outcome", *_FIGURES, "Nodes"), map(_line, jobs), _FIGURES)])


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
