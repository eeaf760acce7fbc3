"""Against real daemons, which all of these tests share."""

import os
import re
import socket
from pathlib import Path

import pytest

from mosaic.collector import Deadline
from mosaic.errors import SourceError
from mosaic.units import Duration
from tests.htcondor.pools import collect, collector, cores_of, frozen, named
from tests.support.cli import api, mosaic, write_config
from tests.support.htcondor import INSIDE, PARTITIONABLE, Pool
from tests.support.memcached import Memcached
from tests.support.needs import ROOT, free_port, wait_for

DUTIES = {"busy": (0.4, 1), "wide": (0.2, 2), "asleep": (0, 1)}
"""The share of one core that each job tries to use, and the cores that it holds."""
LONG_QUEUE = 6000
ON_PART01 = 'requirements = Machine == "part01.example.org"'
SLEEP = f"executable = /bin/sleep\narguments = 3600\n{ON_PART01}"
NEVER_STARTS = f"{SLEEP}\nrequirements = false"

NODE_CHECK = (
    "START = true",
    *(ROOT / "cron" / "condor-node-check.conf").read_text().splitlines(),
    f"STARTD_CRON_MOSAIC_EXECUTABLE = {INSIDE}/mosaic",
    f"STARTD_CRON_MOSAIC_ARGS = node-check --writable {INSIDE}/scratch",
    "STARTD_CRON_MOSAIC_PERIOD = 8s",
)


@pytest.fixture(scope="module")
def pool():
    with Pool(
        ap1=("SCHEDD",),
        ap2=("SCHEDD",),
        part01=("STARTD", "NUM_CPUS = 12", PARTITIONABLE),
        sick01=("STARTD", "NUM_CPUS = 2", PARTITIONABLE, *NODE_CHECK),
        gone01=("STARTD", "NUM_CPUS = 4", PARTITIONABLE, "START = false"),
    ) as pool:
        pool.install("duty.py", Path(__file__).with_name("duty.py").read_text())
        (pool.folder / "truth").mkdir()
        (pool.folder / "truth").chmod(0o777)
        pool.ids = {name: submit_duty(pool, name, *duty) for name, duty in DUTIES.items()}
        pool.submit("bio", f"{SLEEP}\nbatch_name = caf\udce9\naccounting_group = group_life", schedd="ap2")
        pool.submit("chem", f"{SLEEP}\nbatch_name = later\nhold = true", count=2)
        pool.submit("chem", f"{SLEEP}\nbatch_name = dagman\nhold = true\nuniverse = scheduler")
        pool.submit("chem", f"{NEVER_STARTS}\nbatch_name = big\nrequest_memory = 3 * max({{1024, 512}})")
        running = ("condor_status", "-constraint", "GlobalJobId isnt undefined", "-af", "Name")
        wait_for(lambda: len(pool.run(*running).split()) == 4, "the jobs to start", pause=0.5)
        yield pool


def submit_duty(pool, name, share, cores):
    arguments = f"{INSIDE}/duty.py {share} {INSIDE}/truth/{name}"
    program = f"executable = /usr/bin/python3\narguments = {arguments}"
    return pool.submit("astro", f"{program}\n{ON_PART01}\nrequest_cpus = {cores}\nbatch_name = {name}")


def truth(pool, name):
    """The job's own readings so far, as (age, CPU seconds)."""
    path = pool.folder / "truth" / name
    return [tuple(map(float, line.split())) for line in path.read_text().split("\n")[:-1]] if path.exists() else []


def test_every_schedd_is_found_through_the_collector(pool, client):
    snapshot = collect(pool, client=client)
    assert [queue.name for queue in snapshot.queues] == ["ap1.example.org", "ap2.example.org"]
    assert cores_of(snapshot, "part01") == {"busy": 5, "idle": 7}
    assert (snapshot.skipped, snapshot.warnings) == (0, ())


def test_waiting_jobs_are_counted_in_every_universe(pool, client):
    snapshot = collect(pool, client=client, schedds=("AP1",))
    assert (snapshot.pending, snapshot.held) == (1, 3)
    assert named(snapshot, "dagman").reason == "it was submitted on hold"


def test_the_bindings_work_out_a_waiting_jobs_request(pool):
    assert named(collect(pool), "big").memory == 3 << 30


