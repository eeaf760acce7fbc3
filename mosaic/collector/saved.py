"""Saved scheduler output: reading it, and telling by its content whose it is."""

import logging
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from mosaic.collector._fetch_log import logged_kind
from mosaic.collector._files import Collectors, files_at, is_blank, only_ended, read_document, read_head
from mosaic.collector.documents import Document, json_body
from mosaic.collector.interface import Collector
from mosaic.errors import SourceError

log = logging.getLogger(__name__)


def read_saved(paths: Sequence[Path], collectors: Mapping[str, type[Collector[Any]]]) -> dict[str, list[Document]]:
    """The documents at these paths, by the kind of collector that recognises them.

    A file that is named must be usable. A folder may hold other things too, and its subfolders are not read.
    Files that tell only of ended jobs are left for the ledger.
    An empty file goes to every collector that has other files, because it is how some tools say "no jobs".
    """
    found: dict[str, list[Document]] = {}
    empty: list[Document] = []
    refusals: list[str] = []
    files = files_at(paths)
    if ended := [file for file in files if only_ended(file, collectors)]:
        refusals.append(f"{ended[0]}: has only ended jobs; add the scheduler's nodes and jobs, or use `mosaic import`")
    for document, named in _documents({file: named for file, named in files.items() if file not in ended}, collectors):
        if is_blank(document):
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


def _documents(files: Mapping[Path, bool], collectors: Collectors) -> list[tuple[Document, bool]]:
    def read(file: Path) -> Document:
        return read_document(file) if files[file] else _read_unnamed(file, collectors)

    # Most of the time goes to the kernel, which can fill two buffers at once.
    with ThreadPoolExecutor(2) as pool:
        return list(zip(pool.map(read, files), files.values(), strict=True))


def _read_unnamed(file: Path, collectors: Collectors) -> Document:
    """Read a file that lies in a folder: only its beginning, if that shows it to be something else."""
    head = read_head(file)
    if not head.data.strip() or _kind_of(head, collectors):
        return read_document(file)
    if json_body(head) is not None:  # with its keys sorted, it may say what it is only at its end
        with suppress(SourceError):
            return read_document(file)
    return head
