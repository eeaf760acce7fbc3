"""A schedd's history for a bug report. Only the attributes that are read stay in it."""

from collections.abc import Sequence

import msgspec

from mosaic.collector import Document, Gap, Rename

from ._history import Values, each_ad
from ._log import HistoryLog
from ._outcomes import without_names
from ._scrub import Aliases
from ._settings import HTCondorSource

_REASONS = ("RemoveReason", "LastHoldReason")


def scrub_ended(documents: Sequence[Document], settings: HTCondorSource, rename: Rename | None) -> list[Document]:
    """Return the ads, and the log without its cursor. They give the same records, but for the names."""
    aliases = Aliases(rename, settings.backfill_users) if rename else None
    logs, documents = HistoryLog.split(documents)
    scrubbed = []
    for number, document in enumerate(documents, 1):
        # An empty list would be replayed as an empty queue.
        if ads := [_cleaned(ad, aliases) for ad in each_ad(document) if ad]:
            scrubbed.append(Document(f"history-{number}.json", msgspec.json.format(msgspec.json.encode(ads)) + b"\n"))
    for log in logs:
        gaps = (
            tuple(Gap(gap.since, gap.until, "a schedd's history was cut") for gap in log.gaps) if rename else log.gaps
        )
        warnings = ("a schedd's history was not read",) if rename and log.warnings else log.warnings
        kept = HistoryLog(through=log.through, gaps=gaps, warnings=warnings)
        scrubbed.append(kept.document(settings.kind, ended=True))
    return scrubbed


def _cleaned(ad: Values, aliases: Aliases | None) -> Values:
    cleaned: Values = {}
    for name, value in ad.items():
        if isinstance(value, str) and name in _REASONS:
            cleaned[name] = without_names(value)
        elif isinstance(value, str):
            cleaned[name] = aliases.of(name.lower(), value) if aliases else value
        elif not isinstance(value, dict | list) or all(isinstance(each, int) for each in value):
            cleaned[name] = value
    return cleaned
