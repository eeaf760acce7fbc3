"""The Slurm collector."""

from collections.abc import Iterable, Sequence

from mosaic.collector import Advice, Collector, Deadline, Document, EndedJobs, Need, Rename
from mosaic.model import Request, Snapshot

from . import _kinds
from ._settings import SlurmSource

__all__ = ["Slurm", "SlurmSource"]


class Slurm(Collector[SlurmSource]):
    """Reads one cluster through Slurm's commands or slurmrestd, and measures its jobs with sstat or Prometheus."""

    Settings = SlurmSource
    plans_by_time_limit = True
    _gives_whole_cores = True

    def fetch(self, previous: Snapshot | None, deadline: Deadline) -> list[Document]:
        from ._fetch import fetch

        return fetch(self.settings, previous, deadline)

    def parse(self, documents: Sequence[Document], previous: Snapshot | None) -> Snapshot:
        from ._parse import parse

        return parse(documents, previous, self.settings)

    @classmethod
    def recognises(cls, document: Document) -> bool:
        return _kinds.kind_of(document) is not None

    @classmethod
    def is_accounting(cls, document: Document) -> bool:
        return _kinds.kind_of(document) == "steps" and b"totalcpu" in document.head.lower()

    @classmethod
    def misfit(cls, document: Document) -> str | None:
        return _kinds.misfit(document)

    @classmethod
    def detect(cls) -> dict[str, str] | None:
        from ._commands import detect

        return detect()

    @classmethod
    def advise(cls, request: Request, need: Need) -> Advice | None:
        from ._advice import advise

        return advise(request, need)

    def scrub(self, documents: Sequence[Document], rename: Rename | None) -> list[Document]:
        from ._scrub import scrub

        return scrub(documents, rename)

    def fetch_ended(self, cursor: str, since: float, deadline: Deadline) -> list[Document]:
        from ._ended.fetch import fetch

        return fetch(self.settings, cursor, since, deadline)

    def parse_ended(self, documents: Sequence[Document]) -> Iterable[EndedJobs]:
        from ._ended.parse import parse

        return parse(documents)

    @classmethod
    def recognises_ended(cls, document: Document) -> bool:
        from ._ended.parse import recognises

        return recognises(document)

    def scrub_ended(self, documents: Sequence[Document], rename: Rename | None) -> list[Document]:
        from ._ended.scrub import scrub

        return scrub(documents, rename)
