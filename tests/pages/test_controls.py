"""Searching, grouping, zooming and the kiosk, by mouse, keyboard and touch."""

import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from tests.pages.pool import GREEN, NAVY, NO_FIGURE, PINK, RED, TEAL, pool
from tests.support.browser import counts, pixels, ready, rows, squares, tooltip_at
from tests.support.records import node, reading, running
from tests.support.sites import publish


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return publish(tmp_path_factory.mktemp("controls"), pool(), rack=r"node(\d)")


def test_the_search_dims_the_rest_and_totals_what_matches(visit, site):
    page = visit(site, "admin/index.html")
    page.get_by_role("searchbox").fill("brian")
    expect(page.locator("#matches")).to_contain_text("5 cores on 2 nodes, 2 jobs, 30 % efficient")
    assert counts(page, TEAL, NAVY, GREEN, RED) == [3, 2, 0, 0]


def test_the_search_language(visit, site):
    expected = {
        "ada": "4 cores on 1 node,",
        "ADA@lab.example": "4 cores on 1 node,",
        "group:biology": "5 cores on 2 nodes",
        "biol": "5 cores on 2 nodes",
        "job:3": "2 cores on 1 node,",
        "2.0": "3 cores on 2 nodes",
        "node1": "22 cores on 3 nodes",
        "node10": "8 cores on 1 node,",
        "node[9-10,12]": "22 cores on 3 nodes",
        "node[09-10]": "8 cores on 1 node,",
        "node9,node11": "16 cores on 2 nodes",
        "node:*2": "6 cores on 1 node",
        "partition:long": "6 cores on 1 node",
        "partition:debug": "6 cores on 1 node",
        "down": "8 cores on 1 node",
        "state:idle node9": "2 cores on 1 node",
        "brian carol": "Nothing here matches",
        "finding:low_cpu": "3 cores on 2 nodes",
        'group:""': "2 cores on 1 node,",
        "((([": "Nothing here matches",
        "site:Harbour": "Nothing here matches.*5 cores on glideins",
    }
    page = visit(site, "admin/index.html")
    for text, totals in expected.items():
        page.evaluate("document.getElementById('matches').textContent = ''")
        page.get_by_role("searchbox").fill(text)
        expect(page.locator("#matches"), text).to_have_text(re.compile(f"^{totals}"))


def test_a_legend_entry_filters_and_back_undoes_it(visit, site):
    page = visit(site, "public/index.html")
    page.get_by_role("button", name="down").click()
    expect(page.locator("#matches")).to_have_text("8 cores on 1 node")
    assert counts(page, RED, PINK) == [8, 0]
    page.go_back()
    expect(page.get_by_role("button", name="down")).to_have_attribute("aria-pressed", "false")
    assert len(squares(page, PINK)) == 6


@pytest.mark.parametrize(
    ("colour", "expected", "count"),
    [("memory", NO_FIGURE, 7), ("recent", NO_FIGURE, 10), ("load", NO_FIGURE, 8), ("age", GREEN, 0), ("user", TEAL, 0)],
)
def test_other_colourings_keep_states_and_show_unknown_as_unknown(visit, site, colour, expected, count):
    page = visit(site, f"admin/index.html#colour={colour}")
    assert counts(page, expected, RED) == [count, 8]


@pytest.mark.parametrize(
    ("grouping", "groups"),
    [
        ("home", ["pool / batch", "pool / long"]),
        ("source", ["pool"]),
        ("partition", ["batch", "long"]),
        ("site", ["no site"]),
        ("rack", ["1", "9"]),
        ("user", ["ada@lab.example", "brian", "carol", "no known job"]),
    ],
)
def test_grouping_loses_no_core(visit, site, grouping, groups):
    table = rows(visit(site, f"admin/index.html#group={grouping}&table=1").get_by_role("table"))
    assert list(dict.fromkeys(row["group"] for row in table)) == groups
    assert sum(int(row["cores"]) for row in table) == 30


def test_a_pasted_address_gives_the_same_view(visit, demo_site):
    page = visit(demo_site, "admin/index.html")
    page.get_by_role("searchbox").fill("physics")
    expect(page.locator("#matches")).to_contain_text("cores on")
    for menu, choice in (("Colour", "age"), ("Group", "rack"), ("Palette", "contrast")):
        page.get_by_role("combobox", name=menu).select_option(choice)
    expect(page.locator("html")).to_have_attribute("data-palette", "contrast")
    whole = pixels(page)
    page.mouse.move(300, 400)
    page.mouse.wheel(0, -500)
    page.wait_for_url(re.compile("zoom="))
    page.mouse.move(0, 0)
    seen = pixels(page)
    pasted = pixels(visit(demo_site, f"admin/index.html#{page.url.partition('#')[2]}"))
    assert (seen != whole).mean() > 0.1
    assert (seen != pasted).mean() < 0.001


