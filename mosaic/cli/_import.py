"""`mosaic import`."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mosaic.cli import _ledger, _shared
from mosaic.errors import MosaicError
from mosaic.units import format_count, format_duration, format_number, printable

if TYPE_CHECKING:
    from mosaic.pipeline._ended import Progress


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path, readable=False))
@_shared.config_option
@_ledger.since_option
@click.option("--source", "name", metavar="NAME", help="The source whose jobs these are. With one, it is implied.")
@_shared.verbose_option
def command(paths: tuple[Path, ...], config_file: Path | None, since: float | None, name: str | None) -> None:
    """Add past jobs to the ledger.

    PATHs are files or folders of a scheduler's saved output of ended jobs. Without any, it asks the scheduler,
    as far back as the ledger is kept. Importing twice is the same as once, and an interrupted import goes on where it
    was.
    """
    from mosaic.pipeline._import import imports

    config = _shared.load(config_file)
    _ledger.check_ledger(config)
    failures = []
    for source, progress, steps in imports(config, _shared.chosen(config, [name] if name else []), paths, since):
        try:
            with _shared.timed(show=False):
                _follow(source.name, steps, progress)
        except MosaicError as error:
            failures.append(f"{source.name}: {error}")
            continue
        read, new = format_count(progress.read, "record"), format_number(progress.new)
        click.echo(printable(f"{source.name}: read {read} of ended jobs, of which {new} are new"))
        old = f"left out {format_count(progress.too_old, 'record')} older than {format_duration(config.ledger.keep)}"
        for line in [*progress.shortcomings, *[f"{old}; raise `ledger.keep` for those"] * bool(progress.too_old)]:
            click.echo(printable(f"mosaic: {source.name}: {line}"), err=True)
    if failures:
        raise MosaicError("\n".join(failures))


def _follow(name: str, steps: Iterator[None], progress: "Progress") -> None:
    """Do the steps, under a progress bar if there is a terminal."""
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
    if not console.is_terminal:  # older versions of rich print an empty line even for a disabled bar
        deque(steps, maxlen=0)
        return
    columns = (
        *(bars.TextColumn("{task.description}", markup=False), bars.BarColumn(), bars.TaskProgressColumn()),
        *(bars.TextColumn("{task.fields[read]:,} records"), bars.TimeRemainingColumn()),
    )
    with bars.Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task(printable(name), total=1, read=0)
        for _ in steps:
            bar.update(task, completed=progress.done, read=progress.read)
