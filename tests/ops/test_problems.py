"""The one list of what is wrong, as `check`, `doctor`, the API and the metrics give it."""

import json
import re
import shutil
import subprocess
import time
from contextlib import suppress

import pytest
from prometheus_client.parser import text_string_to_metric_families

from mosaic.errors import MosaicError
from mosaic.ops.doctor import examine
from mosaic.ops.nodes import forget, listing, take_offline
from mosaic.ops.probe import probe
from mosaic.pipeline.runs import build_site
from mosaic.timings import Timings
from tests.support.cli import api
from tests.support.needs import ROOT, need_program

NHC = "fault NHC: /scratch not mounted"


def built(site, *lines, **settings):
    """Build in this process, with a toy that says these lines, and return the published problems."""
    config = site.configure(site.toy("a", *lines), **settings).load()
    with suppress(MosaicError):
        build_site(config, config.sources, Timings())
    return api(site.out, "problems")


def checked(site, warning=0, critical=20):
    return probe(site.load(), time.time(), warning, critical)[:2]


def texts(problems):
    return [problem["text"] for problem in problems]


def test_a_sound_cluster_has_no_problem_though_nodes_sleep_or_are_drained_on_purpose(site):
    nodes = ("n1 4 @p", "n2 4 @p planned new kernel", "c1 4 @cloud asleep", "g1 1 @grid glidein down")
    assert built(site, *nodes, "!warn no right to sstat", "!daemon negotiator -") == []
    assert checked(site, critical=100)[0] == 0


def test_a_cluster_that_its_health_check_has_drained_is_critical_and_stays_offline(site):
    problems = built(site, *(f"cn0{n} 31 @p {NHC}" for n in (1, 2, 3, 4)))
    assert checked(site) == (
        2,
        "nothing can start in a: all its nodes are out: cn[01-04]; "
        "4 nodes drained by a fault: cn[01-04] (NHC: /scratch not mounted)",
    )
    assert [(each["kind"], each["severity"], each["hostlist"]) for each in problems] == [
        ("nothing_can_start", "critical", ""),
        ("nodes_faulty", "warning", "cn[01-04]"),
    ]
    assert site.cores() == {"total": 124, "offline": 124}


def test_one_dead_node_in_a_thousand_warns_and_a_second_is_named_too(site):
    nodes = [f"n{n} 1" for n in range(2, 1000)]
    (first,) = built(site, "n0 1 down", "n1 1", *nodes)
    assert checked(site) == (1, "1 of 1,000 cores down; 1 node down: n0")
    (second,) = built(site, "n0 1 down", "n1 1 down", *nodes)
    assert checked(site) == (1, "2 of 1,000 cores down; 2 nodes down: n[0-1]")
    assert (second["id"], second["since"]) == (first["id"], first["since"])
    assert checked(site, warning=5) == (0, "1,000 cores, 2 down, efficiency unknown; 2 nodes down: n[0-1]")


def test_a_problem_keeps_its_beginning_while_it_lasts_and_no_longer(site):
    site.configure(site.toy("a", "n1 9", "n2 1 down")).run("build", env=site.clock(-3600))
    (earlier,) = api(site.out, "problems")
    assert built(site, "n1 9", "n2 1 down")[0]["since"] == earlier["since"]
    built(site, "n1 9", "n2 1")
    assert built(site, "n1 9", "n2 1 down")[0]["since"] > earlier["since"]


def test_a_site_adds_its_own_reasons_that_mean_a_fault(site):
    nodes = ("n1 9", "n2 1 planned ticket 12: Fan 3 failed", "n3 1 planned new fans")
    assert texts(built(site, *nodes, fault_reasons=["fan * failed"])) == [
        "1 node drained by a fault: n2 (ticket 12: Fan 3 failed)"
    ]


def test_a_partition_without_a_node_in_service_is_critical_unless_a_shared_node_serves_it(site):
    assert texts(built(site, "n1 99 @cpu", "g1 1 @gpu planned new driver")) == [
        "nothing can start in partition gpu of a: its only node, g1, is out"
    ]
    assert checked(site)[0] == 2
    assert built(site, "n1 99 @cpu @gpu", "g1 1 @gpu planned new driver") == []


def test_a_closed_partition_counts_once_jobs_wait_there_or_it_is_the_last(site):
    nodes = ("n1 4 @cpu", "n2 4 @old")
    assert [each["acknowledged"] for each in built(site, *nodes, "!closed old 0")] == [True]
    assert checked(site)[0] == 0
    built(site, *nodes, "!closed old 3")
    assert checked(site) == (2, "nothing can start in partition old of a: it is closed, and 3 jobs wait")
    built(site, *nodes, "!closed old 0", "!closed cpu 0")
    assert checked(site)[0] == 2


def test_a_stopped_negotiator_is_critical_and_doctor_finds_it_before_any_collection(site):
    config = site.configure(site.toy("a", "n1 4", "!daemon negotiator - has stopped")).load()
    line = "the negotiator has stopped, so nothing can start in a"
    assert ("CRITICAL", "a", f"{line}. Start the negotiator again.") in examine(config, config.sources)
    site.collect()
    assert checked(site) == (2, line)


def test_a_schedd_that_vanishes_is_missed_until_it_is_forgotten(site):
    built(site, "n1 4", "!daemon schedd ap1", "!daemon schedd ap2")
    built(site, "n1 4", "!daemon schedd ap2")
    assert checked(site) == (1, "the schedd ap1 has gone, so its jobs cannot start and are not counted")
    built(site, "n1 4")
    assert (checked(site)[0], api(site.out)["jobs"]["pending"]) == (2, None)
    assert [row.name for row in listing(site.load(), time.time())] == ["ap1", "ap2"]
    forget(site.load(), ["ap1"], time.time())
    assert built(site, "n1 4", "!daemon schedd ap2") == []


