"""An owner answers for what was asked for, and is advised by the collector that knows how it was asked."""

import pytest
from msgspec.structs import replace

from mosaic.collector import Advice, Collector, Need
from mosaic.model import Request
from tests.findings.pool import findings, kinds, only, pool, spread
from tests.support.records import GIB, running


def asking(cores, used, held=None, id="1", gib=None, **more):
    """A job that asked for so many cores and keeps `used` of them busy."""
    flags = {name: more.pop(name) for name in ("whole_nodes", "fixed") if name in more}
    request = Request(cores=cores, memory=gib and gib * GIB, **flags)
    return running(id, held or cores, used / (held or cores), **{"memory": request.memory, "request": request, **more})


@pytest.fixture
def needs(monkeypatch):
    """Gives the pool a collector with lines of its own, and lists what that is asked."""
    asked = []

    class Tally(Collector):
        @classmethod
        def advise(cls, request, need):
            asked.append(need)
            amount = Need.whole_cores(need.amount) if need.resource == "cores" else need.amount
            amount, held = (each / GIB if need.resource == "memory" else each for each in (amount, need.held))
            return None if amount == held else Advice(f"take {amount:g}", f"--{need.resource} {amount:g}")

    monkeypatch.setattr("mosaic.findings._needs._loadable", lambda _: {"test": Tally})
    return asked


def test_cores_that_nobody_asked_for_are_the_nodes_finding():
    row = only(pool(asking(1, 1, held=8, wall=7200), asking(2, 2, held=4, id="2")))
    assert (row.kind, row.node, row.job, row.user) == ("unrequested_cores", "n1", None, None)
    assert (row.wasted_cores, row.cost, row.submit) == (7 + 2, 7 * 2 + 2, None)
    assert row.evidence == "Its jobs were given 9 cores that they did not ask for and do not use."


def test_unrequested_cores_that_are_used_are_neither_waste_nor_over_the_request():
    assert kinds(pool(asking(1, 8, held=8))) == []
    assert only(pool(asking(1, 5, held=8))).wasted_cores == 3


@pytest.mark.parametrize(
    "reading",
    [
        pool(asking(1, 1, held=8, wall=300)),
        pool(asking(1, 1, held=8, gpus=1)),
        pool(asking(1, 1, held=8, gib=32, resident=26 * GIB)),
        pool(asking(1, 1, held=8, user="monitor")),
        pool(asking(1, 1, held=8, backfill=True)),
        pool(asking(1, 1, held=2), threads=2),
        pool(asking(3, 3, held=4), threads=2),
    ],
    ids=["young", "gpu", "given for its memory", "exempt", "backfill", "the other thread", "rounded to cores"],
)
def test_unrequested_cores_spare(reading):
    assert kinds(reading, exempt_users=("monitor",)) == []


def test_an_owner_answers_for_the_cores_asked_for_and_the_site_for_the_rest():
    job, node = sorted(findings(pool(asking(4, 1, held=16))).rows, key=lambda row: row.cost)
    assert (job.kind, job.wasted_cores, node.kind, node.wasted_cores) == ("one_thread", 3, "unrequested_cores", 12)
    assert job.evidence == (
        "It keeps one of its 4 cores busy. It was given 16 cores, but answers only for those that it asked for."
    )


def test_advice_does_not_repeat_a_request_that_was_given_more():
    (row,) = findings(pool(asking(1, 0.3, held=8)), off=("unrequested_cores",)).rows
    assert (row.kind, row.wasted_cores, row.advice) == ("low_cpu", 0.7, "See whether it waits for disk or the network.")


def test_whoever_chose_whole_nodes_answers_for_all_their_cores():
    row = only(pool(asking(1, 1, held=64, whole_nodes=True)))
    assert (row.kind, row.wasted_cores) == ("one_thread", 63)
    assert row.evidence.endswith("It asked for 1 core, but holds whole nodes.")


