"""`mosaic run`."""

from pathlib import Path

import click

from mosaic.cli import _shared


@click.command()
@_shared.config_option
@_shared.source_option
@click.option("--collect-only", is_flag=True, help="Write no site, as another host does.")
@_shared.render_only_option
@click.option("-v", "--verbose", count=True, help="Say what is being done; twice for details.")
@_shared.timings_option
def command(
    config_file: Path | None,
    names: tuple[str, ...],
    collect_only: bool,
    render_only: bool,
    verbose: int,
    show_timings: bool,
) -> None:
    """Collect and render on a schedule, in place of cron."""
    from mosaic.pipeline.schedule import Schedule

    if render_only and (collect_only or names):
        raise click.UsageError("--render-only goes with neither --collect-only nor --source.")
    _shared.log_more(verbose)
    config = _shared.load(config_file)
    options = [f"--config={config_file}"] * bool(config_file) + ["-v"] * verbose + ["-t"] * show_timings
    Schedule(config, [] if render_only else _shared.chosen(config, names), not collect_only, options).run()
