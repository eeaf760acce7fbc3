"""Measure mosaic on simulated pools, and say which targets it meets. Needs memcached and Chromium."""

import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from benchmarks import commands, pages
from tests.support.cli import api
from tests.support.memcached import Memcached

CASES = ("htcondor:10000", "htcondor:100000", "htcondor:1000000", "slurm:1000000", "glideins:1000000")
CASES += ("import:100000", "ledger:50000000")
_MILLION = 1_000_000


def floor() -> float:
    return float(subprocess.check_output([sys.executable, Path(__file__).with_name("floor.py")]))


def line(name: str, text: str, value: float = 0, most: float | None = None) -> None:
    verdict = "" if most is None else "met" if value <= most else "MISSED"
    click.echo(f"  {name:<22}{text:<44}{verdict}".rstrip())


def report_commands(runs: commands.Runs, unit: float, judged: bool) -> None:
    for name, cost, times, memory in (("collect", runs.collect, 12, 2e9), ("render", runs.render, 10, 1.5e9)):
        line(
            name,
            f"{cost.seconds:.2f} s = {cost.seconds / unit:.1f} x floor",
            cost.seconds / unit,
            times if judged else None,
        )
        line("  peak memory", f"{cost.memory / 1e6:,.0f} MB", cost.memory, memory if judged else None)
        line("  stages", ", ".join(f"{stage} {s:.2f}" for stage, s in cost.stages.items() if stage != "total"))
    line(
        "written by a render",
        f"{runs.files:,} files, {runs.written / 1e6:,.0f} MB",
        runs.files,
        2000 if judged else None,
    )


def report_pages(speeds: pages.Speeds, unit: float, judged: bool) -> None:
    drawn = speeds.drawn / unit
    line("wall drawn", f"{speeds.drawn:.2f} s = {drawn:.1f} x floor", drawn, 3 if judged else None)
    line("  downloaded by then", f"{speeds.downloaded / 1e6:.2f} MB", speeds.downloaded, 3e6 if judged else None)
    for name, most in (("tooltip", 0.1), ("search", 0.5), ("recolour", 0.5), ("frame", 0.033)):
        seconds = getattr(speeds, name)
        line(name, f"{seconds * 1e3:.0f} ms", seconds, most if judged else None)
    if speeds.heaps:
        early, late = speeds.heaps
        line(f"{pages.REFRESHES} refreshes", f"heap {early / 1e6:.1f} MB, then {late / 1e6:.1f} MB", late / early, 1.05)


def report_ledger(case: str, jobs: int, folder: Path, memcached: str) -> None:
    from benchmarks import ledger

    click.echo(f"\n{case}:")
    for figure in ledger.importing(folder, jobs) if case == "import" else ledger.a_year(folder, jobs, memcached):
        line(*figure)


@click.command()
@click.argument("cases", metavar="[SHAPE:CORES]...", nargs=-1)
@click.option("--keep", type=click.Path(path_type=Path), help="A folder for the input and the sites, to use again.")
@click.option("--browser/--no-browser", default=True)
def main(cases: tuple[str, ...], keep: Path | None, browser: bool) -> None:
    """With no cases: three sizes, two more shapes, import:JOBS, ledger:JOBS and, for root, a live collector."""
    click.echo(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}; all pools simulated")
    seconds = min(commands.cost("--help").seconds for _ in range(5))
    line("mosaic --help", f"{seconds:.2f} s", seconds, 0.2)
    done: dict[tuple[str, int], commands.Runs] = {}
    for case in cases or CASES:
        shape, cores = case.partition(":")[0], int(case.partition(":")[2])
        with tempfile.TemporaryDirectory() as scratch, Memcached() as memcached:
            folder = (keep or Path(scratch)).absolute() / f"{shape}-{cores}"
            if shape in ("import", "ledger"):
                report_ledger(shape, cores, folder, memcached.address)
                continue
            unit = floor()
            runs = done[shape, cores] = commands.measure(shape, cores, folder, memcached.address)
            unit = min(unit, floor())
            size = f"{runs.summary['cores']['total']:,} cores, {runs.summary['nodes']:,} nodes"
            click.echo(f"\n{shape}: {size}, {runs.summary['jobs']['running']:,} running jobs; floor {unit:.2f} s")
            report_commands(runs, unit, cores == _MILLION)
            if smaller := done.get((shape, cores // 10)):
                pairs = ((runs.collect, smaller.collect), (runs.render, smaller.render))
                time, memory = (max(new[n] / old[n] for new, old in pairs) for n in (0, 1))
                line("ten times the cores", f"{time:.1f} x the time, {memory:.1f} x the memory", max(time, memory), 12)
            if browser:
                user, refresh = api(folder / "site", "users")[0]["user"], (shape, cores) == ("htcondor", _MILLION)
                report_pages(pages.measure(folder / "site", user, refresh), unit, cores == _MILLION)
    if not cases and os.geteuid() == 0:
        from benchmarks import live_collector

        click.echo()
        live_collector.main()


if __name__ == "__main__":
    main()
