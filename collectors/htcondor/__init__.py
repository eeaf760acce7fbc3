"""The collector for HTCondor pools."""

from collections.abc import Sequence

from mosaic.collector import Collector, Deadline, Document, Rename
from mosaic.model import Snapshot

from .settings import HTCondorSource

__all__ = ["HTCondor", "HTCondorSource"]


class HTCondor(Collector[HTCondorSource]):
    """Reads slots from a pool's collector and jobs from its schedds, or both from saved output."""

    Settings = HTCondorSource

    def fetch(self, previous: Snapshot | None, deadline: Deadline) -> list[Document]:
        from .fetch import fetch

        return fetch(self.settings, deadline)

    def parse(self, documents: Sequence[Document], previous: Snapshot | None) -> Snapshot:
        from .parse import parse

        return parse(documents, self.settings)

    @classmethod
    def recognises(cls, document: Document) -> bool:
        from .forms import holds_ads

        return holds_ads(document)

    @classmethod
    def misfit(cls, document: Document) -> str | None:
        from .forms import misfit

        return misfit(document)

    @classmethod
    def detect(cls) -> dict[str, str] | None:
        from .fetch import detect

        return detect()

    def scrub(self, documents: Sequence[Document], rename: Rename | None) -> list[Document]:
        from .scrub import scrub

        return scrub(documents, self.settings, rename)
