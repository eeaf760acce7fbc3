"""What the simulated users run. A habit is healthy by every rule of the findings unless it names a fault."""

from typing import Literal

from msgspec import Struct

Span = tuple[float, float]
Manner = Literal["plain", "backfill", "suspended", "unmeasured", "for_memory", "no_job"]


class Habit(Struct, frozen=True):
    """One sort of job. Each job draws its own figures from the spans."""

    name: str
    group: str
    cores: int
    """On each node; 0 for all of them."""
    hours: float
    weight: int = 1
    """How often it is picked, among the habits of its sort of machine."""
    batch: int = 1
    """The most jobs that start side by side."""
    efficiency: Span = (0.88, 0.97)
    memory: int = 2048
    """MiB asked for each core; 0 for the cores' whole share of the node's."""
    resident: Span = (0.73, 0.85)
    """The part of that memory that it uses."""
    gpus: int = 0
    gpu_use: Span = (0.55, 0.98)
    nodes: int = 1
    manner: Manner = "plain"
    fault: str = ""
    """The kind of finding that it deserves."""
    asks: int = 0
    """The cores that it asks for, where it is given more."""


STEADY = (
    Habit("reco", "physics", 8, 9, weight=14, batch=4),
    Habit("md-run", "chemistry", 4, 14, weight=8, batch=6, efficiency=(0.92, 0.97)),
    Habit("nbody", "astronomy", 8, 30, weight=5, batch=3),
    Habit("assemble", "genomics", 4, 6, weight=6, batch=5, efficiency=(0.83, 0.92), memory=3072),
)
SWEEP = Habit("fit-scan", "physics", 4, 3, weight=14, batch=6)
WASTEFUL_SWEEP = Habit("grid-search", "economics", 4, 3, efficiency=(0.225, 0.248), fault="one_thread")
"""Takes the place of some of `SWEEP` in the last hours of the day."""

_BRIEF = (
    SWEEP,
    Habit("toy-mc", "physics", 1, 0.9, weight=12, batch=16),
    Habit("align", "genomics", 4, 1.4, weight=14, batch=6, efficiency=(0.83, 0.94)),
    Habit("docking", "chemistry", 2, 2, weight=10, batch=10),
    Habit("stack-frames", "astronomy", 8, 1.1, weight=12, batch=3, efficiency=(0.84, 0.95)),
    Habit("bootstrap", "statistics", 1, 0.4, weight=4, batch=12, memory=1024),
    Habit("downscale", "climate", 16, 2.2, weight=8, batch=2),
)
_WASTEFUL = (
    Habit("fetch-reads", "genomics", 2, 12, batch=4, efficiency=(0, 0.002), fault="no_cpu"),
    Habit("relax", "materials", 8, 11, batch=2, fault="stalled"),
    Habit("merge-tables", "ecology", 8, 8, weight=2, batch=2, efficiency=(0.28, 0.56), fault="low_cpu"),
    Habit("regress", "statistics", 8, 16, batch=2, efficiency=(0.112, 0.124), fault="one_thread"),
    Habit("blas-fit", "neuroscience", 1, 7, batch=4, efficiency=(1.6, 3.8), fault="over_request"),
    Habit("parse-logs", "linguistics", 1, 9, batch=3, memory=16384, resident=(0.03, 0.25), fault="unused_memory"),
    Habit("call-variants", "genomics", 2, 10, batch=3, resident=(0.965, 0.995), fault="memory_limit"),
)
_EVERYWHERE = (
    *STEADY,
    *_BRIEF,
    *_WASTEFUL,
    Habit("long-chain", "statistics", 4, 330, weight=2, batch=2),
    Habit("big-graph", "ecology", 4, 8, efficiency=(0.22, 0.248), memory=0, resident=(0.8, 0.86), manner="for_memory"),
    Habit("legacy-sim", "materials", 2, 5, weight=2, batch=3, manner="unmeasured"),
)

THROUGHPUT = (
    *_EVERYWHERE,
    Habit("low-priority", "linguistics", 2, 6, batch=3, manner="suspended"),
    Habit("claim", "materials", 8, 9, manner="no_job", fault="idle_claim"),
    Habit("skim", "physics", 8, 7, efficiency=(0.112, 0.124), asks=1, fault="unrequested_cores"),
)
SHARED = _EVERYWHERE
CONDO = (*STEADY, Habit("folding", "volunteer", 4, 4, weight=50, batch=8, manner="backfill"))
GRID = (
    Habit("grid-mc", "physics", 1, 2.5, weight=3, batch=8),
    Habit("grid-reco", "physics", 4, 4, weight=4, batch=2),
    Habit("sky-tiles", "astronomy", 2, 1.5, weight=3, batch=4),
)
TRAINING = (
    Habit("train", "vision", 8, 20, weight=4, batch=2, efficiency=(0.2, 0.7), gpus=1),
    Habit("finetune", "linguistics", 16, 5, weight=2, efficiency=(0.15, 0.5), gpus=2),
    Habit("cryo-em", "biophysics", 8, 2, weight=3, batch=2, efficiency=(0.5, 0.9), gpus=1, gpu_use=(0.35, 0.8)),
    Habit("notebook", "neuroscience", 8, 24, efficiency=(0.1, 0.2), gpus=1, gpu_use=(0, 0.04), fault="idle_gpu"),
)
PARALLEL = (
    Habit("ocean", "climate", 0, 12, weight=3, nodes=4, efficiency=(0.93, 0.97)),
    Habit("les-flow", "engineering", 0, 2.5, weight=3, nodes=2),
    Habit("dft", "materials", 0, 1.8, weight=3, efficiency=(0.85, 0.96)),
)
TWO_THREADS = (
    Habit("fem-solve", "engineering", 16, 5, weight=2, batch=2, efficiency=(0.46, 0.49), memory=1024),
    Habit("render", "vision", 8, 1.6, weight=5, batch=4, memory=1024),
)
MEMORY_HEAVY = Habit("pangenome", "genomics", 4, 18, memory=0)
"""Takes all of a node's memory with half of its cores."""

# Trees and birds, so that no account is anybody's name.
ACCOUNTS = """
    alder aspen avocet beech birch bittern cedar crane curlew cypress dipper dunlin egret elm falcon finch fir gannet
    ginkgo grebe hawthorn heron hornbeam ibis juniper kestrel kite larch linden linnet magpie maple oak oriole osprey
    petrel pine pipit plover poplar puffin quail redwood rook sequoia shrike siskin spruce swift sycamore tern thrush
    walnut warbler yew
""".split()  # noqa: SIM905
