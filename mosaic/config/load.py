"""Finding and reading the config file."""

import difflib
import os
import re
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from msgspec import structs

from mosaic import limits
from mosaic.config._skipped import Tell, on_terminal, tell_skipped
from mosaic.config.checks import problems_of
from mosaic.config.schema import Config
from mosaic.config.servers import parse_server
from mosaic.config.tables import TableReader
from mosaic.errors import ConfigError
from mosaic.textfiles import read_utf8
from mosaic.units import printable

_USUAL_PLACES = ("mosaic.toml", "~/.config/mosaic/mosaic.toml", "/etc/mosaic/mosaic.toml")
_MOST_PROBLEMS = 50
# tomllib takes quadratic time and memory over the parts of a dotted key.
_DEEP_KEY = re.compile(r"""(?:^|[{,])[ \t\[]*+(?:(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.[ \t]*+){32}""", re.M)
# What comes along from a web page: the fence of a code block, and no-break spaces around a key.
_PASTED = re.compile(r"^```\w*$|^\xa0+|\xa0(?==)|(?<==)\xa0", re.M)
_SETTING = re.compile(r"""\s*+(?:\[++[\w\s."'-]*\]*\s*(?:#|$)|[\w."' -]*=)""")
_HINTS = {
    ("Invalid value", "Expected newline"): 'text needs straight quotes, as in interval = "5m"',
    ("Cannot overwrite",): "that setting is given twice, so keep one, or begin the next source with [[source]]",
    ("Cannot declare",): "a [table] may come once, and each source begins with [[source]]",
}


def find_config() -> Path | None:
    """The config file to use when none is named."""
    return next((Path(path) for path in map(os.path.expanduser, _USUAL_PLACES) if os.access(path, os.F_OK)), None)


def load_config(path: Path, tell: Tell = on_terminal) -> Config:
    """Read a config file, or raise a ConfigError that lists all that is wrong with it.

    `tell` is given a message for each line that was skipped as a pasted banner.
    """
    try:
        table, skipped = _parse(read_utf8(path, limits.CONFIG_BYTES).decode())
    except ValueError as error:
        raise ConfigError(printable(f"{path} {error}")) from None
    tell_skipped(path, skipped, 'a setting, such as interval = "5m"', tell)
    return config_from(table, path.absolute().parent, f"{path}: ")


def config_from(table: dict[str, Any], folder: Path, origin: str = "") -> Config:
    """The config that a parsed file in `folder` stands for."""
    reader = TableReader(folder)
    config = reader.read(Config, table)
    assert config, "every top-level setting has a default"
    refuse([*reader.problems, *problems_of(config, reader.tables)], origin)
    return structs.replace(config, memcached=tuple(dict.fromkeys(_anchored(each, folder) for each in config.memcached)))


def refuse(problems: Sequence[str], origin: str) -> None:
    """Raise a ConfigError with a line for each problem, if there are any."""
    lines = list(problems[:_MOST_PROBLEMS])
    if len(problems) > len(lines):
        lines.append(f"and {len(problems) - len(lines):,} more problems")
    if lines:
        raise ConfigError("\n".join(printable(origin + line) for line in lines))


def _anchored(server: str, folder: Path) -> str:
    address = parse_server(server).address
    return str(folder / os.path.expanduser(address)) if isinstance(address, str) else server.strip()  # noqa: PTH111


def _parse(text: str) -> tuple[dict[str, Any], list[tuple[int, str]]]:
    """Return the settings, and the numbered lines above them that were skipped."""
    lines = _PASTED.sub(lambda found: " " * len(found[0]), text).split("\n")
    start = _banner_length(lines)
    skipped = [(number, line) for number, line in enumerate(lines[:start], 1) if line.partition("#")[0].strip()]
    try:
        if _DEEP_KEY.search(text):
            raise RecursionError
        return tomllib.loads("\n" * start + "\n".join(lines[start:])), skipped
    except RecursionError:
        raise ValueError("is nested too deeply; is it the config?") from None
    except ValueError as error:
        hint = next((f"; {hint}" for start, hint in _HINTS.items() if str(error).startswith(start)), "")
        raise ValueError(f"is not valid TOML: {str(error)[:200]}{hint}") from None


def _banner_length(lines: list[str]) -> int:
    """Count the lines of a prompt or banner that was pasted above the settings. A setting without `=` ends it."""
    for number, line in enumerate(lines[:100]):
        word = re.match(r"\s*(\w{0,40})", line.lower())
        if _SETTING.match(line[:200]) or (
            word and difflib.get_close_matches(word[1], Config.__struct_encode_fields__, 1, 0.8)
        ):
            return number
    return 0
