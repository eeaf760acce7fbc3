"""`mosaic free`, on recordings. The figures are those of each node's own record there."""

import json

import pytest

from tests.support.cli import mosaic, write_config
from tests.support.needs import SAMPLES

SLURM = ("job.txt", "node.txt", "partition.oneline.txt", "reservation.oneline.txt")
SOURCES = (
    {"name": "hpc", "kind": "slurm", "files": [SAMPLES / "slurm-24.11" / f"scontrol-show-{name}" for name in SLURM]},
    {"name": "pool", "kind": "htcondor", "files": [SAMPLES / "htcondor-23.9.6" / "status.json"]},
)


@pytest.fixture(scope="module")
def free(tmp_path_factory):
    config = write_config(tmp_path_factory.mktemp("free"), *SOURCES, state="state")
    mosaic("collect", "-c", config)
    return lambda flags, **more: mosaic("free", "-c", config, *flags.split(), env={"COLUMNS": 160}, **more)


def test_it_lists_the_partitions_and_the_reservations(free):
    rows = [" ".join(line.split()) for line in free("--source hpc").stdout.splitlines()]
    assert "hpc batch 10 of 68 85 GiB 8 cores, 56.6 GiB 1 d" in rows
    assert [row.split()[-1] for row in rows if row.startswith("maint maintenance now")] == ["mnt01"]


def test_json_tells_how_many_jobs_fit_and_where(free):
    found = json.loads(free("--cores 4 --memory 8G --json").stdout)
    assert found["jobs"] == 3
    assert [[node[key] for key in ("name", "source", "cores", "gpus", "jobs")] for node in found["nodes"]] == [
        ["ht01", "hpc", 8, 0, 2],
        ["part01.example.org", "pool", 6, 0, 1],
    ]


def test_no_room_is_an_answer_with_one_reason_for_each_source(free):
    assert free("--cores 400").stdout.splitlines() == [
        "No job of 400 cores can start now.",
        *(
            f"No machine in {name} is big enough: it asks for 400 cores, and the most that any has is 16 cores."
            for name in ("hpc", "pool")
        ),
    ]


def test_a_gpu_that_is_kept_for_a_waiting_job_is_not_promised(free):
    found = json.loads(free("--gpus 1 --source hpc --json").stdout)
    assert (found["jobs"], found["nodes"]) == (0, [])
    assert found["lines"] == ["1 such job would take cores that are being kept for a waiting job."]


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--memory 4000", 2, "4000 has no unit; write it like 4000M or 4000G"),
        ("--time 90", 2, "90 has no unit; write it like 90m or 90h"),
        ("--partition bacth", 1, "there is no partition named 'bacth'; did you mean"),
    ],
)
def test_a_wrong_flag_is_named(free, flags, status, message):
    assert message in free(flags, status=status).stderr
