"""The ledger on a real cluster, held against sacct's own accounting."""

import contextlib
import os
import random
import re
import signal
import time

import pytest

from mosaic.collector import Deadline, Need
from mosaic.config import load_config
from mosaic.errors import SourceError
from mosaic_collectors.slurm import Slurm
from tests.slurm.outputs import slurm
from tests.slurm.test_advice_live import spelled_out
from tests.support.cli import COMMAND, mosaic, start, write_config
from tests.support.ledger import rows
from tests.support.needs import wait_for
from tests.support.slurm import REST_URL, Cluster

MIB = 1 << 20
FORGERY = "x\nJobID|User|State|Start|End|NCPUS\n999|eve|COMPLETED|1798000000|1798000001|1"
HETEROGENEOUS = "#SBATCH -w cn01 -c2\n#SBATCH hetjob\n#SBATCH -w cn03 -c1 -t5\nsrun ./burn 0.1 2 : ./burn 0.1 2"


@pytest.fixture(scope="module", params=["host", pytest.param("trixie", marks=pytest.mark.long)])
def cluster(request, tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("ended"), request.param) as cluster, pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", cluster.env["PATH"])
        yield cluster


@pytest.fixture(scope="module")
def killed(cluster, tmp_path_factory):
    """The config of a ledger whose collections were killed at random while all kinds of job ended."""
    config, dice = write_config(tmp_path_factory.mktemp("killed"), {"kind": "slurm"}), random.Random(14)
    began = time.monotonic()
    mosaic("collect", "-c", config)
    usual = time.monotonic() - began
    submit, run = cluster.submit, cluster.run
    requeued = cluster.start("bob", '[ -n "$SLURM_RESTART_COUNT" ] || sleep 3000', "-c2")
    cluster.cut = submit("carol", "sleep 3000", "-a", "1-20%2")
    events = [
        lambda: submit("alice", "srun ./burn 0.3 2; srun false; srun ./burn 0.3 1", "-J", FORGERY),
        lambda: submit("bob", "sleep $SLURM_ARRAY_TASK_ID; exit $((SLURM_ARRAY_TASK_ID % 2))", "-a", "1-5%2"),
        lambda: run("scontrol", "requeue", requeued),
        lambda: submit("carol", HETEROGENEOUS),
        lambda: run("scancel", cluster.cut),
        lambda: run("scancel", submit("alice", "true", "-H")),
        lambda: wait_for(lambda: cluster.field(requeued, "%T") == "PENDING", "the requeue"),
        lambda: run("scontrol", "update", f"jobid={requeued}", "starttime=now"),
        lambda: submit("alice", "srun ./burn 0.1 1", "-N2", "-n3", "-J", "a|b"),
    ]
    for event in events:
        event()
        with start("collect", "-c", config, start_new_session=True) as process:
            time.sleep(usual * dice.uniform(0.4, 1.2))
            os.killpg(process.pid, signal.SIGKILL)
    settle(cluster)
    mosaic("collect", "-c", config)
    return config


def settle(cluster):
    """Wait until every job has ended and the database knows."""
    wait_for(lambda: not cluster.run("squeue", "-ah"), "the jobs to end", pause=0.5)
    jobs = set(cluster.run("squeue", "-ah", "-t", "all", "-o", "%A").split())

    def known():
        # 22.05 first stores a short job without its partition.
        text = cluster.run("sacct", "-aDXnP", "-j", ",".join(jobs), "-o", "JobIDRaw,State,Partition")
        whole = not re.search(r"RUNNING|PENDING|\|$", text, re.MULTILINE)
        whole = whole and jobs <= set(re.findall(r"^(\d+)\|(?!REQUEUED)", text, re.MULTILINE))
        return whole and "DBD Agent queue size: 0" in cluster.run("sdiag")

    wait_for(known, "the database to know", pause=0.5)


def accounted(cluster):
    """What sacct says of each record when asked for it by id: its user, end, core-seconds and CPU seconds."""
    query = "SLURM_TIME_FORMAT=%s sacct -aDnP -j $(seq -s, 300) -o JobIDRaw,User,Start,End,CPUTimeRAW,TotalCPU,NodeList"
    records = {}
    for line in cluster.run("sh", "-c", query).splitlines():
        job, user, started, ended, held, cpu, nodes = line.split("|")
        if user:
            used = sum(float(part) * 60**power for power, part in enumerate(reversed(cpu.split(":"))))
            records[job, None if nodes == "None assigned" else int(started)] = (user, int(ended), int(held), used)
    return records


def assert_equals_accounting(cluster, config):
    expected, found = accounted(cluster), rows(load_config(config), table="attempts")
    assert len(found) == len(expected) > 0
    for row in found:
        user, ended, held, used = expected[row["id"], row["started"]]
        assert (row["user"], row["ended"], row["core_seconds"]) == (user, ended, held), row
        assert (row["cpu_seconds"] or 0) == pytest.approx(used, abs=0.01), row


