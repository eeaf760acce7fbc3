"""`mosaic free`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from mosaic.cli import _shared
from mosaic.errors import MosaicError
from mosaic.units import parse_duration, parse_size

if TYPE_CHECKING:
    from mosaic.analysis._fit import Wish
    from mosaic.report import Report

_MOST = 1 << 60


def _memory(_context: click.Context, _option: click.Parameter, text: str | None) -> int | None:
    """A bare number is refused, as it is MiB to the schedulers and bytes in mosaic's config."""
    if text is None:
        return None
    if text.strip().replace(".", "", 1).isdecimal() and float(text) < 1 << 20:
        raise click.BadParameter(f"{text} has no unit; write it like {text.strip()}M or {text.strip()}G")
    try:
        return min(max(parse_size(text), 1), _MOST)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _seconds(_context: click.Context, _option: click.Parameter, text: str | None) -> float | None:
    """A bare number is refused, as it is minutes to Slurm and seconds in mosaic's config."""
    if text is None:
        return None
    if text.strip().replace(".", "", 1).isdecimal():
        raise click.BadParameter(f"{text} has no unit; write it like {text.strip()}m or {text.strip()}h")
    try:
        return max(parse_duration(text), 1.0)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


@click.command()
@_shared.config_option
@click.option("--cores", type=click.IntRange(1, 1 << 30), metavar="N", help="The job's cores, on one node. Default: 1.")
@click.option("--memory", callback=_memory, metavar="SIZE", help="Its memory, such as 16G. Default: the partition's.")
@click.option("--gpus", type=click.IntRange(0, 1 << 30), metavar="N", help="Its GPUs.")
@click.option("--gpu-model", metavar="MODEL", help="Their model.")
@click.option("--time", "seconds", callback=_seconds, metavar="TIME", help="Its time limit. Default: the partition's.")
@click.option("--feature", "features", metavar="NAME", multiple=True, help="Its node must have this. May be repeated.")
@click.option("--exclusive", is_flag=True, help="It needs its node to itself.")
@click.option("--partition", metavar="P", help="Look only at this partition.")
@click.option("--source", metavar="NAME", help="Look only at this source.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, in the units of the API.")
@_shared.verbose_option
def command(
    config_file: Path | None,
    cores: int | None,
    memory: int | None,
    gpus: int | None,
    gpu_model: str | None,
    seconds: float | None,
    features: tuple[str, ...],
    exclusive: bool,
    partition: str | None,
    source: str | None,
    as_json: bool,
) -> None:
    """Print what is free, or where a job would start now.

    It reads what was last collected, and changes nothing. It does not know the limits of a user or an account.
    """
    from mosaic.analysis._fit import Wish
    from mosaic.cli.show import _check_open, _cluster, _collected
    from mosaic.report import Report

    with _shared.timed(show=False):
        config = _shared.load(config_file)
        _check_open(config, "free")
        report = Report(_collected(_cluster(config, warn=True)))
        source = _shared.chosen(config, [source])[0].name if source else None
        wish = Wish(
            cores=cores or 1,
            memory=memory,
            gpus=int(bool(gpu_model)) if gpus is None else gpus,
            gpu_model=gpu_model or "",
            seconds=seconds,
            features=features,
            whole_nodes=exclusive,
            partition=_partition(report, partition, source),
            source=source,
        )
        if as_json:
            _print_json(report, wish)
        else:
            from mosaic.show._free import print_fit, print_free

            asked = any((cores, memory, gpus, gpu_model, seconds, features, exclusive))
            (print_fit if asked else print_free)(report, wish)


def _partition(report: "Report", name: str | None, source: str | None) -> str | None:
    """Return a partition's name as its scheduler spells it."""
    from mosaic.analysis._fit import Wish, partitions_for
    from mosaic.config.tables import suggestion

    known = {each for _, each in partitions_for(report.capacity, Wish(source=source))} - {""}
    if name is None or name in known:
        return name
    if len(alike := [each for each in known if each.lower() == name.lower()]) == 1:
        return alike[0]
    hint = suggestion(name, sorted(known)) if known else "no node is in any"
    raise MosaicError(f"--partition: there is no partition named {name[:80]!r}; {hint}")


def _print_json(report: "Report", wish: "Wish") -> None:
    import json

    import msgspec

    from mosaic.report._fit import fit_answer

    # As ASCII, which leaves no character that a terminal would obey.
    click.echo(json.dumps(msgspec.to_builtins(fit_answer(report, wish)), indent=2))
