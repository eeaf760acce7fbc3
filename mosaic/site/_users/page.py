"""One person's files. They hold no time of writing, so that a page stays the same while its jobs do."""

import hashlib
import re
from collections import defaultdict
from typing import NamedTuple

import msgspec
import numpy as np

from mosaic._ledger import Ledger, shortcomings
from mosaic._ledger.periods import local
from mosaic.analysis._people import Person
from mosaic.analysis.cluster import Cluster
from mosaic.analysis.columns import ratio
from mosaic.findings import Fold
from mosaic.findings._owned import Owned
from mosaic.findings._ranking import fold_of
from mosaic.hosts import own_id
from mosaic.report import Report
from mosaic.report._ended import WEEK, ledger_time
from mosaic.site import assets, palette
from mosaic.site._templates import environment
from mosaic.site._users import wall, words
from mosaic.site._users.folders import PAGE, SCRIPT, STYLE
from mosaic.site._users.kept import Past
from mosaic.site._users.past import Pasts
from mosaic.site._users.present import running_lists, waiting_lists
from mosaic.site._users.words import Change, Listing
from mosaic.units import format_number

_EXAMPLES = 3
_NO_JOBS = Listing()


class Card(NamedTuple):
    """A finding."""

    title: str
    jobs: str
    evidence: str
    change: Change


