"""`mosaic collect`, `render` and `build` on a simulated pool, as they run on any day after the first."""

import os
import shutil
import subprocess
import sys
import time
import venv
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks.costs import Cost, Costs, cost, peak_memory
from benchmarks.shapes import kind_of, save
from tests.support.cli import api, write_config
from tests.support.memcached import Memcached

REPEATS = 3

_FILL = "import pathlib, sys, benchmarks.commands as it; it._fill_history(pathlib.Path(sys.argv[1]), int(sys.argv[2]))"


class Release(NamedTuple):
    """An installed mosaic."""

    name: str
    python: Path
    tree: Path

    def command(self, *words: object) -> list[object]:
        return [self.python, "-m", "mosaic", *words]


TODAY = Release("today", Path(sys.executable), Path(__file__).parents[1])


class Runs(NamedTuple):
    folder: Path
    collect: Costs
    render: Costs
    build: Costs
    files: float
    written: float
    """The sizes of the files that a collection and its render change, in the site and the state folder."""


def installed(name: str, commit: str, folder: Path) -> Release:
    """Install an earlier release from git, unless it is there already."""
    if not (folder / name / ".venv/bin/mosaic").exists():
        _install(subprocess.check_output(["git", "archive", commit], cwd=TODAY.tree), folder / name)
    return Release(name, folder / name / ".venv/bin/python", folder / name)


def installed_today(folder: Path) -> Release:
    """Install the working tree in the same way, as an editable installation starts more slowly than a user's."""
    names = subprocess.check_output(["git", "ls-files", "-z", "-co", "--exclude-standard"], cwd=TODAY.tree)
    tar = ["tar", "c", "--null", "--ignore-failed-read", "--files-from=-"]
    _install(subprocess.check_output(tar, input=names, cwd=TODAY.tree), tree := folder / TODAY.name)
    return Release(TODAY.name, tree / ".venv/bin/python", tree)


def _install(archive: bytes, tree: Path) -> None:
    shutil.rmtree(tree, ignore_errors=True)
    tree.mkdir(parents=True)
    subprocess.run(["tar", "x"], input=archive, cwd=tree, check=True)
    venv.create(tree / ".venv", with_pip=True)
    subprocess.run([tree / ".venv/bin/pip", "install", "--quiet", "--disable-pip-version-check", tree], check=True)


def measure(
    shape: str,
    size: int,
    folder: Path,
    releases: Sequence[Release] = (TODAY,),
    before: Callable[[int], object] = int,
    repeats: int = REPEATS,
) -> list[Runs]:
    """Let the releases run on each new moment, in alternating order. `before` is told its number."""
    if not (folder / "output" / str(repeats)).exists():
        apart(save, shape, size, folder / "output", repeats + 1, time.time())
    with ExitStack() as stack:
        sites = [_Site(release, folder, kind_of(shape), stack.enter_context(Memcached())) for release in releases]
        for moment in range(repeats + 1):
            (folder / "now").unlink(missing_ok=True)
            (folder / "now").symlink_to(folder / "output" / str(moment))
            for file in (folder / "now").iterdir():
                file.touch()
            before(moment)
            for site in sites[:: -1 if moment % 2 else 1]:
                os.sync()
                for file in (folder / "now").iterdir():
                    file.read_bytes()  # or the first to run would wait for the disk on behalf of both
                if moment:
                    site.run()
                else:
                    site.begin()
        return [site.runs() for site in sites]


def apart(work: Callable[..., object], *arguments: object) -> None:
    """Do work in a process of its own, which gives its memory back."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(work, *arguments).result()


class _Site:
    """One release's config, state and site."""

    def __init__(self, release: Release, folder: Path, kind: str, memcached: Memcached) -> None:
        self._release, self._folder = release, folder / release.name
        shutil.rmtree(self._folder, ignore_errors=True)
        source = {"kind": kind, "name": "pool", "files": "../now"}
        config = write_config(self._folder, source, memcached=[memcached.address])
        self._verbs = [release.command(verb, "-t", "-c", config) for verb in ("collect", "render", "build")]
        self._costs: list[list[Cost]] = []
        self._written: list[list[int]] = []

    def begin(self) -> None:
        """Run for the first time, and give the site a past by the release's own code."""
        collect, render, _ = self._verbs
        cost(collect)
        cost(render)
        cores = str(round(api(self._folder / "site")["cores"]["total"]))
        release = TODAY if self._release.name == TODAY.name else self._release  # with the benchmark's own packages
        subprocess.run([release.python, "-c", _FILL, self._folder, cores], cwd=release.tree, check=True)
        cost(render)

    def run(self) -> None:
        """Collect and render. Then put the stored snapshot back, so that `build` has the same work to do."""
        collect, render, build = self._verbs
        snapshots = {path: path.read_bytes() for path in self._folder.glob("state/sources/*")}
        began, halves = time.time(), (cost(collect), cost(render))
        files = (path.stat() for path in self._folder.glob("s*/**/*") if path.is_file())
        self._written.append([status.st_size for status in files if status.st_mtime >= began])
        for path, data in snapshots.items():
            path.write_bytes(data)
        os.sync()
        self._costs.append([*halves, cost(build)])

    def runs(self) -> Runs:
        by_verb = zip(zip(*self._costs, strict=True), self._verbs, strict=True)
        collect, render, build = (Costs(costs, peak_memory(verb)) for costs, verb in by_verb)
        files, written = median(map(len, self._written)), median(map(sum, self._written))
        return Runs(self._folder, collect, render, build, files, written)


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
