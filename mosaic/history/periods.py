"""The periods that are remembered. Each keeps sums in slots of its own length, so age thins them with no later pass."""

import math
from collections.abc import Iterator
from typing import NamedTuple

HOUR = 3600
DAY = 24 * HOUR


class Slots(NamedTuple):
    """A period cut into steps. Slot n runs from n * step to (n + 1) * step."""

    period: str
    length: int
    step: int

    @property
    def kept(self) -> int:
        """How many are kept. They are dropped by count and never by date, so a wrong clock cannot wipe them out."""
        return self.length // self.step + 2

    def at(self, moment: float) -> int:
        """The slot that the time just before this moment is in."""
        return math.ceil(moment / self.step) - 1

    def overlaps(self, start: float, end: float) -> Iterator[tuple[int, float]]:
        """The slots that a stretch of time falls in, with the seconds in each."""
        for slot in range(int(max(start, end - self.length) // self.step), self.at(end) + 1):
            yield slot, min(end, (slot + 1) * self.step) - max(start, slot * self.step)


SERIES = (
    Slots("day", DAY, 300),
    Slots("week", 7 * DAY, HOUR // 2),
    Slots("month", 30 * DAY, 2 * HOUR),
    Slots("year", 365 * DAY, DAY),
)
RANKINGS = (
    Slots("day", DAY, HOUR),
    Slots("week", 7 * DAY, 6 * HOUR),
    Slots("month", 30 * DAY, DAY),
    Slots("year", 365 * DAY, 14 * DAY),
)
