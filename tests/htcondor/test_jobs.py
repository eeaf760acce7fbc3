"""A job's figures are of this run, and unknown where HTCondor's cannot be trusted."""

import pytest

from tests.htcondor.pools import NOW, busy, collector, job, parent, parse, slot

MIB = 1 << 20


def only(slots, ads=None, **settings):
    (found,) = (parse(slots, ads, **settings) if ads else parse(slots)).jobs
    return found


def figures(found):
    return found.efficiency, found.basis, found.cpu, found.cpu_wall


def waiting(number, **attributes):
    return job(**{"GlobalJobId": f"ap1#{number}#1", "JobStatus": 1, **attributes})


def test_the_schedds_lag_does_not_count_against_a_job():
    found = only([busy()], [job(RemoteUserCpu=2300, RemoteSysCpu=100, StatsLifetimeStarter=2400)])
    assert (*figures(found), found.wall) == (1, "measured", 2400, 2400, 3600)


def test_a_restarted_jobs_earlier_runs_do_not_count():
    ad = job(NumJobStarts=3, RemoteWallClockTime=90_000, CumulativeRemoteUserCpu=80_000, CumulativeSuspensionTime=900)
    found = only([busy()], [ad | {"RemoteUserCpu": 1500, "StatsLifetimeStarter": 3000}])
    assert (found.efficiency, found.wall, found.restarts) == (0.5, 3600, 2)


@pytest.mark.parametrize(
    "old_run",
    [
        {"StatsLifetimeStarter": 9000, "RemoteUserCpu": 8000},
        {"StatsLifetimeStarter": 200, "RemoteUserCpu": 0, "NumJobStarts": 2},
        {"StatsLifetimeStarter": 200, "RemoteUserCpu": 0, "NumShadowStarts": 2},
    ],
)
def test_until_its_first_update_a_restarted_job_has_its_slots_rate(old_run):
    found = only([busy(age=400, CpusUsage=0.7)], [job(400, CpusUsage=0.1, ResidentSetSize=999, **old_run)])
    assert (*figures(found), found.resident_peak) == (0.7, "rate", None, None, None)


@pytest.mark.parametrize("lifetime", [1560, None])
def test_two_cores_cannot_use_41_hours_in_26_minutes(lifetime):
    slots = [parent(6, 8), busy("slot1_1@n1.example.org", 2, age=1560, CpusUsage=1.9)]
    found = only(slots, [job(1560, RemoteUserCpu=41 * 3600, StatsLifetimeStarter=lifetime)])
    assert figures(found) == (None, "unknown", None, None)


def test_a_job_may_use_more_cores_than_it_holds():
    slots = [parent(7, 8), busy("slot1_1@n1.example.org")]
    assert only(slots, [job(RemoteUserCpu=12_000, StatsLifetimeStarter=3000)]).efficiency == 4


def test_a_job_in_a_glidein_may_use_more_cores_than_the_glidein_has():
    assert only([busy(GLIDEIN_Site="A", DetectedCpus=64, CpusUsage=4)]).efficiency == 4


def test_time_spent_suspended_does_not_count_against_a_job():
    ad = job(RemoteUserCpu=900, StatsLifetimeStarter=3000, CumulativeSuspensionTime=2000)
    assert only([busy()], [ad]).efficiency == 0.9


def test_the_starters_first_update_is_no_figure():
    assert only([busy()], [job(RemoteUserCpu=0, StatsLifetimeStarter=0, CpusUsage=0.0)]).basis == "unknown"


def test_without_the_starters_age_the_jobs_rate_comes_before_the_slots():
    found = only([busy(cpus=2, CpusUsage=0.2)], [job(RemoteUserCpu=100, CpusUsage=1.5)])
    assert figures(found) == (0.75, "rate", None, None)


@pytest.mark.parametrize(("age", "efficiency"), [(3600, None), (100_000, 0.5)])
def test_cpu_time_is_divided_by_the_present_age_only_where_the_lag_is_small_beside_it(age, efficiency):
    found = only([busy(age=age)], [job(age, RemoteUserCpu=age / 2)])
    assert (found.efficiency, found.cpu_wall) == (efficiency, None)


def test_a_claims_first_rate_is_not_believed():
    assert only([busy(age=20, CpusUsage=0.0)]).basis == "unknown"


def test_a_slots_age_goes_on_after_its_ad_was_sent_whatever_its_clock_says():
    skewed = busy(MyCurrentTime=NOW + 5000, JobStart=NOW + 4000, LastHeardFrom=NOW - 200)
    snapshot = parse([skewed, slot("slot1@n2")])
    assert (snapshot.jobs[0].wall, snapshot.time) == (1200, NOW)


def test_the_start_stays_put_when_the_input_has_been_transferred():
    before, after = (only([busy()], [job(JobCurrentStartExecutingDate=date)]) for date in (None, NOW - 3000))
    assert (before.started, after.wall) == (after.started, 3000)


