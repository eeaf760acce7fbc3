"""The first screen tells what is broken and who wastes most, at any size."""

import time

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from mosaic.model import Outage
from mosaic.site import palette
from tests.pages.pool import GREEN, RED, SOUND, WASTE
from tests.support.browser import counts, pixels, tooltip_at
from tests.support.outages import troubled
from tests.support.records import GIB, node, reading, running
from tests.support.sites import publish

NODES, CORES = 3125, 128
DEAD, WASTED = 1777, range(600, 640)
SCREENS = [(390, 844), (1440, 900), (3840, 2160)]


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """400,000 cores of efficient jobs of every age, but for one dead node of 8 cores and one user who uses nothing."""
    nodes, jobs = [], []
    for n in range(NODES):
        user, efficiency, wall = ("mallory", 0.0, 7200) if n in WASTED else (f"user{n % 50}", 1.0, 90 + 7 * n)
        jobs.append(running(str(n), CORES, efficiency, wall, user, (f"cn{n}",)))
        nodes.append(node(f"cn{n}", ("busy", CORES, n)))
    nodes.append(node(f"cn{DEAD}x", ("down", 8), outage=Outage("down", "Not responding")))
    return publish(tmp_path_factory.mktemp("large"), reading(nodes, jobs))


def where(image, colour):
    return np.argwhere((np.abs(np.asarray(image, np.int16) - colour) <= 1).all(axis=2))


def first_screen(page):
    """The text that is wholly inside the window, and that nothing hides or covers."""
    return page.evaluate("""() => {
      const [texts, seen] = [document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), []];
      for (let text; (text = texts.nextNode()); ) {
        const range = new Range();
        range.selectNode(text);
        const shown = (box) => text.parentElement.contains(document.elementFromPoint(box.x + 1, box.bottom - 2));
        const boxes = [...range.getClientRects()].filter((box) => box.width > 2);
        if (boxes.length && boxes.every(shown)) seen.push(text.data);
      }
      return seen.join(" ").replace(/\\s+/g, " ");
    }""")


@pytest.mark.parametrize(("width", "height"), SCREENS)
def test_one_dead_node_and_one_waster_are_on_the_first_screen(visit, large, width, height):
    page = visit(large, "admin/index.html", viewport={"width": width, "height": height})
    text = first_screen(page)
    for part in ("cn1777x down", "Not responding", "Check the power", "1. mallory", "No CPU use", "400,000"):
        assert part in text
    assert "10,240 core-hours" in text  # 40 nodes of 128 cores for two hours
    red = where(pixels(page), RED)
    assert len(red) >= 80
    assert np.ptp(red, axis=0).max() < 40


def test_far_out_age_is_left_out_and_waste_is_lit(visit, large):
    image = pixels(visit(large, "public/index.html"))
    assert len(where(image, WASTE)) / len(where(image, SOUND)) == pytest.approx(40 / (NODES - 40), rel=0.2)
    assert len(where(image, SOUND)) > 0.5 * image[..., 0].size


@pytest.mark.parametrize("name", ["wall.png", "sys.png", "movie/*.png", "movie/timelapse.gif"])
def test_the_dead_node_and_the_waste_are_in_every_picture(large, name):
    (path,) = (large / "public").glob(name)
    image = np.asarray(Image.open(path).convert("RGB"), np.int16)
    image = image if name == "wall.png" else image[:-46]  # without the key
    red, blue = ((np.abs(image - colour) < 16).all(axis=2).sum() for colour in (RED, WASTE))
    assert 80 <= red < 300
    assert blue > 300


def test_a_line_lights_its_cores_and_leads_to_them(visit, large):
    page = visit(large, "admin/index.html#kiosk=1")

    def lit():
        image = pixels(page)
        return len(where(image, RED)) > 0, (image[..., 2] - image[..., 0] > 100).any(), len(where(image, SOUND)) > 0

    def becomes(*expected):
        deadline = time.monotonic() + 60
        while lit() != expected:
            assert time.monotonic() < deadline, lit()

    page.get_by_role("link", name="mallory").hover()
    becomes(False, True, False)
    page.mouse.move(0, 0)
    becomes(True, True, True)
    page.get_by_role("link", name="cn1777x down").focus()
    becomes(True, False, False)
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_contain_text("Not responding")
    assert "node.html#name=cn1777x" in page.url
    page.go_back()
    page.get_by_role("link", name="mallory").click()
    expect(page.locator("tbody tr")).to_have_count(len(WASTED))


