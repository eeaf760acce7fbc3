"""What the ledger lacks, in words for an admin."""

from collections.abc import Iterable
from math import inf

from mosaic._ledger.folder import Status
from mosaic.collector import Gap
from mosaic.units import format_local_time

_MOST_GAPS = 5


def shortcomings(statuses: Iterable[Status], since: float = -inf, until: float = inf) -> list[str]:
    """Return a line, with its source's name, for each reason why jobs that ended in that time may be missing."""
    return [f"{status.name}: {line}" for status in statuses for line in lacking(status, since, until)]


def lacking(status: Status, since: float = -inf, until: float = inf) -> list[str]:
    """Return the same lines for one source, without its name."""
    lines = []
    if status.since and -inf < since < status.since:
        lines.append(f"the ledger begins at {format_local_time(status.since)}; `mosaic import` adds earlier jobs")
    if (status.through or 0) < until:
        after = f" since {format_local_time(status.through)}" if status.through else ""
        lines += [f"ended jobs have not been collected{after}: {status.error}"] if status.error else status.warnings
    gaps = [gap for gap in status.gaps if (gap.since or -inf) < until and since < (gap.until or inf)]
    lines += map(_worded, gaps[-_MOST_GAPS:])
    if len(gaps) > _MOST_GAPS:
        lines.append(f"the ledger has {len(gaps) - _MOST_GAPS} more gaps before these")
    return lines + [f"its figures are a lower bound: {status.lower_bound}"] * bool(status.lower_bound)


def _worded(gap: Gap) -> str:
    bounds = (f"{word} {format_local_time(at)}" for word, at in (("after", gap.since), ("before", gap.until)) if at)
    return f"some jobs that ended {' and '.join(bounds) or 'earlier'} are lost: {gap.why}"
