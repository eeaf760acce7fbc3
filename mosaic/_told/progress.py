"""Did it help? A row for each person who was told lately."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal

from msgspec import Struct

from mosaic._ledger.folder import DAY
from mosaic._ledger.periods import local
from mosaic._told.measures import MEASURES, Question, Sums, before_and_since
from mosaic._told.record import Habit, Measure, Telling, Told
from mosaic.analysis._people import People, Person, without_domain
from mosaic.config import Config
from mosaic.units import format_count, format_number, format_percent, format_time

Result = Literal["improved", "unchanged", "worse", "too_few_jobs"]

_FOLLOWED = 90 * DAY
_COMPARED = 3
"""So many of a person's last tellings are tried, as the newest may have no jobs since it yet."""
_CHANGE = 0.1
_SMALL_CHANGE = 0.03
"""Enough, if it is at least half the way to 100 %."""


class Figure(Struct, frozen=True):
    value: float | None
    """None where there are too few jobs."""
    jobs: int


class Message(Struct, frozen=True):
    """A `Telling`, as it is published."""

    time: str
    by: str | None
    """Who wrote by hand; None for a digest."""
    note: str | None
    habits: tuple[Habit, ...]


class Progress(Struct, frozen=True, kw_only=True):
    """A row of `api/told.json`."""

    user: str
    """As the pages show it."""
    person: str
    """The same, but with its domain where several people are shown alike."""
    told: str
    """When they got the message that the figures are about."""
    about: str
    measure: Measure
    before: Figure
    since: Figure
    result: Result
    text: str
    messages: list[Message]
    """Those of the last 90 days, oldest first."""


def find_progress(config: Config, people: People, records: Iterable[Told], now: float, keep: bool) -> list[Progress]:
    """Compare each person's jobs before and since they were told, newest telling first. Raises StoreError."""
    lately: dict[Person, list[Telling]] = defaultdict(list)
    for told in records:
        for each in told.tellings:
            if each.confirmed and each.time > now - _FOLLOWED:
                lately[people.of(told.user)].append(each)
    for tellings in lately.values():
        tellings.sort(key=lambda each: each.time)
    questions = [_question(person, each) for person, tellings in lately.items() for each in tellings[-_COMPARED:]]
    answers = dict(zip(questions, before_and_since(config, people, questions, now, keep), strict=True))
    rows = []
    for person, tellings in sorted(lately.items(), key=lambda item: (-item[1][-1].time, item[0])):
        tried = [
            _row(config, person, tellings, each, *answers[_question(person, each)]) for each in tellings[-_COMPARED:]
        ]
        rows.append(next((row for row in reversed(tried) if row.result != "too_few_jobs"), tried[-1]))
    return rows


def day_and_month(moment: float) -> str:
    """Return a date such as "3 December", in the host's time zone."""
    return f"{local(moment).day} {local(moment):%B}"


def _question(person: Person, telling: Telling) -> Question:
    return Question(person.key, telling.time, telling.measure)


def _row(config: Config, person: Person, every: Sequence[Telling], one: Telling, early: Sums, late: Sums) -> Progress:
    before, since = (
        Figure(round(each.part / each.whole, 6) if each.jobs >= config.digest.least_jobs else None, each.jobs)
        for each in (early, late)
    )
    label, text = MEASURES[one.measure].label, f"told on {day_and_month(one.time)}; "
    jobs = f"{format_count(before.jobs, 'job')} before, {format_number(since.jobs)} since"
    if before.value is None or since.value is None:
        result: Result = "too_few_jobs"
        text += f"too few jobs to tell ({label}; {jobs})"
    else:
        result = _result(before.value, since.value)
        text += f"{format_percent(before.value)} before, {format_percent(since.value)} since ({label}; {jobs})"
    if one is not every[-1]:
        text += f"; told again on {day_and_month(every[-1].time)}"
    titles = ", ".join(dict.fromkeys(habit.title for habit in one.habits))
    by_hand = f"By hand ({one.by})" * (not one.address)
    return Progress(
        user=without_domain(person.key, config.strip_domains),
        person=person.name,
        told=format_time(one.time),
        about=": ".join(filter(None, (by_hand, one.note or titles))),
        measure=one.measure,
        before=before,
        since=since,
        result=result,
        text=text,
        messages=[Message(format_time(each.time), each.by or None, each.note or None, each.habits) for each in every],
    )


def _result(before: float, since: float) -> Result:
    """Use beyond 100 % is no gain."""
    before, since = min(before, 1), min(since, 1)
    gain = round(since - before, 6)
    if gain >= _CHANGE or gain >= max(_SMALL_CHANGE, (1 - before) / 2):
        return "improved"
    return "worse" if gain <= -_CHANGE else "unchanged"
