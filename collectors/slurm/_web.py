"""One HTTP request, under a timeout for the whole of it.

http.client follows no redirect and uses no proxy, so a token goes to the configured address and nowhere else.
"""

import contextlib
import http.client
import socket
import threading
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urlsplit

from mosaic import limits
from mosaic.collector import Deadline
from mosaic.errors import SourceError
from mosaic.textfiles import to_utf8
from mosaic.units import format_number, format_size, printable


class Response(NamedTuple):
    status: int
    body: bytes
    """Valid UTF-8."""


def get(service: str, base: str, path: str, timeout: float, headers: Mapping[str, str]) -> Response:
    """Raises SourceError, which names the service, if there is no whole answer in time."""
    where = f"{service} at {base}"
    if timeout <= 0:
        raise SourceError(f"no time was left for {where}; raise the source's `deadline`")
    address, deadline = urlsplit(base), Deadline(timeout)
    secure = address.scheme == "https"
    try:
        opening = http.client.HTTPSConnection if secure else http.client.HTTPConnection
        with contextlib.closing(opening(address.netloc, timeout=timeout)) as connection:
            connection.connect()
            # A socket's timeout starts afresh with every byte.
            alarm = threading.Timer(deadline.left(), _hang_up, (connection.sock,))
            alarm.start()
            try:
                connection.request("GET", address.path.rstrip("/") + path, headers=dict(headers))
                response = connection.getresponse()
                body = _body(response, where)
            finally:
                alarm.cancel()
        if deadline.left():
            return Response(response.status, to_utf8(body))
    except (OSError, ValueError, http.client.HTTPException) as error:
        if deadline.left() and not isinstance(error, TimeoutError):
            # Only the system's own words: the text of the others holds what the server sent.
            cause = printable(str(error.strerror or error)) if isinstance(error, OSError) else type(error).__name__
            raise SourceError(f"cannot read from {where}: {cause}; check the address and that it runs") from None
    raise SourceError(f"{where} gave no answer in {format_number(timeout, 1)} s; check it and what it serves")


def _body(response: http.client.HTTPResponse, where: str) -> bytes:
    blocks, size = [], 0
    while block := response.read(1 << 20):
        if (size := size + len(block)) > limits.INPUT_BYTES:
            raise SourceError(f"{where} sent more than the limit of {format_size(limits.INPUT_BYTES)}")
        blocks.append(block)
    if response.length:
        raise http.client.IncompleteRead(b"")
    return b"".join(blocks)


def _hang_up(connection: socket.socket) -> None:
    with contextlib.suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
