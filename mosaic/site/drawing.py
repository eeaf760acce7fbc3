"""Squares and lettering, for the PNGs."""

import io
import math
from functools import cache

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from mosaic.analysis.columns import Ints
from mosaic.model import HELD, STATES
from mosaic.site import palette
from mosaic.site._marks import MARKS, RINGED, NodeMark
from mosaic.site.layout import Grid
from mosaic.site.views import Strip
from mosaic.units import printable

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont
_Pixels = NDArray[np.uint32]

_HELD = [STATES.index(state) for state in HELD]
_IDLE = STATES.index("idle")
NEAR = 5
"""From this many pixels a cell, squares can be told apart."""
_MARK_PIXELS = (3, 11, 22)
"""The side of a mark: among a great many, on a node that is too small for it, and at most."""


def draw_squares(strip: Strip, grid: Grid, palette_name: str, pitch: int) -> Image.Image:
    """The cells at `pitch` pixels each. Gaps within a job are a darker shade of it, so that it reads as one piece."""
    if pitch < NEAR:
        return _from_far(strip, grid, palette_name, pitch)
    background, outline, blue = _packed(
        np.array(list(map(palette.rgb, (palette.BACKGROUND, palette.OUTLINE, palette.SLOW_START))))
    )
    colours, shade = strip.colours(palette_name)
    body = np.append(_packed(colours)[shade], background)[grid.runs]

    def for_cells(values: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.append(values, False)[grid.runs]

    rows, columns = grid.runs.shape
    side = pitch - max(pitch // 10, 1)
    dark = np.append(_packed(colours * 0.72)[shade], background)[grid.runs]
    padded, held = np.pad(grid.runs, (0, 1), constant_values=-1), for_cells(np.isin(strip.state, _HELD))
    right, below = held & (padded[:-1, 1:] == grid.runs), held & (padded[1:, :-1] == grid.runs)
    edge = np.where(for_cells(strip.shade == _IDLE), outline, body)
    slow = for_cells(palette.is_slow_start(strip.shade) & (palette_name == "classic"))
    dot = slice(side * 3 // 8, side - side * 3 // 8)
    pixels = np.empty((rows, pitch, columns, pitch), np.uint32)
    for down, across, cells in (
        (slice(side), slice(side), edge),
        (slice(1, side - 1), slice(1, side - 1), body),
        (dot, dot, np.where(slow, blue, np.where(for_cells(strip.estimated), background, body))),
        (slice(side), slice(side, None), np.where(right, dark, background)),
        (slice(side, None), slice(side), np.where(below, dark, background)),
        (slice(side, None), slice(side, None), np.where(right & below, dark, background)),
    ):
        pixels[:, down, :, across] = cells[:, None, :, None]
    return _image(pixels.reshape(rows * pitch, columns * pitch))


def _from_far(strip: Strip, grid: Grid, palette_name: str, pitch: int) -> Image.Image:
    """Each node in one colour. At a pixel a cell the gaps are closed, as they would make a pattern when scaled."""
    colours, rows = strip.far_colours(palette_name)
    background = _packed(np.array([palette.rgb(palette.BACKGROUND)]))[0]
    body = np.append(_packed(colours)[rows], background)[grid.runs]
    if pitch > 1:
        return _image(body.repeat(pitch, 0).repeat(pitch, 1))
    np.copyto(body[:, 1:], body[:, :-1], where=body[:, 1:] == background)
    np.copyto(body[1:], body[:-1], where=body[1:] == background)
    return _image(body)


def mark_nodes(image: Image.Image, grid: Grid, marked: dict[str, Ints], corner: tuple[int, int], scale: float) -> None:
    """Draw the marks on a picture that has the grid at this corner, with `scale` pixels a cell."""
    pen, (least, usual, most) = ImageDraw.Draw(image), _MARK_PIXELS
    for name, rows in reversed(marked.items()):
        if name == "down" and scale >= NEAR:
            continue
        mark, tiles = MARKS[name], grid.tiles[np.isin(grid.tiles[:, 0], rows), 1:] * scale
        side = min(max(math.sqrt(mark.share * image.width * image.height / max(len(tiles), 1)), least), usual)
        boxes = []
        for left, top, width, height in tiles.tolist():
            x, y = corner[0] + left + (width - 1) / 2, corner[1] + top + (height - 1) / 2
            if name in ("down", "failing"):
                across, down = max(width - 1, side) / 2, max(height - 1, side) / 2
            else:
                across = down = max(min(0.6 * width, 0.6 * height, most), side) / 2
            if name == "down" and len(tiles) <= RINGED and max(width, height) < usual:
                radius = math.hypot(across, down) + 5
                pen.ellipse((x - radius - 1, y - radius - 1, x + radius + 1, y + radius + 1), None, "black", 4)
                pen.ellipse((x - radius, y - radius, x + radius, y + radius), None, palette.TEXT, 2)
            boxes.append((x - across, y - down, 2 * across, 2 * down))
        draw_marks(pen, mark, *boxes)


def draw_marks(pen: ImageDraw.ImageDraw, mark: NodeMark, *boxes: tuple[float, float, float, float]) -> None:
    """Draw a mark in each box of left, top, width and height. Its dark edge sets it off any colour."""
    closed = (*mark.points, mark.points[0])
    lines = [[(round(left + x * wide), round(top + y * high)) for x, y in closed] for left, top, wide, high in boxes]
    smallest = min((min(box[2:]) for box in boxes), default=0)
    thickness = 2 if smallest > _MARK_PIXELS[2] else 1
    for line in lines if smallest >= NEAR else ():
        pen.line(line, "black", thickness + 2)
    for line in lines:
        if mark.filled:
            pen.polygon(line, mark.colour)
        else:
            pen.line(line, mark.colour, thickness)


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
    image.save(file, "PNG", compress_level=1 if image.width * image.height > 500_000 else 2)
    return file.getvalue()


def _packed(colours: NDArray[np.generic]) -> _Pixels:
    """A whole pixel in one number, which NumPy moves far faster than three."""
    return np.pad(colours.astype(np.uint8), ((0, 0), (0, 1))).view(np.uint32).ravel()


def _image(pixels: _Pixels) -> Image.Image:
    return Image.frombytes("RGB", pixels.shape[::-1], pixels.tobytes(), "raw", "RGBX")
