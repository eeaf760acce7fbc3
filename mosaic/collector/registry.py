"""Finding collectors by their kind, through their entry points."""

from collections.abc import Iterable
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from mosaic.collector.interface import Collector, Source
from mosaic.errors import ConfigError


@cache
def _entry_points() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group="mosaic.collectors")}


def kinds() -> list[str]:
    """The kinds of source that are installed."""
    return sorted(_entry_points())


def collector_class(kind: str) -> type[Collector[Any]]:
    """The collector for one of `kinds()`."""
    point = _entry_points()[kind]
    try:
        found: type[Collector[Any]] = point.load()
    except (ImportError, AttributeError) as error:
        raise ConfigError(f"the {kind} collector ({point.value}) does not load: {error}; reinstall it") from None
    return found


def collector_classes() -> dict[str, type[Collector[Any]]]:
    """Every collector that loads. A broken plug-in is reported only to those who name it."""
    return _loadable(kinds())


def _loadable(wanted: Iterable[str]) -> dict[str, type[Collector[Any]]]:
    """Return the collectors of these kinds, but for those that are not installed or do not load."""
    found = {}
    for kind in filter(_entry_points().__contains__, wanted):
        try:
            found[kind] = collector_class(kind)
        except ConfigError:
            continue
    return found


def collector_for(source: Source) -> Collector[Any]:
    """The collector of a configured source."""
    return collector_class(source.kind)(source)


def detected_sources() -> list[dict[str, str]]:
    """A `[[source]]` table for each scheduler that this host belongs to."""
    found = ((kind, collector.detect()) for kind, collector in collector_classes().items())
    return [{"kind": kind, **settings} for kind, settings in found if settings is not None]
