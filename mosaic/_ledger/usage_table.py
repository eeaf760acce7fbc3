"""A usage report in words and round figures, the same on its page and in the terminal."""

from collections.abc import Callable
from datetime import datetime

from mosaic._ledger.periods import Period
from mosaic._ledger.usage import Covered, Usage, UsageReport
from mosaic.units import format_duration, format_local_time, format_number, format_percent

_UNKNOWN = "\N{EN DASH}"
_COVERED = {"whole": "", "part": " (in part)", "none": " (no data)"}
_OTHER = ("node_failure", "preempted", "unknown")


def _hours(value: float | None) -> str:
    if value is None:
        return _UNKNOWN
    return "<0.01" if 0 < value < 0.005 else format_number(value, 2 if value < 1 else 1 if value < 100 else 0)


def _percent(ratio: float | None) -> str:
    return _UNKNOWN if ratio is None else "<1 %" if 0 < ratio < 0.005 else format_percent(ratio)


def _change(row: Usage) -> str:
    if row.change is None:
        return "new" if row.previous_core_hours == 0 and row.core_hours else _UNKNOWN
    percent = format_percent(abs(row.change))
    return percent if percent == "0 %" else ("+" if row.change > 0 else "\N{MINUS SIGN}") + percent


def _wait(seconds: float | None) -> str:
    return _UNKNOWN if seconds is None else format_duration(seconds)


def _jobs(*outcomes: str) -> Callable[[Usage], str]:
    return lambda row: format_number(sum(row.outcomes[outcome] for outcome in outcomes))


COLUMNS: dict[str, Callable[[Usage], str]] = {
    "Core-hours": lambda row: _hours(row.core_hours),
    "Share": lambda row: _percent(row.share),
    "Change": _change,
    "CPU-hours": lambda row: _hours(row.cpu_hours),
    "GPU-hours": lambda row: _hours(row.gpu_hours),
    "CPU efficiency": lambda row: _percent(row.efficiency),
    "Memory efficiency": lambda row: _percent(row.memory_efficiency),
    "Median wait": lambda row: _wait(row.median_wait_seconds),
    "95 % wait": lambda row: _wait(row.p95_wait_seconds),
    "Jobs ended": lambda row: format_number(row.jobs),
    "Completed": _jobs("completed"),
    "Failed": _jobs("failed"),
    "Timed out": _jobs("timeout"),
    "Out of memory": _jobs("out_of_memory"),
    "Cancelled": _jobs("cancelled"),
    "Other": _jobs(*_OTHER),
    "Still running": lambda row: format_number(row.running),
}


def table(report: UsageReport) -> list[list[str]]:
    """Return the heading, a row for each name, and the total."""
    named = [(row.name or f"(no {report.by})", row) for row in report.rows] + [("Total", report.total)]
    known = report.covered != "none"
    return [
        [report.by.capitalize(), *COLUMNS],
        *([name, *(cell(row) if known else _UNKNOWN for cell in COLUMNS.values())] for name, row in named),
    ]


def period_of(report: UsageReport) -> Period:
    """Return the period that a report covers."""
    return _period(report.since, report.until)


def period_title(period: Period, covered: Covered) -> str:
    """Name a period, and say so if the ledger does not cover it."""
    return f"{period}{_COVERED[covered]}"


def explanations(report: UsageReport, now: float) -> list[str]:
    """Return the sentences that a reader needs to read the table right."""
    total, before = report.total, _period(report.previous_since, report.previous_until)
    lines = [f"So far: these are the figures at {format_local_time(now)}."] * (now < period_of(report).until)
    lines.append("A job's hours are split at the period's bounds, and it is counted as a job where it ended.")
    if total.previous_core_hours is None:
        lines.append(f"Change is unknown, as the ledger does not cover {before}.")
    else:
        lines.append(f"Change is in core-hours, against {before}.")
    if total.coverage is not None and total.coverage < 0.995:
        lines.append(
            f"CPU-hours and CPU efficiency cover the {_percent(total.coverage)} of core-hours that were measured."
        )
    return [
        *lines,
        "Memory efficiency is the peak over what was set aside. 95 % of starts came within the 95 % wait.",
        f"Other jobs lost their node, were preempted or have no known outcome. {_UNKNOWN} is unknown.",
    ]


def _period(since: str, until: str) -> Period:
    return Period(*(datetime.fromisoformat(moment).timestamp() for moment in (since, until)))
