"""How far each source can be trusted now."""

from msgspec import Struct, structs

from mosaic.config import Config
from mosaic.model import Gpu, Node, Reading, Run, Snapshot

# Collectors on other hosts have other clocks.
CLOCK_SLACK = 120


class Status(Struct, frozen=True, kw_only=True):
    """A source, judged at the moment of rendering."""

    name: str
    kind: str
    interval: float
    collected: float | None
    error: str | None
    stale: bool
    stale_age: float
    silent: bool
    """It has said nothing for so long that its cores are unknown."""
    snapshot: Snapshot
    """Without jobs if the source is silent, and without nodes too if it has never answered."""
    first_job: int = 0
    """Where its jobs begin in `Cluster.jobs`."""

    @property
    def ok(self) -> bool:
        return self.error is None and self.collected is not None

    @property
    def jobs(self) -> slice:
        """Its part of `Cluster.jobs`, and of every job column."""
        return slice(self.first_job, self.first_job + len(self.snapshot.jobs))


def judge(reading: Reading, config: Config, now: float) -> Status:
    """A source is stale once an attempt has failed or its data is old. Data from the future has no known age."""
    age = float("inf") if reading.collected is None or reading.snapshot is None else now - reading.collected
    stale_age = config.stale_age(reading.interval)
    silent = abs(age) > config.unknown_age(reading.interval)
    snapshot = reading.snapshot or Snapshot(time=None, nodes=())
    error = reading.error
    if age < -CLOCK_SLACK and error is None:
        error = "its data is dated in the future; check the clocks of the hosts that collect and render"
    return Status(
        name=reading.name,
        kind=reading.kind,
        interval=reading.interval,
        collected=reading.collected if reading.snapshot else None,
        error=error,
        stale=error is not None or age > stale_age,
        stale_age=stale_age,
        silent=silent,
        snapshot=Snapshot(time=None, nodes=tuple(map(_unknown, snapshot.nodes))) if silent else snapshot,
    )


def _unknown(node: Node) -> Node:
    return structs.replace(
        node,
        runs=(Run("unknown", node.cores),),
        gpus=tuple(Gpu("unknown", gpu.model, memory=gpu.memory) for gpu in node.gpus),
        load=None,
        memory_free=None,
        memory_used=None,
        status="",
        outage=None,
        asleep=False,
    )
