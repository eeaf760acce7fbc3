"""One node for each machine, however many sources report it."""

from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from operator import attrgetter
from typing import NamedTuple

from msgspec import structs

from mosaic.analysis.sources import Status
from mosaic.collector import Hold, tile
from mosaic.hosts import HostIndex, natural_key, qualified, short_name
from mosaic.model import HELD, NO_JOB, STATES, WORKING, Node, Run


class Machine(NamedTuple):
    node: Node
    source: int
    first_job: int
    """Add this to the node's job indexes to get indexes into `Cluster.jobs`."""
    nested: bool = False
    """A glidein on a machine that another source reports, so its cores are counted there."""


def machines(sources: Sequence[Status], domains: Mapping[str, str]) -> list[Machine]:
    """The nodes of all sources, merged by host name, in natural order."""
    found = [
        Machine(node, number, source.first_job)
        for number, source in enumerate(sources)
        for node in source.snapshot.nodes
    ]
    if len(sources) > 1:
        found = _merged(found, [domains.get(source.name, "") for source in sources])
    return sorted(found, key=lambda machine: natural_key(machine.node.name))


def _merged(found: list[Machine], domains: Sequence[str]) -> list[Machine]:
    def host(machine: Machine) -> str:
        return qualified(machine.node.name, domains[machine.source])

    short_names = [short_name(machine.node.name) for machine in found]
    uses = Counter(short_names)
    result = [machine for machine, name in zip(found, short_names, strict=True) if uses[name] == 1]
    namesakes = [machine for machine, name in zip(found, short_names, strict=True) if uses[name] > 1]
    index: HostIndex[list[Machine]] = HostIndex()
    groups: list[list[Machine]] = []
    for machine in sorted(namesakes, key=lambda machine: machine.node.glidein):
        others = [group for group in index.find(host(machine)) if all(m.source != machine.source for m in group)]
        if machine.node.glidein:
            # A namesake on which nothing runs cannot be running this glidein.
            states = {run.state for group in others for other in group for run in other.node.runs}
            result.append(machine._replace(nested=not states.isdisjoint((*WORKING, "unknown"))))
        elif others:
            others[0].append(machine)
        else:
            groups.append([machine])
            index.add(host(machine), groups[-1])
    return result + [_as_one(group) if len(group) > 1 else group[0] for group in groups]


def _as_one(group: list[Machine]) -> Machine:
    group = sorted(group, key=lambda machine: -machine.node.cores)
    node, *others = [_with_global_jobs(machine) for machine in group]
    for other in others:
        gpus, fewer = sorted((node.gpus, other.gpus), key=len, reverse=True)
        shared = (min(pair, key=lambda gpu: (gpu.job == NO_JOB, STATES.index(gpu.state))) for pair in zip(gpus, fewer))  # noqa: B905
        free = [each.memory_free for each in (node, other) if each.memory_free is not None]
        node = structs.replace(
            node,
            runs=(*_overlaid(node, other), *(run for run in node.runs + other.runs if not run.cores)),
            gpus=(*shared, *gpus[len(fewer) :]),
            partitions=tuple(dict.fromkeys(node.partitions + other.partitions)),
            hidden_partitions=tuple(dict.fromkeys(node.hidden_partitions + other.hidden_partitions)),
            load=other.load if node.load is None else node.load,
            memory=node.memory or other.memory,
            memory_free=min(free, default=None),
            memory_used=node.memory_used or other.memory_used,
            threads=max(node.threads, other.threads),
            status="; ".join(dict.fromkeys(filter(None, (node.status, other.status)))),
            note="; ".join(dict.fromkeys(filter(None, (node.note, other.note)))),
            outage=min(filter(None, (node.outage, other.outage)), key=attrgetter("cause"), default=None),  # down first
            noted=node.noted or other.noted,
        )
    return Machine(node, group[0].source, 0)


def _with_global_jobs(machine: Machine) -> Node:
    def moved(job: int) -> int:
        return job if job == NO_JOB else job + machine.first_job

    node = machine.node
    runs = (structs.replace(run, job=moved(run.job), sharers=tuple(map(moved, run.sharers))) for run in node.runs)
    gpus = (structs.replace(gpu, job=moved(gpu.job)) for gpu in node.gpus)
    return structs.replace(node, runs=tuple(runs), gpus=tuple(gpus))


def _overlaid(node: Node, other: Node) -> tuple[Run, ...]:
    """The other's jobs, then its withheld cores, go where the node has no job. Jobs that do not fit share cores."""
    extra = deque(sorted(other.runs, key=lambda run: (run.state not in HELD, STATES.index(run.state))))
    holds: list[Hold] = []
    at = 0.0
    for run in node.runs:
        end = round(at + run.cores, 3)
        while run.state not in HELD and extra and at < end:
            guest = extra.popleft()
            width = min(guest.cores, round(end - at, 3))
            if width < guest.cores:
                extra.appendleft(structs.replace(guest, cores=round(guest.cores - width, 3)))
            wins = guest.state in HELD or STATES.index(guest.state) < STATES.index(run.state)
            holds += _holds(guest if wins else run, at, width)
            at = round(at + width, 3)
        holds += _holds(run, at, end - at)
        at = end
    at = 0.0
    for guest in extra:
        if guest.state in HELD:
            holds += _holds(guest, at, guest.cores)
            at += guest.cores
    return tile(node.cores, holds)


def _holds(run: Run, first: float, cores: float) -> Iterator[Hold]:
    return (Hold(first, cores, run.state, job, run.measured) for job in (run.job, *run.sharers))
