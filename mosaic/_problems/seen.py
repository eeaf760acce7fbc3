"""What renders have seen of the problems so far, in `STATE/problems.json`."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from mosaic._problems.problem import NODE_KINDS, Problem, Troubles, problem_id
from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import flags
from mosaic.model import Moment
from mosaic.store._records import DamagedError, read_record, write_record

_NAME = "problems.json"


class Seen(Struct, frozen=True):
    format: int = 1
    since: dict[str, Moment] = {}
    """When each problem began, by its id."""
    noted_out: list[str] = []
    """The nodes with an operator's note that were out, sick or failing."""
    returned: dict[str, Moment] = {}
    """When each node with a note last came back."""
    troubles: Troubles = []
    """What the last render could not read or write."""


def read_seen(state: Path) -> Seen:
    """Return what is stored. Raises StoreError."""
    return read_record(state / _NAME, Seen) or Seen()


def save_seen(cluster: Cluster, before: Seen, problems: Sequence[Problem], troubles: Troubles) -> None:
    """Store what this render has seen. The caller holds the render's lock. Raises StoreError."""
    unheard = {problem_id(source.name) for source in cluster.sources if source.silent}
    since = {key: moment for key, moment in before.since.items() if unheard.intersection(key.split("/")[1:2])}
    since |= {problem.id: datetime.fromisoformat(problem.since).timestamp() for problem in problems}
    in_trouble = {name for problem in problems if problem.kind in NODE_KINDS for name in problem.nodes}
    after = Seen(1, since, *_noted_nodes(cluster, before, in_trouble), troubles)
    if after != before:
        with suppress(DamagedError):
            read_seen(cluster.config.state)  # a later release's file is left alone
        write_record(cluster.config.state / _NAME, after)


def _noted_nodes(cluster: Cluster, before: Seen, in_trouble: Collection[str]) -> tuple[list[str], dict[str, float]]:
    """Return the nodes with a note that are out now, and when each of them and the others last came back."""
    was_out, out, returned = set(before.noted_out), [], {}
    for row in flags(cluster.nodes, "noted").nonzero()[0].tolist():
        name, unheard = cluster.nodes[row].name, cluster.sources[cluster.node.source[row]].silent
        if name in before.returned:
            returned[name] = before.returned[name]
        if row in cluster.outages or name in in_trouble or (unheard and name in was_out):
            out.append(name)
        elif name in was_out:
            returned[name] = cluster.now
    return out, returned
