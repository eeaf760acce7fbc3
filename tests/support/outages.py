"""A small pool with a node in each kind of trouble."""

from msgspec import structs

from mosaic.model import Gpu, Job, Outage, Queue
from tests.support.records import GIB, NOW, node, reading, running

DRAIN = Outage("planned", "kernel update", "ops", NOW - 3600)


def troubled(now):
    drain, check = (
        structs.replace(DRAIN, since=now - 3600),
        Outage("fault", "NHC: /scratch not mounted", "root", now - 7200),
    )
    jobs = [
        running("1", 4, nodes=("full1",), limit=4 * 3600),
        running("2", 4, nodes=("full1",), limit=7 * 3600 + 1200),
        running("3", 4, nodes=("endless1",), user="brian"),
        running("4", 2, nodes=("gpu1",), gpus=1),
        structs.replace(running("5", 0, nodes=("gpu1",)), state="suspended"),
    ]
    gpus = (Gpu("busy", "H100", 3, 0.9, mean=True), Gpu("idle", "H100"))
    nodes = [
        node("asleep1", ("offline", 8), asleep=True),
        node("check1", ("offline", 8), outage=check),
        node("check2", ("offline", 8), outage=check),
        node("dead1", ("down", 8), outage=Outage("down", "Not responding")),
        node("endless1", ("busy", 4, 2), ("offline", 4), outage=drain),
        node("full1", ("busy", 4, 0), ("busy", 4, 1), outage=drain),
        node("gpu1", ("busy", 2, 3), ("idle", 6), gpus=gpus, memory=64 * GIB, memory_free=8 * GIB, load=2.5,
             partitions=("gpu",)),
        node("idle1", ("idle", 8)),
        node("noted1", ("offline", 8), note="loud fan", noted=Outage("planned", "loud fan", "ada", now - 600)),
    ]  # fmt: skip
    return reading(nodes, jobs, collected=now)


def awkward_jobs():
    """An evicted job, three holds and a sleeper, beside a queue that does not tell what waits in it."""
    jobs = [
        running("asleep", 4, 0.0, 7200),
        Job(
            "evicted",
            "ada",
            "pending",
            1,
            restarts=1,
            lost_seconds=5 * 3600,
            limit=90,
            attributes=(int(NOW) - 3600,) * 2,
        ),
        Job("missing", "ada", "held", 1, reason="an input file is missing", needs_mending=True),
        Job("owner", "ada", "held", 1, reason="It is held by its owner"),
        Job("tool", "ada", "held", 1, reason="held with condor_hold"),
    ]
    queues = (Queue("ap1", 7, 3), Queue("ap2", None, None, None))
    nodes = [node("n1", ("busy", 4, 0), ("idle", 4))]
    return reading(nodes, jobs, pending=7, held=3, queues=queues, attributes=("QDate", "Size"), moments=("QDate",))
