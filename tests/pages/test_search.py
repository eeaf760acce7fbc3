"""Search by what pages and schedulers print, and pages that fit a phone whatever the names."""

import re

import pytest
from playwright.sync_api import expect

from mosaic.model import Gpu, Job, Queue
from tests.support.browser import rows
from tests.support.records import node, reading, running
from tests.support.sites import publish

LONG = "submit_host_of_the_department_of_computational_chemistry.example.org"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    jobs = [
        running("23", 4, 0.0, 7200, "ada", ("cn01",), alias="22_1", batch="22", name="fold proteins", queue=LONG),
        running("30", 2, 0.0, 7200, "brian", ("cn02",), name="sleeper"),
        Job("22", "ada", "pending", 4, alias="22_[4-6]", batch="22", count=3, queue=LONG, name=LONG),
    ]
    nodes = [
        node("cn01", ("busy", 4, 0), ("idle", 4), partitions=("batch",)),
        node("cn02", ("busy", 2, 1), ("offline", 3), note="disk swap", status="MIXED+DRAIN", partitions=("batch",)),
        node("gpu1", ("idle", 6), gpus=(Gpu("idle", "NVIDIA A100-SXM4"),), partitions=("accel",)),
    ]
    return publish(tmp_path_factory.mktemp("search"), reading(nodes, jobs, queues=(Queue(LONG),)))


def test_the_wall_finds_names_models_reasons_and_headings(visit, site):
    asked = []
    page = visit(site, "admin/index.html", "http", before=lambda page: page.on("request", lambda r: asked.append(r)))
    assert not [each for each in asked if "words" in each.url]
    expected = {"fold proteins": 4, "a100": 6, "disk swap": 5, "sleeper": 2, "drain": 5, "pool / batch": 13}
    for text, cores in expected.items():
        page.evaluate("document.getElementById('matches').textContent = ''")
        page.get_by_role("searchbox").fill(text)
        expect(page.locator("#matches"), text).to_have_text(re.compile(f"^{cores} cores on"))


def test_tables_show_the_ids_that_users_know(visit, site):
    tables = visit(site, "admin/jobs.html#q=job:22").get_by_role("table")
    assert [row["job"] for table in tables.all() for row in rows(table)] == ["22_1", "22_[4-6]"]
    for path in ("queues.html", "findings.html", "node.html#name=cn01"):
        expect(visit(site, f"admin/{path}").get_by_role("link", name="22_1", exact=True)).to_be_visible()


def test_findings_can_be_searched(visit, site):
    page = visit(site, "admin/findings.html")
    expect(page.locator(".card")).to_have_count(2)
    for text, users in (("brian", ["brian"]), ("22_1", ["ada"]), ("cn02", ["brian"]), ("ada sleeper", [])):
        page.get_by_role("searchbox").fill(text)
        expect(page.locator(".card h3 a"), text).to_have_text(users)


@pytest.mark.parametrize("path", ["admin/index.html", "public/index.html", "admin/nodes.html"])
def test_the_placeholder_fits_its_box(visit, site, path):
    page = visit(site, path)
    overflows = """(box) => {
        box.value = box.placeholder;
        return box.scrollWidth > box.clientWidth;
    }"""
    for width in (320, 390, 720, 800, 1024, 1280, 1440):
        page.set_viewport_size({"width": width, "height": 800})
        assert not page.get_by_role("searchbox").evaluate(overflows), width


@pytest.mark.parametrize("path", ["queues.html", "job.html#id=22", "history.html"])
def test_long_names_do_not_widen_a_phones_page(visit, site, path):
    page = visit(site, f"admin/{path}", viewport={"width": 390, "height": 844})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
