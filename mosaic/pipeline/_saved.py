"""How old a source's saved output is."""

import contextlib
import stat
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from isal import isal_zlib

from mosaic.collector import Document, Source
from mosaic.collector._files import is_blank
from mosaic.collector.registry import collector_class
from mosaic.config import Config
from mosaic.store.entry import Dating, Outcome, digest
from mosaic.units import format_local_time, printable


class SavedFiles(NamedTuple):
    """The files that a snapshot is made from."""

    content: str
    """A digest that their names, order and dates do not change."""
    written: float
    """When the oldest was written."""
    oldest: str

    @classmethod
    def of(cls, source: Source, documents: Sequence[Document], now: float) -> "SavedFiles":
        """Accounting does not count, nor does an empty file that merely lies in a folder, as it may be anything."""
        collector, named = collector_class(source.kind), set(map(str, source.files))
        counted = [
            each for each in documents if (each.name in named if is_blank(each) else not collector.is_accounting(each))
        ] or documents
        sums = sorted((len(each.data), isal_zlib.crc32(each.data)) for each in counted)
        return cls(digest(repr(sums).encode()), *min((_written(Path(each.name), now), each.name) for each in counted))

    def dating(self, config: Config, source: Source, last: Outcome | None, now: float) -> Dating:
        """Date them by the oldest file, or by the first sight of their content if that is older."""
        collected, cause = self.written, f"{self.oldest} was last written at"
        if last and last.content == self.content and last.collected is not None and last.collected < collected:
            collected, cause = last.collected, "its files have not changed since"
        if now - collected <= config.stale_age(config.interval_of(source)):
            return Dating(collected, self.content)
        reason = f"{cause} {format_local_time(collected)}; check the job that saves the scheduler's output"
        return Dating(collected, self.content, printable(reason)[-2000:])


def _written(file: Path, now: float) -> float:
    """A pipe has just been read, and so has a file that is being replaced. Another host's clock may be ahead."""
    with contextlib.suppress(OSError):
        if stat.S_ISREG((status := file.stat()).st_mode):
            # Some archives and images date every file at zero, which would pass for no date.
            return min(max(status.st_mtime, 1), now)
    return now
