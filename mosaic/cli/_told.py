"""`mosaic told`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from mosaic.cli import _ledger, _shared
from mosaic.errors import MosaicError
from mosaic.units import printable

if TYPE_CHECKING:
    from mosaic._told.record import Measure
    from mosaic.config import Config


@click.command()
@click.argument("user", required=False)
@_shared.config_option
@click.option("--on", "moment", callback=_ledger._moment, metavar="DATE", help="When you told them. Default: now.")
@click.option("--note", default="", metavar="TEXT", help="What you told them.")
@click.option(
    "--measure",
    type=click.Choice(["cpu", "gpu", "memory", "cores", "completion", "length", "time"], case_sensitive=False),
    help="The figure that should improve. Default: that of their costliest habit; with --on, cpu.",
)
@click.option("--undo", is_flag=True, help="Remove their newest entry that was made by hand.")
@_ledger.json_option
@_shared.verbose_option
def command(
    user: str | None,
    config_file: Path | None,
    moment: float | None,
    note: str,
    measure: "Measure | None",
    undo: bool,
    as_json: bool,
) -> None:
    """Record that you wrote to USER yourself; without USER, list who was told and whether it helped."""
    from mosaic.cli.show import _check_open
    from mosaic.ops._digests import record_by_hand, undo_by_hand

    if user is None and (moment or note or measure or undo):
        raise click.UsageError("name the user who was told")
    if user is not None and as_json:
        raise click.UsageError("--json lists everybody; for one user, see `mosaic show --json USER`")
    if undo and (moment or note or measure):
        raise click.UsageError("--undo goes with no other option")
    config = _shared.load(config_file)
    _check_open(config, "told")
    with _shared.timed(show=False):
        if user is None:
            _list(config, as_json)
        else:
            done = undo_by_hand(config, user) if undo else record_by_hand(config, user, moment, measure, note)
            click.echo(printable(done))


def _list(config: "Config", as_json: bool) -> None:
    import json

    import msgspec

    from mosaic._told.record import read_all
    from mosaic.ops._digests import current_report
    from mosaic.report._told import progress
    from mosaic.show._told import print_told

    report = current_report(config)
    rows = progress(report.cluster, lambda: report.people)
    if as_json:
        click.echo(json.dumps(msgspec.to_builtins(rows), indent=2))
    else:
        print_told(rows)
    if errors := read_all(config).errors:
        raise MosaicError("\n".join(errors))
