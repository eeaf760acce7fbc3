"""Squares and lettering, for the PNGs."""

import io
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from mosaic.model import HELD, STATES
from mosaic.site import palette
from mosaic.site.layout import Grid
from mosaic.site.views import Strip
from mosaic.units import printable

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont
_Pixels = NDArray[np.uint32]

_HELD = [STATES.index(state) for state in HELD]
_IDLE = STATES.index("idle")
_SMALLEST_CROSS = 11


def draw_squares(strip: Strip, grid: Grid, palette_name: str, pitch: int) -> Image.Image:
    """The cells at `pitch` pixels each. Gaps within a job are a darker shade of it, so that it reads as one piece."""
    background, outline = (_packed(np.array([palette.rgb(c)]))[0] for c in (palette.BACKGROUND, palette.OUTLINE))
    colours, shade = strip.colours(palette_name)
    if pitch < 5:
        colours[_IDLE] = np.array(palette.rgb(palette.OUTLINE)) // 2
    body = np.append(_packed(colours)[shade], background)[grid.runs]
    if pitch < 3:
        return _image(body.repeat(pitch, 0).repeat(pitch, 1) if pitch > 1 else body)

    def for_cells(values: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.append(values, False)[grid.runs]

    rows, columns = grid.runs.shape
    side = pitch - max(pitch // 10, 1)
    dark = np.append(_packed(colours * 0.72)[shade], background)[grid.runs]
    padded, held = np.pad(grid.runs, (0, 1), constant_values=-1), for_cells(np.isin(strip.state, _HELD))
    right, below = held & (padded[:-1, 1:] == grid.runs), held & (padded[1:, :-1] == grid.runs)
    edge = np.where(for_cells(strip.shade == _IDLE) & (pitch >= 5), outline, body)
    dot = slice(side * 3 // 8, side - side * 3 // 8)
    pixels = np.empty((rows, pitch, columns, pitch), np.uint32)
    for down, across, cells in (
        (slice(side), slice(side), edge),
        (slice(1, side - 1), slice(1, side - 1), body),
        (dot, dot, np.where(for_cells(strip.estimated) & (pitch >= 4), background, body)),
        (slice(side), slice(side, None), np.where(right, dark, background)),
        (slice(side, None), slice(side), np.where(below, dark, background)),
        (slice(side, None), slice(side, None), np.where(right & below, dark, background)),
    ):
        pixels[:, down, :, across] = cells[:, None, :, None]
    return _image(pixels.reshape(rows * pitch, columns * pitch))


def cross_out(image: Image.Image, strip: Strip, grid: Grid, nodes: Sequence[int]) -> Image.Image:
    """Return a picture of the grid, at any scale, with a cross over each of these nodes."""
    if not nodes:
        return image
    marked = image.copy()
    pen, scale = ImageDraw.Draw(marked), image.width / grid.runs.shape[1]
    rows, columns = np.nonzero(np.append(np.isin(strip.node, nodes), False)[grid.runs])
    owner = strip.node[grid.runs[rows, columns]]
    for node in np.unique(owner):
        x, y = columns[owner == node], rows[owner == node]
        cross(pen, x.min() * scale, y.min() * scale, (x.max() + 1) * scale - 1, (y.max() + 1) * scale - 1)
    return marked


def cross(pen: ImageDraw.ImageDraw, left: float, top: float, right: float, bottom: float) -> None:
    """Draw the mark of a failing node: a crossed box, never too small to see. Its dark edge sets it off any colour."""
    across, down = (max(_SMALLEST_CROSS - length, 0) / 2 for length in (right - left, bottom - top))
    left, top, right, bottom = left - across, top - down, right + across, bottom + down
    line = [
        (left, top),
        (right, bottom),
        (right, top),
        (left, top),
        (left, bottom),
        (right, top),
        (right, bottom),
        (left, bottom),
    ]
    width = 2 if min(right - left, bottom - top) > 2 * _SMALLEST_CROSS else 1
    pen.line(line, "black", width + 2)
    pen.line(line, palette.FAILING, width)


def blank(width: float, height: float) -> tuple[Image.Image, ImageDraw.ImageDraw]:
    image = Image.new("RGB", (int(width), int(height)), palette.BACKGROUND)
    return image, ImageDraw.Draw(image)


@cache
def font(size: int) -> Font:
    """DejaVu where the host has it, as it covers far more scripts than Pillow's own font."""
    try:
        return ImageFont.truetype("DejaVuSans.ttf", size, layout_engine=ImageFont.Layout.BASIC)
    except OSError:
        return ImageFont.load_default(size)


def shortened(text: str, size: int, width: float) -> str:
    """The text on one line, cut to fit."""
    text = printable(text[:300])
    if font(size).getlength(text) <= width:
        return text
    while text and font(size).getlength(text + "...") > width:
        text = text[: len(text) * 9 // 10]
    return text + "..."


def to_png(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG", compress_level=1 if image.width * image.height > 500_000 else 4)
    return file.getvalue()


def _packed(colours: NDArray[np.generic]) -> _Pixels:
    """A whole pixel in one number, which NumPy moves far faster than three."""
    return np.pad(colours.astype(np.uint8), ((0, 0), (0, 1))).view(np.uint32).ravel()


def _image(pixels: _Pixels) -> Image.Image:
    return Image.frombytes("RGB", pixels.shape[::-1], pixels.tobytes(), "raw", "RGBX")
