"""Raw scheduler output."""

import re
from collections.abc import Iterator
from typing import TypeVar

import msgspec
from msgspec import Struct

from mosaic.errors import SourceError
from mosaic.units import printable

T = TypeVar("T")

_JSON_START = re.compile(rb'^[ \t]*(?=\{\s*(?:["}]|\Z)|\[\s*(?:[{\]]|\Z))', re.MULTILINE)
_TRAILING = re.compile(r"trailing characters \(byte (\d+)\)$")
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


def json_values(document: Document, shape: type[T]) -> Iterator[T]:
    """Decode the JSON values in a document, passing over banners and prompts before, between and after them.

    Raises SourceError, which names the document, if one is cut off or does not have that shape.
    """
    body, decoder = json_body(document), msgspec.json.Decoder(shape)
    try:
        while body is not None:
            value, rest = _first_value(body, decoder)
            yield value
            start = _JSON_START.search(rest)
            body = rest[start.end() :] if start else None
    except ValueError as error:
        fault = "is cut off" if "truncated" in str(error) else f"is damaged ({printable(str(error))[:200]})"
        raise SourceError(f"{document.name} {fault}; save it again") from None
    except RecursionError:
        raise SourceError(f"{document.name} is nested too deeply to be a scheduler's output") from None


def _first_value(body: memoryview, decoder: msgspec.json.Decoder[T]) -> tuple[T, memoryview]:
    """Return the first value and what follows it. msgspec tells where a value ends only in its error."""
    try:
        return decoder.decode(body), body[:0]
    except msgspec.DecodeError as error:
        if not (trailing := _TRAILING.search(str(error))):
            raise
    end = int(trailing[1]) - 1
    return decoder.decode(body[:end]), body[end:]
