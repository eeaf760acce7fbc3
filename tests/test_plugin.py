"""The example of docs/adding-a-scheduler.md, registered through an entry point and run by `mosaic build`."""

import json
import os
import re
import subprocess
import sys
import tomllib

import pytest

from tests.support.needs import ROOT

PAGE = (ROOT / "docs/adding-a-scheduler.md").read_text()
OUTPUT, CODE, PYPROJECT, CONFIG, CONTRACT = re.findall(r"```\w+\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture
def build(tmp_path):
    """Lays the package out as pip would, and gives a function that runs `mosaic build` beside it."""
    project, packages = tomllib.loads(PYPROJECT)["project"], tmp_path / "packages"
    info = packages / "mosaic_tally-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {project['name']}\nVersion: {project['version']}\n")
    ((group, points),) = project["entry-points"].items()
    (info / "entry_points.txt").write_text(f"[{group}]\n" + "".join(f"{k} = {v}\n" for k, v in points.items()))
    (packages / "mosaic_tally.py").write_text(CODE)

    def build(*arguments):
        command = [sys.executable, "-m", "mosaic", "build", *arguments, "--out", "site"]
        env = {**os.environ, "PYTHONPATH": str(packages)}
        return subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)

    return build


def wall(folder):
    summary, jobs = (json.loads((folder / f"site/admin/api/{name}.json").read_text()) for name in ("summary", "jobs"))
    cores = {state: count for state, count in summary["cores"].items() if count}
    return cores, [(job["id"], job["source"], job["user"], job["efficiency"]) for job in jobs]


RIGHT = {"total": 12, "busy": 4, "idle": 4, "down": 4}, [("17", "tally", "heron", 0.75)]


def test_the_example_is_collected_live_with_its_own_setting(build, tmp_path):
    program = tmp_path / "tally"
    program.write_text(f"#!/bin/sh\ncat <<'END'\n{OUTPUT}END\n")
    program.chmod(0o700)
    (tmp_path / "mosaic.toml").write_text(CONFIG.replace("/opt/tally/bin/tally", str(program)))
    assert build("-c", "mosaic.toml").stderr == ""
    assert wall(tmp_path) == RIGHT


def test_its_saved_output_is_recognised(build, tmp_path):
    (tmp_path / "saved.json").write_text(OUTPUT)
    assert build("saved.json").stderr == ""
    assert wall(tmp_path) == RIGHT


def test_its_failure_is_one_line(build, tmp_path):
    (tmp_path / "saved.json").write_text(OUTPUT[:40])
    result = build("saved.json")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "saved.json is cut off or damaged" in result.stderr


@pytest.mark.parametrize(
    ("old", "new", "failed"),
    [
        ("", "", []),
        ("raise SourceError(", "raise ValueError(", ["test_cut_off_output_is_refused"]),
        (
            'or b""))',
            'or b"") | {"now": 1800000000 + len(documents)})',
            ["test_repeated_documents_change_nothing"],
        ),
        (
            "words=Words",
            "held=1, words=Words",
            ["test_a_short_queue_head_lists_pending_and_held_jobs_and_counts_all"],
        ),
    ],
    ids=["sound", "crashes", "counts twice", "hides held jobs"],
)
def test_a_plug_in_can_run_the_contract_and_fail_it(build, tmp_path, old, new, failed):
    (tmp_path / "packages/mosaic_tally.py").write_text(CODE.replace(old, new))
    (tmp_path / "saved.json").write_text(OUTPUT)
    (tmp_path / "test_tally.py").write_text(CONTRACT)
    env = {**os.environ, "PYTHONPATH": str(tmp_path / "packages")}
    command = [sys.executable, "-m", "pytest", "-q", "test_tally.py"]
    printed = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True).stdout
    assert re.findall(r"^FAILED \S+::(\w+)", printed, re.M) == failed, printed
    assert f"{7 - len(failed)} passed" in printed
