"""`mosaic init`."""

from pathlib import Path

import click


@click.command()
@click.option("-c", "--config", "path", type=Path, metavar="FILE", default="mosaic.toml", help="Default: mosaic.toml.")
@click.option("--from-sysview", "sysview", type=Path, metavar="DIR", help="Take over htcondor-sysview's settings.")
@click.option("--force", is_flag=True, help="Replace a config that is there.")
def command(path: Path, sysview: Path | None, force: bool) -> None:
    """Write a config and a crontab line for this host."""
    from mosaic.ops.setup import initialise

    click.echo("\n".join(initialise(path, sysview, force)))