def test_a_parallel_job_has_a_part_for_each_node():
    slots = [
        busy("slot1@n1", 4, JobUniverse=11, CpusUsage=4.0, ResidentSetSize=1024),
        busy("slot1@n2", 4, JobUniverse=11, CpusUsage=1.0, ResidentSetSize=2048),
    ]
    found = only(slots, [job(JobUniverse=11, RequestMemory=100, RemoteUserCpu=1, StatsLifetimeStarter=3000)])
    assert (found.nodes, found.cores, found.memory, found.resident_peak) == (("n1", "n2"), 8, 4096 * MIB, 3 * MIB)
    assert (*figures(found), [part.efficiency for part in found.parts]) == (5 / 8, "rate", None, None, [1, 0.25])


def test_a_parallel_job_is_not_blamed_for_a_node_without_a_figure():
    snapshot = parse([busy("slot1@n1", 4, JobUniverse=11, CpusUsage=4.0), busy("slot1@n2", 4, JobUniverse=11)])
    assert (snapshot.jobs[0].efficiency, snapshot.jobs[0].cores_measured) == (1, 4)
    assert [node.runs[0].measured for node in snapshot.nodes] == [True, False]


def test_a_parallel_job_with_one_slot_in_this_pool_has_that_slots_rate():
    ad = job(JobUniverse=11, RemoteUserCpu=6000, StatsLifetimeStarter=3000)
    assert figures(only([busy(cpus=2, JobUniverse=11, CpusUsage=1.0)], [ad])) == (0.5, "rate", None, None)


def test_a_job_that_runs_in_another_pool_has_no_cores():
    found = only([slot()], [job(RemotePool="cm.other.org", CpusProvisioned=8)])
    assert (found.state, found.cores, found.nodes, found.basis) == ("running", 0, (), "unknown")


def test_jobs_that_have_left_are_not_listed():
    assert parse([slot()], [waiting(1.0, JobStatus=3), waiting(2.0, JobStatus=4)]).jobs == ()


def test_a_user_without_a_domain_gets_it_from_the_slot():
    assert only([busy()], [job(User=None, Owner="ada")]).user == "ada@example.org"


@pytest.mark.parametrize(
    ("account", "group"), [("physics.cms.a.b@example.org", "physics.cms"), ("physics.pilot", "physics"), ("cms", "cms")]
)
def test_the_group_is_the_accounting_group_without_the_user(account, group):
    assert only([busy(RemoteUser="a.b@example.org", AccountingGroup=account)]).group == group


@pytest.mark.parametrize(("account", "group"), [("c.d", ""), ("physics.c.d", "physics")])
def test_the_person_behind_a_shared_account_is_no_group(account, group):
    assert only([busy()], [job(AccountingGroup=account, AcctGroupUser="c.d")]).group == group


def test_a_time_limit_is_read():
    assert only([busy()], [job(AllowedExecuteDuration=7200)]).limit == 7200


def test_a_waiting_job_asks_for_its_request_on_every_host_and_keeps_no_old_figures():
    ad = waiting(1.0, JobUniverse=11, MinHosts=3, RequestCpus=4, RequestMemory=100, RequestGpus=2, CpusUsage=3.0)
    found = only([slot()], [ad])
    assert (found.cores, found.memory, found.gpus, found.node_count) == (12, 300 * MIB, 6, 3)
    assert (*figures(found), found.started) == (None, "unknown", None, None, None)


def test_the_head_of_the_queue_goes_by_priority_and_then_by_age():
    ads = [waiting("10.0"), waiting("9.10"), waiting("9.9"), waiting("11.0", JobPrio=5), waiting("1.0", JobPrio=-1)]
    snapshot = parse([slot()], ads, queue_head=3)
    assert ([job.id.split("#")[1] for job in snapshot.jobs], snapshot.pending) == (["11.0", "9.9", "9.10"], 5)


def test_a_hold_of_an_unknown_kind_gives_its_code_and_not_its_text():
    found = only([slot()], [waiting(1.0, JobStatus=5, HoldReasonCode=99, HoldReason="cannot read /home/ada/key")])
    assert found.reason == "the code of its hold is 99; `condor_q -hold` says more"


def test_a_site_adds_attributes_in_any_spelling():
    ad = job(ProjectName="<b>stars</b>", Rank="/Expr(Mips * 2)/", Sites=["a"], QDate=5)
    snapshot = parse([busy()], [ad], attributes=("projectname", "Rank", "Sites", "QDATE", "Missing"))
    assert snapshot.attributes[-5:] == ("projectname", "Rank", "Sites", "QDATE", "Missing")
    assert snapshot.jobs[0].attributes[-5:] == ("<b>stars</b>", "Mips * 2", None, 5, None)


@pytest.mark.parametrize("name", ["ClaimId", "environment", "Args", "x509UserProxySubject", "HoldReason", "a,Env"])
def test_an_attribute_that_may_hold_secrets_is_refused(name):
    with pytest.raises(ValueError, match=name):
        collector(attributes=(name,))
