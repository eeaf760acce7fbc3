"""`mosaic jobs`, `mosaic report` and the site's reports, against figures worked out by hand."""

import csv
import io
import json
import re
import subprocess
import sys
import time
from datetime import UTC, datetime

import pytest

from mosaic._ledger import SourceLedger
from mosaic._ledger.database import COLUMNS
from mosaic._ledger.periods import Period
from mosaic._ledger.usage import usage_reports
from mosaic.collector import Gap
from mosaic.model import Job, Snapshot
from tests.support.ledger import DAY, attempt, fill
from tests.support.needs import ROOT

HOUR, GIB = 3600, 1 << 30
OCTOBER, NOVEMBER, DECEMBER = (datetime(2026, month, 1, tzinfo=UTC).timestamp() for month in (10, 11, 12))
HOSTILE = "=cmd|<b>\x1b[31m'"
JOBS = [
    attempt("1", OCTOBER + 10 * HOUR, 10 * HOUR, 3, group="bio"),
    # 10 hours in October and 30 in November
    attempt("2", NOVEMBER + 30 * HOUR, 40 * HOUR, 2, group="bio", cpu_seconds=40 * HOUR, gpus=1, submitted=OCTOBER),
    attempt("3", NOVEMBER + 9 * DAY, 10 * HOUR, 4, outcome="failed", exit_code=2, memory=8 * GIB, memory_peak=2 * GIB,
            submitted=NOVEMBER + 9 * DAY - 11 * HOUR, nodes=("CN1.example.org",)),
    attempt("4", NOVEMBER + 10 * DAY, 5 * HOUR, 2, user="bob", outcome="preempted", resumes="maybe", nodes=("cn2",),
            submitted=NOVEMBER + 10 * DAY - 7 * HOUR),
    # 10 hours in November and 2 in December
    attempt("4", DECEMBER + 2 * HOUR, 12 * HOUR, 2, user="bob", submitted=NOVEMBER + 10 * DAY,
            eligible=DECEMBER - 14 * HOUR),
    attempt("5_[1-7]", NOVEMBER + 11 * DAY, 0, 0, user=HOSTILE, outcome="cancelled", count=7, attempts=0, started=None),
]  # fmt: skip

pytestmark = pytest.mark.usefixtures("zone")


@pytest.fixture
def filled(site):
    config = site.configure(site.toy("pool", "n1 4")).load()
    fill(config, JOBS)
    with SourceLedger(config.state, "pool").changing() as status:
        status.since = OCTOBER
    return site


def november(site, by="user", running=(), now=DECEMBER + 9 * DAY):
    return usage_reports(site.load(), Period(NOVEMBER, DECEMBER), now, running, [by])[0]


def test_a_month_has_every_name_and_splits_jobs_at_its_bounds(filled):
    report = json.loads(filled.run("report", "--month", "2026-11", "--json").stdout)
    assert (report["since"], report["until"]) == ("2026-11-01T00:00:00+00:00", "2026-12-01T00:00:00+00:00")
    fields = ("name", "jobs", "core_hours", "cpu_hours", "gpu_hours", "efficiency", "coverage", "memory_efficiency")
    assert [[row[field] for field in fields] for row in (*report["rows"], report["total"])] == [
        ["ada", 2, 100, 30, 30, 0.5, 0.6, 0.25],
        ["bob", 0, 30, None, 0, None, 0, None],
        [HOSTILE, 7, 0, None, 0, None, None, None],
        ["total", 9, 130, 30, 30, 0.5, 0.461538, 0.25],
    ]
    total = report["total"]
    assert {name: n for name, n in total["outcomes"].items() if n} == {"completed": 1, "failed": 1, "cancelled": 7}
    assert (total["median_wait_seconds"], total["p95_wait_seconds"]) == (2 * HOUR, 3.8 * HOUR)  # of 1, 2 and 4 hours
    assert [(row["share"], row["change"]) for row in report["rows"][:2]] == [(0.769231, 1), (0.230769, None)]


