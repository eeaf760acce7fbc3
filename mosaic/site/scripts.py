"""Data as classic scripts, the only kind that a page opened from disk may load. templates/js/data.js reads them."""

import codecs

import msgspec
import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray


def script(value: object) -> bytes:
    """A script that leaves the value on its own element. Arrays become typed arrays; floats lose half their bits."""
    # The byte-order mark overrules whatever character set the web server claims.
    start = codecs.BOM_UTF8 + b"document.currentScript.value="
    return b"".join((start, msgspec.json.encode(value, enc_hook=_packed_array), b";\n"))


def deflated(value: object) -> object:
    """Pack a large value without arrays. It shrinks, and a page unpacks it faster than it could compile it."""
    return _pack("json", msgspec.json.encode(value))


def _deflated_records(records: object) -> object:
    """Like `deflated`, but as msgpack, so that records which are still in their stored form are only copied."""
    return _pack("msgpack", msgspec.msgpack.encode(records))


def _packed_array(array: NDArray[np.generic]) -> object:
    if not isinstance(array, np.ndarray):
        raise NotImplementedError(type(array))
    if array.dtype.kind == "f":
        narrow = array.astype("<f4")
    else:
        least, most = (int(array.min()), int(array.max())) if array.size else (0, 0)
        narrow = array.astype("<i4" if least < 0 or most > 0xFFFF else "<u2" if most > 0xFF else "u1")
    return _pack(narrow.dtype.name, narrow.tobytes())


def _pack(kind: str, data: bytes) -> object:
    # ISA-L deflates four times as fast as zlib, and no worse.
    return {"packed": kind, "data": isal_zlib.compress(data, 2)}  # msgspec writes bytes as base64
