"""Sources joined into one cluster, and its totals."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mosaic.analysis.totals import efficiency_on, summary
from mosaic.analysis.usage import cube, top_consumers
from mosaic.collector import Hold, Source, plausible, tile
from mosaic.model import STATES, Gpu, Job, Node, Queue, Reading, Run
from mosaic.site.layout import lay_out
from mosaic.site.views import Wall
from tests.support.records import NOW, cluster, node, reading, running

seeded = settings(max_examples=100, deadline=None, derandomize=True, database=None)
amounts = st.integers(0, 16) | st.integers(0, 16_000).map(lambda millis: millis / 1000)
holds = st.lists(st.builds(Hold, amounts, amounts, st.sampled_from(STATES), st.integers(-1, 2)), max_size=6)


def cores(*readings, **settings):
    return {state: count for state, count in summary(cluster(*readings, **settings)).cores.items() if count}


def test_efficiency_is_the_mean_over_the_cores_of_measured_and_rate_jobs():
    jobs = [
        running("wide", 6, 0.5),
        running("rate", 2, 1.0, basis="rate"),
        running("estimated", 4, 0.1, basis="estimated"),
        running("unknown", 4, None),
        running("backfill", 4, 0.0, backfill=True),
    ]
    runs = [("busy", 6, 0), ("busy", 2, 1), ("busy", 4, 2), ("busy", 4, 3), ("backfill", 4, 4)]
    whole = summary(cluster(reading([node("n1", *runs)], jobs)))
    assert (whole.efficiency, whole.coverage) == (0.625, 0.5)


def test_a_figure_for_one_node_speaks_for_that_node_alone():
    nodes = [node("n1", ("busy", 4, 0)), node("n2", ("busy", 12, 0, (), False)), node("n3", ("busy", 4, 1))]
    whole = summary(cluster(reading(nodes, [running("1", 16, 1.0, cores_measured=4), running("2", 4, 0.0)])))
    assert (whole.efficiency, whole.coverage) == (0.5, 0.4)


def test_a_machine_in_two_sources_appears_once_at_the_larger_size_with_the_jobs_of_both():
    small = reading([node("CN1.example.org", ("busy", 3, 0), ("idle", 5))], [running("a", 3)], "one")
    large = reading([node("cn1", ("idle", 2), ("busy", 4, 0), ("idle", 10))], [running("b", 4)], "two")
    joined = cluster(small, large)
    assert cores(small, large) == {"total": 16, "busy": 7, "idle": 9}
    assert len(joined.nodes) == 1
    held = [(joined.jobs[job].id, size) for job, size in zip(joined.run.job, joined.run.cores, strict=True) if job >= 0]
    assert held == [("a", 2), ("b", 4), ("a", 1)]


def test_jobs_of_two_sources_that_do_not_fit_share_cores():
    both = [reading([node("n1", ("busy", 4, 0))], [running(name, 4)], name) for name in ("one", "two")]
    assert cores(*both) == {"total": 4, "busy": 4}
    assert cluster(*both).job.node.tolist() == [0, 0]


def test_a_gpu_that_two_sources_report_is_counted_once():
    one = reading([node("n1", ("idle", 4), gpus=(Gpu("idle"), Gpu("idle")))], name="one")
    two = reading([node("n1", ("busy", 1, 0), gpus=(Gpu("busy", job=0), Gpu("idle")))], [running("1")], "two")
    assert summary(cluster(one, two)).gpus == {"total": 2, "busy": 1}


def test_a_shared_machine_keeps_the_live_sources_jobs_but_a_silent_source_may_hold_the_rest():
    silent = reading([node("n1", ("idle", 8))], name="silent", collected=NOW - 10**5)
    live = reading([node("n1", ("busy", 2, 0), ("idle", 2))], [running("1", 2)], "live")
    assert cores(silent, live) == {"total": 8, "busy": 2, "unknown": 6}


def test_a_pool_that_two_sources_report_counts_once():
    def pool(name, *more):
        nodes = [node("n1", ("busy", 2, 1), ("owner", 2), ("idle", 4)), node("wn", ("idle", 3), glidein=True), *more]
        jobs = [
            running("own", nodes=("n2",), queue=name),
            running("both", 2, queue="ap"),
            Job("w", "ada", "pending", 1),
        ]
        if not more:
            jobs[0] = Job("held", "ada", "held", 1)
        return reading(nodes, jobs, name, pending=7, queues=(Queue("ap", 7),))

    one, two = pool("one"), pool("two", node("n2", ("busy", 1, 0)))
    joined = cluster(one, two)
    assert cores(one, two) == {"total": 12, "busy": 3, "owner": 2, "idle": 7}
    assert [joined.jobs[job].id for job in joined.run.job if job >= 0] == ["both", "own"]
    assert (summary(joined).jobs["running"], summary(joined).jobs["pending"]) == (2, 7)
    assert summary(joined).sources[1].warnings == ("2 of its machines are one's too, and are shown there",)


def test_a_merged_machine_keeps_its_threads_and_its_jobs_without_cores():
    one = reading([node("n1", ("idle", 8))], name="one")
    two = reading([node("n1", ("busy", 0, 0), ("idle", 8), threads=2)], [running("1", 0, None)], "two")
    assert (cluster(one, two).nodes[0].threads, cluster(one, two).job.node.tolist()) == (2, [0])


def test_a_glidein_is_not_inside_a_namesake_on_which_nothing_runs():
    remote = reading([node("node01.site.edu", ("idle", 4), glidein=True)], name="grid")
    assert cores(reading([node("node01", ("idle", 8))]), remote)["total"] == 12


def test_a_job_on_several_nodes_weighs_on_each_only_what_it_holds_there():
    nodes = [node("n1", ("busy", 2, 0), ("busy", 30, 1)), node("n2", ("busy", 998, 0))]
    joined = cluster(reading(nodes, [running("wide", 1000, 1.0), running("idle", 30, 0.0)]))
    assert [efficiency_on(joined, row) for row in (0, 1)] == [0.0625, 1]


def test_busy_cores_without_any_listed_job_do_not_mean_that_none_runs():
    assert summary(cluster(reading([node("n1", ("busy", 4))]))).jobs["running"] is None
    assert summary(cluster(reading([node("n1", ("idle", 4))]))).jobs["running"] == 0


def test_a_source_whose_clock_is_ahead_does_not_set_the_time():
    assert summary(cluster(reading(), reading(name="ahead", collected=NOW + 86400))).time == "2027-01-15T08:00:00+00:00"


def test_namesakes_in_different_domains_stay_apart():
    one, two = (reading([node("cn1", ("idle", 4))], name=name) for name in ("one", "two"))
    sources = (Source(kind="test", name="one", domain="a.org"), Source(kind="test", name="two", domain="b.org"))
    assert (cores(one, two)["total"], cores(one, two, sources=sources)["total"]) == (4, 8)


def test_a_glidein_inside_another_sources_job_is_shown_but_not_counted_again():
    host = reading([node("cn1", ("busy", 8, 0))], [running("pilot", 8, 0.5, user="pilot")], "host")
    nodes = [node("cn1.example.org", ("busy", 4, 0), ("idle", 4), glidein=True), node("far", ("idle", 2), glidein=True)]
    guest = reading(nodes, [running("payload", 4, 1.0)], "guest")
    assert cores(host, guest) == {"total": 10, "busy": 8, "idle": 2}
    assert summary(cluster(host, guest)).efficiency == 0.5
    assert Wall(cluster(host, guest)).views["glidein"].size == 10
    assert [holder.share for holder in top_consumers(cube(cluster(host, guest)))["cores"]] == [1, 0.5]


@pytest.mark.parametrize(
    ("age", "error", "stale", "state"),
    [(899, None, False, "busy"), (901, None, True, "busy"), (10, "refused", True, "busy"),
     (3601, None, True, "unknown"), (-1000, None, True, "busy"), (-(10**6), None, True, "unknown")],
)  # fmt: skip
def test_a_source_goes_stale_and_then_unknown(age, error, stale, state):
    whole = summary(cluster(reading([node("n1", ("busy", 1, 0))], [running("1")], collected=NOW - age, error=error)))
    assert (whole.sources[0].stale, whole.cores[state]) == (stale, 1)
    assert (whole.efficiency, whole.jobs["running"]) == ((None, None) if state == "unknown" else (1, 1))


def test_a_source_that_has_never_answered_is_listed_and_adds_nothing():
    never = Reading(name="new", kind="test", interval=300, error="refused")
    whole = summary(cluster(reading([node("n1", ("idle", 2))]), never))
    assert (whole.cores["total"], whole.sources[1].ok, whole.sources[1].time) == (2, False, None)


def test_only_the_named_domains_are_stripped():
    jobs = [running(str(n), user=user) for n, user in enumerate(["a@Lab.org", "a@x.lab.org", "a@other.org", "a"])]
    assert cluster(reading(jobs=jobs), strip_domains=("lab.org", "*.lab.org")).job.user.tolist() == [
        "a",
        "a",
        "a@other.org",
        "a",
    ]


def test_overlapping_holds_follow_the_order_of_states():
    runs = tile(8, [Hold(0, 4, "busy", 0), Hold(2, 4, "busy", 1), Hold(5, 9, "owner")], "offline")
    assert runs == (Run("busy", 2, 0), Run("busy", 2, 0, (1,)), Run("busy", 2, 1), Run("offline", 2))


def test_41_cpu_hours_in_26_minutes_on_2_cores_is_unknown():
    assert plausible(41 * 3600 / (26 * 60) / 2, 2, 64) is None
    assert plausible(4.0, 2, 64) == 4.0


@seeded
@given(st.lists(st.tuples(st.sampled_from("abcd"), amounts, holds, st.booleans()), max_size=8), st.booleans())
def test_states_add_up_to_the_total_in_any_order_and_every_core_gets_a_square(machines, reverse):
    def readings(order):
        by_source = [
            {name: Node(name, tile(size, held)) for name, size, held, side in machines if side == s} for s in (0, 1)
        ]
        jobs = [running(str(n)) for n in range(3)]
        return [reading(list(nodes.values())[::order], jobs, f"s{n}") for n, nodes in enumerate(by_source)]

    joined = cluster(*readings(-1 if reverse else 1))
    sizes = {}
    for each in (each for source in readings(1) for each in source.snapshot.nodes):
        sizes[each.name] = max(sizes.get(each.name, 0), each.cores)
    whole = summary(joined)
    assert whole.cores["total"] == pytest.approx(sum(sizes.values()))
    assert sum(whole.cores[state] for state in STATES) == pytest.approx(whole.cores["total"])
    assert whole == summary(cluster(*readings(1)))
    grid = lay_out(Wall(joined).cores, 400, 300)
    assert (grid.runs >= 0).sum() == sum(-(-size // 1) for size in sizes.values())
