"""Reading text as people really save it."""

import codecs
import gzip
import io
import json
import shutil
import zlib
from pathlib import Path
from typing import IO

from mosaic.units import format_size

_BLOCK = 16 << 20


def read_utf8(path: Path, limit: int, *, cut: bool = False) -> bytes:
    """Return a file's text as valid UTF-8 with plain line ends, whether or not it is gzipped.

    A file of more than `limit` bytes is refused, or with `cut` read only that far.
    Raises ValueError, with a message to put after the file's name.
    """
    try:
        with path.open("rb") as file:
            if file.peek(2)[:2] == b"\x1f\x8b":
                with gzip.GzipFile(fileobj=file) as unpacked:
                    return to_utf8(unpacked.read(limit) if cut else _read_stream(unpacked, limit))
            if cut:
                return to_utf8(file.read(limit))
            if not path.is_file():
                return to_utf8(_read_stream(file, limit))
            if path.stat().st_size > limit:
                raise ValueError(_too_large(limit))
            return file_to_utf8(file)
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise ValueError("is a gzip file that is cut off or damaged; save it again") from None
    except OSError as error:
        raise ValueError(f"cannot be read: {error.strerror}") from None


def to_utf8(data: bytes) -> bytes:
    """Return text in any of Unicode's encodings as UTF-8 with plain line ends. Invalid bytes become U+FFFD."""
    return file_to_utf8(io.BytesIO(data))


def file_to_utf8(file: IO[bytes]) -> bytes:
    """Read a whole file as `to_utf8` does, and close it. It goes in blocks, so that it is never in memory twice."""
    file.seek(0)
    encoding, result = json.detect_encoding(file.read(4)), io.BytesIO()
    file.seek(0)
    with io.TextIOWrapper(file, encoding, "replace") as text:
        shutil.copyfileobj(text, codecs.getwriter("utf-8")(result))
    return result.getvalue()


def _read_stream(stream: IO[bytes] | gzip.GzipFile, limit: int) -> bytes:
    blocks, size = [], 0
    while block := stream.read(_BLOCK):
        if (size := size + len(block)) > limit:
            raise ValueError(_too_large(limit))
        blocks.append(block)
    return b"".join(blocks)


def _too_large(limit: int) -> str:
    return f"is larger than the limit of {format_size(limit)}"
