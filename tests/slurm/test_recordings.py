"""The right answers in the READMEs of the recordings."""

import json
import random
import re

import pytest

from mosaic.collector import Document
from mosaic.collector.saved import read_saved
from mosaic.model import NO_JOB
from mosaic_collectors.slurm import Slurm
from tests.slurm.outputs import TEXT, cpus_of, jobs, nodes, parse, recorded, states
from tests.support.needs import ROOT, SAMPLES

FIGURES = ("sstat.txt", "sacct.txt")
FORMS = {
    "22.05 on one line": ("22.05", *TEXT),
    "22.05 on several": ("22.05", "scontrol-show-node.txt", "scontrol-show-job.txt", *FIGURES),
    "22.05 JSON": ("22.05", "sinfo.json", "squeue.json", *FIGURES),
    "24.11 on one line": ("24.11", *TEXT),
    "24.11 on several": ("24.11", "scontrol-show-node.txt", "scontrol-show-job.txt", *FIGURES),
    "24.11 JSON": ("24.11", "scontrol-show-node.json", "squeue.json", *FIGURES),
    "24.11 slurmrestd": ("24.11", "rest-v0.0.40-nodes.json", "rest-v0.0.40-jobs.json", *FIGURES),
}
STATES = {"busy": 45, "idle": 15, "offline": 8, "down": 8, "maintenance": 4}
PUBLIC = ROOT.parent / "shared" / "public-samples" / "slurm"
MIB = 1 << 20
each_version = pytest.mark.parametrize("version", ["22.05", "24.11"])


@pytest.fixture(params=FORMS, scope="module")
def form(request):
    return FORMS[request.param]


@pytest.fixture(scope="module")
def snapshot(form):
    return parse(*recorded(*form))


def truth(version):
    """The README's table, by job."""
    lines = (SAMPLES / f"slurm-{version}" / "README.md").read_text().splitlines()
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines if re.match(r"\| \d", line)]
    assert len(rows) == 18
    names = ("cpus", "ids", "wall", "true_cpu", "read_cpu", "true", "read")
    return {row[0]: dict(zip(names, row[2:], strict=True)) for row in rows if row[1] != "suspended"}


def spelled_out(ids):
    ranges = [[int(end) for end in item.split("-")] for item in ids.split(",")]
    return [cpu for ends in ranges for cpu in range(ends[0], ends[-1] + 1)]


def test_cpus_add_up(snapshot):
    assert (len(snapshot.nodes), states(snapshot), snapshot.skipped, snapshot.warnings) == (9, STATES, 0, ())
    assert sum(node.cores / node.threads for node in snapshot.nodes) == 72


def test_jobs_add_up(snapshot):
    running = [job for job in snapshot.jobs if job.state == "running"]
    assert (len(running), sum(job.cores for job in running), snapshot.pending, snapshot.held) == (17, 49, 8, 1)


def test_each_job_is_on_the_very_cpus_that_it_holds(form, snapshot):
    for job, row in truth(form[0]).items():
        expected = {node: spelled_out(ids) for node, ids in (held.split(":") for held in row["ids"].split())}
        assert (cpus_of(snapshot, job), jobs(snapshot)[job].cores) == (expected, int(row["cpus"]))


def test_each_job_has_the_figure_that_slurm_read(form, snapshot):
    # The JSON was saved, and sacct ran, a second after the text that the table goes by.
    wall = 39 if form[2].endswith(".json") else 38
    for job, row in truth(form[0]).items():
        found = jobs(snapshot)[job]
        assert (found.basis, found.cpu_wall) == ("measured", wall)
        assert found.cpu == pytest.approx(sum(map(float, row["read_cpu"].split("+"))), abs=0.005)
        assert found.efficiency * wall / 38 == pytest.approx(float(row["read"][:-1]) / 100, abs=0.0006)


def test_a_suspended_job_keeps_its_node_but_holds_no_cpu(snapshot):
    job = jobs(snapshot)["10"]
    assert (job.state, job.nodes, cpus_of(snapshot, "10")) == ("suspended", ("ht01",), {})
    assert job.wall <= 1


