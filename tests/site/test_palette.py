import csv

import numpy as np
import pytest

from mosaic.site import palette
from tests.support.needs import SAMPLES


def colour(age, efficiency, name="classic"):
    return palette.table(name)[palette.shades(np.array([age], float), np.array([efficiency], float))[0]].astype(int)


def test_the_classic_colours_match_the_reference_to_within_one():
    with (SAMPLES / "classic-colours.csv").open() as file:
        rows = [list(map(float, row)) for row in list(csv.reader(file))[1:]]
    assert len(rows) == 84
    assert [row for row in rows if abs(colour(row[0], row[1]) - row[2:]).max() > 1] == []


@pytest.mark.parametrize("name", palette.PALETTES)
def test_unknown_and_excess_have_colours_that_no_efficiency_has(name):
    graded = {tuple(row) for row in palette.table(name)[len(palette.NAMED) :].tolist()}
    unknown, excess = tuple(colour(3600, np.nan, name)), tuple(colour(3600, 4.0, name))
    assert unknown != excess
    assert not graded & {unknown, excess}


def test_a_little_over_full_looks_full():
    assert (colour(3600, 1.2) == colour(3600, 1.0)).all()


@pytest.mark.parametrize("age", [300, 8 * 86400])
def test_unknown_is_unknown_at_any_age_past_the_first_minute(age):
    assert (colour(age, np.nan) == colour(3600, np.nan)).all()


def test_in_the_contrast_palette_waste_is_the_brightest_thing():
    def brightness(colours):
        return ((colours / 255) ** 2.2) @ (0.2126, 0.7152, 0.0722)

    scale = brightness(palette.scale("contrast"))
    assert scale[0] == brightness(palette.table("contrast")).max()
    assert (np.diff(scale[::5]) < 0).all()
