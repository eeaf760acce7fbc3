"""The main things that the pages do, in Firefox."""

import time
from contextlib import ExitStack

import pytest
from selenium.webdriver import Keys

from tests.pages.pool import BLACK, GREEN, PINK, RED, TEAL, pool
from tests.support.browser import served
from tests.support.firefox import firefox
from tests.support.needs import wait_for
from tests.support.sites import publish

QUARTER = (0, 191, 255)


@pytest.fixture(scope="module")
def window():
    with firefox() as window:
        yield window


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, now = tmp_path_factory.mktemp("firefox"), time.time()
    publish(folder, pool(0.25, collected=now - 1800), now=now - 1800)
    return publish(folder, pool(collected=now), now=now)


@pytest.fixture
def address(over):
    """The address of a site, on disk or on a server."""
    if over == "file":
        yield lambda site: site.as_uri()
    else:
        with ExitStack() as stack:
            yield lambda site: stack.enter_context(served(site))


def counts(window, *colours):
    return list(map(len, window.squares(*colours)))


@pytest.mark.parametrize("folder", ["admin", "public"])
def test_each_core_is_a_square_of_its_colour(window, site, address, folder):
    window.open(f"{address(site)}/{folder}/index.html")
    assert counts(window, GREEN, TEAL, BLACK, RED, PINK) == [4, 3, 5, 8, 6]


def test_a_square_has_a_tooltip_and_opens_its_job(window, site):
    window.open(f"{site.as_uri()}/admin/index.html")
    point = window.squares(GREEN)[0][2]
    window.point(*point)
    window.expect("#tooltip", "node9 core 2")
    assert "efficiency 100 % (measured)" in window.text("#tooltip")
    window.point(*point, click=True)
    window.point(0, 0)
    window.expect("h2", "Job 1.0")


def test_a_search_dims_the_rest_and_back_undoes_it(window, site):
    window.open(f"{site.as_uri()}/admin/index.html")
    window.find("#search").send_keys("brian")
    window.expect("#matches", "5 cores on 2 nodes, 2 jobs, 30 % efficient")
    assert counts(window, TEAL, GREEN, RED) == [3, 0, 0]
    window.driver.back()
    wait_for(lambda: "q=brian" not in window.driver.current_url, "the address before the search", 60)
    assert window.find("#search").get_property("value") != "brian"


def test_the_wheel_zooms_and_the_address_gives_the_same_view(window, site):
    window.open(f"{site.as_uri()}/admin/index.html")
    (whole,) = window.squares(RED)
    window.wheel(*whole[0], -60)
    wait_for(lambda: "zoom=" in window.driver.current_url, "the zoom in the address", 60)
    (zoomed,) = window.squares(RED)
    assert zoomed[1][0] - zoomed[0][0] > whole[1][0] - whole[0][0]
    window.open(window.driver.current_url)
    assert window.squares(RED) == [zoomed]


def test_the_slider_shows_the_past(window, site):
    window.open(f"{site.as_uri()}/admin/index.html")
    window.find("#moment").send_keys(Keys.HOME)
    window.find("html[data-past]")
    assert counts(window, QUARTER, GREEN) == [4, 0]


def test_new_data_arrives_without_a_reload(window, tmp_path, address):
    window.open(f"{address(publish(tmp_path, pool()))}/admin/index.html#q=ada")
    window.driver.execute_script("window.notReloaded = true")
    publish(tmp_path, pool(efficiency=0.25))
    window.driver.execute_script("document.dispatchEvent(new Event('visibilitychange'))")
    window.expect("#matches", "25 % efficient")
    assert counts(window, QUARTER, GREEN) == [4, 0]
    assert window.driver.execute_script("return window.notReloaded")


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("job.html#id=1.0", "physics"),
        ("jobs.html#q=brian", "3.0"),
        ("node.html#name=node11", "power supply"),
        ("nodes.html", "disk swap"),
        ("users.html", "carol"),
        ("queues.html", "Queues"),
        ("free.html", "What is free"),
        ("findings.html#q=brian", "2.0"),
        ("history.html", "Efficiency"),
    ],
)
def test_each_detail_page_shows_its_facts_within_the_window(window, site, path, words):
    window.open(f"{site.as_uri()}/admin/{path}")
    assert words in window.text("#content")
    assert window.driver.execute_script("return document.documentElement.scrollWidth <= innerWidth")
