"""Why a job that reads low is not blamed, and what an hour more of each finding costs."""

import pytest
from msgspec.structs import replace

from mosaic.findings import EXCUSES
from mosaic.model import Caveat, Request
from tests.findings.pool import findings, pool, watched
from tests.support.records import GIB, NOW, running

LOW = running("1", 8, 0.125)


def excuse(reading, **settings):
    return EXCUSES[findings(reading, **settings).excuses[0]]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"phase": "starting"}, "not begun"),
        ({"backfill": True}, "backfill"),
        ({"basis": "estimated"}, "estimate"),
        ({"caveats": (Caveat("cpu", "lower_bound", "tasks have ended"),)}, "misses some"),
        ({"user": "monitor"}, "exempts"),
        ({"gpus": 1, "gpu_use": 0.9}, "GPU"),
        ({"other_device": True}, "accelerator"),
        ({"wall": 300}, "too young"),
        ({"basis": "rate"}, "not been watched"),
        ({"cores": 0.05}, "tenth of a core"),
        ({"cores": 0}, "tenth of a core"),
        ({"resident": 24 * GIB}, "for the memory"),
        ({"request": Request(cores=1)}, "site gave it more"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_spared_job_has_its_own_excuse(change, words):
    assert words in excuse(pool(replace(LOW, **change)), exempt_users=("monitor",))


def test_one_thread_on_each_core_is_an_excuse():
    assert "physical cores" in excuse(pool(running("1", 8, 0.5), threads=2))


def test_a_recovery_is_an_excuse():
    jobs = (running("1", 1, t / (36_000 + t), 36_000 + t, started=NOW) for t in (0, 900, 1800))
    assert "does well lately" in excuse(watched(map(pool, jobs)))


def test_a_kind_that_is_off_is_an_excuse():
    assert "turned this kind" in excuse(pool(LOW), off=("one_thread",))


@pytest.mark.parametrize(
    "job",
    [LOW, running("1", 8, 0.9), running("1", 8, None), replace(LOW, gpus=1, gpu_use=0.0)],
    ids=["blamed", "healthy", "unknown", "idle gpu"],
)
def test_the_blamed_and_the_healthy_have_none(job):
    assert excuse(pool(job)) == ""


def test_a_finding_about_memory_leaves_the_excuse_for_idle_cores():
    reading = pool(replace(LOW, gpus=1, gpu_use=0.9, memory=128 * GIB, resident=GIB))
    assert (findings(reading).rows[0].kind, "GPU" in excuse(reading)) == ("unused_memory", True)


@pytest.mark.parametrize(
    ("job", "rate"),
    [
        (running("no_cpu", 8, 0.0), 8),
        (running("low_cpu", 8, 0.25), 6),
        (running("over_request", 2, 3.0), 4),
        (running("idle_gpu", 8, 0.25, gpus=2, gpu_use=0.0), 6 + 2 * 16),
        (running("shared gpu", gpus=1, gpu_use=0.0, gpu_share=0.5), 8),
        (running("unused_memory", memory=64 * GIB, resident=4 * GIB), 15),
        (running("memory_limit", 4, 0.75, memory=8 * GIB, resident=8 * GIB), 3),
        (running("sleeper", 1, 0.0, memory=31 * GIB), 7.75),
        (running("two harms", 2, 0.5, memory=68 * GIB, resident=4 * GIB), 16),
        (running("unrequested_cores", 8, 0.125, request=Request(cores=1)), 7),
    ],
    ids=lambda value: getattr(value, "id", ""),
)
def test_the_cost_rate_is_what_an_hour_adds_to_the_cost(job, rate):
    found = findings(pool(replace(job, wall=3 * 3600)))
    assert (found.cost_rates, found.totals.cost) == ([rate], 3 * rate)


def test_cost_rates_are_in_the_order_of_the_rows():
    found = findings(pool(running("wide", 8, 0.0), running("old", 1, 0.0, 36_000)))
    assert ([row.job for row in found.rows], found.cost_rates) == (["old", "wide"], [1, 8])
