"""The PNGs: each view whole, as a thumbnail and as a legend, and the two labels. They hold nothing private."""

from collections.abc import Iterator

from PIL import Image, ImageDraw, ImageOps

from mosaic.analysis.cluster import Cluster
from mosaic.analysis.totals import data_time
from mosaic.site import palette
from mosaic.site.drawing import blank, cross, cross_out, draw_squares, font, shortened, to_png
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
    drawn: dict[str, list[bytes]] = {}
    for key, view in {**wall.views, "wall": wall.opening}.items():
        if view.key not in drawn:
            grid = lay_out(view.strip, *_WALL)
            squares = draw_squares(view.strip, grid, cluster.config.palette, grid.pitch)
            small = _thumbnail(cluster, view, grid, squares)
            marked = cross_out(squares, view.strip, grid, view.failing)
            images = (_with_headings(marked, grid, view), small, _legend(view, cluster.config.palette))
            drawn[view.key] = list(map(to_png, images))
        yield from zip(picture_names(key), drawn[view.key], strict=True)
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


def _with_headings(squares: Image.Image, grid: Grid, view: View) -> Image.Image:
    if not view.size:
        return _label(view.empty, view.title)
    pen = ImageDraw.Draw(squares)
    for heading in grid.headings:
        text = shortened(heading.text, 15, heading.width * grid.pitch)
        pen.text((heading.x * grid.pitch, heading.y * grid.pitch - 8), text, palette.TEXT, font(15), "ls")
    return ImageOps.expand(squares, _MARGIN, palette.BACKGROUND)


def _thumbnail(cluster: Cluster, view: View, grid: Grid, drawn: Image.Image | None) -> Image.Image:
    width, height = THUMBNAIL
    image, pen = blank(width, height)
    room = (width - 2 * _MARGIN, height - 72)
    if view.size:
        rows, columns = grid.runs.shape
        scale = min(room[0] / columns, room[1] / rows)
        if scale >= 3:
            squares = draw_squares(view.strip, grid, cluster.config.palette, int(scale))
        else:
            plain = drawn if drawn and grid.pitch == 1 else draw_squares(view.strip, grid, cluster.config.palette, 1)
            squares = plain.resize((max(int(columns * scale), 1), max(int(rows * scale), 1)), Image.Resampling.BOX)
        squares = cross_out(squares, view.strip, grid, view.failing)
        image.paste(squares, ((width - squares.width) // 2, 40 + (room[1] - squares.height) // 2))
    else:
        pen.text((width / 2, height / 2), view.empty, palette.MUTED, font(18), "mm")
    figure = f"{format_percent(view.totals.efficiency)} efficient" if view.totals.efficiency is not None else ""
    if view.key == "gpu" and view.is_known:
        figure = f"{format_number(view.totals.gpus['busy'])} busy"
    title = shortened(_title(cluster), 18, room[0] - font(18).getlength(figure) - 20)
    pen.text((_MARGIN, 28), title, palette.TEXT, font(18), "ls")
    pen.text((width - _MARGIN, 28), figure, palette.TEXT, font(18), "rs")
    size = format_count(view.size, view.unit)
    pen.text((_MARGIN, height - 12), _CAPTIONS.get(view.key, "{}").format(size), palette.MUTED, font(13), "ls")
    stale = any(source.stale for source in cluster.sources)
    time = ("stale data, " if stale else "") + format_local_time(data_time(cluster))
    pen.text((width - _MARGIN, height - 12), time, _WARNING if stale else palette.MUTED, font(13), "rs")
    return image


def _legend(view: View, palette_name: str) -> Image.Image:
    """The counts on the left, and the key to the colours of busy squares on the right."""
    counts, colours = view.legend, palette.table(palette_name)
    image, pen = blank(560, 24 * (10 + bool(view.failing_nodes)) + 2 * _MARGIN)

    def swatch(x: int, y: int, name: str, text: str) -> None:
        fill = palette.EXCUSED if name == "excused" else palette.to_hex(colours[palette.NAMED.index(name)])
        pen.rectangle((x, y + 4, x + 15, y + 19), fill, palette.OUTLINE if name == "idle" else None)
        pen.text((x + 24, y + 12), text, palette.TEXT, font(14), "lm")

    def gradient(x: int, y: int, width: int, age: float) -> None:
        image.paste(Image.fromarray(palette.scale(palette_name, age)[None]).resize((width, 16)), (x, y + 4))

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

    if view.failing_nodes:
        cross(pen, _MARGIN, y + 28, _MARGIN + 15, y + 43)
        pen.text((_MARGIN + 24, y + 36), "failing nodes", palette.TEXT, font(14), "lm")
        pen.text((230, y + 36), format_number(view.failing_nodes), palette.TEXT, font(14), "rm")

    x, y, by_age = 270, _MARGIN, view.key != "gpu" and palette_name == "classic"
    pen.text((x, y + 12), "GPU use" if view.key == "gpu" else "CPU efficiency", palette.TEXT, font(14), "lm")
    for age, text in {601: "10 min", 3600: "1 h", 7200: "2 h and on"}.items() if by_age else [(palette.PLAIN_AGE, "")]:
        gradient(x, y := y + 22, 190, age)
        pen.text((x + 198, y + 12), text, palette.MUTED, font(13), "lm")
    y += 22
    for offset, text, anchor in ((0, "0 %", "lm"), (95, "50 %", "mm"), (190, "100 %", "rm")):
        pen.text((x + offset, y + 9), text, palette.MUTED, font(13), anchor)
    for name, text in ({"busy": "no figure"} if view.key == "gpu" else palette.off_scale(palette_name)).items():
        swatch(x, y := y + 24, name, text)
    if palette_name == "contrast":
        swatch(x, y + 24, "excused", palette.EXCUSED_MEANS)
    return image


def _label(large: str, small: str) -> Image.Image:
    large = shortened(large, 30, 900)
    image, pen = blank(max(font(30).getlength(large), font(13).getlength(small)) + 2 * _MARGIN, 76)
    pen.text((_MARGIN, 40), large, palette.TEXT, font(30), "ls")
    pen.text((_MARGIN, 63), small, palette.MUTED, font(13), "ls")
    return image
