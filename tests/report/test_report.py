"""One report serves every reader."""

import cProfile
import pstats

from mosaic.config import Config
from mosaic.findings import find
from mosaic.history import recall
from mosaic.model import Gpu
from mosaic.pipeline.metrics import write_metrics
from mosaic.pipeline.render import analyse, publish
from mosaic.report import Report
from mosaic.site.writer import write_site
from mosaic.timings import Timings
from tests.support.cli import api
from tests.support.excused import COSTS, SETTINGS, pool
from tests.support.records import NOW, cluster, node, reading, running


def calls(work, *functions):
    """How often the work calls each of these functions of mosaic's, given as "file:name"."""
    with cProfile.Profile() as profile:
        work()
    counts = {(file, name): stats[0] for (file, _, name), stats in pstats.Stats(profile).stats.items()}
    return [
        sum(count for (file, name), count in counts.items() if f"{file}:{name}".endswith(each)) for each in functions
    ]


def test_a_render_and_its_metrics_work_each_figure_out_once(tmp_path):
    def work():
        report = analyse(Config(out=tmp_path / "site", state=tmp_path / "state"), [pool()], NOW, Timings())
        publish(report, Timings())
        write_metrics(tmp_path / "metrics", report.cluster, [pool()], {}, report)

    assert calls(work, "findings/report.py:find", "usage.py:cube", "totals.py:summary") == [1, 1, 1]
    assert calls(work, "totals.py:totals") == [3]  # of the cluster, of its glideins, and of its one source


def test_more_answers_take_no_more_passes_over_the_cluster(tmp_path):
    def passes(users, rows):
        report = Report(cluster(pool(), state=tmp_path))
        answers = ((report.user, users), (report.job, rows), (report.node, rows[:2]))
        costly = ("jobs.py:job_cases", "usage.py:cube", "usage.py:users", "memory.py:recall")
        return calls(lambda: [list(map(*each)) for each in answers], *costly)

    one = passes(["sleeper"], [0])
    assert all(one)
    assert passes(COSTS, range(8)) == one


def test_a_user_has_their_findings_even_past_the_costliest_folds(tmp_path):
    jobs = [running(str(n), 2, 0.0, 3600.0 + n, f"u{n % 550}", (f"n{n}",), batch=f"b{n % 550}") for n in range(560)]
    whole = cluster(reading([node(f"n{n}", ("busy", 2, n)) for n in range(560)], jobs), state=tmp_path)
    report = Report(whole)
    assert "u10" not in {fold.user for fold in report.findings.folded}
    for user, count in (("u10", 1), ("u3", 2)):
        (fold,) = report.user(user).findings
        assert (fold.user, fold.count, fold.message) == (user, count, find(whole, user).folded[0].message)
    assert (report.user("nobody").findings, report.user("nobody").jobs) == ([], [])


def test_a_nodes_gpus_have_every_field_of_the_model(tmp_path):
    gpu = Report(cluster(pool(), state=tmp_path)).node(1).gpus[2]
    assert (gpu.__struct_fields__, gpu.job, gpu.use) == (Gpu.__struct_fields__, "3", 0)


def test_reading_a_report_writes_nothing(tmp_path):
    report = Report(cluster(pool(), state=tmp_path, **SETTINGS))
    assert report.overview().costliest_users[0].user == "hoarder"
    assert report.user("hoarder").history == {}
    assert list(tmp_path.iterdir()) == []


def test_write_site_publishes_the_findings_that_it_is_given(tmp_path):
    whole = cluster(pool(), state=tmp_path / "state", out=tmp_path / "site", **SETTINGS)
    write_site(whole, find(whole, "sleeper"), recall(whole), None, Timings())
    assert {row["user"]: row["cost"] for row in api(tmp_path / "site", "users") if row["cost"]} == {"sleeper": 40}
