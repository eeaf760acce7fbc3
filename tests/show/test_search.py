"""`mosaic show` with a name that means several things, or a number that two schedulers could mean."""

from contextlib import closing

import pytest

from mosaic.collector import Source
from mosaic.config import Config
from mosaic.model import Job
from mosaic.store import Store
from mosaic.store.entry import Picture, compress, encode
from tests.show.test_show import answer, show, words
from tests.support.cli import write_config
from tests.support.ledger import DAY, NOON, attempt, fill
from tests.support.records import node, reading, running


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mixed")
    config = Config(state=folder / "state")
    write_config(folder, {"kind": "htcondor", "name": "pool"}, {"kind": "slurm", "name": "hpc"})
    condor = [running(f"ap1#{n}.0#1700000000", user="carol", batch=f"ap1#{n}") for n in (7, 8)]
    slurm = [
        running("23", 4, nodes=("cn01",), alias="22_1", batch="22", group="bio", queue="long"),
        Job("22", "ada", "pending", 4, alias="22_[4-6]", batch="22", count=3, group="bio", queue="long"),
    ]
    hosts = [
        node("cn01", ("busy", 4, 0), ("idle", 4), partitions=("long",)),
        node("cn02", ("down", 8), note="power supply", partitions=("short",)),
    ]
    pool = reading([node("n1", ("busy", 1, 0), ("busy", 1, 1))], condor, time=NOON)
    with closing(Store(config)) as store:
        for kind, name, each in (("htcondor", "pool", pool), ("slurm", "hpc", reading(hosts, slurm, time=NOON))):
            picture = Picture(each.snapshot)
            store.save(Source(kind=kind, name=name), picture, compress(encode(picture)), 1)
    fill(config, [attempt("7", NOON - DAY, user="eve")], "hpc")
    return folder


def test_a_slurm_number_never_shows_an_htcondor_job(mixed):
    assert [answer(mixed, name)["user"] for name in ("7", "7.batch", "7.0")] == ["eve", "eve", "carol"]
    assert "no job 8 is known on hpc" in show(mixed, "8", status=1)
    assert answer(mixed, "8", "--source", "pool")["user"] == "carol"


@pytest.mark.parametrize(
    ("name", "nodes", "jobs"),
    [
        ("bio", [], ["23", "22"]),
        ("long", ["cn01"], ["23", "22"]),
        ("cn[01-02]", ["cn02", "cn01"], ["23"]),
        ("power supply", ["cn02"], []),
        ("22_1,22_5", [], ["23", "22"]),
    ],
)
def test_a_name_for_several_lists_them(mixed, name, nodes, jobs):
    found = answer(mixed, name)
    assert ([each["name"] for each in found["nodes"]], [each["id"] for each in found["jobs"]]) == (nodes, jobs)


def test_a_list_has_totals_and_keeps_to_its_source(mixed):
    text = words(show(mixed, "cn[01-02]"))
    assert all(part in text for part in ("Cores 16: 8 down, 4 busy, 4 idle", "power supply", "22_1 ada"))
    assert "is known as" in show(mixed, "bio", "--source", "pool", status=1)


def test_a_users_line_counts_their_waiting_jobs(mixed):
    assert "Jobs 1 running, 3 pending" in words(show(mixed, "ada"))
