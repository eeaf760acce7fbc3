import os
import pty
import re
import signal
import subprocess
import sys

import click
import pytest

from mosaic import __version__
from mosaic.cli import group
from tests.support.cli import api, mosaic, write_config
from tests.support.needs import ROOT, SAMPLES

SAVED = SAMPLES / "slurm-24.11"


def test_version():
    assert mosaic("--version").stdout == f"mosaic {__version__}\n"


def test_help_imports_nothing_heavy():
    done = mosaic("--help", env={"PYTHONPROFILEIMPORTTIME": 1})
    imported = {line.split()[-1] for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "msgspec", "PIL", "jinja2", "rich", "pymemcache", "apscheduler"}
    assert "node-check" in done.stdout


def test_the_shell_completes_verbs():
    asked = {"_MOSAIC_COMPLETE": "bash_complete", "COMP_WORDS": "mosaic no", "COMP_CWORD": 1}
    assert mosaic(env=asked).stdout.split() == ["plain,node", "plain,node-check", "plain,nodes"]


def commands(parent, context):
    for name in parent.list_commands(context):
        yield name, (command := parent.get_command(context, name))
        if isinstance(command, click.Group):
            yield from ((f"{name} {below}", each) for below, each in commands(command, context))


def test_the_manual_has_every_verb_and_option():
    manual = (ROOT / "docs/commands.md").read_text()
    for name, command in commands(group, click.Context(group)):
        assert f"mosaic {name}" in manual
        for option in command.params:
            assert isinstance(option, click.Argument) or any(spelling in manual for spelling in option.opts), option


@pytest.mark.parametrize(
    ("flags", "pages"),
    [
        ("-a", ["admin/mosaic.html"]),
        ("-sg", ["public/sugar.html", "public/glidein.html"]),
        ("-ag", ["admin/glidein.html"]),
    ],
)
def test_sysviews_flags_print_the_address_of_their_view(site, flags, pages):
    site.configure(site.toy("a", "n1 4"), base_url="https://example.org/wall/").collect()
    assert site.run("render", flags).stdout.split() == [f"https://example.org/wall/{page}" for page in pages]
    assert all((site.out / page).is_file() for page in pages)


def test_more_is_said_when_asked(site):
    site.configure(site.toy("a", "n1 4", "!warn a\x1b[2Jhint"))
    assert site.run("collect", "-v").stderr == "mosaic: a: 1 node, 0 jobs\nmosaic: a: a [2Jhint\n"
    assert re.search(r"^load +[0-9.]+ s\n(.*\n)+total +[0-9.]+ s$", site.run("render", "-tdv").stderr, re.MULTILINE)


def test_a_terminal_is_told_the_warnings_and_where_the_wall_is(site):
    site.configure(site.toy("a", "n1 4", "!warn a hint"))
    ours, theirs = pty.openpty()
    site.run("build", stdout=theirs, stderr=theirs)
    os.close(theirs)
    with os.fdopen(ours, "rb", buffering=0) as terminal:
        lines = terminal.read(4096).decode().splitlines()
    assert lines == ["mosaic: a: a hint", f"The wall is at file://{site.out}/admin/index.html"]


def test_a_collectors_bug_keeps_its_traceback_for_those_who_ask(site):
    site.configure(site.toy("a", "!bug"))
    done = subprocess.run([sys.executable, "-m", "mosaic", "collect", "-vv"], cwd=site.folder, capture_output=True)
    assert b'raise KeyError("oops")' in done.stderr


def test_only_the_named_source_is_asked(site):
    site.configure(site.toy("campus", "n1 4"), site.toy("hpc", "n2 4"))
    assert "did you mean `campus`?" in site.run("collect", "--source", "campos", status=2).stderr
    mosaic("collect", "--source", "HPC", env={"MOSAIC_CONFIG": site.config})
    assert (len(site.asked("campus")), len(site.asked("hpc"))) == (0, 1)


def test_a_render_before_any_collection_says_what_to_do(site):
    said = site.configure(site.toy("a")).run("render", status=1).stderr
    assert said == "mosaic: a: has not been collected yet; run `mosaic collect`\n"


def test_an_empty_pool_is_a_valid_site(site):
    site.configure(site.toy("a")).run("build")
    site.assert_whole()
    assert site.cores() == {}


@pytest.mark.parametrize("content", [None, "Dear diary"])
def test_a_saved_file_that_is_missing_or_unknown_is_one_line(tmp_path, content):
    if content:
        (tmp_path / "file").write_text(content)
    (line,) = mosaic("build", "file", cwd=tmp_path, status=1).stderr.splitlines()
    assert line.startswith("mosaic: file")
    assert not (tmp_path / "site").exists()


def test_a_mistyped_verb_gets_a_suggestion():
    assert "there is no command 'biuld'; did you mean `build`?" in mosaic("biuld", status=2).stderr


def test_a_config_in_the_place_of_saved_output_is_told_of_c(site):
    site.configure(site.toy("a"))
    assert "put -c before it" in mosaic("build", site.config, cwd=site.folder, status=2).stderr


def test_a_source_of_saved_output_needs_a_config(tmp_path):
    assert "name that with -c" in mosaic("build", SAVED, "--source", "slurm", cwd=tmp_path, status=2).stderr


def test_saved_output_does_not_replace_a_live_wall(tmp_path):
    mosaic("build", "-c", write_config(tmp_path, {"kind": "htcondor", "files": SAMPLES / "htcondor-23.9.6"}))
    assert "--out" in mosaic("build", SAVED, cwd=tmp_path, status=2).stderr
    assert [source["kind"] for source in api(tmp_path / "site")["sources"]] == ["htcondor"]


def test_a_stop_in_the_middle_of_an_import_prints_nothing():
    script = (
        "import signal, sys, types, mosaic.cli as cli;"
        "sys.modules['mosaic.collector.process'] = types.ModuleType('half imported');"
        "cli.group = lambda **_: signal.raise_signal(signal.SIGTERM); cli.main()"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (-signal.SIGTERM, "")
