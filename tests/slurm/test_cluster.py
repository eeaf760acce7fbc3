"""The collector against a real cluster."""

import os
import re
import subprocess
from collections import Counter

import pytest

from mosaic.collector import Deadline
from mosaic.collector.saved import read_saved
from mosaic.errors import SourceError
from mosaic.units import Duration
from mosaic_collectors.slurm import Slurm
from tests.slurm.conftest import NAP
from tests.slurm.outputs import collect, cpus_of, jobs, nodes, parse, slurm, states
from tests.support.calls import Recorder
from tests.support.cli import COMMAND, api, mosaic, write_config
from tests.support.needs import ROOT, need_program, wait_for
from tests.support.slurm import REST_URL

each_format = pytest.mark.parametrize("format", ["auto", "json", "text"])
STATES = {"busy": 18, "idle": 55, "owner": 3, "offline": 8, "down": 8, "maintenance": 4}
BURNERS = ("steady", "wide", "steps")


def bases(snapshot):
    return {job.basis for job in snapshot.jobs if job.state == "running"}


def build_from_rest(cluster, folder, status=0, token=None, **settings):
    if cluster.suite == "host":
        pytest.skip("only the trixie suite has slurmrestd")
    (folder / "token").write_text(token or cluster.run("scontrol", "token", "username=watcher"))
    config = write_config(folder, {"kind": "slurm", "url": REST_URL, "token_file": "token", **settings}, out="site")
    done = cluster.in_network(*COMMAND, "build", "-vv", "-c", config)
    assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stderr
    return done.stdout + done.stderr


@each_format
def test_every_cpu_is_in_its_state(cluster, format):
    assert states(collect(format=format)) == STATES


@each_format
def test_jobs_keep_off_specialised_cores(cluster, format):
    snapshot = collect(format=format, sstat=False)
    assert states(snapshot, "sp01") == {"busy": 4, "owner": 3, "idle": 1}
    assert not {3, 6, 7} & set(cpus_of(snapshot, cluster.jobs["specialised"])["sp01"])


@each_format
def test_thread_ids_are_scaled_where_a_cpu_is_a_core(cluster, format):
    snapshot = collect(format=format, sstat=False)
    assert cpus_of(snapshot, cluster.jobs["cores"]) == {"cc01": [0, 1, 2]}
    assert nodes(snapshot)["cc01"].threads == 1


def test_a_reservation_of_some_cores_withholds_only_those(cluster):
    options = ("reservationname=few", "nodes=cn02", "corecnt=3", "users=root", "starttime=now", "duration=60")
    cluster.run("scontrol", "create", "reservation", *options)
    try:
        assert states(collect(sstat=False), "cn02") == {"busy": 1, "owner": 3, "idle": 4}
    finally:
        cluster.run("scontrol", "delete", "reservationname=few")


@each_format
def test_a_node_that_is_kept_for_one_user_has_no_idle_cpus(cluster, format):
    cluster.wait_for_state(cluster.submit("alice", NAP, "--exclusive=user", "-w", "ht01", "-c2"), "RUNNING")
    assert states(collect(format=format, sstat=False), "ht01") == {"busy": 2, "owner": 14}


def test_a_floating_reservation_withholds_nothing(cluster):
    options = ("reservationname=soon", "nodes=ht01", "users=root", "starttime=now+30minutes", "flags=time_float")
    cluster.run("scontrol", "create", "reservation", *options, "duration=60")
    try:
        assert states(collect(sstat=False), "ht01") == {"idle": 16}
    finally:
        cluster.run("scontrol", "delete", "reservationname=soon")


