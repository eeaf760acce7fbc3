"""`mosaic jobs`."""

import json
import sys
import time
from collections.abc import Iterable
from math import inf
from pathlib import Path

import click

from mosaic.cli import _ledger, _shared
from mosaic.units import printable

_TABLE_ROWS = 200


@click.command()
@_shared.config_option
@_ledger.since_option
@_ledger.until_option
@click.option("--user", metavar="NAME", help="Only this user's.")
@click.option("--group", metavar="NAME", help="Only this group's; '' for those without one.")
@click.option("--node", metavar="HOST", help="Only those with an attempt on this node.")
@click.option(
    "--outcome", "outcomes", metavar="WORD", multiple=True, help="Such as failed or timeout. May be repeated."
)
@click.option("--source", metavar="NAME", help="Only this source's.")
@_ledger.json_option
@_ledger.csv_option
@_shared.verbose_option
def command(
    config_file: Path | None,
    since: float | None,
    until: float | None,
    outcomes: tuple[str, ...],
    source: str | None,
    as_json: bool,
    as_csv: bool,
    **names: str | None,
) -> None:
    """List ended jobs, in the order in which they ended.

    The table has the last 200. JSON and CSV have them all.
    """
    from mosaic._ledger import Ledger, shortcomings
    from mosaic._ledger.listing import FIELDS, Choice, ended_jobs

    _ledger.check_options(since, until, as_json, as_csv)
    config = _shared.load(config_file, need_sources=False)
    _ledger.check_ledger(config)
    source = _shared.chosen(config, [source])[0].name if source else None
    choice = Choice(since=since or -inf, until=until or inf, source=source, outcomes=_known(outcomes), **names)
    going_on = ((name, job.id) for name, _, snapshot in _ledger.snapshots(config, time.time()) for job in snapshot.jobs)
    ledger = Ledger(config)
    jobs = ended_jobs(ledger, choice, going_on, None if as_json or as_csv else _TABLE_ROWS + 1)
    notes = shortcomings(ledger.statuses(), choice.since, choice.until)
    if as_json:
        _print_json(jobs)
    elif as_csv:
        from mosaic.report._spreadsheet import csv_lines

        sys.stdout.writelines(csv_lines(FIELDS, ((job | {"nodes": " ".join(job["nodes"])}).values() for job in jobs)))
    elif rows := list(jobs):
        from mosaic.show._ledger import print_jobs

        print_jobs(rows[-_TABLE_ROWS:])
        notes += [f"these are the last {_TABLE_ROWS}; choose fewer, or use --csv for all"] * (len(rows) > _TABLE_ROWS)
    else:
        click.echo("No ended job matches." if ledger.files() else "The ledger is empty; `mosaic import` adds the past.")
    for note in notes:
        click.echo(printable(f"mosaic: {note}"), err=True)


def _known(outcomes: Iterable[str]) -> list[str]:
    from mosaic.collector import OUTCOMES

    words = [word.strip().lower().replace("-", "_") for each in outcomes for word in each.split(",")]
    if unknown := [word for word in words if word not in OUTCOMES]:
        raise click.UsageError(f"--outcome: {unknown[0][:40]!r} is not one of {', '.join(OUTCOMES)}")
    return words


def _print_json(jobs: Iterable[object]) -> None:
    """Print a list a row at a time, in ASCII, which leaves no character that a terminal would obey."""
    before = "["
    for job in jobs:
        sys.stdout.write(f"{before}\n{json.dumps(job)}")
        before = ","
    sys.stdout.write("[]\n" if before == "[" else "\n]\n")
