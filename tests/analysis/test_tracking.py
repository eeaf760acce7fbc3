import math

import pytest
from msgspec.structs import replace

from mosaic.analysis.tracking import claim_ages, recent, recent_efficiency, track
from mosaic.config.findings import FindingSettings
from mosaic.model import Gpu, Job, Snapshot
from mosaic.units import Duration
from tests.support.records import GIB, NOW, node

DAY = 86_400


def job(wall, cpu, cores=1, lag=0, id="1", **more):
    """`cpu` was read `lag` seconds ago."""
    figures = {} if cpu is None else {"efficiency": cpu / (wall - lag) / cores, "basis": "measured"}
    fields = {"started": NOW, "wall": wall, "cpu": cpu, "cpu_wall": None if cpu is None else wall - lag}
    return Job(id, "ada", more.pop("state", "running"), cores, ("n1",), **{**fields, **figures, **more})


def pod(wall, rate):
    return job(wall, None, efficiency=rate, basis="rate")


def follow(*moments, window=1800):
    """Each moment is a job, a list of jobs or a snapshot."""
    previous = None
    for moment in moments:
        if not isinstance(moment, Snapshot):
            jobs = tuple(moment) if isinstance(moment, list) else (moment,)
            moment = Snapshot(time=None, nodes=(node("n1", ("busy", 16)),), jobs=jobs)
        previous = track(previous, moment, FindingSettings(window=Duration(window)))
    return previous


def lately(*moments, **settings):
    (figure,) = recent_efficiency(follow(*moments, **settings))
    return None if math.isnan(figure) else pytest.approx(figure, abs=0.005)


def test_a_day_old_job_seen_once_has_no_recent_figure():
    assert lately(job(DAY, DAY)) is None


def test_a_job_younger_than_the_window_has_its_lifetime_figure():
    assert lately(job(900, 450)) == 0.5


def test_the_figure_is_for_each_core():
    assert lately(job(DAY, 0, cores=4), job(DAY + 300, 300, cores=4)) == 0.25


def test_the_figure_covers_only_the_measured_cores():
    assert lately(*(job(DAY + t, t * 4, cores=16, cores_measured=4) for t in (0, 300))) == 1


@pytest.mark.parametrize("interval", [10, 60, 300, 900, 3600])
def test_a_job_that_hung_an_hour_ago_reads_zero_at_any_interval(interval):
    assert lately(*(job(DAY + t, DAY + min(t, 0)) for t in range(-3600, 3601, interval))) == 0


def test_a_job_that_hung_ten_minutes_ago_reads_two_thirds():
    assert lately(*(job(DAY + t, DAY + min(t, 0)) for t in range(-3600, 601, 300))) == 2 / 3


def test_a_window_of_seconds_works():
    assert lately(*(job(t, min(t, 15)) for t in range(1, 45, 2)), window=20) == 0


def test_the_window_is_whole_only_after_it_has_been_watched():
    watched = [recent(follow(*(job(DAY + t, 0) for t in range(0, end + 1, 300)))).whole[0] for end in (900, 1800)]
    assert watched == [False, True]


def test_a_few_seconds_between_snapshots_give_no_figure():
    assert lately(job(DAY, DAY), job(DAY + 5, DAY)) is None


def test_counters_that_arrive_every_twenty_minutes_never_make_a_busy_job_dip():
    moments = [job(DAY + t, DAY + t - t % 1200, lag=t % 1200) for t in range(0, 7200, 300)]
    assert [lately(*moments[:end]) for end in range(5, len(moments))] == [1] * (len(moments) - 5)


def test_a_counter_that_misses_a_run_loses_nothing():
    assert lately(job(DAY, 0), job(DAY + 300, None), job(DAY + 600, 450)) == 0.75


def test_counters_that_stop_coming_end_as_unknown_and_not_as_zero():
    silence = (job(DAY + 300 + t, 300, lag=t) for t in range(300, 2400, 300))
    assert lately(job(DAY, 0), job(DAY + 300, 300), *silence) is None


def test_an_outage_of_days_is_not_called_recent():
    assert lately(job(DAY, 0), job(3 * DAY, DAY)) is None


@pytest.mark.parametrize(("first", "second"), [(NOW, NOW + DAY + 400), (None, None)])
def test_a_restart_under_the_same_id_starts_afresh(first, second):
    before = (job(DAY + t, DAY + t, started=first, resident=GIB) for t in (0, 300))
    after = follow(*before, job(400, 40, started=second, resident=5))
    assert (recent_efficiency(after)[0], after.jobs[0].resident_peak) == (pytest.approx(0.1), 5)


def test_a_pilot_whose_counter_restarts_with_each_payload_stays_busy():
    moments = [job(DAY + t, t % 1300) for t in range(0, 7200, 300)]
    assert [lately(*moments[:end]) for end in range(2, len(moments))] == [1] * (len(moments) - 2)


def test_a_counter_that_dips_and_comes_back_is_no_burst():
    assert lately(*(job(DAY + 300 * n, cpu) for n, cpu in enumerate([5000, 5150, 4700, 5450, 5600]))) == 0.5


