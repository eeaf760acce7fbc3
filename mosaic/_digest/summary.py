"""What the admin's summary tells."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mosaic._digest.habits import Waste
from mosaic._ledger import Ledger
from mosaic._ledger.periods import Period
from mosaic._ledger.usage import usage_reports
from mosaic._problems import NODE_KINDS
from mosaic._told.progress import day_and_month
from mosaic.report import Report
from mosaic.report._ended import WEEK, ledger_time
from mosaic.report._ended_answers import FAILURES
from mosaic.units import format_duration, format_number, format_percent, printable

_COSTLIEST = 10
_LONGEST_LIST = 100


class Section(NamedTuple):
    title: str
    rows: list[tuple[str, str]]
    """A name, which may be empty, and what is said of it."""
    empty: str = ""
    """What to say without rows. With neither, the section is left out."""


def summary_values(
    report: Report, waste: Sequence[Waste], told: Sequence[tuple[str, str]], failures: Sequence[str], trial: bool
) -> dict[str, object]:
    """Return the values of the summary's templates. `told` has names, each with what it was told. Raises StoreError."""
    config, end = report.cluster.config, ledger_time(report.cluster)
    costliest = [
        (each.person.name, f"{format_number(each.cost, 1 if each.cost < 10 else 0)} core-hours: {_titles(each)}")
        for each in waste[:_COSTLIEST]
        if each.cost
    ]
    nodes = [("", _node_line(each.text, each.acknowledged)) for each in report.problems if each.kind in NODE_KINDS]

    def having(*results: str) -> list[tuple[str, str]]:
        return [(row.person, row.text) for row in report.told if row.result in results]

    sections = [
        Section("Not delivered", [("", line) for line in failures]),
        Section("The cluster's week", list(_week(report, Period(end - WEEK, end + 1)))),
        Section("Costliest users", costliest, "Nobody has a costly habit."),
        Section("Failing nodes", nodes, "None."),
        Section("Would have been told" if trial else "Told", list(told), "Nobody was due a digest."),
        Section("Improved", having("improved"), "Nobody so far." * bool(report.told)),
        Section("Did not improve", having("unchanged", "worse")),
        Section("Too early to tell", having("too_few_jobs")),
    ]
    return {
        "period": f"{day_and_month(end - WEEK)} to {day_and_month(end)}",
        "told": len(told),
        "improved": len(having("improved")),
        "failures": len(failures),
        "trial": trial,
        "sections": [each._replace(rows=_fit(each.rows)) for each in sections if each.rows or each.empty],
        "page": f"{config.base_url.rstrip('/')}/admin/users.html" if config.base_url else "",
    }


def _week(report: Report, week: Period) -> Iterator[tuple[str, str]]:
    config, sources = report.cluster.config, report.cluster.sources
    if not config.ledger.enabled or not Ledger(config).statuses():
        yield "", "The ledger has no ended jobs, so the week is not known."
        yield "Efficiency now", format_percent(report.summary.efficiency)
        return
    running = [(each.name, each.snapshot.time or each.collected or 0, each.snapshot) for each in sources]
    [usage] = usage_reports(config, week, week.until, running, ["source"])
    total, held = usage.total, format_number(usage.total.core_hours, 0)
    if total.change is not None:
        held += f", {format_percent(abs(total.change))} {'more' if total.change >= 0 else 'fewer'} than the week before"
    yield "Core-hours", held
    if total.gpu_hours:
        yield "GPU-hours", format_number(total.gpu_hours, 0)
    partly = total.efficiency is not None and (total.coverage or 0) < 0.995
    known = f", known for {format_percent(total.coverage)} of the core-hours" if partly else ""
    yield "CPU efficiency", format_percent(total.efficiency) + known
    failed = sum(total.outcomes[each] for each in FAILURES)
    yield "Ended jobs", f"{format_number(total.jobs)}, of which {format_number(failed)} failed"
    if total.median_wait_seconds is not None:
        yield "Median wait", format_duration(total.median_wait_seconds)
    yield from (("Note", note) for note in usage.notes)


def _titles(waste: Waste) -> str:
    return ", ".join(list(dict.fromkeys(habit.title for habit in waste.habits))[:3])


def _node_line(text: str, acknowledged: bool) -> str:
    return f"{text}; acknowledged" if acknowledged else text


def _fit(rows: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    more = [("", f"and {format_number(len(rows) - _LONGEST_LIST)} more")] * (len(rows) > _LONGEST_LIST)
    return [(printable(name), printable(text)) for name, text in rows[:_LONGEST_LIST]] + more
