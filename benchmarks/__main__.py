"""Measure mosaic on simulated pools, and say which targets it meets. Needs git, memcached and Chromium."""

import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import click

from benchmarks import commands, pages, queues
from benchmarks.costs import Costs, cost, spread
from benchmarks.shapes import JOB_SHAPES
from tests.support.browser import chromium
from tests.support.cli import api

CASES = ("htcondor:10000", "htcondor:100000", "htcondor:400000", "htcondor:1000000", "slurm:1000000")
CASES += ("glideins:1000000", "small:25000", "small:64000", "small:250000", "waiting:1000000")
CASES += ("import:10000", "import:100000", "ledger:5000000", "ledger:50000000", "users:100000", "users:1000000")

_MILLION = 1_000_000
_FIRST_RELEASE = ("1.0.0", "d1ffaab96b568e36eba129ceda43e63fe7c58c59")
_COLLECT_SHARES = {
    **dict.fromkeys(("htcondor:400000", "htcondor:1000000"), 0.7),
    **dict.fromkeys(("small:64000", "small:250000", "waiting:1000000"), 0.4),
}
"""The most that collecting may take, as a share of the first release's time."""
_WRITTEN_SHARES = dict.fromkeys(("htcondor:10000", "htcondor:1000000"), 0.6)

Growth = dict[str, float]
"""The figures of a case that must not grow faster than its work."""


def floor() -> float:
    return float(subprocess.check_output([sys.executable, Path(__file__).with_name("floor.py")]))


def line(name: str, text: str, value: float = 0, most: float | None = None) -> None:
    verdict = "" if most is None else "met" if value <= most else "MISSED"
    click.echo(f"  {name:<24}{text:<60} {verdict}".rstrip())


def report_command(name: str, new: Costs, old: Costs, unit: float, targets: tuple[float | None, ...]) -> None:
    floors, share = new.seconds / unit, new.seconds / old.seconds
    line(name, f"{new} = {floors:.1f} x floor", floors, targets[0])
    line("  against 1.0.0", f"{share:.2f} x its {old}", share, targets[1])
    line("  peak memory", f"{new.memory / 1e6:,.0f} MB; 1.0.0 {old.memory / 1e6:,.0f} MB", new.memory, targets[2])
    line("  stages", new.stages)


def report_pool(case: str, folder: Path, releases: list[commands.Release], browser: bool, repeats: int) -> Growth:
    shape, size = case.partition(":")[0], int(case.partition(":")[2])
    units = [floor()]
    new, old = commands.measure(shape, size, folder, releases, repeats=repeats)
    units += floor(), floor()
    unit, summary, judged = median(units), api(new.folder / "site"), size == _MILLION and shape not in JOB_SHAPES
    click.echo(f"{summary['cores']['total']:,} cores, {summary['nodes']:,} nodes, {summary['jobs']['running']:,} jobs")
    line("floor", spread(units))
    report_command("collect", new.collect, old.collect, unit, (None, _COLLECT_SHARES.get(case), 2e9))
    report_command("render", new.render, old.render, unit, (10, None, 1.5e9) if judged else (None,) * 3)
    report_command("build", new.build, old.build, unit, (None, 1, None))
    share = new.written / old.written
    written = f"{new.written / 1e6:,.1f} MB, {share:.2f} x the {old.written / 1e6:,.1f} MB of 1.0.0"
    line("written by a run", written, share, _WRITTEN_SHARES.get(case))
    line("  files", f"{new.files:,}", new.files, 2000 if judged else None)
    growth = {"collect": new.collect.seconds, "render": new.render.seconds}
    growth |= {"collect's memory": new.collect.memory, "render's memory": new.render.memory}
    if browser and shape not in JOB_SHAPES:
        user = api(new.folder / "site", "users")[0]["user"]
        report_pages(pages.measure(new.folder / "site", user, case == "htcondor:1000000"), unit, judged)
    if browser and shape == "waiting":
        with chromium() as opened:
            downloaded = queues.first_screen(opened, new.folder / "site")
        line("Queues, first screen", f"{downloaded / 1e6:.2f} MB", downloaded, 2e6)
    return growth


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


def report_figures(shape: str, size: int, folder: Path) -> Growth:
    from benchmarks import ledger, users

    click.echo(f"{size:,} {'cores' if shape == 'users' else 'ended jobs'}")
    measure = {"import": ledger.importing, "ledger": ledger.a_year, "users": users.pages}[shape]
    growth = {}
    for name, text, value, most in measure(folder, size):
        line(name, text, value, most)
        if not name.startswith(" "):
            growth[name] = value
    return growth


@click.command()
@click.argument("cases", metavar="[SHAPE:SIZE]...", nargs=-1)
@click.option("--keep", type=click.Path(path_type=Path), help="A folder for the input and the sites, to use again.")
@click.option("--browser/--no-browser", default=True)
@click.option("--repeats", type=click.IntRange(1), default=commands.REPEATS, help="The timed runs of each pool.")
def main(cases: tuple[str, ...], keep: Path | None, browser: bool, repeats: int) -> None:
    """With no cases: every shape of pool, import:JOBS, ledger:JOBS, users:CORES and, for root, a live collector."""
    click.echo(f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}; all pools simulated")
    seconds = [cost(commands.TODAY.command("--help")).seconds for _ in range(5)]
    line("mosaic --help", spread(seconds), median(seconds), 0.2)
    releases: list[commands.Release] = []
    done: dict[tuple[str, int], Growth] = {}
    with tempfile.TemporaryDirectory() as scratch:
        root = (keep or Path(scratch)).absolute()
        for case in cases or CASES:
            shape, size = case.partition(":")[0], int(case.partition(":")[2])
            folder = root / f"{shape}-{size}"
            click.echo(f"\n{shape}: ", nl=False)
            if shape in ("import", "ledger", "users"):
                growth = done[shape, size] = report_figures(shape, size, folder)
            else:
                releases = releases or [commands.installed_today(root), commands.installed(*_FIRST_RELEASE, root)]
                growth = done[shape, size] = report_pool(case, folder, releases, browser, repeats)
            for name, tenth in done.get((shape, size // 10), {}).items():
                line("ten times the work", f"{name}: {growth[name] / tenth:.1f} x", growth[name] / tenth, 12)
            if not keep:
                shutil.rmtree(folder)
    if not cases and os.geteuid() == 0:
        from benchmarks import live_collector

        click.echo()
        live_collector.main()


if __name__ == "__main__":
    main()
