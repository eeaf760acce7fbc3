"""Each person's ended jobs, and their efficiency week by week beside the cluster's."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from mosaic._ledger.periods import local
from mosaic.collector import OUTCOMES
from mosaic.findings._endings import how_it_ended
from mosaic.hosts import own_id
from mosaic.report import Report
from mosaic.report._ended import ledger_time, stored_caveats
from mosaic.report._ended_answers import FAILURES
from mosaic.report._everybody import Ended, LastWeek, Sums, mondays
from mosaic.site._users import words
from mosaic.site._users.kept import Past
from mosaic.site._users.words import Change, Line, Listing
from mosaic.units import format_duration, format_number

_OUTCOMES = dict(zip(OUTCOMES, OUTCOMES, strict=True)) | {
    "timeout": "out of time",
    "out_of_memory": "out of memory",
    "node_failure": "node failed",
    "unknown": "ended",
}
_ending = lru_cache(1 << 12)(how_it_ended)


class Week(NamedTuple):
    """A row of the chart. The bars are in percent, and None where there is no figure."""

    label: str
    own: str
    own_bar: int | None
    cluster: str
    cluster_bar: int | None
    hours: str


class Pasts:
    """The ledger's answers, by `Person.key`."""

    def __init__(self, report: Report, past: Past) -> None:
        key = cache(lambda name: report.people.of(name).key)
        self._cluster, self._lessons = report.cluster, dict(past.lessons)
        self._last_week: dict[str, list[LastWeek]] = defaultdict(list)
        for name, week in past.last_week.items():
            self._last_week[key(name)].append(week)
        self._sums: dict[tuple[str, int], list[Sums]] = defaultdict(list)
        whole = defaultdict(list)
        for each in (*past.earlier, *past.this_week):
            self._sums[key(each.user), each.week].append(each)
            whole[each.week].append(each)
        *earlier, present, _ = mondays(ledger_time(report.cluster))
        labels = {week: f"{local(week).day} {local(week):%b}" for week in earlier} | {present: "This week"}
        self._weeks = [(week, labels[week], _figures(whole[week])[:2]) for week in reversed(labels)]

    def ended(self, key: str, most: int) -> tuple[Listing, str]:
        """Return the list of a person's ended jobs, failures first, and their outcomes in words."""
        weeks, outcomes = self._last_week.get(key, ()), Counter[str]()
        for week in weeks:
            outcomes.update(week.outcomes)
        jobs = sorted((job for week in weeks for job in week.lines), key=lambda job: -job.ended)
        failed = [job for job in jobs if job.outcome in FAILURES]
        rest = [job for job in jobs if job.outcome not in FAILURES]
        listed = [*failed[: max(most - len(rest), most // 2)], *rest][:most]
        told = ", ".join(f"{outcomes[each]:,} {_OUTCOMES[each]}" for each in OUTCOMES if outcomes[each])
        total, failures = outcomes.total(), sum(outcomes[each] for each in FAILURES)
        return Listing(total, tuple(map(self._line, listed)), total - sum(job.count for job in listed), failures), told

    def weeks(self, key: str) -> list[Week]:
        """Return the weeks back to the first in which the person had a job, newest first."""
        rows = []
        for week, label, cluster in self._weeks:
            own, bar, hours = _figures(self._sums.get((key, week), ()))
            rows.append(Week(label, own, bar, *cluster, hours))
        while rows and not rows[-1].hours:
            rows.pop()
        return rows

    def _line(self, job: Ended) -> Line:
        cpu, memory, gpu = _bounds(job.caveats)
        ran = used = devices = peak = ""
        if job.started:
            ran = f"ran {'up to ' * (job.count > 1)}{format_duration(job.longest)} on {words.count(job.cores, 'core')}"
            used = "" if job.efficiency is None or cpu is None else f"{cpu}{words.percent(job.efficiency)} CPU"
            devices = words.count(job.gpus, "GPU") if job.gpus else ""
            if devices and job.count == 1 and job.gpu_use is not None and gpu is not None:
                devices += f", {gpu}{words.percent(job.gpu_use)} used"
            peak = words.memory(job.memory_peak, job.memory, memory)
        notes: tuple[str, ...] = ()
        changes: tuple[Change, ...] = ()
        if lesson := self._lessons.get(job.key):
            advice = lesson.next_time
            changes = tuple(Change(f"Next time, {c.text}{':' if c.submit else '.'}", c.submit) for c in advice.changes)
            notes = (lesson.ending,) if changes or not advice.summary else (lesson.ending, advice.summary)
        elif job.outcome != "completed" or job.exit_code or job.reason:
            notes = (_ending(job.outcome, job.exit_code, job.signal, job.reason, job.started),)
        tone = "failed" if job.outcome in FAILURES else "plain"
        ids = words.ids(own_id(job.id, job.alias), job.count, words.where(self._cluster, job.source))
        facts = words.facts(f"ended {words.when(job.ended)}", ran, used, devices, peak)
        return Line(words.job_name(job.name), ids, tone, _OUTCOMES[job.outcome], facts, notes, changes)


@lru_cache(1 << 10)
def _bounds(caveats: str | None) -> list[str | None]:
    return [words.bound(stored_caveats(caveats), figure) for figure in ("cpu", "memory", "gpu")]


def _figures(sums: Iterable[Sums]) -> tuple[str, int | None, str]:
    """Return the efficiency in words and as a bar, and the core-hours in words."""
    held = measured = used = 0.0
    for each in sums:
        held, measured, used = held + each.core_seconds, measured + each.measured_core_seconds, used + each.cpu_seconds
    hours = "" if not held else format_number(held / 3600, 0) if held >= 3600 else "< 1"
    if not measured:
        return "not measured" if held else "no jobs", None, hours
    return words.percent(used / measured), min(round(100 * used / measured), 100), hours
