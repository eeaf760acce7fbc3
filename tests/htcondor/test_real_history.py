"""The histories of real schedds. What the ledger must hold is what `condor_history` prints, or what the test wrote."""

import os
import shlex
import signal
import subprocess
import time
from random import Random

import pytest

from mosaic._ledger import Ledger, shortcomings
from mosaic.collector import Deadline, Need
from mosaic.config import load_config
from mosaic.errors import SourceError
from mosaic.units import Duration
from mosaic_collectors.htcondor import HTCondor, _cursor
from tests.htcondor.pools import collect, collector, cores_of, frozen
from tests.support.cli import mosaic, start, write_config
from tests.support.htcondor import INSIDE, PARTITIONABLE, Pool
from tests.support.ledger import rows
from tests.support.needs import wait_for

MIB = 1 << 20
AP1, AP2, SMALL, NONE, WRITTEN, CUT = (
    f"{host}.example.org" for host in ["ap1", "ap2", "small", "none", "written", "cut"]
)
HELD = "executable = /bin/true\nhold = true"
SCHEDD = ("SCHEDD", "PERIODIC_EXPR_INTERVAL = 1")


@pytest.fixture(scope="module")
def pool():
    with Pool(
        ap1=SCHEDD,
        ap2=SCHEDD,
        small=("SCHEDD", "MAX_HISTORY_LOG = 10000", "MAX_HISTORY_ROTATIONS = 2"),
        none=("SCHEDD", "HISTORY ="),
        written=("SCHEDD", "HISTORY_HELPER_MAX_HISTORY = 1000000"),
        cut=("SCHEDD", "HISTORY_HELPER_MAX_HISTORY = 20"),
        n1=(
            "STARTD",
            "NUM_CPUS = 12",
            PARTITIONABLE,
            "CLAIM_WORKLIFE = 0",
            "POLLING_INTERVAL = 1",
            "use POLICY : Hold_If_Memory_Exceeded",
        ),
    ) as pool:
        yield pool


class Follower:
    """Collects as mosaic does, and keeps what it was told."""

    def __init__(self, pool, *schedds, since=None, **settings):
        self.source = collector(condor_config=pool.source["condor_config"], schedds=schedds, **settings)
        self.since, self.cursor, self.jobs, self.gaps = since or time.time() - 86400, "", {}, []

    def step(self):
        (self.last,) = self.source.parse_ended(self.source.fetch_ended(self.cursor, self.since, Deadline(600)))
        self.cursor = self.last.cursor
        self.jobs |= {each.id: each for each in self.last.attempts}
        self.gaps += self.last.gaps
        return self.last

    def catch_up(self):
        for steps in range(1, 100):
            if not self.step().more:
                return steps
        raise AssertionError("it never caught up")


def history(pool, schedd, *attributes):
    return pool.run("condor_history", "-name", schedd, "-scanlimit", "9999", "-af", *attributes).splitlines()


def queue(pool, schedd, constraint="true"):
    return pool.run("condor_q", "-name", schedd, "-allusers", "-constraint", constraint, "-af", "GlobalJobId").split()


def remove(pool, schedd, constraint="true"):
    pool.run("condor_rm", "-name", schedd, "-constraint", constraint, check=False)
    wait_for(lambda: not queue(pool, schedd, constraint), "the jobs to leave the queue", pause=0.3)


def write(pool, schedd, *jobs, anew=False):
    """Add jobs, each a number and its age in seconds, to a schedd's history file, and return their ids."""
    ids, now = [f"{schedd}#{number}.0#1" for number, _ in jobs], int(time.time())
    with (pool.folder / schedd.split(".")[0] / "spool" / "history").open("w" if anew else "a") as file:
        for job_id, (number, age) in zip(ids, jobs, strict=True):
            file.write(
                f'GlobalJobId = "{job_id}"\nClusterId = {number}\nProcId = 0\nOwner = "bio"\nJobStatus = 3\n'
                f"EnteredCurrentStatus = {now - age}\nRemoteWallClockTime = 0.0\nRequestCpus = 1\n"
                f'LeaveJobInQueue = false\nArgs = "secret"\n*** Offset = 0 ClusterId = {number} ProcId = 0\n'
            )
    return set(ids)


