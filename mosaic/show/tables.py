"""The answers, laid out for a person."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from itertools import starmap, zip_longest

from rich.console import RenderableType
from rich.text import Text

from mosaic.analysis.totals import SourceSummary
from mosaic.findings import TITLES, Finding, Fold
from mosaic.history.rankings import Rank
from mosaic.hosts import fold, short_id
from mosaic.model import JOB_STATES, Scalar
from mosaic.report._ended_answers import EndedBatchFacts, EndedJobFacts
from mosaic.show._ended import attempts, ended_batch, ended_job, listed
from mosaic.show._job import bounded, efficiency, resource_sections
from mosaic.show._nodes import _cells, _hosts, trouble_facts
from mosaic.show._problems import problem_list
from mosaic.show._search import Matches
from mosaic.show._told import told_section
from mosaic.show.answers import Answer, Batch, Device, JobFacts, JobLine, NodeFacts, Overview, UserFacts
from mosaic.show.layout import (
    duration,
    grid,
    heading,
    hours,
    joined,
    moment,
    pairs,
    percent,
    print_pieces,
    section,
    size,
    text,
    time_limit,
)
from mosaic.units import format_count, format_local_time, format_number, format_percent

_JOBS = 25
_FOLDS = 5
_WAITING = ("pending", "held")
_LAST_MOMENT = 2e11
_STATE_STYLES = {"down": "red", "offline": "magenta", "unknown": "yellow"}


def print_answer(answer: Answer | Matches, title: str) -> None:
    match answer:
        case Overview():
            pieces = _overview(answer, title)
        case JobFacts():
            pieces = _job(answer)
        case NodeFacts():
            pieces = _node(answer)
        case UserFacts():
            pieces = _user(answer)
        case EndedJobFacts():
            pieces = ended_job(answer)
        case EndedBatchFacts():
            pieces = ended_batch(answer)
        case Matches():
            pieces = _matches(answer)
    print_pieces(pieces)


def _overview(whole: Overview, title: str) -> Iterator[RenderableType]:
    collected = datetime.fromisoformat(whole.time).timestamp()
    yield heading(title, format_local_time(collected), "simulated" * whole.simulated)
    yield problem_list(whole.problems, collected)
    yield ""
    trend = whole.trend
    mean = percent(trend.mean) + duration(trend.seconds, " over the last {}") if trend else ""
    now = format_percent(whole.efficiency) + percent(whole.coverage, ", known for {} of the busy cores")
    yield pairs(
        ("Efficiency", "; ".join(filter(None, (now, mean)))),
        ("Nodes", format_number(whole.nodes)),
        ("Cores", _cores(whole.cores)),
        ("GPUs", f"{whole.gpus['total']:,}: {whole.gpus['busy']:,} busy" if whole.gpus["total"] else None),
        ("Jobs", _counts(whole.jobs, whole.waiting_exact)),
    )
    yield section("Sources", grid(("Name", "Kind", "Age", "State"), map(_source, whole.sources), ("Age",)))
    if whole.costliest_users:
        rows = ((each.user, hours(each.amount), format_percent(each.share)) for each in whole.costliest_users)
        columns = ("User", "Core-hours", "Share")
        yield section(
            "Costliest users, by their running jobs and the last week's habits", grid(columns, rows, columns[1:])
        )
    if any(whole.top_consumers.values()):
        yield section("Top consumers", _consumers(whole))
    found = whole.findings
    if found.jobs or found.nodes or found.habits:
        counts = ((found.jobs, "job"), (found.nodes, "node"))
        named = " and ".join(format_count(n, noun) for n, noun in counts if n)
        gpus = f" and {format_count(round(found.wasted_gpus, 2), 'GPU')}" if found.wasted_gpus else ""
        wasting = f", wasting {format_count(round(found.wasted_cores, 1), 'core')}{gpus}"
        now = named + wasting * bool(found.wasted_cores or found.wasted_gpus)
        past = f"{found.habits:,} on ended jobs" if found.habits else ""
        yield section(f"Findings: {'; '.join(filter(None, (now, past)))}", *_folds(whole.top_findings))
    else:
        yield section("Findings", text("None."))


def _source(source: SourceSummary) -> tuple[str | Text, ...]:
    skipped = f"{format_count(source.skipped, 'record')} skipped" if source.skipped else ""
    state = text(f"stale: {source.error}" if source.error else "stale", "red") if source.stale else text("ok", "green")
    notes = [text(note, "yellow") for note in (skipped, *source.warnings) if note]
    return source.name, source.kind, duration(source.age_seconds), Text("\n").join([state, *notes])


def _consumers(whole: Overview) -> RenderableType:
    top = whole.top_consumers
    columns = [
        [(each.user, size(each.amount) if resource == "memory" else format_number(each.amount)) for each in holders]
        for resource, holders in top.items()
    ]
    rows = ([cell for pair in row for cell in pair] for row in zip_longest(*columns, fillvalue=("", "")))
    return grid(("User", "Cores", "User", "Memory", "User", "GPUs"), rows, ("Cores", "Memory", "GPUs"))


def _folds(folds: Sequence[Fold]) -> Iterator[RenderableType]:
    for number, each in enumerate(folds[:_FOLDS]):
        count = format_count(each.count, "node" if each.user is None else "job")
        count = count.replace(" job", " ended job") if each.ended else count
        if each.names:
            count = joined(*each.names) + (f" and {more:,} more" if (more := each.count - len(each.names)) else "")
        about = joined(each.user, f"{count} on {each.source}", _cost(each.cost))
        yield Text.assemble("\n" * bool(number), text(each.title, "yellow"), "  ", text(about))
        yield text(each.evidence, "dim")
        if each.examples:
            yield text(f"For example: {joined(*map(short_id, each.examples))}", "dim")
        yield from map(text, each.advice.split("\n"))


def _finding(finding: Finding | None) -> Iterator[RenderableType]:
    if finding:
        title = Text.assemble(text(TITLES[finding.kind], "yellow"), "  ", _cost(finding.cost))
        yield section("Finding", title, text(finding.evidence), *map(text, finding.advice.split("\n")))


def _job(job: JobFacts) -> Iterator[RenderableType]:
    yield heading(f"Job {job.alias or job.id}", job.source, job.state, job.phase or "", "backfill" * job.backfill)
    limit = time_limit(job.limit_seconds, " of {}") + percent(job.progress, " ({})")
    yield pairs(
        ("Also known as", job.alias and job.id),
        ("Not judged" if job.phase else "Trouble", None if job.why else text(job.reason or "", "yellow")),
        ("Name", job.name),
        ("User", job.user),
        ("Group", job.group),
        ("Queue", job.queue),
        ("Type", job.type),
        ("Stands for", format_count(job.count, "job") if job.count > 1 else None),
        ("Nodes", fold(job.nodes) if job.nodes else None),
        ("Submitted", moment(job.submitted)),
        ("Started", moment(job.started)),
        ("Wall time", duration(job.wall_seconds) + limit if job.wall_seconds is not None else None),
        ("Time limit", time_limit(job.limit_seconds) if job.wall_seconds is None else None),
        ("Memory limit", size(job.memory_limit or None)),
        ("CPU time", bounded(job, "cpu", duration(job.cpu_seconds))),
        ("Efficiency", None if job.why else efficiency(job)),
        ("Not blamed", job.excuse),
        ("Restarts", format_number(job.restarts) if job.restarts else None),
        ("Work lost", duration(job.lost_seconds or None, "{}, in earlier attempts")),
        ("Batch", _batch(job.batch) if job.batch and sum(job.batch.jobs.values()) > 1 else None),
    )
    if job.why:
        yield section("Why it waits", *map(text, (*job.why.lines, *job.why.holder_lines)))
    if when := (*job.turn_lines, *([job.usual_wait.text] if job.usual_wait else ())):
        yield section("When it may start", *map(text, when))
    yield from _finding(job.finding)
    yield from resource_sections(job)
    if job.earlier_attempts:
        yield attempts("Earlier attempts", job.earlier_attempts)
    yield from (section(table.title, grid(table.columns, table.rows)) for table in job.tables)
    told = [(name, _attribute(value, name in job.moments)) for name, value in job.attributes.items()]
    if any(value for _, value in told):
        yield section("Attributes", pairs(*told))


def _attribute(value: Scalar, is_moment: bool) -> str:
    with suppress(ValueError):
        if is_moment and 0 < (seconds := float(value or 0)) < _LAST_MOMENT:
            return format_local_time(seconds)
    return "" if value is None else str(value)


def _batch(batch: Batch) -> str:
    held = (format_count(batch.cores, "core"), size(batch.memory), format_count(batch.gpus, "GPU") * bool(batch.gpus))
    amounts = joined(*held, percent(batch.efficiency, "{} efficient")) if batch.cores else ""
    return "; ".join(filter(None, (_counts({state: n for state, n in batch.jobs.items() if n}), amounts)))


def _node(node: NodeFacts) -> Iterator[RenderableType]:
    kind = ("glidein" * node.glidein, "counted in its host" * (not node.counted))
    yield heading(f"Node {node.name}", node.source, node.state, node.health or "", *kind)
    said = any(each and each.reason and each.reason in (node.note or "") for each in (node.outage, node.noted))
    yield pairs(
        ("Status", node.status),
        *((label, text(value, "yellow")) for label, value in trouble_facts(node)),
        ("Note", None if said else text(node.note or "", "yellow")),
        ("Partitions", joined(*node.partitions)),
        ("Site", node.site),
        ("Cores", _cores(node.cores)),
        ("Threads", f"{node.threads} to a physical core" if node.threads > 1 else None),
        ("Efficiency", percent(node.efficiency)),
        ("Load", "unknown" if node.load is None else format_number(node.load, 2)),
        ("Memory", joined(size(node.memory), size(node.memory_free, "{} to hand out"))),
        ("Memory in use", size(node.memory_used, "{}, including file cache")),
    )
    yield from _finding(node.finding)
    if node.gpus:
        yield section("GPUs", _devices(node.gpus))
    yield from _jobs(node.jobs, with_user=True)
    yield from listed("Ended here in the last week", node.ended, with_user=True, rest=("--node", node.name))
    if node.changes:
        changes = [
            (
                format_local_time(each.time),
                f"{each.was} to {each.state}" if each.was else f"found {each.state}",
                each.note,
                each.by,
            )
            for each in node.changes
        ]
        yield section("Changes of state", grid(("Seen", "Change", "Reason", "By"), changes))


def _devices(gpus: Sequence[Device]) -> RenderableType:
    def row(number: int, gpu: Device) -> tuple[str, ...]:
        use = format_percent(gpu.use) if gpu.job else percent(gpu.use)
        use += " (its job's mean)" * (gpu.mean and gpu.use is not None)
        memory = map(size, (gpu.memory, gpu.memory_used, gpu.memory_peak))
        return str(number), gpu.model, gpu.state, gpu.job or "", use, *memory

    columns = ("GPU", "Model", "State", "Job", "Use", "Memory", "Used", "Peak")
    return grid(columns, starmap(row, enumerate(gpus)), columns[4:])


def _user(user: UserFacts) -> Iterator[RenderableType]:
    yield heading(f"User {user.user}")
    if not user.jobs:
        yield text("No job runs or is at the head of the queue.")
    elif not ((now := user.usage) and now.jobs):
        yield pairs(("Jobs", _job_counts(user.jobs)))
    else:
        yield pairs(
            ("Jobs", _job_counts(user.jobs)),
            (
                "Holds",
                joined(
                    format_count(now.cores, "core"), size(now.memory), format_count(now.gpus, "GPU") * bool(now.gpus)
                ),
            ),
            ("Wall time", duration(now.wall_seconds)),
            ("CPU time", duration(now.cpu_seconds)),
            ("Efficiency", format_percent(now.efficiency) + percent(now.coverage, ", known for {} of the busy cores")),
            ("Cost of findings", _cost(now.cost) if now.cost else None if user.findings else "none"),
        )
    yield from told_section(user.told)
    if user.findings:
        yield section("Findings", *_folds(user.findings))
    yield from _jobs(user.jobs, with_user=False)
    yield from listed("Ended in the last week", user.ended)
    if user.history:
        columns = ("Last", "Cost of findings", "Held", "Used", "Efficiency")
        yield section("Core-hours", grid(columns, starmap(_period, user.history.items()), columns[1:]))


def _matches(found: Matches) -> Iterator[RenderableType]:
    yield heading(found.search, f"found by {joined(*found.fields)}")
    nodes, cores = found.nodes, Counter[str]()
    for node in nodes:
        cores.update(node.cores)
    held = sum(job.cores for job in found.jobs if job.state not in _WAITING)
    yield pairs(
        ("Nodes", _hosts(fold([node.name for node in nodes]), len(nodes)) if nodes else None),
        ("Cores", _cores(cores) if nodes else None),
        ("Jobs", _job_counts(found.jobs) or "none"),
        ("They hold", format_count(held, "core") if held else None),
    )
    if nodes:
        more = [text(f"and {len(nodes) - _JOBS:,} more; --json lists all", "dim")] * (len(nodes) > _JOBS)
        columns = ("Node", "State", "Cores", "Busy", "GPUs", "Reason")
        rows = ([cells[n] for n in (0, 1, 4, 5, 7, 10)] for cells in map(_cells, nodes[:_JOBS]))
        yield section("Nodes", grid(columns, rows, columns[2:4]), *more)
    yield from _jobs(found.jobs, with_user=True)


def _job_counts(jobs: Sequence[JobLine]) -> str:
    counts: dict[str, int] = {state: sum(job.count for job in jobs if job.state == state) for state in JOB_STATES}
    head = " at the head of the queue" * any(counts[state] for state in _WAITING)
    return _counts({state: count for state, count in counts.items() if count}) + head


def _period(name: str, rank: Rank) -> tuple[str, ...]:
    charged = "at least " * (rank.cost is not None and rank.cost_coverage < 1) + hours(rank.cost)
    return name, charged, hours(rank.held_core_hours), hours(rank.used_core_hours), percent(rank.efficiency)


def _jobs(jobs: Sequence[JobLine], with_user: bool) -> Iterator[RenderableType]:
    def row(job: JobLine) -> tuple[str | Text, ...]:
        state = "" if job.state == "running" else job.state + f" ({job.count:,})" * (job.count > 1)
        used = bounded(job, "cpu", percent(job.efficiency, "~{}" if job.basis == "estimated" else "{}")) or "unknown"
        used = "" if job.state in ("pending", "held") else used + " (sample)" * (job.basis == "rate")
        figures = (format_number(job.cores), _some(job.gpus), duration(job.wall_seconds), used)
        recently, charged = percent(job.recent_efficiency), hours(job.cost) if job.finding else ""
        note = text(job.finding.kind, "yellow") if job.finding else state or job.phase or "excused" * bool(job.excuse)
        return job.alias or short_id(job.id), job.user * with_user, *figures, recently, charged, note

    columns = ("Job", "User", "Cores", "GPUs", "Wall", "Efficiency", "Recent", "Cost", "")
    more = [text(f"and {len(jobs) - _JOBS:,} more; --json lists all", "dim")] if len(jobs) > _JOBS else []
    if jobs:
        yield section("Jobs", grid(columns, map(row, jobs[:_JOBS]), columns[2:-1]), *more)


def _cores(cores: Mapping[str, float]) -> Text:
    states = (
        text(f"{format_number(count)} {state}", _STATE_STYLES.get(state, ""))
        for state, count in sorted(cores.items(), key=lambda item: -item[1])
        if count and state != "total"
    )
    return Text.assemble(format_number(cores["total"]), ": " * bool(cores["total"]), Text(", ").join(states))


def _counts(counts: Mapping[str, int | None], waiting_exact: bool = True) -> str:
    def words(state: str, count: int | None) -> str:
        partial = state in ("pending", "held") and not waiting_exact
        return f"{state} unknown" if count is None else f"{'at least ' * partial}{count:,} {state}"

    return joined(*starmap(words, counts.items()))


def _some(count: int) -> str:
    return format_number(count) if count else ""


def _cost(hours: float) -> str:
    return "under 1 core-hour" if hours < 1 else format_count(round(hours), "core-hour")
