"""A real pool in which one thing after another is stopped."""

import contextlib
import time

import pytest

from mosaic.model import Service
from mosaic.units import Duration
from tests.htcondor.pools import collect, frozen, named
from tests.support.htcondor import INSIDE, PARTITIONABLE, Pool
from tests.support.inboxes import watching
from tests.support.needs import wait_for

AP1 = "ap1.example.org"
WELL = (Service("negotiator"), Service("schedd", AP1, queue=AP1))
SLEEP = "executable = /bin/sleep\narguments = 3600"


@pytest.fixture(scope="module")
def pool():
    with Pool(
        cm=("COLLECTOR NEGOTIATOR", "NEGOTIATOR_UPDATE_INTERVAL = 1"),
        ap1=("SCHEDD",),
        n1=("STARTD", "NUM_CPUS = 2", PARTITIONABLE, "MAXJOBRETIREMENTTIME = 3600"),
    ) as pool:
        until(pool, lambda snapshot: snapshot.services == WELL)
        yield pool


def until(pool, wanted, **settings):
    return wait_for(lambda: wanted(snapshot := collect(pool, **settings)) and snapshot, "the snapshot", pause=0.5)


def on(pool, host, *command):
    pool.run("env", f"CONDOR_CONFIG={INSIDE}/{host}/config", *command)


@contextlib.contextmanager
def switched_off(pool, host, daemon):
    on(pool, host, "condor_off", "-fast", "-daemon", daemon)
    try:
        wait_for(lambda: not pool.run("condor_status", f"-{daemon}", "-af", "Name"), "its ad to go", pause=0.3)
        yield
    finally:
        on(pool, host, "condor_on", "-daemon", daemon)
        until(pool, lambda snapshot: snapshot.services == WELL)


def test_a_pool_that_works_has_no_fault(pool, client):
    snapshot = collect(pool, client=client)
    assert (snapshot.services, snapshot.partial, snapshot.nodes[0].outage) == (WELL, (), None)


def test_a_negotiator_that_is_switched_off_is_a_fault_unless_none_is_expected(pool, client):
    with switched_off(pool, "cm", "negotiator"):
        assert collect(pool, client=client).services[0] == Service("negotiator", fault="is not known to the collector")
        assert collect(pool, client=client, negotiator=False).services == WELL[1:]


@pytest.mark.parametrize(
    ("host", "daemon", "named"),
    [("cm", "negotiator", "the negotiator is not known"), ("ap1", "schedd", f"the schedd {AP1} has gone")],
)
def test_a_stopped_daemon_gives_one_alert_a_critical_check_and_one_message_on_recovery(
    pool, tmp_path, host, daemon, named
):
    with watching(tmp_path, pool.source) as run:
        assert run() == (0, [])
        with switched_off(pool, host, daemon):
            status, (alert,) = run()
            assert (status, f"CRITICAL: {named}" in alert) == (2, True)
            assert run() == (2, [])
        status, (alert,) = run()
        assert (status, f"RESOLVED: {named}" in alert) == (0, True)


def test_a_negotiator_that_has_left_only_its_ad_is_a_fault(pool):
    with frozen(pool, "cm", "negotiator"):
        until(pool, lambda snapshot: snapshot.services[0].fault == "has stopped reporting", silent_after=Duration(4))


def test_the_only_schedd_is_switched_off(pool, client):
    before = collect(pool, client=client, schedds=("ap1",)).services[1]
    with switched_off(pool, "ap1", "schedd"):
        found, listed = collect(pool, client=client), collect(pool, client=client, schedds=("ap1",))
    (warning,) = found.warnings
    assert (found.services, found.pending, "`schedds`" in warning) == (WELL[:1], None, False)
    after = listed.services[1]
    assert (after.name, after.fault, listed.pending) == (before.name, "is not known to the collector", None)
    assert (before.queue, after.queue) == (AP1, listed.queues[0].name)
    assert listed.partial == listed.warnings != ()


def test_a_schedd_that_hangs_is_a_fault(pool):
    with frozen(pool, "ap1", "schedd"):
        snapshot = collect(pool, timeout=Duration(6))
    assert (snapshot.services[1], len(snapshot.partial)) == (Service("schedd", AP1, "does not answer", AP1), 1)


def test_a_hold_for_a_missing_file_comes_back_after_a_release(pool):
    files = f"should_transfer_files = yes\ntransfer_input_files = {INSIDE}/input"
    pool.install("input", "")
    number = pool.submit("bio", f"{SLEEP}\n{files}\nbatch_name = missing\nhold = true").split("#")[1]
    (pool.folder / "input").unlink()
    assert not named(collect(pool), "missing").needs_mending
    for _ in range(2):
        pool.run("condor_release", "-name", AP1, number)
        held = named(until(pool, lambda snapshot: named(snapshot, "missing").state == "held"), "missing")
        assert (held.needs_mending, held.restarts, held.lost_seconds) == (True, 0, None)


def test_a_full_machine_is_drained_and_its_job_is_evicted(pool):
    number = pool.submit("bio", f"{SLEEP}\nrequest_cpus = 2\nbatch_name = wide").split("#")[1]
    until(pool, lambda snapshot: snapshot.nodes[0].status == "Claimed/Busy" and (named(snapshot, "wide").wall or 0) > 3)
    before = time.time()
    on(pool, "cm", "condor_drain", "n1.example.org")
    snapshot = until(pool, lambda snapshot: snapshot.nodes[0].outage)
    (node,), running = snapshot.nodes, named(snapshot, "wide")
    assert (node.outage.cause, node.outage.by, [run.state for run in node.runs]) == ("planned", "root", ["busy"])
    assert before - 1 <= node.outage.since <= time.time()

    pool.run("condor_vacate_job", "-name", AP1, "-fast", number)
    evicted = named(until(pool, lambda snapshot: named(snapshot, "wide").state == "pending"), "wide")
    assert (evicted.restarts, running.wall <= evicted.lost_seconds <= time.time() - running.submitted) == (1, True)

    on(pool, "cm", "condor_drain", "-cancel", "n1.example.org")
    until(pool, lambda snapshot: not snapshot.nodes[0].outage)
    on(pool, "cm", "condor_drain", "-reason", "new disk", "n1.example.org")
    outage = until(pool, lambda snapshot: snapshot.nodes[0].outage).nodes[0].outage
    assert (outage.cause, outage.reason, outage.by) == ("planned", "new disk", "")
