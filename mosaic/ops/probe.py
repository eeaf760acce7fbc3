"""`mosaic check`: the state of the wall, as a Nagios plug-in reports it."""

import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

from mosaic.config import Config
from mosaic.errors import MosaicError
from mosaic.units import format_count, format_duration, format_number, format_percent, printable

OK, WARNING, CRITICAL, UNKNOWN = range(4)
_WORDS = ("OK", "WARNING", "CRITICAL", "UNKNOWN")


class Verdict(NamedTuple):
    status: int
    text: str
    figures: str = ""

    def __str__(self) -> str:
        text = printable(self.text.replace("\n", "; ")).replace("|", "/")[:1000]
        return f"MOSAIC {_WORDS[self.status]} - {text}" + (f" | {self.figures}" if self.figures else "")


class _Source(Struct):
    name: str
    time: datetime | None
    ok: bool
    error: str | None = None


class _Summary(Struct):
    """The part of `api/summary.json` that is judged."""

    cores: dict[str, float]
    efficiency: float | None
    sources: list[_Source]


def probe(config: Config, now: float, warning: float, critical: float) -> Verdict:
    """`warning` and `critical` are percentages of the cores that may be down."""
    summary = _from_state(config, now) if _can_read_state(config.state) else _from_site(config)
    total, down = summary.cores["total"], summary.cores["down"]
    percent = 100 * down / total if total else 0
    faults = [*_source_faults(config, summary, now), *_site_faults(config, now)]
    if percent > min(warning, critical):
        text = f"{format_number(down)} of {format_count(total, 'core')} down"
        faults.append(Verdict(CRITICAL if percent > critical else WARNING, text))
    figures = f"cores={total:.10g} down={percent:.2f}%;{warning:g};{critical:g};0;100"
    if summary.efficiency is not None:
        figures += f" efficiency={100 * summary.efficiency:.1f}%"
    if ages := [now - source.time.timestamp() for source in summary.sources if source.time]:
        figures += f" age={max(ages):.0f}s"
    faults.sort(key=lambda fault: -fault.status)
    well = f"{format_count(total, 'core')}, {format_number(down)} down, efficiency {format_percent(summary.efficiency)}"
    return Verdict(faults[0].status if faults else OK, "; ".join(fault.text for fault in faults) or well, figures)


def _can_read_state(state: Path) -> bool:
    try:
        (state / "sources").stat()
    except OSError as error:
        return not isinstance(error, PermissionError)
    return True


def _from_state(config: Config, now: float) -> _Summary:
    from mosaic.analysis.cluster import Cluster
    from mosaic.analysis.totals import summary
    from mosaic.pipeline.readings import current_readings

    return msgspec.convert(summary(Cluster(current_readings(config, now), config, now)), _Summary, from_attributes=True)


def _from_site(config: Config) -> _Summary:
    """A monitoring agent has a user of its own, to which only the site is open."""
    admin = _summary_path(config, "admin")
    path = admin if os.access(admin, os.R_OK, effective_ids=True) else _summary_path(config, "public")
    try:
        return msgspec.json.decode(path.read_bytes(), type=_Summary)
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise MosaicError(f"{config.state} is closed to this user, and {path} cannot be read: {cause}") from None


def _summary_path(config: Config, folder: str) -> Path:
    return config.out / folder / "api" / "summary.json"


def _source_faults(config: Config, summary: _Summary, now: float) -> Iterator[Verdict]:
    intervals = {source.name: config.interval_of(source) for source in config.sources}
    for source in summary.sources:
        reason = f": {source.error}" if source.error else ""
        if source.time is None:
            yield Verdict(CRITICAL, f"{source.name} has no data{reason}")
        elif (age := now - source.time.timestamp()) > config.stale_age(intervals.get(source.name, 0)):
            yield Verdict(CRITICAL, f"{source.name} is stale, {format_duration(age)} old{reason}")
        elif not source.ok:
            yield Verdict(WARNING, f"{source.name} failed{reason}")


def _site_faults(config: Config, now: float) -> Iterator[Verdict]:
    """A host that only collects has no site."""
    try:
        age = now - _summary_path(config, "public").stat().st_mtime
    except OSError:
        return
    if age > config.stale_age(config.interval):
        yield Verdict(CRITICAL, f"the site was last written {format_duration(age)} ago")
