"""`mosaic record`."""

import shlex
from pathlib import Path

import click

from mosaic.cli import _shared
from mosaic.errors import SourceError


@click.command()
@_shared.config_option
@_shared.source_option
@click.option("--out", type=Path, metavar="DIR", default="recording", help="A new folder. Default: recording.")
@click.option("--anonymise", "--anonymize", is_flag=True, help="Replace the names of users, groups, hosts and jobs.")
@_shared.verbose_option
def command(config_file: Path | None, names: tuple[str, ...], out: Path, anonymise: bool) -> None:
    """Save raw scheduler output, without secrets, for a bug report."""
    from mosaic.ops.record import record

    config = _shared.load(config_file)
    folders, failures = record(_shared.chosen(config, names), out, anonymise, config.ledger.enabled)
    for folder in folders:
        replay = shlex.join(("mosaic", "build", "--out", "replay", str(folder)))
        click.echo(f"Saved. Look through it before you send it. To replay it: {replay}")
    if failures:
        raise SourceError("\n".join(failures))