def test_a_zoomed_address_shows_the_same_node_in_any_window(visit, demo_site):
    def middle(width, height):
        page = visit(demo_site, "admin/index.html#zoom=8,70,1.5,1.5", viewport={"width": width, "height": height})
        box = page.locator("#wall").bounding_box()
        return tooltip_at(page, (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)).split()[0]

    assert middle(1440, 900) == middle(1000, 1100)


def test_a_nodes_efficiency_counts_only_the_cores_that_jobs_hold_there(visit, tmp_path):
    nodes = [node("n1", ("busy", 2, 0), ("busy", 30, 1)), node("n2", ("busy", 998, 0))]
    site = publish(tmp_path, reading(nodes, [running("wide", 1000, 1.0), running("idle", 30, 0.0)]))
    page = visit(site, "admin/index.html#q=n1&table=1")
    expect(page.locator("#matches")).to_contain_text("2 jobs, 6 % efficient")
    assert rows(page.get_by_role("table"))[0]["CPU efficiency"] == "6 %"
    expect(visit(site, "admin/node.html#name=n1").locator(".figures")).to_contain_text("cores6 %")


@pytest.mark.parametrize(("text", "title"), [("1.0", "Job 1.0"), ("node10", "node10")])
def test_enter_opens_what_was_searched_for(visit, site, text, title):
    page = visit(site, f"admin/index.html#q={text}")
    page.get_by_role("searchbox").press("Enter")
    expect(page.locator("h2")).to_have_text(title)


def test_another_setting_that_changes_does_not_undo_typing(visit, site):
    page = visit(site, "admin/index.html")
    page.get_by_role("searchbox").evaluate("(box) => { box.value = 'half typ' }")
    page.evaluate("location.hash = 'palette=contrast'")
    expect(page.locator("html")).to_have_attribute("data-palette", "contrast")
    expect(page.get_by_role("searchbox")).to_have_value("half typ")


def test_a_wall_that_was_hidden_at_first_is_drawn_when_it_is_shown(visit, site):
    hide = "addEventListener('readystatechange', () => { document.body.hidden = true }, {once: true, capture: true})"
    page = visit(site, "public/index.html", before=lambda page: page.add_init_script(hide))
    expect(page.locator("#wall")).to_be_hidden()
    page.evaluate("document.body.hidden = false")
    assert len(squares(page, RED)) == 8


def test_dragging_pans(visit, demo_site):
    page = visit(demo_site, "public/index.html#zoom=4,70,0,0")
    before = pixels(page)
    page.mouse.move(700, 500)
    page.mouse.down()
    page.mouse.move(600, 450)
    page.mouse.up()
    page.mouse.move(0, 0)
    assert (pixels(page)[100:400, 200:900] != before[150:450, 300:1000]).mean() < 0.02


def test_the_keyboard_reaches_a_job(visit, site):
    page = visit(site, "admin/index.html")
    page.locator("#wall").focus()
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("tooltip")).to_contain_text("node9 core 0")
    page.keyboard.press("Shift+ArrowRight")
    expect(page.get_by_role("tooltip")).to_contain_text("node10 core 0")
    page.keyboard.press("Enter")
    expect(page.locator("h2")).to_have_text("Job 2.0")


def test_a_first_tap_shows_the_tooltip_and_a_second_opens_the_job(visit, site):
    page = visit(site, "admin/index.html", has_touch=True, viewport={"width": 390, "height": 1200})
    point = squares(page, GREEN)[0]
    page.touchscreen.tap(*point)
    expect(page.get_by_role("tooltip")).to_contain_text("ada")
    page.touchscreen.tap(*point)
    expect(page.locator("h2")).to_have_text("Job 1.0")


def test_two_fingers_zoom(visit, demo_site):
    page = visit(demo_site, "public/index.html", has_touch=True)
    device = page.context.new_cdp_session(page)
    for kind, spread in (("touchStart", 50), ("touchMove", 100), ("touchMove", 200), ("touchEnd", 0)):
        points = [{"x": 700 + side * spread, "y": 500, "id": side + 1} for side in (-1, 1) if spread]
        device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    page.wait_for_url(re.compile(r"zoom=4\.0"))


def test_a_click_on_a_square_without_a_job_opens_its_node(visit, site):
    page = visit(site, "admin/index.html")
    page.mouse.click(*squares(page, RED)[0])
    expect(page.locator("h2")).to_have_text("node11")
    expect(ready(page).locator("main")).to_contain_text("power supply")


def test_a_kiosk_fits_the_screen_hides_the_controls_and_rotates(visit, site):
    address = "public/index.html#" + urlencode({"kiosk": 1, "rotate": 3600})
    page = visit(site, address, before=lambda page: page.clock.install())
    expect(page.locator("footer")).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")
    for title in ("Wall", "Running", "Glideins", "GPUs", "Wall"):
        expect(page.locator("#tabs a:visible")).to_contain_text(title)
        page.clock.fast_forward(3_600_000)
    page.keyboard.press("Escape")
    expect(page.locator("footer")).to_be_visible()
