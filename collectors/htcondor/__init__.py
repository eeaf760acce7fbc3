"""The collector for HTCondor pools."""

from collections.abc import Sequence

from mosaic.collector import Advice, Collector, Deadline, Document, Need, Rename
from mosaic.model import Request, Snapshot

from ._settings import HTCondorSource

__all__ = ["HTCondor", "HTCondorSource"]


class HTCondor(Collector[HTCondorSource]):
    """Reads slots from a pool's collector and jobs from its schedds, or both from saved output."""

    Settings = HTCondorSource
    wants_previous = False

    def fetch(self, previous: Snapshot | None, deadline: Deadline) -> list[Document]:
        from ._fetch import fetch

        return fetch(self.settings, deadline)

    def parse(self, documents: Sequence[Document], previous: Snapshot | None) -> Snapshot:
        from ._parse import parse

        return parse(documents, self.settings)

    @classmethod
    def recognises(cls, document: Document) -> bool:
        from ._forms import holds_ads

        return holds_ads(document)

    @classmethod
    def misfit(cls, document: Document) -> str | None:
        from ._forms import misfit

        return misfit(document)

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
