"""`mosaic show` ranks by cost, and says what each figure proves."""

import pytest

from mosaic.show import facts
from mosaic.show.tables import print_answer
from tests.support.excused import SETTINGS, pool
from tests.support.records import cluster


@pytest.fixture
def whole(tmp_path):
    return cluster(pool(), state=tmp_path, **SETTINGS)


@pytest.fixture
def printed(capsys):
    def printed(answer):
        print_answer(answer, "Pool")
        return " ".join(capsys.readouterr().out.split())

    return printed


def test_the_summary_ranks_users_by_cost(whole, printed):
    text = printed(facts.overview(whole))
    assert "Share hoarder 150 71 % sleeper 40 19 % sharer 20 10 % Top consumers" in text
    assert "wasting 4 cores and 0.25 GPUs" in text


def test_a_user_is_charged_only_for_findings(whole, printed):
    assert "Cost of findings 150 core-hours" in printed(facts.user_facts(whole, "hoarder"))
    text = printed(facts.user_facts(whole, "trainer"))
    assert "Cost of findings none" in text
    assert text.count("excused") == 2


@pytest.mark.parametrize(
    ("row", "texts"),
    [
        (0, ["Not blamed It has a GPU"]),
        (2, ["1 (shared: 0.25 of a device)"]),
        (4, ["Memory 31 GiB 31 GiB 1 GiB", "A peak: the scheduler", "31 GiB of memory for each node --mem=31G"]),
        (5, ["Efficiency unknown", "at most 2 GiB", "An upper bound: it includes the file cache"]),
        (6, ["3 % (the latest sample, watched for 15 s)", "app 0.05 1 GiB 2 GiB 4 GiB proxy unknown 256 MiB"]),
        (7, ["running, starting", "Not judged Its input is being transferred."]),
    ],
)
def test_a_job_says_what_its_figures_prove(whole, printed, row, texts):
    text = printed(facts.job_facts(whole, row))
    assert [each for each in texts if each not in text] == [], text


def test_a_nodes_costliest_jobs_come_first(whole):
    assert [job.id for job in facts.node_facts(whole, 0).jobs] == ["5", "4", "6", "7", "8"]


def test_a_nodes_memory_in_use_includes_the_cache(whole, printed):
    assert "48 GiB, including file cache" in printed(facts.node_facts(whole, 0))
