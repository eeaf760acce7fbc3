import pytest

from mosaic.analysis.queues import queues
from mosaic.model import Gpu, Job, Queue, Service, Words
from tests.support.records import GIB, NOW, cluster, node, reading, running

QUEUE = Queue("q")


def waiting(id="w", cores=1, state="pending", queue="q", user="eve", **more):
    return Job(id, user, state, cores, queue=queue, **more)


def why(job, nodes, jobs=(), named=(QUEUE,)):
    found = queues(cluster(reading(nodes, [*jobs, job], queues=named)))
    return found.whys[found.why_of[len(jobs)]]


def view(jobs, queue=QUEUE, **more):
    return queues(cluster(reading([], jobs, queues=(queue,), **more))).queues[0]


def free(name="n1", cores=16, **more):
    return node(name, ("idle", cores), **more)


def test_a_batch_that_runs_is_one_row_with_its_mean_progress():
    jobs = [running(str(n), 2, wall=100 * n, limit=1000, queue="q", batch="b") for n in (1, 3)]
    (row,) = view(jobs).runs
    assert (row.job, row.count, row.cores, row.seconds, row.progress) == (0, 2, 4, 200, 0.2)


def test_jobs_on_their_own_are_not_folded_and_have_no_progress_without_a_limit():
    rows = view([running("1", 1, queue="q"), running("2", 4, queue="q")]).runs
    assert [(row.id, row.progress) for row in rows] == [("2", None), ("1", None)]


def test_the_head_of_the_queue_keeps_its_order_and_counts_array_tasks():
    jobs = [waiting("9", submitted=NOW - 60), waiting("2", batch="a", count=800), waiting("5"), waiting("3", batch="a")]
    found = view(jobs, Queue("q", 1_000_000, 0), words=Words(order="order of priority"))
    assert [(row.id, row.count, row.seconds) for row in found.waits] == [("9", 1, 60), ("2", 801, None), ("5", 1, None)]
    assert (found.pending, found.more_waiting, found.order) == (1_000_000, 999_197, "order of priority")


def test_long_lists_are_cut_and_say_by_how_much():
    jobs = [running(str(n), queue="q") for n in range(130)] + [waiting(f"w{n}") for n in range(150)]
    found = view(jobs, Queue("q", 150))
    assert (found.running, len(found.runs), found.more_running) == (130, 100, 30)
    assert (len(found.waits), found.more_waiting) == (100, 50)


def test_a_job_that_may_start_in_two_queues_is_listed_in_both():
    found = queues(cluster(reading([], [waiting(queue="a,b")], queues=(Queue("a", 1), Queue("b", 1), Queue("c")))))
    assert [(each.name, len(each.waits), each.active) for each in found.queues] == [
        ("a", 1, True),
        ("b", 1, True),
        ("c", 0, False),
    ]


def test_a_queue_known_only_from_its_running_jobs_has_unknown_counts():
    (found,) = queues(cluster(reading([], [running("1", queue="far")]))).queues
    assert (found.name, found.running, found.pending, found.open) == ("far", 1, None, None)


def test_queues_of_one_name_in_two_sources_stay_apart():
    sources = [reading([], [running(name, queue="q")], name=name, queues=(Queue("q"),)) for name in "ab"]
    assert [(each.source, each.runs[0].job) for each in queues(cluster(*sources)).queues] == [("a", 0), ("b", 1)]


@pytest.mark.parametrize(("pending", "exact"), [(2, True), (5000, False)])
def test_a_gpu_model_has_its_holders_and_those_who_would_take_it(pending, exact):
    gpus = (Gpu("busy", "A100", 0), Gpu("idle", "A100"), Gpu("offline", "T4"))
    jobs = [running("1", gpus=1), waiting("any", gpus=1), waiting("a100", gpus=1, gpu_model="a100")]
    a100, t4 = queues(cluster(reading([node("n1", ("busy", 1, 0), gpus=gpus)], jobs, pending=pending))).gpu_models
    assert (a100.open, a100.running, a100.pending, a100.exact) == (True, 1, 2, exact)
    assert a100.gpus == {"total": 2, "busy": 1, "idle": 1}
    assert (t4.open, t4.running, [row.id for row in t4.waits]) == (False, 0, ["any"])


def test_a_job_bigger_than_every_machine_is_told_so():
    found = why(waiting(cores=64, reason="no match found"), [free(), free("n2", 8)])
    assert (found.verdict, found.big_enough) == ("too_big", False)
    assert found.lines == (
        "No match found.",
        "No machine in pool is big enough: it asks for 64 cores, and the most that any has is 16 cores.",
    )


