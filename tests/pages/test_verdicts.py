"""The pages rank by cost, paint only waste as waste, and say what each figure proves."""

import csv
from datetime import datetime

import pytest
from playwright.sync_api import expect

from mosaic.model import Caveat, Request
from tests.support.browser import counts, rows, squares, tooltip_at
from tests.support.excused import EXCUSED, EXCUSED_CORES, SETTINGS, WASTED_CORES, YELLOW, pool
from tests.support.records import node, reading, running
from tests.support.sites import publish


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    # A source before it, whose requests and caveats take the first numbers.
    other = reading(name="other", requests=(Request(cores=99),), caveats=((Caveat("gpu", "unknown", "wrong"),),))
    return publish(tmp_path_factory.mktemp("verdicts"), other, pool(), **SETTINGS)


def section(page, title):
    return page.locator("section").filter(has=page.get_by_role("heading", name=title))


@pytest.mark.parametrize("folder", ["public", "admin"])
def test_the_contrast_palette_paints_only_waste_as_waste(visit, site, folder):
    page = visit(site, f"{folder}/index.html")
    assert counts(page, EXCUSED) == [0]
    page.get_by_label("Palette").select_option("contrast")
    expect(page.get_by_text("low, but excused").first).to_be_visible()
    assert counts(page, YELLOW, EXCUSED) == [WASTED_CORES, EXCUSED_CORES]
    told = tooltip_at(page, squares(page, EXCUSED)[-1])
    assert ("which is excused" if folder == "public" else "excused It has a GPU") in told


def test_users_groups_and_jobs_rank_by_cost(visit, site):
    def first(path, key):
        return [(row[key], row["cost"]) for row in rows(visit(site, f"admin/{path}").get_by_role("table"))[:4]]

    assert first("users.html", "user") == [("hoarder", "150"), ("sleeper", "40"), ("sharer", "20"), ("trainer", "0")]
    assert first("users.html#by=group", "group") == [("genomes", "150"), ("no group", "40"), ("vision", "20")]
    assert first("jobs.html", "job") == [("5", "150"), ("4", "40"), ("3", "20"), ("1", "0")]


def test_a_list_of_jobs_marks_bounds_and_excuses(visit, site):
    (row,) = rows(visit(site, "admin/jobs.html#q=boxed").get_by_role("table"))
    assert (row["efficiency"], row["finding"]) == ("unknown", "excused")


def test_history_lists_everyone_with_a_total_and_dates(visit, tmp_path):
    jobs = [running(str(n), 12, 0.0 if n == 77 else 1.0, user=f"u{n}", group=f"g{n}" if n else "") for n in range(120)]
    site = publish(tmp_path, reading([node("n1", *(("busy", 12, n) for n in range(120)))], jobs))
    groups = section(page := visit(site, "admin/history.html"), "Groups")
    top, *_, total = rows(groups.get_by_role("table"))
    assert (top["group"], top["cost"], total["group"], total["held"]) == ("g77", "1", "total of 120", "120")
    expect(groups).to_contain_text("10 of 120 rows")
    with page.expect_download() as saving:
        groups.get_by_role("button", name="Save as CSV").click()
    with saving.value.path().open(encoding="utf-8-sig", newline="") as file:
        *saved, total = csv.DictReader(file)
    assert {row["group"] for row in saved} == {"", *(f"g{n}" for n in range(1, 120))}
    assert (total["group"], total["held (core-hours)"], total["cost (core-hours)"]) == ("total", "120", "1")
    assert 300 <= (datetime.fromisoformat(total["until"]) - datetime.fromisoformat(total["since"])).seconds <= 600


def test_a_job_shows_its_request_beside_what_it_holds(visit, site):
    page = visit(site, "admin/job.html#id=5")
    cores, memory = rows(section(page, "Resources").get_by_role("table"))
    assert (cores["asked for"], memory["asked for"], memory["held"]) == ("1", "31 GiB", "31 GiB")
    assert memory["used"] == "peak 1 GiB"
    expect(section(page, "How it was asked for")).to_contain_text("31 GiB of memory for each node --mem=31G")


@pytest.mark.parametrize(
    ("address", "texts"),
    [
        ("job.html#id=6", ["at most 2 GiB", "A lower bound: it leaves out the <b>container</b>", "misses some of its"]),
        (
            "job.html#id=7",
            ["3 % (the latest sample, watched for 15 s)", "not been watched for long", "proxyunknown256 MiB"],
        ),
        ("job.html#id=8", ["Not judged while it is startingIts input is being transferred."]),
        ("node.html#name=cpu1", ["48 GiB including file cache"]),
        ("users.html", ["it covers the jobs that run now"]),
        ("history.html", ["it covers the last day"]),
        ("findings.html", ["0.25GPUs held but unused"]),
    ],
)
def test_a_figure_says_what_it_proves(visit, site, address, texts):
    content = visit(site, f"admin/{address}").locator("#content")
    for text in texts:
        expect(content).to_contain_text(text)
