"""The last day of the wall, as frames under the state folder."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from mosaic.analysis.sources import CLOCK_SLACK
from mosaic.config import Config
from mosaic.files import private_folder, write_atomic

_log = logging.getLogger(__name__)

FORMAT = 1
"""Of a frame's squares: their fields, and the order of the palette's shades."""

_FOLDER = f"frames-{FORMAT}"
_DAY = 86400
_MOST = 300
# The last of these to be written marks a frame as whole.
_SUFFIXES = (".png", ".movie", ".js")
# For the admin site alone. Frames of release 1.0.0 lack it.
_NAMES = ".names"


class Frame(NamedTuple):
    thumbnail: bytes
    movie_part: bytes
    squares: bytes
    names: bytes = b""
    """Of the nodes."""


class Frames:
    """Frames by their time in whole seconds. Faults are logged, and never stop the wall."""

    def __init__(self, config: Config) -> None:
        self._folder = config.state / _FOLDER
        self._settings = config.history

    def add(self, time: int, make: Callable[[], Frame]) -> None:
        """Keep a frame of this time, unless its interval has one."""
        interval = max(self._settings.frame_interval, 1)
        try:
            private_folder(private_folder(self._folder.parent) / _FOLDER)
            if all(kept // interval != time // interval for kept in self._times()):
                *parts, names = make()
                if names:
                    write_atomic(self._path(time, _NAMES), names)
                for suffix, data in zip(_SUFFIXES, parts, strict=True):
                    write_atomic(self._path(time, suffix), data)
                self._thin(time, min(int(_DAY / interval) + 1, _MOST))
        except OSError as error:
            _log.warning("cannot keep a frame of the replay in %s: %s", self._folder, error.strerror)

    def last_day(self, now: float) -> list[int]:
        """Oldest first."""
        return [
            time for time in self._times() if now - _DAY - self._settings.frame_interval < time <= now + CLOCK_SLACK
        ]

    def thumbnail(self, time: int) -> bytes:
        return self._read(time, ".png")

    def movie_part(self, time: int) -> bytes:
        return self._read(time, ".movie")

    def squares(self, time: int) -> bytes:
        return self._read(time, ".js")

    def names(self, time: int) -> bytes:
        """Return the script of a frame's node names, which is empty if the frame has none."""
        return self._read(time, _NAMES) if self._path(time, _NAMES).exists() else b""

    def _files(self, time: int) -> list[Path]:
        return [path for suffix in (*_SUFFIXES, _NAMES) if (path := self._path(time, suffix)).exists()]

    def _read(self, time: int, suffix: str) -> bytes:
        try:
            return self._path(time, suffix).read_bytes()
        except OSError as error:
            _log.warning("cannot read %s: %s; delete it", error.filename, error.strerror)
            return b""

    def _path(self, time: int, suffix: str) -> Path:
        return self._folder / f"{time}{suffix}"

    def _times(self) -> list[int]:
        files: set[str] = set()
        with suppress(OSError), os.scandir(self._folder) as entries:
            files = {entry.name for entry in entries if entry.is_file()}
        times = {int(stem) for name in files if (stem := name.removesuffix(".js")).isdecimal()}
        return sorted(time for time in times if all(f"{time}{suffix}" in files for suffix in _SUFFIXES))

    def _thin(self, now: int, most: int) -> None:
        """Frames go by number and by size, never by age alone, so a clock that jumps ahead does not wipe them."""
        times = sorted(sorted(self._times(), key=lambda time: abs(now - time))[:most])
        sizes = {time: sum(path.stat().st_size for path in self._files(time)) for time in times}
        while times and sum(map(sizes.__getitem__, times)) > self._settings.frame_space:
            # The frame that leaves the smallest gap goes, so that the rest still span the day.
            times.pop(min(range(1, len(times) - 1), key=lambda n: times[n + 1] - times[n - 1], default=0))
        kept = {path.name for time in times for path in self._files(time)}
        for path in self._folder.iterdir():
            if path.name not in kept and path.name.lstrip(".").partition(".")[0].isdecimal():
                path.unlink()
