"""`mosaic show` on the real recordings."""

import json
import os
import tempfile
from pathlib import Path

import pytest
from click.testing import CliRunner

from mosaic.cli import group
from mosaic.model import Job, Table
from mosaic.show import facts
from mosaic.show.lookup import look_up
from mosaic.show.tables import print_answer
from tests.support.cli import api, mosaic, write_config
from tests.support.needs import SAMPLES, need_root
from tests.support.records import cluster, node, reading, running

FILES = {
    "htcondor": ("htcondor-23.9.6", "status.json", "status-absent.json", "queue.json"),
    "slurm": ("slurm-24.11", "scontrol-show-node.txt", "scontrol-show-job.txt", "sstat.txt", "sacct.txt"),
    "kubernetes": ("kubernetes-1.34", "nodes.json", "pods.json", "metrics-pods.json"),
}


def source(kind, **more):
    folder, *names = FILES[kind]
    return {"kind": kind, "files": [SAMPLES / folder / name for name in names], **more}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("show")
    # The recorded jobs are young. The domain keeps the two gpu01 apart.
    sources = source("htcondor"), source("slurm", domain="hpc.example.com"), source("kubernetes")
    mosaic("build", "-c", write_config(folder, *sources, interval="1h", findings={"grace": "10s"}))
    return folder


