"""The stored form: what survives it, and what is refused."""

import math
import time
from contextlib import closing
from pathlib import Path

import msgspec
import pytest
import zstandard
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from msgspec import structs

from mosaic import limits
from mosaic.collector import Source
from mosaic.config import Config
from mosaic.errors import MosaicError, SourceError
from mosaic.model import BASES, JOB_STATES, STATES, Gpu, Job, Node, Part, Queue, Run, Snapshot, Table
from mosaic.store import Picture, Store
from mosaic.store.entry import compress, encode
from mosaic.store.packing import pack
from tests.support.records import node, running

SOURCE = Source(kind="test", name="a")


def some(strategy, most=3):
    return st.lists(strategy, max_size=most).map(tuple)


@st.composite
def snapshots(draw):
    text, amount, state = st.text(max_size=8), st.floats(0, 1000), st.sampled_from(STATES)
    size = st.none() | st.integers(0, 1 << 50)
    job = st.builds(
        Job,
        text,
        text,
        st.sampled_from(JOB_STATES),
        amount,
        nodes=st.tuples(text),
        parts=some(st.builds(Part, amount, size), 1),
        started=st.none() | st.floats(0, 4e9),
        efficiency=st.none() | amount,
        basis=st.sampled_from(BASES),
        resident=size,
        attributes=some(text | size | amount | st.booleans(), 2),
        tables=some(st.builds(Table, text, some(text), some(some(text))), 1),
    )
    jobs = draw(some(job))
    index = st.integers(-1, len(jobs) - 1)
    runs, gpus = some(st.builds(Run, state, amount, index)), some(st.builds(Gpu, state, text, index))
    nodes = draw(some(st.builds(Node, text, runs, some(text), gpus=gpus, memory=size, note=text)))
    more = {"queues": draw(some(st.builds(Queue, text))), "memo": draw(st.binary()), "attributes": ("A", "B")}
    return Snapshot(time=draw(st.none() | amount), nodes=nodes, jobs=jobs, **more)


def through(memcached, folder, packed):
    """What another host makes of these bytes, and its problems."""
    with closing(Store(Config(state=folder / "head", memcached=(memcached.address,)))) as store:
        store.save(SOURCE, None, packed, 0)
    with closing(Store(Config(state=folder / "web", memcached=(memcached.address,)))) as store:
        entry = store.latest(SOURCE, time.time())
    return entry and entry.picture.snapshot, store.problems


@settings(max_examples=25, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck))
@given(snapshots())
def test_a_snapshot_survives_the_store(memcached, tmp_path, snapshot):
    assert through(memcached, tmp_path, pack(Picture(snapshot))[1]) == (snapshot, [])
    assert Store(Config(state=tmp_path / "web")).kept(SOURCE).picture.snapshot == snapshot


def one(*runs, jobs=(), **more):
    return Snapshot(**{"time": 0, **more}, nodes=(node("n1", *runs),), jobs=jobs)


UNSOUND = {
    "job index": one(("busy", 1, 1), jobs=(running("j"),)),
    "negative index": one(("busy", 1, -2), jobs=(running("j"),)),
    "sharer": one(("busy", 1, 0, (-1,)), jobs=(running("j"),)),
    "gpu's job": Snapshot(time=0, nodes=(node("n1", gpus=(Gpu("busy", job=0),)),)),
    "nan cores": one(("idle", math.nan)),
    "negative cores": one(("idle", 8), ("idle", -4)),
    "huge node": one(("idle", 40_000), ("idle", 40_000)),
    "huge cluster": Snapshot(time=0, nodes=(node("n1", ("idle", 60_000)),) * 300),
    "many gpus": Snapshot(time=0, nodes=(node("n1", gpus=(Gpu("idle"),) * 2000),)),
    "state": one(("asleep", 1)),
    "parts": one(jobs=(running("j", nodes=("a", "b"), parts=(Part(1),)),)),
    "attributes": one(jobs=(running("j", attributes=(1, 2)),), attributes=("A",)),
}
MENDABLE = {
    "time": one(time=1e18),
    "started": one(jobs=(running("j", started=-1e18),)),
    "efficiency": one(jobs=(running("j", efficiency=math.inf),)),
    "name": one(jobs=(running("j", name="x" * 100_000),)),
}


@pytest.mark.parametrize("fault", [*UNSOUND, *MENDABLE])
def test_an_unsound_snapshot_in_memcached_is_refused(memcached, tmp_path, fault):
    snapshot, (problem,) = through(memcached, tmp_path, compress(encode(Picture((UNSOUND | MENDABLE)[fault]))))
    assert snapshot is None
    assert problem.startswith("a: its stored snapshot is unusable")


@pytest.mark.parametrize("fault", UNSOUND)
def test_an_unsound_snapshot_from_a_collector_is_a_failure_of_its_source(fault):
    with pytest.raises(SourceError, match="its snapshot cannot be used"):
        pack(Picture(UNSOUND[fault]))


def test_an_impossible_value_from_a_collector_costs_only_itself():
    odd = Job("odd", "ada", "running", 1, name="\udcff" + "x" * 100_000, wall=-5, efficiency=math.nan, basis="rate")
    snapshot = pack(Picture(one(("busy", 1, 1), jobs=(running("fine"), odd))))[0].snapshot
    assert snapshot.jobs == (running("fine"), Job("odd", "ada", "running", 1, name="?" + "x" * 999))
    assert snapshot.warnings == (
        "impossible values were left out or cut short: a job's efficiency, a job's name, a job's wall",
    )


def test_a_snapshot_that_unpacks_beyond_the_limit_is_refused_unopened(memcached, tmp_path):
    packer = zstandard.ZstdCompressor(1).compressobj(limits.SNAPSHOT_BYTES + (1 << 20))
    blocks = [packer.compress(bytes(1 << 20)) for _ in range((limits.SNAPSHOT_BYTES >> 20) + 1)]
    assert "larger than the limit" in through(memcached, tmp_path, b"".join([*blocks, packer.flush()]))[1][0]


@pytest.mark.parametrize("packed", [b"x", compress(b"\x81\xa1x" + b"\x91" * 100_000), compress(b"\x01")[:-1]], ids=len)
def test_bytes_that_are_no_snapshot_are_refused(memcached, tmp_path, packed):
    assert "unusable" in through(memcached, tmp_path, packed)[1][0]


def test_fields_that_a_later_release_adds_are_passed_over(memcached, tmp_path):
    snapshot = one(("busy", 1, 0), jobs=(running("j"),))
    later = {**structs.asdict(snapshot), "jobs": [[*structs.astuple(snapshot.jobs[0]), "new"]], "new": 1}
    packed = compress(msgspec.msgpack.encode({"snapshot": later, "new": 2}))
    assert through(memcached, tmp_path, packed) == (snapshot, [])


@pytest.mark.parametrize("keep", [0, 20, -20])
def test_a_damaged_file_is_reported_once_and_replaced(site, keep):
    site.configure(site.toy("a", "n1 4")).collect()
    file = Path(site.state, "sources/a.snapshot")
    file.write_bytes(file.read_bytes()[:keep])
    with pytest.raises(MosaicError, match=r"a\.snapshot is damaged"):
        site.collect()
    site.collect()
    config = site.load()
    assert Store(config).kept(config.sources[0]).picture.snapshot.nodes[0].cores == 4
