"""A pool in which the jobs that look worst are innocent, and one that looks harmless is not.

Every job is ten hours old. A node has 2 GiB for each core, and an idle GPU costs 8 cores.
"""

from mosaic.config.findings import FindingSettings
from mosaic.model import Ask, Caveat, Gpu, Member, Request
from tests.support.records import GIB, node, reading, running

SETTINGS = {"findings": FindingSettings(gpu_cost=8)}
COSTS = {"sleeper": 40, "hoarder": 150, "sharer": 20, "trainer": 0, "boxed": 0, "sampled": 0, "starter": 0}
"""4 idle cores; 30 GiB unused, which would serve 15 cores; a quarter of an idle GPU. Each for ten hours."""
YELLOW, EXCUSED = (255, 242, 61), (0x3C, 0x7A, 0x57)
EXCUSED_CORES = 16 + 2 + 3 + 2 + 1
WASTED_CORES = 4


def pool():
    def job(id, cores, efficiency, user, host, **more):
        return running(id, cores, efficiency, 36000, user, (host,), **more)

    members = (Member("app", 0.05, GIB, 2 * GIB, 4 * GIB), Member("proxy", None, GIB // 4))
    jobs = [
        job("1", 16, 0.02, "trainer", "gpu1", group="vision", gpus=1, gpu_use=0.95),
        job("2", 2, 0.55, "trainer", "gpu1", group="vision", gpus=1, gpu_use=0.95),
        job("3", 1, 1.0, "sharer", "gpu1", group="vision", gpus=1, gpu_use=0.0, gpu_share=0.25),
        job("4", 4, 0.0, "sleeper", "cpu1"),
        job("5", 1, 1.0, "hoarder", "cpu1", group="genomes", memory=31 * GIB, resident_peak=GIB, request=0, caveats=1),
        job("6", 3, 0.0, "boxed", "cpu1", memory=3 * GIB, resident=2 * GIB, caveats=0),
        job("7", 2, 0.03, "sampled", "cpu1", basis="rate", members=members),
        job("8", 1, 0.0, "starter", "cpu1", phase="starting", reason="Its input is being transferred."),
    ]
    gpus = (Gpu("busy", "A100", 0, 0.95), Gpu("busy", "A100", 1, 0.95), Gpu("busy", "A100", 2, 0.0))
    nodes = [
        node("cpu1", ("busy", 4, 3), ("busy", 1, 4), ("busy", 3, 5), ("busy", 2, 6), ("busy", 1, 7), ("idle", 21),
             memory=64 * GIB, memory_used=48 * GIB),
        node("gpu1", ("busy", 16, 0), ("busy", 2, 1), ("busy", 1, 2), ("idle", 13), memory=64 * GIB, gpus=gpus),
    ]  # fmt: skip
    asks = (Ask("cores", 1, "task", 1, "--cpus-per-task=1"), Ask("memory", 31 * GIB, "node", 1, "--mem=31G"))
    caveats = (
        (
            Caveat("cpu", "lower_bound", "it leaves out the <b>container</b>"),
            Caveat("memory", "upper_bound", "it includes the file cache"),
        ),
        (Caveat("memory", "peak", "the scheduler tells only the peak"),),
    )
    return reading(nodes, jobs, requests=(Request(asks, 1, 31 * GIB),), caveats=caveats)
