"""The PNGs: each view whole, as a thumbnail and as a legend, and the two labels. They hold nothing private."""

from collections.abc import Iterator, Sequence
from itertools import chain

from PIL import Image, ImageDraw, ImageOps

from mosaic.analysis.cluster import Cluster
from mosaic.analysis.totals import data_time
from mosaic.site import palette
from mosaic.site._marks import MARKS, NodeMark
from mosaic.site.drawing import NEAR, blank, draw_marks, draw_squares, font, mark_nodes, shortened, to_png
from mosaic.site.layout import Grid, lay_out
from mosaic.site.views import View, Wall
from mosaic.units import format_count, format_local_time, format_number, format_percent

_WALL = (1600, 900)
THUMBNAIL = (640, 400)
_MARGIN = 14
_CAPTIONS = {"sugar": "{} with a job", "glidein": "{} of glideins"}
_WARNING = "#ffb454"


def picture_names(key: str) -> tuple[str, str, str]:
    """The files of a view's whole picture, thumbnail and legend."""
    return (
        ("wall.png", "sys.png", "legend.png")
        if key == "wall"
        else (f"{key}-wall.png", f"{key}.png", f"{key}-legend.png")
    )


def pictures(cluster: Cluster, wall: Wall) -> Iterator[tuple[str, bytes]]:
    return chain(*_in_groups(cluster, wall))


def _in_groups(cluster: Cluster, wall: Wall) -> list[Iterator[tuple[str, bytes]]]:
    """Return the files of `pictures` in groups, each of which is drawn when it is read."""
    shown = {**wall.views, "wall": wall.opening}
    views = {view.key: view for view in shown.values()}
    keys = {drawn: [key for key, view in shown.items() if view.key == drawn] for drawn in views}
    return [*(_of_view(cluster, views[drawn], keys[drawn]) for drawn in views), _labels(cluster, wall)]


def _of_view(cluster: Cluster, view: View, keys: Sequence[str]) -> Iterator[tuple[str, bytes]]:
    """Draw a view once, and yield its files under the names of each of these keys."""
    grid = lay_out(view.strip, *_WALL)
    squares = draw_squares(view.strip, grid, cluster.config.palette, grid.pitch)
    small = _thumbnail(cluster, view, grid, squares)
    files = list(map(to_png, (_whole(squares, grid, view), small, _legend(view, cluster.config.palette, grid))))
    for key in keys:
        yield from zip(picture_names(key), files, strict=True)


def _labels(cluster: Cluster, wall: Wall) -> Iterator[tuple[str, bytes]]:
    whole = wall.views["wall"].totals
    covered = f", known for {format_percent(whole.coverage)} of busy cores" if whole.efficiency is not None else ""
    yield "effcy.png", to_png(_label(format_percent(whole.efficiency), f"CPU efficiency{covered}"))
    size = f"{format_count(whole.cores['total'], 'core')}, {format_count(whole.nodes, 'node')}"
    yield "label.png", to_png(_label(_title(cluster), f"{size}, {format_local_time(data_time(cluster))}"))


def thumbnail(cluster: Cluster, view: View) -> Image.Image:
    """The view's thumbnail alone."""
    return _thumbnail(cluster, view, lay_out(view.strip, *_WALL), None)


def _title(cluster: Cluster) -> str:
    return cluster.config.title + (" (simulated)" if cluster.simulated else "")


def _whole(squares: Image.Image, grid: Grid, view: View) -> Image.Image:
    if not view.size:
        return _label(view.empty, view.title)
    image = ImageOps.expand(squares, _MARGIN, palette.BACKGROUND)
    _annotate(image, grid, view, (_MARGIN, _MARGIN), grid.pitch, 15)
    return image


def _annotate(image: Image.Image, grid: Grid, view: View, corner: tuple[int, int], scale: float, size: int) -> None:
    """Add the headings, where there is room for text of this size, and the marks."""
    pen = ImageDraw.Draw(image)
    room = grid.headings[0].y * scale if grid.headings else 0
    for heading in grid.headings if room >= size - 2 else ():
        place = (corner[0] + heading.x * scale, corner[1] + heading.y * scale - min((room - size) / 2 + 2, 8))
        pen.text(place, shortened(heading.text, size, heading.width * scale), palette.TEXT, font(size), "ls")
    mark_nodes(image, grid, view.marked, corner, scale)


