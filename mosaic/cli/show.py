"""`mosaic show`."""

import os
import time
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mosaic.cli import _ledger, _shared
from mosaic.errors import MosaicError
from mosaic.units import format_duration, printable

if TYPE_CHECKING:
    from mosaic.analysis.cluster import Cluster
    from mosaic.config import Config
    from mosaic.show._search import Matches
    from mosaic.show.answers import Answer


@click.command()
@click.argument("name", required=False, metavar="[JOB|NODE|USER]")
@_shared.config_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON, in the units of the API.")
@click.option("--job", "kind", flag_value="job", help="The name is a job's.")
@click.option("--node", "kind", flag_value="node", help="The name is a node's.")
@click.option("--user", "kind", flag_value="user", help="The name is a user's.")
@click.option("--source", metavar="NAME", help="The job or node is this source's.")
@click.option("--ended", is_flag=True, help="The job has ended, though one that runs may have the same id.")
@_ledger.until_option
@_shared.verbose_option
def command(
    name: str | None,
    config_file: Path | None,
    as_json: bool,
    kind: str | None,
    source: str | None,
    ended: bool = False,
    until: float | None = None,
) -> None:
    """Print the summary, or all about one job, node or user.

    It reads what was last collected and the whole ledger, and changes nothing. Short job ids and host names will do.
    A group, partition, host list, list of ids, wildcard, job name, GPU model or node's reason lists what it matches.
    Of ended jobs with one id it shows the newest, or the newest that ended before --until.
    """
    if name is None and (option := kind or ("source" * bool(source)) or ("ended" * ended) or ("until" * bool(until))):
        raise click.UsageError(f"--{option} needs the name of a job, node or user")
    if (ended or until) and kind in ("node", "user"):
        raise click.UsageError(f"--ended and --until choose a job, so they do not go with --{kind}")
    with _shared.timed(show=False):
        config = _shared.load(config_file)
        source = _shared.chosen(config, [source])[0].name if source else None
        answer = _answer(config, name, kind or None, source, until or (inf if ended else None))
    if as_json:
        import json

        import msgspec

        # As ASCII, which leaves no character that a terminal would obey.
        click.echo(json.dumps(json.loads(msgspec.json.encode(answer)), indent=2))
    else:
        from mosaic.show.tables import print_answer

        print_answer(answer, config.title)


def _answer(
    config: "Config", name: str | None, kind: str | None, source: str | None, until: float | None
) -> "Answer | Matches":
    """With `until`, only ended jobs are looked at. Otherwise what runs comes first."""
    from mosaic.report import Report
    from mosaic.show._ended_lookup import ended_answer, past_user
    from mosaic.show._outline import outline_without
    from mosaic.show._search import search
    from mosaic.show.lookup import _ambiguous, _UnknownNameError, _without_step, look_up

    _check_open(config, "show")
    if name is None:
        return Report(_collected(_cluster(config, warn=False))).overview()
    name, of_job = _without_step(name.strip()), kind in (None, "job")
    outline = outline_without(config, name, time.time()) if of_job else None
    if outline and (ended := ended_answer(outline, name, source, until or inf)):
        return ended
    cluster = _cluster(config, warn=not until)
    report = Report(cluster)
    numbering = _numbering(cluster, name) if of_job and not source and not until else []
    for each in numbering:
        if ended := ended_answer(cluster, name, each):
            return ended
    try:
        if until:
            _ledger.check_ledger(config)
            raise _UnknownNameError(
                f"the ledger has no such ended job as {name[:200]!r}; `mosaic import` adds the past"
            )
        subject = look_up(cluster, name, kind, source)
    except _UnknownNameError:
        if kind in (None, "user") and not until and (user := past_user(cluster, name)):
            return report.user(user)
        if of_job and not outline and (ended := ended_answer(cluster, name, source, until or inf)):
            return ended
        _collected(cluster)
        if not until and (matches := search(report, name, kind, source)):
            return matches
        raise
    if numbering and subject.kind == "job" and subject.source not in numbering:
        raise MosaicError(f"no job {name} is known on {' or '.join(numbering)}, but {_ambiguous(name, [subject])}")
    if subject.kind == "user":
        return report.user(subject.name)
    return (report.job if subject.kind == "job" else report.node)(subject.row)


def _numbering(cluster: "Cluster", name: str) -> list[str]:
    """List the sources on which a number that no listed job has would be a whole id, where others abbreviate."""
    sources = [source.name for source in cluster.sources if source.kind == "slurm"]
    if not name.isdecimal() or len(sources) == len(cluster.sources):
        return []
    return [] if any(name in (job.id, job.batch) for job in cluster.jobs) else sources


def _check_open(config: "Config", verb: str) -> None:
    from mosaic.files import user_name

    if os.access(config.state, os.F_OK) and not os.access(config.state, os.X_OK):
        owner = user_name(config.state.stat().st_uid)
        raise MosaicError(f"{config.state} is closed to all but {owner}; run `mosaic {verb}` as that user")


def _cluster(config: "Config", warn: bool) -> "Cluster":
    from mosaic.analysis.cluster import Cluster
    from mosaic.pipeline.readings import current_readings

    now = time.time()
    cluster = Cluster(current_readings(config, now), config, now)
    for source in cluster.sources if warn and any(each.collected for each in cluster.sources) else ():
        if source.stale:
            age = f"its data is {format_duration(now - source.collected)} old" if source.collected else ""
            click.echo(
                printable(f"mosaic: {source.name} is stale: {'; '.join(filter(None, (age, source.error)))}"), err=True
            )
    return cluster


def _collected(cluster: "Cluster") -> "Cluster":
    """Refuse a cluster of which nothing is known."""
    if all(source.collected is None for source in cluster.sources):
        raise MosaicError("\n".join(f"{source.name}: {source.error}" for source in cluster.sources))
    return cluster
