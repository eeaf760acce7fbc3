"""The rules round small needs for the collectors that say they may. Their recorded requests check that."""

import pytest

from mosaic.collector import Need
from mosaic.collector.registry import collector_class, collector_classes, collector_for
from mosaic.collector.saved import read_saved
from tests.support.needs import SAMPLES

SLURM = ("scontrol-show-node.oneline.txt", "scontrol-show-job.oneline.txt", "sstat.txt")
RECORDINGS = {"htcondor": [SAMPLES / "htcondor-23.9.6"], "slurm": [SAMPLES / "slurm-24.11" / file for file in SLURM]}


def test_only_these_collectors_say_so():
    assert {kind for kind, each in collector_classes().items() if each._gives_whole_cores} == set(RECORDINGS)


def test_a_plug_in_built_on_one_of_them_says_so_only_if_it_keeps_their_advice():
    class Keeps(collector_class("slurm")):
        pass

    class Replaces(Keeps):
        @classmethod
        def advise(cls, request, need):
            return None

    assert (Keeps._gives_whole_cores, Replaces._gives_whole_cores) == (True, False)


@pytest.mark.parametrize("kind", RECORDINGS)
def test_a_need_of_under_two_cores_gets_the_advice_of_its_whole_cores(kind):
    collector = collector_class(kind)
    documents = read_saved(RECORDINGS[kind], {kind: collector})[kind]
    snapshot = collector_for(collector.Settings(kind=kind, name=kind)).parse(documents, None)
    answers = set()
    for request in (each for each in snapshot.requests if each.cores and not each.whole_nodes):
        for used, more in ((hundredths / 100, more) for hundredths in range(200) for more in (False, True)):
            needs = (Need(resource="cores", amount=n, held=request.cores, more=more) for n in (used, 1 + (used > 1.05)))
            exact, rounded = (collector.advise(request, need) for need in needs)
            assert exact == rounded, (request, used)
            answers.add(exact)
    assert len(answers) > 2
