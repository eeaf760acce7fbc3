"""The rules for what a user's jobs of one sort have done in the last week. An attempt is in the cost of at most one."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from math import inf
from typing import TYPE_CHECKING

import numpy as np

from mosaic.config.findings import Kind
from mosaic.findings import _habit_wording as wording
from mosaic.findings._likes import Like, Site
from mosaic.findings._sizing import NO_LIMIT, Held, Sizing
from mosaic.findings._sorts import (
    COMPLETED,
    HABIT_SHARE,
    LIMIT_EXCESS,
    MANY_LONG,
    MANY_SHORT,
    Cell,
    floods,
    long_sorts,
    stem_of,
    sum_week,
    suspect_sorts,
    together,
)
from mosaic.findings._verdict import EXAMPLES, Part, Verdict
from mosaic.findings.wording import Text
from mosaic.model import Job

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_QUIET_GAPS = 3  # usual gaps between two bad jobs must pass before luck is ruled out
_PROVEN = 0.5  # of the short jobs' time must have a figure
_LEAST_WASTE = 1  # core-hour
_USUAL_MEMORY_A_CORE = 4 << 30


def habits(database: "DuckDBPyConnection", site: Site, user: str | None) -> Iterator[Verdict]:
    """Find the habits of every user, or of one."""
    sum_week(database, site, user)
    judge, flooded = _Judge(site), set[tuple[str, str, str]]()
    if "job_flood" not in site.settings.off:
        for cells in map(judge.answerable, floods(database, site)):
            if verdict := judge.flood(cells):
                flooded.update(cell.sort for cell in cells)
                yield verdict
    for cells in map(judge.answerable, suspect_sorts(database, site)):
        if cells:
            yield from _Sort(judge, cells, cells[0].sort in flooded).verdicts()


def long_job_habits(database: "DuckDBPyConnection", site: Site) -> Iterator[Verdict]:
    """Find what completed jobs left unused that were old enough to have had a finding while they ran."""
    sum_week(database, site, None)
    judge = _Judge(site)
    for cells in map(judge.answerable, long_sorts(database, site)):
        if cells:
            yield from _Sort(judge, cells, flooded=False).long_jobs()


class _Judge:
    """What the rules for all sorts share."""

    def __init__(self, site: Site) -> None:
        self.site, self.settings = site, site.settings
        self._hardware = cache(site.hardware)
        self._present: dict[tuple[str, str], dict[str, list[Job]]] = {}

    def answerable(self, cells: list[Cell]) -> list[Cell]:
        exempt, settings = self.site.exempt, self.settings
        if not (settings.exempt_users or settings.exempt_groups or settings.exempt_partitions):
            return cells
        return [c for c in cells if not exempt(c.source, (c.user, c.full_user), c.group, c.queue, c.node)]

    def sizing(self, cell: Cell, like: Like | None = None) -> Sizing:
        site = self.site
        hardware = self._hardware(cell.source, (cell.node, cell.other_node))
        given = (cell.cores, cell.gpus, cell.memory, cell.time_limit, cell.node_count)
        return Sizing(site, Held(cell.source, site.request(cell.request), *given, hardware), like or cell.like)

    def own_cores(self, cell: Cell) -> float:
        request = self.site.request(cell.request)
        return cell.cores if not request or request.cores == cell.cores else self.sizing(cell).own_cores

    def held(self, cell: Cell) -> float:
        """Return the core-hours that their owner answers for, with GPUs at their worth."""
        return (self.own_cores(cell) + cell.gpus * self.settings.gpu_cost) * cell.seconds / 3600

    def unused(self, cell: Cell) -> float:
        """Return the core-hours that are proven to have lain unused, and that their owner answers for."""
        sizing = self.sizing(cell)
        used = cell.cpu_seconds * sizing.held.hardware.threads
        return 0 if sizing.cores_excused else max(sizing.own_cores * cell.cpu_known_seconds - used, 0) / 3600

    def flood(self, cells: list[Cell]) -> Verdict | None:
        failed = [cell for cell in cells if cell.ending == "failed_at_once"]
        if _one_nodes_doing(failed, cells):
            cells, failed = [cell for cell in cells if cell.ending == "brief"], []
        if (jobs := _jobs(cells)) < self.settings.job_flood:
            return None
        text = wording.job_flood(_name(cells), jobs, _jobs(failed), sum(cell.seconds for cell in cells) / jobs)
        return _verdict("job_flood", cells, text, lambda c: self.unused(c) if c.ending == "brief" else self.held(c))

    def present(self, cell: Cell) -> list[Job]:
        """Return the jobs of that sort that run or wait now."""
        if (key := cell.sort[:2]) not in self._present:
            by_stem = self._present[key] = defaultdict[str, list[Job]](list)
            for job in map(self.site.cluster.jobs.__getitem__, self._rows.get(key, ())):
                by_stem[stem_of(job.name, job.batch)].append(job)
        return self._present[key].get(cell.stem, [])

    @cached_property
    def _rows(self) -> dict[tuple[str, str], list[int]]:
        cluster, job = self.site.cluster, self.site.cluster.job
        key = job.full_user.codes * len(cluster.sources) + job.source
        order = np.argsort(key, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(key[order])) + 1)
        return {
            (cluster.sources[job.source[rows[0]]].name, job.full_user[rows[0]]): rows.tolist()
            for rows in groups
            if len(rows)
        }


class _Sort:
    """One user's jobs of one name. The cells come newest first."""

    def __init__(self, judge: _Judge, cells: list[Cell], flooded: bool) -> None:
        self._judge, self._settings, self._cells = judge, judge.settings, cells
        counted = ("brief", "failed_at_once") if flooded else ()
        self._open = [cell for cell in cells if cell.ending not in counted]
        """Those whose cost is not a flood's."""
        self._ended = [cell for cell in cells if cell.ending != "other"]
        self._completed = [cell for cell in cells if cell.ending in COMPLETED]
        self._name = _name(cells)

    def verdicts(self) -> Iterator[Verdict]:
        found = [self._timeouts(), self._memory_kills(), self._failures()]
        for cells in self._requests_in_use():
            short = self._short_jobs(cells) if "wasteful_short_jobs" not in self._settings.off else None
            found += short, self._long_limit(cells)
        return (verdict for verdict in found if verdict and verdict.kind not in self._settings.off)

    def long_jobs(self) -> Iterator[Verdict]:
        for cells in self._requests_in_use():
            long, asked = [cell for cell in cells if cell.ending == "long"], cells[0]
            mended = any(
                (job.submitted or 0) > asked.last
                and (job.cores < asked.cores or job.gpus < asked.gpus or (job.memory or inf) < (asked.memory or 0))
                for job in self._judge.present(asked)
            )
            if long and not mended and (verdict := self._low_use(long, cells)) and verdict.cost:
                yield verdict

    def _timeouts(self) -> Verdict | None:
        bad = self._habit("timeout")
        if not bad or self._raised(bad, lambda cell: cell.time_limit or inf, lambda job: job.limit):
            return None
        longest = max(bad, key=lambda cell: cell.time_limit or 0)
        change = self._judge.sizing(longest, together(self._cells)).more_time()
        hung = sum(cell.hung for cell in bad)
        text = wording.timeouts(self._name, _jobs(bad), _jobs(self._ended), longest.time_limit, hung, change)
        return self._lost("repeated_timeouts", bad, text)

    def _memory_kills(self) -> Verdict | None:
        bad = self._habit("out_of_memory")
        if not bad or self._raised(bad, lambda cell: cell.memory, lambda job: job.memory):
            return None
        largest = max(bad, key=lambda cell: cell.memory or 0)
        change = self._judge.sizing(largest, together(self._cells)).more_memory()
        text = wording.memory_kills(self._name, _jobs(bad), _jobs(self._ended), largest.memory, change)
        return self._lost("repeated_memory_kills", bad, text)

    def _failures(self) -> Verdict | None:
        bad = self._habit("failed", "failed_at_once")
        if sum(map(self._judge.held, bad)) < max(self._settings.failed_jobs, 1e-9) or _one_nodes_doing(
            bad, self._cells
        ):
            return None
        hours = sum(cell.seconds * self._judge.own_cores(cell) for cell in bad) / 3600
        latest = max(bad, key=lambda cell: (cell.ending == "failed", cell.last))
        text = wording.failures(self._name, _jobs(bad), _jobs(self._ended), hours, latest.exit_code, latest.signal)
        return self._lost("failed_jobs", bad, text)

    def _habit(self, *endings: str) -> list[Cell]:
        """Return the cells that ended so, if that is common among these jobs and has not stopped."""
        bad, held = [cell for cell in self._open if cell.ending in endings], self._judge.held
        if (jobs := _jobs(bad)) < self._settings.repeats:
            return []
        if jobs < HABIT_SHARE * _jobs(self._ended) and sum(map(held, bad)) < HABIT_SHARE * sum(map(held, self._ended)):
            return []
        first, last = min(cell.first for cell in bad), max(cell.last for cell in bad)
        # Where some always completed, one more that does may be luck.
        mixed = any(first <= cell.last and cell.first <= last for cell in self._completed)
        quiet = _QUIET_GAPS * (last - first) / (jobs - 1) if mixed else 0
        return [] if any(cell.last > last + quiet for cell in self._completed) else bad

    def _raised(
        self, bad: list[Cell], of_cell: Callable[[Cell], float | None], of_job: Callable[[Job], float | None]
    ) -> bool:
        """Tell whether jobs that were submitted later have more than any of those that had too little."""
        most, last = max(of_cell(cell) or inf for cell in bad), max(cell.last for cell in bad)
        return any(cell.last > last and (of_cell(cell) or 0) > most for cell in self._completed) or any(
            (job.submitted or 0) > last and (of_job(job) or 0) > most for job in self._judge.present(bad[0])
        )

    def _lost(self, kind: Kind, cells: list[Cell], text: Text) -> Verdict:
        return _verdict(kind, cells, text, self._judge.held, lambda cell: cell.unseen_core_seconds / 3600)

    def _requests_in_use(self) -> Iterator[list[Cell]]:
        """Yield the cells of each request and time limit, unless another has since taken its place."""
        alike = defaultdict(list)
        for cell in self._open:
            alike[cell.request, cell.cores, cell.gpus, cell.memory, cell.time_limit].append(cell)
        newest = max((min(cell.first for cell in cells) for cells in alike.values()), default=0)
        return (cells for cells in alike.values() if cells[0].last >= newest)

    def _long_limit(self, cells: list[Cell]) -> Verdict | None:
        """It costs nothing, as the cores are free again when the job ends."""
        done, limit = [cell for cell in cells if cell.ending in COMPLETED], cells[0].time_limit
        if not limit or limit >= NO_LIMIT or _jobs(done) < MANY_LONG:
            return None
        present, like = self._judge.present(cells[0]), together(self._cells)._replace(longest=self._longest())
        if limit < max(self._settings.long_time_limit * like.longest, like.longest + LIMIT_EXCESS):
            return None
        if any((job.submitted or 0) > cells[0].last and (job.limit or inf) < limit for job in present):
            return None
        changes = self._judge.sizing(done[0], like).less()
        if not any(change.resource == "time" for change in changes):
            return None
        text = wording.long_time_limit(self._name, _jobs(done), limit, like.longest, changes)
        return _verdict("long_time_limit", done, text, lambda _: 0)

    def _longest(self) -> int:
        """The long runs are the last to end, so those that still run count too."""
        running = (job.wall or 0 for job in self._judge.present(self._cells[0]))
        return int(max([*running, *(cell.like.longest for cell in self._cells)]))

    def _short_jobs(self, cells: list[Cell]) -> Verdict | None:
        short = [cell for cell in cells if cell.ending in ("brief", "short")]
        if _jobs(short) < MANY_SHORT or not (verdict := self._low_use(short, cells)) or verdict.cost < _LEAST_WASTE:
            return None
        return verdict._replace(kind="wasteful_short_jobs", like=verdict.kind)

    def _low_use(self, judged: list[Cell], cells: list[Cell]) -> Verdict | None:
        """Judge some of the cells by their mean, and advise for the neediest. Idle cores and memory are one loss."""
        judge, settings, long = self._judge, self._settings, judged[0].ending == "long"
        like, seconds = together(judged), sum(cell.seconds for cell in judged)
        sizing = judge.sizing(judged[0], together(cells))
        held, proof = sizing.held, max(_PROVEN * seconds, 1)
        efficiency = gpu_use = None
        if like.cpu_proven_seconds >= proof and not sizing.cores_excused and "low_cpu" not in settings.off:
            mean = sum(c.cpu_seconds for c in judged) / sum(c.cpu_known_seconds for c in judged) / sizing.own_cores
            efficiency = mean if mean * held.hardware.threads < settings.low_cpu else None
        if (
            held.gpus
            and (known := sum(c.gpu_known_seconds for c in judged)) >= proof
            and "idle_gpu" not in settings.off
        ):
            mean = sum(cell.gpu_seconds for cell in judged) / known
            gpu_use = mean if mean * held.gpus < settings.idle_gpu else None
        spare = settings.spare_memory * held.nodes + settings.spare_memory_per_core * max(held.cores - held.nodes, 0)
        unused = sizing.own_memory - (sizing.like.peak or 0)
        memory = unused > spare and "unused_memory" not in settings.off and bool(sizing.less_memory())
        if long:
            gpu_use = gpu_use if seconds / like.jobs >= settings.gpu_grace else None
            memory = memory and seconds / like.jobs >= settings.memory_grace
        a_core = held.hardware.memory_a_core if held.hardware.memory_a_core < inf else _USUAL_MEMORY_A_CORE

        def cost(cell: Cell) -> float:
            of_cores = 0 if efficiency is None else judge.unused(cell)
            of_gpus = 0 if gpu_use is None else held.gpus * settings.gpu_cost * cell.gpu_known_seconds / 3600
            return of_gpus + max(of_cores, memory * unused / a_core * cell.like.memory_proven_seconds / 3600)

        if efficiency is gpu_use is None and not memory:
            return None
        use = wording.Use(
            sizing.own_cores, efficiency, gpu_use, sizing.like.peak if memory else None, sizing.own_memory
        )
        # A shorter limit must suit the longer runs of this sort too, as that of `_long_limit` does.
        changes = judge.sizing(judged[0], sizing.like._replace(longest=self._longest())).less()
        text = wording.low_use(self._name, like.jobs, seconds / like.jobs, use, changes, long)
        kind: Kind = "idle_gpu" if gpu_use is not None else "unused_memory" if efficiency is None else "low_cpu"
        return _verdict(kind, judged, text, cost)


