"""The list of nodes: their states, why and since when they are out, and the log of changes."""

import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import structs

from mosaic.history import Change
from mosaic.hosts import expand, fold
from mosaic.model import Outage
from mosaic.report import Report
from mosaic.report._nodes import OutageFacts
from mosaic.show._nodes import log_csv, nodes_csv, print_nodes
from mosaic.site.api import nodes_json
from tests.support.outages import DRAIN, troubled
from tests.support.records import GIB, NOW, cluster, node, reading, running


def report_of(state, *readings, now=NOW):
    report = Report(cluster(*(structs.replace(each, collected=now) for each in readings), now=now, state=state))
    report.remember()
    return report


def lines_of(report):
    return {line.name: line for line in report.nodes.lines(report.nodes.order)}


def test_those_that_are_out_come_first_and_the_worst_of_them_first(tmp_path):
    assert [(name, line.state) for name, line in lines_of(report_of(tmp_path, troubled(NOW))).items()] == [
        ("dead1", "down"), ("check1", "offline"), ("check2", "offline"), ("endless1", "draining"),
        ("full1", "draining"), ("noted1", "offline"), ("asleep1", "asleep"), ("gpu1", "mixed"), ("idle1", "idle"),
    ]  # fmt: skip


def test_the_api_has_figures_and_outages(tmp_path):
    report = report_of(tmp_path, troubled(NOW))
    rows = {row["name"]: row for row in json.loads(b"".join(nodes_json(report.cluster, report)))}
    wanted = {"memory": 64 * GIB, "memory_free": 8 * GIB, "gpus": {"total": 2, "busy": 1, "idle": 1}}
    wanted |= {"gpu_model": "H100", "load": 2.5, "jobs": 2, "outage": None, "noted": None, "health": None}
    assert {key: rows["gpu1"][key] for key in wanted} == wanted
    # NOW is 08:00 UTC. Its jobs have 3 h and 6 h 20 min left.
    assert rows["full1"]["outage"] == {
        "cause": "planned", "reason": "kernel update", "by": "ops", "since": "2027-01-15T07:00:00+00:00",
        "since_basis": "scheduler", "empty_by": "2027-01-15T14:20:00+00:00",
    }  # fmt: skip
    assert rows["endless1"]["outage"]["empty_by"] is None
    assert rows["noted1"]["noted"] == {"reason": "loud fan", "by": "ada", "since": "2027-01-15T07:50:00+00:00"}


@pytest.mark.parametrize(
    ("runs", "more", "jobs"),
    [
        ([("busy", 1, 0), ("busy", 1)], [], None),
        ([("busy", 1, 0), ("claimed", 1)], [], 1),
        ([("busy", 2, 0)], [structs.replace(running("2", limit=7200), state="suspended", cores=0)], 2),
    ],
    ids=["a hidden job", "a claim", "a suspended job"],
)
def test_no_end_is_promised_beside(tmp_path, runs, more, jobs):
    source = reading([node("n1", *runs, outage=DRAIN)], [running("1", limit=7200), *more])
    line = lines_of(report_of(tmp_path, source))["n1"]
    assert (line.state, line.outage.empty_by, line.jobs) == ("draining", None, jobs)


def test_a_node_with_only_a_suspended_job_is_not_yet_empty(tmp_path):
    stopped = structs.replace(running("1", nodes=("n1",)), state="suspended", cores=0)
    report = report_of(tmp_path, reading([node("n1.example.org", ("offline", 2), outage=DRAIN)], [stopped]))
    assert (report.node(0).state, [job.id for job in report.node(0).jobs]) == ("draining", ["1"])


def test_without_the_schedulers_word_it_is_out_since_mosaic_saw_it(tmp_path):
    out, jobs = Outage("planned", "disk"), [running("1")]
    steps = [("offline", 2), ("idle", 2), ("busy", 2, 0), ("offline", 2)]
    for minute, run in enumerate(steps):
        source = reading([node("n1", run, outage=None if run[0] == "idle" else out)], jobs * (run[0] == "busy"))
        report = report_of(tmp_path, source, now=NOW + 60 * minute)
    assert report.node(0).outage == OutageFacts("planned", "disk", None, "2027-01-15T08:02:00+00:00", "seen", None)


def test_a_drain_of_a_full_node_is_a_change_and_sleep_is_none(tmp_path):
    jobs = [running("1")]
    report_of(tmp_path, reading([node("n1", ("busy", 1, 0)), node("n2", ("idle", 1))], jobs))
    later = reading([node("n1", ("busy", 1, 0), outage=DRAIN), node("n2", ("offline", 1), asleep=True)], jobs)
    changes = report_of(tmp_path, later, now=NOW + 60).memory.changes
    assert changes == {"n1": [Change(NOW + 60, "up", "draining", "kernel update", "ops")]}


def test_a_rack_that_dies_is_one_line(tmp_path, capsys):
    names = [f"r1n{n:02}" for n in range(1, 41)]
    for minute, state in enumerate(("idle", "down", "idle")):
        nodes = [node(name, (state, 8), note="no power" * (state == "down")) for name in names]
        report = report_of(tmp_path, reading(nodes), now=NOW + 60 * minute)
    assert [(line.hostlist, line.was, line.state, line.reason) for line in report.change_log] == [
        ("r1n[01-40]", "down", "up", None),
        ("r1n[01-40]", "up", "down", "no power"),
    ]
    print_nodes(list(lines_of(report).values()), report.change_log, report)
    assert "up to down r1n[01-40] (40 nodes): no power" in " ".join(capsys.readouterr().out.split())
    assert len(list(log_csv(report.change_log))) == 81


@given(
    st.sets(st.from_regex(r"(a|r[12]n)?[01]?[0-9]{0,2}(-ib)?(\.x1\.org)?", fullmatch=True).filter(bool), max_size=30)
)
def test_a_host_list_stands_for_exactly_its_names(names):
    assert sorted(expand(fold(names))) == sorted(names)


def test_the_terminal_joins_like_nodes_and_words_the_facts(tmp_path, capsys, zone):
    zone("UTC")
    report = report_of(tmp_path, troubled(NOW))
    print_nodes(list(lines_of(report).values()), report.change_log, report)
    printed = " ".join(capsys.readouterr().out.split())
    for words in (
        "check[1-2] (2 nodes) offline pool Reason NHC: /scratch not mounted (a fault) By root",
        "Since 2027-01-15 07:00 UTC (1 h ago) Empty by 2027-01-15 14:20 UTC at the latest",
        "Empty unknown",
        "Since 2027-01-15 08:00 UTC, when mosaic saw it",
        "Operator loud fan (ada, 2027-01-15 07:50 UTC)",
        "gpu1 mixed pool gpu 8 2 64 GiB 1/2 H100 2.5 2",
    ):
        assert words in printed


def test_the_csv_has_a_column_for_each_field_and_runs_no_formula(tmp_path):
    source = reading([node("n1", ("offline", 2), outage=Outage("fault", "=1+1\nx", "root")), node("n2", ("idle", 4))])
    first, second = csv.DictReader(
        io.StringIO("".join(nodes_csv(list(lines_of(report_of(tmp_path, source)).values()))))
    )
    assert (first["outage_reason"], first["outage_by"], first["cores_offline"]) == ("'=1+1 x", "root", "2")
    assert (second["outage_reason"], second["memory"], second["cores_idle"], second["health"]) == ("", "", "4", "")
