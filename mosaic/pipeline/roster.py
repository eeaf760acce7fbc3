"""The machines that should be there, and what operators say of them, laid over what the schedulers report."""

from bisect import bisect
from collections.abc import Callable, Iterator, Mapping, Sequence
from os.path import commonprefix

from msgspec import structs

from mosaic import limits
from mosaic.analysis._outages import outage_of
from mosaic.config import Config
from mosaic.hosts import HostIndex, qualified, short_name
from mosaic.model import STATES, Gpu, Node, Outage, Reading, Run, Snapshot, State
from mosaic.pipeline._previous import is_fixed
from mosaic.pipeline.notes import Note, Notes
from mosaic.store import Entry, Picture, Vanished
from mosaic.units import format_local_time

_Placed = tuple[int, Node]
"""A node, after the number of its reading."""


def vanished_since(previous: Entry | None, snapshot: Snapshot, horizon: float) -> tuple[Vanished, ...]:
    """The machines that the source has reported since `horizon`, and does not in this snapshot."""
    if not previous or not previous.picture or (seen := previous.outcome.collected) is None:
        return ()
    present = {node.name for node in snapshot.nodes}
    newly = (
        Vanished(node.name, node.cores, node.partitions, tuple(gpu.model for gpu in node.gpus), seen)
        for node in previous.picture.snapshot.nodes
        if node.name not in present and is_fixed(node)
    )
    missed = (each for each in (*newly, *previous.picture.vanished) if each.name not in present and each.seen > horizon)
    return tuple(missed)[: limits.HOSTLIST_NAMES]


def still_missed(picture: Picture, notes: Notes, config: Config, now: float) -> list[Vanished]:
    """The vanished machines that have not been forgotten, by age or by command."""
    return [each for each in picture.vanished if is_missed(each.name, each.seen, notes, config, now)]


def is_missed(name: str, seen: float, notes: Notes, config: Config, now: float) -> bool:
    """Return whether a machine or service that was last seen then is still missed."""
    return max(now - seen, 0) < config.forget_after and notes.forgotten.get(name) != seen


def with_roster(
    config: Config,
    readings: Sequence[Reading],
    expected: Mapping[str, float],
    vanished: Mapping[str, Sequence[Vanished]],
    notes: Notes,
    returned: Mapping[str, float] | None = None,
) -> list[Reading]:
    """Return the readings with a node for each missing machine, and with the notes on their nodes.

    `returned` says when nodes last came back. A note from before then no longer hides that a node is down.
    """
    nodes = {number: list(each.snapshot.nodes) for number, each in enumerate(readings) if each.snapshot}
    missed = [(number, each) for number in nodes for each in vanished.get(readings[number].name, ())]
    if not nodes or not (expected or missed or notes.offline):
        return list(readings)
    domains = {source.name: source.domain for source in config.sources}

    def host(number: int, name: str) -> str:
        return qualified(name, domains.get(readings[number].name))

    if expected or missed:
        unheard = [reading.name for reading in readings if not reading.snapshot]
        for number, node in list(_missing(nodes, expected, missed, unheard, host)):
            nodes[number].append(node)
    if notes.offline:
        index = HostIndex(notes.offline.items())
        back = returned or {}
        nodes = {
            n: [_noted(node, index.find(host(n, node.name)), back.get(node.name, 0)) for node in some]
            for n, some in nodes.items()
        }
    return [
        structs.replace(each, snapshot=structs.replace(each.snapshot, nodes=tuple(nodes[number])))
        if each.snapshot
        else each
        for number, each in enumerate(readings)
    ]


def _missing(
    nodes: Mapping[int, Sequence[Node]],
    expected: Mapping[str, float],
    missed: Sequence[tuple[int, Vanished]],
    unheard: Sequence[str],
    host: Callable[[int, str], str],
) -> Iterator[_Placed]:
    reported = [(number, node) for number, some in nodes.items() for node in some]
    names = {host(number, node.name) for number, node in reported}
    unmatched = [name for name in expected if name not in names]
    if not (unmatched or missed):
        return
    sought = {*map(short_name, unmatched), *(short_name(each.name) for _, each in missed)}
    index = HostIndex((name, True) for name in names if short_name(name) in sought)
    for number, each in missed:
        if not index.find(name := host(number, each.name)):
            index.add(name, True)
            note = f"vanished; last seen {format_local_time(each.seen)}"
            gpus = tuple(Gpu("down", model) for model in each.gpu_models)
            runs, outage = (Run("down", each.cores),), Outage("down", "vanished", since=each.seen)
            yield number, Node(each.name, runs, each.partitions, note=note, gpus=gpus, outage=outage)
    if absent := [name for name in unmatched if not index.find(name)]:
        # A source that has never answered may be the one that has them.
        state: State = "unknown" if unheard else "down"
        note = f"expected; {unheard[0]} has not answered yet" if unheard else "expected, but no scheduler reports it"
        neighbours = _Neighbours([each for each in reported if not each[1].glidein], next(iter(nodes)))
        for name in absent:
            number, partitions = neighbours.place_of(name)
            yield number, Node(name, (Run(state, expected[name]),), partitions, note=note)


class _Neighbours:
    def __init__(self, placed: Sequence[_Placed], fallback: int) -> None:
        self._places = {_stem_and_number(node.name): (number, node.partitions[:1]) for number, node in placed}
        self._keys = sorted(self._places)
        self._fallback = fallback

    def place_of(self, name: str) -> tuple[int, tuple[str, ...]]:
        """The reading and the partition of the node whose name is most like this one."""
        stem, number = key = _stem_and_number(name)
        at = bisect(self._keys, key)
        near = self._keys[max(at - 1, 0) : at + 1]
        if not near:
            return self._fallback, ()
        nearest = max(near, key=lambda other: (len(commonprefix([stem, other[0]])), -abs(number - other[1])))  # noqa: RUF071
        return self._places[nearest]


def _stem_and_number(name: str) -> tuple[str, int]:
    short = short_name(name)
    stem = short.rstrip("0123456789")
    return stem, int(short[len(stem) :][-18:] or 0)


def _noted(node: Node, notes: Sequence[Note], returned: float) -> Node:
    if not notes:
        return node
    newest = max(notes, key=lambda note: note.time)
    reason = newest.reason
    withheld: State = "maintenance" if "maintenance" in reason.lower() else "offline"

    def changed(state: State) -> State:
        return withheld if state == "down" and newest.time >= returned else min(state, withheld, key=STATES.index)

    return structs.replace(
        node,
        runs=tuple(structs.replace(run, state=changed(run.state)) for run in node.runs),
        gpus=tuple(structs.replace(gpu, state=changed(gpu.state)) for gpu in node.gpus),
        note="; ".join(dict.fromkeys(filter(None, (reason, node.note)))),
        outage=outage_of(node),
        noted=Outage("planned", reason, newest.by, newest.time),
    )
