"""A person's cores as a small wall, in a few bands of use that take their colours from the contrast palette."""

import math
from typing import NamedTuple

import numpy as np

from mosaic.analysis.columns import Ints, Labels, sum_by
from mosaic.report import Report
from mosaic.site import palette
from mosaic.units import format_number

COLUMNS = 32
_MOST_SQUARES = 12 * COLUMNS
_IDLE_BELOW = 0.3

_SCALE = palette.scale("contrast")
_NAMED = dict(zip(palette.NAMED, map(palette.to_hex, palette.table("contrast")), strict=False))
BANDS = {
    "idle": ("mostly idle", palette.to_hex(_SCALE[10])),
    "part": ("partly idle", palette.to_hex(_SCALE[50])),
    "busy": ("well used", palette.to_hex(_SCALE[70])),
    "over": ("overloaded", _NAMED["over"]),
    "excused": ("excused for low use", palette.EXCUSED),
    "young": ("just started", _NAMED["young"]),
    "unknown": ("not measured", _NAMED["busy"]),
    "paused": ("suspended", _NAMED["claimed"]),
}
"""For each class of the style sheet, its meaning and colour."""
TONES = tuple(BANDS)


class Band(NamedTuple):
    tone: str
    label: str
    path: str
    """Its squares, for an SVG of `COLUMNS` units across."""


class SmallWall(NamedTuple):
    bands: list[Band]
    rows: int
    cores_a_square: int


def tones(report: Report) -> Ints:
    """Return an index into `TONES` for each job that has started."""
    job = report.cluster.job
    shade = palette.shades(job.wall, job.efficiency)
    low = palette.is_amber(shade)
    tests = {
        "paused": ~job.running,
        "young": (job.wall <= 600) | ~job.working,
        "unknown": np.isnan(job.efficiency) | job.caveats.where("cpu", "unknown"),
        "over": shade == palette.OVER,
        "excused": low & (report.verdicts.excuse > 0),
        "idle": low & (job.efficiency < _IDLE_BELOW),
        "part": low,
    }
    return np.select(list(tests.values()), list(map(TONES.index, tests)), TONES.index("busy"))


def cores_by_tone(report: Report, person: Labels, tone: Ints) -> dict[str, list[float]]:
    """Return each person's cores in each of `TONES`. A job's figure colours only the cores that it covers."""
    job, width = report.cluster.job, len(TONES)
    held = np.where(job.waiting, 0, job.cores)
    covered = np.where(job.running, np.fmin(held, job.numbers("cores_measured")), held)
    table = sum_by(person.codes * width + tone, covered, len(person.names) * width).reshape(-1, width)
    table[:, TONES.index("unknown")] += person.total(held - covered)
    return dict(zip(person.names, table.round(3).tolist(), strict=True))


def small_wall(cores: list[float]) -> SmallWall:
    """Lay out the bands one after another. Each gets at least a square."""
    scale = 1
    while sum(cores) / scale > _MOST_SQUARES:
        scale *= 2
    bands, first = [], 0
    for (tone, (meaning, _)), amount in zip(BANDS.items(), cores, strict=True):
        if amount > 0:
            last = first + max(round(amount / scale), 1)
            bands.append(Band(tone, f"{format_number(amount)} {meaning}", _path(first, last)))
            first = last
    return SmallWall(bands, math.ceil(first / COLUMNS), scale)


def _path(first: int, last: int) -> str:
    """Cover a range of squares with at most three rectangles."""
    parts = []
    while first < last:
        row, column = divmod(first, COLUMNS)
        width = min(COLUMNS - column, last - first)
        height = (last - first) // COLUMNS if width == COLUMNS else 1
        parts.append(f"M{column} {row}h{width}v{height}h-{width}z")
        first += width * height
    return "".join(parts)
