"""What mosaic says fits does start in a real pool, what it says cannot does not, and the clause at fault is named."""

import random
import re
import time
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

import pytest

from mosaic.analysis._fit import Wish
from tests.htcondor.pools import collect
from tests.support.htcondor import INSIDE, PARTITIONABLE, Pool
from tests.support.needs import lacking, wait_for
from tests.support.records import report_of

MIB = 1 << 20
SLEEP = "executable = /bin/sleep\narguments = 3600"
STARTD = ("STARTD", "CLAIM_WORKLIFE = 0", "UPDATE_INTERVAL = 1", "STARTD_ATTRS = Rack")
STATIC = ("NUM_CPUS = 6", "SLOT_TYPE_1_PARTITIONABLE = false", "SLOT_TYPE_1 = cpus=2", "NUM_SLOTS_TYPE_1 = 3")
REQUIREMENTS = (
    *("true", "true", "true", "Rack == 1", "Rack == 2", "Rack >= 3", "Rack == 9", 'Machine == "big01.example.org"'),
    *('Rack == 1 && Machine != "big01.example.org"', "HasLaser", 'Rack == 4 || OpSys == "VMS"'),
)


@pytest.fixture(scope="module")
def pool():
    """big01 has 3 of 8 cores and 2 of 16 GiB free, gpu01 2 of 8 GPUs, and static01 two of three slots of 2 cores."""
    if not find_spec("htcondor2"):
        lacking("the HTCondor bindings are not installed")
    gpus = f"MACHINE_RESOURCE_INVENTORY_GPUs = /bin/sh {INSIDE}/idle_gpus.sh list"
    with Pool(
        {"idle_gpus.sh": Path(__file__).with_name("idle_gpus.sh").read_text()},
        cm=("COLLECTOR NEGOTIATOR", "NEGOTIATOR_INTERVAL = 1", "SCARCE_LIMIT = 0"),
        ap1=("SCHEDD", "SCHEDD_MIN_INTERVAL = 1"),
        big01=(*STARTD, "Rack = 1", "NUM_CPUS = 8", PARTITIONABLE),
        gpu01=(*STARTD, "Rack = 2", "NUM_CPUS = 4", PARTITIONABLE, gpus),
        static01=(*STARTD, "Rack = 3", *STATIC),
        picky01=(*STARTD, "Rack = 4", "NUM_CPUS = 2", PARTITIONABLE, "START = TARGET.Special =?= true"),
    ) as pool:
        for request in (
            "Rack == 1\nrequest_cpus = 5\nrequest_memory = 14GB",
            "Rack == 2\nrequest_gpus = 6",
            "Rack == 3",
        ):
            pool.submit("bio", f"{SLEEP}\nrequirements = {request}")
        settle(pool)
        yield pool


def settle(pool):
    """Wait until the collector shows the three jobs that fill the pool, and no other."""

    def slots():
        return sorted(pool.run("condor_status", "-af", "State", "Cpus").splitlines())

    wanted = [*(f"Claimed {cores}" for cores in (1, 2, 5)), *(f"Unclaimed {cores}" for cores in (2, 2, 2, 3, 3))]
    wait_for(lambda: slots() == wanted, "the pool to settle", pause=0.3)


@pytest.fixture
def astro(pool):
    """Submits astro's jobs, and removes them after the test."""
    yield lambda request, count=1: pool.submit("astro", f"{SLEEP}\n{request}", count=count)
    clear(pool)


def clear(pool):
    pool.run("condor_rm", "-name", "ap1.example.org", "astro", check=False)
    settle(pool)


def number(job):
    return job.split("#")[1]


def tool(pool, name, *jobs):
    pool.run_as("astro", "ap1", name, *map(number, jobs))


def outcomes(pool, *jobs):
    """Wait until each of the jobs' clusters runs or has been turned down, and return how many of each run."""

    def known():
        lines = pool.run_as(
            "astro", "ap1", "condor_q", "-af", "ClusterId", "JobStatus", "LastRejMatchTime"
        ).splitlines()
        rows = [[line.split()[1:] for line in lines if line.split()[0] == number(job).split(".")[0]] for job in jobs]
        done = all(all(s == "2" for s, _ in each) or any(s == "1" and t.isdigit() for s, t in each) for each in rows)
        return done and [sum(status == "2" for status, _ in each) for each in rows]

    return wait_for(known, "the negotiator to look at the jobs", pause=0.3)


def whys(pool, jobs, **settings):
    found = report_of(collect(pool, **settings), time.time())
    rows = {each.id.rpartition("#")[0] + "#": row for row, each in enumerate(found.cluster.jobs)}
    return [found.job(rows[job]).why for job in jobs]


def request(choose):
    lines = [f"request_cpus = {choose.choice([1, 1, 2, 3, 4, 9])}", f"requirements = {choose.choice(REQUIREMENTS)}"]
    lines += [f"request_memory = {choose.choice([100, 100, 2000, 3000, 5000, 20000])}MB"]
    if choose.random() < 0.25:
        lines += [
            f"request_gpus = {choose.choice([1, 2, 3])}",
            f"require_gpus = Capability >= {choose.choice([7, 7, 9])}",
        ]
    return "\n".join(lines + ["+Special = true"] * (choose.random() < 0.3))


