"""A sample tells nothing of the time before it, so blame and cost cover only the time that was watched."""

import zlib

import msgspec
import pytest
from msgspec.structs import replace

from mosaic.model import Caveat
from tests.findings.pool import DAY, findings, kinds, only, pool, source, watched
from tests.support.records import GIB, NOW, cluster, node, running

FIRST = 15 / 3600
"""The hours that a first sample covers."""


def sampled(rate, age, id="1", **more):
    """A job of 8 cores, three days older than `age`."""
    figures = {"started": NOW, "basis": "rate", "cpu": None, "cpu_wall": None, **more}
    return running(id, 8, rate, 3 * DAY + age, **figures)


def seen(*rates, step=600, **more):
    return watched(pool(sampled(rate, n * step, **more)) for n, rate in enumerate(rates))


@pytest.mark.parametrize(
    "reading",
    [seen(0), seen(0, 0, step=1800), seen(*[0] * 9, step=60), seen(0, 0, 0, step=0), pool(sampled(0, 0))],
    ids=["one sample", "two samples", "eight minutes", "one sample read thrice", "never tracked"],
)
def test_too_little_watching_blames_nobody(reading):
    assert kinds(reading) == []


def test_three_samples_over_the_grace_are_blamed_for_that_time():
    row = only(seen(0.25, 0.25, 0.25, step=900))
    assert (row.kind, row.cost) == ("low_cpu", pytest.approx(6 * (0.5 + FIRST)))
    assert row.evidence == "It uses 25 % of its 8 cores. This rests on samples over 30 min."


@pytest.mark.parametrize("rates", [(0.7, 0.7, 0), (0, 0, 0, 1), (1, 0, 1, 1), (1, 1, 1, 3)], ids=str)
def test_one_odd_sample_is_not_blamed_nor_a_job_that_has_woken(rates):
    assert kinds(seen(*rates)) == []


def test_wasted_core_hours_go_by_the_mean_of_the_samples():
    assert cluster(seen(0.0)).job.wasted_core_hours.tolist() == [pytest.approx(8 * FIRST)]
    assert cluster(seen(1.0, 0.5, 0.0, step=1800)).job.wasted_core_hours.tolist() == [pytest.approx(4 * (1 + FIRST))]


def test_a_sample_after_a_long_gap_covers_half_an_hour():
    assert only(seen(0, 0, 0, step=DAY)).cost == pytest.approx(8 * (1 + FIRST), abs=0.001)


def test_use_beyond_the_request_is_costed_for_the_time_watched():
    row = only(seen(2, 2, 2, step=1800))
    assert (row.kind, row.cost) == ("over_request", pytest.approx(8 * (1 + FIRST), abs=0.001))


def test_a_restart_is_watched_afresh():
    jobs = [sampled(0, 0), sampled(0, 600), sampled(0, 1200, started=NOW + 60)]
    assert kinds(watched(map(pool, jobs))) == []


def test_what_was_watched_follows_a_job_to_its_new_place_in_the_list():
    readings = [pool(sampled(0, 0)), pool(sampled(0, 600)), pool(sampled(0, 1200, "new"), sampled(0, 1200))]
    assert only(watched(readings)).job == "1"


def test_a_collectors_own_mean_of_samples_needs_no_watching():
    row = only(pool(sampled(0.25, 0, samples=60, seconds_measured=1800)))
    assert (row.cost, row.evidence.endswith("samples over 30 min.")) == (6 * 0.5, True)


def test_a_site_without_grace_is_told_at_once_but_of_one_samples_cost():
    assert [row.cost for row in findings(seen(0), grace=0).rows] == [pytest.approx(8 * FIRST, abs=0.001)]


def test_a_counter_that_is_called_a_sample_is_watched_like_a_rate():
    figures = {"basis": "measured", "caveats": (Caveat("cpu", "sample", "it is of the last minute"),)}
    assert only(seen(0, 0, 0, step=1800, **figures)).cost == pytest.approx(8 * (1 + FIRST), abs=0.001)


def test_sampled_memory_is_unused_only_for_the_time_watched_and_by_its_highest_sample():
    caveats = (Caveat("memory", "sample", "it is of one moment"),)
    jobs = [
        sampled(1, 1800 * n, memory=64 * GIB, resident=gib * GIB, caveats=caveats) for n, gib in enumerate((4, 16, 4))
    ]
    assert kinds(watched(map(pool, jobs[:1]))) == []
    row = only(watched(map(pool, jobs)))
    assert (row.cost, row.submit) == (pytest.approx(48 / 4 * (1 + FIRST)), "memory = 20480M")


@pytest.mark.parametrize(
    ("uses", "hours"),
    [((0,), 0.5), ((0, 0, 0, 0, 0), 2 + FIRST), ((0, 0, 0.9, 0, 0), 1)],
    ids=["once", "idle", "worked"],
)
def test_a_sampled_gpu_is_costed_for_the_time_that_it_was_seen_idle(uses, hours):
    caveats = (Caveat("gpu", "sample", "it is of one moment"),)
    jobs = (
        running("1", 1, 1.0, DAY + 1800 * n, started=NOW, gpus=1, gpu_use=use, caveats=caveats)
        for n, use in enumerate(uses)
    )
    assert only(watched(map(pool, jobs))).cost == pytest.approx(16 * hours, abs=0.001)


def repacked(stored, jobs=1, index=0):
    """The same rows under a sound checksum, for another number of jobs or another job."""
    rows = index.to_bytes(4, "little") + msgspec.msgpack.decode(stored)[2][4:]
    return msgspec.msgpack.encode([1, jobs, rows, zlib.crc32(rows)])


DAMAGE = {
    "cut off": lambda stored: stored[:-9],
    "a flipped bit": lambda stored: stored[:20] + bytes([stored[20] ^ 1]) + stored[21:],
    "not msgpack": lambda stored: b"\xc1" * 40,
    "a later format": lambda stored: msgspec.msgpack.encode([2, *msgspec.msgpack.decode(stored)[1:]]),
    "half a row": lambda stored: msgspec.msgpack.encode([1, 1, b"abc", zlib.crc32(b"abc")]),
    "other jobs": lambda stored: repacked(stored, jobs=2),
    "no such job": lambda stored: repacked(stored, index=7),
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_after_damage_the_watching_starts_again(damage):
    sound = seen(0, 0, 0)
    assert kinds(replace(sound, snapshot=replace(sound.snapshot, watched=repacked(sound.snapshot.watched))))
    damaged = replace(sound.snapshot, watched=damage(sound.snapshot.watched))
    assert kinds(replace(sound, snapshot=damaged)) == []
    later = watched((pool(sampled(0, 1800 * n)) for n in (1, 2, 3)), damaged)
    assert only(later).cost == pytest.approx(8 * (1 + FIRST), abs=0.001)


def test_a_source_that_gives_up_a_shared_machine_keeps_what_it_has_watched_of_the_others():
    def both(age):
        nodes = [node("n1", ("busy", 8, 0)), node("n2", ("busy", 8, 1))]
        return source(nodes, [sampled(1, age), sampled(0, age, "2", nodes=("n2",))])

    second = replace(watched(map(both, (0, 1800, 3600))), name="second")
    assert only(pool(sampled(1, 3600), size=8), second).job == "2"
    assert cluster(pool(sampled(1, 3600), size=8), second).job.recent[1] == 0
