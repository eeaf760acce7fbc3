"""The evidence and advice of the findings that a user's ended jobs give. `name` may be empty."""

from collections.abc import Sequence
from typing import NamedTuple

from mosaic.findings._endings import how_it_ended
from mosaic.findings._sizing import Change
from mosaic.findings.wording import Text
from mosaic.units import format_count, format_duration, format_limit, format_number, format_percent, format_size

_LONGEST_NAME = 60


class Use(NamedTuple):
    """What some jobs used. A figure is None unless it is too low."""

    cores: float
    efficiency: float | None
    gpu_use: float | None
    peak: float | None
    memory: int


def long_time_limit(name: str, jobs: int, limit: int, longest: int, changes: Sequence[Change]) -> Text:
    evidence = (
        f"In the last week, {_jobs(jobs, name)} completed with a time limit of {format_limit(limit)}. "
        f"The longest run took {format_duration(longest)}."
    )
    evidence += _reasons(changes, told=("time",))
    return _advised(evidence, "So that they fit into gaps in the schedule and start sooner", ", ", changes)


def timeouts(name: str, jobs: int, of: int, limit: int | None, hung: int, change: Change | None) -> Text:
    evidence = f"{_some(jobs, of, name)} ran out of time{f' after {format_limit(limit)}' if limit else ''}."
    if hung:
        evidence += f" {'They' if hung == jobs else f'{hung:,} of them'} used next to no CPU."
    if not change or 2 * hung > jobs:
        return Text(
            evidence, "See whether they hang, on a lock, a file system or the network. More time would not help."
        )
    return _advised(
        evidence, "Unless they save their state and are meant to end so, their work is lost", ". ", [change]
    )


def memory_kills(name: str, jobs: int, of: int, memory: int | None, change: Change | None) -> Text:
    evidence = (
        f"{_some(jobs, of, name)} ran out of memory{f', having asked for {format_size(memory)}' if memory else ''}."
    )
    return _advised(evidence, "Their work is lost", ". ", [change] if change else [])


def failures(name: str, jobs: int, of: int, core_hours: float, exit_code: int | None, signal: int | None) -> Text:
    how = how_it_ended("failed", exit_code, signal).replace("It", "A recent one", 1) if exit_code or signal else ""
    evidence = f"{_some(jobs, of, name)} failed, after {format_number(core_hours, 1)} core-hours in all. {how}"
    return Text(
        evidence.strip(), "Read the error output of one of them, and try the fix on one job before you submit the rest."
    )


def job_flood(name: str, jobs: int, failed: int, mean: float) -> Text:
    evidence = f"In the last week, {_jobs(jobs, name)} ran for {format_duration(max(mean, 1))} on average."
    if failed:
        evidence += f" {'All' if failed == jobs else f'{failed:,}'} of them failed."
    if 2 * failed > jobs:
        return Text(
            evidence, "Try one job before you submit many, and see that no script submits them again and again."
        )
    return Text(
        evidence,
        "Each start and end loads the scheduler and leaves cores idle. Let each job loop over enough of the tasks to "
        f"run for half an hour, about {format_number(float(f'{1800 / max(mean, 1):.2g}'), 0)} of them, "
        "with a time limit to match.",
    )


def low_use(name: str, jobs: int, mean: float, use: Use, changes: Sequence[Change], long: bool) -> Text:
    figures, advice = [], "So that more jobs fit"
    their = "their" if jobs > 1 else "its"
    if use.efficiency is not None:
        figures.append(f"used {_share(use.efficiency)} of {their} {format_count(use.cores, 'core').removeprefix('1 ')}")
        advice = "See whether they spend their time starting up or waiting for disk; if so, give each job more work"
        advice = "See whether the program waits for disk, or has to be told how many threads to run" if long else advice
    if use.gpu_use is not None:
        figures.append(f"used {_share(use.gpu_use)} of {their} GPU time")
        advice = "Check that the program finds the GPU. If starting up takes most of the run, give each job more work"
        advice = "Check that the program finds the GPU, and that its input keeps up" if long else advice
    if use.peak is not None:
        figures.append(f"peaked at {_share(use.peak / use.memory)} of {their} {format_size(use.memory)} of memory")
    each = " on average" * (jobs > 1)
    evidence = f"In the last week, {_jobs(jobs, name)} ran for {format_duration(mean)}{each}, and "
    evidence += f"{' and '.join(figures)}."
    figures_of = {"cores": use.efficiency, "memory": use.peak}
    evidence += _reasons(changes, told=[name for name, figure in figures_of.items() if figure is not None])
    joint = ", " if use.efficiency is use.gpu_use is None else ". If not, " if use.gpu_use is None else ". Also "
    return _advised(evidence, advice, joint, changes)


def _reasons(changes: Sequence[Change], told: Sequence[str]) -> str:
    """Give the figures for those changes whose resource the evidence has not told of."""
    return "".join(f" {change.why}" for change in changes if change.resource not in told)


def _advised(evidence: str, advice: str, joint: str, changes: Sequence[Change]) -> Text:
    """Join the changes to the advice that holds in any case, with all their lines at its end."""
    if not changes:
        return Text(evidence, f"{advice}.")
    text = ", and ".join(change.text for change in changes)
    submit = "\n".join(change.submit for change in changes if change.submit)
    text = text[0].upper() + text[1:] if joint == ". " else text
    before_lines = "\n" if "\n" in submit else " "
    return Text(evidence, advice + joint + text + (f":{before_lines}{submit}" if submit else "."), submit or None)


def _jobs(count: int, name: str) -> str:
    name = name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"
    return format_count(count, "job") + (f' named "{name}"' if name.strip("*") else "")


def _some(count: int, of: int, name: str) -> str:
    return f"In the last week, {'all' if count == of else f'{count:,} of'} {_jobs(of, name)}"


def _share(ratio: float) -> str:
    return format_percent(ratio) if ratio >= 0.005 else "under 1 %"
