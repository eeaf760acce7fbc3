"""Freeing a scheduler's output, which may be a gigabyte, before the snapshot is built."""

from collections.abc import Sequence

from mosaic.collector.documents import Document


class Disposable(list[Document]):
    """Documents that the caller of a collector does not read again."""


def dispose(documents: Sequence[Document]) -> None:
    """Empty the list, if it is `Disposable`."""
    if isinstance(documents, Disposable):
        documents.clear()
