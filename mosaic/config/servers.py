"""The addresses of memcached servers."""

import re
from typing import NamedTuple

_TCP = re.compile(r"(?:(tcp|tls)://)?(?:\[([0-9a-f:.]+)\]|([\w-]{1,63}(?:\.[\w-]{1,63})*\.?))(?::([0-9]{1,5}))?")
_UNIX = re.compile(r"unix:(?://)?(.+)|([^:]*/.*|[^:]*\.sock)", re.IGNORECASE)


class Server(NamedTuple):
    address: str | tuple[str, int]
    """A socket's path, or a host and a port."""
    tls: bool = False


def parse_server(written: str) -> Server:
    """Read one entry of `memcached`, or raise ValueError."""
    written = written.strip()
    if "://" not in written.removeprefix("unix:") and (unix := _UNIX.fullmatch(written)):
        return Server(unix[1] or unix[2])
    tcp = _TCP.fullmatch(written.lower())
    if not tcp or not 0 < (port := int(tcp[4] or 11211)) < 65536:
        raise ValueError(f"{written[:80]!r} is not `host:port`, `tls://host:port` or a socket's path")
    return Server((tcp[2] or tcp[3], port), tcp[1] == "tls")
