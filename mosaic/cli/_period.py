"""The options that choose a period, in the host's time zone."""

from contextlib import suppress
from datetime import datetime

import click


def _moment(_context: click.Context, _option: click.Parameter, value: str | None) -> float | None:
    """Read an ISO 8601 date, with or without a time and a zone, as seconds since 1970."""
    if value is None:
        return None
    with suppress(ValueError):
        moment = datetime.fromisoformat(value.strip().upper())
        if 1970 < moment.year < 3000:
            return moment.timestamp()
    raise click.BadParameter(f"{value[:40]!r} is not a date; write it like 2026-11-03 or '2026-11-03 14:00'")


since_option = click.option("--since", callback=_moment, metavar="DATE", help="From this date or time on.")
until_option = click.option("--until", callback=_moment, metavar="DATE", help="Up to, and not including, this one.")


def check_order(since: float | None, until: float | None) -> None:
    """Refuse a period that ends before it begins."""
    if since is not None and until is not None and since >= until:
        raise click.UsageError("--until must be later than --since, as it is not included")
