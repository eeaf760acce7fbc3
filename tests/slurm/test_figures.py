"""What jobs use, and which are measured next."""

import pytest
from msgspec.structs import replace

from mosaic_collectors.slurm._gather import gather
from mosaic_collectors.slurm._sweep import plan
from tests.slurm.outputs import NOW, clock, documents, job, jobs, listing, node, nodes, parse, sacct, sstat, step

MIB = 1 << 20
NODE = node(allocated=1)
TWENTY = "".join(node(f"cn{at}", 36, 36) for at in range(1, 21))
WIDE = job(on=[("cn[1-20]", "0-35")], cpus=720)
ABSURD = "213503982334-14:25:51"


def figure(*outputs, **options):
    found = parse(*outputs, **options).jobs[0]
    return found.basis, found.cpu, found.cpu_wall, found.efficiency


def asked(ids, delay):
    return f"# mosaic 1: asked about {ids} after {delay:.1f} s\n"


def test_more_than_its_node_could_deliver_is_unknown():
    outputs = node(allocated=2), job(on=[("cn1", "0-1")], cpus=2, wall=26 * 60), sstat(step("1.batch", 41 * 3600))
    assert figure(*outputs) == ("unknown", None, None, None)


def test_more_than_it_asked_for_is_shown():
    assert figure(NODE, job(), sstat(step("1.batch", 4000))) == ("measured", 4000, 1000, 4)


@pytest.mark.parametrize("extern", ["", step("1.extern", 0, "cn[1-20]", 20), step("1.extern", 2, "cn[1-20]", 20)])
def test_a_batch_step_speaks_only_for_its_own_node(extern):
    snapshot = parse(TWENTY, WIDE, sstat(step("1.batch", 0.9 * 36_000), extern))
    (found,) = snapshot.jobs
    assert (found.basis, found.cores, found.cores_measured) == ("measured", 720, 36)
    assert [found.efficiency, *(part.efficiency for part in found.parts)] == [pytest.approx(0.9, abs=1e-4)] * 2 + [
        None
    ] * 19
    assert [run.measured for each in snapshot.nodes for run in each.runs] == [True] + [False] * 19


@pytest.mark.parametrize(("name", "cpu"), [("0", 360_000), ("0", 0), ("extern", 360_000)])
def test_a_step_on_all_nodes_speaks_for_all(name, cpu):
    (found,) = parse(TWENTY, WIDE, sstat(step("1.batch", 1), step(f"1.{name}", cpu, "cn[1-20]"))).jobs
    assert (found.cores_measured, found.efficiency) == (None, pytest.approx(cpu / 720_000, abs=1e-4))


def test_many_short_steps_speak_for_their_nodes():
    finished = sacct(*(f"1.{at}|COMPLETED|5|00:05.000|cn{at % 20 + 1}|" for at in range(200)))
    assert parse(TWENTY, WIDE, sstat(step("1.batch", 20)), finished).jobs[0].cores_measured is None


def test_max_rss_is_for_each_task():
    outputs = node(allocated=8), job(on=[("cn1", "0-7")], cpus=8, TRES="cpu=8,mem=16000M")
    (found,) = parse(*outputs, sstat(step("1.0", 7000, tasks=8, max_rss="1947276K"))).jobs
    assert found.resident_peak / found.memory == pytest.approx(0.95, abs=0.005)


def test_memory_adds_up_over_live_steps_and_peaks_in_any():
    live = sstat(
        step("1.batch", 1, max_rss="10M", usage=",mem=10M,vmem=30M"),
        step("1.1", 5, max_rss="90M", usage=",mem=80M,vmem=1G"),
    )
    finished = "JobIDRaw|State|TotalCPU|NTasks|MaxRSS\n1.0|COMPLETED|00:01.000|2|300M\n"
    (found,) = parse(NODE, job(), live, finished).jobs
    assert (found.resident, found.virtual, found.resident_peak) == (90 * MIB, 1054 * MIB, 600 * MIB)


def test_max_vm_size_is_for_each_task_too():
    table = "JobID|NTasks|MaxVMSize|TRESUsageInTot\n1.0|4|2G|cpu=00:01:00\n"
    assert parse(NODE, job(), table).jobs[0].virtual_peak == 8 << 30


