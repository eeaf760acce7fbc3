"""Data as classic scripts, the only kind that a page opened from disk may load. templates/js/data.js reads them."""

import base64
import codecs
import zlib

import msgspec
import numpy as np
from numpy.typing import NDArray


def script(value: object) -> bytes:
    """A script that leaves the value on its own element. Arrays become typed arrays in the page."""
    # The byte-order mark overrules whatever character set the web server claims.
    start = codecs.BOM_UTF8 + b"document.currentScript.value="
    return b"".join((start, msgspec.json.encode(value, enc_hook=_packed), b";\n"))


def _packed(array: NDArray[np.generic]) -> object:
    if not isinstance(array, np.ndarray):
        raise NotImplementedError(type(array))
    if array.dtype.kind == "f":
        narrow, level = array.astype(array.dtype.newbyteorder("<"), copy=False), 0  # measurements hardly compress
    else:
        least, most = (int(array.min()), int(array.max())) if array.size else (0, 0)
        narrow, level = array.astype("<i4" if least < 0 or most > 0xFFFF else "<u2" if most > 0xFF else "u1"), 1
    return {"packed": narrow.dtype.name, "data": base64.b64encode(zlib.compress(narrow.tobytes(), level)).decode()}
