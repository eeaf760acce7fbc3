"""`mosaic check`."""

import time
from pathlib import Path
from typing import Any

import click

from mosaic.cli import _shared
from mosaic.errors import MosaicError

_UNKNOWN = 3


class _PlugIn(click.Command):
    def make_context(self, *arguments: Any, **options: Any) -> click.Context:
        try:
            return super().make_context(*arguments, **options)
        except click.UsageError as error:
            # click would exit with 2, which Nagios reads as critical.
            click.echo(f"MOSAIC UNKNOWN - {error.format_message()}")
            raise click.exceptions.Exit(_UNKNOWN) from None


def _percent(written: str) -> float:
    if not 0 <= (percent := float(written.removesuffix("%"))) <= 100:
        raise ValueError(f"{written} is not from 0 to 100")
    return percent


@click.command(cls=_PlugIn)
@_shared.config_option
@click.option(
    "--warning",
    type=_percent,
    metavar="PERCENT",
    default="0",
    help="Of the cores, on nodes that are down or have another problem. Default: 0.",
)
@click.option("--critical", type=_percent, metavar="PERCENT", default="20", help="Of the cores down. Default: 20.")
def command(config_file: Path | None, warning: float, critical: float) -> None:
    """A Nagios probe for broken nodes, stopped daemons, stale data and mosaic's own troubles.

    Exits with 0 for OK, 1 for a warning, 2 for critical and 3 for unknown.
    """
    from mosaic.ops.probe import Verdict, probe

    try:
        with _shared.timed(False):
            verdict = probe(_shared.load(config_file), time.time(), warning, critical)
    except Exception as error:  # a traceback would exit with 1, a mere warning
        verdict = Verdict(_UNKNOWN, str(error) if isinstance(error, MosaicError) else f"a bug in mosaic: {error!r}")
    click.echo(str(verdict))
    raise SystemExit(verdict.status)
