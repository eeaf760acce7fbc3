"""Missing a scheduler's daemon that has stopped, which the scheduler itself just stops mentioning."""

from collections.abc import Callable

from msgspec import structs

from mosaic.model import Queue, Service, Snapshot
from mosaic.store import Entry


def with_gone_services(previous: Entry | None, snapshot: Snapshot, horizon: float) -> Snapshot:
    """Add the named services that the source has reported since `horizon`, and does not in this snapshot."""
    if not previous or not previous.picture or (seen := previous.outcome.collected) is None:
        return snapshot
    present = {(service.kind, service.name) for service in snapshot.services}
    gone = [
        structs.replace(service, fault="has gone", seen=service.seen or seen)
        for service in previous.picture.snapshot.services
        if service.name and (service.kind, service.name) not in present and (service.seen or seen) > horizon
    ]
    return structs.replace(snapshot, services=(*snapshot.services, *gone)) if gone else snapshot


def with_unknown_queues(snapshot: Snapshot, missed: Callable[[Service], bool]) -> Snapshot:
    """Drop the services that are no longer missed, and list the queues of the others with unknown counts."""
    if not any(service.seen for service in snapshot.services):
        return snapshot
    services = tuple(service for service in snapshot.services if not service.seen or missed(service))
    listed = {queue.name for queue in snapshot.queues}
    unknown = [
        Queue(service.queue, None, None, open=None, note=f"its {service.kind} {service.fault}")
        for service in services
        if service.seen and service.queue and service.queue not in listed
    ]
    snapshot = structs.replace(snapshot, services=services, queues=(*snapshot.queues, *unknown))
    nothing_known = unknown and all(queue.pending is None for queue in snapshot.queues)
    return structs.replace(snapshot, pending=None, held=None) if nothing_known else snapshot
