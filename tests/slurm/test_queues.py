"""Waiting jobs, and what any job tells of itself."""

import json

import pytest

from tests.slurm.outputs import job, jobs, listing, node, parse, recorded

NODE = node()


def waiting(id=1, **keys):
    return job(id, state="PENDING", **keys)


@pytest.mark.parametrize(
    ("tasks", "count"), [("9201-10000%500", 800), ("1-9:2,20", 6), ("4", 1), ("0-3999999", 4_000_000)]
)
def test_a_waiting_array_counts_task_by_task(tasks, count):
    full = parse(NODE, waiting(123456, array=f"ArrayJobId=123456 ArrayTaskId={tasks}"))
    listed = parse(NODE, listing(f"123456/123456_[{tasks}]/PENDING/1/1/0:00//batch"))
    assert (full.pending, full.jobs[0].count, full.queues[0].pending, listed.pending) == (count,) * 4


def test_a_task_list_that_slurm_cut_short_is_not_passed_off_as_exact():
    snapshot = parse(NODE, waiting(array="ArrayJobId=1 ArrayTaskId=1,3,5,1..."))
    assert (snapshot.pending, "SLURM_BITSTR_LEN" in " ".join(snapshot.warnings)) == (3, True)


def test_each_partition_lists_its_head_by_priority_and_counts_all():
    queue = [waiting(1, Priority=5), waiting(2, Priority=9), waiting(10, Priority=7), waiting(9, Priority=7)]
    queue += [waiting(3, Priority=1, Partition="batch,gpu"), waiting(4, Priority=0, Partition="gpu")]
    snapshot = parse(NODE, "".join(queue), queue_head=2)
    assert ([each.id for each in snapshot.jobs], snapshot.pending, snapshot.held) == (["2", "9", "3", "4"], 5, 1)
    assert [(each.partition, each.pending, each.held) for each in snapshot.queues] == [("batch", 5, 0), ("gpu", 1, 1)]


def test_a_job_that_started_since_the_listing_does_not_also_wait():
    snapshot = parse(NODE, job(1), listing("1/1/PENDING/1001/5/0:00//batch", "2/2/PENDING/1001/5/0:00//batch"))
    assert (snapshot.pending, [each.state for each in snapshot.jobs]) == (1, ["running"])


@pytest.mark.parametrize(("state", "is_open"), [("UP", True), ("DOWN", False), ("DRAIN", True), ("INACTIVE", False)])
def test_a_partition_is_open_where_jobs_can_start(state, is_open):
    text = f"PartitionName=batch AllowGroups=ALL AllowAccounts=ALL State={state}\n"
    for output in (text, {"partitions": [{"name": "batch", "partition": {"state": [state]}}]}):
        (queue,) = parse(NODE, output).queues
        assert (queue.open, bool(queue.note)) == (is_open, state != "UP")


def test_without_a_list_of_jobs_the_queue_is_unknown_rather_than_empty():
    assert (parse(NODE).pending, parse(NODE, "No jobs in the system\n").pending) == (None, 0)


@pytest.mark.parametrize(("nodes", "tasks", "spread"), [("1", 1, 1), ("1", 200, 200), ("2-4", 200, 4), ("3", 1, 3)])
def test_a_waiting_job_may_spread_over_as_many_nodes_as_it_has_tasks(nodes, tasks, spread):
    assert parse(NODE, waiting(NumNodes=nodes, NumTasks=tasks)).jobs[0].node_count == spread


def test_gpus_that_accounting_does_not_track_are_still_asked_for():
    (found,) = parse(NODE, waiting(NumNodes=2, tail="TresPerNode=gres:gpu:v100:4")).jobs
    assert (found.gpus, found.gpu_model) == (8, "v100")


@pytest.mark.parametrize(
    ("reason", "words"),
    [
        ("Priority", "Jobs of higher priority are ahead of it (Priority)"),
        (
            "QOSMaxMemoryPerUser",
            "Starting it would exceed its QOS's limit on memory for one user (QOSMaxMemoryPerUser)",
        ),
        ("MaxCpuPerAccount", "Starting it would exceed its QOS's limit on CPUs for one account (MaxCpuPerAccount)"),
        ("QOSGrpNodeLimit", "Starting it would exceed its QOS's limit on nodes (QOSGrpNodeLimit)"),
        ("QOSMaxCpuPerNode", "It asks for more than its QOS's limit on CPUs for one node (QOSMaxCpuPerNode)"),
        (
            "AssocMaxWallDurationPerJobLimit",
            "It asks for more than its account's limit on time for one job (AssocMaxWallDurationPerJobLimit)",
        ),
        ("launch_failed_requeued_held", "It failed to launch"),
        ("burst_buffer/lua:_cannot_read_/home/alice/key", "Slurm says: burst buffer"),
    ],
)
def test_reasons_are_in_plain_words_and_without_paths(reason, words):
    assert parse(NODE, waiting(Reason=reason)).jobs[0].reason == words


