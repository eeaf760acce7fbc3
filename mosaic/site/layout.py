"""Where each square of a view goes in a picture.

A node is a tile, tiles fill shelves with a cell between them, and a group of shelves has a heading. The page
does much the same for the shape of its window, in templates/js/wall/layout.js.
"""

import math
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from mosaic.analysis.columns import Ints
from mosaic.site.views import Strip

_HEADING_PIXELS = (190, 30)
_MOST_HEADINGS = 80
_PILES = (0, 1, 2, 4)
"""The heights, in headings, to which groups are piled until they fit, so that more share a row of headings."""
_PITCHES = (*range(48, 12, -2), *range(12, 0, -1))


@dataclass(frozen=True)
class Heading:
    text: str
    x: int
    y: int
    """The first row of cells below it."""
    width: int


@dataclass(frozen=True)
class Grid:
    runs: NDArray[np.int32]
    """For each cell, its row in the strip, or -1."""
    pitch: int
    """The pixels from one cell to the next."""
    headings: list[Heading]
    tiles: Ints = field(default_factory=lambda: np.empty((0, 5), np.int64))
    """A row for each tile: its node, and its left, top, width and height in cells."""


def lay_out(strip: Strip, width: int, height: int) -> Grid:
    """The grid with the largest squares that fits these pixels. It grows past them rather than lose its squares."""
    tiles = _Tiles(strip)
    area = float(((tiles.width + 1) * (tiles.rows[tiles.group] + 1)).sum())
    for pitch in (pitch for pitch in _PITCHES if pitch == 1 or area * pitch**2 <= width * height):
        # At one pixel a cell, the grid takes the picture's shape, with room for headings, rather than its width.
        shaped = int(math.sqrt(area * width / height * (1.4 if pitch == 1 else 1)))
        columns = max(width // max(pitch, 2), shaped, int(tiles.width.max(initial=1)))
        placings = (tiles.place(columns, pitch, pile) for pile in (_PILES if tiles.titled else (0,)))
        # The first that fits, or else the lowest.
        x, y, headings, rows = min(placings, key=lambda placing: max(placing[-1] * pitch, height))
        # Rather a taller picture than squares of one pixel.
        if rows * pitch <= height * (1.5 if pitch == 2 else 1) and columns * pitch <= width:
            break
    boxes = np.column_stack([tiles.node, x, y, tiles.width, -(-tiles.size // np.maximum(tiles.width, 1))])
    return Grid(tiles.paint(x, y, columns, max(rows, 1)), pitch, headings, boxes)


class _Tiles:
    """The part of each node that lies in one group."""

    def __init__(self, strip: Strip) -> None:
        self.order = np.argsort(strip.group.codes, kind="stable").astype(np.int32)
        node, group, millis = strip.node[self.order], strip.group.codes[self.order], strip.millis[self.order]
        begins = (np.diff(node, prepend=-1) != 0) | (np.diff(group, prepend=-1) != 0)
        first, tile = np.flatnonzero(begins), np.cumsum(begins) - 1
        self.node = node[first]
        # A square belongs to the run that covers its left edge.
        end = np.cumsum(millis)
        end -= (end - millis)[first][tile]
        self.squares = (end + 999) // 1000 - (end - millis + 999) // 1000
        self.size = np.bincount(tile, self.squares, len(first)).astype(np.int64)
        present, starts, self.group = np.unique(group[first], return_index=True, return_inverse=True)
        self.names = [strip.group.names[code] for code in present.tolist()]
        self.spans = list(zip(starts.tolist(), [*starts[1:].tolist(), len(first)], strict=False))
        self.rows = np.array([_tile_rows(self.size[start:stop]) for start, stop in self.spans], np.int64)
        self.width = -(-self.size // self.rows[self.group])
        self.along = np.append(0, np.cumsum(self.width + 1))
        """Where each tile would begin, were all on one shelf."""
        self.titled = len(self.names) <= _MOST_HEADINGS

    def place(self, columns: int, pitch: int, pile: int) -> tuple[Ints, Ints, list[Heading], int]:
        """The corner of each tile, the headings, and the rows of cells in all."""
        least, above = (math.ceil(pixels / pitch) for pixels in _HEADING_PIXELS) if self.titled else (1, 1)
        gap = max(least // 16, 3)
        x, y = np.zeros_like(self.size), np.zeros_like(self.size)
        headings, bottom = [], 0
        for band in self._bands(columns, gap, least, pile * above):
            stretch = (columns - gap * (len(band) - 1)) / sum(band.values()) if pile else 1
            left, top = 0, bottom + above
            for group, narrow in band.items():
                (start, stop), wide, shelf = self.spans[group], int(narrow * stretch), top
                headings.append(Heading(self.names[group], left, top, wide))
                while start < stop:
                    end = min(int(np.searchsorted(self.along, self.along[start] + wide + 1, side="right")) - 1, stop)
                    x[start:end], y[start:end] = left + self.along[start:end] - self.along[start], shelf
                    start, shelf = end, shelf + int(self.rows[group]) + 1
                left, bottom = left + wide + gap, max(bottom, shelf)
        return x, y, headings if self.titled else [], bottom

    def _bands(self, columns: int, gap: int, least: int, lowest: int) -> list[dict[int, int]]:
        """The groups that stand side by side, with the width at which each is about `lowest` rows high."""
        bands: list[dict[int, int]] = []
        left = columns
        for group, (start, stop) in enumerate(self.spans):
            shelves = max(lowest // (int(self.rows[group]) + 1), 1)
            length, widest = int(self.along[stop] - self.along[start]) - 1, int(self.width[start:stop].max())
            wide = min(max(min(length // shelves + widest, length), least), columns)
            if left + wide > columns:
                bands.append({})
                left = 0
            bands[-1][group] = wide
            left += wide + gap
        return bands

    def paint(self, x: Ints, y: Ints, columns: int, rows: int) -> NDArray[np.int32]:
        """Each tile is filled row by row."""

        def for_squares(values: Ints) -> NDArray[np.int32]:
            return np.repeat(values.astype(np.int32), self.size)

        number = np.arange(self.size.sum(), dtype=np.int32) - for_squares(np.cumsum(self.size) - self.size)
        down, across = np.divmod(number, for_squares(self.width))
        cells = np.full(rows * columns, -1, np.int32)
        cells[for_squares(y * columns + x) + down * columns + across] = np.repeat(self.order, self.squares)
        return cells.reshape(rows, columns)


def _tile_rows(sizes: Ints) -> int:
    """A power of two that makes the typical tile about square, and the largest no wider than 16 to 1."""
    typical = max(float(sizes.mean()), float(sizes.max()) / 16, 1)
    return 1 << int(math.log2(typical) / 2 + 0.3)
