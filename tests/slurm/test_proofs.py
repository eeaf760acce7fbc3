"""What Slurm's figures prove, on made-up records in the form of the real ones."""

import json

import pytest

from tests.slurm.outputs import (
    NOW,
    documents,
    job,
    jobs,
    node,
    nodes,
    parse,
    recorded,
    sacct,
    slurm,
    sstat,
    states,
    step,
)

GIB = 1 << 30
V2 = {"JobAcctGatherType": "jobacct_gather/cgroup", "CgroupPlugin": "cgroup/v2", "SLURM_VERSION": "24.11.5"}
LINUX = {"JobAcctGatherType": "jobacct_gather/linux"}
SHELL = {"BatchFlag": 0, "cpus": 4, "on": [("cn1", "0-3")]}
NO_STEPS = sstat("sstat: error: No steps running for job 1\n")


def config(**values):
    return "Configuration data as of 1\n" + "".join(f"{key:23} = {value}\n" for key, value in values.items())


def read(*outputs, **settings):
    """The snapshot, which a scrubbed recording must give too."""
    snapshot = parse(*outputs, **settings)
    replayed = parse(*slurm().scrub(documents(*outputs), None), **settings)
    assert (replayed.jobs, replayed.nodes, replayed.caveats) == (snapshot.jobs, snapshot.nodes, snapshot.caveats)
    return snapshot


def proofs(snapshot, figure):
    index = snapshot.jobs[0].caveats
    return [each.proof for each in snapshot.caveats[index] if each.figure == figure] if index >= 0 else []


@pytest.mark.parametrize(
    ("settings", "share", "virtual", "bound"),
    [
        (V2, 0.99, 0, True),
        (V2 | {"SLURM_VERSION": "23.11.0"}, 0.99, GIB, True),
        (V2 | {"SLURM_VERSION": "23.02.7"}, 0.99, GIB, False),
        (V2 | {"CgroupPlugin": "cgroup/v1"}, 0.99, GIB, False),
        (V2 | {"CgroupPlugin": "autodetect"}, 0.99, 0, True),
        (V2 | {"CgroupPlugin": "autodetect"}, 0.99, GIB, False),
        (V2 | {"JobAcctGatherParams": "no_file_cache"}, 0.99, 0, True),
        (V2 | {"JobAcctGatherParams": "no_file_cache", "SLURM_VERSION": "25.11.1"}, 0.99, 0, False),
        (LINUX, 0.99, GIB, True),
        (LINUX | {"JobAcctGatherParams": "UsePss"}, 0.99, GIB, False),
        (LINUX | {"JobAcctGatherParams": "DisableGPUAcct,NoShared"}, 0.99, GIB, False),
        (LINUX | {"JobAcctGatherParams": "OverMemoryKill"}, 0.99, GIB, False),
        (None, 0.99, 0, True),
        (None, 0.99, GIB, False),
        (None, 1.5, GIB, True),
    ],
)
def test_memory_is_an_upper_bound_where_it_counts_cache_or_shared_pages(settings, share, virtual, bound):
    usage = sstat(step("1.batch", 900, usage=f",mem={int(share * GIB)},vmem={virtual}"))
    snapshot = read(node(), job(TRES="cpu=1,mem=1G"), usage, *([config(**settings)] if settings else []))
    assert proofs(snapshot, "memory") == ["upper_bound"] * bound


def test_the_configuration_is_found_in_a_saved_terminal_session():
    usage = sstat(step("1.batch", 900, usage=",mem=1000,vmem=2000"))
    for session in (config(**LINUX) + node() + job() + usage, node() + job() + usage + config(**LINUX)):
        assert proofs(parse(session), "memory") == ["upper_bound"]


def gpu_job(held, has="gpu:a100:4", percent=0, version="24.11.5", more=(), **keys):
    usage = sstat(step("1.batch", 900, usage=f",gres/gpumem=0,gres/gpuutil={percent}"))
    keys = {"on": [("cn1", "0", held)], **keys}
    return read(node(Gres=has, Version=version), job(**keys), usage, *more)


@pytest.mark.parametrize(
    ("held", "keys", "use"),
    [
        ("gpu:h100_1g.10gb:1(IDX:1)", {"TresPerNode": "gres/gpu:1"}, None),
        ("gpu:h100:1(IDX:0),gpu:h100_1g.10gb:0(IDX:)", {}, 0),
        ("", {"on": [("cn1", "")], "TRES": "cpu=1,gres/gpu=1"}, None),
        ("", {"on": [("cn1", "")], "TRES": "cpu=1,gres/gpu=1,gres/gpu:h100=1"}, 0),
    ],
)
def test_the_use_of_what_may_be_a_mig_slice_is_unknown(held, keys, use):
    snapshot = gpu_job(held, "gpu:h100:1,gpu:h100_1g.10gb:7", **keys)
    assert (snapshot.jobs[0].gpu_use, proofs(snapshot, "gpu")) == (use, ["unknown" if use is None else "sample"])


