"""The Free page's form and `mosaic free` give the answers of fit.json, and agree on other mixtures of its parts."""

import json
import subprocess
from itertools import product
from pathlib import Path
from random import Random

import pytest
from msgspec import json as encoding

from mosaic.analysis._fit import Wish
from mosaic.model import Gpu, Policy, Queue, Reservation, Slot, Terms
from mosaic.report import Report
from mosaic.site._free import free_value
from tests.report import test_waits
from tests.support.needs import need_program
from tests.support.records import GIB, NOW, cluster, node, reading

HERE = Path(__file__).parent
TABLE = json.loads((HERE / "fit.json").read_text())
CASES = {about: case for about, *case in TABLE["cases"]}


def in_bytes(fields):
    return {name: value * GIB if "memory" in name else value for name, value in fields.items()}


def machine(name, busy=0, idle=0, memory=None, gpus=(), slots=0, reserved_in=None, **more):
    runs = [run for run in (("busy", busy), ("idle", idle)) if run[1]]
    if memory is not None:
        more |= {"memory": 64 * GIB, "memory_free": memory * GIB}
    if slots:
        size = idle / slots, memory * GIB // slots, 0
        more["slots"] = (Slot(*size, *size, one_job=True, count=slots),)
    return node(name, *runs, partitions=("batch",), gpus=tuple(Gpu("idle", model) for model in gpus), **more)


def report_of(names, rules, state):
    nodes, rules = {name: TABLE["nodes"][name] for name in names}, in_bytes(rules)
    policy = Policy(**{name: rules.pop(name) for name in Policy.__struct_fields__ if name in rules})
    source = reading(
        [machine(name, **fields) for name, fields in nodes.items()],
        queues=(Queue("batch", partition="batch", terms=Terms(**rules)),),
        policy=policy,
        reservations=tuple(
            Reservation("course", NOW + fields["reserved_in"], None, (name,))
            for name, fields in nodes.items()
            if "reserved_in" in fields
        ),
    )
    return Report(cluster(source, state=state))


def by_the_form(questions):
    """The script's answer to each pair of a report and a wish."""
    partitions = {report: free_value(report, private=True)["partitions"][0] for report in dict(questions)}
    pairs = encoding.encode([(partitions[report], wish) for report, wish in questions])
    return json.loads(subprocess.check_output([need_program("node"), HERE / "fit-answers.js"], input=pairs))


@pytest.fixture(scope="module")
def questions(tmp_path_factory):
    state = tmp_path_factory.mktemp("state")
    return {
        about: (report_of(names.split(), rules, state), Wish(**in_bytes(wish)))
        for about, (names, rules, wish, *_) in CASES.items()
    }


@pytest.fixture(scope="module")
def answers(questions):
    return dict(zip(questions, by_the_form(list(questions.values())), strict=True))


@pytest.mark.parametrize("about", CASES)
def test_python(questions, about):
    (report, wish), expected = questions[about], CASES[about][3]
    fit = report.fit(wish)
    assert (fit.jobs, {each.name: each.jobs for each in fit.nodes}) == (sum(expected.values()), expected)


@pytest.mark.parametrize("about", CASES)
def test_the_form(answers, about):
    answer, (*_, expected, obstacle) = answers[about], CASES[about]
    assert answer["jobs"] == sum(expected.values())
    assert (sorted(answer["nodes"]), answer["obstacle"]) == (sorted(expected), obstacle)


def test_they_agree_on_mixtures_of_the_cases(tmp_path):
    dice, mixed = Random(1), []

    def mixture(column, count):
        return {
            name: value for case in dice.sample(list(CASES.values()), count) for name, value in case[column].items()
        }

    for _ in range(60):
        report = report_of(dice.sample(list(TABLE["nodes"]), 6), mixture(1, 4), tmp_path)
        mixed += [(report, Wish(**in_bytes(mixture(2, 2)))) for _ in range(15)]
    fits = [report.fit(wish) for report, wish in mixed]
    assert sum(fit.jobs > 0 for fit in fits) > 300
    for fit, answer, (report, wish) in zip(fits, by_the_form(mixed), mixed, strict=True):
        found = fit.jobs, {each.name for each in fit.nodes}
        assert (answer["jobs"], set(answer["nodes"])) == found, (wish, report.free.partitions)


def test_they_agree_on_the_usual_wait(tmp_path):
    past = [*test_waits.waited("a", [3] * 10), *test_waits.waited("b", [90] * 10, time_limit=9 * 3600, memory=9 * GIB)]
    report = test_waits.report(tmp_path, past)
    shapes = product((1, 2, 4, 5), (None, 8 * GIB, 8 * GIB + 1), (0, 1), (None, 3600, 6 * 3600, 6 * 3600 + 1))
    wishes = {shape: Wish(cores=shape[0], memory=shape[1], gpus=shape[2], seconds=shape[3]) for shape in shapes}
    expected = [(wait := report.waits.of_shape("pool", "batch", *shape)) and wait.text for shape in wishes]
    assert [answer["wait"] for answer in by_the_form([(report, wish) for wish in wishes.values()])] == expected
    assert len(set(expected)) == 8
