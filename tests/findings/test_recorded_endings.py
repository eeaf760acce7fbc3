"""On real clusters with a node that eats jobs and a decoy, the one is named and nothing else."""

import json
import shlex
from pathlib import Path

import pytest

from tests.support.cli import mosaic

FOLDERS = sorted((Path(__file__).parents[2] / "sample_data/ended").iterdir())


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_the_bad_node_is_named_and_the_decoy_spared(folder, tmp_path):
    truth = json.loads((folder / "truth.json").read_text())
    bad = truth["by_node"][truth["bad_node"]]
    mosaic("build", folder, "--out", tmp_path)
    [row] = [row for row in json.loads((tmp_path / "admin/api/findings.json").read_text()) if row["examples"]]
    assert (row["kind"], row["node"].partition(".")[0], row["job"]) == ("failing_node", truth["bad_node"], None)
    assert sorted(victim.partition("@")[0] for victim in row["victims"]) == bad["users_of_those"]
    assert row["evidence"].startswith(f"{bad['failed']} jobs of 3 users")
    assert any(word.endswith(row["node"]) for word in shlex.split(row["submit"]))