def test_cores_on_one_machine_and_memory_on_another_are_not_enough():
    nodes = [free("wide", 64, memory=GIB), free("deep", 2, memory=64 * GIB)]
    assert why(waiting(cores=8, memory=8 * GIB), nodes).verdict == "too_big"


@pytest.mark.parametrize(("node_count", "verdict"), [(1, "too_big"), (2, "too_big"), (3, "room"), (40, "room")])
def test_a_job_may_spread_over_as_many_nodes_as_it_says(node_count, verdict):
    assert why(waiting(cores=40, node_count=node_count), [free(f"n{n}") for n in range(4)]).verdict == verdict


@pytest.mark.parametrize(("queue", "verdict"), [("small", "too_big"), ("big", "room"), ("small,big", "room")])
def test_only_the_queues_partition_counts(queue, verdict):
    nodes = [free("n1", 4, partitions=("small",)), free("n2", 64, partitions=("other", "big"))]
    named = (Queue("small", partition="small"), Queue("big", partition="big"))
    assert why(waiting(cores=32, queue=queue), nodes, named=named).verdict == verdict


def test_another_sources_machines_do_not_count_unless_they_are_shared():
    theirs = reading([free("shared", 32), free("theirs", 128)], name="other")
    ours = reading([free("shared", 16)], [waiting("1", 16), waiting("2", 64)])
    assert [each.verdict for each in queues(cluster(theirs, ours)).whys] == ["room", "too_big"]


@pytest.mark.parametrize(("model", "verdict"), [("", "room"), ("T4", "room"), ("a100", "short"), ("h100", "too_big")])
def test_only_gpus_of_the_model_count(model, verdict):
    machine = free(gpus=(Gpu("busy", "A100"), Gpu("idle", "T4")))
    assert why(waiting(gpus=1, gpu_model=model), [machine]).verdict == verdict


@pytest.mark.parametrize("state", ["down", "offline", "maintenance", "owner"])
def test_a_big_machine_that_is_out_of_service_is_told_from_none_at_all(state):
    found = why(waiting(cores=64), [free(), node("big", (state, 64))])
    assert (found.verdict, found.big_enough) == ("out_of_service", True)


def test_short_cores_name_the_three_users_who_hold_the_most_there():
    jobs = [running(user, cores, user=user) for user, cores in zip("abcde", (1, 6, 2, 5, 99), strict=True)]
    here = node("n1", *(("busy", job.cores, n) for n, job in enumerate(jobs[:4])), ("idle", 2), partitions=("p",))
    found = why(waiting(cores=8), [here, node("n2", ("busy", 99, 4))], jobs, (Queue("q", partition="p"),))
    assert found.short == ("cores",)
    assert found.holder_lines == ("Who holds the most cores there: b (6), d (5), c (2).",)


def test_memory_is_short_where_the_free_cores_have_none():
    nodes = [
        node("n1", ("busy", 1, 0), ("idle", 15), memory=64 * GIB, memory_free=GIB),
        node("n2", ("busy", 16, 1), memory=64 * GIB, memory_free=60 * GIB),
    ]
    jobs = [running("1", memory=63 * GIB, user="hog"), running("2", 16, memory=4 * GIB)]
    found = why(waiting(memory=8 * GIB), nodes, jobs)
    assert (found.short, [holder.user for holder in found.holders["memory"]]) == (("memory",), ["hog", "ada"])


def test_unknown_memory_is_never_called_short():
    assert why(waiting(memory=999 * GIB), [free()]).verdict == "unknown"


def test_backfill_makes_way():
    assert why(waiting(cores=8), [node("n1", ("backfill", 8))]).verdict == "room"


def test_a_held_job_gives_its_reason():
    assert why(waiting(state="held", reason="its input is missing"), [free()]).lines == (
        "It is held: its input is missing.",
        "There is room for it once it is released.",
    )


def test_a_closed_queue_is_named():
    assert why(waiting(), [free()], named=(Queue("q", open=False, note="drained"),)).lines[0] == (
        "The queue q is closed: drained."
    )


def test_without_any_machine_nothing_is_claimed():
    assert why(waiting(), []).big_enough is None


def test_jobs_that_ask_for_the_same_share_an_explanation():
    found = queues(cluster(reading([free()], [waiting("1"), waiting("2", 2), waiting("3", user="bob")])))
    assert found.why_of == {0: 0, 1: 1, 2: 0}


def test_a_stopped_negotiator_is_the_one_reason_why_jobs_wait():
    stopped = (Service("negotiator", fault="has stopped reporting"),)
    found = queues(cluster(reading([free()], [waiting()], queues=(QUEUE,), services=stopped)))
    assert found.whys[0].lines == (
        "No job can start, as the negotiator has stopped reporting. That is for the admins to mend.",
    )
