"""The pages of ended jobs."""

from urllib.parse import urlencode

import pytest
from msgspec import structs
from playwright.sync_api import expect

from mosaic.config.schema import LedgerSettings
from mosaic.site import _ended, palette
from tests.pages.test_safety import MARKUP
from tests.support.browser import pixels, rows
from tests.support.ended import CLUSTER, add, attempts, eaten, present
from tests.support.ledger import DAY, NOON, attempt
from tests.support.records import running
from tests.support.sites import publish

CLIPBOARD = {"permissions": ["clipboard-read", "clipboard-write"]}


@pytest.fixture(scope="module")
def past(tmp_path_factory):
    folder = tmp_path_factory.mktemp("past")
    add(folder, attempts())
    return publish(folder, structs.replace(present(), kind="htcondor"))


@pytest.fixture(scope="module")
def failing(tmp_path_factory):
    folder = tmp_path_factory.mktemp("failing")
    add(folder, eaten())
    return publish(folder, present())


def table_in(page, title):
    return rows(page.locator("section", has=page.get_by_role("heading", name=title)).locator("table"))


def go(page, **settings):
    page.evaluate("(hash) => { location.hash = hash }", urlencode(settings))


def test_a_job_says_how_it_ended_what_it_used_and_what_to_ask_for(visit, past, over):
    page = visit(past, "admin/job.html#source=pool&id=1", over, **CLIPBOARD)
    expect(page.locator("main")).to_contain_text("It was killed for using more memory than it was allowed.")
    expect(page.locator(".figure b")).to_have_text(["75 %", "8", "1 h", "6 h", "30 min"])
    assert [list(row.values()) for row in table_in(page, "Resources")] == [
        ["cores", "8", "8", "6", "75 %"],
        ["peak memory", "16 GiB", "16 GiB", "at most 16 GiB", "at most 100 %"],
        ["time", "4 h", "", "1 h", "25 %"],
    ]
    expect(page.locator("main")).to_contain_text("Going by this job alone.")
    page.get_by_role("button", name="Copy", exact=True).click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "request_memory = 32768MB"
    page.get_by_role("button", name="Copy message").click()
    expect(page.locator(".heading button")).to_have_text("Copied")
    assert "on pool.\n\nIt was killed for using more memory" in page.evaluate("navigator.clipboard.readText()")


def test_attempts_are_listed_for_an_ended_job_and_for_one_that_runs_again(visit, past):
    page = visit(past, "admin/job.html#id=2")
    assert [(row["nodes"], row["ran"], row["outcome"][:25]) for row in table_in(page, "Attempts")] == [
        ("n2", "10 min", "It was lost with its node"),
        ("n1", "20 min", "It was killed by signal 1"),
    ]
    page = visit(past, "admin/job.html#id=5")
    expect(page.locator(".heading .tag")).to_have_text(["running"])
    assert [row["nodes"] for row in table_in(page, "Earlier attempts")] == ["n2"]


def test_a_job_is_found_by_any_of_its_ids(visit, past):
    page = visit(past, "admin/job.html")
    for name, title in {
        "20_1": "Job 20_1",
        "20_7": "Job 20_[3-9:2]",
        "20_4": "Job 20_4",
        "70.1": "Job ap1#70.1",
        "ap1#70.0": "Job ap1#70.0",
        "70": "Ended jobs of 70",
        "train-x": "Job lab/train-x",
    }.items():
        go(page, id=name)
        expect(page.locator("h2")).to_have_text(title)


def test_a_reused_id_gives_the_newest_and_links_to_the_other(visit, past):
    page = visit(past, "admin/job.html#id=3")
    expect(page.locator(".heading .tag")).to_have_text(["ended", "completed"])
    page.get_by_role("link", name="carol, timed out").click()
    expect(page.locator(".heading .tag")).to_have_text(["ended", "timed out"])


def test_an_arrays_id_lists_its_tasks(visit, past):
    page = visit(past, "admin/job.html#id=20")
    expect(page.locator("main")).to_contain_text("It was cancelled before it started.")
    assert [(row["job"], row["outcome"]) for row in table_in(page, "Its array")] == [
        ("20_1", "failed, exit 3"),
        ("20_[3-9:2]", "4 cancelled"),
        ("20_2", "completed"),
    ]


def test_an_open_page_follows_its_job_to_its_end(visit, tmp_path):
    sibling = running("8", alias="7_1", batch="7")
    site = publish(tmp_path, present([running("7", alias="7_2", batch="7"), sibling]))
    page = visit(site, "admin/job.html#source=pool&id=7")
    expect(page.locator(".heading .tag")).to_have_text(["running"])
    add(tmp_path, [attempt("7", NOON - 5, alias="7_2", batch="7", outcome="timeout")])
    publish(tmp_path, present([sibling]))
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.locator("main")).to_contain_text("It was stopped at its time limit.")


