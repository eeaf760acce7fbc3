"""What mosaic says fits does start on a real Slurm, what it says cannot does not, and each reason has its sentence."""

import contextlib
import json
import random
import re
import time
from collections import Counter

import pytest

from mosaic.analysis._fit import Wish
from mosaic.units import format_local_time
from tests.slurm.conftest import NAP
from tests.slurm.outputs import collect
from tests.support.cli import mosaic, write_config
from tests.support.needs import wait_for
from tests.support.records import report_of
from tests.support.slurm import Cluster

MIB = 1 << 20
FORMATS = ("auto", "text")
NODES = {"batch": "cn01 cn02 cn03 cn04 cn05 ht01 mnt01", "short": "cn01 cn02 gpu01", "gpu": "gpu01", "odd": "sp01 cc01"}


def report(form="auto"):
    return report_of(collect(format=form), time.time())


def facts(found, job):
    return next(found.job(row) for row, each in enumerate(found.cluster.jobs) if job in (each.id, each.batch))


@contextlib.contextmanager
def reserved(cluster, name, *options):
    cluster.run("scontrol", "create", "reservation", f"reservationname={name}", "duration=120", *options)
    try:
        yield
    finally:
        if jobs := cluster.run("squeue", "-ah", "-R", name, "-o", "%i").split():
            cluster.cancel(*jobs)
        cluster.run("scontrol", "delete", f"reservationname={name}")


def maintenance(cluster, nodes):
    return reserved(cluster, "soon", "starttime=now+3hours", f"nodes={nodes}", "users=root", "flags=maint,ignore_jobs")


def looked_at(cluster, job):
    """Wait until the scheduler has started a job or given a reason, and return which."""

    def outcome():
        state, reason = cluster.field(job, "%T %r").split(" ", 1)
        return state if state != "PENDING" else reason not in ("None", "JobHeldUser") and reason

    return wait_for(outcome, f"Slurm to look at job {job}", pause=0.1)


def released(cluster, job):
    """Slurm refuses to release some jobs that could never start."""
    try:
        cluster.run("scontrol", "release", job)
    except AssertionError as error:
        return str(error)
    return looked_at(cluster, job)


def options(choose):
    partition = choose.choice(["batch", "batch", "batch", "short", "gpu", "odd"])
    asked = ["-p", partition, f"--time={choose.choice([10, 10, 50, 90, 600])}"]
    if choose.random() < 0.3:
        nodes = choose.choice([2, 3])
        asked += [f"-N{nodes}", *choose.choice([[f"--ntasks-per-node={choose.randint(1, 8)}"], [f"-n{nodes * 5}"]])]
    else:
        asked += [f"-c{choose.choice([1, 2, 3, 5, 6, 7, 8, 12])}"]
    sizes = ["--mem=1G", "--mem=20G", "--mem=31000M", "--mem=50G", "--mem-per-cpu=3900M", "--mem-per-cpu=7G"]
    node = choose.choice(NODES[partition].split())
    for chance, choices in (
        (0.6, sizes),
        (0.2, ["--exclusive"]),
        (0.4, [f"--nodelist={node}", f"--exclude={node}"]),
        (0.15 * (partition == "batch"), ["--constraint=smt"]),
        (0.7 * (partition in ("gpu", "short")), ["--gres=gpu:1", "--gres=gpu:a100:2", "--gres=gpu:3", "--gpus=2"]),
    ):
        asked += [choose.choice(choices)] if choose.random() < chance else []
    return asked


def held_jobs(cluster, seed, count):
    """Submit seeded shapes on hold. Slurm refuses some outright."""
    choose, jobs = random.Random(seed), {}
    while len(jobs) < count:
        with contextlib.suppress(AssertionError):
            asked = options(choose)
            jobs[cluster.submit("alice", NAP, "--hold", *asked)] = " ".join(asked)
    return jobs