def test_a_partial_source_warns(site):
    built(site, "n1 4", "!partial the metrics did not answer")
    assert checked(site) == (1, "a is partial: the metrics did not answer")


def test_an_empty_answer_fails_and_keeps_the_last_snapshot_unless_all_were_glideins(site):
    built(site, "n1 4", "n2 4")
    (problem,) = built(site)
    assert problem["text"].startswith("a failed: its answer lists no machine, where the last had 2;")
    assert site.cores() == {"total": 8, "idle": 8}
    shutil.rmtree(site.state)
    built(site, "g1 4 glidein")
    assert built(site) == []


def test_a_note_acknowledges_a_node_until_it_returns(site):
    built(site, "n1 98", "n2 1", f"n3 1 {NHC}")
    take_offline(site.load(), ["n[2-3]"], "ticket 7", time.time() - 1)
    (problem,) = built(site, "n1 98", "n2 1", f"n3 1 {NHC}")
    assert (problem["acknowledged"], problem["note"][:9]) == (True, "ticket 7 ")
    built(site, "n1 98", "n2 1 down", "n3 1")
    assert checked(site) == (0, "100 cores, 0 down, efficiency unknown; 1 problem acknowledged")
    built(site, "n1 98", "n2 1 down", f"n3 1 {NHC}")
    assert checked(site) == (1, "1 node drained by a fault: n3 (NHC: /scratch not mounted); 1 problem acknowledged")
    built(site, "n1 98", "n2 1 down", "n3 1 down")
    assert site.cores() == {"total": 100, "idle": 98, "offline": 1, "down": 1}
    take_offline(site.load(), ["n3"], "ticket 8", time.time())
    assert checked(site)[0] == 0


def test_the_line_fits_nrpe_and_counts_what_it_leaves_out(site):
    built(site, "ok 9000", *(f"r{n}n{n} 1 fault Lüfter {n % 300} | kaputt" for n in range(3000)))
    (line,) = site.run("check", status=1).stdout.splitlines()
    text, _figures = line.split("|")
    assert len(line.encode()) < 1023
    assert text.endswith(f"; and {300 - text.count('drained by a fault')} more ")


def test_the_public_list_has_counts_and_no_names(site):
    built(site, "n1 9", "hostx 1 @secret fault secret one", "hosty 1 fault secret two", "!daemon schedd hostz hangs")
    public = api(site.out, "problems", "public")
    assert texts(public) == [
        "nothing can start in 1 partition of a",
        "a daemon of a has stopped",
        "2 nodes drained by a fault",
    ]
    assert not re.search("host[xyz]|secret", json.dumps(public))


@pytest.mark.parametrize(
    ("file", "content", "kind"),
    [
        ("history.sqlite", "", "history"),
        ("notes.json", "{", "notes"),
        ("ledger-1", "not a folder", "ledger"),
        ("problems.json", '{"format": 2}', "store"),
    ],
)
def test_what_mosaic_cannot_keep_turns_the_check_then_and_later(site, file, content, kind):
    built(site, "n1 4")
    (site.state / file).write_text(content)
    for _ in range(2):
        problems = built(site, "n1 4")
        status, text = checked(site)
        assert (status, file in text) == (1, True)
    assert [each["kind"] for each in problems] == [kind]


def test_a_site_that_cannot_be_written_is_critical_at_once(site):
    built(site, "n1 4")
    (site.folder / "file").touch()
    site.configure(site.toy("a", "n1 4"), out="file/site").run("build", status=1)
    status, text = checked(site)
    assert (status, text.startswith("cannot write in")) == (2, True)


def test_the_gauges_pass_promtool_and_have_all_that_the_sample_rules_read(site):
    nodes = ("n1 9 @p", "n2 1 @p down", f"g[1] 1 @gpu {NHC}", "!daemon schedd ap1", "!daemon schedd ap2 hangs")
    built(site, *nodes, metrics="m.prom")
    text = (site.folder / "m.prom").read_text()
    subprocess.run([need_program("promtool"), "check", "metrics"], input=text, text=True, check=True)
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    value = {(s.name.removeprefix("mosaic_"), *(s.labels[key] for key in sorted(s.labels))): s.value for s in samples}
    assert (
        value.items()
        >= {
            ("problems", "critical"): 1,
            ("problems", "warning"): 3,
            ("problem_nodes", "down", "a"): 1,
            ("problem_nodes", "faulty", "a"): 1,
            ("problem_nodes", "sick", "a"): 0,
            ("nothing_can_start", "", "a"): 0,
            ("nothing_can_start", "gpu", "a"): 1,
            ("service_up", "ap1", "schedd", "a"): 1,
            ("service_up", "ap2", "schedd", "a"): 0,
            ("trouble", "history"): 0,
            ("findings", "no_cpu", "a"): 0,
        }.items()
    )
    rules = (ROOT / "cron/prometheus-rules.yml").read_text()
    assert set(re.findall(r"mosaic_\w+", rules)) <= {sample.name for sample in samples}


def test_the_sample_rules_fire_as_they_should():
    subprocess.run([need_program("promtool"), "test", "rules", ROOT / "tests/ops/prometheus-rules.yml"], check=True)