def test_killed_at_random_while_jobs_end_the_ledger_equals_the_schedds_own_history(pool, tmp_path):
    config = write_config(tmp_path, pool.source | {"schedds": [AP1, AP2]}, state="state", out="site")
    began = time.monotonic()
    mosaic("collect", "-c", config)
    usual, dice = time.monotonic() - began, Random(14)
    kinds = [
        "executable = /bin/sleep\narguments = 1\nrequest_cpus = 2",
        "executable = /bin/false\nmax_retries = 1",
        "executable = /bin/sleep\narguments = 3600\nbatch_name = doomed",
        f"{HELD}\nbatch_name = doomed",
    ]
    pool.submit("chem", "executable = /bin/true\nleave_in_queue = true\nbatch_name = kept", "ap1", 2)
    for turn in range(10):
        pool.submit(dice.choice(["astro", "bio"]), kinds[turn % 4], dice.choice(["ap1", "ap2"]), dice.randint(1, 3))
        process = start("collect", "-c", config, start_new_session=True)
        try:
            process.communicate(timeout=dice.uniform(0.3, 1.2) * usual)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            process.communicate()
        if turn % 5 == 4:
            for schedd in (AP1, AP2):
                remove(pool, schedd, 'JobBatchName == "doomed"')
    wait_for(lambda: not queue(pool, AP1, "JobStatus != 4") + queue(pool, AP2), "the jobs to end", pause=0.5)
    mosaic("collect", "-c", config)
    assert "kept" not in [row["name"] for row in rows(load_config(config), "name")]
    pool.run("condor_qedit", "-name", AP1, "-constraint", "true", "LeaveJobInQueue", "false")
    remove(pool, AP1)
    mosaic("collect", "-c", config)

    outcome = 'ifThenElse(JobBatchName =?= "doomed", "cancelled", ifThenElse(ExitCode == 0, "completed", "failed"))'
    cpu = "int(CumulativeRemoteUserCpu + CumulativeRemoteSysCpu)"
    figures = ("GlobalJobId", outcome, "NumJobStarts", "int(CumulativeSlotTime)", cpu)
    truth = sorted(line for schedd in (AP1, AP2) for line in history(pool, schedd, *figures))
    columns = "concat_ws(' ', id, outcome, attempts, core_seconds::INT, coalesce(cpu_seconds, 0)::INT) AS line"
    assert sorted(row["line"] for row in rows(load_config(config), columns)) == truth
    assert {line.split()[1] for line in truth} == {"completed", "failed", "cancelled"}
    assert shortcomings(Ledger(load_config(config)).statuses()) == []

    past = write_config(tmp_path / "past", pool.source | {"schedds": [AP1, AP2]}, state="state")
    mosaic("import", "-c", past)
    files = write_config(tmp_path / "files", {"kind": "htcondor"}, state="state")
    mosaic("import", "-c", files, *(pool.folder / host / "spool" / "history" for host in ("ap1", "ap2")))
    mosaic("record", "-c", config, "--out", tmp_path / "recording")
    replay = write_config(tmp_path / "replay", {"kind": "htcondor", "files": [tmp_path / "recording"]}, state="state")
    mosaic("collect", "-c", replay)
    for other in (past, files, replay):
        assert rows(load_config(other)) == rows(load_config(config)), other
    assert f"{len(truth)} records of ended jobs" in mosaic("doctor", "-c", config, status=None).stdout


def test_rotation_loses_nothing_until_the_cursor_is_rotated_away_and_then_is_a_gap(pool, client):
    def end(count):
        pool.submit("bio", HELD, "small", count)
        ids = set(queue(pool, SMALL))
        remove(pool, SMALL)
        return ids

    end(2)
    follower = Follower(pool, SMALL, client=client)
    follower.step()
    follower.gaps.clear()
    for _ in range(3):
        assert end(2) <= {each.id for each in follower.step().attempts}
    assert (follower.gaps, bool([*(pool.folder / "small" / "spool").glob("history.*")])) == ([], True)
    before = time.time()
    assert end(40) - {each.id for each in follower.step().attempts}
    (gap,) = follower.gaps
    assert (gap.since <= before < gap.until, SMALL in gap.why) == (True, True)
    assert end(1) <= {each.id for each in follower.step().attempts}
    assert follower.gaps == [gap]


def test_a_scan_that_the_schedd_cuts_short_is_a_gap_unless_the_tool_can_read_on(pool, client):
    ids = write(pool, CUT, (1, 9), (2, 9), anew=True)
    follower = Follower(pool, CUT, client=client)
    follower.step()
    ids |= write(pool, CUT, *((number, 0) for number in range(3, 50)))
    late = Follower(pool, CUT, client=client)
    for each in (follower, late):
        each.step()
        assert (each.jobs.keys() == ids, len(each.gaps)) == ((True, 0) if client == "tools" else (False, 1))


