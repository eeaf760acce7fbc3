"""What a record of Slurm's accounting means."""

import pytest

from tests.slurm.ended import START, attempts, only, parts, table

MIB, GIB = 1 << 20, 1 << 30


def step(name, cpu="00:00:00", used="", **cells):
    return {"JobID": f"7.{name}", "State": "COMPLETED", "TotalCPU": cpu, "TRESUsageInTot": used, **cells}


def proofs(attempt):
    return {caveat.figure: caveat.proof for caveat in attempt.caveats}


@pytest.mark.parametrize(
    ("state", "code", "ending"),
    [
        ("FAILED", "3:0", ("failed", 3, None, "no")),
        ("FAILED", "0:11", ("failed", None, 11, "no")),
        ("FAILED", "0:0", ("failed", None, None, "no")),
        ("FAILED", "0:53", ("failed", None, None, "no")),
        ("TIMEOUT", "0:0", ("timeout", None, None, "no")),
        ("OUT_OF_MEMORY", "0:125", ("out_of_memory", None, None, "no")),
        ("NODE_FAIL", "1:0", ("node_failure", None, None, "maybe")),
        ("BOOT_FAIL", "1:0", ("node_failure", None, None, "maybe")),
        ("PREEMPTED", "0:0", ("preempted", None, None, "maybe")),
        ("REQUEUED", "0:0", ("cancelled", None, None, "yes")),
        ("SOMETHING_NEW", "0:0", ("unknown", None, None, "no")),
    ],
)
def test_the_state_gives_the_outcome(state, code, ending):
    found = only({"State": state, "ExitCode": code})
    assert (found.outcome, found.exit_code, found.signal, found.resumes) == ending


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        ({"State": "CANCELLED by 500", "UID": 500}, "its owner"),
        ({"State": "CANCELLED by 501", "UID": 500}, "another user"),
        ({"State": "CANCELLED by 0"}, "root"),
        ({"State": "FAILED", "ExitCode": "9:0"}, "may be 137"),
        ({"State": "FAILED", "ExitCode": "0:53"}, "output file"),
    ],
)
def test_the_reason_says_what_the_codes_hide(cells, said):
    assert said in only(cells).reason


def test_a_job_that_has_not_ended_or_ran_on_another_cluster_is_left_out():
    states = [{"State": state, "End": "Unknown"} for state in ("RUNNING", "PENDING", "SUSPENDED", "REQUEUED")]
    assert attempts(table(*states, {"State": "REVOKED"})) == []


@pytest.mark.parametrize("start", ["None", "Unknown", START + 3600])
def test_a_job_that_never_started_held_nothing(start):
    found = only({"State": "CANCELLED", "Start": start, "NodeList": "None assigned", "Eligible": START + 9999})
    assert (found.started, found.eligible, found.attempts, found.cores, found.nodes) == (None, None, 0, 0, ())


def test_a_range_of_tasks_is_one_record_for_many_jobs():
    waiting = {"State": "CANCELLED", "Start": "None"}
    [part] = parts(table({"JobID": "34_[1-99:2,200%4]", **waiting}, {"JobID": "35_[1,3,5,...]", **waiting}))
    assert [(each.id, each.batch, each.count) for each in part.attempts] == [("34", "34", 51), ("35", "35", 3)]
    assert "SLURM_BITSTR_LEN=0" in part.warnings[0]


@pytest.mark.parametrize("submit", [True, False])
@pytest.mark.parametrize("second_start", [START, START + 600])
def test_a_resized_job_starts_once_and_no_second_is_counted_twice(submit, second_start):
    first = {"State": "RESIZING", "End": START + 600, "ElapsedRaw": 600, "Submit": START - 5 if submit else None}
    second = {"Start": second_start, "ElapsedRaw": START + 3600 - second_start, "AllocCPUS": 1}
    found = attempts(table(first, second | {"Submit": START + 600 if submit else None}))
    assert [(each.started, each.attempts, each.core_seconds) for each in found] == [
        (START, 1, 2400),
        (START + 600, 0, 3000),
    ]


@pytest.mark.parametrize(
    ("steps", "cpu", "proof"),
    [
        ([], None, None),
        ([step("batch")], None, None),
        ([step("batch", used="cpu=00:00:00,mem=5")], 0, None),
        ([step("batch", used="cpu=1-00:00:00"), step("extern")], 86400, None),
        ([step("batch", "01:02.500", "cpu=00:01:00"), step(0, "00:01.003", "cpu=00:00:02")], 64.5, None),
        ([step("batch", "00:10.000"), step(0)], 10, "lower_bound"),
        ([step("batch", "00:10.000"), step(2, "00:05.000")], 15, "lower_bound"),
        ([step("batch", "00:10.000", "cpu=213503982334-14:25:51")], 10, None),
    ],
)
def test_cpu_time_is_the_sum_of_the_steps_that_told_it(steps, cpu, proof):
    found = only({"TotalCPU": "00:00:00"}, *steps)
    assert (found.cpu_seconds, proofs(found).get("cpu")) == (cpu, proof)