def test_gpus_go_by_index(snapshot):
    found = [
        (gpu.state, gpu.model, gpu.job != NO_JOB and snapshot.jobs[gpu.job].id, gpu.use)
        for gpu in nodes(snapshot)["gpu01"].gpus
    ]
    assert found == [*[("busy", "a100", job, None) for job in "778"], ("idle", "a100", False, None)]


def test_a_job_on_uneven_nodes_has_a_part_on_each(snapshot):
    job = jobs(snapshot)["5"]
    assert (job.user, job.group, job.queue, job.type, job.limit) == ("carol", "physics", "batch", "batch", 3000)
    assert [(part.cores, part.memory) for part in job.parts] == [(8, 4000 * MIB), (3, 1500 * MIB)]
    assert (job.nodes, job.memory) == (("cn02", "cn03"), 5500 * MIB)


def test_tasks_and_components_share_a_batch(snapshot):
    batches = {job.id: job.batch for job in snapshot.jobs if job.batch}
    assert batches == {"15": "15", "16": "15", **dict.fromkeys(("22", "23", "24", "25"), "22")}


def test_names_are_whole(snapshot):
    assert [jobs(snapshot)[job].name for job in ("8", "15")] == ['my job | "x" JobId=9 <b>é日本', "het"]


def test_waiting_jobs_say_why_and_what_they_want(snapshot):
    waiting = {job.id: job for job in snapshot.jobs if job.state in ("pending", "held")}
    assert {job: re.search(r"\((\w+)\)$", each.reason)[1] for job, each in waiting.items()} == {
        "11": "BeginTime",
        "17": "JobHeldUser",
        "18": "BeginTime",
        "19": "Dependency",
        "20": "ReqNodeNotAvail",
        "21": "Resources",
        "22": "JobArrayTaskLimit",
    }
    assert (waiting["17"].state, waiting["11"].restarts, waiting["21"].gpus, waiting["22"].count) == ("held", 1, 4, 3)
    assert {job.started for job in waiting.values()} == {None}


def test_a_node_has_its_note_status_and_memory(snapshot):
    drained, full = nodes(snapshot)["cn05"], nodes(snapshot)["cn01"]
    assert (drained.note, drained.status) == ("bad DIMM, ticket=42", "IDLE+DRAIN")
    assert (full.partitions, full.memory, full.memory_free) == (("batch", "short"), 32000 * MIB, 28000 * MIB)
    assert (full.load > 6, nodes(snapshot)["cn06"].load) == (True, None)


def test_text_and_json_agree_on_each_run(form, snapshot):
    def runs(of):
        return [(job.id, job.started, job.submitted, job.attributes, job.node_count) for job in of.jobs]

    assert runs(snapshot) == runs(parse(*recorded(form[0], *TEXT)))


def test_the_busy_job():
    snapshot = parse(*recorded("22.05", *(f"one-busy-job/{name}" for name in TEXT)))
    assert states(snapshot) == {**STATES, "busy": 1, "idle": 59}
    assert snapshot.jobs[0].efficiency == pytest.approx(0.914, abs=0.0005)


@each_version
def test_the_whole_folder_counts_everything_once_and_takes_the_later_figures(version):
    folder = SAMPLES / f"slurm-{version}"
    snapshot = parse(*read_saved([folder], {"slurm": Slurm})["slurm"])
    assert (states(snapshot), len(snapshot.jobs), snapshot.pending, snapshot.warnings) == (STATES, 25, 8, ())
    later = json.loads((folder / "true-cpu-later.json").read_text())
    for job in ("1", "2", "4", "5", "6", "7"):
        found, cpu = jobs(snapshot)[job], later["cpu_seconds"][job]
        assert found.efficiency == pytest.approx(cpu / (later["epoch"] - found.started) / found.cores, abs=0.03)
    assert [(queue.name, queue.pending, queue.open) for queue in snapshot.queues[:2]] == [
        ("batch", 7, True),
        ("gpu", 1, True),
    ]