@pytest.mark.parametrize(("seed", "count"), [(3, 6), pytest.param(2, 90, marks=pytest.mark.long)])
def test_a_job_starts_exactly_where_room_is_claimed(cluster, seed, count):
    cluster.wait_for_state(cluster.submit("bob", NAP, "-w", "cn02", "--mem=28G"), "RUNNING")
    with maintenance(cluster, "cn04,ht01"):
        jobs = held_jobs(cluster, seed, count)
        reports = [report(form) for form in FORMATS]
        verdicts = {job: {facts(found, job).why.verdict for found in reports} for job in jobs}
        wrong = []
        for job, asked in jobs.items():
            outcome = released(cluster, job)
            cluster.cancel(job)
            if verdicts[job] != {"unknown"} and (
                len(verdicts[job]) > 1 or (outcome == "RUNNING") != ("room" in verdicts[job])
            ):
                wrong.append((asked, verdicts[job], outcome))
    told = Counter(verdict for each in verdicts.values() for verdict in each)
    print(told)
    assert wrong == []
    assert told["unknown"] <= count / 10
    assert 0 < told["room"] < count - told["unknown"]


@pytest.mark.parametrize(("seed", "count"), [(1, 2), pytest.param(2, 30, marks=pytest.mark.long)])
def test_as_many_jobs_start_as_free_says_and_no_more(cluster, tmp_path, seed, count):
    choose, config = random.Random(seed), write_config(tmp_path, {"kind": "slurm"}, state="state")
    cluster.wait_for_state(cluster.submit("bob", NAP, "-w", "cn02", "--mem=28G"), "RUNNING")
    told, started = {}, {}
    with maintenance(cluster, "cn04"):
        mosaic("collect", "-c", config)
        for _ in range(count):
            partition, cores = choose.choice(list(NODES)), choose.choice([3, 4, 5, 7, 8])
            memory, gpus = (
                choose.choice(["", "2G", "9G", "30G"]),
                choose.randint(0, 2) * (partition in ("gpu", "short")),
            )
            minutes = choose.choice([0, 30, 30])
            flags = ["--partition", partition, "--cores", str(cores), "--gpus", str(gpus)]
            flags += ["--memory", memory] * bool(memory) + ["--time", f"{minutes}m"] * bool(minutes)
            jobs = told[" ".join(flags)] = json.loads(mosaic("free", "-c", config, "--json", *flags).stdout)["jobs"]
            asked = [f"-p{partition}", f"-c{cores}", f"--array=0-{jobs}", *[f"--mem={memory}"] * bool(memory)]
            asked += [f"--gres=gpu:{gpus}"] * bool(gpus) + [f"-t{minutes}"] * bool(minutes)
            started[" ".join(flags)] = _started(cluster, asked)
    print(told)
    assert started == told
    assert any(told.values())


def _started(cluster, asked):
    """Return how many tasks of an array start before one has to wait."""
    try:
        array = cluster.run("sbatch", "--parsable", "-o", "/dev/null", *asked, "--wrap", NAP, user="alice").strip()
    except AssertionError:
        return 0

    def settled():
        lines = cluster.run("squeue", "-ah", "-j", array, "-o", "%T %r").splitlines()
        return "PENDING None" not in lines and lines

    lines = wait_for(settled, "the scheduler to look at the array", pause=0.1)
    cluster.cancel(array)
    return sum(line.startswith("RUNNING") for line in lines)


