"""`mosaic build`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from mosaic.cli import _shared
from mosaic.errors import ConfigError

if TYPE_CHECKING:
    from mosaic.config import Config


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path(path_type=Path, readable=False))
@_shared.config_option
@_shared.out_option
@_shared.source_option
@_shared.verbose_option
@_shared.timings_option
def command(
    paths: tuple[Path, ...], config_file: Path | None, out: Path | None, names: tuple[str, ...], show_timings: bool
) -> None:
    """Collect, then render the site.

    With no config, it reads this host's schedulers. PATHs are files or folders of saved scheduler output; such a build
    keeps no state, and uses a config only if one is named.
    """
    with _shared.timed(show_timings) as timings:
        from msgspec import structs

        from mosaic.pipeline.runs import build_saved, build_site

        if paths:
            config = _for_saved(paths, config_file, out, names)
            build_saved(structs.replace(config, sources=tuple(_shared.chosen(config, names))), paths, timings)
        else:
            config = _shared.load(config_file, out)
            build_site(config, _shared.chosen(config, names), timings)
    _shared.announce(config)


def _for_saved(paths: tuple[Path, ...], config_file: Path | None, out: Path | None, names: tuple[str, ...]) -> "Config":
    """The config for saved output: the named one, or the defaults, unless they would replace a live wall."""
    from mosaic.config import Config
    from mosaic.config.load import find_config, load_config

    if config_file:
        return _shared.load(config_file, out, need_sources=False)
    if names:
        raise ConfigError("--source picks a source of a config; name that with -c, or leave --source out")
    if len(paths) == 1 and paths[0].suffix.lower() == ".toml":
        raise ConfigError(
            f"{paths[0]} would be read as a scheduler's output; to use it as the config, put -c before it"
        )
    config = Config(out=out) if out else Config()
    if not out and config.out.is_dir() and (usual := find_config()):
        live = load_config(usual)
        if live.out.resolve() == config.out.resolve() and live.state.exists():
            raise ConfigError(f"{config.out} holds the live wall of {usual}; name another folder with --out")
    return config
