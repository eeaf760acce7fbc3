"""The settings of an htcondor-sysview installation, as mosaic's."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from mosaic.errors import ConfigError
from mosaic.ops.python2 import Assignments
from mosaic.pipeline.nodelist import read_node_list
from mosaic.textfiles import read_utf8

_LARGEST = 256 << 10
_TEXTS = {"CLUSTER_ID": "title", "WEBDIR": "out", "BASE_URL": "base_url"}
_LAYOUT = ("columns", "size", "spacing")


class Imported(NamedTuple):
    table: dict[str, Any]
    """As a config file would give it."""
    left: list[str]
    """What could not be carried over, a line each."""


def import_sysview(folder: Path) -> Imported:
    path = folder / "vars.py"
    try:
        assigned = Assignments(read_utf8(path, _LARGEST).decode(), path)
    except ValueError as error:
        raise ConfigError(f"{path} {error}; name the folder that holds htcondor-sysview's vars.py") from None
    values = assigned.values
    if not values.keys() & {*_TEXTS, "pool_names", "server_names"}:
        raise ConfigError(f"{path} sets none of CLUSTER_ID, WEBDIR, BASE_URL and pool_names; is it htcondor-sysview's?")
    left = [f"vars.py line {number}: `{text}` is clear only to a running program" for number, text in assigned.unread]
    table: dict[str, Any] = {new: values.pop(old) for old, new in _TEXTS.items() if _is_text(values.get(old))}
    if "out" in table:
        table["out"] = str(folder.absolute() / table["out"])
    table |= {"sysview_feed": True, "source": _sources(values, left)}
    nodes = folder.absolute() / "nodes.list"
    try:
        read_node_list(nodes)
        table["nodes"] = str(nodes)
    except ConfigError as error:
        left += [f"{line.removesuffix('; correct `nodes`')}; `nodes` is not set" for line in str(error).split("\n")]
    return Imported(table, [*left, *_unused(values, folder)])


def _sources(values: dict[str, Any], left: list[str]) -> list[dict[str, Any]]:
    pools, servers = (_mapping(values, name, left) for name in ("pool_names", "server_names"))
    first = values.pop("server_name", None)
    schedds = list(dict.fromkeys([*servers, *([first] if _is_text(first) else [])]))
    sources: list[dict[str, Any]] = [{"name": name, "kind": "htcondor", "pool": pool} for name, pool in pools.items()]
    sources = sources or [{"kind": "htcondor"}]
    if schedds and len(sources) == 1:
        sources[0]["schedds"] = schedds
    elif schedds:
        left.append(
            f"server_names does not say which pool {', '.join(schedds)} belong to, so each pool's collector is asked "
            "for its schedds; set a source's `schedds` to narrow that"
        )
    if servers:
        left.append("the abbreviations in server_names: a job's id has its schedd's whole name")
    return sources


def _mapping(values: dict[str, Any], name: str, left: list[str]) -> dict[str, str]:
    value = values.pop(name, {})
    if isinstance(value, dict) and all(map(_is_text, (*value, *value.values()))):
        return value
    left.append(f"{name}: it is not a dictionary of names")
    return {}


def _is_text(value: object) -> bool:
    return isinstance(value, str) and bool(value.strip()) and value.isprintable()


def _unused(values: dict[str, Any], folder: Path) -> Iterator[str]:
    if layout := [name for name in _LAYOUT if name in values]:
        yield f"{', '.join(layout)}: the wall fits itself to the window, and zooms"
    if others := [name for name in values if name not in _LAYOUT]:
        yield f"{', '.join(others)}: mosaic has no use for these"
    if (folder / "icon_map.py").exists():
        yield "icon_map.py: write a [[badge]] for each of its groups"
