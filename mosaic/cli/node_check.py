"""`mosaic node-check`."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from mosaic.units import parse_duration, parse_size


def _for_path(parse: Callable[[str], int]) -> Callable[[str], tuple[Path, int]]:
    def pair(written: str) -> tuple[Path, int]:
        path, _, value = written.rpartition("=")
        if not path:
            raise ValueError(f"{written!r} is not a path, `=` and a value")
        return Path(path), parse(value)

    return pair


def _mode(written: str) -> int:
    if not re.fullmatch("0?[0-7]{3,4}", written):
        raise ValueError(f"{written!r} is not a mode such as 1777")
    return int(written, 8)


@click.command()
@click.option("--writable", type=Path, metavar="DIR", multiple=True, help="A folder that must take a file.")
@click.option("--mode", "modes", type=_for_path(_mode), metavar="DIR=MODE", multiple=True, help="Such as /tmp=1777.")
@click.option("--free", type=_for_path(parse_size), metavar="DIR=SIZE", multiple=True, help="Such as /scratch=20G.")
@click.option("--timeout", type=parse_duration, metavar="TIME", default="30s", help="For a dead mount. Default: 30s.")
def command(timeout: float, **tests: Any) -> None:
    """Test a worker's folders, for HTCondor's STARTD_CRON.

    Prints NodeOnline and NodeOnlineReason, and exits with 0 either way. Each test may be repeated. With none, it tests
    that /tmp is writable.
    """
    from mosaic.ops.health import health_attributes

    if not any(tests.values()):
        tests["writable"] = [Path("/tmp")]
    click.echo(health_attributes(**tests, timeout=timeout))
