"""One entry of the list of what is wrong."""

from collections.abc import Sequence
from typing import Literal
from urllib.parse import quote

from msgspec import Struct

from mosaic.hosts import fold
from mosaic.units import format_count, format_number, printable

Severity = Literal["critical", "warning"]
NodeKind = Literal["nodes_down", "nodes_faulty", "nodes_failing", "nodes_sick"]
TroubleKind = Literal["history", "ledger", "store", "notes", "site", "metrics", "alerts", "digest"]
Kind = (
    NodeKind | Literal["nothing_can_start", "service", "source_stale", "source_failed", "source_partial"] | TroubleKind
)
Troubles = list[tuple[TroubleKind, str]]
"""Lines about what mosaic could not read, keep or send."""

NODE_KINDS: dict[NodeKind, str] = {
    "nodes_down": "down",
    "nodes_faulty": "drained by a fault",
    "nodes_failing": "failing",
    "nodes_sick": "sick",
}
"""With the words that follow "2 nodes"."""

_LONGEST_HOST_LIST = 120


class Problem(Struct, frozen=True, kw_only=True):
    """A row of `api/problems.json`."""

    id: str
    """The same from run to run, for as long as the problem lasts."""
    kind: Kind
    severity: Severity
    source: str | None = None
    partition: str | None = None
    since: str = ""
    """By the scheduler's word where it has one; else when mosaic first saw it."""
    by: str = ""
    """Who took its nodes out."""
    text: str
    """One line that can be read alone."""
    remedy: str = ""
    reason: str = ""
    nodes: tuple[str, ...] = ()
    hostlist: str = ""
    acknowledged_nodes: tuple[str, ...] = ()
    cores: float = 0
    """Of its nodes that are not acknowledged."""
    acknowledged: bool = False
    """Somebody knows of all of it, so it turns no check and sends no alert."""
    note: str = ""
    """Why it is acknowledged."""

    @property
    def open_nodes(self) -> list[str]:
        """Its nodes that are not acknowledged."""
        known = set(self.acknowledged_nodes)
        return [name for name in self.nodes if name not in known]


def problem_id(*parts: str) -> str:
    """Join a kind, a source's name and whatever else tells a problem from others."""
    return "/".join(quote(part, safe="") for part in parts if part)


def named_hosts(names: Sequence[str]) -> str:
    """Return a host list short enough for a sentence, which counts the hosts that it leaves out."""
    shown = len(names)
    while len(text := fold(names[:shown])) > _LONGEST_HOST_LIST and shown > 1:
        shown = max(min(shown - 1, shown * _LONGEST_HOST_LIST // len(text)), 1)
    return text + (f" and {format_number(len(names) - shown)} more" if shown < len(names) else "")


def nodes_text(kind: NodeKind, names: Sequence[str], reason: str) -> str:
    """Return a line such as "2 nodes down: cn[01-02] (Not responding)"."""
    why = f" ({cut(reason, 160)})" if reason else ""
    return printable(f"{format_count(len(names), 'node')} {NODE_KINDS[kind]}: {named_hosts(names)}{why}")


def cut(text: str, length: int) -> str:
    """Return the text, or its beginning if it is longer than `length`."""
    return text if len(text) <= length else text[: length - 3] + "..."