def test_private_partitions_also_hide_the_nodes_from_all_but_operators(cluster, monkeypatch):
    def refused():
        return "denied" in cluster.run("sh", "-c", "scontrol show partition 2>&1 || :", user="bob")

    with cluster.configured("PrivateData=partitions"):
        wait_for(refused, "the controller to read its configuration", pause=0.3)
        monkeypatch.setenv("TESTBED_USER", "watcher")
        assert len(collect(sstat=False).nodes) == 11
        monkeypatch.setenv("TESTBED_USER", "bob")
        with pytest.raises(SourceError, match=r"permission denied; with PrivateData, make mosaic's user an operator"):
            collect(sstat=False)
    monkeypatch.delenv("TESTBED_USER")
    wait_for(lambda: not refused() and states(collect(sstat=False)) == STATES, "the nodes to register", pause=0.3)


def test_a_step_of_which_some_tasks_have_ended_has_no_figure(cluster):
    job = cluster.start("alice", f"srun sh -c '[ $SLURM_PROCID != 0 ] || exec {NAP}'", "-w", "ht01", "-n3")

    def reasons():
        snapshot = collect()
        found = jobs(snapshot)[job]
        return found.basis == "unknown" and found.caveats >= 0 and snapshot.caveats[found.caveats]

    assert "tasks have ended" in wait_for(reasons, "two of the tasks to end", pause=1)[0].why


def test_a_resized_job_is_measured_since_then(cluster):
    job = cluster.start("alice", NAP, "-w", "cn[02-03]", "-N2")
    wait_for(lambda: jobs(collect(sstat=False))[job].wall >= 3, "the job to age", pause=1)
    cluster.run("scontrol", "update", f"jobid={job}", "nodelist=cn02")
    for format in ("text", "json"):
        found = wait_for(
            lambda f=format: (j := jobs(collect(format=f))[job]).seconds_measured and j, "a figure", pause=1
        )
        assert (found.cores, found.efficiency, found.seconds_measured <= found.cpu_wall - 2) == (1, 0, True)


def test_an_unprivileged_user_gets_estimates_and_is_told_how_to_get_the_right(cluster, monkeypatch):
    monkeypatch.setenv("TESTBED_USER", "mosaic")
    snapshot = collect()
    assert (states(snapshot), bases(snapshot), len(snapshot.jobs)) == (STATES, {"estimated"}, len(cluster.jobs))
    assert (["cron/sudoers" in warning for warning in snapshot.warnings], snapshot.partial) == ([True], ())


