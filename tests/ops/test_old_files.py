"""A source is as old as its saved files, and other things in their folder do it no harm."""

import os
import shutil
import time
from datetime import datetime

import pytest

from mosaic.collector.registry import collector_classes
from mosaic.collector.saved import read_saved
from mosaic.errors import SourceError
from mosaic.store import Store
from tests.support.cli import api, mosaic
from tests.support.needs import SAMPLES

DAY = 86400
MONTH_AGO = int(time.time()) - 30 * DAY
FILES = {
    "htcondor": ("htcondor-23.9.6", "status.json", "queue.json"),
    "slurm": ("slurm-24.11", "scontrol-show-node.txt", "scontrol-show-job.txt"),
    "kubernetes": ("kubernetes-1.34", "nodes.json", "pods.json"),
}


def saved(site, kind="htcondor", **settings):
    """Save a recording's nodes and jobs in the folder of a source, and return the two files."""
    folder, *names = FILES[kind]
    (site.folder / "saved").mkdir()
    site.configure({"name": "pool", "kind": kind, "files": ["saved"]}, **settings)
    return [site.folder / shutil.copy(SAMPLES / folder / name, site.folder / "saved") for name in names]


def age(*files):
    for file in files:
        os.utime(file, (MONTH_AGO, MONTH_AGO))


def collected(site):
    site.collect()
    config = site.load()
    return Store(config).kept(config.sources[0]).outcome.collected


def published_time(out):
    return datetime.fromisoformat(api(out)["time"]).timestamp()


def test_files_of_last_month_are_a_month_old_everywhere(site):
    nodes, jobs = saved(site, metrics="mosaic.prom")
    age(jobs)
    assert "queue.json was last written" in site.run("doctor", status=None).stdout
    assert site.run("build").stderr == ""
    assert (published_time(site.out), site.source("pool")["stale"]) == (MONTH_AGO, True)
    assert set(site.cores()) == {"total", "unknown"}
    assert "queue.json was last written" in site.run("check", status=2).stdout
    assert "queue.json was last written" in (site.out / "admin/index.html").read_text()
    assert "queue.json" not in (site.out / "public/index.html").read_text()
    assert 'mosaic_source_stale{source="pool"} 1' in (site.folder / "mosaic.prom").read_text()
    assert set(api(site.out, "history")["periods"]["year"]["total"]["cores"]["total"]) == {None}

    for file in (nodes, jobs):
        file.write_bytes(file.read_bytes() + b"\n")
    site.run("build")
    assert (site.source("pool")["ok"], site.source("pool")["stale"], site.cores()["busy"]) == (True, False, 20)
    assert api(site.out, "history")["periods"]["day"]["total"]["cores"]["busy"][-1] == 20


@pytest.mark.parametrize("kind", FILES)
@pytest.mark.parametrize("which", [0, 1], ids=["nodes", "jobs"])
def test_the_oldest_file_counts(site, kind, which):
    age(saved(site, kind)[which])
    assert collected(site) == MONTH_AGO


def test_notes_empty_files_and_accounting_in_the_folder_do_not_count(site):
    files = saved(site, "slurm", ledger={"enabled": False})
    folder = files[0].parent
    (folder / "errors").touch()
    age(
        folder / "errors", *(shutil.copy(SAMPLES / "slurm-24.11" / name, folder) for name in ("README.md", "sacct.txt"))
    )
    assert collected(site) == min(file.stat().st_mtime for file in files)


def test_an_empty_list_of_jobs_that_is_named_counts(site):
    nodes, jobs = saved(site)
    jobs.write_text("")
    age(jobs)
    site.configure({"kind": "htcondor", "files": [nodes, jobs]})
    assert collected(site) == MONTH_AGO


def test_copying_the_same_content_does_not_freshen_it_even_after_a_failure(site):
    nodes, jobs = saved(site)
    whole = nodes.read_bytes()
    age(nodes, jobs)
    site.collect()
    nodes.write_bytes(whole[:5000])
    site.run("collect", status=1)
    nodes.unlink()
    nodes.with_name("under-another-name").write_bytes(whole)
    jobs.touch()
    assert collected(site) == MONTH_AGO
    assert "have not changed since" in site.run("check", status=2).stdout


def test_files_dated_in_the_future_grow_old_from_when_they_were_first_seen(site):
    for file in saved(site):
        os.utime(file, (time.time() + 30 * DAY,) * 2)
    first = collected(site)
    assert first <= time.time()
    site.run("build", env=site.clock(DAY))
    assert (published_time(site.out), site.source("pool")["stale"]) == (pytest.approx(first, abs=1), True)


def test_build_path_draws_old_output_in_full_under_the_schedulers_date(site):
    mosaic("build", *saved(site), "--out", site.out, env=site.clock(400 * DAY))
    times = [
        int(line.split()[1].strip(",")) for line in (site.folder / "saved/queue.json").open() if "ServerTime" in line
    ]
    assert published_time(site.out) == pytest.approx(max(times), abs=60)
    assert (site.cores()["busy"], "unknown" in site.cores()) == (20, False)


def test_build_path_dates_output_that_tells_no_time_by_its_files(site):
    (file := site.folder / "saved.txt").write_text("n1 4 busy\n")
    age(file)
    site.configure(site.toy("a") | {"kind": "books"}).run("build", file)
    assert (published_time(site.out), site.cores()) == (MONTH_AGO, {"total": 4, "busy": 1, "idle": 3})


@pytest.mark.parametrize("beginning", [b"", b"a log\n", b'{"some": "JSON"}'])
def test_a_huge_file_of_something_else_is_passed_over(site, beginning):
    nodes, _ = saved(site)
    (huge := nodes.with_name("huge")).write_bytes(beginning)
    os.truncate(huge, 3 << 30)
    assert len(read_saved([nodes.parent], collector_classes())["htcondor"]) == 2


def test_a_huge_file_of_the_scheduler_is_refused(site):
    _, jobs = saved(site)
    os.truncate(jobs, 3 << 30)
    with pytest.raises(SourceError, match=r"queue\.json is larger than the limit of 2 GiB"):
        read_saved([jobs.parent], collector_classes())
