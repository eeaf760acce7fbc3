"""Against the real daemons of an untidy site: what is read there, and that each line of advice does what it says."""

import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import pytest

from mosaic.collector import Deadline, Need
from mosaic.errors import SourceError
from mosaic.units import Duration
from mosaic_collectors.htcondor import HTCondor
from tests.htcondor.pools import collect, collector, cores_of, frozen, named
from tests.support.cli import api, mosaic, write_config
from tests.support.htcondor import INSIDE, PARTITIONABLE, Pool
from tests.support.needs import free_port, wait_for

MIB = 1 << 20
SLEEP = "executable = /bin/sleep\narguments = 3600"
DEDICATED = ('DedicatedScheduler = "DedicatedScheduler@ap1.example.org"', "STARTD_ATTRS = DedicatedScheduler")
# The dedicated scheduler claims spare slots, and would put a smaller job into them.
NO_WIDER_SLOT = "START = DynamicSlot =!= true || (TARGET.RequestCpus == Cpus && Memory - TARGET.RequestMemory < 128)"
GPUS = (
    f"MACHINE_RESOURCE_INVENTORY_GPUs = /bin/sh {INSIDE}/idle_gpus.sh list",
    "STARTD_CRON_JOBLIST = GPUs_MONITOR",
    f"STARTD_CRON_GPUs_MONITOR_EXECUTABLE = {INSIDE}/idle_gpus.sh",
    "STARTD_CRON_GPUs_MONITOR_MODE = WaitForExit",
    "STARTD_CRON_GPUs_MONITOR_PERIOD = 1",
    "STARTD_CRON_GPUs_MONITOR_METRICS = SUM:GPUs, PEAK:GPUsMemory",
)
STATIC = ("NUM_CPUS = 10", "SLOT_TYPE_1_PARTITIONABLE = false", "SLOT_TYPE_1 = cpus=4", "NUM_SLOTS_TYPE_1 = 2")
STATIC += ("SLOT_TYPE_2 = cpus=1", "NUM_SLOTS_TYPE_2 = 2")


class Held(NamedTuple):
    """In all, with memory in MiB."""

    slots: int
    cores: int
    memory: int
    gpus: int


class Shape(NamedTuple):
    machine: str
    request: str
    finding: str
    advice: str
    """A part of its text."""
    after: Held
    """What the job must hold once the line is in its submit file."""
    uses: int = 20
    """The MiB that it touches in each slot. Python adds about 10."""


PARALLEL = "universe = parallel\nmachine_count = 3\nrequest_cpus = 2"
# A peak of up to 204 MiB needs 256, and one of 310 needs 512. A static slot here has 5,120 MiB.
SHAPES = {
    "cores": Shape("part01", "request_cpus = 4\nrequest_memory = 1GB", "no_cpu", "for 1 core", Held(1, 1, 1024, 0)),
    "memory": Shape("part01", "request_memory = 8GB", "unused_memory", "for 512 MiB", Held(1, 1, 512, 0), uses=300),
    "memory-expression": Shape(
        "part01", "request_memory = max({4096, RequestDisk / 1024})", "unused_memory", "256 MiB", Held(1, 1, 256, 0)
    ),
    "memory-by-cores": Shape(
        "part01",
        "request_cpus = 4\nrequest_memory = 128 * $(request_cpus)",
        *("no_cpu", "1 core, with 512 MiB", Held(1, 1, 512, 0)),
        uses=300,
    ),
    "gpus": Shape(
        "gpu01",
        "request_gpus = 2\nrequire_gpus = Capability > 7\nrequest_cpus = 2\nrequest_memory = 256MB",
        *("idle_gpu", "ask for none", Held(1, 2, 256, 0)),
    ),
    "all-by-gpus": Shape(
        "gpu01",
        "request_gpus = 1\nrequest_cpus = 2 * RequestGPUs\nrequest_memory = 512 * RequestGPUs",
        *("idle_gpu", "ask for none, with 256 MiB", Held(1, 2, 256, 0)),
    ),
    "static": Shape("static01", "request_cpus = 4\nrequest_memory = 1GB", "no_cpu", "1 core", Held(1, 1, 5120, 0)),
    "parallel-cores": Shape(
        "part01", f"{PARALLEL}\nrequest_memory = 256MB", "no_cpu", "1 core for each slot", Held(3, 3, 768, 0)
    ),
    "parallel-memory": Shape(
        "part01", f"{PARALLEL}\nrequest_memory = 4GB", "unused_memory", "256 MiB for each slot", Held(3, 6, 768, 0)
    ),
}
ON_SEVERAL_SLOTS = ("parallel-cores", "parallel-memory")
AT_ONCE = {"grace": "5s", "memory_grace": "5s", "gpu_grace": "5s", "spare_memory": "1 GiB", "spare_memory_per_core": 0}