def test_a_leap_beyond_what_the_node_can_deliver_is_unknown():
    assert lately(job(DAY, 0), job(DAY + 300, 80_000)) is None


def test_a_job_that_starts_more_threads_than_it_has_cores_shows_them():
    assert lately(job(DAY, 0), job(DAY + 300, 2400)) == 8


def test_a_suspended_job_has_no_figure():
    assert lately(job(600, 600), job(900, 700, state="suspended")) is None


def test_time_spent_suspended_does_not_count_even_with_late_counters():
    asleep = [job(t, 600, lag=t - 600, state="suspended") for t in (900, 1200)]
    assert lately(job(600, 600), *asleep, job(1500, 600, lag=900), job(1800, 1000), job(2100, 1300)) == 1


def test_the_same_snapshot_twice_changes_nothing():
    moments = [[job(DAY + t, t / 2), replace(pod(DAY + t, t / 600), id="2")] for t in (0, 300)]
    assert follow(*moments, moments[-1]) == follow(*moments)


def test_one_instantaneous_rate_is_the_figure():
    assert lately(pod(DAY, 0.4)) == 0.4


def test_instantaneous_rates_are_averaged():
    assert lately(*(pod(DAY + 300 * n, n % 2) for n in range(13))) == 0.5


def test_a_rate_does_not_replace_a_counter_that_is_only_late():
    assert lately(job(DAY, DAY), job(DAY + 300, DAY), pod(DAY + 600, 0.99), job(DAY + 900, DAY)) == 0


def test_an_estimate_is_not_tracked():
    assert lately(*(job(DAY + t, None, efficiency=0.5, basis="estimated") for t in (0, 300))) is None


def test_jobs_are_matched_by_id_whatever_their_order():
    first = [job(DAY, 0, id="a"), job(DAY, 0, id="gone"), job(DAY, 0, id="b")]
    second = [job(DAY + 300, 30, id="b"), job(300, 150, id="new"), job(DAY + 300, 300, id="a")]
    assert recent_efficiency(follow(first, second)).tolist() == pytest.approx([0.1, 0.5, 1])


def test_samples_do_not_grow():
    moments = [job(DAY + t, t) for t in range(0, 30_000, 300)]
    assert len(follow(*moments).samples) == len(follow(moments[0]).samples)


DAMAGE = {
    "garbage": lambda samples: b"\xc1",
    "deep": lambda samples: b"\x91" * 100_000,
    "newer": lambda samples: samples[:1] + b"\x02" + samples[2:],
    "cut off": lambda samples: samples[:-9],
    "one byte changed": lambda samples: samples[:20] + b"?" + samples[21:],
    "another snapshot's": lambda samples: follow([job(9, 0), job(9, 0, id="2")]).samples,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_unreadable_samples_are_dropped_and_tracking_starts_again(damage):
    snapshot = follow(job(DAY, 0), job(DAY + 300, 0))
    snapshot, figures = replace(snapshot, samples=DAMAGE[damage](snapshot.samples)), []
    for t in (600, 900, 1200):
        figures += recent_efficiency(snapshot).tolist()
        snapshot = track(snapshot, replace(snapshot, jobs=(job(DAY + t, t),)), FindingSettings())
    assert figures == pytest.approx([math.nan, math.nan, 1], nan_ok=True)


def test_peaks_are_kept_from_run_to_run():
    sizes = ((1, 20, 300), (3, 10, None), (None, 15, 100))
    moments = (job(DAY + n, 0, gpus=1, resident=r, virtual=v, gpu_memory=g) for n, (r, v, g) in enumerate(sizes))
    (last,) = follow(*moments).jobs
    assert (last.resident_peak, last.virtual_peak, last.gpu_memory_peak) == (3, 20, 300)


def test_the_schedulers_higher_peak_wins_and_an_unknown_one_stays_unknown():
    (last,) = follow(job(DAY, 0, resident=5), job(DAY + 1, 0, resident=1, resident_peak=9)).jobs
    assert (last.resident_peak, last.virtual_peak) == (9, None)


@pytest.mark.parametrize(("holder", "peak"), [("1", 30), ("another", 10)])
def test_a_devices_peak_lasts_as_long_as_its_job(holder, peak):
    def moment(id, used):
        machine = node("n1", ("busy", 1, 0), gpus=(Gpu("busy", job=0, memory_used=used),))
        return Snapshot(time=None, nodes=(machine,), jobs=(job(DAY, 0, id=id),))

    assert follow(moment("1", 30), moment(holder, 10)).nodes[0].gpus[0].memory_peak == peak


def test_an_idle_claim_has_an_age_only_if_its_beginning_was_seen():
    def moment(time, state):
        return Snapshot(time=time, nodes=(node("old", ("claimed", 1)), node("new", (state, 1))))

    assert claim_ages(follow(moment(0, "idle"), moment(300, "claimed"), moment(900, "claimed"))) == {"new": 600}
