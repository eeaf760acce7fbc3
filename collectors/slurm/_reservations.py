"""Which CPUs the reservations withhold. A node's own flags come seconds late, and do not say which."""

from collections.abc import Callable, Iterator, Sequence

from mosaic import model

from . import _states
from ._records import Cluster, JobRecord, NodeRecord, Reservation
from ._seats import Seat, Seating, every_cpu, lowest, of_cores, specialised

Reserved = tuple[Reservation, int]
"""A reservation with the CPUs that it takes of one node."""


def reservations_by_node(cluster: Cluster, seating: Seating) -> Callable[[NodeRecord], Sequence[Reserved] | None]:
    """Return a function that gives a node's reservations in force, or None where only its flags tell."""
    found: dict[str, list[Reserved]] = {}
    for each in sorted(cluster.reservations, key=repr):
        for node, cpus in _taken(each, seating):
            found.setdefault(node.name, []).append((each, cpus))
    booked = {node.name for each in cluster.coming for node in map(seating.find, each.nodes) if node}
    all_known = "reservations" in cluster.kinds and not cluster.config.private_reservations

    def of_node(node: NodeRecord) -> Sequence[Reserved] | None:
        # A floating reservation flags its nodes before it begins.
        known = node.name in booked or (all_known and "MAINTENANCE" not in _states.flags(node))
        return found.get(node.name, () if known else None)

    return of_node


def reservations(cluster: Cluster, seating: Seating, now: float | None) -> tuple[model.Reservation, ...]:
    """Return the reservations of nodes that have not ended, earliest first."""
    found = []
    for each in sorted(cluster.reservations | cluster.coming, key=lambda each: (each.began or 0, repr(each))):
        active = each in cluster.reservations
        nodes = [node for node in map(seating.find, each.nodes) if node]
        if nodes and (active or (each.began and not (now and each.ends and each.ends <= now))):
            part = bool(each.core_count and each.core_count < sum(map(_usable_cores, nodes)))
            cores = (each.core_count or 0) * nodes[0].threads if part else None
            names = tuple(node.name for node in nodes)
            found.append(model.Reservation(each.name, each.began, each.ends, names, each.maintenance, active, cores))
    return tuple(found)


def _taken(each: Reservation, seating: Seating) -> Iterator[tuple[NodeRecord, int]]:
    nodes = {name: node for name in each.nodes if (node := seating.find(name))}
    if cores := dict(each.cores):
        for name, node in nodes.items():
            yield node, of_cores(node, cores[name]) if name in cores else every_cpu(node)
    elif not each.core_count or each.core_count >= sum(map(_usable_cores, nodes.values())):
        yield from ((node, every_cpu(node)) for node in nodes.values())
    elif len(nodes) == 1:
        (node,) = nodes.values()
        yield node, _counted(each, node, seating.by_node.get(node.name, ()), seating.jobs)


def _usable_cores(node: NodeRecord) -> int:
    return (node.sockets * node.cores_per_socket or node.cpus) - node.specialised_cores


def _counted(each: Reservation, node: NodeRecord, seats: Sequence[Seat], jobs: Sequence[JobRecord]) -> int:
    """Which cores it has is not told, so it gets those of its own jobs and then the first free ones."""
    used, free = 0, every_cpu(node) & ~specialised(node)
    for seat in seats:
        if jobs[seat.job].state == "running":
            used |= seat.cpus if jobs[seat.job].reservation == each.name else 0
            free &= ~seat.cpus
    return used | lowest(free, of_cores(node, ((0, each.core_count or 0),)).bit_count() - used.bit_count())