@pytest.mark.parametrize(
    ("version", "use"), [("23.02.7", 0.55), ("23.11.4", None), ("24.05.0", None), ("24.05.1", 0.55)]
)
def test_the_releases_that_count_only_the_last_gpu_tell_nothing_of_several(version, use):
    assert gpu_job("gpu:a100:4(IDX:0-3)", percent=220, version=version).jobs[0].gpu_use == use
    assert gpu_job("gpu:a100:1(IDX:0)", percent=55, version=version).jobs[0].gpu_use == 0.55
    unconfined = [config(ConstrainDevices="no")]
    assert gpu_job("gpu:a100:1(IDX:0)", percent=55, version=version, more=unconfined).jobs[0].gpu_use == use


def test_gpus_of_nodes_without_a_step_are_unknown():
    machines = node("cn1", Gres="gpu:2") + node("cn2", Gres="gpu:2")
    wide = job(on=[("cn[1-2]", "0", "gpu:2(IDX:0-1)")], cpus=2, NumNodes=2)
    snapshot = read(machines, wide, sstat(step("1.batch", 900, usage=",gres/gpuutil=110")))
    assert (snapshot.jobs[0].gpu_use, snapshot.jobs[0].gpus_measured) == (0.55, 2)
    assert [gpu.use for each in snapshot.nodes for gpu in each.gpus] == [0.55, 0.55, None, None]


@pytest.mark.parametrize(
    "keys",
    [
        {"on": [("cn1", "0", "shard:2(2/8,0/8)")]},
        {"on": [("cn1", "0", "mps:50(50/100,0/100)")]},
        {"on": [("cn1", "")], "tail": "TresPerNode=gres/shard:2"},
    ],
)
def test_a_share_of_a_gpu_is_a_device_whose_use_is_unknown(keys):
    (found,) = gpu_job("", "gpu:2,shard:16", percent=1, **keys).jobs
    assert (found.other_device, found.gpus, found.gpu_use) == (True, 0, None)


def test_a_gpu_has_the_model_that_names_its_index():
    machine = node(Gres="gpu:a100:1,gpu:a100_3g.20gb:2", GresUsed="gpu:a100:1(IDX:2),gpu:a100_3g.20gb:0(IDX:N/A)")
    assert [gpu.model for gpu in read(machine).nodes[0].gpus] == ["a100_3g.20gb", "a100_3g.20gb", "a100"]


def test_gpus_that_only_tres_count_are_busy():
    machine = node(Gres="gpu:a100:4", CfgTRES="cpu=8", AllocTRES="cpu=2,gres/gpu=3,gres/gpu:a100=3")
    snapshot = read(machine, job(on=[("cn1", "")], TRES="cpu=1,gres/gpu=2"))
    assert [(gpu.state, gpu.job) for gpu in snapshot.nodes[0].gpus] == [
        ("busy", 0),
        ("busy", 0),
        ("busy", -1),
        ("idle", -1),
    ]


@pytest.mark.parametrize(("living", "efficiency"), [(4, 0.25), (1, None)])
def test_a_step_has_a_figure_only_while_all_its_tasks_live(living, efficiency):
    accounted = "JobIDRaw|State|ElapsedRaw|NTasks|TotalCPU\n1|RUNNING|1000||00:00:00\n1.0|RUNNING|1000|4|00:00:00\n"
    snapshot = read(node(), job(on=[("cn1", "0-3")], cpus=4), sstat(step("1.0", 1000, tasks=living)), accounted)
    assert (snapshot.jobs[0].efficiency, proofs(snapshot, "cpu")) == (efficiency, [] if efficiency else ["unknown"])


@pytest.mark.parametrize(
    ("batch", "earlier", "efficiency"), [(0, "COMPLETED", 0.9), (800, "COMPLETED", None), (0, "RESIZING", None)]
)
def test_a_resized_job_is_measured_only_by_steps_of_its_present_size(batch, earlier, efficiency):
    rows = ["1|RESIZING|900|00:00:00||", "1.batch|RESIZING|900|00:00:00||", f"1.0|{earlier}|890|00:40:00||"]
    accounted = sacct(*rows, "1|RUNNING|100|00:00:00||", "1.1|RUNNING|100|00:00:00||")
    live = sstat(step("1.batch", batch), step("1.1", 90))
    (found,) = read(node(), job(ResizeTime=NOW - 100), live, accounted).jobs
    assert (found.efficiency, found.seconds_measured) == (efficiency, efficiency and 100)


