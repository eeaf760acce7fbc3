"""Which records a fetch asks for, on a simulated database: days of outage and floods cannot be had on the testbed."""

import random

import pytest

from mosaic.collector import Deadline, Document
from mosaic_collectors.slurm._ended.accounting import Key, TooWideError
from mosaic_collectors.slurm._ended.fetch import ask
from tests.slurm.ended import parts

HOUR, DAY = 3600, 86400
NOW = 1_798_000_123


class Database:
    """Slurm's accounting, and the ledger of a mosaic that asks it."""

    ids_at_once = 2000

    def __init__(self, since, widest=None, kept=None):
        self.since, self.widest, self.kept, self.waiting = since, widest, kept, 0
        self.jobs, self.cursor = {}, ""
        self.ledger, self.gaps, self.queries, self.read = {}, [], 0, 0

    def add(self, ended, state="COMPLETED", job=None):
        job = job or str(len(self.jobs) + 1)
        self.jobs[job] = Key(job, job, ended - 100, ended, state, "ada")
        return job

    def collect(self, now, seconds=600):
        """Fetch until there is no more, and return how many fetches that took."""
        self.queries = self.read = 0
        for fetches in range(1, 1000):
            [part] = parts(*ask(self, self.cursor, self.since, Deadline(seconds), now))
            self.ledger |= {each.id: each.ended for each in part.attempts}
            self.cursor, self.gaps = part.cursor, [*self.gaps, *part.gaps]
            if not part.more:
                return fetches
        raise AssertionError("it never catches up")

    def is_whole(self):
        return self.ledger == {job: key.ended for job, key in self.jobs.items()}

    def backlog(self):
        return self.waiting

    def kept_for(self):
        return self.kept

    def doubt_of_rights(self):
        return ""

    def longest(self):
        return {}

    def ended(self, since, until):
        self.queries += 1
        assert since <= until
        if self.widest and until - since > self.widest:
            raise TooWideError("Too wide of a date range in query")
        return [key for key in self.jobs.values() if since <= key.ended <= until]

    def records(self, ids, since):
        self.queries, self.read = self.queries + 1, self.read + len(ids)
        keys = (self.jobs[job] for job in ids)
        rows = "".join(f"{key.id}|ada|{key.state}|{key.submitted}|{key.ended}|1\n" for key in keys)
        return Document("sacct.txt", f"JobID|User|State|Start|End|NCPUS\n{rows}".encode())


def test_a_usual_collection_makes_two_queries_and_reads_only_the_young_records():
    database = Database(NOW - DAY)
    for ended in range(NOW - DAY, NOW, 60):
        database.add(ended)
    database.collect(NOW)
    assert database.is_whole()
    assert (database.collect(NOW + 300), database.queries) == (1, 2)
    assert 10 <= database.read <= 16


@pytest.mark.parametrize("state", ["late", "rewritten"])
def test_a_record_that_comes_late_or_changes_is_read(state):
    database = Database(NOW - DAY)
    job = database.add(NOW - 5 * HOUR, "FAILED")
    database.collect(NOW)
    database.add(NOW - 5 * HOUR + 9, "REQUEUED", job if state == "rewritten" else None)
    database.collect(NOW + 300)
    assert database.is_whole()


@pytest.mark.parametrize("waiting", [3, None])
def test_after_an_outage_it_goes_back_once_the_controller_has_handed_over_its_messages(waiting):
    database = Database(NOW - DAY)
    database.collect(NOW)
    database.waiting = waiting
    for minutes in (0, 5, 10):
        database.collect(NOW + 3 * DAY + 60 * minutes)
    for hours in range(72):
        database.add(NOW + hours * HOUR)
    database.waiting = 0
    database.collect(NOW + 3 * DAY + 900)
    assert database.is_whole()
    assert (database.collect(NOW + 3 * DAY + 1200), database.queries) == (1, 1)


def test_records_are_read_again_if_their_steps_may_still_have_been_waiting():
    database = Database(NOW - DAY)
    database.add(NOW - HOUR)
    reads = []
    for database.waiting in (5, 0, 0):
        database.collect(NOW)
        reads.append(database.read)
    assert reads == [1, 1, 0]


def test_two_empty_years_take_few_queries():
    database = Database(NOW - 730 * DAY)
    database.add(NOW - 400 * DAY)
    database.collect(NOW)
    assert database.is_whole()
    assert database.queries < 110


@pytest.mark.parametrize("seconds", [0, 600])
def test_a_flood_is_read_in_bounded_fetches_and_each_record_once(seconds):
    database = Database(NOW - 2 * DAY)
    for number in range(45_000):
        database.add(NOW - DAY - number % 7200)
    assert database.collect(NOW, seconds) >= 3
    assert database.is_whole()
    assert database.read == 45_000


@pytest.mark.parametrize("widest", [HOUR, DAY])
def test_it_keeps_within_the_widest_window_that_the_site_allows(widest):
    database = Database(NOW - 5 * DAY, widest)
    for ended in range(NOW - 5 * DAY, NOW, 1000):
        database.add(ended)
    database.collect(NOW)
    assert database.is_whole()
    for minutes in range(5, 300, 5):
        database.collect(NOW + 60 * minutes)
        assert database.queries <= 8


@pytest.mark.parametrize(("first", "until"), [(45, 45), (10, 30)])
def test_the_purged_past_is_one_gap_up_to_the_first_record_or_the_time_kept(first, until):
    database = Database(NOW - 700 * DAY, kept=30 * DAY)
    database.add(NOW - first * DAY)
    database.collect(NOW)
    database.collect(NOW + 300)
    assert [(gap.since, gap.until) for gap in database.gaps] == [(NOW - 700 * DAY, NOW - until * DAY)]


def test_a_clock_that_was_ahead_loses_nothing():
    database = Database(NOW - DAY)
    database.collect(NOW + 400 * DAY)
    database.add(NOW + 60)
    database.collect(NOW + 300)
    assert database.is_whole()


@pytest.mark.parametrize("seed", range(10))
def test_nothing_is_lost_whenever_it_collects_and_whichever_runs_are_killed(seed):
    dice, now = random.Random(seed), NOW
    database = Database(NOW - DAY, dice.choice([None, 6 * HOUR]))
    for _ in range(40):
        before, now = now, now + dice.choice([1, 299, 300, HOUR, 2 * DAY])
        for _ in range(dice.randrange(20)):
            database.add(dice.choice([before, now, now - now % 300, dice.randint(before - 600, now)]))
        killed = (database.cursor, dict(database.ledger))
        database.collect(now, dice.choice([0, 600]))
        assert database.is_whole()
        if dice.random() < 0.3:
            database.cursor, database.ledger = killed
