"""A node is failing if several users' jobs fail there at once and succeed elsewhere, and for no lesser reason."""

import shlex

import pytest

from mosaic.findings import find
from mosaic.model import Outage, Words
from mosaic.report import Report
from mosaic.report._ended import ended_job
from mosaic.units import format_time
from tests.findings.past import HOUR, ended, past
from tests.support.ledger import DAY, NOON
from tests.support.records import node, running

USERS = ("ada", "bob", "cy")


def eaten(counts=(3, 3, 2), node="n1", ago=600, **fields):
    """Quick failures of each user, by turns and a second apart."""
    users = [user for n in range(max(counts)) for user, count in zip(USERS, counts, strict=False) if n < count]
    usual = {"wall": 2, "outcome": "failed", "nodes": (node,)}
    return [ended(ago - n, user=user, **usual | fields) for n, user in enumerate(users)]


def successes(ago=HOUR, users=USERS, node="n8", **fields):
    return [ended(ago, user=user, nodes=(node,), **fields) for user in users]


@pytest.fixture
def named(tmp_path):
    def failing(attempts, **more):
        return [row.node for row in find(past(tmp_path, attempts, **more)).rows if row.kind == "failing_node"]

    return failing


def test_eight_jobs_of_three_users_are_enough(tmp_path):
    failures = eaten(node="n 1;x")
    nodes = [node("n 1;x", ("claimed", 4), ("idle", 60)), node("n8", ("idle", 64))]
    found = find(past(tmp_path, failures + successes(), nodes=nodes, words=Words(drain="drain {} now")))
    row = found.rows[found.of_node[[each.name for each in sorted(nodes, key=lambda each: each.name)].index("n 1;x")]]
    assert (row.kind, row.node, row.job, row.user, row.victims) == ("failing_node", "n 1;x", None, None, USERS)
    assert shlex.split(row.submit) == ["drain", "n 1;x", "now"]
    assert row.advice.endswith(row.submit)
    assert row.evidence == (
        "8 jobs of 3 users failed here within 2 s of starting, and none has succeeded since the first of them, "
        "10 min ago. These users' jobs succeed on other nodes. The victims are ada (3), bob (3) and cy (2)."
    )
    assert row.cost == pytest.approx(60 * 602 / 3600, abs=1e-3)
    assert len(row.examples) == 5
    assert set(row.examples) <= {job.id for job in failures}
    assert (found.totals.nodes, found.totals.kinds) == (1, {"idle_claim": 1, "failing_node": 1})


SPARED = {
    "seven jobs": eaten((3, 2, 2)) + successes(),
    "two users": eaten((9, 9)) + successes(),
    "one broken array": eaten((90,), name="typo") + successes(),
    "a broken array and two strays": eaten((90, 1, 1), name="typo") + successes(),
    "an array that worked before, and two strays": eaten((90, 1, 1)) + successes(),
    "a nameless array and two strays": eaten((90, 1, 1), name="", batch="1") + successes(60, wall=500, name=""),
    "late failures": eaten(wall=1800) + successes(3 * HOUR),
    "cancelled": eaten(outcome="cancelled") + successes(),
    "lost power": eaten(outcome="node_failure") + successes(),
    "jobs on several nodes": eaten(nodes=("n1", "n2")) + successes(),
    "no success elsewhere": eaten(),
    "only two succeed": eaten() + successes(users=USERS[:2]),
    "success only long ago": eaten() + successes(3 * DAY),
    "success in between": eaten() + successes() + successes(590, ["dan"], "n1", wall=8),
    "success since": eaten() + successes() + successes(60, ["dan"], "n1", wall=100),
    "success since, among other nodes": [*eaten(), *successes(), ended(60, 100, nodes=("n2", "n1"))],
    "broken everywhere": eaten(name="typo-1") + eaten((1, 1, 1), "n2", 3 * HOUR, name="typo-2") + successes(),
    "the whole cluster": [job for n in range(1, 8) for job in eaten(node=f"n{n}")] + successes(),
    "the whole cluster, mostly on one node": (
        eaten((9, 9, 9)) + eaten((1, 1), "n2") + eaten((0, 1, 1), "n3") + successes()
    ),
    "the whole cluster, which has recovered elsewhere": [
        job for n in range(1, 8) for job in eaten(node=f"n{n}") + successes(60, node=f"n{max(n, 2)}", wall=100)
    ],
    "the whole cluster, where older jobs still complete": [
        job for n in range(1, 8) for job in eaten(node=f"n{n}") + successes(60, node=f"n{n}")
    ],
    "a node that went long ago": eaten(node="gone", ago=2 * DAY) + successes(2 * DAY),
}


@pytest.mark.parametrize("case", SPARED)
def test_spared(named, case):
    assert named(SPARED[case]) == []


