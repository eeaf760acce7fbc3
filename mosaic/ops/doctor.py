"""`mosaic doctor`: try all that a run needs, change nothing, and say what to fix."""

import os
import re
import shutil
import stat
import sysconfig
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from functools import cache
from itertools import chain
from pathlib import Path

from mosaic._ledger import Ledger
from mosaic._ledger import shortcomings as shortcomings_of_ledger
from mosaic.collector import EndedJobs, Source
from mosaic.collector.registry import collector_for
from mosaic.config import Config
from mosaic.config.servers import parse_server
from mosaic.errors import MosaicError
from mosaic.files import user_name, why_unwritable
from mosaic.ops._digests import digest_settings
from mosaic.ops._doctor_problems import Result, alert_addresses, listed_problems
from mosaic.pipeline import _ended, _workers
from mosaic.pipeline._previous import Previous
from mosaic.pipeline.collect import dated_picture, shortcomings
from mosaic.pipeline.nodelist import read_node_list
from mosaic.pipeline.notes import read_notes
from mosaic.site.publish import group_id
from mosaic.store import Store
from mosaic.store.connection import Connection
from mosaic.store.entry import Dating, Entry, Outcome, decode, decompress
from mosaic.store.memcached import CHUNK
from mosaic.timings import Timings
from mosaic.units import format_count, format_duration, format_number, format_size

__all__ = ["Result", "examine"]

_LITTLE_ROOM = 200 << 20


def examine(config: Config, sources: Sequence[Source]) -> Iterator[Result]:
    """Yield the result of each trial, and then the problems that none of them has told of."""
    fresh: dict[str, Entry] = {}
    said = []
    for result in _trials(config, sources, fresh):
        said.append(result.text)
        yield result._replace(text=_with_paths_of_samples(result.text))
    yield from (each for each in listed_problems(config, fresh, time.time()) if not any(each.text in s for s in said))


def _with_paths_of_samples(text: str) -> str:
    """Say where a sample such as cron/sudoers is installed, as the admin may have no clone."""
    folder = Path(sysconfig.get_path("data"), "share", "mosaic")
    return re.sub(r"(?<= )cron/[\w.-]*\w", lambda name: str(folder / name[0]), text) if folder.is_dir() else text


def _trials(config: Config, sources: Sequence[Source], fresh: dict[str, Entry]) -> Iterator[Result]:
    for source in sources:
        yield from _source(config, source, fresh)
        if config.ledger.enabled and _ended.has_ledger(source):
            yield from _ended_jobs(source)
    yield from _state(config)
    yield from _site(config)
    if config.nodes:
        yield from _node_list(config.nodes)
    if config.metrics:
        cause = why_unwritable(config.metrics.parent)
        failure = f"cannot write in {config.metrics.parent}: {cause}; create it for this user, or change `metrics`"
        yield (
            Result("FAILED", "metrics", failure) if cause else Result("ok", "metrics", f"{config.metrics} is writable")
        )
    if config.ledger.enabled:
        yield from _ledger(config)
    yield from alert_addresses(config)
    yield from digest_settings(config)
    sizes, failures = [len(entry.packed) for entry in fresh.values()], set[str]()
    for server in config.memcached:
        for result in _memcached(config, server, sum(sizes), max(sizes, default=0)):
            failures.add(result.text)
            yield result
    yield from (result for result in _stored(config, time.time()) if result.text not in failures)


