"""`mosaic node`."""

import sys
import time
from pathlib import Path

import click

from mosaic.cli import _shared


@click.group()
def command() -> None:
    """Keep notes on machines. They change the wall, not the scheduler.

    HOSTS are names or host lists, such as 'cn[01-08],gpu3'.
    """
    _shared.log_more(0)


@command.command()
@click.argument("hosts", nargs=-1, required=True)
@click.option("-r", "--reason", required=True, metavar="TEXT", help='Why. The word "maintenance" turns them grey.')
@_shared.config_option
def offline(hosts: tuple[str, ...], reason: str, config_file: Path | None) -> None:
    """Show machines as taken out on purpose."""
    from mosaic.ops.nodes import take_offline

    _confirm(take_offline(_shared.load(config_file, need_sources=False), hosts, reason, time.time()), "offline")


@command.command()
@click.argument("hosts", nargs=-1, required=True)
@_shared.config_option
def online(hosts: tuple[str, ...], config_file: Path | None) -> None:
    """Remove the notes on machines."""
    from mosaic.ops.nodes import put_online

    _confirm(put_online(_shared.load(config_file, need_sources=False), hosts), "online")


@command.command("forget")
@click.argument("hosts", nargs=-1)
@click.option("--all", "every", is_flag=True, help="Every machine that has vanished.")
@_shared.config_option
def forget_command(hosts: tuple[str, ...], every: bool, config_file: Path | None) -> None:
    """Stop showing vanished machines as down."""
    from mosaic.ops.nodes import forget

    if every == bool(hosts):
        raise click.UsageError("Give either HOSTS or --all.")
    _confirm(forget(_shared.load(config_file), hosts, time.time()), "forgotten")


@command.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with a record for each machine.")
@_shared.config_option
def list_command(as_json: bool, config_file: Path | None) -> None:
    """List the notes, and the machines that have vanished."""
    import msgspec

    from mosaic.ops.nodes import as_table, listing

    rows = listing(_shared.load(config_file, need_sources=False), time.time())
    click.echo(msgspec.json.format(msgspec.json.encode(rows)) if as_json else as_table(rows))


def _confirm(names: list[str], state: str) -> None:
    from mosaic.hosts import fold

    if names and sys.stdout.isatty():
        click.echo(f"{fold(names)}: {state} from the next run on")
