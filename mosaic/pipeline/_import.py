"""Filling in the ledger's past, from saved output or from a scheduler, in steps that an interruption does not undo."""

import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from mosaic._ledger import SourceLedger
from mosaic.collector import Deadline, Source
from mosaic.collector._files import ended_files, files_at, is_blank, read_in_groups
from mosaic.collector.registry import collector_class, collector_classes, collector_for
from mosaic.config import Config
from mosaic.errors import ConfigError, SourceError
from mosaic.pipeline._ended import Intake, Progress, file_version, has_ledger

Import = tuple[Source, Progress, Iterator[None]]
"""The steps are done by iterating them."""


def imports(config: Config, sources: Sequence[Source], paths: Sequence[Path], since: float | None) -> list[Import]:
    """Return the work for each source. Raises MosaicError if it is not clear whose a file is."""
    able = [source for source in sources if has_ledger(source)]
    if not able:
        raise ConfigError(f"the {sources[0].kind} collector does not read ended jobs")
    saved = _owners(able, paths) if paths else {}
    if not paths:
        saved = {s: ended_files(s.files, {s.kind: collector_class(s.kind)}).get(s.kind, []) for s in able if s.files}
    work = []
    for source in saved if paths else able:
        intake = Intake(config, source, since if source in saved else None)
        steps = _from_files(intake, saved[source]) if source in saved else _from_scheduler(intake, config, since)
        work.append((source, intake.progress, steps))
    return work


def _owners(sources: Sequence[Source], paths: Sequence[Path]) -> dict[Source, list[Path]]:
    """Return each source's files. An unknown file that is named goes to the only source, which says what it lacks."""
    found = ended_files(paths, collector_classes())
    known = {file for files in found.values() for file in files}
    for file in (file for file, named in files_at(paths).items() if named and file not in known):
        if len(sources) > 1:
            raise SourceError(f"{file}: not recognised as saved output of ended jobs; name its source with --source")
        found.setdefault(sources[0].kind, []).append(file)
    if not found:
        raise SourceError(f"{', '.join(map(str, paths))}: no saved output of ended jobs; name a file to learn why")
    owners = {}
    for kind, files in found.items():
        alike = [source for source in sources if source.kind == kind]
        if len(alike) != 1:
            remedy = f"pick {' or '.join(s.name for s in alike)}" if alike else "add a source of that kind, or pick it"
            raise ConfigError(f"{files[0]} has ended jobs of {kind}; {remedy} with --source")
        owners[alike[0]] = files
    return owners


def _from_files(intake: Intake, files: Sequence[Path]) -> Iterator[None]:
    """Pass over the files that an interrupted import had finished."""
    done = set(intake.ledger.status().imported)
    left = [file for file in files if not file.is_file() or f"{file_version(file)} {intake.since}" not in done]
    for group in read_in_groups(left):
        yield from (None for _ in intake.steps([*group.values()]))
        empty = (file for file, document in group.items() if is_blank(document))
        intake.progress.warnings += (f"{file} is empty; if jobs have ended, check what saves it" for file in empty)
        with intake.ledger.changing() as status:
            status.imported += (f"{file_version(file)} {intake.since}" for file in group)
        left = left[len(group) :]
        intake.progress.done = 1 - len(left) / len(files)
        yield
    with intake.ledger.changing() as status:
        status.imported = []


def _from_scheduler(intake: Intake, config: Config, since: float | None) -> Iterator[None]:
    """Go on from the cursor of an interrupted import, unless `since` is now another."""
    source, ledger, now = intake.source, intake.ledger, time.time()
    since, cursor = _resumed(ledger, since, now - config.ledger.keep)
    more = True
    while more:
        answer = intake.take(collector_for(source).fetch_ended(cursor, since, Deadline(source.deadline)), cursor)
        cursor, more = answer.cursor or "", answer.more
        with ledger.changing() as status:
            status.import_since, status.import_cursor = (status.import_since, cursor) if more else (None, "")
            status.since = status.since if more else min(status.since or now, since)
        intake.progress.done = min(((answer.through or since) - since) / max(now - since, 1), 1) if more else 1
        yield


def _resumed(ledger: SourceLedger, since: float | None, horizon: float) -> tuple[float, str]:
    with ledger.changing() as status:
        if status.import_since is None or since not in (None, status.import_since):
            status.import_since, status.import_cursor = since or horizon, ""
        return max(status.import_since, horizon), status.import_cursor
