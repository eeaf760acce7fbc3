"""How findings are ranked, worded and folded."""

import msgspec

from mosaic.findings import find
from tests.findings.pool import DAY, findings, pool
from tests.support.records import GIB, cluster, node, reading, running


def test_findings_are_ranked_by_core_hours_and_not_by_percent():
    found = findings(pool(running("idle", 1, 0.0), running("wide", 32, 0.6), running("old", 1, 0.5, DAY * 2)))
    assert [row.job for row in found.rows] == ["old", "wide", "idle"]
    assert found.of_job == {2: 0, 1: 1, 0: 2}
    assert (found.totals.jobs, found.totals.wasted_cores, found.totals.cost) == (3, 14.3, 37.8)


def test_each_source_advises_in_its_own_words_or_in_plain_ones():
    plain = reading([node("n2", ("busy", 8, 0))], [running("1", 8, 0.12, nodes=("n2",))], name="plain")
    rows = findings(pool(running("1", 8, 0.12)), plain).rows
    assert [(row.source, row.submit) for row in rows] == [("pool", "cpus = 1"), ("plain", None)]
    assert rows[1].advice.endswith("ask for 1 core.")


def test_findings_are_folded_by_user_batch_and_kind():
    jobs = [("ada", "x", 0.0), ("ada", "x", 0.0), ("ada", "x", 0.3), ("ada", "y", 0.0), ("bob", "x", 0.0)]
    found = findings(pool(*(running(str(n), 8, e, user=user, batch=batch) for n, (user, batch, e) in enumerate(jobs))))
    assert sorted(fold.jobs for fold in found.folded) == [[0, 1], [2], [3], [4]]
    assert (found.folded[0].title, found.folded[0].count, found.folded[0].cost) == ("No CPU use", 2, 16)


def test_a_batchs_message_asks_for_enough_for_its_neediest_job():
    jobs = (running(f"7.{n}", batch="7", memory=64 * GIB, resident=peak * GIB) for n, peak in enumerate((1, 16)))
    assert findings(pool(*jobs)).folded[0].message == (
        "Unused memory: 2 jobs of ada on pool (7.0, 7.1).\n\n"
        "For example, job 7.1: its peak, as far as it was seen, is 25 % of the 64 GiB that it asked for.\n\n"
        "So that more jobs fit, ask for 20 GiB: memory = 20480M\n"
    )


def test_only_the_costliest_folds_are_kept_but_every_row():
    found = findings(reading([], [running(str(n), 1, 0.0, 3600 + 60 * n, user=f"u{n}") for n in range(520)]))
    assert (len(found.rows), len(found.folded), found.more_folds, found.folded[0].user) == (520, 500, 20, "u519")


def test_one_users_findings_can_be_asked_for():
    source = pool(running("1", 8, 0.0), running("2", 8, 0.0, user="bob"), memory_free=0)
    assert [row.job for row in find(cluster(source), "bob").rows] == ["2"]


def test_rows_have_the_fields_of_the_api():
    (row,) = msgspec.to_builtins(findings(pool(running("1", 8, 0.0))).rows)
    assert row.keys() >= {"kind", "source", "user", "job", "node", "wasted_cores", "advice"}
