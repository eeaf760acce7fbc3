"""Saved output of simulated pools, in the shapes that are hardest to read and to draw.

python -m benchmarks.shapes SHAPE CORES FOLDER
"""

import sys
from pathlib import Path

from msgspec import structs

from mosaic.demo import habits
from mosaic.demo.habits import Habit
from mosaic.demo.hardware import CAMPUS, Cluster, Model
from mosaic.demo.simulation import Simulation

END = 1_800_000_000
"""The last moment, unless another is given."""
INTERVAL = 300

_LARGEST_JOB = 0.4
"""Of the nodes of the Slurm shape."""
_SITES = 50


def htcondor(cores: int) -> Cluster:
    """The demo's pool, on its own. A million cores run about 260,000 jobs, and two in five have a finding."""
    whole = sum(model.share for model in CAMPUS.models)
    return structs.replace(CAMPUS, models=tuple(structs.replace(m, share=m.share / whole) for m in CAMPUS.models))


def slurm(cores: int) -> Cluster:
    """Nodes of 100 cores. Of 10,000 nodes, the largest job has 4,000, and a quarter are shared by small jobs."""
    hero = Habit("hero", "climate", 0, 100, nodes=max(round(_LARGEST_JOB * cores / 100), 1))
    wide = tuple(Habit(f"mpi-{nodes}", "engineering", 0, 12, nodes=nodes) for nodes in (1, 4, 16, 64, 256))
    models = (
        Model("h", _LARGEST_JOB, 100, 400, (hero,), "capability"),
        Model("p", 0.35, 100, 400, wide, "parallel"),
        Model("s", 0.25, 100, 400, habits.SHARED, "shared"),
    )
    return Cluster("hpc", "slurm", models)


def glideins(cores: int) -> Cluster:
    """Glideins of 8 and of 12 cores at many sites. A million cores make 100,000 of them."""
    jobs = (Habit("grid-reco", "physics", 4, 4, weight=8, batch=2), Habit("sky-tiles", "astronomy", 4, 1.5, batch=2))
    sizes = [(8, 12)[site % 2] for site in range(_SITES)]
    models = (Model("wn", size / sum(sizes), size, 4 * size, jobs, site=f"Site{n}") for n, size in enumerate(sizes))
    return Cluster("grid", "htcondor", tuple(models))


SHAPES = {shape.__name__: shape for shape in (htcondor, slurm, glideins)}


def simulation(shape: str, cores: int, end: float = END) -> Simulation:
    """A simulation with one source, of that shape."""
    return Simulation(cores, 1, end, [SHAPES[shape](cores)])


def save(shape: str, cores: int, folder: Path, moments: int = 2, end: float = END) -> list[Path]:
    """Write the output at successive moments up to `end`, and return a subfolder for each, the earliest first."""
    simulated = simulation(shape, cores, end)
    folders = [folder / str(number) for number in range(moments)]
    for before, subfolder in zip(reversed(range(moments)), folders, strict=True):
        subfolder.mkdir(parents=True, exist_ok=True)
        (documents,) = simulated.output(end - before * INTERVAL).values()
        for document in documents:
            (subfolder / document.name).write_bytes(document.data)
    return folders


if __name__ == "__main__":
    print(*save(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3])), sep="\n")
