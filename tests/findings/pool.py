"""A pool of one node, and what is found in it."""

from msgspec.structs import replace

from mosaic.analysis.tracking import track
from mosaic.collector import Catalog
from mosaic.config.findings import FindingSettings
from mosaic.findings import find
from mosaic.model import UNLISTED, Words
from tests.support.records import GIB, cluster, node, reading

WORDS = Words(ask_cores="cpus = {}", ask_memory="memory = {}M", ask_gpus="gpus = {}")
DAY = 86_400


def pool(*jobs, size=64, **machine):
    """The jobs on one node, of 64 cores with 4 GiB each."""
    runs = [("busy", job.cores, n) for n, job in enumerate(jobs)]
    host = node("n1", *runs, ("idle", size - sum(job.cores for job in jobs)), **{"memory": size * 4 * GIB, **machine})
    return source([host], jobs)


def spread(job, size=8):
    """One job that fills its nodes."""
    return source([node(name, ("busy", size, 0)) for name in job.nodes], [job])


def source(nodes, jobs):
    """A reading of jobs whose `request` and `caveats` are given as the records themselves."""
    requests, caveats = Catalog(), Catalog()

    def index(catalog, record):
        return UNLISTED if record == UNLISTED else catalog.index(record)

    jobs = [replace(job, request=index(requests, job.request), caveats=index(caveats, job.caveats)) for job in jobs]
    return reading(nodes, jobs, words=WORDS, requests=requests.records, caveats=caveats.records)


def findings(*readings, **settings):
    return find(cluster(*readings, findings=FindingSettings(**settings)))


def kinds(*readings, **settings):
    return [row.kind for row in findings(*readings, **settings).rows]


def only(*readings):
    (row,) = findings(*readings).rows
    return row


def watched(readings, snapshot=None):
    for each in readings:
        snapshot = track(snapshot, each.snapshot, FindingSettings())
    return replace(each, snapshot=snapshot)
