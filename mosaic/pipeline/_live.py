"""Collectors parse saved and live output alike, and so advise saving it again. A live source has nothing to save."""

import re

from msgspec import structs

from mosaic.collector import Source
from mosaic.model import Snapshot

_ON_SAVING = re.compile(r"; (?:also save|save|record it again|if this is saved output)\b.*", re.DOTALL)
_REMEDY = "; the scheduler's answer was incomplete. If that lasts, check the scheduler and its commands on this host"


def advice_for(source: Source, message: str) -> str:
    """Return a collector's error or warning with a remedy that suits the source."""
    return message if source.files else _ON_SAVING.sub(_REMEDY, message)


def with_advice_for(source: Source, snapshot: Snapshot) -> Snapshot:
    """Return the snapshot with warnings that suit the source."""
    warnings, partial = (
        (*(advice_for(source, line) for line in lines),) for lines in (snapshot.warnings, snapshot.partial)
    )
    return structs.replace(snapshot, warnings=warnings, partial=partial)
