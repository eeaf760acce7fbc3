"""What the wall shows, read from the screen."""

import pytest
from PIL import Image
from playwright.sync_api import expect

from mosaic.config import Badge
from mosaic.model import Node, Run
from tests.pages.pool import BLACK, DARK_YELLOW, GLIDEIN_JOB, GREEN, NAVY, NO_FIGURE, PINK, RED, TEAL, WHITE, pool
from tests.support.browser import BACKGROUND, counts, pixels, screenshot, squares, tooltip_at
from tests.support.records import node, reading, running
from tests.support.sites import publish


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return publish(tmp_path_factory.mktemp("wall"), pool(), strip_domains=("lab.example",))


@pytest.mark.parametrize("path", ["admin/mosaic.html", "public/sysview.html"])
def test_each_core_is_a_square_of_its_classic_colour(visit, site, over, path):
    page = visit(site, path, over)
    assert counts(page, GREEN, TEAL, NAVY, WHITE, NO_FIGURE, BLACK, RED, PINK, GLIDEIN_JOB) == [
        4,
        3,
        2,
        1,
        1,
        5,
        8,
        6,
        0,
    ]


def test_the_running_view_has_only_busy_cores(visit, site):
    assert counts(visit(site, "public/sugar.html"), GREEN, TEAL, BLACK, RED, PINK, GLIDEIN_JOB) == [4, 3, 0, 0, 0, 0]


def test_the_glidein_view_has_only_glideins_with_their_free_cores_dark_yellow(visit, site):
    page = visit(site, "public/glidein.html")
    assert counts(page, GLIDEIN_JOB, DARK_YELLOW, GREEN, BLACK) == [2, 3, 0, 0]
    expect(page.locator("#state-busy b")).to_have_css("color", "rgb(255, 225, 77)")


def test_a_gpu_without_a_figure_is_neither_used_nor_idle(visit, site):
    page = visit(site, "admin/gpu.html")
    assert counts(page, GREEN, NO_FIGURE, BLACK) == [1, 1, 1]
    assert "model A100 use 100 % memory 1 GiB, peak 2 GiB of 40 GiB user brian" in tooltip_at(
        page, squares(page, GREEN)[0]
    )
    assert "use unknown" in tooltip_at(page, squares(page, NO_FIGURE)[0])


def test_the_legend_counts_what_is_drawn(visit, site):
    legend = " ".join(visit(site, "public/index.html").locator(".states").inner_text().split())
    assert legend == "busy 11 idle 5 offline 6 down 8"


def test_the_tooltip_tells_of_the_node_the_core_and_the_job(visit, site, over):
    page = visit(site, "admin/index.html", over)
    expect(page.locator("#wall")).to_be_visible()
    page.mouse.move(*squares(page, GREEN)[2])
    expect(page.get_by_role("tooltip")).to_have_text(
        "node9 core 2statebusyload5.25userada physicsjob1.0holds4 coreswall time30 minCPU time2 h"
        "efficiency100 % (measured)resident1 GiB, peak 2 GiBvirtual3 GiB"
    )


def test_unknown_figures_are_called_unknown(visit, site):
    page = visit(site, "admin/index.html")
    assert "CPU time unknown efficiency unknown resident unknown" in tooltip_at(page, squares(page, NO_FIGURE)[0])


def test_the_public_tooltip_has_no_names(visit, site):
    page = visit(site, "public/index.html")
    assert tooltip_at(page, squares(page, TEAL)[0]) == "pool / batch busy, efficiency 50 %"


def test_nodes_are_in_natural_order(visit, site):
    page = visit(site, "admin/index.html")
    assert squares(page, GREEN)[0][0] < min(squares(page, NAVY))[0] < squares(page, RED)[0][0]


def test_the_gap_within_a_job_differs_from_the_gap_between_jobs(visit, tmp_path):
    jobs = [running("1", 2, 1.0, 1800), running("2", 1, 1.0, 1800)]
    page = visit(publish(tmp_path, reading([node("n1", ("busy", 2, 0), ("busy", 1, 1))], jobs)), "public/index.html")
    box, image = page.locator("#wall").bounding_box(), pixels(page)
    first, second, third = sorted(squares(page, GREEN), key=lambda point: point[::-1])
    within = tuple(image[int(second[1] - box["y"]), int(second[0] - box["x"]) - 5])
    between = tuple(image[int(third[1] - box["y"]) - 5, int(third[0] - box["x"])])
    assert first[1] == second[1]
    assert between == BACKGROUND
    assert within[1] > 150


