"""Saved output of sacct, in the forms in which admins have it."""

import csv
import gzip
import io
import random
import time
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from mosaic.collector import Document
from mosaic.config import load_config
from mosaic.errors import SourceError
from mosaic_collectors.slurm import Slurm
from tests.slurm.ended import START, VERSIONS, attempts, folder, lean, only, parts, table, truth
from tests.slurm.test_properties import seeded
from tests.support.cli import mosaic, write_config
from tests.support.ledger import rows

OUTCOMES = {"node_fail": "node_failure", "deadline": "cancelled"}
AWKWARD = 'a|b,c\td;e f\x1f"'

pytestmark = pytest.mark.usefixtures("zone")


def imported(tmp_path, *files):
    config = write_config(tmp_path, {"kind": "slurm"}, ledger={"keep": "3660d"})
    for file in files:
        mosaic("import", file, "-c", config)
    return rows(load_config(config))


def joined(lines, separator, end="\n"):
    return "".join(separator.join(cells) + end for cells in lines)


def as_csv(lines, **dialect):
    csv.writer(text := io.StringIO(), lineterminator="\n", **dialect).writerows(lines)
    return text.getvalue()


def of_fixed_width(lines):
    widths = [max(len(cell.encode()) for cell in column) + 1 for column in zip(*lines, strict=True)]
    lines = [lines[0], ["-" * width for width in widths], *lines[1:]]
    padded = ([cell.encode().rjust(width).decode() for cell, width in zip(c, widths, strict=True)] for c in lines)
    return joined(padded, " ", " \n")


FORMS = {
    "pipes": lambda lines: joined(lines, "|"),
    "trailing pipe": lambda lines: joined(lines, "|", "|\n"),
    "tabs": lambda lines: joined(lines, "\t"),
    "bare commas": lambda lines: joined(lines, ","),
    "semicolons": lambda lines: joined(lines, ";"),
    "a long separator": lambda lines: joined(lines, ";|;"),
    "csv": as_csv,
    "all quoted": lambda lines: as_csv(lines, quoting=csv.QUOTE_ALL, delimiter=";"),
    "fixed width": of_fixed_width,
}


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("file", ["sacct-ended.txt", "other-forms/sacct-lean.txt"])
def test_a_recording_gives_its_truth(tmp_path, version, file):
    jobs = {job["id"]: job for job in imported(tmp_path, folder(version) / file)}
    true = truth(version)
    assert sum(job["core_seconds"] for job in jobs.values()) == true["totals"]["core_seconds"]
    assert len(jobs) == len(true["jobs"])
    for each in true["jobs"]:
        job = jobs[str(each["raw_id"])]
        assert (job["alias"] or job["id"], job["group"], job["queue"]) == (
            each["id"],
            each["account"],
            each["partition"],
        )
        assert job["outcome"] == OUTCOMES.get(each["outcome"], each["outcome"]), each
        same = ("user", "count", "attempts", "wall_seconds", "core_seconds", "gpus")
        assert {name: job[name] for name in same} == {name: each[name] for name in same}, each
        assert (job["submitted"], job["ended"]) == (each["submit"], each["end"])
        assert job["name"] == each["name"].replace('"', "`").replace("日本", "??" if version == "22.05" else "日本")
        if each["outcome"] == "failed":
            assert (job["exit_code"], job["signal"]) == (each["exit_code"] and each["exit_code"] % 128, each["signal"])
        told = [run for run in each["runs"] if run["recorded_cpu_seconds"]]
        cpu = sum(max(run["recorded_cpu_seconds"], run["polled_cpu_seconds"] or 0) for run in told)
        assert job["cpu_seconds"] == (pytest.approx(cpu, abs=0.02) if told else None), each
        peak = max((run["recorded_peak_mib"] or 0 for run in each["runs"]), default=0)
        assert job["memory_peak"] == (pytest.approx(peak << 20, abs=1 << 20) if peak else None), each


@pytest.mark.parametrize("version", VERSIONS)
def test_every_form_of_the_same_jobs_adds_nothing_and_spoils_nothing(tmp_path, version):
    others = folder(version) / "other-forms"
    (packed := tmp_path / "all.gz").write_bytes(gzip.compress((folder(version) / "sacct-ended.txt").read_bytes()))
    jobs = imported(
        tmp_path, others / "sacct-plain.txt", packed, others / "sacct-some.json", others / "sacct-plain.txt"
    )
    held = Counter()
    for job in jobs:
        held[job["user"]] += job["core_seconds"]
    assert held == {user: each["core_seconds"] for user, each in truth(version)["by_user"].items()}
    assert sum(job["count"] for job in jobs) == truth(version)["totals"]["jobs"]


@pytest.mark.parametrize("version", VERSIONS)
def test_json_says_what_the_text_says(version):
    text = {(each.id, each.started): each for each in attempts(joined(lean(version), "\x1f"))}
    found = attempts((folder(version) / "other-forms" / "sacct-some.json").read_text())
    assert len(found) == 8
    for each in found:
        same = text[each.id, each.started]
        assert each.cpu_seconds == pytest.approx(same.cpu_seconds, abs=0.005)
        differing = {name: getattr(same, name) for name in ("cpu_seconds", "request", "exit_code", "reason")}
        assert replace(each, **differing) == same
    assert next(each.exit_code for each in found if each.id == "5") == {"22.05": None, "24.11": 137}[version]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("seed", range(6))
