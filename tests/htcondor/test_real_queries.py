"""The queries of one collection, as the daemons log them. The bounds are those of docs/production.md."""

import pytest

from tests.support.cli import mosaic, write_config
from tests.support.htcondor import Pool
from tests.support.needs import wait_for

AP1 = "ap1.example.org"


@pytest.fixture(scope="module")
def pool():
    """Without a negotiator, so that every job goes on waiting."""
    with Pool(cm=("COLLECTOR",), ap1=("SCHEDD", "SCHEDD_DEBUG = D_COMMAND"), n1=("STARTD", "NUM_CPUS = 2")) as pool:
        pool.submit("bio", "executable = /bin/true\nhold = true", count=3)
        pool.run("condor_rm", "-name", AP1, "1.0")
        wait_for(lambda: pool.run("condor_history", "-name", AP1, "-af", "ProcId").split(), "the job to leave")
        pool.submit("bio", "executable = /bin/true", count=2100)
        yield pool


def logged(pool):
    """How many queries the collector, the schedd's queue and its history have had."""
    collector, schedd = ((pool.folder / name).read_text() for name in ("cm/log/CollectorLog", "ap1/log/SchedLog"))
    handlers = (schedd.count(f"Calling HandleReq <command_{name}>") for name in ("query_job_ads", "history"))
    return collector.count("from=TOOL"), *handlers


@pytest.mark.parametrize(("head", "samples"), [(500, 0), pytest.param(2, 1, marks=pytest.mark.long)])
def test_a_collection_asks_a_fixed_number_of_queries(pool, client, tmp_path, head, samples):
    config = write_config(tmp_path, pool.source | {"client": client, "queue_head": head})
    mosaic("collect", "-c", config)
    before = logged(pool)
    mosaic("collect", "-c", config)
    collector, queue, history = (now - then for now, then in zip(logged(pool), before, strict=True))
    assert (history, 4 <= queue - samples <= (6 if client == "bindings" else 4)) == (1, True)
    assert 8 <= collector <= 10 + queue + history
