"""How `mosaic show` words outages, holds, lost work, limits and times."""

import pytest

from mosaic.model import Ask
from mosaic.report import Report
from mosaic.show._job import asked
from mosaic.show.lookup import look_up
from mosaic.show.tables import print_answer
from tests.support.outages import awkward_jobs, troubled
from tests.support.records import GIB, NOW, cluster, node, reading, running


@pytest.fixture
def shown(tmp_path, capsys, zone):
    def shown(source, name=None):
        report = Report(cluster(source, state=tmp_path))
        subject = name and look_up(report.cluster, name)
        print_answer(getattr(report, subject.kind)(subject.row) if subject else report.overview(), "Pool")
        return " ".join(capsys.readouterr().out.split())

    return shown


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("evicted", "Work lost 5 h, in earlier attempts"),
        ("evicted", "Time limit 1 min 30 s"),
        ("evicted", "QDate 2027-01-15 07:00 UTC Size 1799996400"),
        ("owner", "Why it waits It is held by its owner. There is room for it once it is released."),
        ("tool", "Why it waits It is held with condor_hold."),
        (
            "missing",
            "an input file is missing. Mend that first: if it is only released, it will be held again. Resources",
        ),
        (None, "at least 7 pending, at least 3 held"),
    ],
)
def test_of_jobs(shown, name, words):
    assert words in shown(awkward_jobs(), name)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("full1", "Reason kernel update By ops Since 2027-01-15 07:00 UTC Empty by 2027-01-15 14:20 UTC at the latest"),
        ("gpu1", "90 % (its job's mean)"),
        ("gpu1", "suspended"),
        (None, "0 pending, 0 held"),
    ],
)
def test_of_nodes(shown, name, words):
    assert words in shown(troubled(NOW), name)


def test_the_example_of_a_batch_is_called_one(shown):
    jobs = [running(str(n), 2, 0.0, 7200, batch="b") for n in (1, 2)]
    assert "For example, job 1: it" in shown(reading([node("n1", ("busy", 2, 0), ("busy", 2, 1))], jobs))


def test_the_summary_begins_with_what_is_wrong(shown):
    assert shown(troubled(NOW)).startswith("Pool 2027-01-15 08:00 UTC Problems warning 1 node down: dead1 (Not resp")
    assert "mounted) Since 2027-01-15 06:00 UTC (2 h ago), in pool. Mend the fault" in shown(troubled(NOW))
    assert "Problems CRITICAL nothing can start in pool" in shown(reading([node("n1", ("down", 1))]))
    assert "UTC Nothing is known to be wrong. Efficiency" in shown(reading([node("n1", ("idle", 1))]))


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (Ask("cores", 8, "task", limit=64), "8 cores for each task; up to 64 can be asked for"),
        (Ask("memory", GIB, "container", name="app", limit=2 * GIB), "1 GiB of memory, may use up to 2 GiB"),
        (Ask("time", None, limit=86400), "a time limit of at most 1 d"),
    ],
)
def test_a_limit_says_what_it_limits(ask, words):
    assert asked(ask) == words
