"""A page that is left open."""

import shutil
import time

from playwright.sync_api import expect

from mosaic.units import Duration
from tests.history.test_history import sql
from tests.pages.pool import GREEN, RED, pool
from tests.support.browser import counts, squares
from tests.support.records import reading
from tests.support.sites import publish

QUARTER = (0, 191, 255)


def test_the_page_raises_the_stale_warning_by_itself(visit, tmp_path, over):
    now = time.time()
    site = publish(tmp_path, pool(collected=now), now=now)
    page = visit(site, "public/index.html", over, before=lambda page: page.clock.set_fixed_time(now + 899))
    expect(page.locator("#age")).to_contain_text("14 min ago")
    expect(page.get_by_role("alert")).to_be_hidden()
    page.clock.set_fixed_time(now + 1000)
    expect(page.get_by_role("alert")).to_contain_text("Stale data: pool was last collected 16 min ago")


def test_staleness_goes_by_the_interval_of_the_site(visit, tmp_path):
    now = time.time()
    site = publish(tmp_path, pool(collected=now), now=now, interval=Duration(900))
    page = visit(site, "public/index.html", before=lambda page: page.clock.set_fixed_time(now + 2000))
    expect(page.locator("#age")).to_contain_text("33 min ago")
    expect(page.get_by_role("alert")).to_be_hidden()


def test_only_admins_read_why_a_source_failed(visit, tmp_path):
    site = publish(tmp_path, pool(error="cm.secret.example refused"))
    admin, public = (visit(site, f"{folder}/index.html") for folder in ("admin", "public"))
    expect(admin.get_by_role("alert")).to_contain_text("cm.secret.example refused")
    expect(public.get_by_role("alert")).to_contain_text("The last attempt failed.")
    assert len(squares(public, GREEN)) == 4


def test_a_silent_source_does_not_stay_green(visit, tmp_path):
    now = time.time()
    page = visit(publish(tmp_path, pool(collected=now - 7200), now=now), "admin/index.html")
    expect(page.get_by_role("alert")).to_contain_text("so its cores are unknown")
    expect(page.locator("#headline b")).to_have_text(["unknown", "unknown", "5", "unknown", "unknown"])
    assert counts(page, GREEN, (0x7A, 0x62, 0x48)) == [0, 30]


def test_new_data_arrives_without_losing_the_place(visit, tmp_path, over):
    page = visit(publish(tmp_path, pool()), "admin/index.html#q=ada&zoom=1.100,0,1,1", over)
    page.get_by_role("searchbox").focus()
    before, address = squares(page, GREEN), page.url
    page.evaluate("window.notReloaded = true")
    publish(tmp_path, pool(efficiency=0.25))
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.get_by_role("status").first).to_contain_text("25 % efficient")
    assert before
    assert (squares(page, QUARTER), squares(page, RED), page.url) == (before, [], address)
    assert page.evaluate("window.notReloaded")
    expect(page.get_by_role("searchbox")).to_be_focused()


def test_the_page_asks_for_new_data_by_itself(visit, tmp_path):
    page = visit(publish(tmp_path, pool()), "admin/job.html#id=1.0", before=lambda page: page.clock.install())
    expect(page.locator("h2")).to_have_text("Job 1.0")
    publish(tmp_path, reading())
    page.clock.fast_forward(31_000)
    expect(page.locator("main")).to_contain_text("No job with this id is listed now")


def test_a_cached_page_whose_data_is_gone_finds_the_newest(visit, tmp_path):
    site = publish(tmp_path, pool())
    cached, old = (site / "public/index.html").read_bytes(), next((site / "public/data").glob("2*"))
    publish(tmp_path, pool(efficiency=0.25))
    shutil.rmtree(old)
    (site / "public/index.html").write_bytes(cached)
    assert len(squares(visit(site, "public/index.html"), QUARTER)) == 4


def test_the_slider_shows_the_past_and_play_returns_to_the_present(visit, tmp_path, over):
    now = time.time()
    for ago, efficiency in ((3600, 0.25), (1800, 0.5), (0, 1.0)):
        site = publish(tmp_path, pool(efficiency, collected=now - ago), now=now - ago)
    page = visit(site, "admin/index.html", over)
    page.get_by_role("slider").fill("0")
    expect(page.locator("html")).to_have_attribute("data-past", "")
    assert counts(page, QUARTER, GREEN) == [4, 0]
    page.get_by_role("button", name="Play").click()
    expect(page.locator("#shown")).to_have_text("now")
    assert counts(page, QUARTER, GREEN) == [0, 4]


def test_the_history_page_says_why_it_has_no_history(visit, tmp_path):
    publish(tmp_path, pool())
    sql(tmp_path / "state", "PRAGMA user_version = 1000")
    page = visit(publish(tmp_path, pool()), "admin/history.html")
    expect(page.get_by_text("is from a newer mosaic").last).to_be_visible()
    expect(page.get_by_text("switched off")).to_have_count(0)


def test_a_gap_in_the_history_is_drawn_as_a_gap(visit, tmp_path):
    now = time.time()
    for ago in (30_300, 30_000, 300, 0):
        site = publish(tmp_path, pool(collected=now - ago), now=now - ago)
    line = visit(site, "admin/history.html").get_by_role("img", name="Efficiency").locator("path")
    assert line.get_attribute("d").count("M") == 2
