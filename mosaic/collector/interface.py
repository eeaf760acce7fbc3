"""What a scheduler's collector is, and the settings that every source has."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Annotated, ClassVar, Generic, TypeVar

from msgspec import Meta, Struct, structs

from mosaic.collector._advice import Advice, Need, in_plain_words
from mosaic.collector._ended import EndedJobs
from mosaic.collector.documents import Document
from mosaic.collector.process import Deadline
from mosaic.errors import SourceError
from mosaic.model import Request, Snapshot
from mosaic.units import Duration


class Source(Struct, frozen=True, kw_only=True):
    """One `[[source]]` of the config. A collector subclasses this to add settings of its own."""

    kind: Annotated[str, Meta(description="Which collector reads it.")]
    name: Annotated[str, Meta(max_length=100, description="Its label, which is published. Default: the kind.")] = ""
    files: Annotated[
        tuple[Path, ...], Meta(description="Saved output, files or folders, to read instead of asking the scheduler.")
    ] = ()
    interval: Annotated[
        Duration | None, Meta(description="How often it is collected. Default: the top-level `interval`.")
    ] = None
    deadline: Annotated[
        Duration,
        Meta(description="The time for one collection. One that hangs is killed after 1.25 times this plus 5 s."),
    ] = Duration(240)
    domain: Annotated[
        str, Meta(description="The domain of its short host names, to tell them from another source's namesakes.")
    ] = ""
    attributes: Annotated[
        tuple[str, ...], Meta(description="More of the scheduler's job attributes to show on the job page.")
    ] = ()
    queue_head: Annotated[
        int, Meta(ge=0, le=100_000, description="How many waiting jobs to list for each queue. All are counted.")
    ] = 500


S = TypeVar("S", bound=Source)

Rename = Callable[[str, str], str]
"""Given what a name names ("user", "group", "host", "domain", "job", "label") and the name, returns its alias."""


class Collector(ABC, Generic[S]):
    """Reads one kind of scheduler. Register a subclass under the entry-point group `mosaic.collectors`.

    Only `fetch` and `parse` are required. Every failure that is not a bug is a `SourceError`.
    """

    Settings: ClassVar[type[Source]] = Source
    wants_previous: ClassVar[bool] = True
    """If False, `previous` is always None, which saves memory on a large cluster."""
    plans_by_time_limit: ClassVar[bool] = False
    """Whether a job with a shorter time limit may start sooner. Only then is a limit ever called too long."""
    _gives_whole_cores: ClassVar[bool] = False
    """Whether `advise` answers a need of under two cores as it does its `Need.whole_cores`, but for whole nodes."""

    def __init_subclass__(cls, **options: object) -> None:
        super().__init_subclass__(**options)
        if "advise" in vars(cls):  # what was true of its parent's advice may not be of this
            cls._gives_whole_cores = vars(cls).get("_gives_whole_cores", False)

    def __init__(self, settings: S) -> None:
        self.settings = settings

    @abstractmethod
    def fetch(self, previous: Snapshot | None, deadline: Deadline) -> list[Document]:
        """Ask the scheduler, and return its raw output. This is the only method that collects with I/O."""

    @abstractmethod
    def parse(self, documents: Sequence[Document], previous: Snapshot | None) -> Snapshot:
        """Turn fetched or saved output, in any order and under any names, into a snapshot. It reads no clock."""

    @classmethod
    def recognises(cls, document: Document) -> bool:
        """Whether saved output is for `parse`, judged by how it begins, so that a cut-off file is still claimed."""
        return False

    @classmethod
    def is_accounting(cls, document: Document) -> bool:
        """Whether a file that `recognises` claims only tells of the past, so that its age is not the source's."""
        return False

    @classmethod
    def misfit(cls, document: Document) -> str | None:
        """For this scheduler's output that `parse` cannot use: what it is, and the command to run instead."""
        return None

    @classmethod
    def detect(cls) -> dict[str, str] | None:
        """The settings that reach the scheduler that this host belongs to, or None. Quick, and asks no daemon."""
        return None

    @classmethod
    def advise(cls, request: Request, need: Need) -> Advice | None:
        """Say how to change a request so that its job gets what it needs; None if no change would do that.

        It is called by the renderer for jobs that have a `Request`, and reads nothing but its arguments. This
        default gives the amount in words, and no line.
        """
        if need.resource == "cores" and not need.more and request.cores and not request.whole_nodes:
            need = structs.replace(need, held=min(need.held, request.cores))
        return in_plain_words(need)

    def scrub(self, documents: Sequence[Document], rename: Rename | None) -> list[Document]:
        """The same output for a bug report: without secrets, and with names replaced if `rename` is given."""
        raise SourceError(f"the {self.settings.kind} collector cannot take secrets out of its output")

    def fetch_ended(self, cursor: str, since: float, deadline: Deadline) -> list[Document]:
        """Ask the scheduler what has ended since `cursor`, or, if that is empty, since the moment `since`.

        The cursor is the last one that `parse_ended` gave. Asking about a job twice does no harm, and missing one does.
        """
        return []

    def parse_ended(self, documents: Sequence[Document]) -> Iterable[EndedJobs]:
        """Turn fetched or saved output into ended attempts. A collector without this method has no ledger."""
        return ()

    @classmethod
    def recognises_ended(cls, document: Document) -> bool:
        """Whether saved output is for `parse_ended`. It is given only the file's beginning."""
        return False

    def scrub_ended(self, documents: Sequence[Document], rename: Rename | None) -> list[Document]:
        """Do as `scrub` does, for the output of `fetch_ended`. By default none of it is recorded."""
        return []
