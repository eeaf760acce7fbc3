"""Every colour of the wall. A run has a *shade*: its row in a palette's table, which pages and PNGs share."""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mosaic.analysis.columns import Flags, Floats, Ints
from mosaic.model import STATES

Colours = NDArray[np.uint8]

PALETTES = ("classic", "contrast")
BACKGROUND = "#14171c"
TEXT = "#e8ebef"
MUTED = "#9aa4b1"
OUTLINE = "#47505c"
GLIDEIN_BUSY = "#ffe14d"
FAILING = "#ffb454"
"""The marks on nodes that are failing, faulty or sick."""
DOWN = "#ff1f1f"
DRAINING = "#ffc4dc"
FINDING = "#ffe08a"
"""The corner of a job that has a finding, and all of it where only findings and faults are lit."""
FAR_IDLE = "#5b6472"
"""Idle cores where squares are too small for an outline, as black would be lost in the background."""
SLOW_START = "#0038ff"
"""The dot on a job that is green only for being young."""
EXCUSED = "#3c7a57"
"""In the contrast palette, in place of the colours of waste where the rules excuse low use."""
EXCUSED_MEANS = "low, but excused"

# The shade of a state is its index in STATES; a busy core has that shade while its efficiency is unknown.
_FIXED = {
    "unknown": ("#7a6248", "#6b5a48"),
    "down": (DOWN, "#f2132d"),
    "busy": ("#b3a9d9", "#7d74ad"),
    "backfill": ("#1d4030", "#1b3d35"),
    "claimed": ("#a24ee8", "#a24ee8"),
    "maintenance": ("#8c8c8c", "#707070"),
    "offline": ("#ff9fc6", "#c9739b"),
    "owner": ("#454545", "#3d3d3d"),
    "idle": ("#000000", "#000000"),
    "young": ("#ffffff", "#7fa3b8"),
    "over": ("#ff9414", "#12a89d"),
    "unclaimed": ("#6e6112", "#574d12"),
    "week": ("#0000ff", "#0000ff"),
    "settling": ("#2aff2a", "#7fa3b8"),
}
NAMED = (*STATES, "young", "over", "unclaimed", "week", "settling")
YOUNG, OVER, UNCLAIMED = (NAMED.index(name) for name in ("young", "over", "unclaimed"))
NO_FIGURE = STATES.index("busy")

# The other shades form a grid of ages and whole percents.
_MINUTE, _SETTLED, _DARKEST, _WEEK = 60, 600, 7200, 7 * 86400
_AGES = np.array([*range(_MINUTE, _SETTLED + 1, 60), _SETTLED + 1, *range(_SETTLED + 60, _DARKEST + 1, 60), _WEEK])
_AGE_EDGES = np.append((_AGES[:-2] + _AGES[1:-1]) / 2, _WEEK)
STEPS = 101
PLAIN_AGE = 1800
"""The age at which the classic hues are purest. GPUs and the key to the scale are drawn at it."""

# It leaps from amber to blue, since a blend of the two is the grey of maintenance.
_WASTE = {0: "#fff23d", 0.3: "#ffb62e", 0.64: "#b87a33", 0.65: "#4a82bd", 1: "#1d477e"}
_AMBER_BELOW = 65  # percent
_SLOW_BELOW = 50  # percent
_FAR_LIGHTNESS = {0: 0.66, 0.15: 0.56, 0.3: 0.34, 0.45: 0.2, 0.6: 0.17, 1: 0.17}
_CALM = 0.19
RAMPS = {
    "memory": {0: "#27408b", 0.5: "#21918c", 0.85: "#8fd744", 1: "#fde725"},
    "age": {0: "#fcf6bd", 0.35: "#f98e52", 0.7: "#a8327d", 1: "#432371"},
    "load": {0: "#2a4fa8", 0.5: "#2b9e6b", 0.7: "#e6d84a", 1: "#ff7a1a"},
}
"""For colouring by something else than efficiency, the same in both palettes."""


def shades(age: Floats, efficiency: Floats) -> Ints:
    """The shades of busy cores. A job of unknown age is drawn as a settled one."""
    age = np.where(np.isnan(age), PLAIN_AGE, age)
    percent = np.floor(np.nan_to_num(efficiency).clip(0, 1) * 100 + 0.5).astype(np.int64)
    graded = len(NAMED) + np.searchsorted(_AGE_EDGES, age, side="right") * STEPS + percent
    special = (age < _MINUTE, np.isnan(efficiency), (efficiency > 1.2) & (age > _SETTLED))
    return np.select(special, (YOUNG, NO_FIGURE, OVER), graded)


def is_amber(shade: Ints) -> Flags:
    """Tell which shades the contrast palette paints as waste."""
    age, percent = np.divmod(shade - len(NAMED), STEPS)
    amber: Flags = (age >= np.count_nonzero(_AGES <= _SETTLED)) & (percent < _AMBER_BELOW)
    return amber