def test_a_job_that_is_not_on_the_site_says_why_and_where_to_look(visit, past, tmp_path):
    page = visit(past, "admin/job.html#id=4", timezone_id="UTC")
    expect(page.locator("main")).to_contain_text("This site holds the jobs that ended since 27 Oct 2026.")
    expect(page.locator("code")).to_have_text("mosaic show 4")
    go(page, id="-x'; rm y")
    expect(page.locator("code")).to_have_text("mosaic show -- '-x'\\''; rm y'")
    page = visit(publish(tmp_path, present(), ledger=LedgerSettings(enabled=False)), "admin/job.html#id=4")
    expect(page.locator("main")).to_contain_text("The ledger of ended jobs is turned off.")


@pytest.mark.parametrize("path", ["index.html", "jobs.html"])
def test_a_search_offers_an_ended_job(visit, past, path):
    page = visit(past, f"admin/{path}")
    page.get_by_role("searchbox").fill("20_1")
    page.get_by_role("link", name="Open the ended job 20_1 (brian, failed)").click()
    expect(page.locator("h2")).to_have_text("Job 20_1")


def test_a_user_without_a_job_now_has_a_week_with_arrays_folded(visit, past):
    page = visit(past, "admin/index.html#q=Brian")
    page.get_by_role("link", name="List the ended jobs of brian").click()
    expect(page.locator("h2")).to_have_text("Jobs of brian")
    assert [(row["job"], row["outcome"]) for row in table_in(page, "Ended in the last week")] == [
        ("20 6 jobs", "1 failed, 4 cancelled, 1 completed"),
        ("30", "completed"),
    ]
    page.get_by_role("button", name="failed (1)").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name="20", exact=True).click()
    expect(page.locator("h2")).to_have_text("Batch 20")
    expect(page.locator("tbody tr")).to_have_count(3)


def test_a_users_week_counts_the_jobs_that_have_no_page_and_none_that_is_older(visit, tmp_path, monkeypatch):
    monkeypatch.setattr(_ended, "JOBS_A_DAY", 14)
    monkeypatch.setattr(_ended, "_SHARD", 2)
    users = ["Zoë.O'Neil@lab.example", "ada", "brian", "carol", "dora"]
    some = [attempt(f"{user}{n}", NOON - DAY, user=user, batch=CLUSTER) for user in users for n in range(10)]
    add(tmp_path, [*some, attempt("old", NOON - 7 * DAY - 1, user=users[0])])
    page = visit(publish(tmp_path, present([])), "admin/jobs.html")
    for user in users:
        go(page, q=f"user:{user.partition('@')[0]}")
        expect(page.locator("h2")).to_have_text(f"Jobs of {user}")
        assert [row["outcome"] for row in table_in(page, "Ended in the last week")] == ["10 completed"]


def test_a_failing_node_is_crossed_out_on_both_walls(visit, past, failing):
    def marked(page):
        return (pixels(page) == palette.rgb(palette.FAILING)).all(axis=2).any()

    assert not marked(visit(past, "public/index.html"))
    for folder in ("public", "admin"):
        page = visit(failing, f"{folder}/index.html")
        expect(page.locator("#legend")).to_contain_text("1 failing node")
        assert marked(page)
    page.get_by_role("button", name="Table").click()
    expect(page.locator("#table tbody tr")).to_have_count(3)
    assert [row["failing nodes"] for row in rows(page.locator("#table table"))] == ["0", "0", "1"]


def test_a_failing_node_has_its_victims_and_the_command_to_copy(visit, failing):
    page = visit(failing, "admin/findings.html", **CLIPBOARD)
    expect(page.locator(".card code")).to_have_text("drain n3")
    page.locator(".card").get_by_role("link", name="908").click()
    expect(page.locator("main")).to_contain_text("It failed with exit code 1.")
    page.get_by_role("link", name="n3").click()
    expect(page.locator(".callout a")).to_have_text(["ada", "brian", "carol"])
    assert [row["outcome"] for row in table_in(page, "Lately ended here")] == ["failed, exit 1"] * 9
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "drain n3"


def test_markup_in_an_ended_job_stays_text(visit, tmp_path):
    m = MARKUP
    texts = dict.fromkeys(("user", "group", "name", "queue", "batch", "reason"), m)
    earlier = attempt(m, NOON - 900, outcome="preempted", resumes="yes", **texts)
    add(tmp_path, [earlier, attempt(m, NOON - 700, nodes=(m,), **texts), *eaten(m, (m, "__proto__", "constructor"))])
    site = publish(tmp_path, present(third=m))
    for path, settings in (
        ("job", {"id": m}),
        ("job", {"batch": m, "source": "pool"}),
        ("job", {"id": f"{m}?"}),
        ("node", {"name": m}),
        ("findings", {}),
    ):
        page = visit(site, f"admin/{path}.html#{urlencode(settings)}")
        assert m in page.locator("main").text_content(), settings
        expect(page.locator("#planted")).to_have_count(0)
    page.locator(".card").get_by_role("link", name="planted").last.click()
    expect(page.locator("h2")).to_contain_text("Jobs of </script>")
    assert len(table_in(page, "Ended in the last week")) == 5
    expect(page.locator("#planted")).to_have_count(0)
