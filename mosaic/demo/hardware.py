"""The simulated machines, and what befalls them during the day."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from random import Random
from typing import Literal

from msgspec import Struct, structs

from mosaic.demo import habits
from mosaic.demo.habits import Habit

_RACK = 16
_FEWEST_FOR_TROUBLE = 6
_FEWEST_CORES_FOR_ALL = 4000


class Trouble(Struct, frozen=True):
    """Something that befalls a few neighbouring machines."""

    what: Literal["down", "offline", "maintenance", "owner", "draining", "sick", "stranded", "zero_metrics", "failing"]
    reason: str = ""
    share: float = 0.01
    """Of the machines of its model; one at least."""
    begins: float = -30 * 3600
    """Like every moment inside the simulation, in seconds from the end of the day."""
    ends: float = math.inf
    by: str = "root"
    """The account that told the scheduler."""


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
    gpu_offer: Literal["", "divided", "mig", "shard", "renamed", "claimed"] = ""
    """How its GPUs are handed out, if not whole and by their usual name. `gpus` counts the parts that jobs get."""
    static_slot: int = 0
    """The cores of each of its static slots, if it has those."""
    first_troubles: tuple[Trouble, ...] = ()
    """These fall on its first machines that have no other, where `troubles` fall by chance."""

    @property
    def shared(self) -> bool:
        """Whether it takes jobs of any kind, several at a time."""
        return self.habits in (habits.SHARED, habits.THROUGHPUT)


class Cluster(Struct, frozen=True):
    """What one scheduler manages."""

    name: str
    kind: str
    models: tuple[Model, ...]
    accounting: Literal["cgroup", "linux"] = "cgroup"
    """Slurm's JobAcctGatherType."""
    settings: dict[str, str] = {}
    """Those that mosaic should read it with."""
    failing_node: bool = False
    """One of its machines has lately failed every job at once, and so stands empty."""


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
_FAILING = Trouble("failing", begins=-9 * 3600)
_POWER_CUT = Trouble("down", share=0.27, begins=-15 * 3600, ends=-11.5 * 3600)
_STILL_FULL = Trouble("draining", "replace InfiniBand cable", begins=-5 * 60, by="ops")
_MISHAPS = (
    Trouble("draining", "NHC: check_fs_mount: /scratch not mounted", 0.09, begins=-100 * 60),
    Trouble("down", "power supply failed", begins=-7 * 3600, by="ops"),
)
_OLD_AGE = (
    Trouble("down", share=0.03, begins=-3 * 3600),
    Trouble("maintenance", "maintenance: new disks", 0.04, begins=-6 * 3600),
    Trouble("owner", share=0.06),
    _SICK,
    _STRANDED,
)
_UPKEEP = (_POWER_CUT, Trouble("draining", "kernel update", 0.04, begins=-2 * 3600), Trouble("offline", "fan failed"))
_HPC_UPKEEP = (
    Trouble("down", "Not responding", begins=-50 * 60, by="slurm"),
    Trouble("offline", "bad DIMM in bank 3", begins=-9 * 3600, by="ops"),
    Trouble("maintenance", "firmware"),
    Trouble("owner", "workshop", begins=-4 * 3600),
    _SICK,
    _STRANDED,
)

CAMPUS = Cluster(
    "campus",
    "htcondor",
    (
        Model("c", 0.11, 128, 512, habits.REUSED_SLOTS),
        Model("b", 0.238, 64, 256, habits.THROUGHPUT, troubles=_UPKEEP),
        Model("a", 0.15, 32, 128, habits.THROUGHPUT, troubles=_OLD_AGE),
        Model("old", 0.011, 32, 128, habits.STATIC_SLOTS, static_slot=4),
        Model("condo", 0.036, 48, 192, habits.CONDO),
        Model("gpu", 0.024, 32, 256, habits.TRAINING, gpus=4, gpu_model="NVIDIA L40S", gpu_memory=48),
        Model("gs", 0.005, 32, 256, habits.DIVIDED_GPUS, "", 1, 8, "NVIDIA L40S", 48, gpu_offer="divided"),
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
        Model("mpi", 0.107, 128, 512, habits.PARALLEL, "parallel", first_troubles=(_STILL_FULL,)),
        Model("smt", 0.037, 64, 128, habits.TWO_THREADS, "short", threads=2),
        Model("hx", 0.021, 64, 512, habits.TRAINING, "gpu", gpus=8, gpu_model="h100", gpu_memory=80),
        Model("mig", 0.007, 32, 256, habits.FEEDING, "gpu", 1, 4, "a100_3g.20gb", 20, gpu_offer="mig"),
        Model("sh", 0.004, 32, 256, habits.FEEDING, "gpu", 1, 4, "a40", 48, gpu_offer="shard"),
        Model("cn", 0.142, 48, 192, habits.SHARED, "batch", troubles=_HPC_UPKEEP, first_troubles=_MISHAPS),
        Model("ax", 0.016, 32, 256, habits.TRAINING, "gpu", gpus=4, gpu_model="a100", gpu_memory=40),
    ),
)
_LAB = Cluster(
    "lab",
    "slurm",
    (Model("lab", 0.016, 32, 128, habits.FORKING, "main"), Model("lx", 0.006, 16, 64, habits.SHRINKING, "main")),
    accounting="linux",
)
_CLOUD = Cluster(
    "cloud",
    "kubernetes",
    (
        Model("k", 0.03, 32, 128, habits.PODS, troubles=(Trouble("zero_metrics", begins=-math.inf),)),
        Model("ka", 0.003, 32, 256, habits.FEEDING, gpus=4, gpu_model="a100", gpu_offer="renamed"),
        Model("kd", 0.003, 32, 256, habits.FEEDING, gpus=4, gpu_offer="claimed"),
    ),
    settings={"user_label": "example.org/user"},
)


def university(cores: int) -> tuple[Cluster, ...]:
    """Return the demo's clusters. Where there are cores enough, two small ones take a part of `HPC`'s share."""
    if cores < _FEWEST_CORES_FOR_ALL:
        return CAMPUS, structs.replace(HPC, failing_node=True)
    left = 1 - (share(_LAB) + share(_CLOUD)) / share(HPC)
    smaller = tuple(structs.replace(model, share=model.share * left) for model in HPC.models)
    return CAMPUS, structs.replace(HPC, models=smaller, failing_node=True), _LAB, _CLOUD


def share(cluster: Cluster) -> float:
    """Return the cluster's part of a simulation's cores."""
    return sum(model.share for model in cluster.models)


def machines(cluster: Cluster, cores: int, dice: Random) -> Iterator[list[Machine]]:
    """The cluster's machines, model by model, in a simulation of `cores` cores."""
    owed = 0.0
    for model in cluster.models:
        owed += model.share * cores
        count = max(round(owed / model.cores), 0) if owed >= 0.9 * model.cores else 0
        owed -= count * model.cores
        troubles = _strike(model.troubles, count, dice)
        spared = (number for number in range(count // 2) if number not in troubles and count >= _FEWEST_FOR_TROUBLE)
        for trouble in model.first_troubles:
            troubles.update(dict.fromkeys(islice(spared, max(round(trouble.share * count), 1)), trouble))
        if cluster.failing_node and model.shared and count >= _FEWEST_FOR_TROUBLE:
            troubles[max(set(range(count)) - set(troubles))] = _FAILING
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
