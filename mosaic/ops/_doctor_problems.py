"""The part of `mosaic doctor` that reads the list of problems, and tries the alerts."""

import os
import stat
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Literal, NamedTuple

from mosaic._alerts import send_tests, unusable_addresses
from mosaic.analysis.cluster import Cluster
from mosaic.config import Config
from mosaic.errors import ConfigError
from mosaic.pipeline.readings import readings_of
from mosaic.report import Report
from mosaic.store import Entry, Store
from mosaic.units import format_count

_MOST = 30


class Result(NamedTuple):
    level: Literal["ok", "warning", "CRITICAL", "FAILED"]
    """Only FAILED says that mosaic cannot do its work. CRITICAL is about the cluster."""
    subject: str
    text: str


def listed_problems(config: Config, fresh: Mapping[str, Entry], now: float) -> Iterator[Result]:
    """Yield what is wrong, going by what the sources have just said where they have, and else by what is stored."""
    with closing(Store(config, read_only=True)) as store:
        entries = {source.name: fresh.get(source.name) or store.latest(source, now) for source in config.sources}
        try:
            report = Report(Cluster(readings_of(config, entries, now, store), config, now))
        except ConfigError:  # the list of nodes, which doctor has just found fault with
            return
    # How each source fares has lines of its own.
    problems = [problem for problem in report.problems if not problem.kind.startswith("source_")]
    for each in problems[:_MOST]:
        subject, remedy = each.source or each.kind, "" if each.remedy == "Run `mosaic doctor`." else f". {each.remedy}"
        if each.acknowledged:
            yield Result("ok", subject, f"{each.text}; acknowledged: {each.note}")
        elif each.kind in ("alerts", "digest"):
            yield Result("FAILED", subject, each.text + remedy)
        else:
            yield Result("CRITICAL" if each.severity == "critical" else "warning", subject, each.text + remedy)
    if problems[_MOST:]:
        yield Result("warning", "problems", f"{format_count(len(problems) - _MOST, 'more problem')}: see `mosaic show`")


def alert_addresses(config: Config) -> Iterator[Result]:
    """Yield whether Apprise can use the addresses. Nothing is sent."""
    if unusable := list(unusable_addresses(config)):
        yield from (Result("FAILED", "alerts", f"{label}: {cause}") for label, cause in unusable)
    elif count := len(config.alerts.urls):
        addresses = "its address" if count == 1 else f"all {count} addresses"
        yield Result("ok", "alerts", f"Apprise understands {addresses}; --test-alerts sends a message")


def open_secrets(config: Config, file: Path) -> Iterator[Result]:
    """Warn of a config that shows the addresses of alerts to every user."""
    if config.alerts.urls and os.access(file, os.F_OK) and file.stat().st_mode & stat.S_IROTH:
        yield Result("warning", "alerts", f"all users can read any secret in its addresses; `chmod o-r {file}`")


def tried_alerts(config: Config, now: float) -> Iterator[Result]:
    """Send a test to each address, and yield how that went."""
    if not config.alerts.urls:
        yield Result("FAILED", "alerts", "there is no address to test; set `urls` under [alerts]")
    for label, failure in send_tests(config, now):
        text = f"the test did not reach {label}: {failure}" if failure else f"{label} took the test"
        yield Result("FAILED" if failure else "ok", "alerts", text)
