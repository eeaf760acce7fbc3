"""What `mosaic demo` leaves for the commands that only read."""

import json
import stat

import pytest

from tests.support.cli import api, mosaic


@pytest.fixture
def ask(demo_site):
    return lambda *words: mosaic(*words, "-c", demo_site / "mosaic-demo.toml", env={"COLUMNS": 220}).stdout


def test_the_config_and_the_state_are_as_private_as_admin(demo_site):
    names = ("admin", "mosaic-demo-state", "mosaic-demo.toml")
    assert [stat.S_IMODE((demo_site / name).stat().st_mode) for name in names] == [0o700, 0o700, 0o600]


def test_the_terminal_gives_the_largest_jobs_that_the_site_gives(demo_site, ask):
    partitions = json.loads((demo_site / "admin/api/free.json").read_text())["partitions"]
    [largest] = [each["largest"] for each in partitions if each["source"] == "campus"]
    [line] = [line for line in ask("free").splitlines() if line.startswith("campus")]
    assert largest["cores"]["cores"] > largest["gpus"]["cores"]
    assert [f"{largest[by]['cores']} cores, " in line for by in ("cores", "gpus")] == [True, True]


def test_free_warns_that_the_failing_node_only_looks_free(demo_site, ask):
    [name] = [name for each in api(demo_site, "problems") if each["kind"] == "nodes_failing" for name in each["nodes"]]
    assert f"Some of that room is on {name}, where several users' jobs fail at once." in ask("free", "--cores", "8")


def test_a_waiting_htcondor_job_has_its_clause_and_no_place_in_line(ask):
    text = ask("show", "ap1#4000000.3")
    assert ('TARGET.OpSysAndVer == "CentOS7"' in text, "When it may start" in text) == (True, False)


def test_the_digest_can_be_tried_and_tells_who_improved(ask):
    text = ask("digest", "--dry-run")
    assert "\nImproved\n  merlin: told on" in text
    assert ("\n#SBATCH --cpus-per-task=1\n" in text, "\n--cpus" in text) == (True, False)


@pytest.mark.long
def test_it_replaces_only_its_own_state_and_never_asks_a_scheduler(tmp_path):
    (tmp_path / "state").mkdir()
    (tmp_path / "mosaic.toml").write_text("# a real site's")
    for _ in range(2):
        mosaic("demo", "--cores", 200, "--out", tmp_path)
    assert ((tmp_path / "state").is_dir(), (tmp_path / "mosaic.toml").read_text()) == (True, "# a real site's")
    assert (
        "simulated-and-cannot-be-collected" in mosaic("collect", "-c", tmp_path / "mosaic-demo.toml", status=1).stderr
    )
