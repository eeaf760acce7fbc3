"""What a live collection learns beside the ads, and how release 1.0.0 recorded that."""

from collections.abc import Iterable
from typing import Annotated, Literal

from msgspec import Meta, Struct

from mosaic.collector import FetchLog, Gap

from ._ads import Ad, Count, Moment, Name, Text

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
    advertised: bool = True
    """Whether the collector has its ad."""
    listed_as: str = ""
    """Its name in `schedds`, where that differs. Once its ad has gone, it has no other."""

    @property
    def fault(self) -> str:
        """What is wrong with the schedd, if anything."""
        return "" if not self.failure else "does not answer" if self.advertised else "is not known to the collector"


class Errand(Struct, frozen=True):
    """Which waiting jobs are to be matched against which slots."""

    schedds: dict[str, str]
    """For each, a constraint that picks its jobs among a few others."""
    ids: frozenset[str]
    constraint: str
    most_jobs: int
    most_requests: int


SlotSet = Annotated[str, Meta(pattern=r"^[0-9a-f]+\Z")]
"""A hexadecimal number with a bit for each of `Matches.slots`."""


class Match(Struct, frozen=True, omit_defaults=True):
    """How the jobs of one request match the slots. The sentences are those of `model.Needs`."""

    jobs: tuple[Name, ...]
    suits: SlotSet = "0"
    takes: SlotSet = "0"
    unmet: Text = ""
    unmet_now: Text = ""


class Matches(Struct, frozen=True, omit_defaults=True):
    slots: tuple[Name, ...] = ()
    requests: tuple[Match, ...] = ()


class Log(FetchLog, frozen=True, kw_only=True):
    queues: tuple[QueueLog, ...] = ()
    closed: dict[Closure, tuple[str, ...]] = {}  # noqa: RUF012 (msgspec copies it)
    """The names of the slots for which the collector found such an expression false."""
    negotiators: tuple[Moment, ...] | None = None
    """When the collector last heard from each; 0 if it does not say. None if it was not asked, or failed."""
    negotiator_failure: str = ""
    choosy: tuple[str, ...] = ()
    """The names of the free slots whose START depends on the job."""
    matches: Matches | None = None
    match_failure: str = ""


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