def description(machine, request, name, uses=20):
    program = f"import time; x = b''x'' * ({uses} << 20); time.sleep(3600)"
    return (
        f"executable = /usr/bin/python3\narguments = \"-c '{program}'\"\nbatch_name = {name}\n"
        f'requirements = Machine == "{machine}.example.org"\n{request}'
    )


def with_lines(text, lines):
    """The submit file with these lines in place of its own for the same options."""
    for line in lines.splitlines():
        text, found = re.subn(rf"^{line.split()[0]} =.*$", line, text, flags=re.M)
        text += "" if found else f"\n{line}"
    return text


@pytest.fixture(scope="module")
def pool():
    with Pool(
        {"idle_gpus.sh": Path(__file__).with_name("idle_gpus.sh").read_text()},
        ap1=("SCHEDD", "SUBMIT_REQUEST_MISSING_UNITS = error"),
        ap2=("SCHEDD", "SYSTEM_ON_VACATE_COOL_DOWN = 3600"),
        part01=("STARTD", "NUM_CPUS = 64", PARTITIONABLE),
        gpu01=("STARTD", "NUM_CPUS = 12", PARTITIONABLE, *GPUS),
        static01=("STARTD", *STATIC),
        stop01=("STARTD", "NUM_CPUS = 4", PARTITIONABLE),
        shut01=("STARTD", "NUM_CPUS = 2", PARTITIONABLE, "Open = 1", "STARTD_ATTRS = Open", "START = Open > 1"),
        picky01=("STARTD", "NUM_CPUS = 2", PARTITIONABLE, "START = TARGET.Special =?= true"),
    ) as pool:
        # A job that begins before the GPU monitor's first sample never gets a figure.
        sampled = ("condor_status", "-constraint", "DeviceGPUsAverageUsage isnt undefined", "-af", "Name")
        wait_for(lambda: pool.run(*sampled), "the GPU monitor", pause=0.5)
        pool.ids = {
            name: pool.submit("astro", description(shape.machine, shape.request, name, shape.uses))
            for name, shape in SHAPES.items()
            if name not in ON_SEVERAL_SLOTS
        }
        # These start meanwhile, so that no test has to wait for its own.
        deferred = f"deferral_time = {int(time.time()) + 3000}\ndeferral_prep_time = 3600"
        pool.submit("bio", description("part01", deferred, "deferred"))
        pool.ids["cooling"] = pool.submit("bio", description("part01", "", "cooling"), "ap2")
        pool.ids["stopping"] = pool.submit("bio", description("stop01", "", "stopping"))
        wider = 'requirements = Cpus == 4 && SlotType == "Static"'
        pool.ids["wider"] = pool.submit("bio", description("static01", wider, "wider"))
        yield pool


def held(pool, job_id):
    """What the startds say that a job holds."""
    mine = f'State == "Claimed" && substr(GlobalJobId, 0, {len(job_id)}) == "{job_id}"'
    rows = pool.run("condor_status", "-constraint", mine, "-af", "1", "Cpus", "Memory", "GPUs ?: 0").splitlines()
    return Held(*(sum(int(row.split()[column]) for row in rows) for column in range(4)))


def found(pool, name, **settings):
    return next((job for job in collect(pool, **settings).jobs if job.name == name), None)


def test_a_start_that_is_false_for_any_job_withholds_cores_and_one_that_picks_jobs_does_not(pool, client):
    snapshot = collect(pool, client=client, schedds=())
    assert (cores_of(snapshot, "shut01"), cores_of(snapshot, "picky01")) == ({"owner": 2}, {"idle": 2})


def test_an_unhealthy_machine_is_offline(pool, client):
    """These daemons have no STARTD_HEALTH_EXPRS, so the test sends the ads that later ones would."""
    for host, disk in (("ill01", 0), ("well01", 9)):
        pool.install(
            "ad",
            f'MyType = "Machine"\nName = "slot1@{host}"\nMachine = "{host}"\nMyAddress = "<127.0.0.1:{pool.port}>"\n'
            f'State = "Unclaimed"\nCpus = 2\nDisk = {disk}\nStart = true\nHealthy = min({{Disk > 0, 1}})\n'
            "Requirements = START && Healthy && TARGET.Never\n",
        )
        pool.run("condor_advertise", "UPDATE_STARTD_AD", f"{INSIDE}/ad")
    wait_for(lambda: "well01" in pool.run("condor_status", "-af", "Machine"), "the ads")
    snapshot = collect(pool, client=client, schedds=())
    assert (cores_of(snapshot, "ill01"), cores_of(snapshot, "well01")) == ({"offline": 2}, {"idle": 2})


@pytest.fixture(scope="module")
def stopping(pool):
    job_id = pool.ids["stopping"]
    wait_for(lambda: held(pool, job_id).slots, "the job to start", pause=0.5)
    pool.run("env", f"CONDOR_CONFIG={INSIDE}/stop01/config", "condor_off", "-peaceful", "-startd")