def test_an_unset_counter_drops_its_step_and_keeps_the_others():
    assert figure(NODE, job(), sstat(step("1.extern", ABSURD), step("1.batch", 900))) == ("measured", 900, 1000, 0.9)


def test_a_step_in_both_tables_counts_once():
    live = sstat(step("1.batch", 0), step("1.0", 400), step("1.0", 400))
    assert figure(NODE, job(), live, sacct("1.0|COMPLETED|900|06:42.500|cn1|"))[1] == 402.5


def test_a_finished_step_without_total_cpu_goes_by_its_last_poll():
    assert (
        figure(NODE, job(), sstat(step("1.batch", 0)), sacct("1.0|COMPLETED|900|00:00:00|cn1|cpu=00:05:00"))[1] == 300
    )


def test_the_steps_of_an_earlier_run_do_not_count():
    account = sacct("1|REQUEUED|50|08:00.000|cn1|", "1.0|CANCELLED|50|08:00.000|cn1|", "1|RUNNING|1000|00:00:00|cn1|")
    assert figure(NODE, job(Restarts=1), sstat(step("1.batch", 100)), account)[1] == 100


@pytest.mark.parametrize(
    "sign",
    [
        sacct("1|RUNNING|1000|00:00:00|cn1|", "1.0|RUNNING|900|00:00:00|cn1|"),
        "sstat: error: problem getting step_layout for StepId=1.0: Socket timed out on send/recv operation\n",
        sstat(step("1.1", 3)),
        sstat("1.0|1||cn1|\n"),
    ],
    ids=["sacct lists it", "sstat names it", "a gap in the numbers", "it has no figures"],
)
def test_a_job_with_a_step_missing_is_unknown(sign):
    assert figure(NODE, job(), sstat(step("1.batch", 1)), sign) == ("unknown", None, None, None)


def test_a_step_that_began_after_sstat_is_not_missing():
    account = sacct("1|RUNNING|1001|00:00:00|cn1|", "1.0|RUNNING|1|00:00:00|cn1|")
    assert figure(NODE, job(), sstat(step("1.batch", 500)), account) == ("measured", 500, 1000, 0.5)


def test_a_job_on_a_silent_node_is_not_even_estimated():
    assert figure(node(allocated=1, state="MIXED+NOT_RESPONDING"), job()) == ("unknown", None, None, None)


def test_sacct_may_name_a_task_by_its_array():
    finished = "JobID|State|TotalCPU\n7_2.0|COMPLETED|01:40.000\n"
    assert figure(NODE, job(9, array="ArrayJobId=7 ArrayTaskId=2"), sstat(step("9.batch", 1)), finished)[1] == 101


def test_gpu_use_is_the_mean_over_the_devices():
    used = sstat(step("1.batch", 500, usage=",gres/gpumem=8G,gres/gpuutil=150"))
    snapshot = parse(node(allocated=1, Gres="gpu:3"), job(on=[("cn1", "0", "gpu:2(IDX:0-1)")], TRES="gres/gpu=2"), used)
    assert (snapshot.jobs[0].gpu_use, snapshot.jobs[0].gpu_memory) == (0.75, 8 << 30)
    assert [gpu.use for gpu in snapshot.nodes[0].gpus] == [0.75, 0.75, None]


def test_each_batch_is_set_against_the_age_at_which_it_was_read():
    table = asked(1, 0) + sstat(step("1.batch", 100)) + asked(2, 100) + sstat(step("2.batch", 200))
    snapshot = parse(NODE, job(1, wall=100) + job(2, wall=100), table)
    assert [(each.efficiency, each.cpu_wall, each.wall) for each in snapshot.jobs] == [(1, 100, 200), (1, 200, 200)]
    assert snapshot.time == NOW + 100


def test_the_figure_of_a_namesake_on_another_cluster_is_not_taken():
    table = asked(1, 0) + sstat(step("1.batch", 500, "other7"))
    assert figure(NODE, job(BatchHost="cn1"), table) == ("unknown", None, None, None)


