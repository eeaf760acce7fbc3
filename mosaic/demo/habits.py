"""What the simulated users run. A habit is healthy unless it names a fault.

The weights make a pool as untidy as a real one, where the mean job uses 60 % of its cores and 19 % of its memory. Most
jobs take the site's default of 2 GiB a core and use little of it, which is nobody's fault.
"""

from typing import Literal

from msgspec import Struct

Span = tuple[float, float]
Manner = Literal[
    "plain",
    "backfill",
    "suspended",
    "unmeasured",
    "for_memory",
    "no_job",
    "docker",
    "transferring_input",
    "file_cache",
    "shared_pages",
    "ended_tasks",
    "resized",
    "pausing",
    "terminating",
    "pod_total_row",
]
"""What sets its life, or its scheduler's account of it, apart."""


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
    efficiency: Span = (0.72, 0.95)
    memory: int = 2048
    """MiB held for each core; 0 for the cores' whole share of the node's."""
    resident: Span = (0.03, 0.3)
    """The part of that memory that it uses."""
    gpus: int = 0
    gpu_use: Span = (0.55, 0.98)
    nodes: int = 1
    manner: Manner = "plain"
    fault: str = ""
    """The kind of finding that it deserves."""
    asks: int = 0
    """The cores that it asks for, where it is given more."""
    tasks: int = 1
    """On each node, under Slurm; 0 for one on each core."""
    memory_per: Literal["node", "core", "gpu", "none"] = "node"
    """How it asks for memory, where its scheduler has a choice."""
    sidecar: float = 0
    """The cores, out of `cores`, that a second and nearly idle container of its pod requests."""


_FULL = (0.73, 0.85)
_AT_THE_LIMIT = (0.965, 0.995)
_ASLEEP = (0, 0.002)


def _serial(name: str, group: str, cores: int, hours: float, weight: int = 1, batch: int = 1) -> Habit:
    return Habit(name, group, cores, hours, weight, batch, (0.9 / cores, 0.99 / cores), fault="one_thread")


STEADY = (
    Habit("reco", "physics", 8, 9, weight=14, batch=4, efficiency=(0.88, 0.97)),
    Habit("md-run", "chemistry", 4, 14, weight=8, batch=6, efficiency=(0.92, 0.97), tasks=0, memory_per="core"),
    Habit("nbody", "astronomy", 8, 30, weight=5, batch=3, efficiency=(0.88, 0.97), tasks=2),
    Habit("assemble", "genomics", 4, 6, weight=6, batch=5, efficiency=(0.83, 0.92), memory=3072, resident=_FULL),
)
SWEEP = Habit("fit-scan", "physics", 4, 3, weight=14, batch=6)
WASTEFUL_SWEEP = _serial("grid-search", "economics", 4, 3)
"""Takes the place of some of `SWEEP` in the last hours of the day."""

