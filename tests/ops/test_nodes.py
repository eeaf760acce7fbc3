"""Expected and vanished machines, and operators' notes."""

import json
import time

import pytest

from mosaic.errors import ConfigError, MosaicError
from mosaic.ops import nodes as notes
from mosaic.pipeline.readings import current_readings
from tests.ops.site import Site
from tests.support.cli import api, finish


def machines(site, later=0):
    """For each machine, its source and its node."""
    readings = current_readings(site.load(), time.time() + later)
    return {node.name: (each.name, node) for each in readings if each.snapshot for node in each.snapshot.nodes}


def states(site, later=0):
    return {name: " ".join(run.state for run in node.runs) for name, (_, node) in machines(site, later).items()}


def expect(site, text, *sources):
    (site.folder / "nodes.list").write_text(text)
    return site.configure(*sources, nodes="nodes.list")


def test_a_note_takes_a_range_offline_until_it_is_removed(site):
    site.configure(site.toy("a", "n1.example.org 4 busy", "n2.example.org 4 down", "n3.example.org 4")).collect()
    assert site.run("node", "offline", "N[1-2]", "--reason", "new fans").stderr == ""
    site.run("build")
    assert site.cores() == {"total": 12, "busy": 1, "offline": 7, "idle": 4}
    assert [node["note"] for node in api(site.out, "nodes")] == ["new fans", "new fans", None]
    assert site.run("node", "list").stdout.splitlines()[1].split()[:2] == ["N[1-2]", "offline"]
    site.run("node", "online", "n1.example.org", "n2")
    assert json.loads(site.run("node", "list", "--json").stdout) == []
    assert states(site)["n2.example.org"] == "down"


@pytest.mark.parametrize(("reason", "state"), [("Maintenance day", "maintenance"), ("disk ERROR", "offline")])
def test_the_reason_picks_the_state_of_cores_and_gpus(site, reason, state):
    site.configure(site.toy("a", "n1 4 gpu")).collect()
    notes.take_offline(site.load(), ["n1"], reason, 0)
    assert (states(site), machines(site)["n1"][1].gpus[0].state) == ({"n1": state}, state)


def test_a_note_on_a_mistyped_name_is_pointed_out(site):
    site.configure(site.toy("a", "n1 4")).collect()
    assert "no source reports m1" in site.run("node", "offline", "n1,m1", "--reason", "fan").stderr


@pytest.mark.parametrize(
    ("hosts", "reason"), [("n[1-", "x"), ("../n1", "x"), ("", "x"), ("n1", " "), ("n1", "x" * 999)]
)
def test_a_bad_note_is_refused(site, hosts, reason):
    with pytest.raises(ConfigError):
        notes.take_offline(site.configure(site.toy("a")).load(), [hosts], reason, 0)


def test_notes_made_at_the_same_time_are_all_kept(site):
    site.configure(site.toy("a"))
    for process in [site.start("node", "offline", f"n{number}", "--reason", "fan") for number in range(4)]:
        finish(process)
    assert [row.name for row in notes.listing(site.load(), 0)] == ["n0", "n1", "n2", "n3"]


def test_damaged_notes_are_reported_and_left_alone_and_do_not_stop_the_wall(site):
    site.configure(site.toy("a", "n1 4")).collect()
    (site.state / "notes.json").write_text('{"offline": {"n1"')
    assert "notes.json is damaged" in site.run("render", status=1).stderr
    assert site.cores()["total"] == 4
    with pytest.raises(MosaicError, match="is damaged"):
        notes.take_offline(site.load(), ["n2"], "fan", 0)
    assert (site.state / "notes.json").read_text() == '{"offline": {"n1"'


def test_an_expected_machine_that_nobody_reports_is_down_beside_its_neighbours(site):
    sources = (
        site.toy("a", "cn1.example.org 4", "cn9.example.org 4 @cpu", "cn19 4 @other"),
        site.toy("b", "gpu2 4 @gpu"),
    )
    expect(site, "CN[1,10] 8\ngpu[1-2] 16", *sources).collect()
    found = {name: (source, node.partitions, node.cores) for name, (source, node) in machines(site).items()}
    assert [name for name, state in states(site).items() if state == "down"] == ["CN10", "gpu1"]
    assert (found["CN10"], found["gpu1"]) == (("a", ("cpu",), 8), ("b", ("gpu",), 16))


