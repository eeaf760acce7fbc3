"""Work that is given to a second process."""

import multiprocessing
import os
import signal
from functools import partial
from typing import Annotated

import pytest
from msgspec import Meta, ValidationError

from mosaic._forks import beside, shared
from tests.support.faults import refuse


@pytest.mark.parametrize("large", [True, False])
def test_only_large_work_gets_a_process(large):
    with beside(os.getpid, large=large) as outcome:
        assert (outcome() != os.getpid()) == large


def test_work_is_done_here_where_no_process_can_be_had(monkeypatch):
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


def test_a_failure_of_the_work_is_raised_here_with_its_traceback(tmp_path):
    with beside((tmp_path / "none").read_text, large=True) as outcome, pytest.raises(FileNotFoundError) as raised:
        outcome()
    assert raised.value.filename == str(tmp_path / "none")
    assert "in read_text" in raised.value.__notes__[0]


def test_shared_tasks_are_each_done_once_and_by_both_processes(tmp_path):
    meeting = multiprocessing.get_context("fork").Barrier(2)

    def task(number):
        (tmp_path / f"{number}-{os.getpid()}").touch(exist_ok=False)
        if number < 2:
            meeting.wait(60)

    with shared([partial(task, number) for number in range(256)]) as finish:
        finish()
    numbers, processes = zip(*(map(int, path.name.split("-")) for path in tmp_path.iterdir()), strict=True)
    assert (sorted(numbers), len(set(processes))) == (list(range(256)), 2)


def test_a_shared_task_that_fails_in_the_second_process_fails_here_and_ends_the_rest(tmp_path):
    def fail():
        raise ValidationError("unfit")

    with shared([fail, (tmp_path / "begun").touch]) as finish:
        for child in multiprocessing.active_children():
            if child.name == "mosaic helper":
                child.join()
        with pytest.raises(ValidationError, match="unfit"):
            finish()
    assert not (tmp_path / "begun").exists()


def test_shared_tasks_are_done_here_where_no_process_can_be_had(monkeypatch):
    monkeypatch.setattr(os, "fork", refuse)
    done = []
    with shared([partial(done.append, number) for number in range(3)]) as finish:
        finish()
    assert done == [0, 1, 2]


@pytest.mark.parametrize("value", [object, "\ud800", 1 << 70])
def test_an_outcome_that_cannot_be_encoded_is_worked_out_again_here(value):
    with beside(lambda: value, large=True, kind=str) as outcome:
        assert outcome() == value


def test_work_of_a_kind_fails_here_as_it_would_have_without_a_process():
    class LocalError(Exception):
        """Does not pickle."""

    def work():
        raise LocalError(os.getpid())

    with beside(work, large=True, kind=int) as outcome, pytest.raises(LocalError, match=f"^{os.getpid()}$"):
        outcome()