def test_any_separator_order_and_letter_case_give_the_same(form, seed):
    lines = lean("24.11")
    order = random.Random(seed).sample(range(len(lines[0])), len(lines[0])) if seed else range(len(lines[0]))
    shuffled = [[cells[at] for at in order] for cells in lines]
    shuffled[0] = [(str, str.lower, str.upper)[seed % 3](name) for name in shuffled[0]]
    assert attempts(FORMS[form](shuffled)) == attempts(joined(lines, "\x1f"))


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("place", [0, 1, 3, 6])
@pytest.mark.parametrize("name", [AWKWARD, "one\ntwo\nthree", "x|y\nz,w", "{\n[1]", "|", "3|4"])
def test_a_name_may_hold_anything_wherever_its_column_is(form, place, name):
    lines = [line.split("|") for line in table({"JobID": 1}, {"JobID": 2}, {"JobID": 3}).splitlines()]
    for cells, cell in zip(lines, ["JobName", "first", name, "last"], strict=True):
        cells.insert(place, cell)
    found = attempts(FORMS[form](lines))
    assert [(each.id, each.user, each.name, each.core_seconds) for each in found] == [
        (job, "ada", text, 14400) for job, text in (("1", "first"), ("2", name), ("3", "last"))
    ]


@pytest.mark.parametrize("form", FORMS)
def test_banners_prompts_and_repeated_headers_are_passed_over(form):
    header, *lines = lean("24.11")
    cut = next(at for at, cells in enumerate(lines) if cells[0] == "28")
    prompt = "[root@head ~]# sacct -a -P -o JobID,User,State,Start,End,AllocCPUS\n"
    first, second = FORMS[form]([header, *lines[:cut]]), FORMS[form]([c[::-1] for c in [header, *lines[cut:]]])
    session = f"Welcome to the cluster\n\n{prompt}{first}\n{prompt}sacct: warning: slow\n{second}[root@head ~]# "
    assert attempts(session) == attempts(joined([header, *lines], "\x1f"))
    assert Slurm.recognises_ended(Document("x", session.encode()))


def test_without_steps_the_hours_are_right_and_the_use_is_unknown():
    header, *lines = lean("24.11")
    cpu = header.index("TotalCPU")
    found = attempts(joined([header, *([*c[:cpu], "00:00:00", *c[cpu + 1 :]] for c in lines if "." not in c[0])], "|"))
    assert sum(each.core_seconds for each in found if each.id != "88") == 1538
    assert {(each.cpu_seconds, each.memory_peak) for each in found} == {(None, None)}


@pytest.mark.parametrize(
    "cells",
    [
        {"Start": None, "Elapsed": "01:00:00"},
        {"End": None, "ElapsedRaw": 3600},
        {"AllocCPUS": None, "NCPUS": 4},
        {"AllocCPUS": None, "AllocTRES": "billing=9,cpu=4,node=1"},
        {"AllocCPUS": None, "CPUTime": "04:00:00"},
        {"AllocCPUS": None, "CPUTimeRAW": 14400, "Elapsed": "01:00:00"},
        {"JobID": None, "JobIDRaw": 7},
        {"Start": "2026-12-23 04:26:40", "End": "2026-12-23T06:26:40+0100"},
    ],
    ids=str,
)
def test_other_columns_stand_in_for_the_usual_ones(cells):
    found = only(cells)
    assert (found.id, found.started, found.ended, found.core_seconds) == ("7", START, START + 3600, 14400)


def test_whole_numbers_that_went_through_pandas_keep_their_meaning():
    cells = {"State": "CANCELLED by 61001", "UID": 61001, "TimelimitRaw": 90, "AllocCPUS": 4, "Start": START}
    found = only({name: value if name == "State" else float(value) for name, value in cells.items()})
    assert (found.reason, found.time_limit, found.core_seconds) == ("its owner cancelled it", 5400, 14400)


@pytest.mark.parametrize(("column", "cell", "warned"), [("AllocCPUS", "2", True), ("AllocTRES", "cpu=2", False)])
def test_a_table_that_cannot_tell_of_gpus_says_so(column, cell, warned):
    [part] = parts(f"JobID|User|State|End|Elapsed|{column}\n7|ada|COMPLETED|2026-11-01T00:00:00|00:00:09|{cell}\n")
    assert (part.attempts[0].core_seconds, ["no GPUs" in line for line in part.warnings]) == (18, [True] * warned)


