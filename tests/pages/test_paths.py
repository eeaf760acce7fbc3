"""From a question to its answer, on the demo and on the real recordings."""

import re
from urllib.parse import parse_qs, urlencode

import pytest
from playwright.sync_api import expect

from mosaic.model import Queue
from mosaic.units import format_duration, format_number, format_percent
from tests.support.browser import ready, rows
from tests.support.cli import api
from tests.support.records import reading
from tests.support.sites import publish


@pytest.fixture(params=["demo_site", "recorded_site"])
def site(request):
    return request.getfixturevalue(request.param)


def follow(page, link, to):
    link.click()
    page.wait_for_url(re.compile(to))
    return ready(page)


def test_find_a_users_worst_job_from_the_wall(visit, site):
    judged = [job for job in api(site, "jobs") if job["state"] == "running" and job["basis"] == "measured"]
    several = {user["user"] for user in api(site, "users") if user["jobs"] > 1}
    costs = {finding["job"]: finding["cost"] for finding in api(site, "findings")}
    worst = max((job for job in judged if job["user"] in several), key=lambda job: costs.get(job["id"], 0))
    page = visit(site, "admin/index.html")
    page.get_by_role("searchbox").fill(worst["user"])
    follow(page, page.get_by_role("link", name="List all"), "jobs.html")
    follow(page, page.locator("tbody a").first, "job.html")
    assert parse_qs(page.url.partition("#")[2])["id"] == [worst["id"]]
    expect(page.locator(".figures")).to_contain_text(f"{format_percent(worst['efficiency'])}efficiency, measured")


def test_learn_why_the_64_core_job_cannot_start(visit, recorded_site):
    page = visit(recorded_site, "admin/index.html")
    follow(page, page.get_by_role("link", name="Queues"), "queues.html")
    page.get_by_role("button", name="ap1.example.org").click()
    row = page.get_by_role("row").filter(has_text="unmatchable")
    expect(row).to_contain_text(re.compile(r"No machine .*64 cores.*16"))
    follow(page, row.get_by_role("link").first, "job.html")
    expect(page.locator(".callout").first).to_contain_text(re.compile(r"Why it waits.*No machine .*64 cores"))


@pytest.mark.parametrize(("typed", "title"), [("ap1#14.0", "Job ap1#14.0"), ("22_5", "Job 22_[4-6%3]")])
def test_find_a_job_by_the_id_that_its_owner_knows(visit, recorded_site, typed, title):
    page = visit(recorded_site, "admin/index.html")
    page.get_by_role("searchbox").fill(typed)
    follow(page, page.get_by_role("link", name="Open the job"), "job.html")
    expect(page.locator("h2")).to_have_text(title)


def test_find_who_holds_the_gpus(visit, site):
    top = max(api(site, "users"), key=lambda user: user["gpus"])
    page = visit(site, "admin/index.html")
    follow(page, page.locator("#headline a").first, "users.html")
    leaders = page.locator("section").filter(has_text="Most GPUs")
    expect(leaders).to_contain_text(f"{top['user']}{top['gpus']}")
    assert top["gpus"] >= 3


def test_find_why_a_node_is_out(visit, site):
    out = next(node for node in api(site, "nodes") if node["cores"]["offline"] and node["note"])
    page = visit(site, "admin/index.html")
    page.get_by_role("button", name="offline").click()
    page.get_by_role("button", name="Table").click()
    follow(page, page.get_by_role("table").get_by_role("link", name=out["name"], exact=True), "node.html")
    expect(page.locator(".callout").first).to_contain_text(out["note"])


def test_the_users_page_agrees_with_the_api(visit, site):
    def said(format, value):
        return "unknown" if value is None else format(value)

    shown = {row["user"]: row for row in rows(visit(site, "admin/users.html").get_by_role("table").last)}
    assert len(shown) == len(api(site, "users"))
    for user in api(site, "users"):
        row = shown[user["user"]]
        assert (row["jobs"], row["cores"]) == (format_number(user["jobs"]), format_number(user["cores"]))
        assert row["efficiency"] == format_percent(user["efficiency"])
        assert row["CPU time"] == said(format_duration, user["cpu_seconds"])


def test_a_row_of_any_mix_opens_exactly_its_jobs(visit, demo_site):
    page = visit(demo_site, "admin/users.html")
    for key in ("group", "type", "site"):
        page.get_by_role("button", name=key, exact=True).first.click()
        expect(page.get_by_role("columnheader", name=key)).to_be_visible()
    # A user may rank by findings on ended jobs alone.
    table = page.get_by_role("table").last
    number, first = next((n, row) for n, row in enumerate(rows(table)) if row["jobs"] != "0")
    follow(page, table.locator("tbody tr").nth(number).locator("a").first, "jobs.html")
    expect(page.locator(".figures")).to_contain_text(re.compile(f"efficiency{first['jobs']}jobs?{first['cores']}cores"))


def test_the_headline_agrees_with_the_api(visit, site):
    summary = api(site)
    headline = visit(site, "public/index.html").locator("#headline b")
    expect(headline.first).to_contain_text(format_percent(summary["efficiency"]))
    expect(headline.nth(3)).to_have_text(format_number(summary["jobs"]["running"]))


def test_a_job_on_several_nodes_is_told_node_by_node(visit, recorded_site):
    page = visit(recorded_site, "admin/job.html#" + urlencode({"source": "slurm", "id": "5"}))
    parts = rows(page.locator("section").filter(has_text="On each node").get_by_role("table"))
    assert [(part["node"], part["cores"]) for part in parts] == [("cn02", "8"), ("cn03", "3")]


def test_a_finding_has_a_message_to_copy(visit, demo_site):
    page = visit(demo_site, "admin/index.html", "http", permissions=["clipboard-read", "clipboard-write"])
    follow(page, page.get_by_role("link", name="cores wasted"), "findings.html")
    page.get_by_role("button", name="One thread on many cores").click()
    card = page.locator(".card").first
    expect(card).to_contain_text("One thread on many cores")
    card.get_by_role("button").click()
    expect(card.get_by_role("button")).to_have_text("Copied")
    assert re.search(r"request_cpus = 1|--cpus-per-task=1", page.evaluate("navigator.clipboard.readText()"))


def test_the_queues_can_be_cut_to_the_active_ones(visit, tmp_path):
    page = visit(publish(tmp_path, reading(queues=(Queue("busy", 7), Queue("quiet", open=False)))), "admin/queues.html")
    shown = rows(page.get_by_role("table"))
    assert [(row["name"], row["state"], row["waiting"]) for row in shown] == [
        ("busy", "open", "7"),
        ("quiet", "closed", "0"),
    ]
    page.get_by_role("button", name="active only").click()
    expect(page.get_by_role("button", name="quiet")).to_be_hidden()
