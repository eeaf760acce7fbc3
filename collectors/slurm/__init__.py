"""The Slurm collector."""

from collections.abc import Sequence

from mosaic.collector import Collector, Deadline, Document
from mosaic.model import Snapshot

from . import _kinds
from ._settings import SlurmSource

__all__ = ["Slurm", "SlurmSource"]


class Slurm(Collector[SlurmSource]):
    """Reads one cluster through Slurm's commands or slurmrestd, and measures its jobs with sstat or Prometheus."""

    Settings = SlurmSource

    def fetch(self, previous: Snapshot | None, deadline: Deadline) -> list[Document]:
        raise NotImplementedError

    def parse(self, documents: Sequence[Document], previous: Snapshot | None) -> Snapshot:
        from ._parse import parse

        return parse(documents, previous, self.settings)

    @classmethod
    def recognises(cls, document: Document) -> bool:
        return _kinds.kind_of(document) is not None

    @classmethod
    def misfit(cls, document: Document) -> str | None:
        return _kinds.misfit(document)