def test_each_reason_has_one_sentence_with_its_number(cluster):
    """A trailing space tells two jobs with one reason apart."""
    first = cluster.jobs["steady"]
    failed = cluster.submit("bob", "exit 1", "-w", "cn01")
    begin = int(time.time()) + 5 * 86400
    cluster.run("scontrol", "create", "partitionname=shut", "nodes=cn01", "state=down")
    cluster.run("scontrol", "create", "partitionname=narrow", "nodes=cn[01-03]", "maxnodes=1")
    sentences = {
        "JobHeldUser": (["-H"], r"It is held: Its owner put it on hold \(JobHeldUser\)\. There is room for it once .*"),
        "BeginTime": (
            [f"--begin=uts{begin}"],
            rf"It may not start before {format_local_time(begin)[:10]} at \S+ \S+\.",
        ),
        "Dependency": ([f"-dafterok:{first}"], rf"It waits for job {first} to succeed \(Dependency\)\."),
        "DependencyNeverSatisfied": (
            [f"-dafterok:{failed}"],
            rf"It needs job {failed} to succeed, which can no longer happen, so it will never start "
            r"\(\w+\)\. Cancel it\.",
        ),
        "PartitionTimeLimit": (
            ["-pshort", "-t90"],
            r"It asks for 1 h 30 min, and short allows 1 h: ask for --time=1:00:00 or less\.",
        ),
        "PartitionNodeLimit": (["-pnarrow", "-N2"], r"It asks for 2 nodes, and narrow allows 1 at most\."),
        "PartitionConfig": (
            ["-pshort", "-n40"],
            r"No set of up to 40 machines in short is big enough: it asks for 40 cores .* "
            r"the most that any has is 28 cores\.",
        ),
        "PartitionDown": (["-pshut"], r"The partition shut is closed: Down: jobs may be submitted, but none starts\."),
        "ReqNodeNotAvail": (["-wcn05"], r"It asks for cn05, which is out of service or withheld\."),
        "ReqNodeNotAvail ": (["-wmnt01"], r"It asks for mnt01, which is reserved for maintenance until \S+ at .*"),
        "Reservation": (["--reservation=later"], r"Its reservation later begins on \S+ at \S+ \S+\."),
        "Resources": (
            ["-pgpu", "--gres=gpu:3"],
            r"GPUs are short in gpu: it asks for 1 core, 500 MiB of memory and 3 GPUs, "
            r"and the most that any has free is 2 GPUs\.",
        ),
        "Priority": (
            ["-pgpu", "--gres=gpu:3"],
            r"Jobs of higher priority are ahead of it \(Priority\)\. GPUs are short .*",
        ),
        "Dependency ": (["-dsingleton"], r"It waits for its owner's earlier jobs of the same name to end \(\w+\)\."),
        "JobHeldAdmin": (["-H"], r"It is held: An administrator put it on hold \(\w+\)\. There is room for it once .*"),
        "Resources ": (["-podd", "-wcc01", "--exclusive"], r"It needs a node to itself, and jobs run on cc01\."),
        "JobArrayTaskLimit": (["-psecret", "-a1-3%1"], r"Its array already runs as many tasks as it may \(\w+\)\."),
    }
    if cluster.suite != "host":  # 24.11 refuses that job at submission
        del sentences["PartitionConfig"]
    try:
        with reserved(cluster, "later", "starttime=now+2days", "nodes=cn03", "users=alice"):
            jobs = {code: cluster.submit("alice", NAP, *asked) for code, (asked, _) in sentences.items()}
            cluster.run("scontrol", "hold", jobs["JobHeldAdmin"])
            for code, job in jobs.items():
                wait_for(lambda: code.strip() in cluster.field(job, "%r"), f"the reason {code}")  # noqa: B023
            wait_for(lambda: cluster.field(jobs["Resources"], "%S") != "N/A", "Slurm's estimate")
            ends = float(cluster.run("env", "SLURM_TIME_FORMAT=%s", "squeue", "-ho", "%e", "-j", cluster.jobs["gpu"]))
            reports = [report(form) for form in FORMATS]
    finally:
        if left := cluster.run("squeue", "-ah", "-p", "shut,narrow", "-o", "%i").split():
            cluster.cancel(*left)
        for name in ("shut", "narrow"):
            cluster.run("scontrol", "delete", f"partitionname={name}")
    for found in reports:
        told = {code: facts(found, job) for code, job in jobs.items() if code != "JobArrayTaskLimit"}
        told["JobArrayTaskLimit"] = next(
            found.job(row) for row, each in enumerate(found.cluster.jobs) if each.state == "pending" and each.batch
        )
        said = {code: " ".join(each.why.lines) for code, each in told.items()}
        assert {code: text for code, text in said.items() if not re.fullmatch(sentences[code][1], text)} == {}
        assert {code for code, each in told.items() if each.why.holders} == {"Resources", "Resources ", "Priority"}
        assert told["Resources"].why.holder_lines == ("Who holds the most GPUs there: carol (2).",)
        assert [told[code].turn.place for code in ("Resources", "Priority")] == [1, 2]
        assert told["Resources"].turn.expected == ends
        assert told["Resources"].turn_lines[0].startswith("Slurm estimates that it will start")
        assert [told[code].turn for code in ("BeginTime", "JobHeldUser", "Dependency")] == [None] * 3
        kept = found.fit(Wish(gpus=1, partition="gpu"))
        assert (kept.jobs, [each.doubt for each in kept.maybe]) == (0, ["kept"])
        assert found.fit(Wish(gpus=1, partition="gpu", seconds=60)).jobs == 2