def test_where_gaps_are_closed_every_point_has_a_tooltip(visit, large):
    page = visit(large, "admin/index.html")
    for step in range(12):  # more than a node's height
        assert tooltip_at(page, (300 + step, 400 + step)).startswith("cn")


def test_the_public_wall_has_counts_and_no_names(visit, large):
    expect(visit(large, "public/index.html").locator("#attention")).to_have_text("1 node down")


def test_the_list_follows_the_data(visit, tmp_path):
    def pool(*runs, **more):
        return reading([node("n1", ("idle", 4)), node("n2", *runs, **more)])

    page = visit(publish(tmp_path, pool(("idle", 4))), "admin/index.html")
    expect(page.locator("#attention")).to_have_text("Nothing is broken, and no user has a finding")
    publish(tmp_path, pool(("offline", 4), outage=Outage("fault", "<b>NHC</b>")))
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.locator("#attention li")).to_contain_text("n2 faulty <b>NHC</b>")


def test_nodes_are_marked_and_the_legend_has_only_their_marks(visit, tmp_path):
    site = publish(tmp_path, troubled(time.time()))
    page = visit(site, "public/index.html")
    key = " ".join(page.locator(".key:not(.far)").inner_text().split())
    assert key == "efficiency 0 100 % 2 faulty nodes 2 draining"
    for image in (pixels(page), Image.open(site / "public/wall.png").convert("RGB")):
        assert all(len(where(image, palette.rgb(colour))) > 100 for colour in (palette.FAILING, palette.DRAINING))


def test_only_findings_and_faults_can_be_lit(visit, tmp_path):
    jobs = [running("1", 4, 1.0, 1800), running("2", 3, 0.0, 7200, "brian"), running("3", 1, 1.0, 1800, nodes=("n3",))]
    nodes = [node("n1", ("busy", 4, 0), ("busy", 3, 1)), node("n2", ("down", 2))]
    nodes.append(node("n3", ("busy", 1, 2), ("idle", 15), memory=64 * GIB, memory_free=0))
    site, finding = publish(tmp_path, reading(nodes, jobs)), palette.rgb(palette.FINDING)
    page = visit(site, "admin/index.html")
    expect(page.locator(".key:not(.far)")).to_contain_text("has a finding 1 stranded node")
    assert 20 < len(where(pixels(page), finding)) < 400  # one corner
    assert counts(visit(site, "admin/index.html#colour=findings"), finding, RED, GREEN) == [3, 2, 1]


def test_young_idle_jobs_do_not_pass_for_efficient(visit, tmp_path):
    site = publish(tmp_path, reading([node("n1", ("busy", 4, 0))], [running("1", 4, 0.0, 300)]))
    page = visit(site, "admin/index.html")
    assert "100 % of the busy cores are under 50 % efficient" in first_screen(page)
    for image in (pixels(page), Image.open(site / "public/wall.png").convert("RGB")):
        assert len(where(image, palette.rgb(palette.SLOW_START))) > 100
    page.get_by_role("link", name="Colour without age").click()
    expect(page.locator("html")).to_have_attribute("data-colour", "plain")
    assert counts(page, WASTE) == [4]


def test_far_out_idle_cores_stand_out_from_the_background(visit, tmp_path):
    def luminance(colour):
        return float(((np.array(colour) / 255 + 0.055) / 1.055) ** 2.4 @ (0.2126, 0.7152, 0.0722)) + 0.05

    site = publish(tmp_path, reading([node(f"n{n}", ("idle", 256)) for n in range(800)]))
    for image in (pixels(visit(site, "public/index.html")), Image.open(site / "public/wall.png").convert("RGB")):
        usual = np.median(np.asarray(image).reshape(-1, 3), axis=0)
        assert luminance(usual) / luminance(palette.rgb(palette.BACKGROUND)) > 2.9


def test_on_a_phone_the_totals_of_a_search_are_on_the_first_screen(visit, large):
    page = visit(large, "admin/index.html#q=mallory", viewport={"width": 390, "height": 844})
    assert "5,120 cores on 40 nodes" in first_screen(page)


def test_the_running_view_leads_to_matches_on_glideins(visit, tmp_path):
    nodes = [node("n1", ("idle", 4)), node("wn1", ("busy", 2, 0), glidein=True, site="Harbour")]
    page = visit(publish(tmp_path, reading(nodes, [running("1", 2, nodes=("wn1",))])), "admin/sugar.html#q=ada")
    expect(page.get_by_role("link", name="2 cores on glideins")).to_have_attribute("href", "glidein.html#q=ada")
