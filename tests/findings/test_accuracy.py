"""Simulated pools with planted faults, read by the real collectors."""

import pytest

from mosaic.analysis.cluster import Cluster
from mosaic.analysis.tracking import track
from mosaic.collector.registry import collector_class
from mosaic.config import Config
from mosaic.config.findings import KINDS
from mosaic.demo.simulation import Simulation
from mosaic.findings import find
from mosaic.model import Reading
from tests.support.records import NOW

SEEDS = range(1, 6)


def last_hour(simulation):
    config, snapshots = Config(), {}
    for moment in range(int(NOW) - 3600, int(NOW) + 1, 600):
        output = simulation.output(moment)
        for source in simulation.sources:
            collector, previous = collector_class(source.kind), snapshots.get(source.name)
            parsed = collector(collector.Settings(kind=source.kind)).parse(output[source.name], previous)
            snapshots[source.name] = track(previous, parsed, config.findings)
    readings = [
        Reading(name=source.name, kind=source.kind, interval=600, snapshot=snapshots[source.name], collected=NOW)
        for source in simulation.sources
    ]
    return Cluster(readings, config, NOW)


@pytest.fixture(scope="module")
def pools():
    """For each seed: the planted faults, the findings in the same form, and the healthy jobs."""
    result = {}
    for seed in SEEDS:
        simulation = Simulation(12_000, seed, NOW)
        found = {(row.kind, row.source, row.job or row.node) for row in find(last_hour(simulation)).rows}
        planted = {(fault.kind, fault.source, fault.job or fault.node) for fault in simulation.planted(NOW)}
        result[seed] = planted, found, simulation.healthy(NOW)
    return result


@pytest.mark.parametrize("seed", SEEDS)
def test_at_least_95_percent_of_the_faults_are_found_with_their_cause(pools, seed):
    planted, found, _ = pools[seed]
    print(f"simulated: {len(planted & found)} of {len(planted)} found; missed {sorted(planted - found)}")
    assert len(planted & found) >= 0.95 * len(planted) > 0


@pytest.mark.parametrize("seed", SEEDS)
def test_at_most_1_percent_of_the_healthy_jobs_are_named(pools, seed):
    _, found, healthy = pools[seed]
    named = sorted(finding for finding in found if finding[1:] in healthy)
    print(f"simulated: {len(named)} of {len(healthy)} healthy jobs named: {named}")
    assert len(named) <= 0.01 * len(healthy) > 0


@pytest.mark.parametrize("kind", KINDS)
def test_no_kind_hides_behind_the_others(pools, kind):
    if kind == "unrequested_cores" and not any(each[0] == kind for _, found, _ in pools.values() for each in found):
        pytest.xfail("no collector gives a job's request yet")
    hits = [fault in found for planted, found, _ in pools.values() for fault in planted if fault[0] == kind]
    assert sum(hits) >= 0.9 * len(hits) > 0


def test_no_sound_node_is_called_sick(pools):
    assert [each for planted, found, _ in pools.values() for each in found - planted if each[0] == "sick_node"] == []
