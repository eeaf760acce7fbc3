"""Raw scheduler output."""

import re

from msgspec import Struct

_JSON_START = re.compile(rb'^[ \t]*(?=\{\s*(?:["}]|\Z)|\[\s*(?:[{\]]|\Z))', re.MULTILINE)
_HEAD = 1 << 16


class Document(Struct, frozen=True):
    """One file, or the output of one command."""

    name: str
    """For messages, and a plain file name when fetched, as `mosaic record` saves it. Never a clue to the content."""
    data: bytes
    """Valid UTF-8 with plain line ends."""

    @property
    def head(self) -> bytes:
        """Enough of the beginning to tell what it is."""
        return self.data[:_HEAD]


def json_body(document: Document) -> memoryview | None:
    """The document from where its JSON begins, past any prompt or banner; None if no JSON begins near the top."""
    start = _JSON_START.search(document.head)
    return memoryview(document.data)[start.end() :] if start else None
