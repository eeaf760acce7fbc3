import os
import time

import pytest

from mosaic.config import Config
from mosaic.errors import PublishError
from mosaic.site.publish import POINTER, publishing


def put(out, *names, text=b"new"):
    with publishing(Config(out=out)) as (generation, public, admin):
        for folder in (public, admin):
            folder.put_data("data.js", text)
            folder.put(POINTER, generation.encode())
            for name in names:
                folder.put(name, text)
    return out / "public/data" / generation


def age(generation, seconds):
    for ledger in generation.parents[2].glob(f"*/data/{generation.name}/.written-*"):
        os.utime(ledger, (time.time() - seconds,) * 2)


def files(out):
    return {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}


def test_a_run_that_fails_leaves_both_sites_as_they_were(tmp_path):
    def fail():
        with publishing(Config(out=tmp_path)) as (_, public, admin):
            public.put("index.html", b"half")
            admin.put_data("data.js", b"half")
            raise OSError(28, "No space left on device")

    put(tmp_path, "index.html")
    before = files(tmp_path)
    with pytest.raises(PublishError, match="No space left"):
        fail()
    assert files(tmp_path) == before


def test_a_generation_stays_for_three_intervals(tmp_path):
    old, recent = put(tmp_path), put(tmp_path)
    age(old, 1000)
    age(recent, 700)
    put(tmp_path)
    assert [old.exists(), recent.exists()] == [False, True]


def test_the_generation_that_open_pages_use_outlasts_the_run_that_replaces_it(tmp_path):
    shown = put(tmp_path)
    age(shown, 10**5)
    put(tmp_path)
    assert shown.exists()
    put(tmp_path)
    assert not shown.exists()


def test_runs_in_quick_succession_do_not_pile_up(tmp_path):
    for _ in range(20):
        last = put(tmp_path)
    assert len(list(last.parent.glob("2*"))) == 12


def test_only_files_that_mosaic_wrote_are_deleted(tmp_path):
    old = put(tmp_path, "index.html", "movie/old.png")
    foreign = [old / "notes.txt", tmp_path / "public/movie/mine.png", old.parent / "20200101T000000-abcdef/x"]
    for path in foreign:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    put(tmp_path, "index.html")
    age(old, 1000)
    put(tmp_path, "index.html")
    assert all(path.exists() for path in (*foreign, tmp_path / "public/index.html"))
    assert not any(path.exists() for path in (old / "data.js", tmp_path / "public/movie/old.png"))


def test_the_live_generation_outlasts_any_age(tmp_path):
    live = put(tmp_path)
    age(live, 10**7)
    with pytest.raises(KeyError), publishing(Config(out=tmp_path)):
        raise KeyError
    assert (live / "data.js").exists()


def test_an_unknown_web_group_is_named(tmp_path):
    with pytest.raises(PublishError, match=r"no group 'nobody-has-this'.*web_group"):
        publishing(Config(out=tmp_path, web_group="nobody-has-this")).__enter__()
