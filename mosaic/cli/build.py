"""`mosaic build`."""

from pathlib import Path

import click

from mosaic.cli import _shared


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

        from mosaic.config import Config
        from mosaic.pipeline.runs import build_saved, build_site

        if paths:
            config = (
                _shared.load(config_file, out, need_sources=False) if config_file else Config(out=out or Config().out)
            )
            build_saved(structs.replace(config, sources=tuple(_shared.chosen(config, names))), paths, timings)
        else:
            config = _shared.load(config_file, out)
            build_site(config, _shared.chosen(config, names), timings)
    _shared.announce(config)