def test_a_job_name_that_is_not_utf8_is_shown_with_the_bad_byte_replaced(pool, client, monkeypatch):
    monkeypatch.setenv("LC_ALL", "C")
    assert named(collect(pool, client=client), "caf\ufffd").user == "bio@example.org"


def test_further_attributes_are_fetched(pool, client):
    snapshot = collect(pool, client=client, attributes=("jobleaseduration",))
    assert named(snapshot, "busy").attributes[snapshot.attributes.index("jobleaseduration")] == 2400


def test_a_constraint_picks_the_slots(pool, client):
    snapshot = collect(pool, client=client, constraint='Machine == "sick01.example.org"', schedds=())
    assert [node.name for node in snapshot.nodes] == ["sick01.example.org"]
    assert snapshot.pending is None


def test_a_pool_without_slots_is_valid(pool, client):
    snapshot = collect(pool, client=client, constraint="false")
    assert (snapshot.nodes, snapshot.held) == ((), 3)


def test_a_bad_constraint_is_an_error_and_not_an_empty_pool(pool, client):
    with pytest.raises(SourceError, match="`constraint`"):
        collect(pool, client=client, constraint="Cpus >")


def test_the_tools_are_used_where_the_bindings_are_missing(pool, monkeypatch):
    monkeypatch.setattr("mosaic_collectors.htcondor._fetch.find_spec", lambda name: None)
    monkeypatch.setenv("PATH", f"{pool.tools}{os.pathsep}{os.environ['PATH']}")
    assert named(collect(pool), "big").memory is None  # the tools cannot work out the expression


def test_an_unknown_schedd_is_a_warning(pool, client):
    snapshot = collect(pool, client=client, schedds=("ap1.example.org", "ap9@localhost"))
    assert [warning.partition(": ")[0] for warning in snapshot.warnings] == ["schedd ap9@localhost"]
    assert snapshot.held == 3


def test_a_dead_collector_is_an_error(pool, client):
    with pytest.raises(SourceError, match=r"cannot read the collector 127\.0\.0\.1:\d+: .+; check `pool`"):
        collect(pool, client=client, pool=f"127.0.0.1:{free_port()}")


def test_a_collector_that_never_answers_is_given_up_on(pool, client):
    with socket.create_server(("127.0.0.1", 0)) as mute, pytest.raises(SourceError, match="cannot read the collector"):
        collect(pool, client=client, pool=f"127.0.0.1:{mute.getsockname()[1]}", timeout=Duration(1))


def test_a_spare_collector_stands_in(pool, client):
    snapshot = collect(pool, client=client, pool=f"127.0.0.1:{free_port()}, 127.0.0.1:{pool.port}")
    assert (len(snapshot.nodes), snapshot.warnings) == (3, ())


def test_a_hung_schedds_jobs_are_still_known_from_their_slots(pool, client):
    before = named(collect(pool, client=client), "caf\ufffd")
    with frozen(pool, "ap2", "schedd"):
        snapshot = collect(pool, client=client, timeout=Duration(6))
    (job,) = [job for job in snapshot.jobs if job.id == before.id]
    assert (job.user, job.group, job.started) == ("bio@example.org", "group_life", before.started)
    assert any(warning.startswith("schedd ap2.example.org: ") for warning in snapshot.warnings)
    assert snapshot.queues[1].pending is None


def test_a_recording_without_names_replays_to_the_same_counts(pool, tmp_path):
    mosaic("record", "-c", write_config(tmp_path, pool.source), "--anonymise", "--out", tmp_path / "saved")
    files = [path for path in (tmp_path / "saved").rglob("*") if path.is_file()]
    assert not [path for path in files if re.search(r"astro|part01|example\.org", path.read_text())]
    mosaic("build", *(path for path in files if path.suffix == ".json"), "--out", tmp_path / "site")
    summary = api(tmp_path / "site")
    assert (summary["cores"]["total"], summary["cores"]["busy"]) == (18, 5)
    assert summary["jobs"] == {"running": 4, "suspended": 0, "pending": 1, "held": 3}


def test_a_machine_that_is_switched_off_is_down(pool, client):
    pool.run("env", f"CONDOR_CONFIG={INSIDE}/gone01/config", "condor_off", "-fast", "-startd", check=False)
    assert wait_for(lambda: cores_of(collect(pool, client=client), "gone01") == {"down": 4}, "its absent ad", pause=1)


