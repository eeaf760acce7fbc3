"""Did it help? on the admin's pages."""

import re

from playwright.sync_api import expect

from tests.support.cli import api
from tests.support.sites import all_text


def test_the_demo_shows_one_who_improved_and_one_who_did_not_to_admins_only(demo_site, visit):
    assert {row["user"]: row["result"] for row in api(demo_site, "told")} == {
        "merlin": "improved",
        "dunnock": "unchanged",
    }
    page = visit(demo_site / "admin", "users.html", viewport={"width": 390, "height": 800})
    rows = page.locator("section", has_text="Did it help?").locator("tbody tr")
    expect(rows).to_have_count(2)
    expect(rows.last).to_contain_text(re.compile(r"merlin\s*improved.*told on \d+ \w+; 12 % before, 9\d % since"))
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    rows.last.get_by_role("link").click()
    expect(page.get_by_role("heading", name="Jobs of merlin")).to_be_visible()
    expect(rows).to_have_count(1)
    assert [path for path, data in all_text(demo_site / "public") if b"dunnock" in data] == []