NAMED = {
    "it worked before": eaten() + successes() + successes(node="n1"),
    "a job from before the fault completes": eaten() + successes() + successes(60, node="n1"),
    "an array that works elsewhere, and two more": eaten((90, 1, 1)) + successes(60, wall=500),
    "nothing has been sent there for days": eaten(ago=3 * DAY) + successes(),
    "it has failed again": eaten(ago=9000) + successes(8000, node="n1", wall=90) + eaten() + successes(),
    "a broken array elsewhere": eaten() + eaten((30,), "n2", name="typo") + successes(),
}


@pytest.mark.parametrize("case", NAMED)
def test_named(named, case):
    assert named(NAMED[case]) == ["n1"]


def test_several_nodes_are_named_while_more_work(named):
    failures = [job for name in ("n1", "n2", "n3") for job in eaten(node=name)]
    meanwhile = [job for n in range(4, 9) for job in successes(100, node=f"n{n}", wall=498)]
    assert sorted(named(failures + meanwhile)) == ["n1", "n2", "n3"]


def test_jobs_that_run_elsewhere_are_success_enough(named):
    assert named(eaten(), jobs=[running(user, user=user, wall=500, nodes=("n2",)) for user in USERS]) == ["n1"]


@pytest.mark.parametrize(("age", "nodes"), [(30, ["n1"]), (900, []), (2 * HOUR, ["n1"])])
def test_a_job_that_started_there_since_and_lives_on_clears_it(named, age, nodes):
    assert named(eaten(ago=HOUR) + successes(), jobs=[running("r", wall=age, started=NOON - age)]) == nodes


def test_a_drained_node_needs_no_command_and_costs_no_more(tmp_path):
    nodes = [node("n1", ("offline", 3600))]
    [row] = find(past(tmp_path, eaten() + successes(), nodes=nodes, words=Words(drain="drain {}"))).rows
    assert (row.submit, row.cost) == (None, 7)
    assert row.advice.startswith("It takes no jobs now.")


@pytest.mark.parametrize("settings", [{"off": ("failing_node",)}, {"failing_node_jobs": 9}, {"failing_node_users": 4}])
def test_the_sites_settings_hold(named, settings):
    assert named(eaten() + successes(), **settings) == []


@pytest.mark.parametrize("mended", [[], successes(60, ["dan"], "n1", wall=90)], ids=["failing", "mended"])
def test_its_failures_are_not_the_users(tmp_path, mended):
    failures = eaten((300, 3, 3), ago=HOUR, cores=64, wall=50) + eaten((1,), "n2", 2 * DAY)
    rows = find(past(tmp_path, failures + successes(2 * DAY + HOUR) + mended)).rows
    assert [row.kind for row in rows if row.user] == []


def test_an_operators_note_keeps_the_drain_command_and_the_problem_dates_from_the_first_failure(tmp_path):
    nodes = [node("n1", ("offline", 64), noted=Outage("planned", "looking", "ops", NOON)), node("n8", ("idle", 64))]
    report = Report(past(tmp_path, eaten() + successes(), nodes=nodes, words=Words(drain="drain {}")))
    (problem,) = report.problems
    assert (problem.kind, problem.acknowledged, problem.remedy[-10:]) == ("nodes_failing", True, ": drain n1")
    assert problem.since == format_time(NOON - 602)


def blamed_on_node(cluster, jobs):
    facts = [ended_job(cluster, ("pool", job.id, job.ended)) for job in jobs]
    return ["Its node was probably at fault" in each.ending for each in facts]


@pytest.mark.parametrize("mended", [[], successes(60, ["dan"], "n1", wall=90)], ids=["failing", "mended"])
def test_a_victim_is_told_that_the_node_was_at_fault(tmp_path, mended):
    victims, elsewhere = eaten(), eaten((1,), "n2", name="typo")
    fails_anywhere, before = eaten((1,), name="typo"), eaten((1,), ago=3 * HOUR)
    others = elsewhere + fails_anywhere + before
    cluster = past(tmp_path, victims + others + successes() + successes(node="n1") + mended)
    assert blamed_on_node(cluster, [victims[0], victims[-1], *others]) == [True, True, False, False, False]
    job = ended_job(cluster, ("pool", victims[0].id, victims[0].ended))
    assert "failed at once on n1" in job.ending
    assert job.next_time.summary.startswith("Submit it again unchanged.")


@pytest.mark.parametrize("case", ["a broken array and two strays", "the whole cluster", "no success elsewhere"])
def test_a_node_that_is_spared_has_no_victims(tmp_path, case):
    assert blamed_on_node(past(tmp_path, SPARED[case]), SPARED[case][:1]) == [False]
