"""Frames for the time slider, and the time-lapse and dated thumbnails under `movie/`."""

import struct
import time
from functools import partial

from PIL import GifImagePlugin, Image

from mosaic.analysis.cluster import Cluster
from mosaic.analysis.totals import data_time
from mosaic.history.frames import Frame, Frames
from mosaic.site.drawing import to_png
from mosaic.site.pictures import THUMBNAIL, thumbnail
from mosaic.site.publish import Folder
from mosaic.site.scripts import deflated, script
from mosaic.site.squares import squares_script
from mosaic.site.views import Wall

_MILLISECONDS_A_FRAME = 200
_LOOP_FOR_EVER = b"!\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"


def keep_frame(cluster: Cluster, wall: Wall, frames: Frames) -> None:
    """Add the present to the replay, if it is due."""

    def make() -> Frame:
        image = thumbnail(cluster, wall.opening)
        indexed = image.quantize(method=Image.Quantize.FASTOCTREE)
        part = GifImagePlugin.getdata(indexed, duration=_MILLISECONDS_A_FRAME, include_color_table=True)
        names = script(deflated([node.name for node in cluster.nodes]))
        return Frame(to_png(image), b"".join(part), squares_script(cluster, wall), names)

    if not all(source.stale for source in cluster.sources):
        frames.add(int(data_time(cluster)), make)


def put_replay(frames: Frames, times: list[int], *folders: Folder) -> None:
    # GIF, as slides play nothing else. Each frame is encoded once, when it is kept, and here they are only joined.
    header = b"GIF89a" + struct.pack("<HHBBB", *THUMBNAIL, 0x70, 0, 0) + _LOOP_FOR_EVER
    movie = b"".join((header, *map(frames.movie_part, times), b";"))
    for folder in folders if times else ():
        folder.put_changed("movie/timelapse.gif", movie)
        for moment in times:
            folder.put_once(f"frames/{moment}.js", partial(frames.squares, moment))
            dated = time.strftime("movie/%Y%m%dT%H%M%SZ.png", time.gmtime(moment))
            folder.put_once(dated, partial(frames.thumbnail, moment))


def _put_names(frames: Frames, times: list[int], admin: Folder) -> None:
    """Publish the names of each frame's nodes."""

    def names(moment: int) -> bytes:
        return frames.names(moment) or script(None)

    for moment in times:
        admin.put_once(f"frames/{moment}.names.js", partial(names, moment))
