"""Cost and excuses, in the API, the history and the pictures."""

import json
from collections import Counter

import msgspec
import numpy as np
import pytest
from msgspec import structs
from PIL import Image

from mosaic.config.findings import FindingSettings
from mosaic.report import Report
from tests.support.cli import api
from tests.support.excused import COSTS, EXCUSED, EXCUSED_CORES, SETTINGS, WASTED_CORES, YELLOW, pool
from tests.support.records import GIB, NOW, cluster
from tests.support.sites import publish


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return publish(tmp_path_factory.mktemp("verdicts"), pool(), now=NOW, palette="contrast", **SETTINGS)


def area(path, colour):
    return int((np.asarray(Image.open(path).convert("RGB")) == colour).all(axis=2).sum())


def test_cost_is_the_sum_over_the_findings_of_a_user_or_group(site):
    assert {row["user"]: row["cost"] for row in api(site, "users")} == COSTS
    assert {row["group"]: row["cost"] for row in api(site, "groups")} == {"genomes": 150, "": 40, "vision": 20}


def test_unused_core_hours_blame_nobody_and_a_sample_covers_only_itself(site):
    unused = {row["user"]: row["wasted_core_hours"] for row in api(site, "users")}
    assert unused["trainer"] == pytest.approx((16 * 0.98 + 2 * 0.45) * 10)
    assert unused["sampled"] == pytest.approx(2 * 0.97 * 15 / 3600, abs=1e-3)


def test_a_cpu_time_that_misses_work_is_not_summed_as_zero(site):
    assert [row["cpu_seconds"] for row in api(site, "users") if row["user"] == "boxed"] == [None]


def test_a_render_charges_the_history_for_the_time_that_it_stands_for(tmp_path):
    for moment in (NOW, NOW + 300, NOW + 600):
        site = publish(tmp_path, structs.replace(pool(), collected=moment), now=moment, **SETTINGS)
    day = api(site, "history")["periods"]["day"]
    # Three times five minutes, at a tenth of what ten hours have cost.
    assert {row["name"]: row["cost"] for row in day["users"]} == {user: cost / 40 for user, cost in COSTS.items()}
    assert (day["all_users"]["cost"], day["all_users"]["cost_coverage"]) == (210 / 40, 1)


def test_the_demos_whole_day_has_a_cost(demo_site):
    assert api(demo_site, "history")["periods"]["day"]["all_users"]["cost_coverage"] == 1


def test_jobs_say_what_their_figures_prove(site):
    jobs = {job["id"]: job for job in api(site, "jobs")}
    assert [id for id, job in jobs.items() if job["excuse"]] == ["1", "2", "6", "7", "8"]
    assert "GPU" in jobs["2"]["excuse"]
    report = Report(cluster(pool(), **SETTINGS))
    facts = {job.id: json.loads(msgspec.json.encode(report.job(row))) for row, job in enumerate(report.cluster.jobs)}
    assert facts["5"]["caveats"] == [{"figure": "memory", "proof": "peak", "why": "the scheduler tells only the peak"}]
    assert (facts["5"]["resident"], facts["5"]["resident_peak"]) == (None, GIB)
    assert [ask["option"] for ask in facts["5"]["request"]["asks"]] == ["--cpus-per-task=1", "--mem=31G"]
    assert (facts["7"]["watched_seconds"], facts["4"]["watched_seconds"]) == (15, None)
    assert [member["name"] for member in facts["7"]["members"]] == ["app", "proxy"]
    assert (facts["8"]["phase"], facts["4"]["phase"], facts["4"]["request"]) == ("starting", None, None)


def test_pictures_and_the_time_lapse_paint_only_waste_as_waste(site):
    (frame,) = (site / "public/movie").glob("*.png")
    for path in (site / "public/wall.png", site / "public/sys.png", frame):
        assert area(path, EXCUSED) / area(path, YELLOW) == pytest.approx(EXCUSED_CORES / WASTED_CORES, rel=0.02)
    assert area(site / "public/gpu-wall.png", YELLOW) > 0 == area(site / "public/gpu-wall.png", EXCUSED)


def test_the_feed_for_old_viewers_paints_only_waste_as_waste(tmp_path):
    site = publish(tmp_path, pool(), now=NOW, palette="contrast", sysview_feed=True)
    cores = json.loads((site / "admin/mosaic.json").read_bytes())["nodes"]
    colours = Counter(tuple(core["color"].values()) for core in cores)
    assert (colours[YELLOW], colours[EXCUSED]) == (WASTED_CORES, EXCUSED_CORES)


def test_the_classic_palette_knows_no_excuse(tmp_path):
    def picture(palette, *exempt):
        settings = FindingSettings(exempt_users=exempt)
        return (publish(tmp_path, pool(), now=NOW, palette=palette, findings=settings) / "public/wall.png").read_bytes()

    assert picture("classic") == picture("classic", "sleeper")
    assert picture("contrast") != picture("contrast", "sleeper")
