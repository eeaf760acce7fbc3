"""The files that the site promises, and what is in them."""

import json

import numpy as np
import pytest
from PIL import Image

from mosaic.config import Badge
from mosaic.config.schema import HistorySettings
from mosaic.model import STATES
from mosaic.units import Size
from tests.pages.pool import GLIDEIN_JOB, GREEN, RED, TEAL, pool
from tests.support.cli import api
from tests.support.records import NOW, node, reading, running
from tests.support.sites import publish

SHARED = ["index.html", "sys.png", "legend.png", "effcy.png", "label.png", "effcy.txt", "movie/timelapse.gif"]
SHARED += [view + end for view in ("sugar", "glidein", "gpu") for end in (".html", ".png", "-legend.png")]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    settings = {"sysview_feed": True, "badges": (Badge(user="ada", letter="A"),), "base_url": "https://example.org/w"}
    return publish(tmp_path_factory.mktemp("files"), pool(), now=NOW, **settings)


def test_both_folders_have_every_promised_file(site):
    assert [name for name in SHARED for folder in ("public", "admin") if not (site / folder / name).is_file()] == []
    for folder, page in (("public", "sysview.html"), ("admin", "mosaic.html")):
        assert (site / folder / page).read_bytes() == (site / folder / "index.html").read_bytes()
    assert {path.name for path in (site / "public/api").iterdir()} == {"summary.json", "problems.json", "free.json"}


def test_the_summary(site):
    summary = api(site)
    assert summary["cores"] == dict.fromkeys(STATES, 0) | {"total": 35, "busy": 13, "idle": 8, "down": 8, "offline": 6}
    assert summary["efficiency"] == pytest.approx((4 + 1.5 + 0 + 0.2 + 0.5) / 12, abs=1e-6)
    assert summary["coverage"] == pytest.approx(12 / 13, abs=1e-6)
    assert (summary["format"], summary["time"], summary["nodes"]) == (1, "2027-01-15T08:00:00+00:00", 5)
    assert summary["gpus"] == {"total": 3, "busy": 2}
    assert summary["jobs"] == {"running": 6, "suspended": 0, "pending": 0, "held": 0}
    assert (site / "public/effcy.txt").read_text() == "51.7\n"


def test_nodes_and_jobs(site):
    nodes, jobs = api(site, "nodes"), api(site, "jobs")
    assert [each["name"] for each in nodes] == ["node9", "node10", "node11", "node12", "wn1"]
    assert (
        nodes[2].items() >= {"source": "pool", "partition": "batch", "glidein": False, "note": "power supply"}.items()
    )
    assert nodes[2]["cores"] == dict.fromkeys(STATES, 0) | {"total": 8, "down": 8}
    expected = {"id": "2.0", "user": "brian", "cores": 3, "nodes": ["node9", "node10"], "cpu_seconds": 5400}
    assert jobs[1].items() >= expected.items()
    assert (jobs[4]["efficiency"], jobs[4]["cpu_seconds"], jobs[4]["basis"]) == (None, None, "unknown")


def test_an_efficiency_that_is_not_known_is_not_zero(tmp_path):
    out = publish(tmp_path, reading([node("n1", ("busy", 1, 0))], [running("1", efficiency=None)]))
    assert (api(out)["efficiency"], (out / "public/effcy.txt").read_text()) == (None, "unknown\n")


@pytest.mark.parametrize(
    ("name", "cores"),
    [("wall", [4, 3, 8, 0]), ("sys", [4, 3, 8, 0]), ("sugar", [4, 3, 0, 0]), ("glidein", [0, 0, 0, 2])],
)
def test_a_picture_gives_each_core_the_same_area(site, name, cores):
    image = np.asarray(Image.open(site / f"public/{name}.png")).astype(int)
    image = image if name == "wall" else image[:-46]  # without the thumbnail's key
    areas = np.array([(abs(image - colour) <= 1).all(axis=2).sum() for colour in (GREEN, TEAL, RED, GLIDEIN_JOB)])
    assert areas / areas.sum() == pytest.approx(np.array(cores) / sum(cores))


def test_the_feed_for_old_viewers_has_a_record_for_each_core(site):
    feed = json.loads((site / "admin/mosaic.json").read_bytes())
    first = feed["nodes"][0]
    assert [core["name"] for core in feed["nodes"][6:9]] == ["node9/6", "node9/7", "node10/0"]
    assert len(feed["nodes"]) == 35
    assert (first["state"], first["color"], first["dot_type"]) == ("busy", {"r": 0, "g": 255, "b": 0}, "A")
    assert first["link"] == "https://example.org/w/admin/job.html#source=pool&id=1.0"
    assert {"user ada@lab.example", "efficiency 100 % (measured)"} <= set(first["text"])
    assert feed["time"].startswith("2027-01-1")


def test_the_feed_escapes_markup(tmp_path):
    out = publish(tmp_path, reading([node("n1", ("down", 1), note="<b>")]), sysview_feed=True)
    assert json.loads((out / "admin/mosaic.json").read_bytes())["nodes"][0]["text"] == ["n1", "down: &lt;b&gt;"]


def replay(folder, moments, **settings):
    for moment in moments:
        out = publish(folder, pool(collected=moment), now=moment, history=HistorySettings(**settings))
    return out


def test_the_time_lapse_has_a_frame_for_each_quarter_hour(tmp_path):
    out = replay(tmp_path, [NOW, NOW, NOW + 300, NOW + 900, NOW + 1800])
    with Image.open(out / "public/movie/timelapse.gif") as movie:
        movie.seek(2)
        assert (movie.n_frames, movie.size) == (3, (640, 400))
        assert (abs(np.asarray(movie.convert("RGB")).astype(int) - RED) <= 8).all(axis=2).any()
    dated = sorted(path.name for path in (out / "public/movie").glob("*.png"))
    assert dated == ["20270115T080000Z.png", "20270115T081500Z.png", "20270115T083000Z.png"]


def test_frames_keep_within_their_space_and_still_span_the_time(tmp_path):
    replay(tmp_path, [NOW + 900 * n for n in range(10)], frame_space=Size(80_000))
    kept = sorted((tmp_path / "state/frames-1").iterdir())
    assert sum(path.stat().st_size for path in kept) <= 80_000
    assert [int(kept[0].stem), int(kept[-1].stem)] == [NOW, NOW + 8100]
    assert 6 <= len(kept) < 30


def test_a_clock_that_jumps_ahead_and_back_loses_no_frame(tmp_path):
    out = replay(tmp_path, [NOW, NOW + 900, NOW + 10**8, NOW + 1800])
    with Image.open(out / "public/movie/timelapse.gif") as movie:
        assert movie.n_frames == 3
