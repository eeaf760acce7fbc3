"""What the verbs that read the ledger have in common."""

import os
from collections.abc import Iterator
from contextlib import closing, suppress
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

import click

from mosaic.errors import ConfigError, MosaicError

if TYPE_CHECKING:
    from mosaic.config import Config
    from mosaic.model import Snapshot


def _moment(_context: click.Context, _option: click.Parameter, value: str | None) -> float | None:
    """Read an ISO 8601 date, with or without a time and a zone, or "today" or "yesterday", as seconds since 1970."""
    if value is None:
        return None
    if (days := {"today": 0, "yesterday": 1}.get(value.strip().lower())) is not None:
        value = (datetime.now().astimezone().date() - timedelta(days)).isoformat()
    with suppress(ValueError):
        moment = datetime.fromisoformat(value.strip().upper())
        if 1970 <= moment.year < 3000:
            return max(moment.timestamp(), 1)
    raise click.BadParameter(f"{value[:40]!r} is not a date; write it like 2026-11-03, '2026-11-03 14:00' or yesterday")


since_option = click.option("--since", callback=_moment, metavar="DATE", help="From this date or time on.")
until_option = click.option("--until", callback=_moment, metavar="DATE", help="Up to, and not including, this one.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, in the units of the API.")
csv_option = click.option("--csv", "as_csv", is_flag=True, help="Print CSV, in the same units.")


def check_options(since: float | None, until: float | None, *formats: bool) -> None:
    """Refuse a period that ends before it begins, and more than one format."""
    if since is not None and until is not None and since >= until:
        raise click.UsageError("--until must be later than --since, as it is not included")
    if sum(formats) > 1:
        raise click.UsageError("choose one format")


def check_ledger(config: "Config") -> None:
    """Refuse to answer from a ledger that is off or closed to this user, as that would look like no jobs."""
    from mosaic.files import user_name

    if not config.ledger.enabled:
        raise ConfigError("the ledger is turned off; set `enabled = true` under [ledger]")
    if os.access(config.state, os.F_OK) and not os.access(config.state, os.X_OK):
        raise MosaicError(f"{config.state} is closed to all but {user_name(config.state.stat().st_uid)}; be that user")


def snapshots(config: "Config", now: float) -> Iterator[tuple[str, float, "Snapshot"]]:
    """Yield each source's name, and the moment and content of its last snapshot, loading one at a time."""
    from mosaic.store import Store

    for source in config.sources:
        with closing(Store(config, read_only=True)) as store:
            entry = store.latest(source, now)
        if entry and entry.picture:
            yield source.name, entry.picture.snapshot.time or entry.outcome.collected or now, entry.picture.snapshot
