"""What the users' pages add to a render, with a user for each 500 cores, when every page has changed."""

import shutil
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from zlib import crc32

from msgspec import structs

from benchmarks import commands, ledger, shapes
from benchmarks.costs import Costs, cost, peak_memory
from mosaic._ledger import SourceLedger
from mosaic._ledger.database import PARQUET, connected, literal
from mosaic.config import load_config
from mosaic.store import Store
from mosaic.store.entry import Picture, compress, encode
from tests.support.cli import mosaic, write_config

_CORES_A_USER = 500
_ENDED_A_CORE = 5
"""In a year. A million cores then have a week that is read once an hour, and 100,000 one that is read every time."""
_DAYS = 60


def pages(folder: Path, cores: int) -> Iterator[ledger.Figure]:
    """Render an HTCondor pool without the pages and with them, by turns."""
    commands.apart(_prepare, cores, folder)
    verbs = [commands.TODAY.command("render", "-t", "-c", folder / f"{name}.toml") for name in ("off", "on")]
    rounds = []
    for _ in range(commands.REPEATS + 1):
        rounds.append(list(map(cost, verbs)))
        _change_every_page(folder)
    off, on = map(Costs, zip(*rounds[1:], strict=True), map(peak_memory, verbs))
    count, more = len(list(folder.glob("on/users/*/"))), on.seconds / off.seconds - 1
    yield "render with the pages", f"{on}, {count:,} pages", on.seconds, None
    yield "  without them", f"{off}; they add {more:.0%}", more, 0.5
    yield "  peak memory", f"{on.memory / 1e6:,.0f} MB", on.memory, 1.5e9
    yield "  stages", on.stages, 0, None


def _prepare(cores: int, folder: Path) -> None:
    """Collect the pool and fill the ledger, and deal out the batches of both among the users."""
    shutil.rmtree(folder, ignore_errors=True)
    users = cores // _CORES_A_USER
    (output,) = shapes.save("htcondor", cores, folder / "output", 1, time.time())
    source = {"kind": "htcondor", "name": "pool", "files": [output]}
    for name in ("on", "off"):
        settings = {"stale_after": "7d", "unknown_after": "7d", "user_pages": {"enabled": name == "on"}}
        path = write_config(folder, source, name=f"{name}.toml", out=name, **settings)
    mosaic("collect", "-c", path)
    with closing(Store(config := load_config(path))) as store:
        entry = store.kept(config.sources[0])
        assert entry is not None and entry.picture is not None  # noqa: PT018
        snapshot = entry.picture.snapshot
        jobs = (structs.replace(j, user=f"user{crc32((j.batch or j.id).encode()) % users}") for j in snapshot.jobs)
        picture = Picture(structs.replace(snapshot, jobs=tuple(jobs)))
        store.save(config.sources[0], picture, compress(encode(picture)), 1)
    ledger.fill(config.state, _ENDED_A_CORE * cores, time.time())
    days = [file for _, file in sorted(SourceLedger(config.state, "pool").days().items())]
    for file in days[:-_DAYS]:
        file.unlink()
    with connected("deal out the ledger") as database:
        for file in (literal(str(each)) for each in days[-_DAYS:]):
            owner = f"""'user' || hash(batch, hash(id) % 5) % {users} AS "user" """
            database.execute(f"COPY (SELECT * REPLACE ({owner}) FROM {file}) TO {file} ({PARQUET})")


def _change_every_page(folder: Path) -> None:
    for page in folder.glob("on/users/*/index.html"):
        with page.open("a") as file:
            file.write("changed")
