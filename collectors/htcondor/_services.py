"""Whether the daemons that start jobs are at work. Only a fetch log tells, so saved ads alone say nothing of them."""

from collections.abc import Iterable, Sequence

from mosaic.model import Service

from ._log import Log, QueueLog


def negotiator(logs: Iterable[Log], heard_since: float) -> tuple[Service, ...]:
    """Return one service for all of the pool's negotiators, since any of them may be a spare; none if not asked."""
    asked = [log for log in logs if log.negotiators is not None or log.negotiator_failure]
    if not asked:
        return ()
    heard = [moment for log in asked for moment in log.negotiators or ()]
    if any(log.negotiator_failure for log in asked) or any(not 0 < moment < heard_since for moment in heard):
        return (Service("negotiator"),)
    return (Service("negotiator", fault="has stopped reporting" if heard else "is not known to the collector"),)


def schedds(logs: Sequence[QueueLog], spellings: dict[str, str]) -> tuple[Service, ...]:
    """Return a service for each schedd that was asked. `spellings` has the names of their queues."""
    found = {log.listed_as or log.name: log for log in logs}
    return tuple(Service("schedd", name, log.fault, spellings[log.name]) for name, log in sorted(found.items()))