@pytest.mark.parametrize(("seed", "count"), [(1, 8), pytest.param(2, 60, marks=pytest.mark.long)])
def test_a_job_starts_exactly_where_room_is_claimed(pool, astro, seed, count):
    choose = random.Random(seed)
    jobs = {astro(f"{each}\nhold = true"): each for each in dict.fromkeys(request(choose) for _ in range(count))}
    verdicts = {job: why.verdict for job, why in zip(jobs, whys(pool, jobs, match_requests=60), strict=True)}
    print(Counter(verdicts.values()))
    fits, cannot = ([job for job in jobs if (verdicts[job] == "room") == wanted] for wanted in (True, False))
    assert fits
    assert cannot
    assert "unknown" not in verdicts.values()
    tool(pool, "condor_release", *cannot)
    assert [jobs[job] for job, running in zip(cannot, outcomes(pool, *cannot), strict=True) if running] == []
    tool(pool, "condor_rm", *cannot)
    for job in fits:
        tool(pool, "condor_release", job)
        wait_for(lambda: outcomes(pool, job) == [1], f"this to start: {jobs[job]}", seconds=60)  # noqa: B023
        tool(pool, "condor_rm", job)
        settle(pool)


WISHES = [(1, 1000, 0), (2, 100, 0), (3, 100, 0), (4, 100, 0), (1, 3000, 0), (1, 5000, 0), (1, 100, 1), (1, 100, 3)]


@pytest.mark.parametrize("wish", WISHES)
@pytest.mark.long
def test_as_many_jobs_start_as_free_says_and_no_more(pool, astro, wish):
    cores, memory, gpus = wish
    fit = report_of(collect(pool), time.time()).fit(Wish(cores=cores, memory=memory * MIB, gpus=gpus))
    asked = f"request_cpus = {cores}\nrequest_memory = {memory}MB\nrequest_gpus = {gpus}"
    job = astro(asked, fit.jobs + 1)
    wait_for(lambda: outcomes(pool, job)[0] >= fit.jobs, f"{fit.jobs} jobs to start", seconds=60)
    # One more is turned down only after the schedd has filled what it has claimed.
    last = astro(f"{asked}\n+Last = 1\nrequirements = MY.Last == 1")
    assert outcomes(pool, last, job) == [0, fit.jobs]
    assert "picky01.example.org" not in [node.name for node in fit.nodes]


def test_each_reason_has_its_sentence_and_names_its_clause(pool, astro):
    part = "No machine satisfies this part of its Requirements: "
    sentences = {
        'requirements = HasLaser && OpSys == "LINUX"': rf"{part}HasLaser\.",
        'requirements = Rack == 2 && Machine == "big01.example.org"': (
            r"No machine satisfies these parts of its Requirements together: "
            r'\(Rack == 2\) && \(Machine == "big01.*"\)\.'
        ),
        "request_gpus = 1\nrequire_gpus = Capability >= 9": rf"{part}countMatches.* RequireGPUs is Capability >= 9\.",
        "request_memory = 20GB": (
            r"No machine in pool is big enough: it asks for 1 core and 20 GiB of memory, and the most that any has is "
            rf"16 GiB of memory\. {part}TARGET.Memory >= RequestMemory, where RequestMemory is 20480\."
        ),
        "request_disk = 9000TB": rf"{part}TARGET.Disk >= RequestDisk, where RequestDisk is \d+\.",
        "requirements = Rack == 4": r"Its Requirements match 1 slot, whose START expression refuses it\.",
        "request_cpus = 4": r"Cores are short in pool: it asks for 4 cores .* the most that any has free is 3 cores\.",
        "request_cpus = 3\nrequirements = Rack == 3": r"No machine satisfies these parts .* RequestCpus is 3\.",
        "request_gpus = 3\nrequire_gpus = Capability >= 7": r"GPUs are short in pool: .* has free is 2 GPUs\.",
        "request_memory = 4GB\nrequirements = Rack == 1": r"Memory is short in pool: .* has free is 2 GiB of memory\.",
        "concurrency_limits = scarce": r"A concurrency limit has been reached\.",
    }
    jobs = [astro(each) for each in sentences]
    assert not any(outcomes(pool, *jobs))
    sentences |= {
        "hold = true\nrequirements = Loop\n+Loop = Loop": r"It is held: it was submitted on hold\.",
        'hold = true\nrequirements = Site == "\udce9"': r"It is held: it was submitted on hold\..*",
        "hold = true": r"It is held: it was submitted on hold\. There is room for it once it is released\.",
        "hold = true\nrequirements = HasLaser": rf"It is held: it was submitted on hold\. {part}HasLaser\.",
        f"deferral_time = {int(time.time()) + 5 * 86400}": r"It may not start before \S+ at \S+ \S+\.",
    }
    jobs += [astro(each) for each in list(sentences)[len(jobs) :]]
    said = dict(zip(sentences, (" ".join(why.lines) for why in whys(pool, jobs)), strict=True))
    assert {asked: text for asked, text in said.items() if not re.fullmatch(sentences[asked], text)} == {}
    unmatched = whys(pool, jobs[:1], match_requests=0)[0]
    assert unmatched.verdict == "unknown"
    assert unmatched.lines[-1].endswith("but mosaic cannot check its Requirements, so room is not known.")