def percents(shade: Ints) -> Ints:
    """Return the efficiency that each shade stands for, at most 100; -1 for one that has none."""
    return np.where(shade >= len(NAMED), (shade - len(NAMED)) % STEPS, np.where(shade == OVER, 100, -1))


def is_slow_start(shade: Ints) -> Flags:
    """Tell which shades the classic palette paints green for their youth, though their efficiency is low."""
    age, percent = np.divmod(shade - len(NAMED), STEPS)
    slow: Flags = (age >= 0) & (age < np.count_nonzero(_AGES <= _SETTLED)) & (percent < _SLOW_BELOW)
    return slow


def every_shade() -> Ints:
    """Return the rows of a palette's table."""
    return np.arange(len(NAMED) + len(_AGES) * STEPS)


def present(shade: Ints) -> set[str]:
    """Return which of `NAMED` occur among the shades, with "old" for the darkest and "slow" for a slow start."""
    used = np.flatnonzero(np.bincount(shade))
    ages = _AGES[(used[used >= len(NAMED)] - len(NAMED)) // STEPS]
    graded = {"settling": ages <= _SETTLED, "old": ages > _DARKEST / 2, "week": ages >= _WEEK}
    graded["slow"] = is_slow_start(used)
    return {NAMED[n] for n in used[used < len(NAMED)]} | {name for name, which in graded.items() if which.any()}


@cache
def far_scale(palette: str) -> Colours:
    """Return the colours of a whole node at 0 to 100 %, and then the same again for one whose low use is excused.

    The hues are those of a job, but the lightness rises with the waste instead of falling with age.
    """
    if palette == "contrast":
        return np.vstack([ramp(_WASTE), np.tile(np.array(rgb(EXCUSED), np.uint8), (STEPS, 1))])
    efficiency = np.linspace(0, 1, STEPS)
    lightness = np.interp(efficiency, list(_FAR_LIGHTNESS), list(_FAR_LIGHTNESS.values()))
    return np.vstack([_from_hsl(220 - 100 * efficiency, 1, each) for each in (lightness, np.full(STEPS, _CALM))])


@cache
def table(palette: str) -> Colours:
    """Red, green and blue for every shade."""
    column = PALETTES.index(palette)
    age, efficiency = np.repeat(_AGES, STEPS), np.tile(np.linspace(0, 1, STEPS), len(_AGES))
    if palette == "classic":
        hue = np.where(age <= _SETTLED, 120, 220 - 100 * efficiency)
        graded = _from_hsl(hue, 1, 0.6 - 0.4 * np.minimum(age / _DARKEST, 1))
        graded[age >= _WEEK] = rgb(_FIXED["week"][column])
    else:
        graded = np.tile(ramp(_WASTE), (len(_AGES), 1))
        graded[age <= _SETTLED] = rgb(_FIXED["young"][column])
    return np.vstack([np.array([rgb(_FIXED[name][column]) for name in NAMED], np.uint8), graded])


def scale(palette: str, age: float = PLAIN_AGE) -> Colours:
    """The colours of 0 to 100 % at one age."""
    return table(palette)[shades(np.full(STEPS, float(age)), np.linspace(0, 1, STEPS))]


def off_scale(palette: str) -> dict[str, str]:
    """The named shades that a busy core may have, and what each means."""
    by_age = (
        {"young": "under 1 min", "settling": "under 10 min", "week": "over 7 days"}
        if palette == "classic"
        else {"young": "under 10 min"}
    )
    return {**by_age, "over": "over 120 %", "busy": "no figure"}


def ramp(stops: dict[float, str]) -> Colours:
    """`STEPS` colours that pass through the stops."""
    channels = np.array([rgb(colour) for colour in stops.values()]).T
    blended = [np.interp(np.linspace(0, 1, STEPS), list(stops), channel) for channel in channels]
    return np.array(blended).T.round().astype(np.uint8)


def distinct(count: int = 48) -> Colours:
    """Colours for users: hues a golden angle apart, at three lightnesses."""
    number = np.arange(count, dtype=np.float64)
    return _from_hsl(number * 137.508 % 360, 0.62, 0.42 + number % 3 * 0.13)


def rgb(colour: str) -> tuple[int, int, int]:
    red, green, blue = bytes.fromhex(colour[1:])
    return red, green, blue


def to_hex(colour: ArrayLike) -> str:
    return "#" + np.asarray(colour, np.uint8).tobytes().hex()


def _from_hsl(hue: Floats, saturation: float, lightness: Floats) -> Colours:
    sector = (np.array([0, 8, 4]) + hue[:, None] / 30) % 12
    reach = (saturation * np.minimum(lightness, 1 - lightness))[:, None]
    channels = lightness[:, None] - reach * np.minimum(sector - 3, 9 - sector).clip(-1, 1)
    colours: Colours = (channels * 255 + 1e-9).astype(np.uint8)
    return colours
