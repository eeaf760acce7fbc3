"""The demo's site: a simulated day and the weeks before it, through the real collectors, history and renderer."""

from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from pathlib import Path

from msgspec import structs

from mosaic.analysis.cluster import Cluster
from mosaic.collector import Source
from mosaic.config import Config
from mosaic.demo._config import fresh_config
from mosaic.demo._matching import matching
from mosaic.demo._past import Past, charge_habits
from mosaic.demo.hardware import university
from mosaic.demo.simulation import Simulation
from mosaic.model import Reading
from mosaic.pipeline._previous import Previous
from mosaic.pipeline._snapshots import from_documents
from mosaic.pipeline.render import add_to_history, render
from mosaic.store.entry import Entry, Outcome, Picture, compress, digest, encode
from mosaic.store.folder import FolderShelf
from mosaic.timings import Timings

_STEPS = (600,) * 6 + (1800,) * 46
"""The seconds between collections, from now back through a day. The last hour's give the recent efficiencies."""
_CORE_STEPS = 1_000_000
"""A larger pool gets a shorter past, so that it builds about as fast."""

Progress = Callable[[Sequence[float]], Iterable[float]]


def build_demo(cores: int, seed: int, out: Path, now: float, progress: Progress = iter) -> None:
    """The caller holds the site's lock."""
    simulation = Simulation(cores, seed, now, university(cores))
    moments = sorted(now - past for past in accumulate(_STEPS[: max(_CORE_STEPS // cores, 1)], initial=0))
    config = fresh_config(simulation, out)
    readings: list[Reading] = []
    for moment in progress(moments):
        readings = _collected(simulation, config, moment, readings)
        if moment == now:
            Past(simulation, seed).store(config)
            charge_habits(Cluster(readings, config, now), moments[0], moments[-2])
            render(config, readings, now, Timings())
        else:
            add_to_history(config, readings, moment)


def _collected(simulation: Simulation, config: Config, moment: float, before: Sequence[Reading]) -> list[Reading]:
    """Return the readings of a moment. Those of the day's end are also stored."""
    output, earlier = simulation.output(moment), {reading.name: reading.snapshot for reading in before}
    interval = moment - (before[0].collected or 0) if before else _STEPS[-1]
    last = int(moment) == simulation.end

    def reading(source: Source) -> Reading:
        name, previous, documents = source.name, earlier.get(source.name), output[source.name]
        if last and source.kind == "htcondor":
            documents = [*documents, matching(documents)]
        outcome = Outcome(name=name, kind=source.kind, interval=interval, attempted=moment, seconds=0)
        entry = Entry(outcome, picture=Picture(previous)) if previous else None
        picture, _ = from_documents(config, source, lambda _: documents, Timings(), lambda: Previous.of(entry))
        snapshot = structs.replace(picture.snapshot, simulated=True)
        if last:
            packed = compress(encode(Picture(snapshot)))
            outcome = structs.replace(outcome, collected=moment, digest=digest(packed), size=len(packed))
            FolderShelf(config.state).write(outcome, packed)
        return Reading(name=name, kind=source.kind, interval=interval, snapshot=snapshot, collected=moment)

    return list(map(reading, config.sources))