def test_a_figure_is_carried_with_its_age():
    before = parse(TWENTY, WIDE, sstat(step("1.batch", 18_000)))
    for later in (300, 600):
        now = job(on=[("cn[1-20]", "0-35")], cpus=720, wall=1000 + later, now=NOW + later)
        before = parse(TWENTY, now, previous=before)
    (found,) = before.jobs
    assert (found.basis, found.efficiency, found.cores_measured, found.wall - found.cpu_wall) == (
        "measured",
        0.5,
        36,
        600,
    )
    assert not nodes(before)["cn2"].runs[0].measured


@pytest.mark.parametrize(
    "now",
    [job(wall=1200, now=NOW + 2000, Restarts=1), job(wall=87_400, now=NOW + 86_400)],
    ids=["requeued", "a day on"],
)
def test_a_figure_is_not_carried_to_another_run_or_for_ever(now):
    assert figure(NODE, now, previous=parse(NODE, job(), sstat(step("1.batch", 500))))[0] == "estimated"


def test_cpu_time_does_not_fall_while_sacct_is_away():
    before = parse(NODE, job(), sstat(step("1.batch", 1)), sacct("1.0|COMPLETED|900|15:00.000|cn1|"))
    after = figure(NODE, job(wall=1300, now=NOW + 300), sstat(step("1.batch", 1)), previous=before)
    assert after == ("measured", 901, 1000, 0.901)


@pytest.mark.parametrize("memo", [b"\xc1 garbage", b"\x81\xa6format\x02", b"\x91" * 100_000])
def test_a_damaged_memo_is_passed_over(memo):
    before = replace(parse(NODE, job(), sstat(step("1.batch", 500))), memo=memo)
    assert figure(NODE, job(wall=1300, now=NOW + 300), previous=before) == ("measured", 500, 1000, 0.5)


def test_time_spent_suspended_does_not_count():
    record = {"job_id": 1, "job_state": ["RUNNING"], "cpus": 1, "nodes": "cn1", "start_time": NOW - 5000}
    reply = {"jobs": [{**record, "pre_sus_time": 600, "suspend_time": NOW - 400}], "last_update": NOW}
    assert figure(NODE, reply, sstat(step("1.batch", 500))) == ("measured", 500, 1000, 0.5)


def planned(machines, rows, previous=None):
    return [
        [job for ids in batch for job in ids] for batch in plan(gather(documents(machines, listing(*rows))), previous)
    ]


@pytest.mark.parametrize("count", [800, pytest.param(20_000, marks=pytest.mark.long)])
def test_all_jobs_are_covered_over_a_few_runs_though_the_first_can_never_be_read(count):
    machines = "".join(node(f"cn{at}", 20, 20) for at in range(count // 20))
    ids, snapshot = range(count), None
    for run in range(4):
        wall, now = 1000 + 300 * run, NOW + 300 * run
        batches = planned(machines, (f"{at}/{at}/RUNNING/1/1/{clock(wall)}/cn{at // 20}/batch" for at in ids), snapshot)
        reached = [
            asked(",".join(batch), 0) + sstat(*(step(f"{at}.batch", wall) for at in batch if int(at) >= count // 4))
            for batch in batches[: count // 80]
        ]
        running = "".join(job(at, [(f"cn{at // 20}", str(at % 20))], wall=wall, now=now) for at in ids)
        snapshot = parse(machines, running, "".join(reached), previous=snapshot)
    assert {job for job, each in jobs(snapshot).items() if each.basis == "measured"} == set(map(str, ids[count // 4 :]))


def test_nodes_that_do_not_answer_are_not_asked():
    machines = node("cn1") + node("cn2", state="MIXED+NOT_RESPONDING")
    rows = ["1/1/RUNNING/1/1/9:00/cn1/batch", "2/2/RUNNING/1/1/9:00/cn[1-2]/batch", "3/3/PENDING/1/1/0:00//batch"]
    assert planned(machines, rows) == [["1"]]


def test_the_task_that_stands_for_a_large_array_is_asked_about_alone():
    batches = planned(node(), (f"{at}/30_{at}/RUNNING/1/1/9:00/cn1/batch" for at in range(1, 31)))
    assert (["30"] in batches, sorted(map(len, batches))) == (True, [1, 9, 20])
