"""`mosaic doctor`."""

import time
from itertools import chain
from pathlib import Path

import click

from mosaic.cli import _shared
from mosaic.units import printable

_COLOURS = {"ok": "green", "warning": "yellow", "CRITICAL": "red", "FAILED": "red"}


@click.command()
@_shared.config_option
@_shared.source_option
@_shared.render_only_option
@click.option("--test-alerts", is_flag=True, help="Also send a test message to each address under [alerts].")
@_shared.verbose_option
def command(config_file: Path | None, names: tuple[str, ...], render_only: bool, test_alerts: bool = False) -> None:
    """Try sources, store and folders, and say what to fix."""
    from mosaic.config.load import find_config
    from mosaic.ops._doctor_problems import open_secrets, tried_alerts
    from mosaic.ops.doctor import Result, examine

    skipped: list[str] = []
    config = _shared.load(config_file, tell=skipped.append)
    results = chain(
        (Result("warning", "config", line) for line in skipped),
        open_secrets(config, file) if (file := config_file or find_config()) else (),
        examine(config, [] if render_only else _shared.chosen(config, names)),
        tried_alerts(config, time.time()) if test_alerts else (),
    )
    levels = set()
    for level, subject, text in results:
        levels.add(level)
        click.echo(click.style(f"{level:<9}", _COLOURS[level]) + printable(f"{subject}: {text}"))
    raise SystemExit(int("FAILED" in levels))
