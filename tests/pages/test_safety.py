"""Users' text stays text, and everyone can use the pages."""

import csv
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from mosaic.config import Badge
from mosaic.model import Gpu, Job, Outage, Queue, Reservation, Table
from tests.pages.pool import NAVY
from tests.support.browser import squares, tooltip_at
from tests.support.cli import api
from tests.support.needs import ROOT, lacking
from tests.support.records import node, reading, running
from tests.support.sites import publish

MARKUP = "</script><img id=planted src=x>\"'\u2028${1}\\&amp;"
AXE = ROOT / "node_modules/axe-core/axe.min.js"


@pytest.fixture(scope="module")
def marked_up(tmp_path_factory):
    m = MARKUP
    jobs = [
        running(m, 1, 0.0, 7200, m, (m,), group=m, name=m, queue=m, batch=m, type=m, attributes=(m,),
                tables=(Table(m, (m,), ((m,),)),)),
        Job("waits", m, "pending", 1, name=m, queue=m, reason=m),
        running("other", 1, 1.0, user="__proto__", nodes=(m,), group="constructor"),
    ]  # fmt: skip
    nodes = [
        node(
            m,
            ("busy", 1, 0),
            ("busy", 1, 2),
            partitions=(m,),
            note=m,
            status=m,
            outage=Outage("fault", m, m),
            gpus=(Gpu("idle", m),),
        )
    ]
    more = {"queues": (Queue(m, 1, note=m),), "reservations": (Reservation(m, 2e9, None, (m,), maintenance=True),)}
    source = reading(nodes, jobs, m, error=m, warnings=(m,), attributes=(m,), **more)
    return publish(tmp_path_factory.mktemp("markup"), source, title=m, badges=(Badge(user="__*", letter="<", label=m),))


def test_markup_in_a_name_stays_text(visit, marked_up, over):
    paths = ["index.html#table=1", "users.html", "queues.html", "findings.html", "jobs.html", "nodes.html"]
    paths += [f"free.html#{urlencode({'model': MARKUP})}"]
    paths += [f"job.html#{urlencode({'id': MARKUP})}", "job.html#id=waits", f"node.html#{urlencode({'name': MARKUP})}"]
    for path in paths:
        page = visit(marked_up, f"admin/{path}", over)
        assert MARKUP in page.locator("main").text_content(), path
        assert MARKUP in page.get_by_role("alert").text_content()
        expect(page.locator("#planted")).to_have_count(0)


def test_markup_in_a_tooltip_stays_text(visit, marked_up, over):
    page = visit(marked_up, "admin/index.html", over)
    assert tooltip_at(page, squares(page, NAVY)[0]).count("<img id=planted") == 6
    expect(page.locator("#planted")).to_have_count(0)


def test_the_policy_stops_a_script_that_gets_into_a_page(browser, marked_up):
    page = browser.new_page()
    page.goto((marked_up / "admin/index.html").as_uri())
    page.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'}))")
    assert page.evaluate("window.ran") is None
    page.close()


def test_no_cell_of_the_csv_can_run_as_a_formula(visit, tmp_path):
    users = ["=1+1", "+cmd", "-2", "@SUM(A1)", "\t=1", " =1", "a;=1", 'say "hi", twice']
    jobs = [running(str(n), user=user) for n, user in enumerate(users)]
    page = visit(
        publish(tmp_path, reading([node("n1", *(("busy", 1, n) for n in range(8)))], jobs)), "admin/users.html"
    )
    with page.expect_download() as saving:
        page.get_by_role("button", name="Save as CSV").click()
    with saving.value.path().open(encoding="utf-8-sig", newline="") as file:
        saved = list(csv.DictReader(file))
    assert {row["user"] for row in saved} == {
        "'=1+1", "'+cmd", "'-2", "'@SUM(A1)", "'\t'=1", "' =1", "a;'=1", 'say "hi", twice',
    }  # fmt: skip
    assert {(row["cores"], row["wall time (s)"], row["memory (bytes)"]) for row in saved} == {("1", "3600", "")}


def every_page(site):
    found = next(row for row in api(site, "findings") if row["job"])
    wall = ["index.html", "index.html#table=1&q=hpc", "glidein.html", "gpu.html"]
    lists = [
        "nodes.html",
        "users.html",
        "queues.html",
        "free.html#cores=8&hours=30",
        "findings.html#kind=one_thread",
        "history.html",
        "jobs.html#q=finding:no_cpu",
    ]
    one = [f"job.html#{urlencode({'id': found['job']})}", f"node.html#{urlencode({'name': found['node']})}"]
    habit = next(row for row in api(site, "findings") if row["kind"] == "repeated_memory_kills")
    failing = next(row for row in api(site, "findings") if row["kind"] == "failing_node")
    one += [f"job.html#{urlencode({'id': habit['examples'][0]})}", f"node.html#name={failing['node']}"]
    one += [f"jobs.html#q=user:{habit['user']}", "job.html#id=unheard-of"]
    waiting = next(row for row in api(site, "jobs") if row["state"] == "pending" and row["source"] == "hpc")
    one += [f"job.html#source=hpc&id={waiting['id']}"]
    return ["public/index.html", "public/free.html", *(f"admin/{path}" for path in wall + lists + one)]


def test_every_page_passes_axe(visit, demo_site):
    if not AXE.exists():
        lacking("axe-core is not installed; run `npm ci`")
    for path in every_page(demo_site):
        page = visit(demo_site, path)
        page.evaluate(AXE.read_text())
        violations = page.evaluate("axe.run({preload: false}).then((result) => result.violations)")
        assert [(each["id"], each["nodes"][0]["html"]) for each in violations] == [], path
        page.close()


def test_no_page_is_wider_than_a_phone(visit, demo_site):
    for path in every_page(demo_site):
        page = visit(demo_site, path, viewport={"width": 390, "height": 844})
        assert page.evaluate("document.documentElement.scrollWidth") == 390, path
        page.close()
