"""The right answers are those in the recording's README."""

import pytest

from mosaic.collector.saved import read_saved
from mosaic_collectors.htcondor import HTCondor
from tests.htcondor.pools import RECORDING, collector, cores_of, named, parse

MIB = 1 << 20


def table(heading):
    section = (RECORDING / "README.md").read_text().split(f"## {heading}")[1].split("\n## ")[0]
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in section.splitlines() if line.startswith("|")]
    return [dict(zip(rows[0], row, strict=True)) for row in rows[2:] if not row[0].startswith("**")]


@pytest.fixture(scope="module", params=["json", "long"])
def snapshot(request):
    return parse(f"status.{request.param}", f"queue.{request.param}", "status-absent.json")


@pytest.mark.parametrize("row", table("Cores"), ids=lambda row: row["Machine"])
def test_a_machine_has_its_cores(snapshot, row):
    assert cores_of(snapshot, row["Machine"]) == {state: int(cell) for state, cell in row.items() if cell.isdigit()}


@pytest.mark.parametrize("row", table("Jobs"), ids=lambda row: row["Name"])
def test_a_job_has_its_place_and_its_efficiency(snapshot, row):
    (job,) = [job for job in snapshot.jobs if job.id.startswith(row["Job"].replace(" ", ".example.org#") + "#")]
    nodes = (f"{row['Machine']}.example.org",) if row["Machine"] else ()
    assert (job.name, job.user, job.state) == (row["Name"], f"{row['User']}@example.org", row["State"])
    assert (job.nodes, job.cores) == (nodes, int(row["Cores"]))
    percent = {"parallel": "5", "paused": "5", "suspended": "12"}.get(job.name, row["Ad"])
    assert ("" if job.efficiency is None else f"{job.efficiency * 100:.0f}") == percent


def test_the_totals(snapshot):
    assert (len(snapshot.nodes), len(snapshot.jobs), snapshot.pending, snapshot.held) == (10, 21, 2, 2)
    assert (snapshot.skipped, snapshot.warnings) == (0, ())


def test_each_run_points_to_a_job_on_that_node(snapshot):
    held = {}
    for node in snapshot.nodes:
        for run in node.runs:
            if run.job >= 0:
                assert snapshot.jobs[run.job].nodes == (node.name,)
                held[run.job] = held.get(run.job, 0) + run.cores
    assert held == {index: job.cores for index, job in enumerate(snapshot.jobs) if job.nodes}


def test_notes_say_why_a_machine_is_out(snapshot):
    notes = {node.name.partition(".")[0]: node.note for node in snapshot.nodes if node.note}
    assert notes == {"maint01": "disk swap", "drain01": "kernel update", "gone01": "its startd has stopped reporting"}


def test_the_glideins_of_a_host_are_one_node_at_their_site(snapshot):
    assert [(node.name, node.site) for node in snapshot.nodes if node.glidein] == [("wn07.example.org", "Site_A")]


def test_a_node_has_its_memory_and_load(snapshot):
    node = next(node for node in snapshot.nodes if node.name.startswith("part01"))
    assert (node.memory, node.memory_free, node.load) == (32768 * MIB, 30464 * MIB, 5.27)


def test_gpus_are_listed_by_device(snapshot):
    (gpus,) = [node.gpus for node in snapshot.nodes if node.gpus]
    assert [gpu.state for gpu in gpus] == ["busy", "busy", "busy", "idle"]
    assert [snapshot.jobs[gpu.job].name for gpu in gpus[:3]] == ["gpu1", "gpu2", "gpu2"]
    assert [gpu.use for gpu in gpus] == pytest.approx([0.8, 0.5, 0.5, None], abs=0.02)
    assert [gpu.memory_peak for gpu in gpus] == [1000 * MIB, None, None, None]
    assert {(gpu.model, gpu.memory) for gpu in gpus} == {("Fake GPU 40GB", 40960 * MIB)}


def test_a_job_has_the_mean_use_of_its_gpus(snapshot):
    job = named(snapshot, "gpu2")
    assert (job.gpus, job.gpu_use, job.gpu_memory_peak) == (2, pytest.approx(0.5, abs=0.02), 3000 * MIB)


def test_only_the_job_in_the_backfill_slot_is_backfill(snapshot):
    assert [job.name for job in snapshot.jobs if job.backfill] == ["backfill"]


def test_a_restarted_job_counts_only_this_run(snapshot):
    job = named(snapshot, "restarted")
    assert (job.restarts, job.started, job.cpu, job.cpu_wall) == (1, 1798189383, 3, 68)


def test_memory_asked_for_by_an_expression_is_what_was_provided(snapshot):
    assert named(snapshot, "sleeping").memory == 512 * MIB


def test_the_peak_is_the_exact_figure_and_not_the_rounded_one(snapshot):
    assert named(snapshot, "gpu2").resident_peak == 9116 * 1024


def test_reasons_are_plain_and_have_no_paths(snapshot):
    assert [job.reason for job in snapshot.jobs if job.state == "held"] == [
        "it was submitted on hold",
        "its input files could not be transferred: no such file or directory",
    ]


def test_the_jobs_of_a_cluster_share_a_batch(snapshot):
    assert [job.name for job in snapshot.jobs if job.batch == "ap1.example.org#2"] == ["sleeping", "sleeping"]


def test_the_slots_alone_give_the_same_jobs_with_a_rate(snapshot):
    alone = parse("status.json")

    def identities(jobs):
        return [(job.id, job.user, job.group, job.state, job.started, job.cores) for job in jobs if job.nodes]

    assert identities(alone.jobs) == identities(snapshot.jobs)
    assert {job.basis for job in alone.jobs} == {"rate", "unknown"}
    assert {job.cpu for job in alone.jobs} == {None}
    assert (alone.pending, alone.held) == (None, None)
    assert "condor_q -global -allusers -json" in alone.warnings[0]


def test_a_missing_schedds_jobs_have_their_slots_rate():
    snapshot = parse("status.json", "queue-ap1.json", "queue-ap3.json")
    job = next(job for job in snapshot.jobs if job.id.startswith("ap2.example.org#1.0#"))
    assert (job.basis, job.efficiency) == ("rate", pytest.approx(0.20, abs=0.03))
    assert {queue.name[:3]: queue.pending for queue in snapshot.queues} == {"ap1": 2, "ap2": None, "ap3": 0}


def test_the_schedds_own_ads_give_counts_where_there_are_no_jobs():
    snapshot = parse("status.json", "schedds.json")
    assert (snapshot.pending, snapshot.held) == (2, 2)


def test_the_whole_folder_counts_everything_once():
    whole = collector().parse(read_saved([RECORDING], {"htcondor": HTCondor})["htcondor"], None)
    assert (sum(cores_of(whole).values()), len(whole.jobs), whole.pending, whole.held) == (57, 21, 2, 2)