def fetched(**settings):
    collector = slurm(**settings)
    [part] = collector.parse_ended(collector.fetch_ended("", time.time() - 7200, Deadline(600)))
    return part


@contextlib.contextmanager
def database_set_to(cluster, lines):
    file = cluster.home.parent / "etc" / "slurmdbd.conf"
    before = file.read_text()
    try:
        file.write_text(f"{before}{lines}\n")
        cluster.run("sacctmgr", "reconfigure")
        yield
    finally:
        file.write_text(before)
        cluster.run("sacctmgr", "reconfigure")


def test_the_ledger_equals_the_accounting_however_collections_are_killed(cluster, killed):
    assert_equals_accounting(cluster, killed)
    jobs = rows(load_config(killed))
    assert sum(job["count"] for job in jobs if job["batch"] == cluster.cut) == 20
    assert sorted(job["attempts"] for job in jobs)[-2:] == [1, 2]
    assert {FORGERY, "a|b"} < {job["name"] for job in jobs}
    assert {job["alias"][-2:] for job in jobs} > {"+0", "+1", "_5"}
    assert "eve" not in {job["user"] for job in jobs}


def test_the_past_is_imported_through_a_prefix_within_the_range_that_the_site_allows(cluster, killed, tmp_path):
    config = write_config(tmp_path, {"kind": "slurm", "prefix": [str(cluster.bin / "inside")]})
    since = time.strftime("%F", time.localtime(time.time() - 45 * 86400))
    with database_set_to(cluster, "MaxQueryTimeRange=5-00:00:00\nPurgeJobAfter=30days"):
        mosaic(
            "import",
            "--since",
            since,
            "-c",
            config,
            env={"TESTBED_USER": "mosaic", "SACCT_FORMAT": "JobID"},
        )
    assert_equals_accounting(cluster, config)
    assert "purges records after 30 d" in mosaic("doctor", "-c", config, status=None).stdout


def test_a_recording_has_the_ended_jobs_and_names_nobody(cluster, killed, tmp_path):
    mosaic("record", "--out", tmp_path / "saved", "--anonymise", "-c", killed)
    saved = [file for file in (tmp_path / "saved").rglob("*") if file.is_file()]
    assert not re.search("alice|physics|cn01|burn|61001|eve", "".join(file.read_text() for file in saved))
    config = write_config(tmp_path, {"kind": "slurm"})
    mosaic("import", *{file.parent for file in saved}, "-c", config)
    columns = "id, alias, outcome, reason, count, attempts, core_seconds, cpu_seconds, memory_peak, request"
    assert rows(load_config(config), columns) == rows(load_config(killed), columns)


def test_without_the_right_to_read_it_says_so_and_keeps_its_place(cluster, killed, tmp_path):
    config = write_config(tmp_path, {"kind": "slurm", "sstat": False})
    with database_set_to(cluster, "PrivateData=jobs"):
        mosaic("collect", "-c", config, env={"TESTBED_USER": "alice"})
        assert rows(load_config(config)) == []
        assert (
            "adminlevel=operator" in mosaic("doctor", "-c", config, env={"TESTBED_USER": "alice"}, status=None).stdout
        )
        mosaic("collect", "-c", config, env={"TESTBED_USER": "watcher"})
    assert_equals_accounting(cluster, config)


def test_a_cluster_without_accounting_is_told_apart(cluster):
    etc = cluster.home.parent / "etc"
    (etc / "none.conf").write_text(re.sub("AccountingStorage.*\n", "", (etc / "slurm.conf").read_text()))
    with pytest.raises(SourceError, match="keeps no accounting"):
        fetched(prefix=(str(cluster.bin / "inside"),), conf="/etc/slurm/none.conf")


@pytest.mark.long
def test_slurmrestd_gives_the_same_ledger(cluster, killed, tmp_path):
    if cluster.suite == "host":
        pytest.skip("the testbed of 22.05 has no slurmrestd")
    config = write_config(tmp_path, {"kind": "slurm", "url": REST_URL})

    def as_user(user, *arguments):
        token = cluster.run("scontrol", "token", f"username={user}").strip().partition("=")[2]
        done = cluster.in_network(*COMMAND, *arguments, "-c", config, SLURM_JWT=token)
        return done.stdout + done.stderr

    with database_set_to(cluster, "PrivateData=jobs"):
        assert "adminlevel=operator" in as_user("mosaic", "doctor")
        assert "adminlevel=operator" not in as_user("watcher", "doctor")
    with database_set_to(cluster, "MaxQueryTimeRange=06:00:00"):
        as_user("mosaic", "collect")
    assert_equals_accounting(cluster, config)
    columns = "id, name, outcome, reason, count, attempts, nodes, memory, memory_peak, time_limit, wait_seconds"
    assert rows(load_config(config), columns) == rows(load_config(killed), columns)


