"""What a collection needs of the one before. NumPy is imported only when that is read."""

from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from mosaic.collector import Source
from mosaic.config import Config
from mosaic.errors import StoreError
from mosaic.model import Node, Run, Snapshot
from mosaic.store import Entry, Picture
from mosaic.store._encoded import decode_but_jobs
from mosaic.store.entry import decompress
from mosaic.store.folder import FolderShelf

if TYPE_CHECKING:
    from mosaic.analysis._earlier import Earlier


class Previous(NamedTuple):
    """The stored entry, and what tracking takes from it."""

    entry: Entry | None
    earlier: "Earlier"

    @property
    def snapshot(self) -> Snapshot | None:
        """That of the entry."""
        return _snapshot_of(self.entry)

    @classmethod
    def of(cls, entry: Entry | None) -> "Previous":
        """Take it from a stored entry."""
        from mosaic.analysis._earlier import Earlier

        return cls(entry, Earlier.of(_snapshot_of(entry)))

    @classmethod
    def outline(cls, config: Config, source: Source) -> "Previous | None":
        """Read it without the jobs and core ranges, which only a collector would need. None if it cannot be read.

        The jobs are decoded a few at a time, which takes a fraction of the memory.
        """
        from mosaic.analysis._earlier import Earlier
        from mosaic.analysis._stored_jobs import StoredJobs

        with suppress(StoreError, ValueError, RecursionError):
            if (found := FolderShelf(config.state).read(source.name)) and found[0].kind == source.kind:
                picture, jobs = decode_but_jobs(decompress(found[1]))
                stored = picture.snapshot
                outline = Snapshot(
                    time=stored.time,
                    nodes=tuple(_outlined(node) for node in stored.nodes if is_fixed(node) or node.gpus),
                    samples=stored.samples,
                    watched=stored.watched,
                    services=stored.services,
                )
                entry = Entry(found[0], picture=Picture(outline, picture.vanished))
                return cls(entry, Earlier.of(outline, StoredJobs(jobs).batches()))
        return None


def is_fixed(node: Node) -> bool:
    """Return whether it is missed when it goes, unlike a pilot or a cloud node."""
    return not (node.glidein or node.transient)


def _snapshot_of(entry: Entry | None) -> Snapshot | None:
    return entry.picture.snapshot if entry and entry.picture else None


def _outlined(node: Node) -> Node:
    """Return what is needed to miss a node, or to track its GPUs."""
    runs = (Run("idle", node.cores),)
    return Node(node.name, runs, node.partitions, node.glidein, gpus=node.gpus, transient=node.transient)
