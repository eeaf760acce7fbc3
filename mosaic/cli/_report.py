"""`mosaic report`."""

import json
import re
import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mosaic.cli import _ledger, _shared
from mosaic.units import printable

if TYPE_CHECKING:
    from mosaic._ledger.periods import Period
    from mosaic._ledger.usage import By


@click.command()
@_shared.config_option
@click.option("--month", metavar="YYYY-MM", help="A calendar month, or `last`. Default: this one.")
@_ledger.since_option
@_ledger.until_option
@click.option(
    "--by",
    type=click.Choice(["user", "group", "partition", "source"], case_sensitive=False),
    help="What the rows are. Default: users; with --html, a table of each.",
)
@_ledger.json_option
@_ledger.csv_option
@click.option("--html", "as_html", is_flag=True, help="Print a page that stands alone and prints well.")
@_shared.verbose_option
def command(
    config_file: Path | None,
    month: str | None,
    since: float | None,
    until: float | None,
    by: "By | None",
    as_json: bool,
    as_csv: bool,
    as_html: bool,
) -> None:
    """Print who used what in a month, or between two dates.

    Dates are in this host's time zone. Jobs that still run count so far.
    """
    import msgspec

    from mosaic._ledger.usage import GROUPINGS, usage_reports

    _ledger.check_options(since, until, as_json, as_csv, as_html)
    period = _period(month, since, until, now := time.time())
    config = _shared.load(config_file, need_sources=False)
    _ledger.check_ledger(config)
    with _shared.timed(show=False):
        groupings = GROUPINGS if as_html and not by else (by or "user",)
        reports = usage_reports(config, period, now, _ledger.snapshots(config, now), groupings)
    if as_json:
        click.echo(json.dumps(msgspec.to_builtins(reports[0]), indent=2))
    elif as_csv:
        from mosaic.report._spreadsheet import usage_csv

        click.echo(usage_csv(reports[0]), nl=False)
        for note in reports[0].notes:
            click.echo(printable(f"mosaic: {note}"), err=True)
    elif as_html:
        from mosaic.site._usage_reports import usage_page

        click.echo(usage_page(config, reports, now, simulated=False))
    else:
        from mosaic.show._usage import print_usage

        print_usage(reports[0], config.title, now)


def _period(month: str | None, since: float | None, until: float | None, now: float) -> "Period":
    from mosaic._ledger.periods import Period

    if month is not None:
        if since or until:
            raise click.UsageError("give either --month, or --since and --until")
        if month.strip().lower() == "last":
            return Period.month_of(Period.month_of(now).since - 1)
        if not (found := re.fullmatch(r"(19[7-9]\d|2\d\d\d)-(0?[1-9]|1[0-2])", month.strip())):
            raise click.UsageError(f"--month: {month[:40]!r} is not a month; write it like 2026-11")
        return Period.month(int(found[1]), int(found[2]))
    if not since:
        if until:
            raise click.UsageError("--until needs --since")
        return Period.month_of(now)
    return Period(since, until or max(now, since) + 1)
