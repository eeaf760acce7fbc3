"""The demo's ledger gives the findings that were planted in it, and no others."""

from collections import Counter
from datetime import datetime

import pytest
from msgspec import structs

from mosaic.analysis.cluster import Cluster
from mosaic.collector.registry import collector_for
from mosaic.config import Config
from mosaic.config.findings import KINDS
from mosaic.demo._past import Past, charge_habits
from mosaic.demo.hardware import university
from mosaic.demo.simulation import Simulation
from mosaic.findings import find
from mosaic.history.memory import recall
from mosaic.model import Reading

END = 1_800_000_000
CORES = 6000


@pytest.fixture(
    scope="module", params=[1, pytest.param(2, marks=pytest.mark.long), pytest.param(3, marks=pytest.mark.long)]
)
def world(request, tmp_path_factory):
    simulation = Simulation(CORES, request.param, END, university(CORES))
    config = Config(state=tmp_path_factory.mktemp("state"), strip_domains=("example.org",))
    config = structs.replace(config, sources=simulation.settings())
    past, output = Past(simulation, request.param), simulation.output(END)
    past.store(config)
    readings = [
        Reading(
            name=each.name,
            kind=each.kind,
            interval=600,
            snapshot=collector_for(each).parse(output[each.name], None),
            collected=END,
        )
        for each in config.sources
    ]
    return past, Cluster(readings, config, END)


def test_all_that_was_planted_is_found_and_every_look_alike_spared(world):
    past, cluster = world
    found = [(row.kind, row.source, row.user, row.node) for row in find(cluster).rows if row.examples]
    planted = [truth[:4] for truth in past.truth if truth.kind]
    assert Counter(found) == Counter(planted)
    assert {kind for kind, *_ in planted} == set(KINDS[KINDS.index("failing_node") :])
    assert len(past.truth) - len(planted) == 8


def test_the_failing_node_looks_free_and_comes_with_its_drain_command(world):
    past, cluster = world
    [name] = [truth.node for truth in past.truth if truth.kind == "failing_node"]
    [row] = [row for row, node in enumerate(cluster.nodes) if node.name == name]
    found = find(cluster)
    assert [run.state for run in cluster.nodes[row].runs] == ["idle"]
    assert found.rows[found.of_node[row]].submit.startswith(f"scontrol update NodeName={name} State=DRAIN")


def test_it_ran_on_the_pools_nodes_since_last_month_and_kept_them_about_as_busy(world):
    past, cluster = world
    attempts = [attempt for each in past.attempts.values() for attempt in each]
    assert {node for attempt in attempts for node in attempt.nodes} <= {node.name for node in cluster.nodes}
    assert max(attempt.ended for attempt in attempts) <= END
    assert min(attempt.started for attempt in attempts) < datetime(2026, 12, 1).astimezone().timestamp()
    for days in (10, 30):
        moment = END - days * 86400
        assert 0.6 < sum(each.cores for each in attempts if each.started < moment < each.ended) / CORES < 1


def test_no_id_is_used_twice(world):
    past, cluster = world
    for source in cluster.sources:
        ids = [job.id for job in (*past.attempts[source.name], *source.snapshot.jobs)]
        assert len(ids) == len(set(ids))


def test_the_history_has_a_seventh_of_a_habit_for_a_day(world):
    _, cluster = world
    charge_habits(cluster, END - 86400, END)
    [short] = (row for row in find(cluster).rows if row.kind == "wasteful_short_jobs")
    costs = {rank.name: rank.cost for rank in recall(cluster).history.periods["week"].users}
    assert costs[short.user] == pytest.approx(short.cost / 7, rel=0.01)
