import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from mosaic.analysis.totals import summary
from mosaic.analysis.usage import Holder, UserUsage, cube, distinct, groups, top_consumers, users
from mosaic.model import Job
from tests.support.records import GIB, cluster, node, reading, running

JOBS = [
    running("1", 4, 0.5, 7200, group="bio", type="batch", memory=8 * GIB),
    running("2", 2, 1.0, 3600, group="geo", type="batch", gpus=1, nodes=("n2",)),
    running("3", 2, None, 60, group="bio", type="batch"),
    running("4", 16, None, user="bob", group="bio", type="interactive", nodes=("n2",)),
    Job("5", "eve", "pending", 64),
]
NODES = [node("n1", ("busy", 4, 0), ("busy", 2, 2)), node("n2", ("busy", 2, 1), ("busy", 16, 3), site="far")]


def usage(jobs=JOBS, nodes=NODES, **settings):
    return cube(cluster(reading(nodes, jobs), **settings))


def test_a_users_row_sums_the_started_jobs():
    ada = UserUsage("ada", 3, 0, 8, 8 * GIB, 1, 10_860, 21_600, 0.666667, 0.75, 4.0, "ada")
    assert users(usage())[1] == ada


def test_what_no_job_tells_is_unknown_and_not_zero():
    bob = users(usage())[0]
    assert (bob.user, bob.memory, bob.cpu_seconds, bob.efficiency, bob.wasted_core_hours) == ("bob", *[None] * 4)


def test_a_user_who_only_waits_has_no_row():
    assert [row.user for row in users(usage())] == ["bob", "ada"]


def test_groups_are_summed_across_users():
    assert [(row.group, row.jobs, row.cores) for row in groups(usage())] == [("bio", 3, 22), ("geo", 1, 2)]


def test_there_is_a_cell_for_each_user_group_type_and_site():
    whole = usage()
    keys = zip(*([whole.names[key][code] for code in codes] for key, codes in whole.keys.items()), strict=True)
    assert dict(zip(keys, whole.sums["cores"], strict=True)) == {
        ("ada", "bio", "batch", ""): 6,
        ("ada", "geo", "batch", "far"): 2,
        ("bob", "bio", "interactive", "far"): 16,
    }


def test_all_cells_together_give_the_efficiency_on_the_wall():
    sums = usage().sums
    wall = summary(cluster(reading(NODES, JOBS))).efficiency
    assert sum(sums["used_cores"]) / sum(sums["judged_cores"]) == pytest.approx(wall, abs=1e-6)


@pytest.mark.parametrize("change", [{"basis": "estimated"}, {"backfill": True}, {"state": "suspended"}])
def test_estimated_backfill_and_suspended_jobs_waste_nothing(change):
    (row,) = users(usage([running("1"), replace(running("2", 8, 0.0), **change)], []))
    assert (row.cores, row.efficiency, row.wasted_core_hours) == (9, 1, 0)


def test_using_too_much_does_not_cancel_waste():
    assert users(usage([running("1", 1, 3.0), running("2", 2, 0.0)], []))[0].wasted_core_hours == 2


def test_an_impossible_counter_is_out_of_the_cpu_time():
    assert users(usage([running("1"), running("2", 2, None, 1560, cpu=41 * 3600)], []))[0].cpu_seconds == 3600


def test_users_whose_domains_are_stripped_are_one():
    jobs = [running("1", user="ada@example.org"), running("2")]
    assert [(row.user, row.jobs) for row in users(usage(jobs, [], strip_domains=("example.org",)))] == [("ada", 2)]


def test_top_consumers_leave_out_those_who_hold_none():
    assert top_consumers(usage(), 5) == {
        "cores": [Holder("bob", 16, 0.666667), Holder("ada", 8, 0.333333)],
        "memory": [Holder("ada", 8 * GIB, 1)],
        "gpus": [Holder("ada", 1, 1)],
    }


def test_an_empty_pool_has_empty_lists():
    assert msgspec.json.encode([users(usage([], [])), top_consumers(usage([], []))["cores"]]) == b"[[],[]]"


def test_rows_stay_distinct_where_their_codes_would_overflow():
    wide = np.array([0, 1 << 40, 0, 0])
    assert distinct(np.array([0, 0, 1 << 24, 0]), wide, wide)[0].tolist() == [0, 1, 2, 0]
