"""The wall keeps its place: through new data, Back, the replay, and a server that does not answer."""

import re
import time

import pytest
from playwright.sync_api import expect

from tests.pages.pool import GREEN, RED, pool
from tests.support.browser import ready, rows, squares, tooltip_at
from tests.support.records import node, reading
from tests.support.sites import all_text, publish

PHONE = {"has_touch": True, "viewport": {"width": 390, "height": 1200}}


def racks(first):
    """Two partitions, of which the first loses nodes as `first` rises. Only b200 is down."""
    early = [node(f"a{n:03}", ("idle", 16), partitions=("a",)) for n in range(first, 200)]
    late = [node(f"b{n:03}", ("down" if n == 200 else "idle", 16), partitions=("b",)) for n in range(400)]
    return reading(early + late)


def refresh(page, folder, *readings):
    before = page.locator("html").get_attribute("data-generation")
    publish(folder, *readings)
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.locator("html")).not_to_have_attribute("data-generation", before)


def red_node(page):
    """The tooltip of a red square, of which one must be in view."""
    page.mouse.move(0, 0)
    return tooltip_at(page, squares(page, RED)[0])


@pytest.mark.parametrize(("folder", "expected"), [("admin", "b200"), ("public", "down")])
def test_the_zoom_and_its_address_stay_on_a_node_when_others_go(visit, tmp_path, folder, expected):
    site = publish(tmp_path, racks(0))
    page = visit(site, f"{folder}/index.html#zoom=8,400,1.5,1.5")
    assert expected in red_node(page)
    page.get_by_role("button", name="Zoom in").click()
    address = page.url.partition("#")[2]
    refresh(page, tmp_path, racks(37))
    assert expected in red_node(page)
    assert expected in red_node(visit(site, f"{folder}/index.html#{address}"))


def test_the_keyboard_stays_on_its_node_and_lets_go_of_one_that_has_gone(visit, tmp_path):
    def nodes(*numbers):
        return reading([node(f"n{n}", ("idle", 4)) for n in numbers])

    page = visit(publish(tmp_path, nodes(2, 3)), "admin/index.html#q=idle")
    page.locator("#wall").press("ArrowRight")
    expect(page.get_by_role("tooltip")).to_contain_text("n2 core 0")
    refresh(page, tmp_path, nodes(1, 2, 3))
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("tooltip")).to_contain_text("n2 core 1")
    refresh(page, tmp_path, nodes(1, 3))
    expect(page.get_by_role("tooltip")).to_be_hidden()


@pytest.mark.parametrize("file", ["current.js*", "*/squares.js"])
def test_a_request_that_is_never_answered_does_not_end_refreshing(visit, tmp_path, file):
    site = publish(tmp_path, pool())
    page = visit(site, "admin/index.html#q=ada", "http", before=lambda page: page.clock.install())
    held = []
    page.route(f"**/data/{file}", lambda route: route.continue_() if held else held.append(route))
    publish(tmp_path, pool(efficiency=0.25))
    while not held:
        page.clock.fast_forward(31_000)
    for _ in range(100):
        page.clock.fast_forward(61_000)
        page.wait_for_timeout(200)
        if "25 %" in page.locator("#matches").inner_text():
            break
    expect(page.locator("#matches")).to_contain_text("25 % efficient")


def test_back_goes_through_each_search_and_stays_on_the_wall(visit, tmp_path):
    now = time.time()
    page = visit(publish(tmp_path, pool()), "admin/index.html", before=lambda page: page.clock.set_fixed_time(now))
    box = page.get_by_role("searchbox")

    def search(text):
        box.select_text()
        page.keyboard.type(text)
        expect(page).to_have_url(re.compile(f"q={text}$"))

    search("ad")
    search("ada")
    page.clock.set_fixed_time(now + 5)
    search("brian")
    for text in ("ada", ""):
        page.go_back()
        expect(box).to_have_value(text)
    search("carol")
    page.go_back()
    expect(page).to_have_url(re.compile("index.html$"))


def test_zero_switches_off_and_the_kiosk_button_rotates(visit, tmp_path):
    site = publish(tmp_path, pool())
    page = visit(site, "public/index.html#kiosk=0&table=0", before=lambda page: page.clock.install())
    expect(page.locator("#wall")).to_be_visible()
    page.get_by_role("button", name="Kiosk").click()
    expect(page.locator("footer")).to_be_hidden()
    page.clock.fast_forward(30_000)
    expect(page.locator("#tabs a:visible")).to_contain_text("Running")


def test_a_tooltip_on_a_phone_closes(visit, tmp_path):
    page = visit(publish(tmp_path, pool()), "public/index.html", **PHONE)
    point, tooltip = squares(page, GREEN)[0], page.get_by_role("tooltip")
    for close in (lambda: page.touchscreen.tap(*point), page.locator("#headline").tap, tooltip.tap):
        page.touchscreen.tap(*point)
        expect(tooltip).to_be_visible()
        close()
        expect(tooltip).to_be_hidden()


@pytest.fixture(scope="module")
def past(tmp_path_factory):
    """A site, and the time of a frame that has a node which has gone since."""
    folder, now = tmp_path_factory.mktemp("past"), int(time.time())
    then = reading([node("gone1", ("down", 4)), node("node9", ("idle", 8))], collected=now - 3600)
    publish(folder, then, now=now - 3600)
    return publish(folder, pool(collected=now), now=now), now - 3600


def test_the_admin_replay_has_the_nodes_names_of_its_time(visit, past):
    site, at = past
    page = visit(site, f"admin/index.html#at={at}&q=gone1")
    expect(page.locator("#matches")).to_have_text("4 cores on 1 node")
    assert tooltip_at(page, squares(page, RED)[0]) == "gone1 down"
    page.get_by_role("button", name="Table").click()
    assert [row["node"] for row in rows(page.get_by_role("table"))] == ["gone1"]
    assert not [path for path, data in all_text(site / "public") if b"gone1" in data]


def test_the_replay_says_what_it_shows_and_a_tab_keeps_its_time(visit, past):
    site, at = past
    page = visit(site, f"admin/index.html#at={at}&colour=memory&group=user&q=ada")
    assert [page.locator(menu).input_value() for menu in ("#colour", "#group")] == ["efficiency", "home"]
    expect(page.locator("#matches")).to_contain_text("The replay can be searched only by")
    page.get_by_role("searchbox").fill("offline")
    expect(page.locator("#matches")).to_have_text("Nothing here matches")
    page.get_by_role("link", name="Running").click()
    page.wait_for_url(re.compile("sugar"))
    expect(ready(page).locator("html")).to_have_attribute("data-past", "")
    page.get_by_role("slider").press("End")
    expect(page.locator("#colour")).to_have_value("memory")


@pytest.mark.parametrize(("at", "shown"), [("1000000000", "Sept? 2001.* the nearest, of"), ("noon", "the present")])
def test_a_time_without_a_frame_gets_a_notice(visit, past, at, shown):
    page = visit(past[0], f"public/index.html#at={at}")
    expect(page.locator("#matches")).to_have_text(re.compile(f"No frame of .*{shown}"))
