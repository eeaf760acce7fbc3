"""A render leaves the stored jobs encoded, and must give what decoding them all gives."""

import os
import signal
import time
from contextlib import closing

import pytest

from mosaic.config import Config
from mosaic.config.load import load_config
from mosaic.errors import StoreError
from mosaic.model import Snapshot
from mosaic.pipeline import _loading
from mosaic.pipeline.readings import current_readings
from mosaic.pipeline.render import render
from mosaic.store import Picture, Store
from mosaic.store.entry import encode
from mosaic.timings import Timings
from tests.support.cli import api, mosaic, write_config
from tests.support.needs import SAMPLES
from tests.support.records import running
from tests.support.sites import script_value

SLURM = ("scontrol-show-node.oneline.txt", "scontrol-show-job.oneline.txt", "sstat.txt")
JOBS = tuple(running(f"j{n}", user=f"u{n // 400}", efficiency=n / 1500 or None) for n in range(1500))


@pytest.fixture(params=["one process", "two"])
def processes(request, monkeypatch):
    monkeypatch.setattr(_loading, "_MANY_JOBS", 0 if request.param == "two" else 10**9)


@pytest.fixture(scope="module")
def collected(tmp_path_factory):
    """Three schedulers' recordings, and one of them twice, so that its jobs are repeats."""
    sources = [
        {"kind": "htcondor", "name": "pool", "files": str(SAMPLES / "htcondor-23.9.6")},
        {"kind": "slurm", "files": [str(SAMPLES / "slurm-24.11" / file) for file in SLURM]},
        {"kind": "htcondor", "name": "twin", "files": str(SAMPLES / "htcondor-23.9.6")},
        {"kind": "kubernetes", "files": str(SAMPLES / "kubernetes-1.34")},
    ]
    config = write_config(tmp_path_factory.mktemp("loading"), *sources, stale_after="3660d", unknown_after="3660d")
    mosaic("collect", "-c", config)
    return load_config(config)


def stored(jobs):
    return encode(Picture(Snapshot(time=None, nodes=(), jobs=jobs)))


def site_of(config, folder, now, decoder=None):
    with closing(Store(config, read_only=True)) as store:
        if decoder:
            store._decode_with(decoder)
        readings = current_readings(config, now, store)
    elsewhere = Config(
        out=folder, state=folder / "state", stale_after=config.stale_after, unknown_after=config.unknown_after
    )
    render(elsewhere, readings, now, Timings(), remember=False)
    scripts = {path.name: script_value(path) for path in folder.glob("admin/data/*/*.js") if path.name != "status.js"}
    return scripts | {path.name: api(folder, path.stem) for path in folder.glob("admin/api/*.json")}


def test_the_site_is_that_of_decoded_jobs(collected, tmp_path, processes):
    now = time.time()
    expected = site_of(collected, tmp_path / "decoded", now)
    assert {job["source"] for job in expected["jobs.json"]} >= {"pool", "slurm", "kubernetes"}
    assert site_of(collected, tmp_path / "stored", now, _loading.with_stored_jobs) == expected


@pytest.mark.parametrize("count", [0, 1, len(JOBS)])
def test_the_jobs_read_as_they_were_stored(processes, count):
    jobs = _loading.with_stored_jobs(stored(JOBS[:count])).snapshot.jobs
    assert (tuple(jobs), jobs[1:3]) == (JOBS[:count], list(JOBS[1:3][: max(count - 1, 0)]))
    assert [jobs[n] for n in range(-count, count)] == [*JOBS[:count]] * 2
    assert jobs.fields.texts["user"].tolist() == [job.user for job in JOBS[:count]]
    assert jobs.fields.numbers["efficiency"][1:].tolist() == [job.efficiency for job in JOBS[1:count]]


@pytest.mark.parametrize("place", [0, len(JOBS)])
def test_an_unfit_job_is_found_at_once_wherever_it_is(processes, place):
    with pytest.raises(ValueError, match="Expected `float` >="):
        _loading.with_stored_jobs(stored((*JOBS[:place], running("odd", started=-1e18), *JOBS[place:])))


def test_a_second_process_that_is_killed_is_a_problem_of_the_store(monkeypatch):
    monkeypatch.setattr(_loading, "_MANY_JOBS", 0)
    monkeypatch.setattr("mosaic._processes.outcome_of", lambda _: os.kill(os.getpid(), signal.SIGKILL))
    with pytest.raises(StoreError, match="a second process died"):
        _loading.with_stored_jobs(stored(JOBS))