def _source(config: Config, source: Source, fresh: dict[str, Entry]) -> Iterator[Result]:
    def work() -> tuple[bytes, Dating | None]:
        with closing(Store(config, read_only=True)) as store:
            return dated_picture(config, source, Timings(), cache(lambda: Previous.of(store.kept(source))))[1:]

    start = time.monotonic()
    try:
        packed, dating = _workers.result(source, _workers.start(source, work))
    except MosaicError as error:
        yield Result("FAILED", source.name, str(error))
        return
    seconds, picture, now = time.monotonic() - start, decode(decompress(packed)), time.time()
    interval = config.interval_of(source)
    outcome = Outcome(
        name=source.name,
        kind=source.kind,
        interval=interval,
        attempted=now,
        collected=dating.collected if dating else now,
        seconds=seconds,
    )
    fresh[source.name] = Entry(outcome, packed, picture)
    snapshot = picture.snapshot
    counts = {"node": len(snapshot.nodes), "core": sum(n.cores for n in snapshot.nodes), "job": len(snapshot.jobs)}
    found = ", ".join(format_count(count, noun) for noun, count in counts.items())
    yield Result("ok", source.name, f"{found}, read in {format_number(seconds, 1)} s")
    yield from (Result("warning", source.name, line) for line in shortcomings(snapshot))
    if dating and dating.error:
        yield Result("warning", source.name, f"is stale: {dating.error}")
    if seconds > config.interval_of(source):
        yield Result("warning", source.name, "takes longer to read than its interval; raise `interval`")


def _ended_jobs(source: Source) -> Iterator[Result]:
    """Its failure is a warning, as the wall does without the ledger."""

    def work() -> tuple[int, list[str]] | None:
        if not (documents := _ended.sample(source, 3600)) and source.files:
            return None
        parts = collector_for(source).parse_ended(documents)
        counts, warnings = zip(
            *((len(part.attempts), part.warnings) for part in chain([EndedJobs()], parts)), strict=True
        )
        return sum(counts), [*dict.fromkeys(chain(*warnings))]

    try:
        found = _workers.result(source, _workers.start(source, work))
    except MosaicError as error:
        yield Result("warning", source.name, f"ended jobs: {error}")
        return
    if found:
        where = "its files" if source.files else "the last hour"
        yield Result("ok", source.name, f"{format_count(found[0], 'record')} of ended jobs in {where}")
        yield from (Result("warning", source.name, f"ended jobs: {line}") for line in found[1])


def _ledger(config: Config) -> Iterator[Result]:
    ledger = Ledger(config)
    try:
        yield from (Result("warning", "ledger", line) for line in shortcomings_of_ledger(ledger.statuses()))
        if files := ledger.files():
            with ledger.reading() as database:
                [(count,)] = database.execute("SELECT count(*) FROM attempts").fetchall()
            size = format_size(sum(file.stat().st_size for file in files))
            yield Result("ok", "ledger", f"holds {format_count(count, 'record')} in {size}")
    except MosaicError as error:
        yield Result("FAILED", "ledger", str(error))


def _node_list(path: Path) -> Iterator[Result]:
    skipped: list[str] = []
    try:
        yield Result("ok", "nodes", f"{path} lists {format_count(len(read_node_list(path, skipped.append)), 'node')}")
    except MosaicError as error:
        yield from (Result("FAILED", "nodes", line) for line in str(error).split("\n"))
    yield from (Result("warning", "nodes", line) for line in skipped)


def _folder(key: str, folder: Path) -> Iterator[Result]:
    there = _nearest(folder)
    if cause := why_unwritable(there):
        yield Result("FAILED", key, f"cannot write in {there}: {cause}; give it to this user, or change `{key}`")
    elif (free := shutil.disk_usage(there).free) < _LITTLE_ROOM:
        yield Result("warning", key, f"{there} has only {format_size(free)} free; make room")
    else:
        yield Result("ok", key, f"{folder} {'is writable' if there == folder else 'can be created'}")


def _nearest(folder: Path) -> Path:
    return next(path for path in (folder, *folder.parents) if os.access(path, os.F_OK))


def _state(config: Config) -> Iterator[Result]:
    status = config.state.stat() if os.access(config.state, os.F_OK) else None
    if status and status.st_uid != os.geteuid():
        yield Result(
            "FAILED", "state", f"{config.state} belongs to {user_name(status.st_uid)}; run mosaic as that user"
        )
        return
    yield from _folder("state", config.state)
    if status and status.st_mode & 0o077:
        yield Result("warning", "state", f"{config.state} is open to other users; `chmod 700` it")
    try:
        read_notes(config.state)
    except MosaicError as error:
        yield Result("FAILED", "state", str(error))


