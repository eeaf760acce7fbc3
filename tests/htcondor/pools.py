"""The recording, small pools made up for one rule each, and ways to ask a real one."""

import contextlib
import json
from collections import Counter

from mosaic.collector import Deadline, Document
from mosaic.findings import find
from mosaic.model import Reading
from mosaic_collectors.htcondor import HTCondor, HTCondorSource
from tests.support.needs import SAMPLES
from tests.support.records import cluster

RECORDING = SAMPLES / "htcondor-23.9.6"
NOW = 1_800_000_000
CHILD = "slot1_1@n1.example.org"
JOB_ID = "ap1.example.org#7.0#1799000000"


def collector(kind="htcondor", **settings):
    return HTCondor(HTCondorSource(kind=kind, **settings))


def recorded(name):
    return (RECORDING / name).read_bytes()


def as_json(ads):
    """Laid out as the tools do it."""
    return ("[\n" + "\n,\n".join(json.dumps(ad, indent=2) for ad in ads) + "\n]\n").encode()


def all_as_text(data):
    """Saved JSON after a converter has put every number and truth value in quotes."""

    def quoted(value):
        return json.dumps(value) if isinstance(value, int | float) else value

    return as_json([{name: quoted(value) for name, value in ad.items()} for ad in json.loads(data)])


def documents(*contents):
    """Each from the name of a recorded file, from bytes, or from a list of ads."""
    read = {str: recorded, bytes: bytes, list: as_json}
    return [Document(f"file{number}", read[type(each)](each)) for number, each in enumerate(contents, 1)]


def parse(*contents, **settings):
    return collector(**settings).parse(documents(*contents), None)


def collect(live, **settings):
    source = collector(condor_config=live.source["condor_config"], **settings)
    return source.parse(source.fetch(None, Deadline(600)), None)


@contextlib.contextmanager
def frozen(pool, name, daemon):
    log = (pool.folder / name / "log" / "MasterLog").read_text()
    pid = next(line for line in log.splitlines()[::-1] if f"condor_{daemon}" in line and "pgroup" in line).split()[-1]
    pool.run("bash", "-c", f"kill -STOP {pid}")
    try:
        yield
    finally:
        pool.run("bash", "-c", f"kill -CONT {pid}")


def cores_of(snapshot, host=""):
    cores = Counter()
    for node in snapshot.nodes:
        for run in node.runs if node.name.startswith(host) else ():
            cores[run.state] += run.cores
    return dict(cores)


def findings(snapshot):
    """Without stranded cores, as these machines' memory is not made to fit."""
    source = Reading(name="pool", kind="htcondor", interval=300, snapshot=snapshot, collected=NOW)
    return [row for row in find(cluster(source)).rows if row.kind != "stranded_cores"]


def caveats(snapshot):
    """Those of its first job."""
    return {(caveat.figure, caveat.proof) for caveat in snapshot.caveats[snapshot.jobs[0].caveats]}


def named(snapshot, name):
    return next(job for job in snapshot.jobs if job.name == name)


def slot(name="slot1@n1.example.org", cpus=1, **attributes):
    """A free static slot. An attribute given as None is left out."""
    ad = {"Name": name, "Machine": name.rpartition("@")[2], "Cpus": cpus, "SlotType": "Static", "Memory": 2048}
    ad |= {"State": "Unclaimed", "Activity": "Idle", "MyCurrentTime": NOW, "LastHeardFrom": NOW}
    return _present(ad | attributes)


def parent(free, total, name="slot1@n1.example.org", **attributes):
    return slot(
        name, free, **{"SlotType": "Partitionable", "TotalSlotCpus": total, "Memory": int(4096 * free), **attributes}
    )


def busy(name="slot1@n1.example.org", cpus=1, age=3600, **attributes):
    """A slot that runs the job JOB_ID. It is dynamic if it is named like one."""
    ad = {"State": "Claimed", "Activity": "Busy", "GlobalJobId": JOB_ID, "JobStart": NOW - age, "JobUniverse": 5}
    ad |= {"RemoteUser": "ada@example.org", "SlotType": "Dynamic" if "_" in name.split("@")[0] else "Static"}
    return slot(name, cpus, **ad | attributes)


def job(age=3600, **attributes):
    ad = {"GlobalJobId": JOB_ID, "JobStatus": 2, "User": "ada@example.org", "JobUniverse": 5, "NumJobStarts": 1}
    return _present(ad | {"ServerTime": NOW, "JobCurrentStartDate": NOW - age} | attributes)


def _present(ad):
    return {name: value for name, value in ad.items() if value is not None}