def show(site, *arguments, status=0):
    result = CliRunner().invoke(group, ["show", "-c", str(site / "mosaic.toml"), *arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def answer(site, *arguments):
    return json.loads(show(site, "--json", *arguments))


def words(text):
    return " ".join(text.split())


def test_the_summary_agrees_with_the_api(site):
    shown, written = json.loads(mosaic("show", "--json", cwd=site).stdout), api(site / "site")
    for each in (*shown["sources"], *written["sources"]):
        del each["age_seconds"]
    assert {key: shown[key] for key in written} == written
    assert shown["findings"]["jobs"] + shown["findings"]["nodes"] == len(api(site / "site", "findings")) > 0


def test_every_job_and_its_finding_agree_with_the_api(site):
    findings = {row["job"]: row for row in api(site / "site", "findings")}
    rows = api(site / "site", "jobs")
    shown = [answer(site, "--job", row["id"]) for row in rows]
    assert [{key: each[key] for key in row} for row, each in zip(rows, shown, strict=True)] == rows != []
    assert [each["finding"] for each in shown] == [findings.get(row["id"]) for row in rows]


def test_the_list_of_nodes_agrees_with_the_api_and_can_be_narrowed(site):
    def nodes(*arguments, status=0):
        result = CliRunner().invoke(group, ["nodes", "-c", str(site / "mosaic.toml"), *arguments])
        assert result.exit_code == status, result.output
        return result.output

    def names(*arguments):
        return [row["name"] for row in json.loads(nodes("--json", *arguments))]

    rows = api(site / "site", "nodes")
    assert {row["name"]: row for row in json.loads(nodes("--json"))} == {row["name"]: row for row in rows}
    assert names("MAINT[01-02]") == ["maint01.example.org"]
    assert "maint01.example.org" in names("--state", "out") == names()[: len(names("--state", "out"))]
    assert names("--state", "Down", "--source", "slurm") == [
        row["name"] for row in rows if row["cores"]["down"] and row["source"] == "slurm"
    ]
    assert "found offline maint01.example.org: disk swap" in words(nodes("--log", "maint01"))
    assert len(nodes("--csv").splitlines()) == len(rows) + 1
    assert "no node is known as 'nowhere'" in nodes("nowhere", status=1)
    assert "no node is in a partition 'btach'; did you mean" in nodes("--partition", "btach", status=1)
    assert "unbalanced" in nodes("cn[1", status=2)
    assert "'drained' is not one of" in nodes("--state", "drained", status=2)


def test_every_node_agrees_with_the_api(site):
    rows = api(site / "site", "nodes")
    shown = [answer(site, "--node", row["name"]) for row in rows]
    for row, each in zip(rows, shown, strict=True):
        assert (row.pop("gpus")["total"], row.pop("jobs")) == (len(each["gpus"]), len(each["jobs"]))
        assert (row.pop("gpu_model") or "") == ", ".join({gpu["model"] for gpu in each["gpus"]})
    assert [{key: each[key] for key in row} for row, each in zip(rows, shown, strict=True)] == rows != []


def test_every_user_agrees_with_the_api(site):
    rows = api(site / "site", "users")
    assert [answer(site, "--user", row["user"])["usage"] for row in rows] == rows != []


@pytest.mark.parametrize("stride", [5, pytest.param(1, marks=pytest.mark.long)])
def test_every_job_node_and_user_can_be_laid_out(site, stride):
    for kind, key in (("job", "id"), ("node", "name"), ("user", "user")):
        for row in api(site / "site", f"{kind}s")[::stride]:
            text = words(show(site, f"--{kind}", row[key])) + " "
            assert text.startswith(f"{kind.title()} {row[key]} ") or f" Also known as {row[key]} " in text


def test_the_summary_has_consumers_and_findings(site):
    text = words(show(site))
    assert "carol 22" in text
    assert "Findings:" in text


def test_the_64_core_job_is_told_that_no_machine_is_big_enough(site):
    text = words(show(site, "ap1#7.0"))
    assert "No machine in htcondor is big enough: it asks for 64 cores" in text
    assert "the most that any has is 16 cores" in text


def test_a_job_that_waits_for_gpus_is_told_who_holds_them(site):
    assert "Who holds the most GPUs there: carol (2), alice (1)." in show(site, "21")


def test_a_node_says_why_it_is_out(site):
    assert "htcondor, offline Status Unclaimed/Idle Reason disk swap" in words(show(site, "MAINT01"))


def test_a_node_lists_jobs_that_share_its_cores(site):
    assert [job["id"] for job in answer(site, "cn04")["jobs"]] == ["12", "13"]


def test_a_job_has_its_share_of_each_node(site):
    assert [(part["node"], part["cores"]) for part in answer(site, "5")["parts"]] == [("cn02", 8), ("cn03", 3)]


def test_an_array_task_has_its_arrays_totals(site):
    assert "Batch 3 running, 3 pending; 6 cores" in words(show(site, "23"))


def test_a_pod_has_its_schedulers_tables(site):
    assert "Containers" in [table["title"] for table in answer(site, "big-init")["tables"]]


def test_a_job_without_a_figure_is_unknown_and_not_zero(site):
    assert "Efficiency unknown" in words(show(site, "ap3#1.0"))


@pytest.mark.parametrize(
    ("name", "heading"),
    [
        ("14.0", "Job ap1.example.org#14.0#"),
        ("14", "Job 14 "),
        ("ap1.example.org#14.0", "Job ap1.example.org#14.0#"),
        ("ap1#14", "Job ap1.example.org#14.0#"),
        ("part01", "Node part01.example.org"),
        ("astro", "User astro@example.org"),
    ],
)
def test_short_names_will_do(site, name, heading):
    assert show(site, name).startswith(heading)


def test_an_ambiguous_name_lists_its_candidates(site):
    lines = show(site, "1.0", status=1).splitlines()
    assert [line.split("'")[1][:19] for line in lines[1:]] == [f"ap{n}.example.org#1.0" for n in (1, 2, 3)]


def test_a_mistyped_name_gets_a_suggestion(site):
    assert show(site, "astor", status=1) == "mosaic: no job, node or user is known as 'astor'; did you mean 'astro'?\n"


@pytest.mark.parametrize(
    "name", ["", "#", "/", "999999", "[", "\x1b[2J", "x" * 100_000], ids=lambda name: repr(name[:9])
)
def test_a_name_that_means_nothing_is_one_printable_line(site, name):
    assert show(site, name, status=1).removesuffix("\n").isprintable()


def test_a_users_jobs_come_by_cost_then_by_size_then_those_that_wait(tmp_path):
    jobs = [Job("waits", "ada", "pending", 99), running("small"), running("big", 8)]
    jobs += [running("bad", 2, 0.0), running("worse", 4, 0.0)]
    listed = facts.user_facts(cluster(reading([], jobs), state=tmp_path), "ada").jobs
    assert [job.id for job in listed] == ["worse", "bad", "big", "small", "waits"]


def test_a_source_tells_namesakes_apart():
    both = cluster(*(reading([], [running("7")], name=name) for name in ("a", "b")))
    assert look_up(both, "7", source="b").row == 1


def test_before_the_first_collection_it_says_what_to_run_and_creates_nothing(tmp_path):
    write_config(tmp_path, source("slurm"))
    assert "mosaic collect" in show(tmp_path, status=1)
    assert [path.name for path in tmp_path.iterdir()] == ["mosaic.toml"]


def test_stale_data_is_called_stale(tmp_path):
    mosaic("collect", "-c", write_config(tmp_path, source("slurm")))
    mosaic("collect", "-c", write_config(tmp_path, {"kind": "slurm", "files": ["gone.txt"]}), status=1)
    assert "slurm is stale" in mosaic("show", "5", cwd=tmp_path).stderr


def test_users_text_stays_text_on_a_terminal(capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("COLUMNS", "1000")
    odd = "[/red]:smile:\x1b]0;title\x07\x9b2J\u202e"
    job = running(
        odd, 8, 0.0, user=odd, name=odd, group=odd, attributes=(odd,), tables=(Table(odd, (odd,), ((odd,),)),)
    )
    whole = cluster(reading([node(odd, ("busy", 8, 0), note=odd)], [job], attributes=(odd,)), state=tmp_path)
    for each in (
        facts.overview(whole),
        facts.job_facts(whole, 0),
        facts.node_facts(whole, 0),
        facts.user_facts(whole, odd),
    ):
        print_answer(each, odd)
        text = capsys.readouterr().out
        assert "[/red]:smile:" in text
        assert [bad for bad in ("\x1b]", "\x07", "\x9b", "\u202e") if bad in text] == []


@pytest.mark.parametrize(("alias", "job"), [("22_1", "23"), ("22_[4-6%3]", "22"), ("15+1", "16")])
def test_a_job_is_found_by_the_id_that_squeue_prints(site, alias, job):
    assert words(show(site, alias)).startswith(f"Job {alias} ")
    assert f"Also known as {job} " in words(show(site, alias))
    assert words(show(site, job)).startswith(f"Job {alias} ")


def test_a_waiting_task_is_found_in_the_range_of_its_array(site):
    assert [words(show(site, task)).split()[1] for task in ("22_4", "22_6")] == ["22_[4-6%3]"] * 2
    assert "no job, node or user is known as '22_7'" in show(site, "22_7", status=1)


def test_a_running_job_says_what_troubles_it(capsys, tmp_path):
    whole = cluster(reading([], [running("web", reason="It keeps crashing")]), state=tmp_path)
    print_answer(facts.job_facts(whole, 0), "")
    assert "Trouble It keeps crashing" in words(capsys.readouterr().out)


def test_a_waiting_job_gives_its_reason_once(site):
    assert words(show(site, "22")).count("JobArrayTaskLimit") == 1


def test_another_user_is_told_whose_the_state_is(site, monkeypatch):
    need_root("acting as another user")
    monkeypatch.setattr(group, "list_commands", lambda _: ["show"])  # that user may be unable to list the checkout
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        (Path(folder) / "state").mkdir(0o700)
        write_config(folder, {"kind": "slurm"}, {"kind": "htcondor"})
        show(site)  # imports all that is needed while the checkout can still be read
        os.setresuid(65534, 65534, 0)
        try:
            said = show(Path(folder), status=1)
        finally:
            os.setresuid(0, 0, 0)
    assert said == f"mosaic: {folder}/state is closed to all but root; run `mosaic show` as that user\n"