@pytest.mark.parametrize(
    "job",
    [asking(1, 1, memory=64 * GIB), asking(1, 1, gib=64, fixed=True), asking(1, 1, gib=64, whole_nodes=True)],
    ids=["asked for none", "fixed", "whole nodes"],
)
def test_memory_that_no_request_would_free_is_not_called_unused(job):
    assert kinds(pool(replace(job, resident=GIB))) == []


def test_an_owner_answers_for_the_memory_asked_for_and_not_for_its_rounding():
    assert kinds(pool(asking(1, 1, gib=2, memory=64 * GIB, resident=GIB))) == []
    assert only(pool(asking(1, 1, gib=20, memory=64 * GIB, resident=4 * GIB))).wasted_memory == 16 * GIB


def test_a_job_that_asked_for_no_memory_is_still_warned_of_its_limit():
    row = only(pool(asking(1, 1, memory=8 * GIB, memory_limit=8 * GIB, resident=8 * GIB)))
    assert (row.evidence, row.advice) == (
        "It uses 100 % of its limit of 8 GiB.",
        "It may be killed and its work lost. Ask for 10 GiB in all.",
    )


def test_a_collector_without_advice_of_its_own_gives_a_total_and_never_a_line_of_words():
    row = only(pool(asking(8, 2.4)))
    assert (row.advice.rpartition(". ")[2], row.submit) == ("If not, ask for 3 cores in all.", None)


@pytest.mark.parametrize(("used", "cores"), [(0.3, 1), (1.4, 2), (3.04, 3), (3.06, 4), (4.96, 5)])
def test_cores_are_rounded_alike_with_and_without_a_request(needs, used, cores):
    assert only(pool(asking(8, used))).submit == f"--cores {cores}"
    assert only(pool(running("1", 8, used / 8))).submit == f"cpus = {cores}"


@pytest.mark.parametrize(
    ("job", "need"),
    [
        (asking(8, 2.4, gib=16, resident=8 * GIB), {"resource": "cores", "amount": 2.4, "held": 8, "memory": 10 * GIB}),
        (
            asking(8, 2.4, gib=16, resident=15 * GIB),
            {"resource": "cores", "amount": 2.4, "held": 8, "memory": 16 * GIB},
        ),
        (asking(8, 2.4, gib=16, resident=GIB, wall=1800), {"resource": "cores", "amount": 2.4, "held": 8}),
        (asking(8, 2.4, gib=16), {"resource": "cores", "amount": 2.4, "held": 8}),
        (asking(8, 0, gib=16, resident=GIB), {"resource": "cores", "amount": 0, "held": 8}),
        (asking(2, 6), {"resource": "cores", "amount": 6, "held": 2, "more": True}),
        (asking(1, 1, gib=64, resident=4 * GIB), {"resource": "memory", "amount": 5 * GIB, "held": 64 * GIB}),
        (
            asking(1, 1, gib=8, resident=8 * GIB),
            {"resource": "memory", "amount": 10 * GIB, "held": 8 * GIB, "more": True},
        ),
        (asking(1, 1, gpus=2, gpu_use=0.0), {"resource": "gpus", "amount": 0, "held": 2}),
    ],
    ids=[
        "keeps its peak",
        "keeps no more than it has",
        "young",
        "no peak",
        "hung",
        "more",
        "less memory",
        "more memory",
        "gpus",
    ],
)
def test_the_collector_is_told_what_the_job_needs(needs, job, need):
    findings(pool(job))
    assert needs == [Need(**need)]


def test_the_collector_is_told_the_total_over_all_nodes(needs):
    findings(spread(asking(2, 2, gib=128, resident=8 * GIB, nodes=("a", "b")), 64))
    assert needs == [Need(resource="memory", amount=10 * GIB, held=128 * GIB, nodes=2)]


