"""Saved scheduler output: reading it, and telling by its content whose it is."""

import logging
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from mosaic import limits
from mosaic.collector.documents import Document
from mosaic.collector.interface import Collector
from mosaic.errors import SourceError
from mosaic.textfiles import read_utf8

log = logging.getLogger(__name__)


def read_saved(paths: Sequence[Path], collectors: Mapping[str, type[Collector[Any]]]) -> dict[str, list[Document]]:
    """The documents at these paths, by the kind of collector that recognises them.

    A file that is named must be usable. A folder may hold other things too, and its subfolders are not read.
    An empty file goes to every collector that has other files, because it is how some tools say "no jobs".
    """
    found: dict[str, list[Document]] = {}
    empty: list[Document] = []
    refusals: list[str] = []
    for document, named in _documents(paths):
        if not document.data or document.data.isspace():
            empty.append(document)
        elif kind := next((kind for kind, each in collectors.items() if each.recognises(document)), None):
            found.setdefault(kind, []).append(document)
        else:
            misfit = next(filter(None, (each.misfit(document) for each in collectors.values())), None)
            refusal = f"{document.name}: {misfit or _unrecognised(collectors)}"
            if named:
                raise SourceError(refusal)
            log.info("passing over %s", refusal)
            refusals.insert(0 if misfit else len(refusals), refusal)
    if found:
        return {kind: documents + empty for kind, documents in sorted(found.items())}
    if empty and not refusals and len(collectors) == 1:
        return dict.fromkeys(collectors, empty)
    where = ", ".join(map(str, paths))
    raise SourceError(refusals[0] if refusals else f"{where}: empty; save the scheduler's output again")


def _unrecognised(collectors: Mapping[str, object]) -> str:
    return f"not recognised as saved output of {' or '.join(collectors)}; `mosaic record` saves what is needed"


def _documents(paths: Sequence[Path]) -> list[tuple[Document, bool]]:
    """Each file once, and whether it was named itself."""
    files: dict[Path, tuple[Path, bool]] = {}
    for path in paths:
        for file in _files_in(path) if (folder := path.is_dir()) else [path]:
            files.setdefault(file.resolve(), (file, not folder))
    # Most of the time goes to the kernel, which can fill two buffers at once.
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(lambda each: (_document(each[0]), each[1]), files.values()))


def _document(file: Path) -> Document:
    try:
        return Document(str(file), read_utf8(file, limits.INPUT_BYTES))
    except ValueError as error:
        raise SourceError(f"{file} {error}") from None


def _files_in(folder: Path) -> list[Path]:
    try:
        return sorted(file for file in folder.iterdir() if file.is_file() and not file.name.startswith("."))
    except OSError as error:
        raise SourceError(f"{folder} cannot be read: {error.strerror}") from None