def test_node_check_takes_a_machine_out_and_brings_it_back(pool):
    def note():
        return next(node.note for node in collect(pool, schedds=()).nodes if node.name.startswith("sick01"))

    wait_for(lambda: f"{INSIDE}/scratch" in note(), "the missing folder to be noticed", pause=1)
    assert cores_of(collect(pool, schedds=()), "sick01") == {"down": 2}
    (pool.folder / "scratch").mkdir()
    (pool.folder / "scratch").chmod(0o1777)
    wait_for(lambda: not note(), "the new folder to be noticed", pause=1)
    assert cores_of(collect(pool, schedds=()), "sick01") == {"idle": 2}


def test_jobs_of_known_cpu_use_are_on_the_wall_within_8_points(pool, tmp_path):
    # HTCondor cuts user and system time to whole seconds, which is up to 4 points at this age.
    wait_for(lambda: all(len(truth(pool, name)) > 2 * 50 for name in DUTIES), "the jobs to age", seconds=600, pause=1)
    with Memcached() as memcached:
        config = write_config(tmp_path, pool.source, out="site", state="state", memcached=[memcached.address])
        mosaic("build", "-c", config)
        assert memcached.items()
    for name, (_, cores) in DUTIES.items():
        (job,) = [job for job in api(tmp_path / "site", "jobs") if job["id"].startswith(pool.ids[name])]
        age, cpu = min(truth(pool, name), key=lambda reading: abs(reading[0] - job["wall_seconds"]))
        assert (job["basis"], job["cores"], job["nodes"]) == ("measured", cores, ["part01.example.org"])
        assert job["efficiency"] == pytest.approx(cpu / age / cores, abs=0.08)


def test_a_job_that_works_and_then_sleeps_is_reported_as_stalled(pool, tmp_path):
    config = write_config(tmp_path, pool.source, out="site", state="state", findings={"window": "12s", "grace": "5s"})

    def kinds():
        mosaic("build", "-c", config)
        rows = api(tmp_path / "site", "findings")
        return [row["kind"] for row in rows if (row["job"] or "").startswith(pool.ids["busy"])]

    wait_for(lambda: sum(cpu for _, cpu in truth(pool, "busy")[-1:]) > 10, "the job to work", seconds=600)
    assert "stalled" not in kinds()
    (pool.folder / "truth" / "busy.rest").touch()
    assert wait_for(lambda: kinds() == ["stalled"], "the finding", pause=1)


def test_a_restarted_job_begins_a_new_run(pool):
    before = named(collect(pool), "wide")
    pool.run("condor_vacate_job", "-name", "ap1.example.org", "-fast", before.id.split("#")[1])

    def again():
        job = named(collect(pool), "wide")
        return job.restarts == 1 and job.basis == "measured" and job.started != before.started and job

    job = wait_for(again, "the second run", pause=1)
    assert job.started >= before.started + before.cpu_wall - 2
    assert job.cpu_wall <= job.wall <= truth(pool, "wide")[-1][0] + 30


@pytest.fixture(scope="module")
def long_queue(pool):
    """Priorities that follow no order, with ties, and the ids in the order in which the schedd would start them."""
    first = pool.submit(
        "bio", f"{NEVER_STARTS}\nturn = $(Process) * 7919 % 1013 - 500\npriority = $INT(turn)", "ap2", LONG_QUEUE
    )
    cluster = first.split("#")[1].partition(".")[0]
    return [f"{cluster}.{proc}" for proc in sorted(range(LONG_QUEUE), key=lambda proc: -(proc * 7919 % 1013))]


def test_a_long_queue_is_counted_exactly_and_only_its_head_is_read(pool, long_queue, client):
    source = collector(**pool.source, client=client, queue_head=40, schedds=("ap2.example.org",))
    documents = source.fetch(None, Deadline(600))
    snapshot = source.parse(documents, None)
    assert snapshot.pending == LONG_QUEUE
    assert [job.id.split("#")[1] for job in snapshot.jobs if job.state == "pending"] == long_queue[:40]
    assert sum(document.data.count(b'"JobStatus"') for document in documents) < LONG_QUEUE / 15
