"""Work that is given to a second process."""

import os
import signal

import pytest

from mosaic._forks import beside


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


def test_a_process_that_is_killed_is_an_error():
    with beside(lambda: os.kill(os.getpid(), signal.SIGKILL), large=True) as outcome:  # noqa: SIM117
        with pytest.raises(ChildProcessError, match="a second process died"):
            outcome()
