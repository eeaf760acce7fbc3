"""`mosaic check`: the list of problems, as a Nagios plug-in reports it."""

import os
from collections.abc import Sequence
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec
from msgspec import Struct

from mosaic._problems import NODE_KINDS, Problem
from mosaic._problems.problem import cut
from mosaic.analysis.cluster import Cluster
from mosaic.config import Config
from mosaic.errors import MosaicError
from mosaic.pipeline.readings import current_readings, troubles_of
from mosaic.report import Report
from mosaic.store import Store
from mosaic.units import format_count, format_duration, format_number, format_percent, printable

T = TypeVar("T")

OK, WARNING, CRITICAL, UNKNOWN = range(4)
_WORDS = ("OK", "WARNING", "CRITICAL", "UNKNOWN")
_LONGEST_TEXT = 880
"""NRPE passes on 1,023 bytes, which must hold the status and the figures too."""


class Verdict(NamedTuple):
    status: int
    text: str
    figures: str = ""

    def __str__(self) -> str:
        text = printable(self.text.replace("\n", "; ")).replace("|", "/")
        text = text.encode()[:_LONGEST_TEXT].decode(errors="ignore")
        return f"MOSAIC {_WORDS[self.status]} - {text}" + (f" | {self.figures}" if self.figures else "")


class _Source(Struct):
    time: datetime | None


class _Summary(Struct):
    """The part of `api/summary.json` that is judged."""

    cores: dict[str, float]
    efficiency: float | None
    sources: list[_Source]


def probe(config: Config, now: float, warning: float, critical: float) -> Verdict:
    """Judge the problems that nobody has acknowledged.

    `warning` is the percentage of cores that may be on nodes with a problem, and `critical` of those that may be down.
    """
    summary, problems = _from_state(config, now) if _can_read_state(config.state) else _from_site(config)
    open_ones = [problem for problem in problems if not problem.acknowledged]
    total, down = summary.cores["total"], summary.cores["down"]
    broken = sum(problem.cores for problem in open_ones if problem.kind in NODE_KINDS)
    percent_down, percent_broken = (100 * cores / total if total else 0 for cores in (down, broken))
    of_nodes = CRITICAL if percent_down > critical else WARNING if percent_broken > warning else OK
    faults = _site_faults(config, now)
    if down and of_nodes:
        faults.append(Verdict(of_nodes, f"{format_number(down)} of {format_count(total, 'core')} down"))
    for problem in open_ones:
        own = CRITICAL if problem.severity == "critical" else WARNING
        faults.append(Verdict(of_nodes if problem.kind in NODE_KINDS else own, problem.text))
    faults.sort(key=lambda fault: -fault.status)
    status = faults[0].status if faults else OK
    well = f"{format_count(total, 'core')}, {format_number(down)} down, efficiency {format_percent(summary.efficiency)}"
    texts = [well] * (status == OK) + [fault.text for fault in faults] + _acknowledged(problems)
    figures = f"cores={total:.10g} down={percent_down:.2f}%;{warning:g};{critical:g};0;100"
    if summary.efficiency is not None:
        figures += f" efficiency={100 * summary.efficiency:.1f}%"
    if ages := [now - source.time.timestamp() for source in summary.sources if source.time]:
        figures += f" age={max(ages):.0f}s"
    return Verdict(status, _within_the_line(texts), figures)


def _acknowledged(problems: Sequence[Problem]) -> list[str]:
    count = sum(problem.acknowledged for problem in problems)
    return [f"{format_count(count, 'problem')} acknowledged"] * bool(count)


def _within_the_line(texts: Sequence[str]) -> str:
    """Join as many as fit, and count the rest. One long text does not crowd out the others."""
    room = _LONGEST_TEXT - len("; and 100,000 more")
    kept: list[str] = []
    for text in texts:
        text = cut(text, max(room // len(texts), 300))
        if kept and len("; ".join([*kept, text]).encode()) > room:
            return "; ".join([*kept, f"and {format_number(len(texts) - len(kept))} more"])
        kept.append(text)
    return "; ".join(kept)


def _can_read_state(state: Path) -> bool:
    try:
        (state / "sources").stat()
    except OSError as error:
        return not isinstance(error, PermissionError)
    return True


def _from_state(config: Config, now: float) -> tuple[_Summary, list[Problem]]:
    with closing(Store(config, read_only=True)) as store:
        report = Report(Cluster(current_readings(config, now, store), config, now))
    for kind, line in troubles_of(store):
        report.add_trouble(kind, line)
    return msgspec.convert(report.summary, _Summary, from_attributes=True), report.problems


def _from_site(config: Config) -> tuple[_Summary, list[Problem]]:
    """A monitoring agent has a user of its own, to which only the site is open."""
    folder = "admin" if os.access(_api_path(config, "admin", "summary"), os.R_OK, effective_ids=True) else "public"

    def read(name: str, kind: type[T]) -> T:
        path = _api_path(config, folder, name)
        try:
            return msgspec.json.decode(path.read_bytes(), type=kind)
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else error
            raise MosaicError(f"{config.state} is closed to this user, and {path} cannot be read: {cause}") from None

    return read("summary", _Summary), read("problems", list[Problem])


def _api_path(config: Config, folder: str, name: str) -> Path:
    return config.out / folder / "api" / f"{name}.json"


def _site_faults(config: Config, now: float) -> list[Verdict]:
    """No render can report that renders have stopped. A host that only collects has no site."""
    try:
        age = now - _api_path(config, "public", "summary").stat().st_mtime
    except OSError:
        return []
    stale = age > config.stale_age(config.interval)
    return [Verdict(CRITICAL, f"the site was last written {format_duration(age)} ago")] * stale
