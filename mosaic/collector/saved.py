"""Saved scheduler output: reading it, and telling by its content whose it is."""

import logging
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from mosaic import limits
from mosaic.collector._fetch_log import logged_kind
from mosaic.collector.documents import Document, json_body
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
        elif kind := _kind_of(document, collectors):
            found.setdefault(kind, []).append(document)
        else:
            misfits = () if _is_archive(document) else (each.misfit(document) for each in collectors.values())
            misfit = next(filter(None, misfits), None)
            refusal = f"{document.name}: {misfit or _unrecognised(document, collectors)}"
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


def _kind_of(document: Document, collectors: Mapping[str, type[Collector[Any]]]) -> str | None:
    """Raises SourceError for joined outputs, as a collector would pass over the other's in silence."""
    if _is_archive(document):
        return None
    if (logged := logged_kind(document)) is not None:
        return logged if logged in collectors else None
    kinds = [kind for kind, each in collectors.items() if each.recognises(document)]
    if kinds and json_body(document) is None:
        end = Document(document.name, document.data[-len(document.head) :].partition(b"\n")[2])
        if json_body(end) is None:
            kinds += [kind for kind, each in collectors.items() if kind not in kinds and each.recognises(end)]
    if len(kinds) > 1:
        raise SourceError(f"{document.name} holds output of {' and '.join(kinds)}; save each in a file of its own")
    return kinds[0] if kinds else None


def _is_archive(document: Document) -> bool:
    """The text in a tar file can be read, but each member's header spoils its first record."""
    return document.data[257:262] == b"ustar" and b"\0" in document.data[:257]


def _unrecognised(document: Document, collectors: Mapping[str, object]) -> str:
    if _is_archive(document):
        return "is a tar archive; unpack it, and name the folder"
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
