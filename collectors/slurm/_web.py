"""One HTTP request.

It goes straight to an adapter, without a session. So it follows no redirect and takes no proxy or login from the
environment, and a token goes to the configured address and nowhere else.
"""

import ssl
from collections.abc import Mapping
from contextlib import closing
from typing import Any, NamedTuple

import requests
import urllib3
from requests.adapters import HTTPAdapter

from mosaic import limits
from mosaic.collector import Deadline
from mosaic.errors import SourceError
from mosaic.textfiles import to_utf8
from mosaic.units import format_number, format_size, printable


class Response(NamedTuple):
    status: int
    body: bytes
    """Valid UTF-8."""


class _SystemTrust(HTTPAdapter):
    """Trusts the system's certificates, SSL_CERT_FILE and SSL_CERT_DIR, in place of those that requests comes with."""

    def init_poolmanager(self, *arguments: Any, **options: Any) -> None:
        super().init_poolmanager(*arguments, **options, ssl_context=ssl.create_default_context())

    def cert_verify(self, *_: Any, **__: Any) -> None:
        """Leave verifying to that context. The base class would add its own certificates to it."""


def get(service: str, base: str, path: str, timeout: float, headers: Mapping[str, str]) -> Response:
    """Fetch a path under a base address. Raises SourceError unless a whole answer comes in time."""
    where, deadline = f"{service} at {base}", Deadline(timeout)
    if timeout <= 0:
        raise SourceError(f"no time was left for {where}; raise the source's `deadline`")
    try:
        request = requests.Request("GET", base.rstrip("/") + path, headers).prepare()
        adapter = _SystemTrust() if base.startswith("https") else HTTPAdapter()
        with closing(adapter), adapter.send(request, stream=True, timeout=timeout) as response:
            return Response(response.status_code, to_utf8(_body(response, where, deadline)))
    except (OSError, ValueError, urllib3.exceptions.HTTPError) as error:
        if deadline.left():
            raise SourceError(
                f"cannot read from {where}: {_cause(error)}; check the address and that it runs"
            ) from None
    raise SourceError(f"{where} gave no answer in {format_number(timeout, 1)} s; check it and what it serves")


def _body(response: requests.Response, where: str, deadline: Deadline) -> bytes:
    """Read whatever has arrived, and check the time in between: a socket's timeout starts afresh with every byte."""
    blocks, size = [], 0
    while block := response.raw.read1(1 << 20):
        if (size := size + len(block)) > limits.INPUT_BYTES:
            raise SourceError(f"{where} sent more than the limit of {format_size(limits.INPUT_BYTES)}")
        if not deadline.left():
            raise TimeoutError
        blocks.append(block)
    return b"".join(blocks)


def _cause(error: BaseException) -> str:
    """Return the first cause in the system's own words. The libraries' messages may quote the token or the server."""
    while earlier := error.__cause__ or (None if error.__suppress_context__ else error.__context__):
        error = earlier
    own_words = isinstance(error, OSError) and not isinstance(error, requests.RequestException)
    return printable(str(getattr(error, "strerror", None) or error)) if own_words else type(error).__name__
