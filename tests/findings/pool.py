"""A pool of one node, and what is found in it."""

from mosaic.config.findings import FindingSettings
from mosaic.findings import find
from mosaic.model import Words
from tests.support.records import GIB, cluster, node, reading

WORDS = Words(ask_cores="cpus = {}", ask_memory="memory = {}M", ask_gpus="gpus = {}")
DAY = 86_400


def pool(*jobs, **machine):
    """The jobs on one node of 64 cores with 4 GiB each."""
    runs = [("busy", job.cores, n) for n, job in enumerate(jobs)]
    host = node("n1", *runs, ("idle", 64 - sum(job.cores for job in jobs)), **{"memory": 256 * GIB, **machine})
    return reading([host], jobs, words=WORDS)


def findings(*readings, **settings):
    return find(cluster(*readings, findings=FindingSettings(**settings)))
