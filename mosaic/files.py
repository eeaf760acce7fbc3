"""Files that survive a crash, a full disk, a second writer and any umask. Failures are OSErrors."""

import contextlib
import errno
import fcntl
import os
import pwd
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

_OPEN = os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW


def write_atomic(path: Path, data: bytes, mode: int = 0o600) -> None:
    """Replace a file, so that a reader finds the old content or the new, even after a power cut."""
    # The draft has one fixed name, so writers that are killed leave one behind between them, not one each.
    draft = path.with_name(f".{path.name}.part")
    with locked(draft, wait=60) as descriptor:
        try:
            os.ftruncate(descriptor, 0)
            os.fchmod(descriptor, mode)
            with open(descriptor, "wb", closefd=False) as file:
                file.write(data)
            os.fsync(descriptor)
            draft.replace(path)
        except OSError:
            draft.unlink(missing_ok=True)
            raise
    _sync(path.parent)


def make_folder(path: Path, mode: int = 0o755) -> Path:
    """Create a folder with this mode, and its missing parents open to all. What exists is left as it is."""
    if not path.is_dir():
        make_folder(path.parent)
        try:
            path.mkdir(mode)
        except FileExistsError:
            if not path.is_dir():
                raise NotADirectoryError(errno.ENOTDIR, f"{path} is not a folder") from None
        else:
            path.chmod(mode)
    return path


def private_folder(path: Path) -> Path:
    """Create a folder if need be, and close it to all but its owner.

    Another user's folder is refused even to root, whose files its owner could not read on the next run.
    """
    status = make_folder(path, 0o700).stat()
    if status.st_uid != os.geteuid():
        raise PermissionError(errno.EACCES, f"it belongs to the user {user_name(status.st_uid)}")
    if status.st_mode & 0o777 != 0o700:
        path.chmod(0o700)
    return path


@contextlib.contextmanager
def locked(path: Path, wait: float) -> Iterator[int]:
    """Hold a lock, which dies with the process, on an open file. Raises TimeoutError after `wait` seconds."""
    end = time.monotonic() + wait
    while True:
        descriptor = os.open(path, _OPEN, 0o600)
        try:
            if _claim(descriptor, path):
                os.fchmod(descriptor, 0o600)
                yield descriptor
                return
        finally:
            # Closing would not be enough while a forked process has the file open too.
            with contextlib.suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_UN)
            os.close(descriptor)
        if time.monotonic() >= end:
            raise TimeoutError(errno.ETIMEDOUT, f"another process holds {path}")
        time.sleep(0.02)


def why_unwritable(folder: Path) -> str | None:
    """Return what the system says to a write in the folder; None if it works."""
    try:
        with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
            file.write(b"mosaic")
            os.fsync(file.fileno())
    except OSError as error:
        return error.strerror
    return None


def user_name(uid: int) -> str:
    """The name of a user, or the number where it has none."""
    try:
        return pwd.getpwuid(uid).pw_name
    except KeyError:
        return str(uid)


def _claim(descriptor: int, path: Path) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # The last holder may have renamed or removed the file since it was opened.
        return os.path.samestat(os.fstat(descriptor), path.stat())
    except (BlockingIOError, FileNotFoundError):
        return False


def _sync(folder: Path) -> None:
    # Some network file systems refuse to sync a folder.
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
