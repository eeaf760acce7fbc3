"""Work that is given to a second process."""

import os
import signal
from typing import Annotated

import pytest
from msgspec import Meta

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


def test_an_outcome_of_a_kind_comes_back_as_that_kind():
    with beside(lambda: {(os.getpid(), "a")}, large=True, kind=set[tuple[int, str]]) as outcome:
        ((pid, letter),) = outcome()
    assert (pid != os.getpid(), letter) == (True, "a")


def test_an_outcome_beyond_the_bounds_of_its_kind_is_worked_out_again_here():
    with beside(os.getpid, large=True, kind=Annotated[int, Meta(le=0)]) as outcome:
        assert outcome() == os.getpid()