def _verdict(
    kind: Kind,
    cells: list[Cell],
    text: Text,
    cost: Callable[[Cell], float],
    unseen: Callable[[Cell], float] = lambda _: inf,
) -> Verdict:
    parts = tuple(Part(cell.group, each := cost(cell), min(each, unseen(cell))) for cell in cells)
    examples = tuple(job for cell in cells[:EXAMPLES] for job in cell.examples)[:EXAMPLES]
    total = sum(part.cost for part in parts)
    first = cells[0]
    return Verdict(
        kind, first.source, _jobs(cells), total, text, examples, first.user, parts, full_user=first.full_user
    )


def _one_nodes_doing(failed: list[Cell], cells: list[Cell]) -> bool:
    """Tell whether all failures were on one node, while such jobs completed on others."""
    nodes = {node for cell in failed for node in (cell.node, cell.other_node)}
    elsewhere = {node for cell in cells if cell.ending in COMPLETED for node in (cell.node, cell.other_node)}
    return len(nodes) == 1 and bool(elsewhere) and nodes.isdisjoint(elsewhere)


def _jobs(cells: Iterable[Cell]) -> int:
    return sum(cell.like.jobs for cell in cells)


def _name(cells: list[Cell]) -> str:
    """Return what the jobs are called, with a star for numbers that differ; empty if they have nothing in common."""
    names = {name for cell in cells for name in (cell.name, cell.other_name)}
    stems = {cell.stem for cell in cells}
    return names.pop() if len(names) == 1 else stems.pop() if len(stems) == 1 else ""
