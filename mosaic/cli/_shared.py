"""What the verbs have in common: options, the config, and saying more when asked."""

import gc
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mosaic.errors import ConfigError
from mosaic.timings import Timings
from mosaic.units import printable

if TYPE_CHECKING:
    from mosaic.collector import Source
    from mosaic.config import Config
    from mosaic.config._skipped import Tell


def log_more(verbosity: int) -> None:
    """Show mosaic's log on stderr: its warnings, then its steps, then its details."""
    import logging

    class Lines(logging.Formatter):
        def formatMessage(self, record: logging.LogRecord) -> str:
            return f"mosaic: {printable(record.message)}"

    handler = logging.StreamHandler()
    handler.setFormatter(Lines())
    for name in ("mosaic", "mosaic_collectors"):
        logger = logging.getLogger(name)
        logger.handlers = [handler]
        logger.setLevel(max(logging.WARNING - 10 * verbosity, logging.DEBUG))


config_option = click.option(
    "-c",
    "--config",
    "config_file",
    type=click.Path(path_type=Path, readable=False),
    metavar="FILE",
    envvar="MOSAIC_CONFIG",
    help="The config. Default: mosaic.toml here, in ~/.config/mosaic or in /etc/mosaic.",
)
verbose_option = click.option(
    "-v",
    "--verbose",
    count=True,
    expose_value=False,
    callback=lambda _context, _option, count: log_more(count),
    help="Say what is being done; twice for details.",
)
timings_option = click.option("-t", "--timings", "show_timings", is_flag=True, help="Print how long each stage took.")
source_option = click.option(
    "--source", "names", metavar="NAME", multiple=True, help="Ask only this source. May be repeated."
)
render_only_option = click.option("--render-only", is_flag=True, help="Ask no scheduler, as other hosts do.")
out_option = click.option(
    "--out",
    type=click.Path(path_type=Path, readable=False),
    metavar="DIR",
    help="The site's folder, in place of `out`.",
)


def load(
    config_file: Path | None, out: Path | None = None, *, need_sources: bool = True, tell: "Tell | None" = None
) -> "Config":
    """Return the named config, the usual one or the defaults. If it lists no source, it gets this host's schedulers."""
    from msgspec import structs

    from mosaic.collector.registry import detected_sources
    from mosaic.config._skipped import on_terminal
    from mosaic.config.load import config_from, find_config, load_config

    path = config_file or find_config()
    config = load_config(path, tell or on_terminal) if path else config_from({}, Path.cwd())
    if not config.sources:
        if not (found := detected_sources()) and need_sources:
            lack = f"{path} has no [[source]]" if path else "there is no mosaic.toml"
            raise ConfigError(
                f"{lack}, and no scheduler was found on this host; run `mosaic init`, or name one with -c"
            )
        config = structs.replace(config, sources=config_from({"source": found}, Path.cwd()).sources)
    return structs.replace(config, out=out.absolute()) if out else config


def chosen(config: "Config", names: Sequence[str]) -> list["Source"]:
    """The sources that `--source` names, or all."""
    from mosaic.config.tables import suggestion

    by_name = {source.name.lower(): source for source in config.sources}
    wanted = dict.fromkeys(name.lower() for name in names) or by_name
    if unknown := [name for name in wanted if name not in by_name]:
        raise ConfigError(f"--source: there is no source named {unknown[0]!r}; {suggestion(unknown[0], by_name)}")
    return [by_name[name] for name in wanted]


@contextmanager
def timed(show: bool) -> Iterator[Timings]:
    """The frame of a run, which ends with its process."""
    # A run makes millions of objects and next to no cycles, so looking for garbage only costs time.
    gc.disable()
    timings = Timings()
    try:
        with timings.stage("total"):
            yield timings
    finally:
        gc.freeze()
        gc.enable()
        if show:
            for stage, seconds in timings.items():
                click.echo(f"{stage:<12}{seconds:8.3f} s", err=True)


def address(config: "Config", page: str) -> str:
    """Where to open a page of the site, such as "admin/index.html"."""
    return f"{config.base_url.rstrip('/')}/{page}" if config.base_url else (config.out.absolute() / page).as_uri()


def announce(config: "Config") -> None:
    """Tell a person, but not cron, where the wall is."""
    if sys.stdout.isatty():
        click.echo(f"The wall is at {address(config, 'admin/index.html')}")
