"""`mosaic demo`."""

import shlex
import time
from collections.abc import Iterable, Sequence
from pathlib import Path

import click


@click.command()
@click.option(
    "--cores",
    type=click.IntRange(100, 2_000_000),
    default=12_000,
    metavar="N",
    show_default=True,
    help="About how many.",
)
@click.option("--seed", type=int, default=1, metavar="S", show_default=True, help="The same seed gives the same pool.")
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    default="demo",
    metavar="DIR",
    show_default=True,
    help="The site's folder.",
)
def command(cores: int, seed: int, out: Path) -> None:
    """Build the site of a simulated cluster, and print the page to open."""
    from rich.console import Console
    from rich.progress import track

    from mosaic.demo._config import CONFIG
    from mosaic.demo.build import build_demo
    from mosaic.pipeline.runs import site_lock

    def progress(moments: Sequence[float]) -> Iterable[float]:
        console = Console(stderr=True)
        return track(moments, "Simulating a day", console=console, transient=True) if console.is_terminal else moments

    with site_lock(out):
        build_demo(cores, seed, out, int(time.time()), progress)
    click.echo(f"Open {(out.absolute() / 'admin/index.html').as_uri()}")
    # The page with the most to say about what to change.
    if pages := sorted(out.absolute().glob("users/*/index.html")):
        click.echo(f"What a user sees: {max(pages, key=lambda page: page.read_bytes().count(b'<article')).as_uri()}")
    config = shlex.quote(str(out / CONFIG))
    click.echo(f"In a terminal: mosaic show -c {config}, and likewise free, report, told and digest --dry-run")