def test_a_backlog_is_read_in_pages_however_its_dates_lie(pool, client, monkeypatch):
    monkeypatch.setattr(_cursor, "PAGE", 40)
    ids = write(pool, WRITTEN, (1, 9000), (2, 9000), anew=True)
    follower = Follower(pool, WRITTEN, client=client)
    follower.step()
    ages = [*range(300, 250, -1), *[200] * 45, 500_000, 100, 7000]
    ids |= write(pool, WRITTEN, *enumerate(ages, 3))
    first = follower.step()
    assert (len(first.attempts), first.more) == (40, True)
    newer = write(pool, WRITTEN, (900, 0))
    assert newer <= {each.id for each in follower.step().attempts}
    follower.catch_up()
    assert (follower.jobs.keys(), follower.gaps, follower.last.through > first.through) == (ids | newer, [], True)


def test_the_first_read_goes_back_to_its_date_past_a_job_that_came_late(pool, monkeypatch):
    monkeypatch.setattr(_cursor, "PAGE", 40)
    write(pool, WRITTEN, *((number, 900_000) for number in range(1, 600)), anew=True)
    ids = write(pool, WRITTEN, *((number, 1000 - number) for number in range(600, 650)))
    write(pool, WRITTEN, (650, 900_000))
    follower = Follower(pool, WRITTEN)
    follower.catch_up()
    assert (follower.jobs.keys(), follower.gaps) == (ids, [])


def test_a_quiet_schedd_and_a_job_that_is_written_twice_lose_nothing(pool):
    write(pool, WRITTEN, (499, 900_000), (500, 900_000), anew=True)
    follower = Follower(pool, WRITTEN)
    follower.catch_up()
    write(pool, WRITTEN, (501, 5), (499, 900_000), (502, 0))
    follower.step()
    assert (follower.jobs.keys(), follower.gaps) == ({f"{WRITTEN}#{number}.0#1" for number in (501, 502)}, [])


def test_a_history_that_is_emptied_is_one_gap(pool):
    write(pool, WRITTEN, (1, 5), (2, 5), anew=True)
    follower = Follower(pool, WRITTEN)
    follower.step()
    write(pool, WRITTEN, anew=True)
    follower.step()
    ids = write(pool, WRITTEN, (70, 999_999))
    assert ({each.id for each in follower.step().attempts}, len(follower.gaps)) == (ids, 1)


@pytest.mark.long
def test_a_schedd_that_hangs_keeps_its_cursor_and_costs_no_other(pool):
    for schedd in (WRITTEN, CUT):
        write(pool, schedd, (1, 5), (2, 5), anew=True)
    follower = Follower(pool, WRITTEN, CUT)
    through = follower.step().through
    missed, seen = write(pool, WRITTEN, (3, 0)), write(pool, CUT, (3, 0))
    before, follower.source = follower.source, Follower(pool, WRITTEN, CUT, timeout=Duration(8)).source
    with frozen(pool, "written", "schedd"):
        follower.step()
    assert (seen <= follower.jobs.keys(), missed <= follower.jobs.keys(), follower.last.through) == (
        True,
        False,
        through,
    )
    assert [WRITTEN in line for line in follower.last.warnings] == [True]
    follower.source = before
    follower.step()
    assert (missed <= follower.jobs.keys(), follower.gaps, follower.last.warnings) == (True, [], ())


def test_a_schedd_that_leaves_the_pool_is_missed_and_is_read_from_its_cursor_when_it_is_back(pool):
    def tell(command):
        pool.run("env", f"CONDOR_CONFIG={INSIDE}/written/config", command, "-daemon", "schedd")
        listed = ("condor_status", "-schedd", "-af", "Name")
        wait_for(lambda: (WRITTEN in pool.run(*listed)) == (command == "condor_on"), "the schedd", pause=0.3)

    write(pool, WRITTEN, (1, 5), (2, 5), anew=True)
    follower = Follower(pool, WRITTEN)
    through = follower.step().through
    follower.source = collector(condor_config=pool.source["condor_config"])
    tell("condor_off")
    try:
        ids, seen = write(pool, WRITTEN, (3, 0)), write(pool, CUT, (1, 0), anew=True)
        warnings = follower.step().warnings
    finally:
        tell("condor_on")
    assert (sum(WRITTEN in line for line in warnings), seen <= follower.jobs.keys()) == (1, True)
    assert follower.last.through <= through
    follower.source = Follower(pool, WRITTEN).source
    assert ({each.id for each in follower.step().attempts}, follower.last.warnings) == (ids, ())


def test_a_schedd_without_a_history_is_named_with_the_remedy(pool, client):
    with pytest.raises(SourceError, match=f"{NONE}: it keeps no history; set HISTORY"):
        Follower(pool, NONE, client=client).step()
    (warning,) = Follower(pool, NONE, AP1, client=client).step().warnings
    assert "set HISTORY" in warning


