"""`mosaic collect`."""

from pathlib import Path

import click

from mosaic.cli import _shared


@click.command()
@_shared.config_option
@_shared.source_option
@_shared.verbose_option
@_shared.timings_option
def command(config_file: Path | None, names: tuple[str, ...], show_timings: bool) -> None:
    """Ask the schedulers, and store what they say."""
    with _shared.timed(show_timings) as timings:
        from mosaic.pipeline.runs import collect_sources

        config = _shared.load(config_file)
        collect_sources(config, _shared.chosen(config, names), timings)
