"""What each release stored still opens, whole. The folders beside this file are never made anew.

Each was left by a build of the HTCondor 23.9.6 and Slurm 24.11 recordings, after gone01 had vanished and an operator
had taken owner01 offline. `write.py` makes the folder of a new release.
"""

import shutil
from pathlib import Path

import pytest
from PIL import Image

from mosaic.config import load_config
from mosaic.pipeline.readings import current_readings
from mosaic.pipeline.render import render
from mosaic.timings import Timings
from tests.support.cli import api
from tests.support.sites import script_value

RELEASES = sorted(Path(__file__).parent.glob("[0-9]*"))


def opened(release, folder):
    """The config of a copy in a new folder, and the moment a minute after the release's last run."""
    shutil.copytree(release, folder)
    (folder / "state").chmod(0o700)
    return load_config(folder / "mosaic.toml"), max(int(each.stem) for each in folder.glob("state/frames-*/*.js")) + 60


def rendered(config, now):
    """The site, from the stored state alone. This sends nothing."""
    render(config, current_readings(config, now), now, Timings())
    return config.out


@pytest.fixture(scope="module", params=RELEASES, ids=lambda path: path.name)
def site(request, tmp_path_factory):
    return rendered(*opened(request.param, tmp_path_factory.mktemp("release") / "copy"))


def test_the_snapshots_open(site):
    summary = api(site)
    assert [(source["name"], source["ok"]) for source in summary["sources"]] == [("campus", True), ("hpc", True)]
    assert (summary["cores"]["total"], summary["cores"]["busy"]) == (57 + 80 + 8, 20 + 45)
    assert summary["jobs"]["running"] == 16 + 17
    wide = next(job for job in api(site, "jobs") if "#14.0#" in job["id"])
    assert (wide["user"], wide["cores"], round(wide["efficiency"], 2)) == ("geo", 4, 0.09)


def test_notes_and_missing_machines_are_kept(site):
    nodes = {node["name"].partition(".")[0]: node for node in api(site, "nodes")}
    assert (nodes["owner01"]["note"], nodes["owner01"]["cores"]["offline"]) == ("new fans", 2)
    assert [nodes[name]["cores"]["down"] for name in ("gone01", "spare1", "spare2")] == [4, 4, 4]


def test_the_history_opens_and_gains_nothing_from_a_second_render(site):
    year = api(site, "history")["periods"]["year"]
    assert [busy for busy in year["total"]["cores"]["busy"] if busy is not None] == [65]
    assert {"geo", "alice"} <= {user["name"] for user in year["users"]}
    assert not list(site.parent.glob("state/*damaged*"))


def test_the_frames_mean_what_they_meant(site):
    (frame,) = (site / "public/frames").iterdir()
    (present,) = site.glob("public/data/*/squares.js")
    then, now = script_value(frame), script_value(present)
    later = {"cores": {"excused", "flagged"}, "gpus": {"excused", "flagged"}, "nodes": {"failing", "marked"}}
    for part, added in later.items():  # pages do without these
        for key in added - then[part].keys():
            del now[part][key]
    assert then == now
    with Image.open(site / "public/movie/timelapse.gif") as movie:
        assert movie.convert("RGB").size == (640, 400)