def _site(config: Config) -> Iterator[Result]:
    yield from _folder("out", config.out)
    try:
        group = group_id(config.web_group)
    except MosaicError as error:
        yield Result("FAILED", "web_group", str(error))
        return
    if not config.web_group:
        yield Result("warning", "web_group", "is not set, so a web server can read public/ but not admin/")
    there = _nearest(config.out).resolve()
    for folder in (there, *there.parents):
        status = folder.stat()
        if not status.st_mode & (stat.S_IXOTH | (stat.S_IXGRP if status.st_gid == group else 0)):
            yield Result("warning", "out", f"a web server cannot get through {folder}; `chmod o+x` it, or change `out`")
    admin = config.out / "admin"
    if os.access(admin, os.F_OK) and admin.stat().st_mode & stat.S_IRWXO:
        yield Result("warning", "out", f"{admin} is open to all users; the next run closes it")


def _memcached(config: Config, written: str, needed: int, largest_snapshot: int) -> Iterator[Result]:
    try:
        server = Connection(written, config)
    except MosaicError as error:
        yield Result("FAILED", "memcached", str(error))
        return
    with closing(server):
        key = f"mosaic-doctor-{os.getpid()}"
        works = server.set(key, b"well") and server.get(key) == b"well"
        server.delete(key)
        settings = server.settings() if works else {}
    if not works:
        yield Result("FAILED", "memcached", server.failure or f"{written} stores nothing; raise its -m")
        return
    yield Result("ok", "memcached", f"{written} stores and returns")
    if exposure := _exposure(config, written, int(settings.get(b"ssl_verify_mode", 0))):
        yield Result("warning", "memcached", exposure)
    # An item's key and header count towards the limit too.
    if 0 < (largest := settings.get(b"item_size_max", 0)) < CHUNK + 1024:
        text = f"{written} takes items of only {format_size(largest)}; raise its -I to 1m"
        yield Result("FAILED" if largest < largest_snapshot else "warning", "memcached", text)
    if 0 < settings.get(b"maxbytes", 0) * len(config.memcached) < 2.5 * needed:
        yield Result("warning", "memcached", f"{written} is small for snapshots of {format_size(needed)}; raise its -m")


def _exposure(config: Config, written: str, verify_mode: int) -> str | None:
    server = parse_server(written)
    harm = "can read user names and jobs" + ("" if config.key_file else ", and forge them unless `key_file` is set")
    if isinstance(server.address, str):
        path = Path(server.address).resolve()
        reachable = path.stat().st_mode & stat.S_IWOTH and all(up.stat().st_mode & stat.S_IXOTH for up in path.parents)
        return f"other users can reach {written}, and {harm}; start memcached with -a 0770" if reachable else None
    # 2 is memcached's "require a client certificate", and 3 the same but once for each connection.
    if server.tls and verify_mode >= 2:
        return None
    return f"other users can reach {written}, and {harm}; use a Unix socket, or TLS with client certificates"


def _stored(config: Config, now: float) -> Iterator[Result]:
    """How the real runs fare, whose environment may not be this one."""
    if config.key_file and os.access(config.key_file, os.F_OK) and config.key_file.stat().st_mode & stat.S_IRWXO:
        yield Result("warning", "key_file", f"{config.key_file} is open to all users; `chmod 600` it")
    with closing(Store(config, read_only=True)) as store:
        entries = {source.name: store.latest(source, now) for source in config.sources}
    yield from (Result("FAILED", "store", problem) for problem in store.problems)
    for name, entry in entries.items():
        if entry and entry.outcome.error:
            yield Result("warning", name, f"its last collection failed: {entry.outcome.error}")
        elif entry and (age := now - entry.outcome.attempted) > config.stale_age(entry.outcome.interval):
            yield Result("warning", name, f"was last collected {format_duration(age)} ago; check the crontab or timer")