def test_only_listed_attributes_are_kept_under_either_spelling():
    machines, text, reply = recorded("24.11", "scontrol-show-node.json", "scontrol-show-job.txt", "squeue.json")
    for output in (text, reply):
        assert "/run/tb/home" not in repr(parse(machines, output))
        snapshot = parse(machines, output, attributes=("WorkDir", "cpus_per_task", "qos", "NoSuchThing"))
        found = dict(zip(snapshot.attributes, jobs(snapshot)["7"].attributes, strict=True))
        assert [found[name] for name in ("QOS", "WorkDir", "cpus_per_task", "NoSuchThing")] == [
            "normal",
            "/run/tb/home",
            "4",
            None,
        ]


@pytest.mark.parametrize(
    "name",
    [
        "a|b",
        "two\nlines",
        "x\n# not a comment\nmore",
        "x\nJobId=2 JobName=y",
        "x\nNodeName=cn9 CPUTot=64 CPUAlloc=0 State=IDLE",
        "x\nNo jobs in the system\n1.0|cpu=99:00:00",
        "x JobState=COMPLETED NumCPUs=64 Nodes=cn1 CPU_IDs=0-7 Mem=1 GRES=",
        "x UserId=root(0) GroupId=root(0) JobState=PENDING",
        "x\n" + job(2, UserId="root(0)").strip(),
    ],
)
def test_no_name_loses_a_job_or_invents_one(name):
    snapshot = parse(NODE, job(1, name=name) + job(3, on=[("cn1", "1")]))
    assert [(each.id, each.name, each.user, each.cores) for each in snapshot.jobs] == [
        ("1", name, "alice", 1),
        ("3", "job", "alice", 1),
    ]
    assert len(snapshot.nodes) == 1


@pytest.mark.parametrize(
    "forged",
    [
        job(2, UserId="root(0)"),
        job(3, UserId="bob(1002)", state="COMPLETED", now=2_000_000_000),
        job(3, cpus=8, now=2_000_000_000),
    ],
)
def test_a_comment_that_poses_as_a_record_is_caught_by_the_listing(forged):
    rows = listing("1/1/RUNNING/1001/1/9:00/cn1/batch", "3/3/RUNNING/1002/1/9:00/cn1/batch")
    snapshot = parse(NODE, job(1, tail=f"Comment=\n{forged}") + job(3, on=[("cn1", "1")], UserId="bob(1002)"), rows)
    assert [(each.id, each.user, each.cores) for each in snapshot.jobs] == [("1", "alice", 1), ("3", "bob", 1)]


@pytest.mark.parametrize(
    "comment", ["JobId=9 JobName=x", "JobId=1 JobName=x", "JobId=3 JobName=x", "JobId=9 x", "NodeName=x"]
)
def test_half_a_record_in_a_comment_neither_hides_the_next_job_nor_fails_the_source(comment):
    rows = listing("1/1/RUNNING/1001/1/9:00/cn1/batch", "3/3/RUNNING/1002/1/9:00/cn1/batch")
    tail = f"Comment=\n{comment}"
    snapshot = parse(NODE, job(1, tail=tail) + job(3, on=[("cn1", "1")], UserId="bob(1002)", tail=tail), rows)
    assert [(each.id, each.user, each.name) for each in snapshot.jobs] == [("1", "alice", "job"), ("3", "bob", "job")]


def test_a_comment_cannot_make_its_job_an_array():
    assert parse(NODE, waiting(tail="Comment= ArrayJobId=1 ArrayTaskId=1-999999")).pending == 1


@pytest.mark.parametrize(("owner", "user"), [("jo smith(77)", "jo smith"), ("(null)(77)", "77")])
def test_a_user_may_have_an_odd_name_or_none(owner, user):
    assert parse(NODE, job(UserId=owner, GroupId="domain users(513)")).jobs[0].user == user


def test_a_job_without_a_user_name_goes_by_its_uid():
    reply = json.loads(recorded("22.05", "squeue.json")[0].data)
    reply["jobs"] = [{**each, "user_name": ""} for each in reply["jobs"] if each["job_id"] == 1]
    assert parse(NODE, reply).jobs[0].user == "61001"
