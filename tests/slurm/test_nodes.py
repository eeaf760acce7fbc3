"""States, CPUs and GPUs."""

import json

import pytest

from mosaic.model import NO_JOB
from tests.slurm.outputs import NOW, cpus_of, job, jobs, node, nodes, parse, recorded, sstat, states, step

MIB = 1 << 20


@pytest.mark.parametrize(
    ("state", "reason", "expected"),
    [
        ("idle*", "", "down"),
        ("mixed-", "", "idle"),
        ("idle~", "", "offline"),
        ("drain", "fan", "offline"),
        ("IDLE+NOT_RESPONDING", "", "down"),
        ("IDLE+DYNAMIC_NORM+MAINTENANCE+RESERVED+PLANNED", "", "maintenance"),
        ("IDLE+NEVER_SEEN_BEFORE", "", "idle"),
        ("NEVER_SEEN_BEFORE", "", "offline"),
        ("IDLE+DRAIN", "Maintenance of the switch", "maintenance"),
        ("IDLE+DRAIN", "NHC: ERROR /scratch", "down"),
        ("IDLE+FAIL", "disk", "offline"),
        ("IDLE+DRAIN+INVALID_REG", "Low RealMemory", "offline"),
        ("IDLE+RESERVED", "", "owner"),
        ("IDLE+BLOCKED", "", "owner"),
        ("IDLE+COMPLETING", "", "idle"),
        ("IDLE+REBOOT_REQUESTED", "", "idle"),
        ("IDLE+CLOUD+POWERED_DOWN", "", "offline"),
        ("IDLE+POWERING_UP+NOT_RESPONDING", "", "offline"),
        ("DOWN+DRAIN+MAINTENANCE", "", "down"),
        ("UNKNOWN", "", "down"),
        ("ERROR", "", "down"),
        ("FUTURE", "", "offline"),
    ],
)
def test_free_cpus_follow_the_base_state_and_its_flags(state, reason, expected):
    assert states(parse(node(state=state, reason=reason))) == {expected: 8}


def test_a_draining_node_still_runs_its_jobs():
    snapshot = parse(node(state="MIXED+DRAIN", allocated=3, reason="fan"), job(on=[("cn1", "0-2")], cpus=3))
    assert states(snapshot) == {"busy": 3, "offline": 5}


@pytest.mark.parametrize(("state", "transient"), [("IDLE+CLOUD", True), ("IDLE+DYNAMIC_NORM", True), ("IDLE", False)])
def test_cloud_and_dynamic_nodes_may_come_and_go(state, transient):
    assert parse(node(state=state)).nodes[0].transient is transient


def test_a_long_name_in_several_partitions_is_one_whole_node():
    name = "a-node-name-of-well-over-twenty-characters-01"
    hidden = "PartitionName=secret AllowGroups=ALL AllowAccounts=ALL Hidden=YES State=UP\n"
    listed = (hidden.replace("secret", each).replace("YES", "NO") for each in ("long", "short"))
    snapshot = parse(node(name, Partitions="secret,long,short"), hidden, *listed)
    assert [(each.name, each.all_partitions, each.cores) for each in snapshot.nodes] == [
        (name, ("long", "short", "secret"), 8)
    ]


@pytest.mark.parametrize(
    ("hostlist", "names"),
    [("b04-[09-10]", ("b04-09", "b04-10")), ("nodeA,nodeB[001,003],nodeC", ("nodeA", "nodeB001", "nodeB003", "nodeC"))],
)
def test_host_lists_keep_their_padding(hostlist, names):
    snapshot = parse("".join(node(name, allocated=1) for name in names), job(on=[(hostlist, "0")], cpus=len(names)))
    assert (snapshot.jobs[0].nodes, cpus_of(snapshot, "1")) == (names, {name: [0] for name in names})


@pytest.mark.parametrize(("free", "used"), [("N/A", None), (64001, None), (60000, 4000 * MIB)])
def test_memory_in_use_is_unknown_unless_free_memory_makes_sense(free, used):
    (found,) = parse(node(FreeMem=free, state="IDLE")).nodes
    assert (found.memory_used, found.cores) == (used, 8)


def test_memory_kept_for_the_system_cannot_be_handed_out():
    assert parse(node(AllocMem=60000, MemSpecLimit=3000)).nodes[0].memory_free == 1000 * MIB


def test_allocated_cpus_without_a_job_are_busy_with_an_unknown_one():
    snapshot = parse(node(allocated=5, CPUSpecList="0"), job(on=[("cn1", "2-3")], cpus=2))
    assert (cpus_of(snapshot, None), states(snapshot)) == ({"cn1": [1, 4, 5]}, {"owner": 1, "busy": 5, "idle": 2})


def test_a_cluster_whose_jobs_are_mostly_hidden_says_how_to_see_them():
    snapshot = parse(node(cpus=128, allocated=128), job(), sstat(step("1.batch", 5)))
    assert "PrivateData" in " ".join(snapshot.warnings)


def test_a_job_that_started_after_the_nodes_were_listed_is_drawn():
    assert states(parse(node(state="IDLE"), job())) == {"busy": 1, "idle": 7}


@pytest.mark.parametrize("state", ["COMPLETED", "COMPLETING", "TIMEOUT"])
def test_a_job_that_has_ended_is_not_drawn(state):
    snapshot = parse(node(), job(state=state))
    assert (snapshot.jobs, states(snapshot)) == ((), {"idle": 8})


