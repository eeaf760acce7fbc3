"""The cluster without its jobs, for the answer about an ended job. Decoding 250,000 jobs takes most of a second."""

import re

import msgspec
from msgspec import Struct

from mosaic.analysis.cluster import Cluster
from mosaic.collector import Source
from mosaic.config import Config
from mosaic.errors import StoreError
from mosaic.model import Node, Queue, Reading, Run, Snapshot
from mosaic.store.entry import decompress
from mosaic.store.folder import FolderShelf

_NUMBERED = re.compile(r"(?:[^#/]*#)?(\d+)(?:[._+#].*)?")


class _Snapshot(Struct):
    time: float | None
    nodes: tuple[Node, ...]
    queues: tuple[Queue, ...] = ()


class _Picture(Struct):
    snapshot: _Snapshot


def outline_without(config: Config, name: str, now: float) -> Cluster | None:
    """Return the sources' nodes, if `name` is a job's number that is nowhere in their snapshots. Otherwise None."""
    if not (numbered := _NUMBERED.fullmatch(name)):
        return None
    try:
        readings = [_reading(config, source, numbered[1].encode(), now) for source in config.sources]
    except (StoreError, LookupError, ValueError):
        return None
    return Cluster(readings, config, now)


def _reading(config: Config, source: Source, absent: bytes, now: float) -> Reading:
    """Raises LookupError if the snapshot may have the number, or if only memcached may have the snapshot."""
    stored = FolderShelf(config.state).read(source.name)
    if not stored or absent in (data := decompress(stored[1])):
        raise LookupError(source.name)
    outline = msgspec.msgpack.decode(data, type=_Picture).snapshot
    nodes = tuple(msgspec.structs.replace(node, runs=(Run("idle", node.cores),), gpus=()) for node in outline.nodes)
    snapshot = Snapshot(time=outline.time, nodes=nodes, queues=outline.queues)
    return Reading(
        name=source.name,
        kind=source.kind,
        interval=stored[0].interval,
        snapshot=snapshot,
        collected=stored[0].collected,
    )