_BRIEF = (
    SWEEP,
    Habit("toy-mc", "physics", 1, 0.9, weight=10, batch=16),
    Habit("align", "genomics", 4, 1.4, weight=10, batch=6, efficiency=(0.72, 0.9), memory_per="core"),
    Habit("docking", "chemistry", 2, 2, weight=8, batch=10),
    Habit("stack-frames", "astronomy", 8, 1.1, weight=9, batch=3),
    Habit("bootstrap", "statistics", 1, 0.4, weight=4, batch=12, memory=1024),
    Habit("downscale", "climate", 16, 2.2, weight=6, batch=2, tasks=4, memory_per="core"),
)
_WASTEFUL = (
    Habit("fetch-reads", "genomics", 2, 12, weight=3, batch=4, efficiency=_ASLEEP, fault="no_cpu"),
    Habit("shell", "economics", 1, 20, efficiency=_ASLEEP, memory=31 * 1024, resident=(0.01, 0.02), fault="no_cpu"),
    Habit("relax", "materials", 8, 11, weight=2, batch=2, fault="stalled"),
    Habit("read-ntuples", "physics", 1, 4, weight=14, batch=16, efficiency=(0.12, 0.56), fault="low_cpu"),
    Habit("trim-reads", "genomics", 4, 5, 18, 5, efficiency=(0.32, 0.58), memory_per="core", fault="low_cpu"),
    Habit("merge-tables", "ecology", 8, 8, weight=16, batch=2, efficiency=(0.2, 0.56), fault="low_cpu"),
    Habit("regrid", "climate", 16, 6, 6, efficiency=(0.25, 0.5), tasks=4, memory_per="core", fault="low_cpu"),
    _serial("mixed-models", "ecology", 2, 4, weight=11, batch=8),
    _serial("mcmc", "astronomy", 4, 7, weight=17, batch=6),
    _serial("regress", "statistics", 8, 9, weight=9, batch=2),
    _serial("segment", "neuroscience", 16, 6, weight=6),
    Habit("blas-fit", "neuroscience", 1, 7, batch=4, efficiency=(1.6, 3.8), fault="over_request"),
    Habit("parse-logs", "linguistics", 1, 9, weight=3, batch=3, memory=16384, fault="unused_memory"),
    Habit("impute", "genomics", 4, 6, weight=3, batch=2, memory=8192, memory_per="core", fault="unused_memory"),
)
_EVERYWHERE = (
    *STEADY,
    *_BRIEF,
    *_WASTEFUL,
    Habit("long-chain", "statistics", 4, 330, weight=2, batch=2),
    Habit("big-graph", "ecology", 4, 8, efficiency=(0.22, 0.248), memory=0, resident=(0.8, 0.86), manner="for_memory"),
    Habit("legacy-sim", "materials", 2, 5, weight=2, batch=3, manner="unmeasured"),
)