def test_specialised_cores_that_are_only_counted_are_the_last_of_each_socket():
    (found,) = parse(node(Sockets=2, CoresPerSocket=4, CPUEfctv=6)).nodes
    assert [(run.state, run.cores) for run in found.runs] == [("idle", 3), ("owner", 1)] * 2


def test_jobs_that_hold_single_threads_of_one_core_get_one_each():
    both = job(1, on=[("cn1", "0-1")]) + job(2, on=[("cn1", "0-1")])
    snapshot = parse(node(allocated=2, CoresPerSocket=4, ThreadsPerCore=2), both)
    assert [cpus_of(snapshot, each) for each in "12"] == [{"cn1": [0]}, {"cn1": [1]}]


def test_without_details_cpus_come_from_the_nodes_and_are_never_divided_evenly():
    both = job(1, on=[("cn[1-2]", "")], cpus=11) + job(2, on=[("cn2", "")], cpus=2)
    snapshot = parse(node("cn1", allocated=8) + node("cn2", allocated=5), both)
    assert [part.cores for part in jobs(snapshot)["1"].parts] == [8, 3]
    assert "with -d" in " ".join(snapshot.warnings)


@pytest.mark.parametrize("setting", [{"backfill_partitions": ("Scavenge",)}, {"backfill_qos": ("cheap",)}])
def test_named_partitions_and_qos_are_backfill(setting):
    both = job(1, Partition="scavenge", QOS="cheap") + job(2, on=[("cn1", "1")])
    snapshot = parse(node(allocated=2), both, **setting)
    assert (states(snapshot), [each.backfill for each in snapshot.jobs]) == (
        {"backfill": 1, "busy": 1, "idle": 6},
        [True, False],
    )


def test_a_reservation_that_has_not_begun_withholds_nothing():
    reservation = "ReservationName=r StartTime=1 Nodes=cn1 CoreCnt=2 Flags=X   NodeName=cn1 CoreIDs=0-1 State={}\n"
    assert states(parse(node(), reservation.format("INACTIVE"))) == {"idle": 8}
    assert states(parse(node(), reservation.format("ACTIVE"))) == {"owner": 2, "idle": 6}


def gpus(snapshot):
    return [
        (gpu.model, gpu.state, None if gpu.job == NO_JOB else snapshot.jobs[gpu.job].id)
        for gpu in snapshot.nodes[0].gpus
    ]


def test_a_gpu_type_with_dots_is_counted():
    model = "nvidia_h200_nvl_4g.71gb"
    held = f"gpu:{model}:2(IDX:1,3)"
    machine = node(Gres=f"gpu:t4:1(S:0),gpu:{model}:3(S:0-1),nic:2", GresUsed=f"gpu:t4:0(IDX:N/A),{held}")
    snapshot = parse(machine, job(on=[("cn1", "0", held)]))
    assert gpus(snapshot) == [("t4", "idle", None), (model, "busy", "1"), (model, "idle", None), (model, "busy", "1")]
    assert (snapshot.jobs[0].gpus, snapshot.jobs[0].gpu_model) == (2, model)


def test_gpus_without_indexes_are_counted():
    snapshot = parse(node(Gres="gpu:4", GresUsed="gpu:3"), job(on=[("cn1", "0", "gpu(CNT:2)")]))
    assert gpus(snapshot) == [("", "busy", "1"), ("", "busy", "1"), ("", "busy", None), ("", "idle", None)]


def test_shards_make_their_gpu_busy_and_are_no_gpus_themselves():
    snapshot = parse(node(Gres="gpu:a30:2,shard:a30:8", GresUsed="gpu:a30:0(IDX:N/A),shard:a30:3(0/4,3/4)"))
    assert gpus(snapshot) == [("a30", "idle", None), ("a30", "busy", None)]


def test_a_suspended_job_keeps_its_gpu():
    snapshot = parse(node(Gres="gpu:1"), job(on=[("cn1", "0", "gpu:1(IDX:0)")], state="SUSPENDED"))
    assert gpus(snapshot) == [("", "claimed", "1")]


def test_a_state_as_a_string_or_a_list_and_free_cores_beside_held_ones_give_the_same_wall():
    machines, old, new = recorded("24.11", "scontrol-show-node.json", "rest-v0.0.40-jobs.json", "squeue.json")
    oldest = json.loads(old.data)
    for each in oldest["jobs"]:
        (each["job_state"],) = each["job_state"]
    assert b"UNALLOCATED" in new.data
    assert parse(machines, oldest).nodes == parse(machines, old).nodes == parse(machines, new).nodes


def test_the_json_of_21_08_places_a_job_by_its_count_on_each_node():
    held = {"0": {"sockets": {"1": "unassigned"}, "cpus": 8}, "1": {"sockets": {}, "cpus": 3}}
    record = {
        "job_id": 1,
        "job_state": "RUNNING",
        "cpus": 11,
        "nodes": "cn[1-2]",
        "job_resources": {"allocated_nodes": held},
    }
    snapshot = parse(node("cn1", allocated=8) + node("cn2", allocated=3), {"jobs": [record]})
    assert cpus_of(snapshot, "1") == {"cn1": list(range(8)), "cn2": [0, 1, 2]}


@pytest.mark.parametrize("load", [{"set": True, "infinite": False, "number": 250}, 250])
def test_a_number_may_be_wrapped_or_bare(load):
    snapshot = parse({"nodes": [{"name": "cn1", "cpus": 8, "state": ["IDLE"], "cpu_load": load}], "last_update": NOW})
    assert (nodes(snapshot)["cn1"].load, snapshot.time) == (2.5, NOW)