def test_jobs_without_a_group_have_a_row(filled):
    assert [(row.name, row.core_hours) for row in november(filled, "group").rows] == [("", 70), ("bio", 60)]


def test_months_add_up_to_the_whole(filled):
    periods = [Period.month(2026, month) for month in (10, 11, 12)]
    totals = [usage_reports(filled.load(), each, DECEMBER + 99 * DAY, (), ["source"])[0].total for each in periods]
    assert [(total.core_hours, total.jobs) for total in totals] == [(50, 1), (130, 9), (4, 1)]


def test_running_jobs_count_so_far_unless_the_ledger_has_their_end(filled):
    now = DECEMBER + HOUR
    figures = {"efficiency": 0.25, "basis": "measured"}
    jobs = (
        Job("9", "cy", "running", 8, started=DECEMBER - 3 * HOUR, wall=4 * HOUR, **figures),
        Job("8", "cy", "running", 1, started=DECEMBER - HOUR, wall=2 * HOUR, efficiency=0.9, basis="estimated"),
        Job("4", "bob", "running", 2, started=DECEMBER - 10 * HOUR, wall=11 * HOUR, **figures),
        Job("7", "dee", "pending", 8),
    )
    rows = november(filled, running=[("pool", now, Snapshot(time=now, nodes=(), jobs=jobs))]).rows
    found = {row.name: (row.core_hours, row.cpu_hours, row.running, row.jobs) for row in rows}
    assert (found["cy"], found["bob"], "dee" in found) == ((25, 6, 2, 0), (30, None, 0, 0), False)


def test_change_is_unknown_where_the_ledger_does_not_cover_the_period_before(filled):
    with SourceLedger(filled.state, "pool").changing() as status:
        status.since, status.gaps = NOVEMBER + DAY, [Gap(OCTOBER, OCTOBER + DAY, "old"), Gap(NOVEMBER, None, "rotated")]
    report = november(filled)
    assert (report.total.change, report.total.previous_core_hours) == (None, None)
    assert report.notes == [
        "pool: the ledger begins at 2026-11-02 00:00 UTC; `mosaic import` adds earlier jobs",
        "pool: some jobs that ended after 2026-11-01 00:00 UTC are lost: rotated",
    ]


def test_periods_follow_the_hosts_calendar(zone):
    zone("Europe/Berlin")
    october = Period.month(2026, 10)
    assert (october.since, october.until - october.since) == (OCTOBER - 2 * HOUR, 31 * DAY + HOUR)
    assert Period.month(2026, 11).before(DECEMBER) == october
    assert Period.month(2026, 11).before(october.until + DAY) == (october.since, october.since + DAY)
    assert str(Period(october.until - 6 * DAY, october.until + DAY).before(DECEMBER)) == "2026-10-19 to 2026-10-25"
    assert str(Period(october.since, Period.month(2026, 12).until).before(2e9)) == "2026-07-01 to 2026-09-30"


def listed(site, *options):
    return [job["id"] for job in json.loads(site.run("jobs", "--json", *options).stdout)]


def test_jobs_are_listed_once_with_their_sums_and_can_be_chosen(filled):
    jobs = json.loads(filled.run("jobs", "--json").stdout)
    assert [job["id"] for job in jobs] == ["1", "2", "3", "5_[1-7]", "4"]
    expected = {"attempts": 2, "core_seconds": 34 * HOUR, "cpu_seconds": None, "ended": "2026-12-01T02:00:00+00:00"}
    assert jobs[-1].items() >= expected.items()
    assert listed(filled, "--since", "2026-11-10", "--until", "2026-11-12") == ["3"]
    assert listed(filled, "--node", "cn1") + listed(filled, "--node", "cn2.example.org") == ["3", "4"]
    assert listed(filled, "--outcome", "Failed,cancelled", "--user", HOSTILE, "--group", "") == ["5_[1-7]"]
    assert listed(filled, "--user", "nobody") == []