_UNDER_HTCONDOR = (
    *_EVERYWHERE,
    Habit("low-priority", "linguistics", 2, 6, batch=3, manner="suspended"),
    Habit("workflow-step", "genomics", 4, 5, weight=4, batch=4, efficiency=(0.85, 0.97), manner="docker"),
    Habit("web-scraper", "linguistics", 2, 14, batch=3, efficiency=_ASLEEP, manner="docker", fault="no_cpu"),
    Habit("calibrate", "astronomy", 8, 1.5, weight=3, batch=2, manner="transferring_input"),
    Habit("call-variants", "genomics", 2, 10, batch=3, resident=_AT_THE_LIMIT, fault="memory_limit"),
)
THROUGHPUT = (*_UNDER_HTCONDOR, Habit("claim", "materials", 8, 9, manner="no_job", fault="idle_claim"))
REUSED_SLOTS = (
    *_UNDER_HTCONDOR,
    Habit(
        "skim", "physics", 8, 7, 4, efficiency=(0.112, 0.124), resident=(0.03, 0.1), asks=1, fault="unrequested_cores"
    ),
)
"""A schedd starts a small job on the wide slot that an earlier one has left."""
STATIC_SLOTS = (
    Habit("lattice", "physics", 4, 8, weight=3, batch=3, memory=0, memory_per="none"),
    Habit(
        "render-frame", "vision", 4, 6, 1, 3, (0.225, 0.248), 0, asks=1, memory_per="none", fault="unrequested_cores"
    ),
)
SHARED = (
    *_EVERYWHERE,
    Habit("scan-archive", "astronomy", 4, 7, weight=6, batch=3, manner="file_cache"),
    Habit("ensemble", "climate", 16, 1.1, weight=12, tasks=0, manner="ended_tasks"),
)
CONDO = (*STEADY, Habit("folding", "volunteer", 4, 4, weight=50, batch=8, manner="backfill"))
GRID = (
    Habit("grid-mc", "physics", 1, 2.5, weight=3, batch=8),
    Habit("grid-reco", "physics", 4, 4, weight=3, batch=2),
    Habit("sky-tiles", "astronomy", 2, 1.5, weight=2, batch=4),
    Habit("remote-read", "physics", 2, 5, weight=5, batch=4, efficiency=(0.1, 0.38), fault="low_cpu"),
)
TRAINING = (
    Habit("train", "vision", 8, 20, weight=4, batch=2, efficiency=(0.2, 0.7), gpus=1),
    Habit("finetune", "linguistics", 16, 5, weight=2, efficiency=(0.15, 0.5), gpus=2, memory_per="gpu"),
    Habit("cryo-em", "biophysics", 8, 2, weight=3, batch=2, efficiency=(0.5, 0.9), gpus=1, gpu_use=(0.35, 0.8)),
    Habit("notebook", "neuroscience", 8, 24, 2, efficiency=(0.1, 0.2), gpus=1, gpu_use=(0, 0.04), fault="idle_gpu"),
)
DIVIDED_GPUS = (
    Habit("infer", "vision", 16, 8, weight=2, efficiency=(0.1, 0.3), gpus=4, gpu_use=(0.35, 0.55)),
    Habit("idle-kernel", "biophysics", 16, 12, efficiency=(0.03, 0.06), gpus=4, gpu_use=(0, 0.02), fault="idle_gpu"),
)
"""Each job takes all four shares of one device."""
FEEDING = (Habit("embed", "linguistics", 8, 9, batch=2, efficiency=(0.12, 0.4), gpus=1),)
"""For GPUs, and parts of GPUs, whose use the scheduler does not tell."""
PARALLEL = (
    Habit("ocean", "climate", 0, 12, weight=3, nodes=4, efficiency=(0.93, 0.97), tasks=0, memory_per="core"),
    Habit("les-flow", "engineering", 0, 5, weight=3, nodes=2, efficiency=(0.4, 0.58), tasks=16, fault="low_cpu"),
    Habit("dft", "materials", 0, 1.8, weight=2, tasks=0),
    Habit("post-process", "engineering", 0, 6, efficiency=(0.11, 0.124), asks=16, tasks=16, fault="low_cpu"),
)
TWO_THREADS = (
    Habit("fem-solve", "engineering", 16, 5, weight=2, batch=2, efficiency=(0.46, 0.49), memory=1024),
    Habit("render", "vision", 8, 1.6, weight=5, batch=4, memory=1024),
)
FORKING = (
    *STEADY[1:3],
    Habit("worker-pool", "ecology", 8, 8, weight=5, batch=2, manner="shared_pages"),
    _serial("phylogeny", "ecology", 8, 9, weight=6, batch=2),
)
SHRINKING = (Habit("annealing", "materials", 0, 8, nodes=2, efficiency=(0.9, 0.97), tasks=0, manner="resized"),)
PODS = (
    Habit("simulate", "climate", 4, 12, weight=2, batch=3, efficiency=(0.7, 0.9), manner="pausing"),
    Habit("transcode", "vision", 4, 5, batch=2, efficiency=(0.74, 0.86), sidecar=0.5),
    Habit("index", "genomics", 2, 6, batch=3, efficiency=(0.85, 0.97), resident=(0.48, 0.53), manner="pod_total_row"),
    Habit("queue-worker", "economics", 4, 2.5, weight=2, batch=2, manner="terminating"),
    Habit("serve", "linguistics", 8, 30, weight=2, efficiency=(0.25, 0.36), sidecar=5, fault="low_cpu"),
    Habit("dashboard", "statistics", 2, 40, batch=3, efficiency=(0.0005, 0.004), fault="no_cpu"),
    Habit("cache", "vision", 4, 16, efficiency=(0.74, 0.86), resident=_AT_THE_LIMIT, sidecar=0.5, fault="memory_limit"),
)
MEMORY_HEAVY = Habit("pangenome", "genomics", 4, 18, memory=0, resident=_FULL)
"""Takes all of a node's memory with half of its cores."""

# Trees and birds, so that no account is anybody's name.
ACCOUNTS = """
    alder aspen avocet beech birch bittern cedar crane curlew cypress dipper dunlin egret elm falcon finch fir gannet
    ginkgo grebe hawthorn heron hornbeam ibis juniper kestrel kite larch linden linnet magpie maple oak oriole osprey
    petrel pine pipit plover poplar puffin quail redwood rook sequoia shrike siskin spruce swift sycamore tern thrush
    walnut warbler yew acacia auk baobab bunting catalpa chough cormorant dogwood eider fulmar godwit goshawk harrier
    hemlock hickory hoopoe jackdaw lapwing mangrove nightjar nuthatch ouzel pelican pintail redshank sandpiper serin
    skua snipe stork tamarack tanager toucan tupelo wagtail waxwing whimbrel wigeon
""".split()  # noqa: SIM905