class Pages:
    """Everybody's figures, worked out once. `past` is None if the ledger cannot be read."""

    def __init__(self, report: Report, past: Past | None, most: int) -> None:
        self._report, self._most = report, most
        cluster, job = report.cluster, report.cluster.job
        person, tone = job.full_user.renamed(lambda name: report.people.of(name).key), wall.tones(report)
        self._cores = wall.cores_by_tone(report, person, tone)
        used = ratio(person.total(job.judged_cores * job.efficiency), person.total(job.judged_cores))
        self._efficiency = {name: share for name, share in zip(person.names, used.tolist(), strict=True) if share >= 0}
        self._running, self._waiting = running_lists(report, person, tone, most), waiting_lists(report, person, most)
        self._pasts = Pasts(report, past or Past())
        self._aliases = dict(past.aliases if past else ())
        self._habits: dict[str, list[Fold]] = defaultdict(list)
        for habit in past.habits if past else ():
            self._habits[report.people.of(habit.full_user or "").key].append(fold_of(habit))
        self._assets = {STYLE: _style(), SCRIPT: assets.read("bundles/user.js").encode()}
        self._template = environment().get_template("user.html")
        self._shared = {
            "title": cluster.config.title,
            "simulated": cluster.simulated,
            "version": hashlib.sha256(b"".join(self._assets.values())).hexdigest()[:8],
            "warnings": _warnings(cluster),
            "head_only": _lists_only_the_head(cluster),
            "ledger": cluster.config.ledger.enabled,
            "ledger_note": _ledger_note(cluster, past),
            "ledger_read": past is not None,
            "zone": local(ledger_time(cluster)).tzname(),
            "columns": wall.COLUMNS,
        }

    def files(self, person: Person) -> dict[str, bytes]:
        """Return the files of a person's folder."""
        key, most = person.key, self._most
        cores, owned = self._cores.get(key), self._findings(person, max(most // 5, 4))
        ended, outcomes = self._pasts.ended(key, most)
        submits = [fold.submit for fold in owned.folds if fold.submit]
        page = self._template.render(
            self._shared,
            name=person.name,
            cores=format_number(sum(cores or ())),
            efficiency=words.percent(self._efficiency[key]) if key in self._efficiency else "",
            wall=wall.small_wall(cores) if cores and any(cores) else None,
            cards=list(map(self._card, owned.folds)),
            submits=submits,
            sbatch=any(line.startswith("--") for line in submits),
            more_cards=owned.more,
            running=self._running.get(key, _NO_JOBS),
            waiting=self._waiting.get(key, _NO_JOBS),
            ended=ended,
            outcomes=outcomes,
            weeks=self._pasts.weeks(key),
        )
        return {PAGE: page.encode(errors="replace"), **self._assets}

    def _findings(self, person: Person, most: int) -> Owned:
        """Return the costliest of a person's findings and habits. Ended jobs that one line mends have one card."""
        owned, habits = self._report.findings_of(person, most), dict[tuple[str, str], Fold]()
        for fold in sorted(self._habits.get(person.key, ()), key=lambda fold: -fold.cost):
            habits.setdefault((fold.source, fold.submit or fold.evidence), fold)
        folds = sorted([*owned.folds, *habits.values()], key=lambda fold: -fold.cost)
        return Owned(folds[:most], owned.more + len(folds[most:]))

    def _card(self, fold: Fold) -> Card:
        cluster = self._report.cluster
        jobs = [cluster.jobs[row] for row in fold.jobs[:_EXAMPLES]]
        ended = [own_id(job, self._aliases.get((fold.source, job))) for job in fold.examples[:_EXAMPLES]]
        ids = [own_id(job.id, job.alias) for job in jobs] or ended
        more = f" and {fold.count - len(ids):,} more" * (fold.count > len(ids) > 0)
        name = f" named “{words.job_name(jobs[0].name)}”" if jobs and jobs[0].name else ""
        where = words.where(cluster, fold.source)
        which = f"{words.count(fold.count, 'ended job' if fold.ended else 'running job')}{name}{where}"
        advice = fold.advice.removesuffix(fold.submit or "").rstrip()
        evidence = re.sub(r"^(For example, job )[^\s#]+#", r"\1", fold.evidence).replace(" %", "\N{NO-BREAK SPACE}%")
        return Card(fold.title, f"{which}: {', '.join(ids)}{more}", evidence, Change(advice, fold.submit))


def updated_script(cluster: Cluster) -> bytes:
    """Return the one file that tells all pages when they were last brought up to date."""
    stale = max((source.stale_age for source in cluster.sources), default=0)
    at = max((source.collected or 0 for source in cluster.sources), default=0) or cluster.now
    return b"window.mosaicUpdated=%b;\n" % msgspec.json.encode({"at": int(at), "stale": stale})


def _style() -> bytes:
    colours = "".join(f".{tone}{{--tone:{colour}}}\n" for tone, (_, colour) in wall.BANDS.items())
    root = f":root{{--background:{palette.BACKGROUND};--text:{palette.TEXT};--muted:{palette.MUTED}}}\n"
    return (root + colours + assets.read("css/user.css")).encode()


def _warnings(cluster: Cluster) -> list[str]:
    """Tell what may be missing. The causes are left out, as they are for admins and may name anybody."""
    lines = []
    for source in cluster.sources:
        where = source.name if len(cluster.sources) > 1 else "the scheduler"
        if source.silent:
            lines.append(f"There is no news from {where}, so jobs that you have there are missing from this page.")
        elif source.stale:
            lines.append(f"The last news from {where} is of {words.when(source.collected or 0)}.")
        elif source.snapshot.partial:
            lines.append(f"Not everything could be read from {where}, so some jobs or figures may be missing.")
    return lines


def _lists_only_the_head(cluster: Cluster) -> bool:
    listed = np.where(cluster.job.waiting, cluster.job.numbers("count"), 0)
    told = ((source, source.snapshot.pending, source.snapshot.held) for source in cluster.sources)
    return any(pending is None or listed[source.jobs].sum() < pending + (held or 0) for source, pending, held in told)


def _ledger_note(cluster: Cluster, past: Past | None) -> str:
    if past is None:
        return "The record of ended jobs cannot be read at the moment."
    now, statuses = ledger_time(cluster), Ledger(cluster.config).statuses() if cluster.config.ledger.enabled else []
    complete = {each.name for each in statuses} >= {each.name for each in cluster.sources}
    notes = ["Some ended jobs may be missing."] * bool(not complete or shortcomings(statuses, now - WEEK, now))
    return " ".join(notes + ["A job may take up to an hour to appear here."] * bool(past.stamp))
