"""Matching clause by clause gives what the ClassAd library gives for whole ads, at a cost for each distinct clause."""

import random
from importlib import import_module
from importlib.util import find_spec

import pytest

from mosaic_collectors.htcondor._clauses import clauses
from tests.support.needs import lacking

WITHIN = "START && MY.Cpus > 0 && TARGET.RequestCpus <= MY.Cpus && TARGET.RequestMemory <= MY.Memory"
STARTS = ("true", "true", "TARGET.Special =?= true", 'Rack > 1 || TARGET.Owner == "ada"')
CLAUSES = (
    *("Rack == 1", "TARGET.Rack >= Least", "TARGET.Rack >= 2", "TARGET.Memory >= Rack", "(HasLaser || Rack == 3)"),
    *('member("ib", TARGET.Tags)', 'Site == "a \\" && b"', 'Site != "NORTH"', "Mine", "(Rack == 2 ? false : true)"),
    *("TARGET.Speed >= Least", "Twice > 2", "(HasLaser ?: true)"),
)


@pytest.fixture(scope="module")
def library():
    if not find_spec("classad2"):
        lacking("the HTCondor bindings are not installed")
    return import_module("classad2"), import_module("mosaic_collectors.htcondor._matcher")


def slot(name="a", cpus=8, memory=8000, start="true", more=""):
    return (
        f'[Name = "{name}"; State = "Unclaimed"; PartitionableSlot = true; Cpus = {cpus}; TotalSlotCpus = 8; '
        f"Memory = {memory}; TotalSlotMemory = 8000; Start = {start}; Requirements = {WITHIN}; {more}]"
    )


def job(requirements, cpus=1, memory=1, more=""):
    amounts = "(TARGET.Memory >= RequestMemory) && (TARGET.Cpus >= RequestCpus)"
    return f"[RequestCpus = {cpus}; RequestMemory = {memory}; Requirements = ({requirements}) && {amounts}; {more}]"


def match(library, asked, *slots):
    classad, module = library
    return module.Matcher(list(map(classad.ClassAd, slots))).match(classad.ClassAd(asked), ("1.0",))


@pytest.mark.parametrize("seed", range(3))
def test_the_slots_are_those_that_the_library_matches(library, seed):
    classad, module = library
    choose, now, empty = random.Random(seed).choice, [], []
    for number in range(30):
        attributes = (
            choose(["", "Rack = 1;", "Rack = 2;", "Rack = 3;"]),
            choose(["", "HasLaser = true;", "HasLaser = false;"]),
            choose(["", 'Tags = {"ib", "ssd"};', "Tags = {};"]),
            choose(['Site = "north";', 'Site = "a \\" && b";']),
            choose(["Speed = 2.5;", 'Speed = "fast";', "Speed = Rack + 1;"]),
            "Twice = 2 * Rack",
        )
        same = {"name": number, "start": choose(STARTS), "more": " ".join(attributes)}
        now.append(classad.ClassAd(slot(cpus=choose([0, 1, 4]), memory=choose([0, 500, 8000]), **same)))
        empty.append(classad.ClassAd(slot(**same)))
    matcher, told = module.Matcher(now), set()
    for _ in range(100):
        own = f'Least = {choose([1, 3])}; Mine = Rack != Least; Owner = "{choose(["ada", "bob"])}"; '
        own += choose(["", "Special = true"])
        requirements = " && ".join(choose(CLAUSES) for _ in range(choose([1, 2, 3])))
        ad = classad.ClassAd(job(requirements, choose([1, 4, 8, 9]), choose([500, 501, 8000]), own))
        suits, takes = (sum(ad.symmetricMatch(each) << n for n, each in enumerate(ads)) for ads in (empty, now))
        if (found := matcher.match(ad, ("1.0",))) is None:
            assert not suits, requirements
            continue
        assert (int(found.suits, 16), int(found.takes, 16), bool(found.unmet)) == (suits, takes, not suits), ad
        told.add((bool(suits), bool(takes)))
    assert told == {(False, False), (True, False), (True, True)}


def test_a_clause_that_holds_only_on_an_emptier_machine_is_told_apart(library):
    found = match(library, job("true", memory=4000), slot(memory=1000))
    assert (found.unmet, found.unmet_now) == (
        "",
        "No free slot satisfies this part of its Requirements: TARGET.Memory >= RequestMemory, "
        "where RequestMemory is 4000.",
    )


@pytest.mark.parametrize(
    "requirements",
    ['eval("Rack") == 1', 'TARGET["Rack"] == 1', 'userMap("m", "ada") == "x"', "local_function(Rack)", "'a b' == 1"],
)
def test_what_cannot_be_evaluated_here_is_not_blamed(library, requirements):
    assert match(library, job(requirements, more="'a b' = 1"), slot(more="Rack = 1")) is None


def test_nor_is_a_start_that_only_the_negotiator_can_evaluate(library):
    assert match(library, job("true"), slot(start="TARGET.SubmitterUserPrio < 1000")) is None


def test_machines_that_differ_only_in_their_amounts_cost_no_evaluation_each(library, monkeypatch):
    classad, module = library
    monkeypatch.setattr(module, "_MOST_EVALUATIONS", 30 * 50 + 10)
    matcher = module.Matcher([classad.ClassAd(slot(n, memory=n, more=f"Rack = {n % 2}")) for n in range(4000)])
    for memory in range(2, 62, 2):
        found = matcher.match(classad.ClassAd(job("Rack == 1", memory=memory)), ("1.0",))
        assert int(found.takes, 16).bit_count() == (4000 - memory) // 2
    with pytest.raises(module.SpentError):
        matcher.match(classad.ClassAd(job('Name != "7"')), ("1.0",))


@pytest.mark.parametrize(
    ("expression", "parts"),
    [
        ('((Site == "a && b") && (X > 1 || Y)) && Z', ['Site == "a && b"', "X > 1 || Y", "Z"]),
        ("A && B || C", ["A && B || C"]),
        ("A && B ? C : D", ["A && B ? C : D"]),
        ("A =?= B && f(C && D)", ["A =?= B", "f(C && D)"]),
        ("(A) + (B)", ["(A) + (B)"]),
    ],
)
def test_an_expression_is_split_only_where_every_part_must_hold(expression, parts):
    assert clauses(expression) == parts
