"""The Python side of cases.json, and the run of the scripts' own tests."""

import json
import subprocess
from functools import partial
from itertools import compress
from pathlib import Path

import pytest
from msgspec import structs

from mosaic import units
from mosaic.errors import MosaicError
from mosaic.model import Ask, Caveat, Gpu, Job
from mosaic.report import Report
from mosaic.show._job import asked, efficiency
from mosaic.show._search import matching
from mosaic.show.layout import hours
from mosaic.show.lookup import look_up
from tests.support.needs import need_program
from tests.support.records import cluster, node, reading, running
from tests.support.sites import script_value

HERE = Path(__file__).parent
CASES = json.loads((HERE / "cases.json").read_text())
FORMATS = {
    "number": units.format_number,
    "percent": units.format_percent,
    "duration": units.format_duration,
    "timeLimit": units.format_limit,
    "size": units.format_size,
    "cores": partial(units.format_count, noun="core"),
    "cost": hours,
}


def test_the_scripts_pass_their_unit_tests():
    files = sorted(HERE.glob("*.test.js"))
    done = subprocess.run([need_program("node"), "--test", *files], capture_output=True, text=True)
    assert files
    assert done.returncode == 0, done.stdout + done.stderr


def finds(query, **job):
    try:
        look_up(cluster(reading([], [running(**job)])), query, "job")
    except MosaicError:
        return False
    return True


@pytest.mark.parametrize(("query", "job", "matches"), CASES["ids"])
def test_ids(query, job, matches):
    assert finds(query, **CASES["jobs"][job]) == matches


@pytest.mark.parametrize(("text", "expected"), CASES["searches"]["rows"])
def test_searches(text, expected, tmp_path):
    def host(name, partitions, reason="", gpu=None):
        gpus = (Gpu("idle", gpu),) if gpu else ()
        return node(name, ("idle", 1), partitions=tuple(partitions.split(",")), note=reason, gpus=gpus)

    jobs, nodes = CASES["searches"]["jobs"], [host(**each) for each in CASES["searches"]["nodes"]]
    report = Report(cluster(reading(nodes, [running(**job) for job in jobs.values()]), state=tmp_path))
    _, of_jobs, of_nodes = matching(report, text)
    assert [*compress(jobs, of_jobs), *compress((each.name for each in nodes), of_nodes)] == expected.split()


@pytest.mark.parametrize(("id", "short"), CASES["short ids"])
def test_show_takes_an_id_as_the_pages_print_it(id, short):
    assert finds(short, id=id)


@pytest.mark.parametrize("name", CASES["formats"])
def test_formats(name):
    assert [[value, FORMATS[name](value)] for value, _ in CASES["formats"][name]] == CASES["formats"][name]


@pytest.mark.parametrize(("fields", "text"), CASES["efficiencies"])
def test_efficiencies(fields, text):
    fields = dict(fields)
    caveats = tuple(Caveat(*each, "why") for each in fields.pop("caveats", ()))
    watched = fields.pop("watched", None)
    job = structs.replace(running("1", 2, 0.5, caveats=0), **fields)
    facts = Report(cluster(reading([node("n1", ("busy", 2, 0))], [job], caveats=(caveats,)))).job(0)
    assert (efficiency(facts), facts.watched_seconds) == (text, watched)


def test_the_pages_are_told_when_a_figure_is_old(recorded_site):
    (index,) = recorded_site.glob("admin/data/*/index.js")
    assert script_value(index)["oldFigure"] == CASES["old figure"]


@pytest.mark.parametrize(("fields", "text"), CASES["asks"])
def test_asks(fields, text):
    assert asked(Ask(**fields)) == text


@pytest.fixture
def report(tmp_path):
    def job(number, judged, **fields):
        return Job(str(number), "ada", **{"basis": "measured" if "efficiency" in fields else "unknown", **fields})

    jobs = [job(number, **fields) for number, fields in enumerate(CASES["pool"]["jobs"])]
    nodes = [node(f"n{n}", *(("busy", *run) for run in each["runs"])) for n, each in enumerate(CASES["pool"]["nodes"])]
    report = Report(cluster(reading(nodes, jobs), state=tmp_path))
    assert report.cluster.job.judged_cores.tolist() == [each["judged"] for each in CASES["pool"]["jobs"]]
    return report


def test_efficiencies_of_nodes(report):
    expected = [each["efficiency"] for each in CASES["pool"]["nodes"]]
    assert [report.node(row).efficiency for row in range(len(expected))] == expected


@pytest.mark.parametrize(("job", "expected"), CASES["pool"]["batches"])
def test_batches(report, job, expected):
    totals = structs.asdict(report.job(job).batch)
    del totals["name"]
    jobs = totals.pop("jobs")
    totals |= {"started": jobs["running"] + jobs["suspended"], "waiting": jobs["pending"] + jobs["held"]}
    assert totals == expected
