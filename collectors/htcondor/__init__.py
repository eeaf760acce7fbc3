"""The collector for HTCondor pools."""

from collections.abc import Iterable, Sequence

from mosaic.collector import Advice, Collector, Deadline, Document, EndedJobs, Need, Rename
from mosaic.model import Request, Snapshot

from ._settings import HTCondorSource

__all__ = ["HTCondor", "HTCondorSource"]


class HTCondor(Collector[HTCondorSource]):
    """Reads slots from a pool's collector, and jobs and their history from its schedds; or all from saved output."""

    Settings = HTCondorSource
    wants_previous = False
    _gives_whole_cores = True

    def fetch(self, previous: Snapshot | None, deadline: Deadline) -> list[Document]:
        from ._fetch import fetch

        return fetch(self.settings, deadline)

    def parse(self, documents: Sequence[Document], previous: Snapshot | None) -> Snapshot:
        from ._parse import parse

        return parse(documents, self.settings)

    @classmethod
    def recognises(cls, document: Document) -> bool:
        from ._forms import holds_ads
        from ._history import holds_no_snapshot

        return holds_ads(document) and not holds_no_snapshot(document)

    @classmethod
    def misfit(cls, document: Document) -> str | None:
        from . import _forms, _history

        return _history.misfit(document) or _forms.misfit(document)

    @classmethod
    def detect(cls) -> dict[str, str] | None:
        from ._fetch import detect

        return detect()

    @classmethod
    def advise(cls, request: Request, need: Need) -> Advice | None:
        from ._advice import advise

        return advise(request, need)

    def scrub(self, documents: Sequence[Document], rename: Rename | None) -> list[Document]:
        from ._scrub import scrub

        return scrub(documents, self.settings, rename)

    def fetch_ended(self, cursor: str, since: float, deadline: Deadline) -> list[Document]:
        from ._fetch_ended import fetch_ended

        return fetch_ended(self.settings, cursor, since, deadline)

    def parse_ended(self, documents: Sequence[Document]) -> Iterable[EndedJobs]:
        from ._attempts import parse_ended

        return parse_ended(documents)

    @classmethod
    def recognises_ended(cls, document: Document) -> bool:
        from ._history import holds_history

        return holds_history(document)

    def scrub_ended(self, documents: Sequence[Document], rename: Rename | None) -> list[Document]:
        from ._scrub_ended import scrub_ended

        return scrub_ended(documents, self.settings, rename)
