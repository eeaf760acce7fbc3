"""Simulated pools with planted faults and innocent look-alikes, read by the real collectors."""

from typing import NamedTuple

import pytest

from mosaic.config.findings import KINDS
from mosaic.demo.hardware import university
from mosaic.demo.simulation import Simulation
from mosaic.findings import find
from tests.demo.days import watched
from tests.support.records import NOW

SEEDS = range(1, 6)
CORES = 12_000
LOOK_ALIKES = {
    "campus": ("docker", "schedd_restart", "transferring_input", "wide_slot", "static_slot", "divided_gpu"),
    "hpc": ("file_cache", "mig", "shard", "ended_tasks"),
    "lab": ("shared_pages", "resized"),
    "cloud": ("pausing", "renamed_gpu", "claimed_gpu", "terminating", "zero_metrics", "pod_total_row"),
}


class Pool(NamedTuple):
    planted: set
    """The kind, the source, and the job or node, like `found`."""
    found: set
    """After an hour of collections, ten minutes apart."""
    at_first_sight: set
    """By a first build, which has no earlier readings to go by."""
    healthy: set
    look_alikes: dict


def named(simulation, moments):
    return {(row.kind, row.source, row.job or row.node) for row in find(watched(simulation, moments)).rows}


@pytest.fixture(scope="module")
def pools():
    result = {}
    for seed in SEEDS:
        simulation = Simulation(CORES, seed, NOW, university(CORES))
        result[seed] = Pool(
            {(fault.kind, fault.source, fault.job or fault.node) for fault in simulation.planted(NOW)},
            named(simulation, range(int(NOW) - 3600, int(NOW) + 1, 600)),
            named(simulation, [NOW]),
            simulation.healthy(NOW),
            simulation.look_alikes(NOW),
        )
    return result


@pytest.mark.parametrize("seed", SEEDS)
def test_at_least_95_percent_of_the_faults_are_found_with_their_cause(pools, seed):
    planted, found, *_ = pools[seed]
    print(f"simulated: {len(planted & found)} of {len(planted)} found; missed {sorted(planted - found)}")
    assert len(planted & found) >= 0.95 * len(planted) > 0


@pytest.mark.parametrize("seed", SEEDS)
def test_under_1_percent_of_the_healthy_jobs_are_named(pools, seed):
    pool = pools[seed]
    wronged = sorted(finding for finding in pool.found if finding[1:] in pool.healthy)
    print(f"simulated: {len(wronged)} of {len(pool.healthy)} healthy jobs named: {wronged}")
    assert len(wronged) < 0.01 * len(pool.healthy)


@pytest.mark.parametrize(("source", "cause"), [(name, each) for name, some in LOOK_ALIKES.items() for each in some])
def test_no_look_alike_is_named(pools, source, cause):
    innocent, wronged = 0, []
    for pool in pools.values():
        jobs = {job for job, each in pool.look_alikes.items() if (job[0], each) == (source, cause)}
        innocent += len(jobs)
        wronged += [finding for finding in pool.found | pool.at_first_sight if finding[1:] in jobs]
    print(f"simulated: {len(wronged)} of {innocent} look-alikes named: {cause}")
    assert (wronged, innocent >= 3) == ([], True)


def test_every_look_alike_is_checked(pools):
    causes = {cause for pool in pools.values() for cause in pool.look_alikes.values()}
    assert causes == {cause for some in LOOK_ALIKES.values() for cause in some}


@pytest.mark.parametrize("place", [0, 1], ids=["kind", "source"])
def test_no_kind_and_no_source_hides_behind_the_others(pools, place):
    for value in (KINDS[: KINDS.index("failing_node")], LOOK_ALIKES)[place]:
        hits = [fault in pool.found for pool in pools.values() for fault in pool.planted if fault[place] == value]
        assert sum(hits) >= 0.9 * len(hits) > 0, value


@pytest.mark.parametrize("kind", ["sick_node", "stranded_cores"])
def test_no_sound_node_is_named(pools, kind):
    assert [each for pool in pools.values() for each in pool.found - pool.planted if each[0] == kind] == []