def test_hovering_lights_all_the_cores_of_a_job(visit, site):
    page = visit(site, "admin/index.html")
    box, points = page.locator("#wall").bounding_box(), squares(page, TEAL)
    tooltip_at(page, points[0])
    page.get_by_role("tooltip").evaluate("(box) => { box.style.opacity = 0 }")
    image = pixels(page)
    assert all(image[int(y - box["y"]) + 4, int(x - box["x"]) + 4][0] > 100 for x, y in points)
    assert counts(page, GREEN) == [4]


def test_jobs_that_share_a_square_are_all_listed(visit, tmp_path):
    jobs = [running("big", 0.5, 1.0, 1800), running("small", 0.25, 0.5), running("none", 0, None)]
    runs = (Run("busy", 0.5, 0), Run("busy", 0.25, 1), Run("busy", 0, 2), Run("idle", 1.16))
    page = visit(publish(tmp_path, reading([Node("n1", runs)], jobs)), "admin/index.html")
    assert counts(page, GREEN, BLACK) == [1, 1]
    text = tooltip_at(page, squares(page, GREEN)[0])
    assert all(job in text for job in ("big ada, 0.5 cores", "small ada, 0.25 cores", "none ada, 0 cores"))


def test_an_estimate_is_marked_on_the_wall(visit, tmp_path):
    def middle_is_dark(basis):
        site = publish(tmp_path, reading([node("n1", ("busy", 1, 0))], [running("1", 1, 1.0, 1800, basis=basis)]))
        image = pixels(visit(site, "public/index.html"))
        rows, columns = (image == GREEN).all(axis=2).nonzero()
        return tuple(image[int(rows.mean()), int(columns.mean())]) == BACKGROUND

    assert [middle_is_dark("estimated"), middle_is_dark("measured")] == [True, False]


def test_badges_are_drawn_for_admins_only(visit, tmp_path):
    magenta = (255, 0, 255)
    Image.new("RGB", (8, 8), magenta).save(tmp_path / "icon.png")
    rules = (Badge(domain="*.example", icon=tmp_path / "icon.png", label="the lab"), Badge(group="bio*", letter="Z"))
    site = publish(tmp_path, pool(), badges=rules)
    admin, public = visit(site, "admin/index.html"), visit(site, "public/index.html")
    assert [len(squares(page, magenta)) for page in (admin, public)] == [1, 0]
    expect(admin.locator("#legend")).to_contain_text("Z bio*")
    lettered, plain = ((abs(pixels(page) - NAVY) <= 1).all(axis=2).sum() for page in (admin, public))
    assert lettered < plain


def test_without_frames_there_is_no_slider(visit, site):
    expect(visit(site, "public/index.html").get_by_role("slider")).to_be_hidden()


def test_a_pool_of_glideins_opens_on_them(visit, tmp_path):
    only = reading([node("wn1", ("idle", 3), glidein=True, site="Harbour")])
    assert counts(visit(publish(tmp_path, only), "public/index.html"), DARK_YELLOW) == [3]


@pytest.mark.parametrize("page", ["index", "sugar", "glidein", "gpu", "users", "queues", "findings", "jobs", "job"])
def test_an_empty_pool_is_a_valid_page(visit, tmp_path, page):
    expect(visit(publish(tmp_path, reading()), f"admin/{page}.html").locator(".empty:visible")).to_have_count(1)


def test_without_javascript_there_are_the_picture_and_the_legend(visit, site):
    page = visit(site, "public/index.html", wait=False, java_script_enabled=False)
    expect(page.get_by_role("img", name="Wall: 30 cores")).to_be_visible()
    expect(page.locator(".states")).to_contain_text("down 8")
    expect(page.locator("footer")).to_be_hidden()
    assert (abs(screenshot(page) - RED) <= 1).all(axis=2).any()
