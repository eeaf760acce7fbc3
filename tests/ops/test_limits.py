"""The limits on saved ended jobs and on the digest's files, with the figures of the manual."""

import gzip
import os

import pytest

from mosaic import limits
from mosaic._digest.letters import Letters
from mosaic._digest.smtp import read_password
from mosaic.config import load_config
from mosaic.config.load import config_from
from mosaic.errors import ConfigError, MosaicError, SourceError
from mosaic.pipeline._import import imports
from tests.support.needs import SAMPLES

each_saved_form = pytest.mark.parametrize(
    ("kind", "sample"),
    [
        ("slurm", "slurm-24.11/other-forms/sacct-plain.txt"),
        ("slurm", "slurm-24.11/other-forms/sacct-some.json"),
        ("htcondor", "htcondor-23.9.6/history-ap2.json"),
        ("htcondor", "htcondor-23.9.6/other-forms/history-ap2.long"),
    ],
)


def imported(kind, file):
    """The number of records that an import reads."""
    config = config_from({"source": [{"kind": kind}]}, file.parent)
    [(_, progress, steps)] = imports(config, config.sources, [file], None)
    list(steps)
    return progress.read + progress.too_old


@each_saved_form
def test_saved_ended_jobs_of_over_2_gib_are_refused(tmp_path, kind, sample):
    (file := tmp_path / "saved").write_bytes((SAMPLES / "ended" / sample).read_bytes())
    os.truncate(file, (2 << 30) + 1)
    with pytest.raises(SourceError, match="saved is larger than the limit of 2 GiB"):
        imported(kind, file)
    assert not list(tmp_path.rglob("*.parquet"))


@each_saved_form
def test_the_limit_on_saved_ended_jobs_is_on_their_unpacked_size(tmp_path, monkeypatch, kind, sample):
    text = (SAMPLES / "ended" / sample).read_bytes()
    monkeypatch.setattr(limits, "INPUT_BYTES", len(text))
    (file := tmp_path / "saved.gz").write_bytes(gzip.compress(text + b"\n"))
    with pytest.raises(SourceError, match="is larger than the limit"):
        imported(kind, file)
    file.write_bytes(gzip.compress(text))
    assert imported(kind, file) > 0


@pytest.mark.parametrize(
    ("kind", "sample"),
    [("slurm", "slurm-24.11/other-forms/sacct-some.json"), ("htcondor", "htcondor-23.9.6/history-ap2.json")],
)
def test_ended_jobs_in_json_that_is_nested_too_deeply_are_refused(tmp_path, kind, sample):
    deep = '{"deep":' + "[" * 100_000 + "]" * 100_000 + ","
    (file := tmp_path / "saved").write_text((SAMPLES / "ended" / sample).read_text().replace("{", deep, 1))
    with pytest.raises(SourceError, match=r"saved.* (nest|damaged)"):
        imported(kind, file)


def letters(folder, template):
    (folder / "digest.txt").write_bytes(template)
    return Letters(config_from({"digest": {"templates": "."}}, folder))


def test_a_template_may_have_256_kib(tmp_path):
    mail = letters(tmp_path, b"x" * (256 << 10)).mail("digest", user="ada", cost=1, habits=[], more_habits=0)
    assert mail.text == "x" * (256 << 10) + "\n"
    with pytest.raises(MosaicError, match=r"digest\.txt is larger than the limit of 256 KiB"):
        letters(tmp_path, b"x" * ((256 << 10) + 1))


@pytest.mark.parametrize(
    ("template", "cause"), [(b" \r\n", "is empty"), (b"Hallo\nGr\xfc\xdfe", "line 2 is not UTF-8")]
)
def test_a_template_that_would_spoil_every_mail_is_refused(tmp_path, template, cause):
    with pytest.raises(MosaicError, match=cause):
        letters(tmp_path, template)


@pytest.mark.parametrize("text", ["a b", "\ufeffa b \r\n", "\na b\n  \n", "a b".ljust(4096)])
def test_a_password_is_the_one_line_of_its_file(tmp_path, text):
    (tmp_path / "password").write_text(text)
    assert read_password(tmp_path / "password") == "a b"


@pytest.mark.parametrize(
    ("text", "cause"), [("\n", "is empty"), ("s3cret\ns3cret", "several lines"), ("s3cret" * 683, "limit of 4 KiB")]
)
def test_any_other_password_file_is_refused_without_being_quoted(tmp_path, text, cause):
    (tmp_path / "password").write_text(text)
    with pytest.raises(OSError, match=cause) as error:
        read_password(tmp_path / "password")
    assert "s3cret" not in str(error.value).replace(str(tmp_path), "")


def test_the_addresses_of_alerts_share_the_configs_256_kib(tmp_path):
    urls = "".join(f'"json://127.0.0.1/{n}",\n' for n in range(12_000))
    (tmp_path / "mosaic.toml").write_text(f"[alerts]\nurls = [{urls}]\n")
    with pytest.raises(ConfigError, match="larger than the limit of 256 KiB"):
        load_config(tmp_path / "mosaic.toml")
