"""`mosaic doctor`."""

from itertools import chain
from pathlib import Path

import click

from mosaic.cli import _shared
from mosaic.units import printable

_COLOURS = {"ok": "green", "warning": "yellow", "FAILED": "red"}


@click.command()
@_shared.config_option
@_shared.source_option
@_shared.render_only_option
@_shared.verbose_option
def command(config_file: Path | None, names: tuple[str, ...], render_only: bool) -> None:
    """Try sources, store and folders, and say what to fix."""
    from mosaic.ops.doctor import Result, examine

    skipped: list[str] = []
    config = _shared.load(config_file, tell=skipped.append)
    results = examine(config, [] if render_only else _shared.chosen(config, names))
    levels = set()
    for level, subject, text in chain((Result("warning", "config", line) for line in skipped), results):
        levels.add(level)
        click.echo(click.style(f"{level:<9}", _COLOURS[level]) + printable(f"{subject}: {text}"))
    raise SystemExit(int("FAILED" in levels))
