"""A small cluster with a past: a job of each kind that the pages and the terminal must explain."""

from contextlib import closing

from mosaic.collector import Source
from mosaic.config import Config
from mosaic.model import Ask, Caveat, Request, Snapshot, Words
from mosaic.store import Store
from mosaic.store.entry import Picture, compress, encode
from tests.support.cli import write_config
from tests.support.ledger import DAY, NOON, attempt, fill
from tests.support.records import GIB, node, reading, running

HOUR = 3600
CLUSTER = "ap1.example.org#70"
_ASKS = (Ask("cores", 8, option="request_cpus"), Ask("memory", 16 * GIB, option="request_memory"))
_CACHE = (Caveat("memory", "upper_bound", "it includes the file cache"),)


def attempts():
    asked = {"memory": 16 * GIB, "request": Request(_ASKS, 8, 16 * GIB), "name": "fit"}
    used = {"cpu_seconds": 8 * HOUR * 0.75, "memory_peak": 16 * GIB, "time_limit": 4 * HOUR, "caveats": _CACHE}
    lost = {"outcome": "node_failure", "resumes": "maybe", "nodes": ("n2",)}
    array = {"batch": "20", "user": "brian", "name": "scan"}
    cancelled = {"outcome": "cancelled", "started": None, "nodes": (), "attempts": 0}
    return [
        attempt("1", NOON - HOUR, HOUR, 8, outcome="out_of_memory", submitted=NOON - 2.5 * HOUR, **asked, **used),
        attempt("2", NOON - 3 * DAY, 600, submitted=NOON - 3 * DAY - 660, cpu_seconds=300, **lost),
        attempt("2", NOON - DAY, 1200, submitted=NOON - 3 * DAY, outcome="failed", signal=11),
        attempt("3", NOON - 9 * DAY, user="carol", outcome="timeout"),
        attempt("3", NOON - 2 * DAY, user="dora@lab.example"),
        attempt("4", NOON - 100 * DAY, user="eve"),
        attempt("5", NOON - 2 * HOUR, **lost),
        attempt("6", NOON - HOUR, outcome="preempted", resumes="yes"),
        attempt("21", NOON - DAY, alias="20_1", outcome="failed", exit_code=3, **array),
        attempt("22", NOON - 2 * HOUR, alias="20_2", **array),
        attempt("20", NOON - HOUR, 0, alias="20_[3-9:2]", count=4, **array, **cancelled),
        attempt("30", NOON - 60, user="brian"),
        *(attempt(f"{CLUSTER}.{n}#1790000000", NOON - HOUR + n, user="fay", batch=CLUSTER) for n in (0, 1)),
        attempt("lab/train-x", NOON - HOUR, user="fay"),
    ]


def eaten(name="n3", users=("ada", "brian", "carol")):
    """Nine jobs that fail at once on one node, and one of each user that completes on another."""
    failed = {"outcome": "failed", "exit_code": 1, "nodes": (name,), "name": "sim"}
    return [
        *(attempt(str(900 + n), NOON - 600 + n, 1, user=users[n % 3], **failed) for n in range(9)),
        *(attempt(str(910 + n), NOON - 500, user=user, name="sim") for n, user in enumerate(users)),
    ]


def present(jobs=None, third="n3"):
    """The cluster at noon. Job 5 runs again, after it was lost with its node."""
    jobs = [running("5", wall=30.0)] if jobs is None else jobs
    busy = [("busy", 1, n) for n in range(len(jobs))]
    nodes = [node("n1", *busy, ("idle", 16 - len(jobs))), node("n2", ("idle", 16)), node(third, ("idle", 16))]
    return reading(nodes, jobs, time=NOON, words=Words(drain="drain {}"))


def add(folder, some):
    fill(Config(state=folder / "state"), some)


def collected(folder, snapshot: Snapshot):
    """Store a snapshot as a collection would, beside a config whose one source is HTCondor's."""
    write_config(folder, {"kind": "htcondor", "name": "pool"})
    with closing(Store(Config(state=folder / "state"))) as store:
        picture = Picture(snapshot)
        store.save(Source(kind="htcondor", name="pool"), picture, compress(encode(picture)), 1)