def test_no_machine_is_down_merely_because_its_source_has_failed(site):
    expect(site, "n[1-2] 4", site.toy("a", "n1 4"), site.toy("b", "!fail gone"))
    with pytest.raises(MosaicError):
        site.collect()
    assert states(site) == {"n1": "idle", "n2": "unknown"}
    site.toy("b", "n2 4")
    site.collect()
    site.toy("b", "!fail gone")
    with pytest.raises(MosaicError):
        site.collect()
    assert states(site) == {"n1": "idle", "n2": "idle"}


def test_a_bad_node_list_is_a_config_error_that_does_not_stop_collecting(site):
    expect(site, "n1 four", site.toy("a", "n1 4"))
    assert "nodes.list: line 1" in site.run("build", status=2).stderr
    assert (site.state / "sources/a.snapshot").exists()


@pytest.fixture
def shrunk(site):
    site.configure(site.toy("a", "n1 4", "n2 8 @big gpu", "n3 2", "pilot 1 glidein", "cloud 1 transient")).collect()
    site.toy("a", "n1 4")
    site.collect()
    site.collect()
    return site


def test_a_vanished_machine_is_down_as_it_was_unless_it_comes_and_goes_by_design(shrunk):
    assert states(shrunk) == {"n1": "idle", "n2": "down", "n3": "down"}
    node = machines(shrunk)["n2"][1]
    assert (node.cores, node.partitions, node.gpus[0].state) == (8, ("big",), "down")
    assert node.note.startswith("vanished; last seen ")


def test_a_vanished_machine_is_forgotten_by_age(shrunk):
    assert "n2" in states(shrunk, later=6 * 86400)
    assert states(shrunk, later=8 * 86400) == {"n1": "idle"}


def test_a_forgotten_machine_is_missed_again_only_if_it_returns_and_vanishes(shrunk):
    shrunk.run("node", "forget", "n2")
    shrunk.collect()
    assert [(row.name, row.state) for row in notes.listing(shrunk.load(), time.time())] == [("n3", "vanished")]
    for lines in (["n1 4", "n2 8"], ["n1 4"]):
        shrunk.toy("a", *lines)
        shrunk.collect()
    assert states(shrunk)["n2"] == "down"


def test_all_vanished_machines_can_be_forgotten_but_none_that_is_there(shrunk):
    with pytest.raises(MosaicError, match="n1: not among the vanished"):
        notes.forget(shrunk.load(), ["n1"], time.time())
    shrunk.run("node", "forget", "--all")
    assert states(shrunk) == {"n1": "idle"}


def test_a_machine_that_moves_to_another_source_or_name_is_not_missed(shrunk):
    shrunk.configure(shrunk.toy("a", "n1 4", "N3.example.org 2"), shrunk.toy("b", "n2.example.org 8")).collect()
    assert set(states(shrunk).values()) == {"idle"}


def test_namesakes_in_two_domains_are_missed_and_noted_apart(site):
    site.configure(
        site.toy("a", "n1 4", "n2 4", domain="a.org"), site.toy("b", "n1 4", "n2 4", domain="b.org")
    ).collect()
    site.toy("b", "n2 4")
    site.collect()
    notes.take_offline(site.load(), ["n2.a.org"], "fan", 0)
    readings = current_readings(site.load(), time.time())
    assert [{node.name: node.runs[0].state for node in each.snapshot.nodes} for each in readings] == [
        {"n1": "idle", "n2": "offline"},
        {"n1": "down", "n2": "idle"},
    ]


def test_a_machine_that_is_both_expected_and_vanished_counts_once(shrunk):
    expect(shrunk, "n2.example.org 8", shrunk.toy("a", "n1 4"))
    assert sorted(states(shrunk)) == ["n1", "n2", "n3"]


def test_vanished_machines_reach_a_renderer_on_another_host(site, memcached):
    head = Site(site.folder / "head").configure(site.toy("a", "n1 4", "n2 4"), memcached=memcached.address)
    head.collect()
    site.configure(site.toy("a", "n1 4"), memcached=memcached.address)
    head.collect()
    assert states(site) == {"n1": "idle", "n2": "down"}
