"""Saving and loading each source's snapshot, in the state folder and, if configured, in memcached."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import TYPE_CHECKING

from msgspec import structs

from mosaic.collector import Source
from mosaic.config import Config
from mosaic.errors import StoreError
from mosaic.store.entry import Dating, Entry, Outcome, Picture, Shelf, decode, decompress, digest
from mosaic.store.folder import FolderShelf
from mosaic.store.locks import BusyError, state_lock
from mosaic.store.validation import validate
from mosaic.units import printable

if TYPE_CHECKING:
    from mosaic.store.memcached import MemcachedShelf


class Store:
    """Lives for one run. It carries on with what still works, and lists what does not in `problems`."""

    def __init__(self, config: Config, *, read_only: bool = False) -> None:
        self._config = config
        self._read_only = read_only
        self._problems: list[str] = []
        self._saved: dict[str, Entry] = {}
        self._held: list[object] = []
        self._decode_trusted: Callable[[bytes], Picture] = decode
        self._folder = FolderShelf(config.state)
        self._memcached: MemcachedShelf | None = None
        if config.memcached:
            from mosaic.store import memcached

            with self.noting():
                self._memcached = memcached.MemcachedShelf(config)

    @property
    def problems(self) -> list[str]:
        servers = self._memcached.servers if self._memcached else []
        return list(dict.fromkeys([*(server.failure for server in servers if server.failure), *self._problems]))

    @property
    def shared(self) -> Shelf | None:
        """The shelf that other hosts read and write, if there is one."""
        return self._memcached

    @contextmanager
    def noting(self) -> Iterator[None]:
        """Turn a StoreError into one of `problems`."""
        try:
            yield
        except StoreError as error:
            self._problems.append(str(error))

    def lock(self, source: Source, wait: float) -> AbstractContextManager[None]:
        """Be the only run that changes this source's entry."""
        return state_lock(self._config.state, f"collecting {source.name}", wait)

    def save(
        self, source: Source, picture: Picture | None, packed: bytes, seconds: float, dating: Dating | None = None
    ) -> None:
        """Store a packed picture, which is new unless `dating` says otherwise.

        Without `picture`, it is unpacked if this run needs it.
        """
        outcome = self._attempt(source, seconds)
        dating = dating or Dating(outcome.attempted, "")
        outcome = structs.replace(outcome, **dating._asdict(), digest=digest(packed), size=len(packed))
        self._write(Entry(outcome, packed, picture))

    def save_failure(self, source: Source, previous: Entry | None, error: str, seconds: float) -> str:
        """Keep the last good picture, with the reason why there is no newer one. Returns the reason as it is kept."""
        reason = printable(error)[:2000]
        outcome = structs.replace(self._attempt(source, seconds), error=reason)
        self._write(previous.under(outcome) if previous else Entry(outcome))
        return reason

    def kept(self, source: Source) -> Entry | None:
        """What this host has kept of the source."""
        with self.noting():
            if (found := self._folder.read(source.name)) and found[0].kind == source.kind:
                return self._unpacked(*found, trusted=True)
        return None

    def latest(self, source: Source, now: float) -> Entry | None:
        """The newest that is known of the source. What came through memcached is kept, to outlast it."""
        if saved := self._saved.get(source.name):
            return saved if saved.picture else self._unpacked(saved.outcome, saved.packed, trusted=True)
        mine = self._kept_outcome(source)
        with self.noting():
            if received := self._received(source, mine, now):
                self._keep(source, received, mine)
                return received
        return self.kept(source)

    def _hold(self, records: object) -> None:
        """Keep something large to the end of the run, which may then skip freeing it."""
        self._held.append(records)

    def _decode_with(self, decoder: Callable[[bytes], Picture]) -> None:
        """From now on, let another function decode the pictures that need no validation."""
        self._decode_trusted = decoder

    def close(self) -> None:
        for server in self._memcached.servers if self._memcached else []:
            server.close()

    def _attempt(self, source: Source, seconds: float) -> Outcome:
        interval = self._config.interval_of(source)
        return Outcome(name=source.name, kind=source.kind, interval=interval, attempted=time.time(), seconds=seconds)

    def _write(self, entry: Entry) -> None:
        self._saved[entry.outcome.name] = entry
        shelves: list[Shelf | None] = [self._folder, self._memcached]
        for shelf in filter(None, shelves):
            with self.noting():
                shelf.write(entry.outcome, entry.packed)

    def _kept_outcome(self, source: Source) -> Outcome | None:
        with suppress(StoreError):
            return self._folder.outcome(source.name)
        return None

    def _received(self, source: Source, mine: Outcome | None, now: float) -> Entry | None:
        theirs = self._memcached.outcome(source.name) if self._memcached else None
        if not self._memcached or not theirs:
            return None
        if theirs.kind != source.kind:
            raise StoreError(f"{source.name}: memcached has a source of another kind by this name; rename one")
        # Once the clock has been put back, what it dated before must not pass for newer.
        superseded = mine and mine.kind == source.kind and theirs.attempted < mine.attempted <= now
        if superseded and (entry := self.kept(source)):
            return entry
        if mine and theirs.digest in ("", mine.digest) and (entry := self.kept(source)):
            return entry.under(theirs)
        found = self._memcached.read(source.name)
        return self._unpacked(*found, trusted=False) if found else None

    def _keep(self, source: Source, entry: Entry, replaces: Outcome | None) -> None:
        if not self._read_only and entry.outcome != replaces:
            with self.noting(), suppress(BusyError), self.lock(source, wait=0):
                if self._kept_outcome(source) == replaces:
                    self._folder.write(entry.outcome, entry.packed)

    def _unpacked(self, outcome: Outcome, packed: bytes, *, trusted: bool) -> Entry:
        """A file is trusted because nothing is written to it that has not been validated."""
        if not packed:
            return Entry(outcome)
        try:
            picture = (self._decode_trusted if trusted else decode)(decompress(packed))
            if not trusted:
                validate(picture)
        except ValueError as error:
            raise StoreError(f"{outcome.name}: its stored snapshot is unusable: {error}; collect it again") from None
        self._hold(picture)
        return Entry(outcome, packed, picture)
