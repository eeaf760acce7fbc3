"""What a live collection learns beside the ads, and how release 1.0.0 recorded that."""

from collections.abc import Iterable
from typing import Annotated, Literal

from msgspec import Meta, Struct

from mosaic.collector import FetchLog, Gap

from ._ads import Ad, Count, Name, Text

Closure = Literal["stopping", "unhealthy", "refusing"]
"""Why a free slot takes no job: its Requirements, its Healthy or its START is false."""


class QueueLog(Struct, frozen=True, omit_defaults=True):
    """A schedd's exact counts, or why it gave none."""

    name: Name
    idle: Count | None = None
    held: Count | None = None
    unmaterialized: Count = 0
    """The jobs that its factories have yet to put into the queue."""
    failure: str = ""


class Log(FetchLog, frozen=True, kw_only=True):
    queues: tuple[QueueLog, ...] = ()
    closed: dict[Closure, tuple[str, ...]] = {}  # noqa: RUF012 (msgspec copies it)
    """The names of the slots for which the collector found such an expression false."""


class HistoryLog(FetchLog, frozen=True, kw_only=True):
    """What a read of the schedds' histories learns beside the ads. Its fields are those of `EndedJobs`."""

    cursor: str = ""
    through: float | None = None
    more: bool = False
    gaps: tuple[Gap, ...] = ()


class Tally(Ad):
    """The ad that release 1.0.0 put among a schedd's jobs in place of a `QueueLog`."""

    name: Name
    my_type: str
    format: Annotated[int, Meta(ge=1, le=1)]
    idle: Count | None = None
    held: Count | None = None
    failure: Text = ""


TALLY_TYPE = "mosaicqueue"


def queue_logs(logs: Iterable[Log], tallies: Iterable[Tally]) -> list[QueueLog]:
    """Return what was logged of each schedd, in either form, in a fixed order."""
    old = (QueueLog(tally.name, tally.idle, tally.held, failure=tally.failure) for tally in tallies)
    return sorted({*old, *(queue for log in logs for queue in log.queues)}, key=repr)
