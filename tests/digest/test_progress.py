"""Did it help? The figures before and since."""

import pytest

from mosaic._told import measures
from mosaic._told.record import Telling, Told, save_told
from mosaic.model import Caveat
from tests.digest.office import serial
from tests.findings.past import HOUR
from tests.support.ledger import DAY, NOON


def tell(office, *days_ago, user="ada", measure="cpu"):
    tellings = [Telling(time=NOON - days * DAY, measure=measure, by="root") for days in days_ago]
    save_told(office.config, Told(user, tellings))


def test_before_is_four_weeks_and_since_is_what_was_submitted_after_it_by_core_time(office):
    tell(office, 5)
    office.add(
        serial("ada", 3, 6 * DAY),
        serial("ada", 1, HOUR, submitted=NOON - 6 * DAY, busy=2),
        serial("ada", 2, cores=1),
        serial("ada", 1, cores=2, busy=1),
        # None of these counts.
        serial("ada", 1, 34 * DAY, busy=8),
        serial("ada", 1, cpu_seconds=None),
        serial("ada", 1, busy=0, caveats=(Caveat("cpu", "lower_bound", "in a container"),)),
        serial("ada", 1, gpus=1),
        serial("bob"),
    )
    [row] = office.report().told
    assert (row.before.value, row.before.jobs, row.since.value, row.since.jobs) == (5 / 32, 4, 3 / 4, 3)
    assert row.text == "told on 5 November; 16 % before, 75 % since (CPU efficiency; 4 jobs before, 3 since)"
    assert (row.result, row.about) == ("improved", "By hand (root)")


@pytest.mark.parametrize(("before", "since"), [(2, 3), (3, 2), (0, 0)])
def test_too_few_jobs_give_no_figure_and_no_result(office, before, since):
    tell(office, 5)
    office.add(serial("ada", before, 6 * DAY), serial("ada", since, cores=1))
    [row] = office.report().told
    assert (row.result, row.before.jobs, row.since.jobs) == ("too_few_jobs", before, since)
    assert (row.before.value is None, row.since.value is None) == (before < 3, since < 3)
    assert ("too few jobs to tell" in row.text, "%" in row.text) == (True, False)


def test_each_habit_is_judged_by_its_own_figure(office):
    cases = {
        "gpu": ({"gpus": 1, "gpu_use": 0.02}, {"gpus": 1, "gpu_use": 0.8}, 0.02, 0.8, "improved"),
        "memory": ({"gib": 64, "peak": 4}, {"gib": 32, "peak": 4}, 1 / 16, 1 / 8, "unchanged"),
        "cores": ({"busy": 16}, {"busy": 7}, 0.5, 1, "improved"),
        "completion": ({}, {"outcome": "timeout"}, 1, 0, "worse"),
        "length": ({"wall": 5}, {}, 0, 1, "improved"),
        "time": ({"time_limit": 100 * HOUR}, {"time_limit": 20 * HOUR}, 0.1, 0.5, "improved"),
        "cpu": ({"busy": 7.2}, {"busy": 7.8}, 0.9, 0.975, "improved"),
    }
    for measure in cases:
        tell(office, 5, user=measure, measure=measure)
    office.add(*(serial(name, 3, 6 * DAY, **case[0]) + serial(name, 3, **case[1]) for name, case in cases.items()))
    found = {row.user: (row.before.value, row.since.value, row.result) for row in office.report().told}
    assert (found, set(cases)) == ({name: case[2:] for name, case in cases.items()}, set(measures.MEASURES))


def test_the_newest_message_with_enough_jobs_since_is_shown_and_old_ones_are_dropped(office):
    tell(office, 95, 12, 5, 0.01)
    tell(office, 91, user="bob")
    office.add(serial("ada", 3, 13 * DAY), serial("ada", 3, 6 * DAY), serial("ada", 3, cores=1))
    [row] = office.report().told
    assert row.text.startswith("told on 5 November; 13 % before, 100 % since (CPU efficiency; 6 jobs before, 3 since)")
    assert (row.text.endswith("; told again on 10 November"), len(row.messages)) == (True, 3)


def test_a_person_has_their_jobs_of_every_source_and_none_of_a_namesakes(office):
    office.settings["strip_domains"] = ["example.org", "*.edu"]
    tell(office, 5)
    office.add(serial("ada@example.org", 2, 6 * DAY), serial("ada@far.edu", 7, 6 * DAY))
    office.add(serial("ada", 1, 6 * DAY), source="other")
    assert office.report().told[0].before.jobs == 3


def test_a_large_ledger_is_read_once_an_hour_and_again_for_a_new_telling(office, monkeypatch):
    monkeypatch.setattr(measures, "_LARGE", 0)
    tell(office, 5)
    office.add(serial("ada", 3, 6 * DAY), serial("ada", 1))
    office.report().remember()
    office.add(serial("ada", 1, 60))
    assert [office.report(later).told[0].since.jobs for later in (60, HOUR)] == [1, 2]
    tell(office, 4)
    assert office.report(60).told[0].since.jobs == 2


def test_a_damaged_day_of_the_ledger_gives_a_problem_and_no_figures(office):
    tell(office, 5)
    office.add(serial("ada", 3, 20 * DAY))
    next(office.folder.glob("state/ledger-1/pool/*.parquet")).write_text("damaged")
    report = office.report()
    assert (report.told, [each.kind for each in report.problems]) == ([], ["ledger"])
