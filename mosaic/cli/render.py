"""`mosaic render`."""

from pathlib import Path

import click

from mosaic.cli import _shared


@click.command()
@_shared.config_option
@_shared.out_option
@_shared.verbose_option
@_shared.timings_option
@click.option("-d", "--debug", is_flag=True, help="The same as -vv.")
@click.option("-a", "--admin", is_flag=True, help="Print the address of the admin view.")
@click.option("-s", "--active", is_flag=True, help="Print the address of the view of running jobs only.")
@click.option("-g", "--glideins", is_flag=True, help="Print the address of the glidein view.")
def command(
    config_file: Path | None,
    out: Path | None,
    show_timings: bool,
    debug: bool,
    admin: bool,
    active: bool,
    glideins: bool,
) -> None:
    """Write the site from what is stored.

    Every run writes every view. -a, -s and -g, known from htcondor-sysview, only print where one is.
    """
    if debug:
        _shared.log_more(2)
    with _shared.timed(show_timings) as timings:
        from mosaic.pipeline.runs import render_site

        config = _shared.load(config_file, out)
        render_site(config, timings)
    pages = [page for page, asked in (("sugar.html", active), ("glidein.html", glideins)) if asked]
    for page in pages or (["mosaic.html"] if admin else []):
        click.echo(_shared.address(config, f"{'admin' if admin else 'public'}/{page}"))
    if not (pages or admin):
        _shared.announce(config)
