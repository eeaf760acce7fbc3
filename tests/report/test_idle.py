"""Full or fragmented: the idle cores in three parts, in the report, the history and the metrics."""

import pytest
from msgspec import structs

from mosaic.config.findings import FindingSettings
from mosaic.history import remember
from mosaic.pipeline.metrics import write_metrics
from mosaic.report import Report
from tests.support.records import GIB, NOW, cluster, node, reading, running


def pool():
    """The median job has 2 GiB a core. n1 has memory for 1 of its 13 idle cores, and n2 for all of its 8."""
    jobs = [
        running("hog", 1, memory=40 * GIB, resident_peak=GIB),
        running("big", 1, user="bob", memory=20 * GIB, resident_peak=19 * GIB),
        running("fair", 1, memory=2 * GIB),
        *(running(f"usual{n}", 4, nodes=("n2",), memory=8 * GIB) for n in range(2)),
    ]
    nodes = [
        node("n1", *(("busy", 1, n) for n in range(3)), ("idle", 13), memory=64 * GIB, memory_free=2 * GIB),
        node("n2", ("busy", 4, 3), ("busy", 4, 4), ("idle", 8), memory=64 * GIB, memory_free=48 * GIB),
    ]
    return reading(nodes, jobs)


def test_idle_cores_are_split_by_the_memory_that_jobs_here_ask_for():
    report = Report(cluster(pool()))
    idle = report.idle
    assert (idle.usable, idle.stranded, idle.kept, report.summary.cores["idle"]) == (9, 12, 0, 21)
    assert idle.sources[0].memory_per_core == 2 * GIB
    assert idle.text == (
        "Fragmented: of 21 idle cores (66 % of those in service), 9 are usable and 12 are stranded for lack of memory."
    )
    assert [each.wasted_cores for each in report.findings.rows if each.kind == "stranded_cores"] == [12]


def test_stranded_cores_are_shared_by_the_memory_beyond_a_job_s_share():
    """A core's share is 4 GiB, so the two hold 36 and 16 GiB too much."""
    jobs = Report(cluster(pool())).idle.jobs
    assert [(job.id, job.stranded, job.needed) for job in jobs] == [("hog", 8.3, False), ("big", 3.7, True)]
    spared = Report(cluster(pool(), findings=FindingSettings(exempt_users=("ada",)))).idle
    assert (spared.stranded, [job.id for job in spared.jobs]) == (12, ["big"])


@pytest.mark.parametrize(
    ("runs", "memory", "text"),
    [
        ([("busy", 16, 0)], {}, "Full: no core is idle."),
        ([("down", 16)], {}, "No core is in service."),
        ([("busy", 99, 0), ("idle", 1)], {}, "Nearly full: of 1 idle core (1 % of those in service), 1 is usable."),
        ([("busy", 1, 0), ("idle", 3)], {"memory": 1 << 20, "memory_free": 0}, "There is room: of 3 idle cores"),
        ([("idle", 16)], {"memory": 8 * GIB, "memory_free": 8 * GIB}, "There is room: of 16 idle cores"),
        ([("busy", 1, 0), ("idle", 0.5)], {"memory": 8 * GIB, "memory_free": 0}, "Fragmented: of 0.5 idle cores"),
    ],
)
def test_the_sentence(runs, memory, text):
    one = reading([node("n1", *runs, **memory)], [running("1", memory=8 * GIB)])
    assert Report(cluster(one)).idle.text.startswith(text)


def test_nothing_is_known_of_a_silent_source():
    idle = Report(cluster(pool(), now=NOW + 86400)).idle
    assert (idle.usable, idle.sources, idle.text) == (None, [], "What is idle is not known.")


def test_the_parts_are_in_the_history_and_the_metrics(tmp_path):
    remember(cluster(structs.replace(pool(), collected=NOW - 300), now=NOW - 300, state=tmp_path))
    now = cluster(pool(), state=tmp_path)
    day = remember(now).history.periods["day"].total
    assert {kind: points[-3:] for kind, points in day.idle.items()} == {
        "usable": [None, 9, 9],
        "stranded": [None, 12, 12],
        "kept": [None, 0, 0],
    }
    write_metrics(tmp_path / "metrics", now, [pool()], {})
    lines = (tmp_path / "metrics").read_text().splitlines()
    assert 'mosaic_idle_cores{kind="stranded",source="pool"} 12.0' in lines
    assert 'mosaic_cores{source="pool",state="idle"} 21.0' in lines
