"""Who is one person, and where their page is."""

from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from mosaic.analysis._people import People, Person
from mosaic.findings._next_time import next_time
from mosaic.report import Report
from tests.findings.past import HOUR, ended
from tests.support.ended import add, present
from tests.support.ledger import DAY, NOON
from tests.support.records import cluster, running


def names(domains, *given):
    return [People(domains, given).of(each).name for each in given]


def test_a_domain_that_is_spelled_out_joins_people_and_a_wildcard_does_not():
    users = ("ada", "ada@Home.org", "ada@away.org", "bob@away.org", "cy@a.org", "cy@b.org")
    assert names(("home.org", "*"), *users) == ["ada", "ada", "ada@away.org", "bob", "cy@a.org", "cy@b.org"]
    assert names(("home.org",), *users) == ["ada", "ada", *users[2:]]
    assert People(("*",), ["ada@a.org"]).of("ada@b.org") == Person("ada@b.org", "ada@b.org")


_PIECES = st.sampled_from(["a", "A", "@", ".", "..", "/", "~", "_", "%2f", "\\", "\0", "\n", "é", "@b.org", "x" * 99])


@given(st.lists(st.lists(_PIECES, max_size=4).map("".join), max_size=12), st.sampled_from([(), ("*",), ("b.org", "*")]))
def test_each_person_has_a_folder_of_their_own_that_is_one_visible_file_name(users, domains):
    people = set(map(People(domains, users).of, users))
    assert len({person.folder for person in people}) == len({person.key for person in people})
    for person in people:
        assert not {"/", "\\", "\0", "\n", "%"} & set(person.folder)
        assert person.folder[0] not in ".-"
        assert len(person.folder.encode()) <= 255


def test_a_namesake_whose_jobs_have_ended_counts(tmp_path):
    add(tmp_path, [ended(40 * DAY, user="ada@b.org")])
    now = present([running("1", user="ada@a.org")])
    report = Report(cluster(now, now=NOON, state=tmp_path / "state", strip_domains=("*",)))
    assert report.people.of("ada@a.org").path == "users/ada@a.org/"


def test_namesakes_share_no_finding_and_no_advice(tmp_path):
    users = ("ada@a.org", "ada@b.org")
    failed = {"outcome": "failed", "exit_code": 1, "cores": 64}
    add(tmp_path, [ended(HOUR + n, id=f"{user}{n}", user=user, **failed) for user in users for n in range(6)])
    jobs = [structs.replace(running(user, 1, 0.0, 7200, user), started=NOON - 7200) for user in users]
    both = cluster(
        structs.replace(present(jobs), collected=NOON), now=NOON, state=tmp_path / "state", strip_domains=("*",)
    )
    report = Report(both)
    folds = report.findings.folded
    expected = [(user, *kind) for user in users for kind in (("failed_jobs", 6), ("no_cpu", 1))]
    assert sorted((fold.full_user, fold.kind, fold.count) for fold in folds) == expected
    own = report.findings_of(report.people.of(users[1]), 5)
    assert [(fold.full_user, fold.kind, fold.count) for fold in own.folds] == expected[2:]
    assert report.findings_of(report.people.of(users[1]), 1) == (own.folds[:1], 1)
    assert [each.like for each in next_time(both, [("pool", "ada@a.org0", NOON - HOUR)]).values()] == [6]