def test_jobs_that_ask_and_use_alike_are_advised_once(needs):
    rows = findings(pool(*(asking(8, 3 + n / 1000, id=str(n)) for n in range(8)))).rows
    assert ([row.submit for row in rows], len(needs)) == (["--cores 3"] * 8, 1)


def batch(*jobs):
    return pool(*(replace(job, id=str(n), batch="7") for n, job in enumerate(jobs)))


def test_a_batchs_line_is_enough_for_a_job_that_has_no_finding(needs):
    found = findings(batch(asking(8, 2), asking(8, 6)))
    assert [row.submit for row in found.rows] == ["--cores 2"]
    assert found.folded[0].advice.endswith("take 6, which is enough for the rest of the batch too: --cores 6")


def test_a_batch_gets_no_line_if_some_of_it_needs_all_that_it_asks_for(needs):
    (fold,) = findings(batch(asking(8, 2), asking(8, 7.8))).folded
    assert (fold.submit, "a request of their own" in fold.advice) == (None, True)


def test_a_batch_that_cannot_ask_for_less_is_not_told_to_split(needs):
    (fold,) = findings(batch(asking(1, 0.3), asking(1, 1))).folded
    assert fold.advice == "See whether it waits for disk or the network."


def test_a_batch_keeps_the_memory_of_its_hungriest_job(needs):
    findings(batch(asking(8, 2, gib=16, resident=4 * GIB), asking(8, 2, gib=16, resident=8 * GIB)))
    assert needs[-1].memory == 10 * GIB
    assert (
        findings(batch(asking(1, 1, gib=64, resident=GIB), asking(1, 1, gib=64, resident=48 * GIB))).folded[0].submit
        == "--memory 60"
    )


def test_jobs_of_a_batch_that_ask_differently_get_different_lines(needs):
    folds = findings(batch(asking(4, 2), asking(16, 6), asking(16, 5))).folded
    assert [(fold.jobs, fold.submit) for fold in folds] == [([2, 1], "--cores 6"), ([0], "--cores 2")]


def test_another_users_batch_of_the_same_name_changes_nothing(needs):
    assert findings(batch(asking(8, 2), asking(8, 8, user="bob"))).folded[0].submit == "--cores 2"


@pytest.mark.parametrize(
    ("job", "advice"),
    [
        (running("1", 8, 0.0), "If waiting is its work, ask for 1 core: cpus = 1"),
        (running("1", 8, 0.125), "or ask for 1 core: cpus = 1"),
        (running("1", 8, 0.3), "If not, ask for 3 cores in all: cpus = 3"),
        (running("1", 2, 3.0), "or ask for 6 cores in all: cpus = 6"),
        (running("1", gpus=1, gpu_use=0.0), "or ask for none: gpus = 0"),
        (running("1", memory=64 * GIB, resident=4 * GIB), "ask for 5 GiB: memory = 5120M"),
        (running("1", memory=8 * GIB, resident=8 * GIB), "Ask for 10 GiB: memory = 10240M"),
    ],
)
def test_a_plug_in_that_has_only_words_keeps_its_lines(needs, job, advice):
    found = findings(batch(job))
    assert (found.rows[0].advice.endswith(advice), found.folded[0].advice, needs) == (True, found.rows[0].advice, [])


def test_a_job_on_whole_nodes_that_uses_what_it_asked_for_is_not_said_to_wait():
    def advice(busy):
        return only(pool(running("1", 64, busy / 64, request=Request(cores=16, whole_nodes=True)))).advice

    assert advice(14.6).startswith("It keeps busy the cores that it asked for. To free the rest, ")
    assert advice(4).startswith("See whether it waits")


def test_an_idle_gpu_tells_of_idle_cores_too():
    row = only(pool(running("1", 8, 0.11, 7200, gpus=1, gpu_use=0.03)))
    assert row.evidence == "It uses 3 % of its GPU. It also keeps only 0.9 of its 8 cores busy."
