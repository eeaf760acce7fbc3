"""Work that is given to a second process."""

import os
import signal

import pytest

from mosaic._forks import beside
from mosaic.errors import PublishError
from mosaic.site import writer
from tests.pages.pool import pool
from tests.support.records import NOW
from tests.support.sites import publish


@pytest.mark.parametrize("large", [True, False])
def test_only_large_work_gets_a_process(large):
    with beside(os.getpid, large=large) as outcome:
        assert (outcome() != os.getpid()) == large


def test_work_is_done_here_where_no_process_can_be_had(monkeypatch):
    def refuse():
        raise BlockingIOError(11, "Resource temporarily unavailable")

    monkeypatch.setattr(os, "fork", refuse)
    with beside(os.getpid, large=True) as outcome:
        assert outcome() == os.getpid()


def test_the_block_outlasts_the_process_even_if_it_fails(tmp_path):
    with pytest.raises(KeyError), beside((tmp_path / "done").touch, large=True):
        raise KeyError
    assert (tmp_path / "done").exists()


def records(site):
    (generation,) = (site / "admin/data").glob("2*")
    return {path.name: path.read_bytes() for path in (*generation.glob("job*"), site / "admin/api/jobs.json")}


def test_a_second_process_writes_the_same_records_of_jobs(tmp_path, monkeypatch):
    together = records(publish(tmp_path / "together", pool(), now=NOW))
    monkeypatch.setattr(writer, "_MANY_JOBS", 0)
    assert records(publish(tmp_path / "apart", pool(), now=NOW)) == together
    assert len(together) > 1


def disk_is_full(*_):
    raise OSError(28, "No space left on device")


@pytest.mark.parametrize(
    ("failure", "cause"),
    [(disk_is_full, "No space left"), (lambda *_: os.kill(os.getpid(), signal.SIGKILL), "a second process died")],
)
def test_nothing_is_published_if_the_second_process_fails(tmp_path, monkeypatch, failure, cause):
    before = records(site := publish(tmp_path, pool(), now=NOW))
    monkeypatch.setattr(writer, "_MANY_JOBS", 0)
    monkeypatch.setattr(writer, "record_scripts", failure)
    with pytest.raises(PublishError, match=cause):
        publish(tmp_path, pool(), now=NOW + 300)
    assert records(site) == before
