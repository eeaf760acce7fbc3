"""`mosaic record`: raw scheduler output for a bug report, which `mosaic build` replays."""

import logging
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from mosaic.collector import Document, Source
from mosaic.collector.registry import collector_for
from mosaic.errors import ConfigError, MosaicError, SourceError
from mosaic.files import make_folder, write_atomic
from mosaic.pipeline import _ended, _workers
from mosaic.pipeline.collect import fetch, guarded

log = logging.getLogger(__name__)

_ENDED_SECONDS = 3600


class Aliases:
    """A `Rename`: one alias for each name, the same in every file of a recording."""

    def __init__(self) -> None:
        self._aliases: dict[tuple[str, str], str] = {}
        self._counts: Counter[str] = Counter()

    def __call__(self, what: str, name: str) -> str:
        key = (what, name.lower() if what in ("host", "domain") else name)
        if name and key not in self._aliases:
            self._counts[what] += 1
            self._aliases[key] = f"{what}{self._counts[what]}" + (".example" if what == "domain" else "")
        return self._aliases.get(key, name)


def record(sources: Sequence[Source], out: Path, anonymise: bool, ended: bool = True) -> tuple[list[Path], list[str]]:
    """Save each source's output, with `ended` the last hour's ended jobs too.

    Returns the folders to replay, and a line for each source that failed.
    """
    aliases = Aliases() if anonymise else None
    # A replay takes all output of one kind for one source.
    apart = len({source.kind for source in sources}) < len(sources)
    folders, failures = [], []
    try:
        if out.exists() and any(out.iterdir()):
            raise ConfigError(f"{out} is not empty, and two recordings would mix; choose another --out")
        for number, source in enumerate(sources, 1):
            try:
                documents = _scrubbed(source, aliases) + (_scrubbed_ended(source, aliases) if ended else [])
            except SourceError as error:
                failures.append(f"{source.name}: {error}")
                continue
            make_folder(out, 0o700)
            folders.append(make_folder(out / f"{number}-{source.kind}", 0o700) if apart else out)
            for place, document in enumerate(documents, 1):
                write_atomic(folders[-1] / f"{source.kind}-{place}{_ending(document, anonymise)}", document.data)
    except OSError as error:
        raise MosaicError(f"cannot write in {out}: {error.strerror}; choose another --out") from None
    return list(dict.fromkeys(folders)), failures


def _scrubbed(source: Source, aliases: Aliases | None) -> list[Document]:
    documents = _workers.result(source, _workers.start(source, lambda: fetch(source, None)))
    return guarded(source, lambda: collector_for(source).scrub(documents, aliases))


def _scrubbed_ended(source: Source, aliases: Aliases | None) -> list[Document]:
    """A site without accounting can still record its wall."""
    try:
        documents = _workers.result(source, _workers.start(source, lambda: _ended.sample(source, _ENDED_SECONDS)))
        return guarded(source, lambda: collector_for(source).scrub_ended(documents, aliases)) if documents else []
    except SourceError as error:
        log.warning("%s: its ended jobs are left out: %s", source.name, error)
        return []


def _ending(document: Document, anonymise: bool) -> str:
    """A document's name may be that of a host."""
    name = re.sub(r"[^\w.-]", "_", Path(document.name).name.removesuffix(".gz"))[-100:]
    if anonymise:
        return ".json" if name.endswith(".json") else ".txt"
    return f"-{name}"
