import numpy as np

from mosaic.history import record, remember
from mosaic.history.rankings import Rank
from mosaic.units import format_time
from tests.support.records import NOW, cluster, reading, running

DAY = 86_400
JOBS = [running("1", 12, 0.25, group="bio"), running("2", 24, 0.5, user="bob"), running("3", 12, 1.0, group="geo")]


def periods(state, jobs=JOBS, rates=None, now=NOW):
    """Record five minutes of these jobs."""
    moment = cluster(reading([], jobs, collected=now), now=now, state=state)
    return remember(moment, None if rates is None else np.array(rates, float)).history.periods


def test_cost_adds_up_for_each_user_and_group(tmp_path):
    periods(tmp_path, rates=[60, 0, 12])
    for period in periods(tmp_path, rates=[24, 0, 12], now=NOW + 300).values():
        assert {rank.name: rank.cost for rank in period.users} == {"ada": 9, "bob": 0}
        assert {rank.name: rank.cost for rank in period.groups} == {"bio": 7, "geo": 2, "": 0}
        assert period.all_users == Rank("", 8, 4.5, 3.5, 0.5625, 9, 1)


def test_cost_that_was_not_given_is_unknown_and_the_rest_says_what_it_covers(tmp_path):
    assert periods(tmp_path)["day"].all_users.cost is None
    total = periods(tmp_path, rates=[60, 0, 0], now=NOW + 300)["day"].all_users
    assert (total.cost, total.cost_coverage) == (5, 0.5)


def test_a_job_that_holds_no_core_can_cost(tmp_path):
    (ada,) = periods(tmp_path, [running("1", 0, None, gpus=1)], [12])["day"].users
    assert (ada.held_core_hours, ada.cost, ada.cost_coverage) == (0, 1, 1)


def test_nobody_is_left_out(tmp_path):
    jobs = [running(str(n), 12 + n, 0.5, user=f"u{n}", group=f"g{n}") for n in range(300)]
    day = periods(tmp_path, jobs)["day"]
    assert [rank.name for rank in day.users] == [f"u{n}" for n in reversed(range(300))]
    assert len(day.groups) == 300


def test_a_period_begins_with_what_is_recorded_of_it(tmp_path):
    def dates(now):
        return {name: (period.since, period.until) for name, period in periods(tmp_path, now=now).items()}

    assert set(dates(NOW).values()) == {(format_time(NOW - 300), format_time(NOW))}
    later = dates(NOW + 3 * DAY)
    assert later["day"] == (format_time(NOW + 3 * DAY - 300), format_time(NOW + 3 * DAY))
    assert later["week"][0] == later["year"][0] == format_time(NOW - 1800)


def test_a_cost_that_is_not_finite_is_refused_and_moves_nothing(tmp_path):
    (problem,) = record(cluster(reading([], JOBS), state=tmp_path), np.array([np.inf, 0, 0]))
    assert "not finite" in problem
    assert periods(tmp_path, rates=[12, 0, 0])["day"].all_users.cost == 1
