"""`mosaic collect` and `mosaic render` on a simulated pool, as they run on any day after the first."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

from tests.support.cli import api, write_config

REPEATS = 3


class Cost(NamedTuple):
    seconds: float
    memory: int
    stages: dict[str, float]


class Runs(NamedTuple):
    summary: dict[str, dict[str, int]]
    collect: Cost
    render: Cost
    files: int
    written: int


def cost(*arguments: object) -> Cost:
    """Run the command, and measure it from outside."""
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        child = subprocess.Popen([sys.executable, "-m", "mosaic", *map(str, arguments)], stdout=output, stderr=output)
        _, status, usage = os.wait4(child.pid, 0)
        seconds, child.returncode = time.perf_counter() - start, status
        output.seek(0)
        lines = output.read().splitlines()
    if status:
        sys.exit("\n".join(lines))
    stages = {words[0]: float(words[1]) for words in map(str.split, lines) if words[2:] == ["s"]}
    return Cost(seconds, usage.ru_maxrss << 10, stages)


def measure(shape: str, cores: int, folder: Path, memcached: str, before: Callable[[int], object] = int) -> Runs:
    """Return the best of a few collections, and of the renders that follow them. `before` is told each new moment."""
    apart(_save, shape, cores, folder)
    kind = "slurm" if shape == "slurm" else "htcondor"
    config = write_config(folder, {"kind": kind, "name": "pool", "files": "now"}, memcached=[memcached])
    collects, renders = [], []
    for moment in range(REPEATS + 1):
        (folder / "now").unlink(missing_ok=True)
        (folder / "now").symlink_to(folder / "output" / str(moment))
        for file in (folder / "now").iterdir():
            file.touch()
        before(moment)
        os.sync()
        collects.append(cost("collect", "-t", "-c", config))
        if moment == 1:
            apart(_fill_history, folder, cores)
            cost("render", "-c", config)
        began = time.time()
        renders.append(cost("render", "-t", "-c", config))
    written = [
        status for path in folder.glob("s*/**/*") if (status := path.stat()).st_mtime >= began and path.is_file()
    ]
    size = sum(status.st_size for status in written)
    return Runs(api(folder / "site"), min(collects[1:]), min(renders[1:]), len(written), size)


def apart(work: Callable[..., None], *arguments: object) -> None:
    """In a process of its own, since a child's peak memory is never less than its parent's."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(work, *arguments).result()


def _save(shape: str, cores: int, folder: Path) -> None:
    from benchmarks.shapes import save

    if not (folder / "output").exists():
        save(shape, cores, folder / "output", REPEATS + 1, time.time())
    for old in ("state", "site"):
        shutil.rmtree(folder / old, ignore_errors=True)


def _fill_history(folder: Path, cores: int) -> None:
    """A year of figures, and a day of frames that are copies of the first."""
    from benchmarks.year import fill
    from mosaic.config import Config
    from mosaic.history.frames import Frame, Frames

    config = Config(state=folder / "state")
    for database in config.state.glob("history*"):
        database.unlink()
    fill(config.state, time.time() - 300, cores=cores, users=[row["user"] for row in api(folder / "site", "users")])
    frames = Frames(config)
    first = frames.last_day(time.time())[0]
    frame = Frame(frames.thumbnail(first), frames.movie_part(first), frames.squares(first))
    for past in range(96, 0, -1):
        frames.add(first - 900 * past, lambda: frame)
