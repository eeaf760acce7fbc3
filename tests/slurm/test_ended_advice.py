"""What an ended job is told to ask for. test_ended_live.py has jobs follow it on a real cluster."""

import pytest

from mosaic.collector import Need
from mosaic.model import Request
from mosaic_collectors.slurm import Slurm
from mosaic_collectors.slurm._ended.parse import Log
from tests.slurm.ended import attempts, only, table

HOUR, GIB = 3600, 1 << 30


@pytest.mark.parametrize(
    ("amount", "held", "more", "line"),
    [
        (4000, 20 * HOUR, False, "--time=01:07:00"),
        (5, HOUR, False, "--time=00:01:00"),
        (50 * HOUR, HOUR, True, "--time=2-02:00:00"),
        (3590, HOUR, False, None),
        (HOUR, HOUR, True, None),
    ],
)
def test_a_time_limit_is_in_whole_minutes_and_never_the_present_one(amount, held, more, line):
    for request in (Request(), only({}).request):
        advice = Slurm.advise(request, Need(resource="time", amount=amount, held=held, more=more))
        assert (advice and advice.submit) == line


@pytest.mark.parametrize(("held", "line"), [(1, "--time=02:00:00"), (3, "--time=04:00:00"), (4, None)])
def test_more_time_stays_within_the_partitions_limit(held, line):
    log = Log(longest={"short": 4 * HOUR}).document("slurm", ended=True)
    [job] = attempts(table({"State": "TIMEOUT", "Partition": "short"}), log)
    advice = Slurm.advise(job.request, Need(resource="time", amount=2 * held * HOUR, held=held * HOUR, more=True))
    assert advice.submit == line
    assert line or "a partition with a longer" in advice.text


@pytest.mark.parametrize(
    ("cells", "line", "words"),
    [
        ({"ReqMem": "2Gc"}, "--mem-per-cpu=256M", ""),
        ({"ReqMem": "8Gn"}, "--mem=1024M", ""),
        ({"ReqMem": "8G"}, None, "--mem=1024M in place of any --mem-per-cpu or --mem-per-gpu"),
        ({"ReqMem": "4Gn", "NNodes": 2}, None, "--mem-per-cpu=256M in place of any --mem or --mem-per-gpu"),
        ({"ReqMem": "2Gc", "AllocTRES": "cpu=4,gres/gpu=1,mem=8G"}, None, "in place of"),
    ],
)
def test_memory_has_a_line_only_where_the_record_tells_the_option(cells, line, words):
    advice = Slurm.advise(only(cells).request, Need(resource="memory", amount=GIB, held=8 * GIB))
    assert advice.submit == line
    assert words in advice.text


def test_a_job_is_not_told_to_give_up_a_thread_of_its_only_core():
    assert Slurm.advise(only({"AllocCPUS": 2}).request, Need(resource="cores", amount=1, held=2, threads=2)) is None


def test_a_job_is_not_told_to_give_up_cores_that_it_never_asked_for():
    request = only({"AllocTRES": "cpu=64,node=1", "ReqTRES": "cpu=2,node=1"}).request
    assert request.cores == 2
    assert Slurm.advise(request, Need(resource="cores", amount=1.9, held=64)) is None
    assert "1 core" in Slurm.advise(request, Need(resource="cores", amount=0.2, held=64)).text
