"""The stretch of time that a report covers, in the host's time zone."""

from datetime import UTC, datetime, time, timedelta
from typing import NamedTuple, Self


class Period(NamedTuple):
    """From `since` up to, and not including, `until`."""

    since: float
    until: float

    @classmethod
    def month(cls, year: int, month: int) -> Self:
        """Return a calendar month. Month 0 is the December before, and so on."""
        return cls(_first_of(year, month), _first_of(year, month + 1))

    @classmethod
    def month_of(cls, moment: float) -> Self:
        """Return the calendar month in which a moment lies."""
        return cls.month(local(moment).year, local(moment).month)

    def before(self, now: float) -> "Period":
        """Return the period to compare with: as many months, days or seconds, just before.

        While this one lasts, that one is cut to the same part of it.
        """
        first, last = (local(moment).replace(tzinfo=None) for moment in self)
        if first.day == last.day == 1 and first.time() == last.time() == time():
            months = (last.year - first.year) * 12 + last.month - first.month
            since = _first_of(first.year, first.month - months)
        else:
            since = self.since - (last - first).total_seconds()
            since += (_offset(self.since) - _offset(since)).total_seconds()
        return Period(since, self.since if now >= self.until else min(self.since, since + max(now - self.since, 0)))

    def __str__(self) -> str:
        first, last = map(local, self)
        if self == self.month_of(self.since):
            return f"{first:%B %Y}"
        if first.time() == last.time() == time():
            return f"{first:%Y-%m-%d} to {local(self.until - 1):%Y-%m-%d}"
        return f"{first:%Y-%m-%d %H:%M} to {last:%Y-%m-%d %H:%M}"


def local(moment: float) -> datetime:
    """Return a moment in the host's time zone."""
    return datetime.fromtimestamp(max(int(moment), 0), UTC).astimezone()


def _offset(moment: float) -> timedelta:
    return local(moment).utcoffset() or timedelta()


def _first_of(year: int, month: int) -> float:
    years, month = divmod(month - 1, 12)
    return datetime(year + years, month + 1, 1).timestamp()  # noqa: DTZ001