@pytest.mark.parametrize(
    ("steps", "peak", "proof"),
    [
        ([step("batch", used="energy=0")], None, None),
        ([step("batch", MaxRSS="9M"), step(0, used="cpu=00:00:01,mem=1.50G,vmem=3G", MaxRSS="1G")], 3 * GIB // 2, None),
        ([step(0, MaxRSS="1024K", NTasks=4)], 4 * MIB, None),
        ([step(0, MaxRSS="1024K")], MIB, "lower_bound"),
        ([step("batch", used="cpu=00:00:01,mem=4096,pages=0,vmem=0")], 4096, "upper_bound"),
        ([step(n, used="mem=1G", Start=START + 9 * n, End=START + 99) for n in (0, 1)], GIB, "lower_bound"),
        ([step(n, used="mem=1G", Start=START + 9 * n, End=START + 9 * n + 9) for n in (0, 1)], GIB, None),
    ],
)
def test_memory_is_the_largest_step_over_all_its_tasks(steps, peak, proof):
    found = only({}, *steps)
    assert (found.memory_peak, proofs(found).get("memory")) == (peak, proof)


def test_a_step_is_never_a_job_nor_another_jobs():
    steps = [{"JobID": f"{job}.batch", "User": "ada", "State": "COMPLETED", "TotalCPU": "00:09.000"} for job in (7, 70)]
    assert only({}, *steps).cpu_seconds == 9


def test_nodes_without_a_step_make_the_figures_lower_bounds():
    found = only({"NodeList": "n[1-2]"}, step("batch", "00:09.000", "cpu=00:00:09,mem=1G"))
    assert (found.nodes, proofs(found)) == (("n1", "n2"), {"cpu": "lower_bound", "memory": "lower_bound"})


@pytest.mark.parametrize(
    ("state", "code", "its_step", "outcome"),
    [
        ("FAILED", "1:0", step(0, State="OUT_OF_MEMORY"), "out_of_memory"),
        ("COMPLETED", "0:0", step(0, State="OUT_OF_MEMORY"), "completed"),
        ("FAILED", "0:9", step("batch", used="mem=2G", State="CANCELLED by 0"), "out_of_memory"),
        ("FAILED", "0:9", step("batch", used="mem=9M", State="CANCELLED by 0"), "failed"),
        ("FAILED", "1:0", step("batch", used="mem=2G", State="FAILED"), "failed"),
    ],
)
def test_a_failure_for_lack_of_memory_shows_in_the_steps(state, code, its_step, outcome):
    assert only({"State": state, "ExitCode": code, "ReqMem": "1G"}, its_step).outcome == outcome


@pytest.mark.parametrize(
    ("cells", "memory"),
    [
        ({"AllocTRES": "cpu=4,mem=2000M,node=1", "ReqMem": "1000M"}, 2000 * MIB),
        ({"AllocTRES": "cpu=4,node=1", "ReqMem": "250G"}, None),
        ({"ReqMem": "2Gc"}, 8 * GIB),
        ({"ReqMem": "1.50Gn", "NNodes": 2}, 3 * GIB),
        ({"ReqMem": "0?"}, None),
    ],
)
def test_memory_held(cells, memory):
    assert only(cells).memory == memory


@pytest.mark.parametrize(
    ("gpus", "use", "proof"),
    [
        ("gres/gpu:a100=2,gres/gpu=2", 0.25, "upper_bound"),
        ("gres/gpu:a100=2", 0.25, "upper_bound"),
        ("gres/gpu:a100_3g.20gb=2,gres/gpu=2", None, "unknown"),
    ],
)
def test_gpus_count_once_and_their_use_is_a_high_water_mark(gpus, use, proof):
    found = only({"AllocTRES": f"cpu=4,{gpus}"}, step("batch", used="cpu=00:00:09,gres/gpumem=1G,gres/gpuutil=50"))
    assert (found.gpus, found.gpu_use, proofs(found)["gpu"], found.memory_peak) == (2, use, proof, None)


@pytest.mark.parametrize(
    ("cells", "limit"),
    [
        ({"TimelimitRaw": 90}, 5400),
        ({"Timelimit": "1-02:00:00"}, 93600),
        ({"TimelimitRaw": "Partition_Limit"}, None),
        ({"Timelimit": "UNLIMITED"}, None),
        ({"Timelimit": "365-00:00:00"}, None),
    ],
)
def test_time_limit(cells, limit):
    assert only(cells).time_limit == limit


@pytest.mark.parametrize("cells", [{"ReqMem": "2000T"}, {"ReqMem": "300Tc"}, {"ReqTRES": "cpu=4,mem=2P"}])
def test_a_request_for_more_memory_than_there_can_be_keeps_its_other_amounts(cells):
    request = only(cells).request
    assert [(ask.resource, ask.amount) for ask in request.asks] == [("nodes", 1), ("cores", 4)]
    assert request.memory is None


@pytest.mark.parametrize("elapsed", ["1e400", "9" * 30])
def test_a_record_of_endless_length_is_left_out_and_counted(elapsed):
    [part] = parts(table({"ElapsedRaw": elapsed}, {"JobID": "8", "ElapsedRaw": 3600}))
    assert ([each.id for each in part.attempts], part.skipped) == (["8"], 1)
