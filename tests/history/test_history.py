import os
import resource
import shutil
import signal
import sqlite3
from contextlib import closing, contextmanager
from random import Random

import msgspec
import pytest
from msgspec.structs import replace

from benchmarks.year import fill
from mosaic.collector import Source
from mosaic.config.schema import HistorySettings
from mosaic.history import Change, Trend, recall, record, remember
from mosaic.history.rankings import Rank
from tests.support.records import NOW, cluster, node, reading, running

HOUR, DAY = 3600, 86_400


@pytest.fixture
def state(tmp_path):
    return tmp_path / "state"


def source(time, efficiency=0.75, name="pool", interval=300, user="ada", **more):
    """12 of 16 cores busy."""
    job = running("1", 12, efficiency, user=user, group="bio")
    found = reading([node(f"{name}1", ("busy", 12, 0), ("idle", 4))], [job], name, time, **{"pending": 7, **more})
    return replace(found, interval=interval)


def run(state, times, **more):
    """Record a snapshot at each of these seconds after NOW, and return what is remembered at the last."""
    for time in times:
        moment = cluster(source(NOW + time, **more), now=NOW + time, state=state)
        assert record(moment) == []
    return recall(moment).history


def held(history, period="day"):
    return history.periods[period].users[0].held_core_hours


def test_core_hours_add_up_in_every_period(state):
    history = run(state, range(300, 2 * HOUR + 1, 300))
    assert {name: (period.users, period.groups) for name, period in history.periods.items()} == dict.fromkeys(
        ("day", "week", "month", "year"), ([Rank("ada", 24, 18, 6, 0.75)], [Rank("bio", 24, 18, 6, 0.75)])
    )


def test_a_series_has_a_point_for_each_step_and_none_before_the_first_run(state):
    day = run(state, (300, 600)).periods["day"]
    assert (day.start, day.step) == (NOW + 600 - DAY, 300)
    assert day.total == day.sources["pool"]
    assert day.total.efficiency == [None] * 286 + [0.75] * 2
    assert [day.total.cores[name][-1] for name in ("total", "busy", "idle", "down")] == [16, 12, 4, 0]
    assert (day.total.running[-1], day.total.pending[-1]) == (1, 7)


def test_a_longer_step_has_the_mean(state):
    run(state, (300, 600, 900), efficiency=1.0)
    assert run(state, (1200, 1500, 1800), efficiency=0.5).periods["week"].total.efficiency[-1] == 0.75


def test_what_is_unknown_is_not_recorded_as_zero(state):
    day = run(state, (300,), efficiency=None, pending=None).periods["day"]
    assert (day.total.efficiency[-1], day.total.pending[-1]) == (None, None)
    assert day.users == [Rank("ada", 1, None, None, None)]


def test_a_snapshot_counts_once_however_often_it_is_rendered(state):
    memories = [remember(cluster(source(NOW), now=NOW + later, state=state)) for later in (0, 0, 300, 600)]
    assert [held(memory.history) for memory in memories] == [1] * 4


def test_saved_output_counts_once_however_often_it_is_collected(state):
    saved = (Source(kind="test", name="pool", files=(state,)),)
    for time in (NOW, NOW + 300):
        memory = remember(cluster(replace(source(NOW), collected=time), now=time, state=state, sources=saved))
    assert held(memory.history) == 1


def test_an_older_snapshot_does_not_count_again(state):
    run(state, (300, 600))
    assert held(remember(cluster(source(NOW + 300), now=NOW + 700, state=state)).history) == 2


def test_a_gap_is_a_gap_and_nobody_is_charged_for_it(state):
    history = run(state, (300, 600, 600 + HOUR))
    assert history.periods["day"].total.cores["busy"][-14:] == [12, 12, *[None] * 11, 12]
    assert held(history) == 3


def test_late_and_missed_runs_leave_no_gap(state):
    assert run(state, (300, 640, 890, 1510, 1795)).periods["day"].total.efficiency[-6:] == [0.75] * 6


