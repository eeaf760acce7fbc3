"""A year of history from release 1.0.0 opens whole. The README beside the file says what it holds."""

import gzip
from pathlib import Path

import numpy as np
import pytest

from mosaic.history import Change, _schema, recall, remember
from mosaic.history.rankings import Rank
from tests.support.records import NOW, cluster, node, reading, running

STORED = gzip.decompress((Path(__file__).parent / "1.0.0/year/history.sqlite.gz").read_bytes())
HOURS = {"day": 24, "week": 7 * 24, "month": 30 * 24, "year": 365 * 24}


@pytest.fixture
def file(tmp_path):
    (tmp_path / "history.sqlite").write_bytes(STORED)
    return tmp_path / "history.sqlite"


def moment(file, now=NOW):
    nodes = [node("n1", ("busy", 12, 0), ("idle", 4)), node("n2", ("down", 4), note="no power")]
    return cluster(reading(nodes, [running("1", 12, 0.75, group="bio")], collected=now), now=now, state=file.parent)


@pytest.mark.parametrize("opened", [recall, remember])
def test_it_opens_whole_with_its_cost_unknown(file, opened):
    memory = opened(moment(file))
    assert (memory.problems, memory.changes) == ([], {"n2": [Change(NOW, "up", "down", "no power")]})
    for name, hours in HOURS.items():
        period = memory.history.periods[name]
        ada, bob = (12 * hours, 9 * hours, 3 * hours, 0.75), (2 * hours, hours, hours, 0.5)
        assert period.users == [Rank("ada", *ada, cost=None), Rank("bob", *bob, cost=None)]
        assert period.groups == [Rank("bio", *ada, cost=None), Rank("", *bob, cost=None)]
        assert (set(period.total.cores["busy"]), set(period.total.pending)) == ({14}, {7})
        assert set(period.total.idle["stranded"]) == {None}


def test_a_reader_leaves_it_as_it_is_and_a_writer_migrates_it(file):
    recall(moment(file))
    assert (list(file.parent.iterdir()), file.read_bytes()) == ([file], STORED)
    remember(moment(file))
    assert int.from_bytes(file.read_bytes()[60:64]) == len(_schema.MIGRATIONS)  # the header's user_version


def test_cost_covers_only_the_time_since_the_upgrade(file):
    ada, bob = remember(moment(file, NOW + 600), np.array([3.0])).history.periods["day"].users
    assert (ada.cost, ada.cost_coverage, bob.cost) == (0.5, pytest.approx(600 / 86400, abs=1e-6), None)


def test_a_migration_that_fails_leaves_the_file_as_it_was(file, monkeypatch):
    failing = ("DELETE FROM usage", "ALTER TABLE no_such_table ADD COLUMN more")
    with monkeypatch.context() as patch:
        patch.setattr(_schema, "MIGRATIONS", (*_schema.MIGRATIONS, failing))
        assert "no_such_table" in remember(moment(file)).problems[0]
    assert (list(file.parent.glob("history.sqlite*")), file.read_bytes()) == ([file], STORED)
