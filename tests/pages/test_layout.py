"""However many groups there are, the squares get the room, and not their headings."""

import numpy as np
import pytest
from PIL import Image

from mosaic.site.layout import lay_out
from mosaic.site.views import Wall
from tests.pages.pool import GREEN, SOUND
from tests.support.browser import counts, pixels
from tests.support.records import cluster, node, reading, running
from tests.support.sites import publish


def grid_of(sizes, cores=8):
    """A site for each size, with that many glideins, all green."""
    places = [(site, number) for site, size in enumerate(sizes) for number in range(size)]
    nodes = [
        node(f"wn{number}.site{site}", ("busy", cores, job), glidein=True, site=f"Site{site}")
        for job, (site, number) in enumerate(places)
    ]
    return reading(nodes, [running(str(job), cores, 1.0, 1800, nodes=(each.name,)) for job, each in enumerate(nodes)])


def green_share(image):
    return (np.asarray(image) == SOUND).all(axis=2).mean()


@pytest.mark.parametrize("sites", [20, 50, 75])
def test_squares_cover_a_fifth_of_a_wall_of_many_sites(visit, tmp_path, sites):
    """A glidein of 4 by 2 cells has a margin of one, so no wall could have more than 8 / 15 covered."""
    site = publish(tmp_path, grid_of([24_000 // sites] * sites))
    for width, height in ((1440, 900), (1920, 1080), (390, 844)):
        page = visit(site, "public/index.html", viewport={"width": width, "height": height})
        assert green_share(pixels(page)) > 0.2, width
    assert green_share(Image.open(site / "public/wall.png").convert("RGB")) > 0.2


def test_piled_groups_do_not_overlap(visit, tmp_path):
    sizes = [30, 45, 20, 60, 35, 5] * 3
    assert counts(visit(publish(tmp_path, grid_of(sizes, cores=1)), "public/index.html"), GREEN) == [sum(sizes)]
    large = [40 * size for size in sizes]
    grid = lay_out(Wall(cluster(grid_of(large))).opening.strip, 1600, 900)
    assert ((grid.runs >= 0).sum(), len(grid.headings)) == (8 * sum(large), len(large))
