"""What can be wrong with settings whose types are right."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from msgspec import Struct

from mosaic.collector import Source
from mosaic.config._digest import digest_problems
from mosaic.config.schema import Badge, Config
from mosaic.config.servers import parse_server

_ICON_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")


def problems_of(config: Config, tables: Mapping[str, Struct]) -> Iterator[str]:
    """A line for each, starting with its key."""
    yield from _folders(config)
    yield from _rack(config.rack)
    yield from digest_problems(config.digest)
    for server in config.memcached:
        try:
            parse_server(server)
        except ValueError as error:
            yield f"memcached: {error}"
    if config.unknown_after and config.stale_after and config.unknown_after < config.stale_after:
        yield "unknown_after: must be at least `stale_after`"
    if config.metrics and config.metrics.suffix != ".prom":
        yield "metrics: must end in .prom, or node_exporter passes it over"
    for number, url in enumerate(config.alerts.urls, 1):
        if not re.match(r"\s*[A-Za-z][\w+]{0,19}://", url):  # the address is a secret, so it is not quoted
            yield f"alerts.urls: address {number} has no scheme; write it like mailto://... or json://..."
    if not all(pattern.strip("*? ") for pattern in config.fault_reasons):
        yield "fault_reasons: one of them matches every reason; take it out"
    names: dict[str, str] = {}
    for key, table in tables.items():
        if isinstance(table, Badge):
            yield from _badge(key, table)
        elif isinstance(table, Source):
            if not table.name.isprintable():
                yield f"{key}.name: holds a control character; take it out"
            elif (first := names.setdefault(table.name.lower(), key)) != key:
                yield f"{key}.name: {table.name!r} is also the name of {first}; give each source a `name` of its own"


def _folders(config: Config) -> Iterator[str]:
    out, state = (Path(os.path.realpath(folder)) for folder in (config.out, config.state))
    if out.is_relative_to(state):
        yield "out: lies within `state`, which is closed to the web server; keep them apart"
    elif any(state.is_relative_to(out / folder) for folder in ("public", "admin")):
        yield "state: lies within the published site; keep them apart"


def _rack(pattern: str) -> Iterator[str]:
    try:
        if pattern and not re.compile(pattern).groups:
            yield "rack: needs a group in brackets around the rack's name, as in '^(r[0-9]+)'"
    except (re.error, RecursionError, OverflowError) as error:
        yield f"rack: is not a regular expression: {error}"


def _badge(key: str, badge: Badge) -> Iterator[str]:
    if not (badge.user or badge.group or badge.domain):
        yield f"{key}: matches nobody; give it a `user`, `group` or `domain`"
    if not (badge.letter.strip() or badge.icon):
        yield f"{key}: has no mark; give it a `letter` or an `icon`"
    if badge.icon:
        from PIL import Image

        try:
            with Image.open(badge.icon, formats=_ICON_FORMATS) as icon:
                icon.load()
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
            cause = getattr(error, "strerror", None) or "it is not a whole PNG, JPEG, GIF or WebP picture"
            yield f"{key}.icon: {badge.icon} cannot be read: {cause}"