@pytest.mark.parametrize(
    ("load", "neighbour", "basis"),
    [(0.02, 0, "measured"), (3.9, 0, "estimated"), (2.05, 2, "measured"), (3, 2, "estimated"), (1, 2, "estimated")],
)
def test_an_allocation_without_steps_is_unused_unless_it_may_explain_the_load(load, neighbour, basis):
    both = job(**SHELL) + job(2, [("cn1", "4-5")], cpus=2)
    accounted = sacct("1|RUNNING|1000|00:00:00||", "1.0|COMPLETED|10|00:40.000||", "2|RUNNING|1000|00:00:00||")
    found = jobs(read(node(allocated=6, CPULoad=load), both, NO_STEPS + step("2.batch", neighbour * 1000), accounted))[
        "1"
    ]
    assert (found.basis, found.cpu) == (basis, 40 if basis == "measured" else None)


def test_an_allocation_is_judged_only_for_the_time_since_its_last_load():
    snapshot, seen = None, []
    for wall, load in ((1000, 0), (2000, 4), (2300, 0)):
        outputs = (job(wall=wall, now=NOW + wall, **SHELL), NO_STEPS, sacct(f"1|RUNNING|{wall}|00:00:00||"))
        snapshot = parse(node(allocated=4, CPULoad=load), *outputs, previous=snapshot)
        seen.append((snapshot.jobs[0].basis, snapshot.jobs[0].seconds_measured))
    assert seen == [("measured", None), ("estimated", None), ("measured", 300)]


@pytest.mark.parametrize(("load", "basis"), [(0, "measured"), (4, "estimated")])
def test_an_idle_shell_proves_nothing_beside_a_load(load, basis):
    assert parse(node(allocated=4, CPULoad=load), job(**SHELL), sstat(step("1.interactive", 1))).jobs[0].basis == basis


def test_a_job_whose_nodes_are_booting_is_starting():
    assert read(node(), job(state="CONFIGURING")).jobs[0].phase == "starting"


def test_a_job_that_a_sibling_cluster_has_taken_does_not_wait_here():
    reply = json.loads(recorded("24.11", "squeue.json")[0].data)
    for record in reply["jobs"]:
        record["job_state"] = ["PENDING", "REVOKED"]
    for revoked in (reply, job(state="REVOKED")):
        snapshot = parse(node(), revoked)
        assert (snapshot.jobs, snapshot.pending, snapshot.held) == ((), 0, 0)


def test_a_node_is_drawn_under_a_partition_that_was_listed():
    listed = {"partitions": [{"name": "batch", "partition": {"state": ["UP"]}}]}
    assert nodes(parse(node(Partitions="secret,batch"), listed))["cn1"].partitions == ("batch",)


@pytest.mark.parametrize(
    ("more", "state"),
    [
        ((), "owner"),
        (("ReservationName=soon StartTime=1 Nodes=cn1 Flags=TIME_FLOAT State=INACTIVE\n",), "idle"),
        (
            ({"reservations": [{"name": "soon", "node_list": "cn1", "start_time": NOW + 9}], "last_update": NOW},),
            "idle",
        ),
        (("No reservations in the system\n", config(PrivateData="jobs,reservations")), "owner"),
    ],
)
def test_a_reserved_flag_counts_unless_no_reservation_is_known_to_be_in_force(more, state):
    assert states(read(node(state="IDLE+RESERVED"), *more)) == {state: 8}


@pytest.mark.parametrize(
    ("reason", "words"),
    [
        ("AssocGrpCPUMinutesLimit", "account's budget of CPU time is used up"),
        ("QOSGrpGRESMinutes", "QOS's budget of GPU or other resource time"),
        ("AssocGrpCPURunMinutesLimit", "Running jobs have booked so much CPU time"),
        ("MaxNodeRunMinsPerUser", "Running jobs have booked so much node time"),
        ("QOSMaxCpuMinutesPerJobLimit", "more CPU time than its QOS allows one job"),
        ("AssocGrpCpuLimit", "its owner's or account's limit on CPUs"),
        ("QOSGrpWallLimit", "QOS's budget of running time"),
    ],
)
def test_a_limit_on_minutes_is_worded_as_one_on_time(reason, words):
    assert words in parse(node(), job(state="PENDING", Reason=reason)).jobs[0].reason