def test_a_machine_that_is_shut_down_peacefully_has_no_free_cores(pool, stopping, client):
    def cores():
        return cores_of(collect(pool, client=client, schedds=()), "stop01")

    assert wait_for(lambda: cores() == {"busy": 1, "offline": 3}, "its new ad", pause=1)


@pytest.fixture(scope="module")
def restarted_collector():
    with Pool() as empty:
        yield f"127.0.0.1:{empty.port}"


def test_a_collector_without_slots_is_passed_over_for_the_whole_collection(pool, restarted_collector, client):
    full = f"127.0.0.1:{pool.port}"
    for hosts in (f"{restarted_collector}, {full}", f"{full} {restarted_collector}"):
        snapshot = collect(pool, client=client, pool=hosts)
        assert (sum(cores_of(snapshot, "part01").values()), len(snapshot.queues), snapshot.warnings) == (64, 2, ())


def test_so_is_one_in_the_hosts_own_list(pool, restarted_collector, client, monkeypatch):
    monkeypatch.setenv("_CONDOR_COLLECTOR_HOST", f"{restarted_collector},127.0.0.1:{pool.port}")
    assert sum(cores_of(collect(pool, client=client, schedds=()), "part01").values()) == 64


def test_where_no_collector_has_slots_the_pool_is_empty_and_where_none_answers_it_fails(pool, restarted_collector):
    dead = f"127.0.0.1:{free_port()}"
    assert collect(pool, pool=f"{dead}, {restarted_collector}").nodes == ()
    with pytest.raises(SourceError, match=f"the collector {dead}: .*its spares failed too"):
        collect(pool, pool=f"{dead}, 127.0.0.1:{free_port()}")


@pytest.fixture(scope="module")
def factory(pool):
    pool.submit("chem", f"{SLEEP}\nrequirements = false\nmax_idle = 3\nbatch_name = factory", "ap2", 500)


def test_the_jobs_that_a_factory_has_yet_to_make_are_pending(pool, factory, client):
    assert wait_for(lambda: collect(pool, client=client, schedds=("ap2",)).pending == 500, "the count", pause=1)


def test_a_job_that_cools_down_says_so(pool):
    job_id = pool.ids["cooling"]
    wait_for(lambda: getattr(found(pool, "cooling"), "resident_peak", None), "the job to run", pause=1)
    pool.run("condor_vacate_job", "-name", "ap2.example.org", "-fast", job_id.split("#")[1])
    assert wait_for(lambda: "cool down" in found(pool, "cooling").reason, "the reason", pause=1)


def test_a_job_that_holds_a_slot_until_its_deferral_time_is_starting(pool, client):
    wait_for(lambda: found(pool, "deferred").nodes, "the job to get its slot", pause=1)
    job = found(pool, "deferred", client=client)
    assert (job.phase, job.reason, job.efficiency) == ("starting", "it waits for its deferral_time", None)


def test_a_group_user_alone_makes_no_group(pool):
    pool.submit("bio", f"{SLEEP}\nhold = true\naccounting_group_user = first.last\nbatch_name = shared-account")
    assert found(pool, "shared-account").group == ""


def test_the_nodes_of_a_dag_that_ask_alike_are_one_batch(pool):
    folder = pool.folder / "dag"
    folder.mkdir()
    folder.chmod(0o777)
    (folder / "node.sub").write_text(f"{SLEEP}\nrequirements = false\nrequest_memory = $(size)GB\nqueue\n")
    nodes = enumerate((1, 1, 1, 2))
    (folder / "my.dag").write_text("".join(f'JOB n{n} node.sub\nVARS n{n} size="{size}"\n' for n, size in nodes))
    pool.run_as("chem", "ap1", "env", "-C", f"{INSIDE}/dag", "condor_submit_dag", "-batch-name", "dag", "my.dag")

    def batches():
        return [job.batch for job in collect(pool).jobs if job.name == "dag" and job.type == "vanilla"]

    wait_for(lambda: len(batches()) == 4, "DAGMan to submit", pause=1)
    assert sorted(map(batches().count, set(batches()))) == [1, 3]


def findings_of(pool, folder, names):
    """The finding that each of these shapes is meant to have."""
    findings = {}

    def all_named():
        # Each job has one finding, and these use no CPU, so that would hide their unused memory.
        for off in ([], ["no_cpu", "low_cpu", "stalled"]):
            settings = {"out": "site", "state": "state", "findings": {**AT_ONCE, "off": off}}
            mosaic("build", "-c", write_config(folder, pool.source, **settings))
            for row in api(folder / "site", "findings"):
                for name in names:
                    if (row["job"] or "").startswith(pool.ids[name]) and row["kind"] == SHAPES[name].finding:
                        findings[name] = row
        return len(findings) == len(names)

    wait_for(all_named, "the findings", pause=1)
    return findings