def test_the_time_limit_that_is_advised_before_a_maintenance_starts_the_job(cluster):
    with maintenance(cluster, "ALL"):
        job = cluster.submit("alice", NAP, "-t20:00:00")
        assert looked_at(cluster, job).startswith("ReqNodeNotAvail")
        found = report()
        (line,) = facts(found, job).why.lines
        advice = re.fullmatch(
            r"Its 20 h would run into the maintenance .*; with --time=(2:5\d:00) it could start now\.", line
        )
        assert advice, line
        assert [(each.maintenance, each.active) for each in found.free.reservations] == [(True, True), (True, False)]
        cluster.run("scontrol", "update", f"job={job}", f"timelimit={advice[1]}", user="alice")
        cluster.wait_for_state(job, "RUNNING")


@pytest.mark.long
def test_a_limit_or_a_licence_is_the_whole_reason(tmp_path, monkeypatch):
    sentences = {
        "Licenses": ("alice", ["-Lsolver"], "It waits for a licence"),
        "AssocMaxJobsLimit": ("bob", [], "Starting it would exceed its account's limit on jobs for one user"),
        "AssocGrpCpuLimit": ("carol", ["-c3"], "Starting it would exceed its owner's or account's limit on CPUs"),
        "QOSMaxJobsPerUserLimit": (
            "alice",
            ["--qos=one"],
            "Starting it would exceed its QOS's limit on jobs for one user",
        ),
        "QOSMaxWallDurationPerJobLimit": (
            "alice",
            ["--qos=brief", "-t30"],
            "It asks for more than its QOS's limit on time for one job",
        ),
    }
    with Cluster(tmp_path, nodes="", conf="Licenses=solver:1\nAccountingStorageEnforce=limits,qos") as cluster:
        monkeypatch.setenv("PATH", cluster.env["PATH"])
        for change in (
            "add qos one MaxJobsPerUser=1",
            "add qos brief MaxWall=10",
            "modify user alice set qos+=one,brief",
            "modify user bob set MaxJobs=1",
            "modify user carol set GrpTRES=cpu=2",
        ):
            cluster.run("sacctmgr", "-i", *change.split())
        wait_for(lambda: "cpu=2(" in cluster.run("scontrol", "show", "assoc_mgr", "users=carol"), "the limits")
        for user, asked in (("alice", ["-Lsolver", "--qos=one"]), ("bob", [])):
            cluster.wait_for_state(cluster.submit(user, NAP, *asked), "RUNNING")
        jobs = {code: cluster.submit(user, NAP, *asked) for code, (user, asked, _) in sentences.items()}
        for code, job in jobs.items():
            wait_for(lambda: cluster.field(job, "%r") == code, f"the reason {code}")  # noqa: B023
        held = cluster.submit("alice", NAP, "-H", "-Lsolver")
        reports = [report(form) for form in FORMATS]
    for found in reports:
        assert {code: facts(found, job).why.lines for code, job in jobs.items()} == {
            code: (f"{text} ({code}).",) for code, (_, _, text) in sentences.items()
        }
        assert [facts(found, job).turn for job in jobs.values()] == [None] * len(jobs)
        assert facts(found, held).why.verdict == "unknown"
