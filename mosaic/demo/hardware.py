"""The simulated machines, and what befalls them during the day."""

import math
from collections.abc import Iterator, Sequence
from random import Random
from typing import Literal

from msgspec import Struct

from mosaic.demo import habits
from mosaic.demo.habits import Habit

_RACK = 16
_FEWEST_FOR_TROUBLE = 6


class Trouble(Struct, frozen=True):
    """Something that befalls a few neighbouring machines."""

    what: Literal["down", "offline", "maintenance", "owner", "draining", "sick", "stranded"]
    reason: str = ""
    share: float = 0.01
    """Of the machines of its model; one at least."""
    begins: float = -30 * 3600
    """Like every moment inside the simulation, in seconds from the end of the day."""
    ends: float = math.inf


class Model(Struct, frozen=True):
    """Machines that were bought together."""

    prefix: str
    share: float
    """Of the cores of the whole simulation."""
    cores: int
    memory: int
    """GiB."""
    habits: tuple[Habit, ...]
    partition: str = ""
    threads: int = 1
    gpus: int = 0
    gpu_model: str = ""
    gpu_memory: int = 0
    """GiB."""
    site: str = ""
    """Set for glideins."""
    troubles: tuple[Trouble, ...] = ()


class Cluster(Struct, frozen=True):
    """What one scheduler manages."""

    name: str
    kind: str
    models: tuple[Model, ...]


class Machine(Struct, frozen=True):
    """One node."""

    name: str
    model: Model
    trouble: Trouble | None = None

    def condition(self, now: float) -> str:
        """What is the matter with it at that moment, if anything."""
        trouble = self.trouble
        return trouble.what if trouble and trouble.begins <= now < trouble.ends else ""


def _site(name: str, share: float, cores: int) -> Model:
    return Model("wn", share, cores, 4 * cores, habits.GRID, site=name)


_SICK, _STRANDED = Trouble("sick"), Trouble("stranded")
_POWER_CUT = Trouble("down", share=0.25, begins=-15 * 3600, ends=-11.5 * 3600)
_OLD_AGE = (
    Trouble("down", share=0.03, begins=-3 * 3600),
    Trouble("maintenance", "maintenance: new disks", 0.04, begins=-6 * 3600),
    Trouble("owner", share=0.06),
    _SICK,
    _STRANDED,
)
_UPKEEP = (_POWER_CUT, Trouble("draining", "kernel update", 0.04, begins=-2 * 3600), Trouble("offline", "fan failed"))
_HPC_UPKEEP = (
    Trouble("down", "Not responding", begins=-50 * 60),
    Trouble("offline", "bad DIMM in bank 3", begins=-9 * 3600),
    Trouble("maintenance", "firmware"),
    Trouble("owner", "workshop", begins=-4 * 3600),
    _SICK,
    _STRANDED,
)

CAMPUS = Cluster(
    "campus",
    "htcondor",
    (
        Model("c", 0.11, 128, 512, habits.THROUGHPUT),
        Model("b", 0.25, 64, 256, habits.THROUGHPUT, troubles=_UPKEEP),
        Model("a", 0.15, 32, 128, habits.THROUGHPUT, troubles=_OLD_AGE),
        Model("condo", 0.04, 48, 192, habits.CONDO),
        Model("gpu", 0.024, 32, 256, habits.TRAINING, gpus=4, gpu_model="NVIDIA L40S", gpu_memory=48),
        _site("Lakeside", 0.03, 16),
        _site("Northfield", 0.022, 16),
        _site("Harbour", 0.018, 8),
        _site("Highland", 0.014, 8),
        _site("Riverbend", 0.008, 8),
    ),
)
HPC = Cluster(
    "hpc",
    "slurm",
    (
        Model("mpi", 0.107, 128, 512, habits.PARALLEL, "parallel"),
        Model("smt", 0.037, 64, 128, habits.TWO_THREADS, "short", threads=2),
        Model("hx", 0.021, 64, 512, habits.TRAINING, "gpu", gpus=8, gpu_model="h100", gpu_memory=80),
        Model("cn", 0.153, 48, 192, habits.SHARED, "batch", troubles=_HPC_UPKEEP),
        Model("ax", 0.016, 32, 256, habits.TRAINING, "gpu", gpus=4, gpu_model="a100", gpu_memory=40),
    ),
)


def machines(cluster: Cluster, cores: int, dice: Random) -> Iterator[list[Machine]]:
    """The cluster's machines, model by model, in a simulation of `cores` cores."""
    owed = 0.0
    for model in cluster.models:
        owed += model.share * cores
        count = max(round(owed / model.cores), 0) if owed >= 0.9 * model.cores else 0
        owed -= count * model.cores
        troubles = _strike(model.troubles, count, dice)
        yield [Machine(_host_name(model, number, count), model, troubles.get(number)) for number in range(count)]


def _host_name(model: Model, number: int, count: int) -> str:
    if model.site:
        return f"{model.prefix}{number + 1:03}.{model.site.lower()}.example.org"
    rack, place = divmod(number, _RACK)
    return f"{model.prefix}-r{rack + 1:0{max(len(str(count // _RACK + 1)), 2)}}n{place + 1:02}.example.org"


def _strike(troubles: Sequence[Trouble], count: int, dice: Random) -> dict[int, Trouble]:
    """Each trouble falls on a row of machines within its own stretch of them, so that no two meet."""
    struck: dict[int, Trouble] = {}
    if troubles and count >= max(_FEWEST_FOR_TROUBLE, 2 * len(troubles)):
        stretch = count // len(troubles)
        for place, trouble in enumerate(troubles):
            length = min(max(round(trouble.share * count), 1), stretch)
            first = place * stretch + dice.randint(0, stretch - length)
            struck.update(dict.fromkeys(range(first, first + length), trouble))
    return struck