def test_the_shipped_sudo_rule_is_valid_with_and_without_the_line_that_sudo_rs_refuses():
    rule = (ROOT / "cron" / "sudoers").read_text()
    assert not re.search(r"^Defaults", rule, re.MULTILINE)
    for text in (rule, rule.replace("# Defaults", "Defaults")):
        done = subprocess.run([need_program("visudo"), "-csf", "-"], input=text, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


def test_the_shipped_sudo_rule_gives_the_right(cluster, monkeypatch):
    if cluster.suite != "host":
        pytest.skip("only the host suite has sudo")
    need_program("visudo")
    monkeypatch.setenv("TESTBED_USER", "mosaic")
    snapshot = collect(sstat_prefix=("sudo", "-n"))
    assert (bases(snapshot), snapshot.warnings) == ({"measured"}, ())


def test_sudo_without_the_rule_costs_only_the_figures(cluster, monkeypatch):
    monkeypatch.setenv("TESTBED_USER", "bob")
    snapshot = collect(sstat_prefix=("sudo", "-n"))
    assert bases(snapshot) == {"estimated"}
    assert (["cron/sudoers" in warning for warning in snapshot.warnings], snapshot.partial) == ([True], ())


@each_format
def test_filters_and_formats_in_the_environment_have_no_effect(cluster, monkeypatch, format):
    for name, value in {"SQUEUE_USERS": "bob", "SQUEUE_FORMAT": "%j", "SLURM_TIME_FORMAT": "relative"}.items():
        monkeypatch.setenv(name, value)
    snapshot = collect(format=format)
    assert {job.id for job in snapshot.jobs if job.started and job.basis == "measured"} == set(cluster.jobs.values())


def test_a_prefix_that_goes_through_a_remote_shell_reads_the_same(cluster, tmp_path):
    # Like ssh, it joins its arguments for a shell that has an environment of its own.
    remote = tmp_path / "remote"
    remote.write_text(
        f'#!/bin/sh\nexec env -i PATH="$PATH" SQUEUE_USERS=bob TZ=JST-9 {cluster.bin}/inside sh -c "$*"\n'
    )
    remote.chmod(0o755)
    snapshot = collect(prefix=(str(remote),), format="text")
    assert bases(snapshot) == {"measured"}
    assert {job.id: job.started for job in snapshot.jobs} == {job.id: job.started for job in collect(sstat=False).jobs}


def test_detected_settings_work_under_crons_bare_environment_with_a_name_that_is_not_utf8(cluster, tmp_path):
    job = cluster.start("alice", NAP, "-J", os.fsdecode(b"caf\xe9"), "-w", "ht01")
    config = write_config(tmp_path, {"kind": "slurm", **Slurm.detect()}, out="site")
    bare = {"PATH": "/usr/bin:/bin", "LANG": "C"}
    done = subprocess.run([*COMMAND, "build", "-c", config], env=bare, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert job in {row["id"] for row in api(tmp_path / "site", "jobs")}
    assert jobs(collect(sstat=False))[job].name == "caf\N{REPLACEMENT CHARACTER}"


def test_a_name_that_poses_as_a_record_loses_no_job_and_invents_none(cluster):
    name = "a|b\nJobId=9999 JobName=x UserId=root(0) GroupId=root(0) JobState=RUNNING NumCPUs=8 WorkDir=/\nc"
    comment = "--comment=\nJobId=9998 JobName=y UserId=root(0) GroupId=root(0) JobState=RUNNING NumCPUs=8 WorkDir=/"
    job = cluster.start("alice", NAP, "-J", name, comment, "-w", "ht01")
    for format in ("text", "json"):
        found = jobs(collect(format=format, sstat=False))
        assert set(found) == {job, *cluster.jobs.values()}
        assert (found[job].user, found[job].name, found[job].cores) == ("alice", name, 2)


def test_a_run_keeps_its_start_through_suspension_and_not_through_a_requeue(cluster):
    def starts():
        return {jobs(collect(format=format, sstat=False))[job].started for format in ("text", "json")}

    job = cluster.start("carol", NAP, "-w", "ht01")
    first = starts()
    cluster.run("scontrol", "suspend", job)
    wait_for(lambda: collect(sstat=False).time > min(first) + 3, "time to pass")
    assert (starts(), states(collect(sstat=False))) == (first, STATES)
    cluster.run("scontrol", "resume", job)
    assert (starts(), len(first)) == (first, 1)
    cluster.run("scontrol", "requeue", job)
    cluster.wait_for_state(job, "PENDING")
    # A node refuses a job that comes back within the second in which it left.
    left = collect(sstat=False).time
    wait_for(lambda: collect(sstat=False).time > left + 2, "time to pass")
    cluster.run("scontrol", "update", f"jobid={job}", "starttime=now")
    cluster.wait_for_state(job, "RUNNING")
    assert min(starts()) > max(first)


def test_a_long_queue_is_counted_exactly_and_listed_in_part(cluster):
    later = "sbatch -o /dev/null -b now+1day --wrap true"
    cluster.run("sh", "-c", f"for i in $(seq 210); do {later} --nice=9; done", user="alice")
    first = cluster.submit("bob", NAP, "-b", "now+1day")
    cluster.run("scontrol", "update", f"jobid={first}", "priority=4294967000")
    scattered = ",".join(str(task * task) for task in range(30))
    cluster.submit("bob", NAP, "-H", "-a", scattered)
    collector = slurm(queue_head=3, sstat=False)
    documents = collector.fetch(None, Deadline(600))
    snapshot = collector.parse(documents, None)
    waiting = [job.id for job in snapshot.jobs if job.state == "pending"]
    assert [job.count for job in snapshot.jobs if job.state == "held"] == [30]
    assert (snapshot.pending, snapshot.held, waiting[0], len(waiting)) == (211, 30, first, 3)
    if cluster.suite != "host":
        assert sum(document.data.count(b'"job_id"') for document in documents) == len(cluster.jobs) + 4


def test_a_collection_with_its_ledger_runs_the_commands_that_the_manual_counts(cluster, tmp_path):
    recorder = Recorder(tmp_path)
    config = write_config(tmp_path, {"kind": "slurm", "prefix": [recorder.program]})
    mosaic("collect", "-c", config)
    recorder.take()
    ended = cluster.submit("bob", "true", "-H")
    cluster.cancel(ended)
    wait_for(lambda: "CANCELLED" in cluster.run("sacct", "-aXn", "-j", ended, "-o", "State"), "slurmdbd")
    mosaic("collect", "-c", config)
    asked = [call for call in recorder.take() if "--version" not in call]
    calls = Counter(
        re.search(r"\b(scontrol|squeue|sstat|sacct -a -D|sacct|sacctmgr|sdiag|sinfo)\b", c)[1] for c in asked
    )
    assert calls["scontrol"] + calls["squeue"] == 6
    assert (calls["sstat"], calls["sacct"]) == (1, 1)
    assert (calls["sdiag"], calls["sacctmgr"], calls["sinfo"]) == (1, 1, 0)
    assert 2 <= calls["sacct -a -D"] <= 3


def test_an_anonymised_recording_names_nobody_and_replays(cluster, tmp_path):
    mosaic("record", "-c", write_config(tmp_path, {"kind": "slurm"}), "--anonymise", "--out", tmp_path / "saved")
    files = [file for file in (tmp_path / "saved").rglob("*") if file.is_file()]
    assert [file.name for file in files if re.search(rb"alice|physics|cn0|/run/tb", file.read_bytes())] == []
    replayed = parse(*read_saved(files, {"slurm": Slurm})["slurm"])
    assert (states(replayed), bases(replayed), len(replayed.jobs)) == (STATES, {"measured"}, len(cluster.jobs))


def test_a_frozen_node_costs_only_its_own_jobs_a_new_figure(cluster):
    before = collect()
    sleeper = cluster.jobs["sleeper"]
    with cluster.frozen("slurmd-cn04"):
        after = collect(before, sstat_timeout=Duration(4))
    kept = {job.id for job in after.jobs if job.cpu_wall == jobs(before)[job.id].cpu_wall}
    assert (kept, bases(after)) == ({sleeper}, {"measured"})
    assert jobs(after)[sleeper].wall - jobs(after)[sleeper].cpu_wall >= 3
    assert (["frozen" in warning for warning in after.warnings], after.partial) == ([True], ())


def test_a_job_that_works_and_then_sleeps_is_reported_as_stalled(cluster, tmp_path):
    # It sleeps in the same process, because this cluster's way of counting forgets the time of one that has ended.
    work = "perl -e 'for (1 .. 4) { 1 while (times)[0] < $_; select undef, undef, undef, .5 } sleep 3000'"
    job = cluster.start("alice", work, "-w", "cn01")
    findings = {"window": "12s", "grace": "5s", "stalled": 0.05}
    config = write_config(tmp_path, {"kind": "slurm"}, out="site", findings=findings)

    def kinds():
        mosaic("build", "-c", config)
        return [row["kind"] for row in api(tmp_path / "site", "findings") if row["job"] == job]

    wait_for(lambda: kinds() == ["stalled"], "the job to be called stalled", pause=1)
    assert [
        row["user"] for row in api(tmp_path / "site", "findings") if row["kind"] == "stalled" and row["job"] == job
    ] == ["alice"]


def old_enough(cluster):
    """sstat cuts CPU time to whole seconds, which must be small against a job's age."""
    wait_for(lambda: min(jobs(collect(sstat=False))[cluster.jobs[name]].wall for name in BURNERS) >= 40, "age", pause=2)


@each_format
def test_jobs_read_within_five_points_of_what_they_truly_used(cluster, format):
    old_enough(cluster)
    before = {name: cluster.true_cpu(cluster.jobs[name]) for name in BURNERS}
    found = jobs(collect(format=format))
    for name in BURNERS:
        job = found[cluster.jobs[name]]
        least, most = (cpu / job.cpu_wall / job.cores for cpu in (before[name], cluster.true_cpu(job.id)))
        assert (job.basis, job.cores_measured) == ("measured", None)
        assert least - 0.05 <= job.efficiency <= most + 0.05
        assert job.cpu >= before[name] - 2.5
    assert found[cluster.jobs["wide"]].nodes == ("cn02", "cn03")
    assert found[cluster.jobs["sleeper"]].efficiency == 0


@pytest.mark.long
def test_slurmrestd_gives_the_same_wall_with_estimates(cluster, tmp_path):
    build_from_rest(cluster, tmp_path)
    cores = api(tmp_path / "site")["cores"]
    assert {state: count for state, count in cores.items() if count} == {**STATES, "total": 96}
    found = {row["id"]: row["basis"] for row in api(tmp_path / "site", "jobs")}
    assert found == dict.fromkeys(cluster.jobs.values(), "estimated")


@pytest.mark.long
def test_slurmrestd_with_sstat_reads_within_five_points(cluster, tmp_path):
    old_enough(cluster)
    before = {name: cluster.true_cpu(cluster.jobs[name]) for name in BURNERS}
    build_from_rest(cluster, tmp_path, sstat=True)
    found = {row["id"]: row for row in api(tmp_path / "site", "jobs")}
    for name in BURNERS:
        job = found[cluster.jobs[name]]
        least, most = (cpu / job["wall_seconds"] / job["cores"] for cpu in (before[name], cluster.true_cpu(job["id"])))
        assert job["basis"] == "measured"
        assert least - 0.05 <= job["efficiency"] <= most + 0.05


@pytest.mark.long
def test_slurmrestd_shows_reserved_cores(cluster, tmp_path):
    options = ("reservationname=few", "nodes=cn02", "corecnt=3", "users=root", "starttime=now", "duration=60")
    cluster.run("scontrol", "create", "reservation", *options)
    try:
        build_from_rest(cluster, tmp_path)
    finally:
        cluster.run("scontrol", "delete", "reservationname=few")
    assert api(tmp_path / "site")["cores"]["owner"] == 6


@pytest.mark.long
def test_the_token_is_in_no_log_and_no_file_that_mosaic_writes(cluster, tmp_path):
    said = build_from_rest(cluster, tmp_path)
    signature = (tmp_path / "token").read_text().strip().rpartition(".")[2]
    assert signature not in said
    assert [
        file.name for file in tmp_path.rglob("*") if file.is_file() and signature.encode() in file.read_bytes()
    ] == ["token"]


@pytest.mark.long
def test_a_refused_token_is_a_failure_that_says_so(cluster, tmp_path):
    token = "eyJhbGciOiJIUzI1NiJ9.eyJzdW4iOiJ3YXRjaGVyIn0.not-the-signature"
    said = build_from_rest(cluster, tmp_path, status=1, token=token)
    assert "refused the token" in said
    assert "not-the-signature" not in said


def test_a_frozen_controller_is_a_failure_that_says_so(cluster):
    with cluster.frozen("slurmctld"), pytest.raises(SourceError, match=r"gave no answer in 2 s; .*scontrol ping"):
        collect(timeout=Duration(2))


def test_a_dead_controller_is_a_failure_that_says_so(cluster, tmp_path):
    token = cluster.run("scontrol", "token", "username=watcher") if cluster.suite != "host" else None
    with cluster.without_controller():
        with pytest.raises(SourceError, match=r"Unable to contact slurm controller.*scontrol ping"):
            collect()
        if token:
            assert "scontrol ping" in build_from_rest(cluster, tmp_path, status=1, token=token)
