"""`mosaic serve`: the site on loopback, for a look before a web server has it."""

import logging
import os
import sys
from functools import partial
from http import HTTPStatus
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, BinaryIO

from mosaic.errors import MosaicError

log = logging.getLogger(__name__)

_CONNECTIONS = Path("/proc/net/tcp")


def preview_server(out: Path, port: int) -> ThreadingHTTPServer:
    """A server that listens, but does not answer yet."""
    if not os.access(out / "public" / "index.html", os.R_OK):
        raise MosaicError(f"there is no site in {out}; run `mosaic build` first, or name its folder with --out")
    try:
        return _Server(("127.0.0.1", port), partial(_Handler, directory=str(out.resolve())))
    except OSError as error:
        raise MosaicError(f"cannot listen on port {port}: {error.strerror}; choose another --port") from None


class _Server(ThreadingHTTPServer):
    request_queue_size = 128

    def handle_error(self, request: Any, client_address: Any) -> None:
        log.info("a request failed: %r", sys.exception())


class _Handler(SimpleHTTPRequestHandler):
    def send_head(self) -> BinaryIO | None:
        parts = Path(self.translate_path(self.path)).relative_to(self.directory).parts
        # A page from elsewhere can point a name of its own at 127.0.0.1, but cannot choose the Host header.
        if self.headers.get("Host", "localhost").partition(":")[0].lower() not in ("localhost", "127.0.0.1"):
            self.send_error(HTTPStatus.FORBIDDEN, "Open this as localhost or 127.0.0.1")
        elif not parts:
            self.send_response(HTTPStatus.FOUND)
            self.send_header("Location", "/admin/" if self._from_owner() else "/public/")
            self.end_headers()
        elif parts[0] not in ("public", "admin", "users") or any(part[0] == "." or "\0" in part for part in parts):
            self.send_error(HTTPStatus.NOT_FOUND)
        elif parts[0] != "public" and not self._from_owner():
            self.send_error(HTTPStatus.FORBIDDEN, f"{parts[0]}/ is only for the user who started mosaic serve")
        else:
            return super().send_head()
        return None

    def list_directory(self, path: Any) -> None:
        self.send_error(HTTPStatus.NOT_FOUND)

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")
        super().end_headers()

    def log_message(self, format: str, *arguments: Any) -> None:
        log.info(format, *arguments)

    def _from_owner(self) -> bool:
        """Everyone on a head node can reach loopback. Linux tells whose the other end of a connection is."""
        if sys.platform != "linux":
            return True
        ends = [_as_in_proc(*self.client_address), _as_in_proc(*self.connection.getsockname())]
        rows = map(str.split, _CONNECTIONS.read_text().splitlines())
        return any(row[1:4] == [*ends, "01"] and int(row[7]) in (0, os.geteuid()) for row in rows)


def _as_in_proc(host: str, port: int) -> str:
    return f"{int.from_bytes(bytes(map(int, host.split('.'))), sys.byteorder):08X}:{port:04X}"