def test_names_stay_text_in_every_format(filled):
    for verb, column in ((["jobs"], "user"), (["report", "--month", "2026-11"], "name")):
        names = [row[column] for row in csv.DictReader(io.StringIO(filled.run(*verb, "--csv").stdout))]
        assert "'=cmd|<b> [31m'" in names
        table = filled.run(*verb).stdout
        assert ("\x1b" in table, "=cmd|<b> [31m'" in table) == (False, True)
    page = filled.run("report", "--month", "2026-11", "--html").stdout
    assert ("<b>" in page, "=cmd|&lt;b&gt;" in page, "(no group)" in page) == (False, True, True)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("jobs --since 03/11/2026", "is not a date"),
        ("jobs --outcome died", "is not one of completed"),
        ("report --month 2026-13", "is not a month"),
        ("report --month 2026-11 --since 2026-11-01", "either --month"),
        ("report --since 2026-11-01 --until 2026-11-01", "must be later"),
    ],
)
def test_a_bad_option_is_named(filled, words, message):
    assert message in filled.run(*words.split(), status=2).stderr


def test_the_site_has_each_month_and_rewrites_one_only_when_it_changes(filled):
    clock = filled.clock(DECEMBER + 60 * DAY - time.time())
    folder = filled.out / "admin/reports"

    def built():
        filled.run("build", env=clock)
        return (folder / "2026-10.html").stat().st_ino, (folder / "2026-10-user.csv").read_text("utf-8-sig")

    first = built()
    assert {file.stem for file in folder.glob("*.html")} == {"index", "2026-10", "2026-11", "2026-12", "2027-01"}
    assert first[1] == filled.run("report", "--month", "2026-10", "--csv").stdout
    assert built() == first
    fill(filled.load(), [attempt("6", OCTOBER + 9 * DAY, user="late")])
    assert "late" in built()[1]
    assert not (filled.out / "public/reports").exists()


def test_a_damaged_ledger_costs_no_wall_and_is_named(filled):
    (damaged := filled.state / "ledger-1/pool/2026-11-10.parquet").write_bytes(b"PAR1")
    filled.run("build")
    assert damaged.name in (filled.out / "admin/reports/index.html").read_text()
    assert damaged.name in filled.run("report", "--month", "2026-11", status=1).stderr


def test_a_period_that_the_ledger_does_not_cover_says_so_and_shows_no_zeros(filled):
    early = filled.run("report", "--month", "2026-09").stdout
    assert "September 2026 (no data)" in early
    assert all("0" not in line for line in early.splitlines() if line.startswith("Total"))
    for dates, covered in ((("2026-09-20", "2026-10-20"), "part"), (("2026-10-01", "2026-10-20"), "whole")):
        table = filled.run("report", "--since", dates[0], "--until", dates[1], "--csv").stdout
        assert {(row["since"][:10], row["covered"]) for row in csv.DictReader(io.StringIO(table))} == {
            (dates[0], covered)
        }


def test_last_month_and_yesterday_need_no_date(filled):
    env = filled.clock(DECEMBER + 1.5 * DAY - time.time())
    assert json.loads(filled.run("report", "--month", "last", "--json", env=env).stdout)["since"][:10] == "2026-11-01"
    assert [job["id"] for job in json.loads(filled.run("jobs", "--since", "yesterday", "--json", env=env).stdout)] == [
        "4"
    ]


def test_the_manuals_query_runs_and_its_table_has_every_column(filled):
    manual = (ROOT / "docs/ledger.md").read_text()
    query = re.search(r"```python\n(.*?)```", manual, re.S)[1]
    said = subprocess.check_output([sys.executable, "-c", query], cwd=filled.folder, text=True)
    assert re.search(r"ada +│ +150\.0 │ +3 ", said)
    assert [name for name in COLUMNS if f"`{name}`" not in manual.partition("| Column |")[2]] == []
