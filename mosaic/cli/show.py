"""`mosaic show`."""

import os
import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mosaic.cli import _shared
from mosaic.errors import MosaicError
from mosaic.units import format_duration, printable

if TYPE_CHECKING:
    from mosaic.analysis.cluster import Cluster
    from mosaic.config import Config
    from mosaic.show.answers import Answer


@click.command()
@click.argument("name", required=False, metavar="[JOB|NODE|USER]")
@_shared.config_option
@click.option("--json", "as_json", is_flag=True, help="Print JSON, in the units of the API.")
@click.option("--job", "kind", flag_value="job", help="The name is a job's.")
@click.option("--node", "kind", flag_value="node", help="The name is a node's.")
@click.option("--user", "kind", flag_value="user", help="The name is a user's.")
@click.option("--source", metavar="NAME", help="The job or node is this source's.")
@_shared.verbose_option
def command(name: str | None, config_file: Path | None, as_json: bool, kind: str | None, source: str | None) -> None:
    """Print the summary, or all about one job, node or user.

    It reads what was last collected, and changes nothing. Short job ids and host names will do.
    """
    if name is None and (kind or source):
        raise click.UsageError(f"--{kind or 'source'} needs the name of a job, node or user")
    with _shared.timed(show=False):
        config = _shared.load(config_file)
        source = _shared.chosen(config, [source])[0].name if source else None
        answer = _answer(_cluster(config, warn=name is not None), name, kind or None, source)
    if as_json:
        import json

        import msgspec

        # As ASCII, which leaves no character that a terminal would obey.
        click.echo(json.dumps(json.loads(msgspec.json.encode(answer)), indent=2))
    else:
        from mosaic.show.tables import print_answer

        print_answer(answer, config.title)


def _cluster(config: "Config", warn: bool) -> "Cluster":
    from mosaic.analysis.cluster import Cluster
    from mosaic.files import user_name
    from mosaic.pipeline.readings import current_readings

    if os.access(config.state, os.F_OK) and not os.access(config.state, os.X_OK):
        owner = user_name(config.state.stat().st_uid)
        raise MosaicError(f"{config.state} is closed to all but {owner}; run `mosaic show` as that user")
    now = time.time()
    readings = current_readings(config, now)
    if not any(reading.snapshot for reading in readings):
        raise MosaicError("\n".join(f"{reading.name}: {reading.error}" for reading in readings))
    cluster = Cluster(readings, config, now)
    for source in cluster.sources:
        if warn and source.stale:
            age = f"its data is {format_duration(now - source.collected)} old" if source.collected else ""
            click.echo(
                printable(f"mosaic: {source.name} is stale: {'; '.join(filter(None, (age, source.error)))}"), err=True
            )
    return cluster


def _answer(cluster: "Cluster", name: str | None, kind: str | None, source: str | None) -> "Answer":
    from mosaic.report import Report
    from mosaic.show.lookup import look_up

    report = Report(cluster)
    if name is None:
        return report.overview()
    subject = look_up(cluster, name, kind, source)
    if subject.kind == "user":
        return report.user(subject.name)
    return (report.job if subject.kind == "job" else report.node)(subject.row)
