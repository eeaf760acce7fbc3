import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from mosaic.files import locked, private_folder, write_atomic


def test_writers_that_race_leave_one_whole_file(tmp_path):
    path = tmp_path / "file"

    def write_and_read(number):
        write_atomic(path, bytes([number]) * 100_000)
        return path.read_bytes()

    with ThreadPoolExecutor(4) as pool:
        assert {(len(data), len(set(data))) for data in pool.map(write_and_read, range(40))} == {(100_000, 1)}
    assert list(tmp_path.iterdir()) == [path]


def test_the_draft_of_a_killed_writer_is_used_up(tmp_path):
    (tmp_path / ".file.part").write_bytes(b"half of something long")
    write_atomic(tmp_path / "file", b"new")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("file", b"new")]


def test_a_private_folder_that_was_opened_is_closed_again(tmp_path):
    tmp_path.chmod(0o755)
    assert stat.S_IMODE(private_folder(tmp_path).stat().st_mode) == 0o700


def test_a_lock_has_one_holder(tmp_path):
    with locked(tmp_path / "lock", wait=0), pytest.raises(TimeoutError), locked(tmp_path / "lock", wait=0.05):
        pass