def test_a_source_without_schedds_says_why_it_has_no_ended_jobs(pool):
    with pytest.raises(SourceError, match="`schedds` is empty"):
        Follower(pool).step()


def test_no_command_line_or_environment_is_asked_for(pool, client):
    write(pool, WRITTEN, (1, 5), anew=True)
    answer = b"".join(
        each.data for each in Follower(pool, WRITTEN, client=client).source.fetch_ended("", 1, Deadline(600))
    )
    assert (b"#1.0#1" in answer, b"secret" in answer) == (True, False)


def patient(mebibytes):
    """A job that holds this memory, and does not end before the test lets it."""
    wait = f"[time.sleep(0.2) for _ in iter(pathlib.Path(''{INSIDE}/go'').exists, True)]"
    program = f"import pathlib, time; x = b''x'' * ({mebibytes} << 20); {wait}"
    return f"executable = /usr/bin/python3\narguments = \"-c '{program}'\""


QUICK = "executable = /bin/true"
# The job's lines, its outcome, what it needs, and what its ad must have once the advice is followed.
LESSONS = {
    "more-time": (
        f"{patient(1)}\nallowed_job_duration = 2\nallowed_execute_duration = 4",
        *("timeout", ("time", 900), "AllowedExecuteDuration == 900 && AllowedJobDuration == 900"),
    ),
    "less": (f"{QUICK}\nallowed_execute_duration = 9000", "completed", ("time", 900), "AllowedExecuteDuration == 900"),
    "site": (f"{QUICK}\n+MaxRuntime = 86400", "completed", ("time", 900), "MaxRuntime == 900"),
    "memory": (patient(170), "out_of_memory", ("memory", 256 * MIB), "MemoryProvisioned == 256"),
    "cores": (f"{QUICK}\nrequest_cpus = 4", "completed", ("cores", 0.1), "CpusProvisioned == 1"),
}


@pytest.fixture(scope="module")
def second_tries(pool):
    """For each lesson, how the job ended, and how it ended with the advised lines in its submit file."""
    follower = Follower(pool, AP2)

    def run(texts):
        ids = {name: pool.submit("astro", text, "ap2") for name, text in texts.items()}
        wait_for(lambda: not queue(pool, AP2, "JobStatus != 5"), "the jobs to end", pause=0.5)
        remove(pool, AP2)
        follower.step()
        return {name: next(job for job in follower.jobs.values() if job.id.startswith(ids[name])) for name in ids}

    texts = {name: lesson[0] for name, lesson in LESSONS.items()}
    first = run(texts)
    for name, job in first.items():
        resource, amount = LESSONS[name][2]
        held = {"time": job.time_limit, "memory": job.memory, "cores": job.cores}[resource]
        need = Need(resource=resource, amount=amount, held=held, more=amount > held)
        texts[name] += f"\n{HTCondor.advise(job.request, need).submit}"
    pool.install("go", "")
    second = run(texts)
    return {name: (first[name], second[name]) for name in LESSONS}


@pytest.mark.parametrize("name", LESSONS)
def test_a_job_that_follows_the_advice_completes_with_what_it_was_promised(pool, second_tries, name):
    (first, second), (_, outcome, _, promise) = second_tries[name], LESSONS[name]
    assert (first.outcome, second.outcome) == (outcome, "completed")
    assert f"{second.id} true" in history(pool, AP2, "GlobalJobId", promise)


def test_the_drain_command_closes_the_node(pool, second_tries):
    command = collect(pool, schedds=()).words.drain.format("n1.example.org")
    pool.run("env", f"CONDOR_CONFIG={INSIDE}/cm/config", *shlex.split(command))
    assert wait_for(lambda: cores_of(collect(pool, schedds=()), "n1") == {"offline": 12}, "the node to close", pause=1)


@pytest.mark.long
def test_a_backlog_that_outlasts_the_deadline_does_not_hold_up_new_jobs(pool, client):
    write(pool, WRITTEN, (1, 5), (2, 5), anew=True)
    follower = Follower(pool, WRITTEN, client=client)
    follower.step()
    ids = write(pool, WRITTEN, *((number, (150_000 - number) // 10) for number in range(3, 150_000)))
    before, follower.source = follower.source, Follower(pool, WRITTEN, client=client, timeout=Duration(3)).source
    wait_for(lambda: follower.step() and f"{WRITTEN}#149999.0#1" in follower.jobs, "the newest job")
    follower.source = before
    follower.catch_up()
    assert (ids <= follower.jobs.keys(), follower.gaps) == (True, [])
