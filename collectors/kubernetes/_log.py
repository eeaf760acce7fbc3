"""What `fetch` tells `parse`: which optional lists it could not get, and when it asked."""

from collections.abc import Iterable

import msgspec
from msgspec import Raw, Struct

from mosaic.collector import FetchLog

from ._formats import JOBS_GROUP, METRICS_GROUP

KIND = "kubernetes"


class Log(FetchLog, frozen=True, kw_only=True):
    """The fetch log of a Kubernetes source."""

    failures: dict[str, str] = msgspec.field(default_factory=dict)
    """Why a list is missing, by its API group, in a word such as Forbidden."""
    listed: float | None = None
    """When the finished pods were listed."""


class _Details(Struct):
    group: str = ""


class _Status(Struct):
    reason: str = ""
    details: _Details | None = None


def from_status(raw: Raw) -> Log:
    """Read a Status as a log. Release 1.0.0 recorded missing metrics as one, and curl saves the server's own."""
    status = msgspec.json.decode(raw, type=_Status)
    group = JOBS_GROUP if status.details and status.details.group == JOBS_GROUP else METRICS_GROUP
    return Log(failures={group: status.reason})


def failures(logs: Iterable[Log]) -> dict[str, str]:
    """Return one reason for each API group, whatever the order of the logs."""
    return dict(sorted(each for log in logs for each in log.failures.items() if each[1]))