def _thumbnail(cluster: Cluster, view: View, grid: Grid, drawn: Image.Image | None) -> Image.Image:
    width, height = THUMBNAIL
    image, pen = blank(width, height)
    room, palette_name = (width - 2 * _MARGIN, height - 88), cluster.config.palette
    if view.size:
        rows, columns = grid.runs.shape
        scale = min(room[0] / columns, room[1] / rows)
        if scale >= NEAR:
            squares = draw_squares(view.strip, grid, palette_name, scale := int(scale))
        else:
            pitch = 1 if scale < 1.5 else NEAR - 1
            plain = drawn if drawn and grid.pitch == pitch else draw_squares(view.strip, grid, palette_name, pitch)
            squares = plain.resize((max(int(columns * scale), 1), max(int(rows * scale), 1)), Image.Resampling.BOX)
        corner = ((width - squares.width) // 2, 38 + (room[1] - squares.height) // 2)
        image.paste(squares, corner)
        _annotate(image, grid, view, corner, scale, 10)
        _short_key(image, view, palette_name, height - 36, far=scale < NEAR)
    else:
        pen.text((width / 2, height / 2), view.empty, palette.MUTED, font(18), "mm")
    figure = f"{format_percent(view.totals.efficiency)} efficient" if view.totals.efficiency is not None else ""
    if view.key == "gpu" and view.is_known:
        figure = f"{format_number(view.totals.gpus['busy'])} busy"
    title = shortened(_title(cluster), 18, room[0] - font(18).getlength(figure) - 20)
    pen.text((_MARGIN, 28), title, palette.TEXT, font(18), "ls")
    pen.text((width - _MARGIN, 28), figure, palette.TEXT, font(18), "rs")
    size = format_count(view.size, view.unit)
    told = view.size and view.is_known and view.key != "sugar"
    busy = f", {format_percent(view.legend['busy'] / view.size)} busy" if told else ""
    pen.text((_MARGIN, height - 12), _CAPTIONS.get(view.key, "{}").format(size) + busy, palette.MUTED, font(13), "ls")
    stale = any(source.stale for source in cluster.sources)
    time = ("stale data, " if stale else "") + format_local_time(data_time(cluster))
    pen.text((width - _MARGIN, height - 12), time, _WARNING if stale else palette.MUTED, font(13), "rs")
    return image


def _short_key(image: Image.Image, view: View, palette_name: str, y: int, far: bool) -> None:
    """Write one line: the scale, the counts of marked nodes, and as many states as then fit."""
    pen, small = ImageDraw.Draw(image), font(11)

    def write(x: float, text: str, ink: str = palette.MUTED) -> float:
        pen.text((x, y), text, ink, small, "lm")
        return x + small.getlength(text)

    x = write(_MARGIN, "use 0" if view.key == "gpu" else "efficiency 0") + 4
    scale = palette.far_scale(palette_name)[: palette.STEPS] if far else palette.scale(palette_name)
    image.paste(Image.fromarray(scale[None]).resize((48, 9)), (int(x), y - 4))
    x = write(x + 52, "100 %") + 12
    for mark, text in _key_entries(view, palette_name, far):
        if x + 13 + small.getlength(text) <= image.width - _MARGIN:
            draw_marks(pen, mark, (x, y - 4, 8, 8))
            x = write(x + 13, text, palette.TEXT if text[0].isdigit() else palette.MUTED) + 10


def _key_entries(view: View, palette_name: str, far: bool) -> list[tuple[NodeMark, str]]:
    """List the marks and states of a view, the most telling first."""

    def box(shade: str) -> NodeMark:
        if shade == "idle":
            return MARKS["down"]._replace(colour=palette.FAR_IDLE if far else palette.OUTLINE, filled=far)
        return MARKS["down"]._replace(colour=palette.to_hex(palette.table(palette_name)[palette.NAMED.index(shade)]))

    marks = [
        (MARKS[name], f"{format_number(count) if n else format_count(count, 'node')} {name}")
        for n, (name, count) in enumerate(view.mark_counts.items())
    ]
    if not far and palette_name == "classic" and view.misleads:
        marks.insert(1, (MARKS["down"]._replace(colour=palette.SLOW_START), "dot: young, under 50 %"))
    counts = {state: count for state, count in view.legend.items() if count and state not in ("busy", "down")}
    states = [(box(view.shade_name(state)), state) for state in sorted(counts, key=lambda state: -counts[state])]
    meanings = {"busy": "no figure"} if far else palette.off_scale(palette_name)
    special = [(box(shade), text) for shade, text in meanings.items() if shade in view.shades]
    return [*marks[:3], *states[:1], *marks[3:], *states[1:], *special]


def _legend(view: View, palette_name: str, grid: Grid) -> Image.Image:
    """The counts on the left, and the key to the colours of busy squares on the right."""
    counts, colours = view.legend, palette.table(palette_name)
    image, pen = blank(560, 24 * max(10 + len(view.mark_counts), 12) + 2 * _MARGIN)
    far = grid.pitch < NEAR

    def swatch(x: int, y: int, name: str, text: str) -> None:
        fill = palette.EXCUSED if name == "excused" else palette.to_hex(colours[palette.NAMED.index(name)])
        fill = palette.FAR_IDLE if far and name == "idle" else fill
        pen.rectangle((x, y + 4, x + 15, y + 19), fill, palette.OUTLINE if name == "idle" else None)
        pen.text((x + 24, y + 12), text, palette.TEXT, font(14), "lm")

    def gradient(x: int, y: int, width: int, age: float | None) -> None:
        scale = palette.far_scale(palette_name)[: palette.STEPS] if age is None else palette.scale(palette_name, age)
        image.paste(Image.fromarray(scale[None]).resize((width, 16)), (x, y + 4))

    for row, (state, count) in enumerate([*counts.items(), ("total", view.size)]):
        y = _MARGIN + 24 * row
        if state == "total":
            pen.line((_MARGIN, y, 230, y), palette.OUTLINE)
            pen.text((_MARGIN + 24, y + 13), f"{view.unit}s", palette.TEXT, font(14), "lm")
        else:
            swatch(_MARGIN, y, view.shade_name(state), state)
        if state == "busy":
            gradient(_MARGIN, y, 16, palette.PLAIN_AGE)
        ink = palette.GLIDEIN_BUSY if (view.key, state) == ("glidein", "busy") else palette.TEXT
        pen.text((230, y + 12), format_number(count), ink if count else palette.MUTED, font(14), "rm")

    for name, nodes in view.mark_counts.items():
        draw_marks(pen, MARKS[name], (_MARGIN, (y := y + 24) + 4, 15, 15))
        pen.text((_MARGIN + 24, y + 12), f"{name} nodes", palette.TEXT, font(14), "lm")
        pen.text((230, y + 12), format_number(nodes), palette.TEXT, font(14), "rm")

    x, y, by_age = 270, _MARGIN, view.key != "gpu" and palette_name == "classic"
    pen.text((x, y + 12), "GPU use" if view.key == "gpu" else "CPU efficiency", palette.TEXT, font(14), "lm")
    ages = {601: "10 min", 3600: "1 h", 7200: "2 h and on"} if by_age else {palette.PLAIN_AGE: ""}
    for age, text in (*ages.items(), (None, "whole nodes")):
        gradient(x, y := y + 22, 190, age)
        pen.text((x + 198, y + 12), text, palette.MUTED, font(13), "lm")
    y += 22
    for offset, text, anchor in ((0, "0 %", "lm"), (95, "50 %", "mm"), (190, "100 %", "rm")):
        pen.text((x + offset, y + 9), text, palette.MUTED, font(13), anchor)
    for name, text in ({"busy": "no figure"} if view.key == "gpu" else palette.off_scale(palette_name)).items():
        swatch(x, y := y + 24, name, text)
    if palette_name == "contrast":
        swatch(x, y + 24, "excused", palette.EXCUSED_MEANS)
    elif "slow" in view.shades:
        swatch(x, y + 24, "settling", "young, under 50 %")
        pen.rectangle((x + 5, y + 33, x + 10, y + 38), palette.SLOW_START)
    return image


def _label(large: str, small: str) -> Image.Image:
    large = shortened(large, 30, 900)
    image, pen = blank(max(font(30).getlength(large), font(13).getlength(small)) + 2 * _MARGIN, 76)
    pen.text((_MARGIN, 40), large, palette.TEXT, font(30), "ls")
    pen.text((_MARGIN, 63), small, palette.MUTED, font(13), "ls")
    return image
