"""Advice for the requests that the testbed cannot make. test_advice_live.py has the others."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mosaic.collector import Need
from mosaic_collectors.slurm import Slurm
from tests.slurm.outputs import job, node, parse
from tests.slurm.test_proofs import GIB, config

FEWER_CORES = Need(resource="cores", amount=1, held=8)
SERIAL = {"on": [("cn1", "0-7")], "cpus": 8, "CPUs/Task": 1}


def partition(name, sharing):
    return f"PartitionName={name} AllowGroups=ALL AllowAccounts=ALL {sharing} State=UP\n"


def request(*outputs):
    snapshot = parse(node("cn1"), node("cn2"), *outputs)
    return snapshot.requests[snapshot.jobs[0].request]


@pytest.mark.parametrize(
    ("sharing", "of_partition", "words"),
    [
        ("OverSubscribe=NO", "OverSubscribe=NO", "take out --exclusive, which"),
        ("OverSubscribe=NO", "OverSubscribe=EXCLUSIVE", "use a partition"),
        ("OverSubscribe=NO Exclusive=NODE", "Exclusive=NO OverSubscribe=NO", "take out --exclusive, which"),
        ("OverSubscribe=NO Exclusive=NODE", "Exclusive=NODE OverSubscribe=NO", "use a partition"),
        ("OverSubscribe=NO", None, "stop holding whole nodes"),
    ],
)
def test_the_advice_names_what_holds_whole_nodes(sharing, of_partition, words):
    listed = [partition("batch", of_partition) + partition("other", "OverSubscribe=NO")] if of_partition else []
    advice = Slurm.advise(request(job(tail=sharing, **SERIAL), *listed), FEWER_CORES)
    assert (advice.text.startswith(words), advice.submit) == (True, None)


def test_from_26_05_a_job_that_does_not_oversubscribe_is_not_exclusive():
    asked = request(job(tail="OverSubscribe=NO Exclusive=NO", **SERIAL | {"CPUs/Task": 8}))
    assert Slurm.advise(asked, FEWER_CORES).submit == "--cpus-per-task=1"


@pytest.mark.parametrize("site", [config(SelectType="select/linear"), partition("batch", "OverSubscribe=EXCLUSIVE")])
def test_where_every_job_gets_whole_nodes_its_owner_answers_for_the_request_alone(site):
    asked = request(job(tail="OverSubscribe=NO", **SERIAL), site)
    assert (asked.cores, asked.whole_nodes, Slurm.advise(asked, FEWER_CORES)) == (1, False, None)


def test_memory_for_each_node_is_enough_for_the_one_with_most_tasks():
    uneven = job(on=[("cn1", "0-5"), ("cn2", "0-1")], cpus=8, NumNodes=2, NumTasks=8, TRES="cpu=8,mem=100G")
    need = Need(resource="memory", amount=8 * GIB, held=100 * GIB, nodes=2)
    assert Slurm.advise(request(uneven), need).submit == "--mem=6144M"


def test_a_job_that_has_all_of_a_node_is_not_told_to_ask_for_more_of_it():
    full = request(job(TRES="cpu=8,mem=64000M", **SERIAL | {"CPUs/Task": 8}))
    for need in (
        Need(resource="memory", amount=80 * GIB, held=64000 << 20, more=True),
        Need(resource="cores", amount=8.7, held=8, more=True),
    ):
        assert Slurm.advise(full, need).submit is None


@pytest.mark.parametrize(
    "options",
    [
        "TresPerNode=gres/gpu:4,gres/scratch:100",
        "TresPerJob=gres/gpu:4 TresPerNode=gres/gpu:4",
        "TresPerSocket=gres/gpu:2",
        "TresPerJob=gres/gpu:4 NtasksPerTRES=1",
        "TresPerNode=gres/gpu:`id`:4",
    ],
)
def test_gpus_that_no_single_option_sets_get_words_and_no_line(options):
    asked = request(job(on=[("cn1", "0", "gpu:4(IDX:0-3)")], tail=options))
    fewer, none = (Slurm.advise(asked, Need(resource="gpus", amount=amount, held=4)) for amount in (1, 0))
    assert (fewer.text, fewer.submit, none.submit) == ("ask for 1 GPU in all", None, None)


def test_a_request_that_is_already_the_least_is_not_repeated():
    assert Slurm.advise(request(job()), Need(resource="cores", amount=0.2, held=1)) is None


NUMBERS = ("NumTasks", "CPUs/Task", "NtasksPerN:B:S:C", "NtasksPerTRES", "MinMemoryCPU")
LISTS = ("ReqTRES", "CpusPerTres", "MemPerTres", "TresPerTask", "TresPerSocket", "OverSubscribe")
OPTIONS = st.dictionaries(st.sampled_from(NUMBERS), st.sampled_from(["0", "1", "3", "8", "N/A", "999999999"]))
ODD_OPTIONS = st.dictionaries(
    st.sampled_from(LISTS),
    st.sampled_from(["gres/gpu:0", "gres/gpu:2", "gpu(IDX:x)", "gpu:\u00b2", "cpu=x", "cpu=0", "NO"]),
)


@given(
    OPTIONS, ODD_OPTIONS, st.sampled_from(["cores", "memory", "gpus"]), st.sampled_from([0, 0.3, 2]), st.integers(1, 2)
)
def test_any_options_leave_the_job_on_the_wall_and_give_no_line_with_nothing_in_it(
    numbers, lists, resource, share, threads
):
    keys = {"AllocTRES": "cpu=8,mem=8G", "NumNodes": 2, **numbers, **lists}
    asked = request(job(on=[("cn1", "0-5", "gpu:2(IDX:0-1)"), ("cn2", "0-1", "gpu:2(IDX:0-1)")], cpus=8, **keys))
    held = {"cores": 8, "memory": 8 * GIB, "gpus": 4}[resource]
    amount = max(int(held * share), resource == "memory")
    advice = Slurm.advise(asked, Need(resource=resource, amount=amount, held=held, more=share > 1, threads=threads))
    line = (advice and advice.submit) or ""
    assert [
        word for word in line.split() if word.endswith(("=0", "=0M")) and "gpu" not in word.replace("-per-gpu", "")
    ] == []


@pytest.mark.parametrize(("busy", "rest"), [(2.9, ""), (1.9, ", and ask for 2 tasks instead of 4 (--ntasks=2)")])
def test_a_job_that_uses_its_tasks_keeps_them_when_it_gives_up_whole_nodes(busy, rest):
    asked = request(job(tail="OverSubscribe=NO", NumTasks=4, **SERIAL), partition("batch", "OverSubscribe=NO"))
    advice = Slurm.advise(asked, Need(resource="cores", amount=busy, held=8, memory=1 << 20))
    assert advice.text == f"take out --exclusive, which holds whole nodes{rest}"