def test_default_widths_cut_values_short_and_the_import_says_so():
    [part] = parts(
        "JobID             User      State               Start                 End    Elapsed   TotalCPU  AllocCPUS \n"
        "------------ --------- ---------- ------------------- ------------------- ---------- ---------- ---------- \n"
        "12345678_10  christop+ OUT_OF_ME+ 2026-11-01T00:00:00 2026-11-13T00:00:00 12-00:00:+ 20-00:01:+          2 \n"
        "12345678_10+           OUT_OF_ME+ 2026-11-01T00:00:00 2026-11-13T00:00:00 12-00:00:+ 20-00:01:+          2 \n"
        "12345679           ada CANCELLED+ 2026-11-01T00:00:00 2026-11-01T00:00:09   00:00:09  00:01.500          1 \n"
    )
    assert [(each.id, each.outcome, each.core_seconds, each.cpu_seconds) for each in part.attempts] == [
        ("12345678_10", "out_of_memory", 24 * 86400, 20 * 86400 + 60),
        ("12345679", "cancelled", 9, 1.5),
    ]
    assert "sacct -P" in part.warnings[0]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ((folder("24.11") / "other-forms" / "sacct-default.txt").read_text(), "lacks the columns User, Start, End;"),
        (table({"AllocCPUS": None}), "lacks the column AllocCPUS;"),
        (table({"State": None, "End": None}), "lacks the columns State, End;"),
        (table({}).partition("\n")[2], "no line that names sacct's columns"),
        (table({"End": "12/01/26 10:00"}), "'12/01/26 10:00' is not a time"),
        (table({"AllocCPUS": ""}), "it ran on no CPUs"),
        (table({"AllocCPUS": "four"}), "'four' is not a count"),
        (table({}).replace("ada|", ""), "its records lack fields or have the wrong ones"),
        (table({"Cluster": "east"}, {"Cluster": "west"}), "several clusters, east and west"),
        ('{"jobs": [{"job_id": 1, "job_state": ["RUNNING"]}]}', "not from Slurm's accounting"),
        ('{"jobs": [], "errors": [{"error": "Connection refused"}]}', "only an error: Connection refused"),
    ],
)
def test_output_that_cannot_be_used_is_refused_with_the_cause(text, said):
    with pytest.raises(SourceError) as refusal:
        parts(text)
    assert said in str(refusal.value)


def test_a_damaged_record_is_counted_and_takes_nothing_from_its_neighbours():
    header, *lines = table(*({"JobID": job, "JobName": f"n{job}", "Account": "x"} for job in range(1, 7))).splitlines()
    lines[1], lines[3], lines[5] = lines[1][:30], lines[3].replace(str(START), "soon"), lines[5][:20]
    [part] = parts("\n".join([header, *lines]))
    assert ([(each.id, each.name) for each in part.attempts], part.skipped) == ([(n, f"n{n}") for n in "135"], 3)


@seeded
@given(
    st.lists(st.tuples(st.integers(1, 512), st.integers(1, 10**6), st.text("ab _-é", max_size=9)), min_size=1),
    st.sampled_from([*FORMS]),
    st.randoms(use_true_random=True),
)
def test_any_jobs_give_their_own_figures_in_any_form_and_order(made, form, dice):
    cells = [
        {"JobID": job, "JobName": f"n{name}n", "AllocCPUS": cpus, "End": START + seconds}
        for job, (cpus, seconds, name) in enumerate(made, 1)
    ]
    lines = [line.split("|") for line in table(*dice.sample(cells, len(cells))).splitlines()]
    assert {each.id: (each.name, each.core_seconds) for each in attempts(FORMS[form](lines))} == {
        str(job): (f"n{name}n", cpus * seconds) for job, (cpus, seconds, name) in enumerate(made, 1)
    }


@seeded
@given(st.data(), st.sampled_from([*FORMS]))
def test_damage_anywhere_gives_attempts_or_a_refusal(data, form):
    text = FORMS[form](lean("24.11")[:24])
    at = data.draw(st.integers(0, len(text)))
    text = text[:at] + data.draw(st.text('|,\n"9-[.+:²=', max_size=6)) + text[at + data.draw(st.integers(0, 40)) :]
    try:
        found = [each for part in parts(text) for each in part.attempts]
    except SourceError:
        return
    assert all(each.core_seconds >= 0 for each in found)


def test_the_hour_that_comes_twice_is_settled_by_elapsed_time_and_by_the_neighbours(zone):
    zone("CET-1CEST,M3.5.0,M10.5.0/3")
    change = 1792890000  # 2026-10-25 01:00 UTC
    minutes = [(-90, -20, 10), (-50, -45, -40), (-30, -25, 20), (-10, 5, 8), (-5, 30, 90), (10, 12, 15), (40, 41, 50)]
    true = [tuple(change + 60 * each for each in job) for job in minutes]

    def cells(job, moments):
        local = (time.strftime("%Y-%m-%dT%H:%M:%S", time.localtime(at)) for at in moments)
        times = dict(zip(("Submit", "Start", "End"), local, strict=True))
        return {"JobID": job, "ElapsedRaw": moments[2] - moments[1], **times}

    found = attempts(table(*(cells(job, moments) for job, moments in enumerate(true, 1))))
    assert [(each.submitted, each.started, each.ended) for each in found] == true
    spring = only({"Start": "2026-03-29T01:30:00", "End": "2026-03-29T03:30:00"})
    assert (spring.started, spring.wall_seconds) == (1774744200, 3600)
