"""Finding and reading the files of saved output."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from mosaic import limits
from mosaic.collector._fetch_log import ENDED, is_log, logged_kind
from mosaic.collector.documents import Document
from mosaic.collector.interface import Collector
from mosaic.errors import SourceError
from mosaic.textfiles import read_utf8

Collectors = Mapping[str, type[Collector[Any]]]

_GROUP_BYTES = 256 << 20
_HEAD_BYTES = 1 << 17


def files_at(paths: Sequence[Path]) -> dict[Path, bool]:
    """Return each file once, and whether it was named itself. Subfolders and hidden files are passed over."""
    files: dict[Path, tuple[Path, bool]] = {}
    for path in paths:
        for file in _files_in(path) if (folder := path.is_dir()) else [path]:
            files.setdefault(file.resolve(), (file, not folder))
    return dict(files.values())


def read_document(file: Path, head_only: bool = False) -> Document:
    """Read a file, or enough of its beginning to tell what it is."""
    try:
        return Document(str(file), read_utf8(file, _HEAD_BYTES if head_only else limits.INPUT_BYTES, cut=head_only))
    except ValueError as error:
        raise SourceError(f"{file} {error}") from None


def is_blank(document: Document) -> bool:
    """Return whether it holds nothing but white space."""
    return not document.data or document.data.isspace()


def read_in_groups(files: Sequence[Path]) -> Iterator[dict[Path, Document]]:
    """Read the files in order, as many at a time as fit a bound, so that a year of dumps needs little memory."""
    group: dict[Path, Document] = {}
    size = 0
    for file in files:
        group[file] = read_document(file)
        if (size := size + len(group[file].data)) >= _GROUP_BYTES:
            yield group
            group, size = {}, 0
    if group:
        yield group


def ended_files(paths: Sequence[Path], collectors: Collectors) -> dict[str, list[Path]]:
    """Return the files at these paths that tell of ended jobs, by the kind of collector that recognises them."""
    found: dict[str, list[Path]] = {}
    for file in files_at(paths):
        if kind := _ended_kind(read_head(file), collectors):
            found.setdefault(kind, []).append(file)
    return found


def only_ended(file: Path, collectors: Collectors) -> bool:
    """Return whether a file tells of ended jobs and adds nothing to a snapshot."""
    kind = _ended_kind(head := read_head(file), collectors)
    return kind is not None and (is_log(head) or not collectors[kind].recognises(head))


def read_head(file: Path) -> Document:
    """Read enough of a file to tell what it is. A pipe is taken as empty, since it could not be read again."""
    head = read_document(file, head_only=True) if file.is_file() else Document(str(file), b"")
    return read_document(file) if is_log(head) else head


def _ended_kind(head: Document, collectors: Collectors) -> str | None:
    if (logged := logged_kind(head)) is not None:
        return next((kind for kind in collectors if logged == kind + ENDED), None)
    return next((kind for kind, each in collectors.items() if head.data and each.recognises_ended(head)), None)


def _files_in(folder: Path) -> list[Path]:
    try:
        return sorted(file for file in folder.iterdir() if file.is_file() and not file.name.startswith("."))
    except OSError as error:
        raise SourceError(f"{folder} cannot be read: {error.strerror}") from None
