"""How the last run of `mosaic digest` went, and when the next is due, in `STATE/digest.json`."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import get_args

from msgspec import Struct

from mosaic._ledger.periods import local
from mosaic.config import Config
from mosaic.config._digest import Day
from mosaic.errors import StoreError
from mosaic.model import Moment
from mosaic.store._records import read_record, write_record
from mosaic.units import format_local_time, format_number

WHOLE_ROUND = ""
"""In `Rounds.failures`, the key of what is not one person's failure."""
RETRY = 3600
_NAME = "digest.json"
LONGEST_ROUND = 3 * 3600
_MOST_FAILURES = 5


class Rounds(Struct):
    """A round is one run of `mosaic digest` for everybody."""

    format: int = 1
    began: Moment = 0
    ended: Moment = 0
    """Of the last round."""
    retrying_since: Moment = 0
    """From when rounds have left something that another may yet deliver; 0 if the last did not."""
    summary: Moment = 0
    """When the last summary was sent."""
    trials: dict[str, Moment] = {}
    """When each person's digest last went to the admins instead; under `WHOLE_ROUND`, the trial's summary."""
    failures: dict[str, list[str]] = {}
    """By `Person.key`."""

    def troubles(self, now: float) -> Iterator[str]:
        """Yield a line for each of the first few failures."""
        lines = [line for _, each in sorted(self.failures.items()) for line in each]
        yield from lines[:_MOST_FAILURES]
        if more := len(lines[_MOST_FAILURES:]):
            yield f"and {format_number(more)} more, which `mosaic digest` lists"
        if self.ended < self.began < now - LONGEST_ROUND:
            yield f"the digests of {format_local_time(self.began)} were cut short"


def read_rounds(config: Config) -> Rounds:
    """Return what is stored, or nothing while digests are off. Raises StoreError."""
    found = config.digest.smtp and read_record(config.state / _NAME, Rounds, "the next `mosaic digest` replaces it")
    return found or Rounds()


def save_rounds(config: Config, rounds: Rounds) -> None:
    """Store it. The caller holds the digests' lock. Raises StoreError."""
    write_record(config.state / _NAME, rounds)


def round_is_due(config: Config, now: float) -> bool:
    """Tell whether `mosaic run` should start a round: the first, the week's, or an hour after one that failed."""
    try:
        rounds = read_rounds(config)
    except StoreError:  # the round replaces the file, or says why not
        rounds = Rounds()
    if not config.digest.smtp or abs(now - rounds.began) < RETRY:
        return False
    unfinished = rounds.retrying_since or rounds.ended < rounds.began
    return bool(unfinished) or not _last_turn(config, now) <= rounds.began <= now


def _last_turn(config: Config, now: float) -> float:
    """Return the last moment at which it was the set day and hour."""
    today = local(now).replace(tzinfo=None)
    days = (today.weekday() - get_args(Day).index(config.digest.day)) % 7
    turn = datetime.combine(today - timedelta(days), datetime.min.time()).replace(hour=config.digest.hour)
    return (turn if turn <= today else turn - timedelta(7)).timestamp()