@each_version
def test_order_and_names_of_files_do_not_matter(version):
    data = [file.read_bytes() for file in sorted((SAMPLES / f"slurm-{version}").iterdir()) if file.is_file()]
    shuffled = (random.Random(seed).sample(data, len(data)) for seed in range(4))
    assert len({parse(*(Document("x.txt", each) for each in order)) for order in shuffled}) == 1


@each_version
def test_a_refused_sstat_gives_estimates_and_the_remedy(version):
    snapshot = parse(*recorded(version, *TEXT[:2], "sstat-as-bob.txt", "sstat-as-bob.txt.stderr", "sacct.txt"))
    found = {(job.user, job.basis) for job in snapshot.jobs if job.state == "running"}
    assert found == {("bob", "measured"), ("alice", "estimated"), ("carol", "estimated")}
    assert ["cron/sudoers" in warning for warning in snapshot.warnings] == [True]


def test_an_estimate_is_the_load_for_each_busy_cpu():
    found = jobs(parse(*recorded("22.05", *TEXT[:2], "sstat-as-operator.txt")))
    assert (found["1"].basis, found["1"].efficiency, found["1"].cpu) == ("estimated", pytest.approx(6.04 / 8), None)
    assert found["13"].efficiency == pytest.approx(6.04 / 12)


def test_json_without_a_clock_gives_no_age():
    snapshot = parse(*recorded("22.05", "sinfo.json", "squeue.json"))
    assert (snapshot.time, jobs(snapshot)["1"].wall, states(snapshot)) == (None, None, STATES)


def public_totals(pattern):
    lines = (PUBLIC / "README.md").read_text().splitlines() if PUBLIC.exists() else []
    found = [re.match(r"\| `(\S+)` \| " + pattern, line) for line in lines]
    absent = pytest.param("", (), marks=pytest.mark.skip(reason="the samples of other projects are not here"))
    return [pytest.param(each[1], each.groups()[1:], id=each[1]) for each in found if each] or [absent]


@pytest.mark.parametrize(("name", "totals"), public_totals(r"(\d+) nodes, (\d+) CPUs, (\d+) allocated; (.*?) \|"))
def test_the_nodes_of_other_sites(name, totals):
    snapshot = parse((PUBLIC / name).read_text())
    counts = states(snapshot)
    assert (len(snapshot.nodes), sum(counts.values()), counts.get("busy", 0)) == tuple(map(int, totals[:3]))
    statuses = [status for count, status in map(str.split, totals[3].split(", ")) for _ in range(int(count))]
    assert sorted(node.status for node in snapshot.nodes) == sorted(statuses)


@pytest.mark.parametrize(("name", "totals"), public_totals(r"\d+ records: (.*?); running CPUs (\d+)"))
def test_the_jobs_of_other_sites(name, totals):
    beside = sorted((PUBLIC / name).parent.glob("rest*nodes.json"))
    snapshot = parse((PUBLIC / name).read_text(), beside[0].read_text() if beside else "No nodes in the system\n")
    counts = {state: int(count) for count, state in map(str.split, totals[0].split(", "))}
    running = [job for job in snapshot.jobs if job.state == "running"]
    assert (len(running), len(snapshot.jobs) - len(running)) == (counts["RUNNING"], counts.get("PENDING", 0))
    assert (sum(job.cores for job in running), snapshot.skipped) == (int(totals[1]), 0)
    if beside:
        assert [sum(map(len, cpus_of(snapshot, job.id).values())) for job in running] == [job.cores for job in running]


def test_output_saved_without_sstat_is_told_to_save_it():
    (warning,) = parse(*recorded("22.05", "scontrol-show-node.txt", "scontrol-show-job.txt")).warnings
    assert "also save `sstat -a -P" in warning


@pytest.mark.parametrize("version", ["22.05", "24.11"])
@pytest.mark.parametrize("form", ["scontrol-show-job.txt", "squeue.json"])
def test_jobs_go_by_the_ids_that_squeue_prints(version, form):
    printed = {line.split("|")[1] for line in (SAMPLES / f"slurm-{version}/squeue.txt").read_text().splitlines()[1:]}
    snapshot = parse(*recorded(version, "scontrol-show-node.txt", form))
    assert {job.alias or job.id for job in snapshot.jobs} == printed