def test_sources_with_different_intervals_cause_no_gaps_or_dips(state):
    for time in range(0, 2 * HOUR - 299, 300):
        slow = source(NOW + time - time % 1800, name="slow", interval=1800)
        memory = remember(cluster(source(NOW + time), slow, now=NOW + time, state=state))
        assert set(memory.history.periods["day"].total.cores["busy"][-1 - time // 300 :]) == {24}
    assert held(memory.history) == 24 + 24


def test_while_one_source_is_silent_its_cores_are_unknown_in_the_total(state):
    for time in range(0, 2 * HOUR + 1, 300):
        memory = remember(cluster(source(NOW + time), source(NOW, name="dead"), now=NOW + time, state=state))
    day = memory.history.periods["day"]
    assert [day.total.cores[name][-1] for name in ("total", "busy", "unknown")] == [32, 12, 16]
    assert day.sources["dead"].cores["total"][-25:] == [16] + [None] * 24


def test_a_source_that_was_taken_out_of_the_config_leaves_the_total(state):
    run(state, (300,), name="old")
    assert run(state, (600, 900)).periods["day"].total.cores["total"][-3:] == [16] * 3


def test_rankings_forget_what_is_older_than_their_period(state):
    run(state, (300,), user="past")
    periods = run(state, (3 * DAY,)).periods
    assert [sorted(rank.name for rank in periods[name].users) for name in ("day", "week")] == [["ada"], ["ada", "past"]]


def test_the_trend_compares_now_with_the_day(state):
    run(state, range(300, 3301, 300), efficiency=0.8)
    assert run(state, (3600,), efficiency=0.2).trend == Trend(0.75, -0.55, HOUR)


def test_there_is_no_trend_in_the_first_hour(state):
    assert run(state, (300, 600)).trend is None


@pytest.mark.parametrize("jump", [5 * 365 * DAY, -5 * 365 * DAY])
def test_a_clock_that_jumps_for_a_while_loses_and_invents_nothing(state, jump):
    history = run(state, (300, 600, jump + 900, jump + 1200, 1500, 1800))
    assert history.periods["day"].total.efficiency[-6:] == [0.75, 0.75, None, None, 0.75, 0.75]
    assert held(history, "year") == 4


def test_data_from_the_future_is_not_recorded(state):
    assert remember(cluster(source(NOW + 900), state=state)).history.periods["day"].users == []


def changes(state, *moments):
    """Each moment is a node."""
    for n, machine in enumerate(moments):
        memory = remember(cluster(reading([machine], collected=NOW + n), now=NOW + n, state=state))
    return memory.changes.get("n1", [])


def test_a_nodes_changes_are_listed_newest_first(state):
    drained = node("n1", ("busy", 1), ("offline", 7), note="new disk")
    moments = node("n1", ("idle", 8)), node("n1", ("busy", 8)), drained, drained, node("n1", ("idle", 8))
    assert changes(state, *moments) == [
        Change(NOW + 4, "draining", "up", ""),
        Change(NOW + 2, "up", "draining", "new disk"),
    ]


def test_a_node_that_is_down_at_first_sight_was_not_seen_to_be_up(state):
    assert changes(state, node("n1", ("down", 8))) == [Change(NOW, None, "down", "")]


def test_a_spell_of_silence_is_no_change(state):
    assert len(changes(state, *(node("n1", (name, 8)) for name in ("down", "unknown", "down")))) == 1


def test_glideins_have_no_changes(state):
    assert changes(state, node("n1", ("offline", 8), glidein=True)) == []


def test_a_flapping_node_keeps_its_last_ten_changes(state):
    found = changes(state, *(node("n1", (name, 8)) for name in ("down", "idle") * 8))
    assert [change.time - NOW for change in found] == list(range(15, 5, -1))


def test_only_the_owner_can_read_it_whatever_the_umask(state):
    umask = os.umask(0)
    try:
        run(state, (0,))
    finally:
        os.umask(umask)
    assert [oct(path.stat().st_mode & 0o777) for path in (state, *state.iterdir())] == ["0o700", "0o600", "0o600"]


def test_reading_creates_nothing(state):
    memory = recall(cluster(source(NOW), state=state))
    assert (memory.history.periods, memory.problems, state.exists()) == ({}, [], False)


def test_history_can_be_switched_off(state):
    memory = remember(cluster(source(NOW), state=state, history=HistorySettings(enabled=False)))
    assert (memory.history.periods, state.exists()) == ({}, False)


def sql(state, statement):
    with closing(sqlite3.connect(state / "history.sqlite", isolation_level=None)) as database:
        database.execute(statement)


def later(state):
    return cluster(source(NOW + 600), now=NOW + 600, state=state)


DAMAGE = {
    "not a database": lambda state: (state / "history.sqlite").write_bytes(b"hello" * 1000),
    "cut off": lambda state: os.truncate(state / "history.sqlite", 9000),
    "table missing": lambda state: sql(state, "DROP TABLE usage"),
    "bad sums": lambda state: sql(state, "UPDATE series SET sums = x'00'"),
    "bad rankings": lambda state: sql(state, "UPDATE usage SET sums = 'text'"),
    "bad costs": lambda state: sql(state, "UPDATE usage SET costs = x'00'"),
    "names lost": lambda state: sql(state, "UPDATE names SET id = id + 100"),
    "bad time": lambda state: sql(state, "UPDATE sources SET collected = 'noon'"),
    "bad change": lambda state: sql(state, "INSERT INTO changes VALUES ('n1', 'noon', NULL, 'up', '', '')"),
    "bad text": lambda state: sql(state, "UPDATE sources SET name = CAST(x'ff' AS TEXT)"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_database_is_set_aside_with_a_message_and_a_sound_one_takes_its_place(state, damage, caplog):
    run(state, (300,))
    DAMAGE[damage](state)
    memory = remember(later(state))
    assert memory.problems == caplog.messages
    assert [str(state / "history.sqlite.damaged-1") in line for line in memory.problems] == [True]
    assert (state / "history.sqlite.damaged-1").stat().st_size > 0
    lost = damage in ("not a database", "cut off", "table missing", "bad rankings", "bad costs")
    assert memory.history.periods["day"].all_users.held_core_hours == (1 if lost else 2)
    assert remember(later(state)) == memory


@pytest.mark.filterwarnings("error")
def test_random_damage_never_stops_a_run(state):
    run(state, range(-HOUR, 301, 300))
    good, dice = (state / "history.sqlite").read_bytes(), Random(1)
    for _ in range(40):
        shutil.rmtree(state)
        state.mkdir()
        data = bytearray(good)
        for place in dice.sample([n for n in range(len(good)) if good[n]], 3):
            data[place] = dice.randrange(256)
        (state / "history.sqlite").write_bytes(data)
        assert msgspec.json.encode(remember(later(state)).history).startswith(b'{"format":1')
        remember(later(state))
        assert len(list(state.glob("*.damaged-?"))) <= 1


BUGS = {
    "KeyError": lambda database, *_: {}["node"],
    "TypeError": lambda database, *_: len(None),
    "no such column": lambda database, *_: database.execute("SELECT nod FROM changes"),
    "NOT NULL": lambda database, *_: database.execute("INSERT INTO conditions VALUES ('n1', NULL)"),
}


@pytest.mark.parametrize("bug", BUGS)
def test_a_bug_is_logged_with_its_traceback_and_moves_nothing(state, bug, monkeypatch, caplog):
    run(state, (300,))
    monkeypatch.setattr("mosaic.history.changes.add", BUGS[bug])
    memory = remember(later(state))
    assert [bug in line for line in memory.problems] == [True]
    assert "Traceback" in caplog.text
    assert (list(state.glob("*damaged*")), held(memory.history)) == ([], 1)


def test_reading_leaves_a_damaged_database_where_it_is(state):
    run(state, (300,))
    DAMAGE["not a database"](state)
    assert "is damaged" in recall(later(state)).problems[0]
    assert not list(state.glob("*damaged*"))


def test_a_newer_releases_database_is_left_alone(state):
    run(state, (300,))
    sql(state, "PRAGMA user_version = 1000")
    before = (state / "history.sqlite").read_bytes()
    (problem,) = remember(later(state)).problems
    assert "newer mosaic" in problem
    assert (state / "history.sqlite").read_bytes() == before


def test_a_locked_database_is_still_read_and_the_snapshot_counts_later(state):
    run(state, (300,))
    with closing(sqlite3.connect(state / "history.sqlite", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        memory = remember(later(state))
    assert ["locked" in line for line in memory.problems] == [True]
    assert (held(memory.history), held(remember(later(state)).history)) == (1, 2)


@contextmanager
def no_room():
    """The kernel refuses to let any file grow past 512 bytes."""
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (512, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def test_with_no_room_to_write_the_past_is_still_shown_and_nothing_is_lost(state):
    run(state, (300,))
    with no_room():
        memory = remember(later(state))
    assert ["free space" in line for line in memory.problems] == [True]
    assert (held(memory.history), held(remember(later(state)).history)) == (1, 2)


def test_a_state_folder_that_cannot_be_made_is_one_line(state):
    state.write_text("")
    assert len(remember(later(state)).problems) == 1


def test_a_simulated_year_of_a_big_pool_is_whole_and_small(state):
    assert fill(state, NOW, cores=100_000) < 200e6
    assert None not in recall(cluster(state=state)).history.periods["year"].total.efficiency


@pytest.mark.long
def test_a_second_year_takes_no_more_room(state):
    one, two = (fill(state, NOW + years * 367 * DAY) for years in (0, 1))
    assert two < 1.1 * one
