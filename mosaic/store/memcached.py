"""The shelf between hosts. A picture is cut into chunks, and its outcome, written last, is their manifest."""

import hmac
import zlib
from collections.abc import Sequence
from pathlib import Path

import msgspec

from mosaic.config import Config
from mosaic.errors import StoreError
from mosaic.store.connection import Connection
from mosaic.store.entry import Outcome, digest, parse_outcome, slug
from mosaic.units import format_size

# Under half of memcached's 1 MB page with the item's header, so that two chunks fill a page.
CHUNK = 500_000
_SHORTEST_KEY = 16


class MemcachedShelf:
    """Chunks are spread over the servers that answer, and every one of those gets the manifest."""

    def __init__(self, config: Config) -> None:
        self.servers = [Connection(server, config) for server in config.memcached]
        self._prefix = slug(config.memcached_prefix)
        self._secret = _read_secret(config.key_file) if config.key_file else None

    def outcome(self, name: str) -> Outcome | None:
        outcomes, faults = self._manifests(name)
        if faults and not outcomes:
            raise StoreError(faults[0])
        return max(outcomes, key=lambda outcome: outcome.attempted, default=None)

    def read(self, name: str) -> tuple[Outcome, bytes] | None:
        outcome = self.outcome(name)
        for _ in range(3):
            if outcome is None:
                return None
            if (packed := self._gather(outcome)) is not None:
                return outcome, packed
            # A writer deletes the old chunks as soon as the new manifest is in place.
            tried, outcome = outcome, self.outcome(name)
            if outcome == tried:
                break
        raise StoreError(f"{name}: a part of its snapshot in memcached is lost or damaged; check memcached's -m")

    def write(self, outcome: Outcome, packed: bytes) -> None:
        keys = self._chunk_keys(outcome)
        earlier = {key for old in self._manifests(outcome.name)[0] for key in self._chunk_keys(old)} - set(keys)
        if not self._spread(keys, packed):
            # There may be room for one generation but not for two, or a server has just failed.
            self._delete(sorted(earlier))
            if not self._spread(keys, packed):
                self._delete(keys)
                raise self._no_room(outcome)
        body = msgspec.json.encode(outcome)
        manifest = b"\n".join((self._signature(body), body))
        if not sum(server.set(self._key(outcome.name), manifest) for server in self.servers):
            raise self._no_room(outcome)
        self._delete(sorted(earlier))

    def _key(self, name: str) -> str:
        return f"{self._prefix}:{slug(name)}"

    def _chunk_keys(self, outcome: Outcome) -> list[str]:
        return [f"{self._key(outcome.name)}:{outcome.digest[:16]}:{n}" for n in range(-(-outcome.size // CHUNK))]

    def _signature(self, body: bytes) -> bytes:
        return hmac.new(self._secret, body, "sha256").hexdigest().encode() if self._secret else b"unsigned"

    def _manifests(self, name: str) -> tuple[list[Outcome], list[str]]:
        outcomes, faults = [], []
        for server in self.servers:
            if (manifest := server.get(self._key(name))) is not None:
                try:
                    outcomes.append(self._verified(name, manifest))
                except ValueError as error:
                    faults.append(f"{name}: its entry in memcached at {server.name} {error}")
        return outcomes, faults

    def _verified(self, name: str, manifest: bytes) -> Outcome:
        signature, _, body = manifest.partition(b"\n")
        if self._secret and not hmac.compare_digest(signature, self._signature(body)):
            raise ValueError("is not signed with this key; give every host the same `key_file`")
        try:
            outcome = parse_outcome(body)
        except ValueError as error:
            raise ValueError(f"{error}; collect it again") from None
        if outcome.name != name:
            raise ValueError("is that of another source; collect it again")
        return outcome

    def _turn(self, keys: Sequence[str], number: int) -> list[Connection]:
        """The servers that answer, starting with the one whose turn it is to hold this chunk."""
        live = [server for server in self.servers if not server.failure]
        first = (zlib.crc32(keys[0].encode()) + number) % (len(live) or 1)
        return live[first:] + live[:first]

    def _spread(self, keys: Sequence[str], packed: bytes) -> bool:
        holders = []
        for number, key in enumerate(keys):
            chunk = packed[number * CHUNK : (number + 1) * CHUNK]
            holder = next((server for server in self._turn(keys, number) if server.set(key, chunk)), None)
            if not holder:
                return False
            holders.append(holder)
        # A full server makes room for the last chunks by dropping the first.
        return all(holder.holds(key) for holder, key in zip(holders, keys, strict=True))

    def _gather(self, outcome: Outcome) -> bytes | None:
        keys, chunks = self._chunk_keys(outcome), []
        for number, key in enumerate(keys):
            chunk = next(filter(None, (server.get(key) for server in self._turn(keys, number))), None)
            if not chunk or len(chunk) > CHUNK:
                return None
            chunks.append(chunk)
        return packed if digest(packed := b"".join(chunks)) == outcome.digest else None

    def _delete(self, keys: Sequence[str]) -> None:
        for server in self.servers:
            for key in keys:
                server.delete(key)

    def _no_room(self, outcome: Outcome) -> StoreError:
        if all(server.failure for server in self.servers):
            return StoreError(self.servers[0].failure)
        if small := next((server for server in self.servers if server.too_large), None):
            return StoreError(f"{outcome.name}: memcached at {small.name} refuses its chunks; raise its -I to 1m")
        size = format_size(outcome.size)
        return StoreError(f"{outcome.name}: memcached has no room for its snapshot of {size}; raise memcached's -m")


def _read_secret(path: Path) -> bytes:
    remedy = "make one with `openssl rand -hex 32`, or correct `key_file`"
    try:
        with path.open("rb") as file:
            secret = file.read(1 << 16).strip()
    except OSError as error:
        raise StoreError(f"cannot read the key {path}: {error.strerror}; {remedy}") from None
    if len(secret) < _SHORTEST_KEY:
        raise StoreError(f"the key {path} is shorter than {_SHORTEST_KEY} characters; {remedy}")
    return secret
