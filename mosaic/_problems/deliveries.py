"""What the alerts have told, and what is still to be delivered, in `STATE/alerts.json`."""

from hashlib import sha256

from msgspec import Struct

from mosaic._problems.problem import Kind, Severity
from mosaic.config import Config
from mosaic.model import Moment
from mosaic.store._records import read_record, write_record
from mosaic.units import format_local_time

_NAME = "alerts.json"


class Told(Struct, frozen=True, omit_defaults=True):
    """A problem, or one node of it, whose beginning has been told and whose end has not."""

    kind: Kind
    severity: Severity
    source: str | None
    text: str
    """The problem's; for a node, its reason."""
    began: Moment
    node: str = ""
    flapping: bool = False
    well_since: Moment | None = None
    """While it flaps, when it was first missed from the list."""


class Message(Struct, frozen=True):
    level: str
    """Apprise's: failure, warning, success or info."""
    title: str
    body: str


class Outbox(Struct):
    """One address's messages that wait."""

    messages: list[Message] = []
    dropped: int = 0
    error: str | None = None
    failing_since: Moment | None = None


class Deliveries(Struct):
    format: int = 1
    told: dict[str, Told] = {}
    ended: dict[str, Moment] = {}
    """When the end of each was told, for as long as a new beginning counts as flapping."""
    outboxes: dict[str, Outbox] = {}
    """By `address_key`."""

    def failures(self, config: Config) -> list[str]:
        """Return a line for each address in the config that its last delivery did not reach."""
        lines = []
        for number, url in enumerate(config.alerts.urls):
            if (box := self.outboxes.get(address_key(url))) and box.failing_since:
                since = format_local_time(box.failing_since)
                lines.append(f"alerts have not reached {address_label(number, url)} since {since}: {box.error}")
        return lines


def address_key(url: str) -> str:
    """Return what stands for an address in the file, which must not hold its secrets."""
    return sha256(url.encode()).hexdigest()[:16]


def address_label(number: int, url: str) -> str:
    """Name an address by its place in the config, counted from 0, and its scheme."""
    return f"address {number + 1} ({url.strip().partition('://')[0][:20]})"


def read_deliveries(config: Config) -> Deliveries:
    """Return what is stored. Raises StoreError."""
    return (config.alerts.urls and read_record(config.state / _NAME, Deliveries)) or Deliveries()


def save_deliveries(config: Config, deliveries: Deliveries) -> None:
    """Store it. The caller holds the alerts' lock. Raises StoreError."""
    write_record(config.state / _NAME, deliveries)