def resubmit(pool, name, finding):
    return pool.submit("astro", with_lines(description(*SHAPES[name][:2], "again"), finding["submit"]))


@pytest.fixture(scope="module")
def on_one_slot(pool, tmp_path_factory):
    def peak(name):
        return getattr(found(pool, name), "resident_peak", None) or 0

    wait_for(lambda: min(peak("memory"), peak("memory-by-cores")) > 300 * MIB, "the jobs to take their memory", pause=1)
    findings = findings_of(pool, tmp_path_factory.mktemp("site"), SHAPES.keys() - ON_SEVERAL_SLOTS)
    return {name: (finding, resubmit(pool, name, finding)) for name, finding in findings.items()}


@pytest.mark.parametrize("name", [name for name in SHAPES if name not in ON_SEVERAL_SLOTS])
def test_the_line_is_accepted_and_the_job_then_holds_what_the_advice_said(pool, on_one_slot, name):
    check_what_it_holds(pool, name, *on_one_slot[name])


@pytest.mark.long
@pytest.mark.parametrize("name", ON_SEVERAL_SLOTS)
def test_so_does_a_parallel_job(name, tmp_path):
    """Each has a pool of its own: this version's schedd can crash while several parallel jobs wait."""
    shape = SHAPES[name]
    with Pool(ap1=("SCHEDD",), part01=("STARTD", "NUM_CPUS = 32", PARTITIONABLE, NO_WIDER_SLOT, *DEDICATED)) as pool:
        pool.ids = {name: pool.submit("astro", description(shape.machine, shape.request, name))}
        # A slot's rate counts from its job's first minute on.
        wait_for(lambda: getattr(found(pool, name), "samples", 0) == 3, "the job to age", seconds=600, pause=2)
        finding = findings_of(pool, tmp_path, [name])[name]
        check_what_it_holds(pool, name, finding, resubmit(pool, name, finding))


def check_what_it_holds(pool, name, finding, job_id):
    shape, before = SHAPES[name], held(pool, pool.ids[name])
    wait_for(lambda: held(pool, job_id).slots == before.slots, "the job to start again", pause=0.5)
    after = held(pool, job_id)
    assert (after, shape.advice in finding["advice"]) == (shape.after, True), finding["advice"]
    assert after != before
    assert all(now <= then for now, then in zip(after, before, strict=True))
    assert after.memory / after.slots > shape.uses + 10


@pytest.mark.parametrize(
    ("need", "after"),
    [
        (Need(resource="cores", amount=5.5, held=4, more=True), Held(1, 6, 1024, 0)),
        (Need(resource="memory", amount=1280 * MIB, held=1024 * MIB, more=True), Held(1, 4, 1280, 0)),
    ],
    ids=["cores", "memory"],
)
def test_a_line_for_more_is_accepted_too(pool, on_one_slot, need, after):
    """The need is given: a busy host cannot spare the cores, and this version's memory figure proves no shortage."""
    snapshot = collect(pool)
    advice = HTCondor.advise(snapshot.requests[named(snapshot, "cores").request], need)
    job_id = pool.submit("astro", with_lines(description(*SHAPES["cores"][:2], "more"), advice.submit))
    assert wait_for(lambda: held(pool, job_id).slots and held(pool, job_id), "the job to start", pause=0.5) == after


def test_the_owner_of_a_job_in_a_wider_static_slot_is_told_nothing_that_it_has_done(pool, tmp_path):
    job_id = pool.ids["wider"]
    config = write_config(tmp_path, pool.source, out="site", state="state", findings=AT_ONCE)

    def findings():
        mosaic("build", "-c", config)
        rows = api(tmp_path / "site", "findings")
        return [(row["kind"], row["submit"]) for row in rows if (row["job"] or "").startswith(job_id)]

    assert wait_for(findings, "its finding", pause=1) == [("no_cpu", None)]
    assert held(pool, job_id).cores == 4


@pytest.mark.long
def test_a_schedd_is_waited_for_as_long_as_timeout_says(pool, monkeypatch):
    monkeypatch.setenv("PATH", f"{pool.tools}{os.pathsep}{os.environ['PATH']}")
    sources = [collector(**pool.source, client=each, timeout=Duration(200)) for each in ("bindings", "tools")]
    with ThreadPoolExecutor() as threads:
        with frozen(pool, "ap2", "schedd"):
            fetches = [threads.submit(source.fetch, None, Deadline(600)) for source in sources]
            time.sleep(35)  # HTCondor's own limit is 20 s
        assert [source.parse(each.result(), None).warnings for source, each in zip(sources, fetches, strict=True)] == [
            (),
            (),
        ]
