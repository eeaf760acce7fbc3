"""Listing ended jobs."""

from collections.abc import Iterable, Iterator, Sequence
from math import inf
from typing import Any

from msgspec import Struct

from mosaic._ledger.queries import Ledger
from mosaic.hosts import short_name

_BATCH = 10_000
_FIELDS = {
    **{name: name for name in ("id", "source")},
    "alias": "nullif(alias, '')",
    **{name: f'"{name}"' for name in ("user", "group", "name", "batch")},
    "partition": "queue",
    **{name: name for name in ("outcome", "exit_code", "signal")},
    "reason": "nullif(reason, '')",
    **{name: name for name in ("count", "attempts", "cores", "gpus", "nodes")},
    **{
        name: f"strftime(make_timestamp({name} * 1000000), '%Y-%m-%dT%H:%M:%S+00:00')"
        for name in ("submitted", "started", "ended")
    },
    **{name: name for name in ("wait_seconds", "wall_seconds")},
    "limit_seconds": "time_limit",
    **{name: f"round({name}, 3)" for name in ("core_seconds", "cpu_seconds", "gpu_seconds")},
    "efficiency": "round(efficiency, 6)",
    **{name: name for name in ("memory", "memory_peak", "gpu_use")},
}
FIELDS = tuple(_FIELDS)
"""Those of a row of `mosaic jobs --json`."""


class Choice(Struct, frozen=True, kw_only=True):
    """Which jobs to list. None or nothing leaves a field open."""

    since: float = -inf
    until: float = inf
    user: str | None = None
    """As the pages show it, or with its domain."""
    group: str | None = None
    node: str | None = None
    """One on which any attempt ran."""
    source: str | None = None
    outcomes: Sequence[str] = ()


def ended_jobs(
    ledger: Ledger, choice: Choice, going_on: Iterable[tuple[str, str]], newest: int | None = None
) -> Iterator[dict[str, Any]]:
    """Yield the chosen jobs in the order in which they ended, or only the newest so many. Raises StoreError.

    The newest are for a table, and have their stored `caveats` too.
    """
    fields = _FIELDS if newest is None else _FIELDS | {"caveats": "caveats"}
    conditions, values = _conditions(choice)
    chosen = f"FROM jobs WHERE {' AND '.join(conditions) or 'true'}"
    if newest is not None:
        chosen = f"FROM ({chosen} ORDER BY ended DESC, source DESC, id DESC LIMIT {newest})"
    with ledger.reading(choice.since, choice.until, going_on) as database:
        database.execute(f"SELECT {', '.join(fields.values())} {chosen} ORDER BY ended, source, id", values)
        while rows := database.fetchmany(_BATCH):
            yield from (dict(zip(fields, map(_plain, row), strict=True)) for row in rows)


def _conditions(choice: Choice) -> tuple[list[str], dict[str, object]]:
    def on_node(nodes: str) -> str:
        same = "lower(each) = $node OR lower(each) = $short OR lower(split_part(each, '.', 1)) = $node"
        return f"len([each FOR each IN {nodes} IF {same}]) > 0"

    earlier = f"(source, id, ended) IN (SELECT source, id, job_ended FROM earlier_attempts WHERE {on_node('nodes')})"
    node = choice.node and choice.node.lower().rstrip(".")
    possible: dict[str, dict[str, object]] = {
        '$user IN ("user", full_user)': {"user": choice.user},
        '"group" = $group': {"group": choice.group},
        "source = $source": {"source": choice.source},
        "list_contains($outcomes, outcome)": {"outcomes": list(choice.outcomes) or None},
        f"({on_node('nodes')} OR {earlier})": {"node": node, "short": node and short_name(node)},
    }
    given = {condition: values for condition, values in possible.items() if None not in values.values()}
    return list(given), {name: value for values in given.values() for name, value in values.items()}


def _plain(value: object) -> object:
    """Write 4 cores as 4, and not as 4.0."""
    return int(value) if isinstance(value, float) and value.is_integer() else value