@pytest.mark.long
def test_a_job_that_ends_while_the_database_is_down_is_not_lost(cluster, killed):
    job = cluster.start("alice", "until [ -e over ]; do sleep 0.2; done")
    cluster.run("sacctmgr", "-i", "shutdown")
    (cluster.home / "over").touch()
    cluster.wait_for_state(job, "COMPLETED")
    mosaic("collect", "-c", killed)
    assert "check that slurmdbd runs" in mosaic("doctor", "-c", killed, status=None).stdout
    cluster.run("sh", "-c", "setsid -f slurmdbd -D </dev/null >/dev/null 2>&1")
    wait_for(lambda: "testbed" in cluster.run("sh", "-c", "sacctmgr -n list cluster || :"), "slurmdbd")
    mosaic("collect", "-c", killed)
    settle(cluster)
    mosaic("collect", "-c", killed)
    assert_equals_accounting(cluster, killed)


@pytest.mark.long
def test_more_time_is_advised_only_as_far_as_the_partition_allows(cluster, killed):
    job = cluster.submit("alice", "sleep 3000", "-p", "short", "-t", "1")
    settle(cluster)
    [ended] = (each for each in fetched().attempts if each.id == job)
    advice = Slurm.advise(ended.request, Need(resource="time", amount=7200, held=ended.time_limit, more=True))
    assert (ended.outcome, advice.submit) == ("timeout", "--time=01:00:00")
    again = cluster.submit("alice", "true", "-p", "short", advice.submit)
    cluster.wait_for_state(again, "COMPLETED")


def need(resource, amount, **more):
    return {"resource": resource, "amount": amount, **more}


ADVISED = [
    ("--time=20:00:00", need("time", 4000), {"time_limit": 4020}),
    ("--time=5", need("time", 86400, more=True), {"time_limit": 86400}),
    ("-c2 --mem=8G", need("memory", 1280 * MIB), {"memory": 1280 * MIB, "cores": 2}),
    ("-c4 --mem-per-cpu=2G", need("memory", 1280 * MIB), {"memory": 1280 * MIB, "cores": 4}),
    ("-c2", need("memory", 2048 * MIB, more=True), {"memory": 2048 * MIB, "cores": 2}),
    ("-N2 -n5 --mem=4G", need("memory", 2560 * MIB), {"memory": 2560 * MIB, "cores": 5}),
    ("-p gpu -G2 --mem-per-gpu=8G", need("memory", 1024 * MIB), {"memory": 1024 * MIB, "gpus": 2}),
    ("-c8 --mem-per-cpu=1G", need("cores", 1.9, memory=5120 * MIB), {"memory": 5120 * MIB, "cores": 2}),
    ("-N1 -n6", need("cores", 0.4), {"memory": 3000 * MIB, "cores": 1}),
    ("-p gpu -G1 --cpus-per-gpu=1 --mem-per-gpu=1G", need("gpus", 0), {"gpus": 0}),
]


def followed(advice, options):
    """A script's options after its owner has done as the line or the words say."""
    if advice.submit:
        return options | spelled_out(advice.submit)
    kept = dict(options)
    if lower := re.search(r"ask for (\d+) cores? in all: lower ([^;]+)", advice.text):
        name = next(name for name in re.findall(r"--[\w-]+", lower[2]) if name in kept)
        kept[name] = f"{name}={lower[1]}"
    if memory := re.search(r"set (\S+) in place of any (\S+) or (\S+)", advice.text):
        kept = {name: word for name, word in kept.items() if name not in memory.groups()} | spelled_out(memory[1])
    if "take out --gres=gpu, the --gpus options and any option that ends in -per-gpu" in advice.text:
        kept = {name: word for name, word in kept.items() if not re.match("--gres|--gpus|.*-per-gpu$", name)}
    return kept


def test_an_ended_job_that_follows_its_advice_is_accepted_and_holds_what_it_needs(cluster, killed):
    def run_all(scripts):
        header = ("".join(f"#SBATCH {word}\n" for word in options.values()) for options in scripts)
        texts = (f"#!/bin/sh\n#SBATCH -o /dev/null --exclude=ht01\n{lines}true\n" for lines in header)
        jobs = [cluster.run("sbatch", "--parsable", stdin=text, user="alice").strip() for text in texts]
        settle(cluster)
        ended = {each.id: each for each in fetched().attempts}
        return [ended[job] for job in jobs]

    scripts, advised = [spelled_out(options) for options, _, _ in ADVISED], []
    for options, (_, wanted, _), job in zip(scripts, ADVISED, run_all(scripts), strict=True):
        held = getattr(job, wanted["resource"].replace("time", "time_limit"))
        advised.append(followed(Slurm.advise(job.request, Need(held=held, **wanted)), options))
    for (options, _, holds), job in zip(ADVISED, run_all(advised), strict=True):
        assert {name: getattr(job, name) for name in holds} == holds, options
