"""One memcached server, which may be dead, hung, full or something else altogether."""

import socket
import ssl
import threading
from typing import Any

from pymemcache.client.base import Client
from pymemcache.exceptions import MemcacheClientError, MemcacheError, MemcacheServerError, MemcacheUnexpectedCloseError

from mosaic.config import Config
from mosaic.config.servers import parse_server
from mosaic.errors import StoreError
from mosaic.units import format_number

# What a killed writer leaves behind goes by itself. memcached reads anything over 30 days as a date.
_EXPIRY = 14 * 86400


class Connection:
    """After its first failure it answers nothing, so that a hung server costs one timeout in a run."""

    def __init__(self, written: str, config: Config) -> None:
        self.name = written
        self.failure: str | None = None
        self.too_large = False
        """Whether it has refused an item for its size."""
        self._timeout = float(config.memcached_timeout)
        self._lock = threading.Lock()
        server = parse_server(written)
        self._address = server.address
        self._tls = _tls_context(config) if server.tls else None
        self._client = Client(
            server.address, connect_timeout=self._timeout, timeout=self._timeout, default_noreply=False
        )

    def get(self, key: str) -> bytes | None:
        value: bytes | None = self._ask("get", key)
        return value

    def set(self, key: str, value: bytes) -> bool:
        return bool(self._ask("set", key, value, _EXPIRY))

    def holds(self, key: str) -> bool:
        return bool(self._ask("touch", key, _EXPIRY))

    def delete(self, key: str) -> None:
        self._ask("delete", key)

    def settings(self) -> dict[bytes, Any]:
        """How the server was started."""
        return self._ask("stats", "settings") or {}

    def close(self) -> None:
        self._client.close()

    def _ask(self, command: str, *arguments: object) -> Any:
        with self._lock:
            if self.failure:
                return None
            try:
                if self._client.sock is None and not isinstance(self._address, str):
                    self._client.sock = self._connect(*self._address)
                return getattr(self._client, command)(*arguments)
            except (OSError, MemcacheError, ValueError, KeyError, IndexError) as error:
                if _refused(error, "too large"):
                    self.too_large = True
                elif not _refused(error, "memory"):
                    self.failure = f"memcached at {self.name} {self._explain(error)}"
                return None

    def _connect(self, host: str, port: int) -> socket.socket:
        """Connect to the first of the host's addresses that answers. pymemcache would try only the first."""
        connection = socket.create_connection((host, port), self._timeout)
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return self._tls.wrap_socket(connection, server_hostname=host) if self._tls else connection

    def _explain(self, error: Exception) -> str:
        if isinstance(error, TimeoutError):
            return f"gave no answer in {format_number(self._timeout)} s; restart it, or raise `memcached_timeout`"
        if isinstance(error, ssl.SSLCertVerificationError):
            return f"is not trusted: {error.verify_message}; check its name and `memcached_ca`"
        if isinstance(error, ssl.SSLError):
            return f"refused TLS: {error.reason}; check its options and `memcached_cert`"
        if isinstance(error, MemcacheUnexpectedCloseError | ConnectionResetError | BrokenPipeError):
            return "closed the connection; check that it runs, and whether it wants tls:// or `memcached_cert`"
        if isinstance(error, OSError):
            return f"cannot be reached: {error.strerror}; start it, or correct `memcached`"
        if isinstance(error, MemcacheClientError) and "authenticat" in str(error):
            return "wants a password, which mosaic cannot give; start it without -Y, on a Unix socket or with TLS"
        return "does not answer like memcached; correct `memcached`"


def _refused(error: Exception, cause: str) -> bool:
    return type(error) is MemcacheServerError and cause in str(error)


def _tls_context(config: Config) -> ssl.SSLContext:
    setting = "memcached_ca"
    try:
        context = ssl.create_default_context(cafile=config.memcached_ca)
        setting = "memcached_cert"
        if config.memcached_cert:
            context.load_cert_chain(config.memcached_cert, password="")
    except OSError as error:
        cause = "it is not the PEM file that is needed" if isinstance(error, ssl.SSLError) else error.strerror
        raise StoreError(f"cannot use {getattr(config, setting)}: {cause}; correct `{setting}`") from None
    return context
