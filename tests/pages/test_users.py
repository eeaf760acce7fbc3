"""A user's own page, in a browser of a phone's size."""

import pytest
from msgspec import structs
from playwright.sync_api import expect

from mosaic.config.schema import UserPageSettings
from mosaic.model import Job
from tests.findings.past import ended
from tests.pages.test_safety import AXE, MARKUP
from tests.support.ended import add
from tests.support.ledger import NOON
from tests.support.needs import lacking
from tests.support.records import node, reading, running
from tests.support.sites import publish

PHONE = {"viewport": {"width": 320, "height": 640}, "wait": False}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, m = tmp_path_factory.mktemp("users"), MARKUP + "x" * 200
    add(folder, [ended(outcome="out_of_memory", name=m, reason=m), *(ended() for _ in range(8))])
    jobs = [running(m, 8, 0.0, 7200, name=m), Job("2", "ada", "held", 1, name=m, reason=m)]
    pool = reading([node("n1", ("busy", 8, 0))], jobs, collected=NOON, held=1)
    pool = structs.replace(pool, kind="htcondor")
    return publish(folder, pool, now=NOON, title=MARKUP, user_pages=UserPageSettings(enabled=True))


def test_names_stay_text_and_the_page_fits_a_phone(visit, site, over):
    page = visit(site, "users/ada/index.html", over, **PHONE)
    for section in ("findings", "running", "waiting", "ended"):
        expect(page.locator(f"#{section}")).to_contain_text("<img id=planted src=x>")
    page.get_by_text("Show more").click()
    expect(page.locator("#ended li:visible")).to_have_count(9)
    assert (page.locator("#planted").count(), page.evaluate("document.documentElement.scrollWidth")) == (0, 320)


def test_the_button_copies_the_line(visit, site):
    page = visit(site, "users/ada/index.html", "http", permissions=["clipboard-read", "clipboard-write"], **PHONE)
    page.locator("#ended").get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "request_memory = 32768MB"


def test_the_page_warns_by_itself_when_it_grows_old(visit, site, over):
    page = visit(
        site, "users/ada/index.html", over, lambda page: page.clock.install(time=NOON), timezone_id="UTC", **PHONE
    )
    expect(page.locator("#updated")).to_have_text("As of 10 Nov 2026, 12:00")
    page.clock.fast_forward("01:00:00")
    expect(page.locator("#updated")).to_contain_text("This is how things stood on 10 Nov 2026, 12:00")


def test_the_page_passes_axe(visit, site):
    if not AXE.exists():
        lacking("axe-core is not installed; run `npm ci`")
    page = visit(site, "users/ada/index.html", **PHONE)
    page.evaluate(AXE.read_text())
    violations = page.evaluate("axe.run({preload: false}).then((result) => result.violations)")
    assert [(each["id"], each["nodes"][0]["html"]) for each in violations] == []
