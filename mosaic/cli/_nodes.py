"""`mosaic nodes`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from mosaic.cli import _ledger, _shared
from mosaic.errors import MosaicError

if TYPE_CHECKING:
    from mosaic.report import Report


@click.command()
@click.argument("hosts", nargs=-1)
@_shared.config_option
@click.option(
    "--state",
    "states",
    metavar="WORD",
    multiple=True,
    help="Such as down or draining; out for all that are out, sick or failing. May be repeated.",
)
@click.option("--partition", metavar="NAME", help="Only this partition's.")
@click.option("--source", metavar="NAME", help="Only this source's.")
@click.option("--log", "only_log", is_flag=True, help="Print the whole log of changes of state instead.")
@_ledger.json_option
@_ledger.csv_option
@_shared.verbose_option
def command(
    hosts: tuple[str, ...],
    config_file: Path | None,
    states: tuple[str, ...],
    partition: str | None,
    source: str | None,
    only_log: bool,
    as_json: bool,
    as_csv: bool,
) -> None:
    """List the nodes, first those that are out, with why and since when.

    HOSTS are names or host lists, such as 'cn[01-08],gpu3'. It reads what was last collected, and changes nothing.
    For notes on nodes, see `mosaic node`.
    """
    from mosaic.cli._jobs import _print_json
    from mosaic.cli.show import _check_open, _cluster, _collected
    from mosaic.report import Report
    from mosaic.report._nodes import change_log
    from mosaic.show import _nodes

    _ledger.check_options(None, None, as_json, as_csv)
    with _shared.timed(show=False):
        config = _shared.load(config_file)
        source = _shared.chosen(config, [source])[0].name if source else None
        _check_open(config, "nodes")
        report = Report(_collected(_cluster(config, warn=True)))
        lines = list(report.nodes.lines(_chosen(report, hosts, states, partition, source)))
        changes = report.memory.changes
        if hosts or states or partition or source:
            changes = {line.name: changes[line.name] for line in lines if line.name in changes}
        log = change_log(changes)
        if as_json:
            import msgspec

            _print_json(map(msgspec.to_builtins, log if only_log else lines))
        elif as_csv:
            sys.stdout.writelines(_nodes.log_csv(log) if only_log else _nodes.nodes_csv(lines))
        elif only_log:
            _nodes.print_log(log, config.history.enabled)
        else:
            _nodes.print_nodes(lines, log, report)


def _chosen(
    report: "Report", hosts: tuple[str, ...], states: tuple[str, ...], partition: str | None, source: str | None
) -> list[int]:
    """Return the rows of the nodes that pass every choice. A name that means nothing is an error, not an empty list."""
    from mosaic.analysis._node_states import NODE_STATES
    from mosaic.config.tables import suggestion

    cluster, table = report.cluster, report.nodes
    rows = table.order
    if hosts:
        named = _named(report, hosts)
        rows = [row for row in rows if row in named]
    if words := {word.strip().lower() for each in states for word in each.split(",")}:
        if unknown := words - set(known := (*NODE_STATES, "out", "sick", "failing")):
            raise click.UsageError(f"--state: {min(unknown)[:40]!r} is not one of {', '.join(known)}")
        out = table.troubles if "out" in words else {}
        rows = [row for row in rows if row in out or words & {table.state[row], table.trouble(row).health}]
    if partition:
        if partition not in (names := {name for node in cluster.nodes for name in node.all_partitions}):
            raise MosaicError(f"no node is in a partition {partition[:80]!r}; {suggestion(partition, sorted(names))}")
        rows = [row for row in rows if partition in cluster.nodes[row].all_partitions]
    return [row for row in rows if cluster.sources[cluster.node.source[row]].name == source] if source else rows


def _named(report: "Report", hosts: tuple[str, ...]) -> set[int]:
    from mosaic.hosts import HostIndex, expand, fold

    try:
        names = expand(",".join(hosts))
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    index = HostIndex((node.name, row) for row, node in enumerate(report.cluster.nodes))
    if not (rows := {row for name in names for row in index.find(name)}):
        raise MosaicError(f"no node is known as {fold(names[:100])[:200]!r}; check the name")
    return rows
