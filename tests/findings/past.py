"""A ledger of ended jobs beside a small cluster."""

from itertools import count

from msgspec.structs import replace

from mosaic.analysis.cluster import Cluster
from mosaic.config import Config
from mosaic.config.findings import FindingSettings
from mosaic.model import Ask, Request
from tests.support.ledger import NOON, attempt, fill
from tests.support.records import GIB, node, reading

HOUR = 3600
_ids = count(1)


def ended(ago=HOUR, wall=HOUR, cores=8, busy=None, gib=16, peak=14, **fields):
    """A job of a healthy kind, but for what is given. It keeps `busy` cores busy, and peaks at `peak` GiB."""
    asks = (Ask("cores", cores, option="request_cpus"), Ask("memory", gib * GIB, option="request_memory"))
    usual = {
        "name": "fit",
        "memory": gib * GIB,
        "memory_peak": peak and int(peak * GIB),
        "cpu_seconds": wall * (cores if busy is None else busy),
        "request": Request(asks, cores, gib * GIB),
    }
    return attempt(fields.pop("id", None) or str(next(_ids)), NOON - ago, wall, cores, **usual | fields)


def past(state, attempts, kind="test", jobs=(), threads=1, nodes=None, words=None, **settings):
    """The cluster at noon, on nodes of 64 cores and 256 GiB."""
    config = Config(state=state, findings=FindingSettings(**settings))
    fill(config, attempts)
    nodes = nodes or [node(f"n{n}", ("idle", 64), memory=256 * GIB, threads=threads) for n in range(1, 9)]
    now = reading(nodes, jobs, collected=NOON, **({"words": words} if words else {}))
    return Cluster([replace(now, kind=kind)], config, NOON)
