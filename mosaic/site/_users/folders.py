"""The folder `users/`. Each file is replaced whole, and only if it has changed. Failures are OSErrors."""

import os
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path

PAGE, STYLE, SCRIPT = "index.html", "page.css", "page.js"
UPDATED = "@updated.js"
"""Every login may read it. No person's folder begins with "@"."""
_DRAFT = ".part"
_SIGNATURE = b'<meta name="generator" content="mosaic">'


class UserFolders:
    """As private as `admin/`: open to the owner, and to the web server's group if there is one."""

    def __init__(self, root: Path, group: int) -> None:
        self._root, self._group = root, group
        self._mode = 0o700 if group == -1 else 0o750

    def make(self) -> None:
        """Create `users/`, or mend its mode."""
        self._make(self._root)

    def put(self, folder: str, files: Mapping[str, bytes]) -> None:
        """Bring one person's folder up to date."""
        path = self._root / _in_utf8(folder)
        self._make(path)
        for name, data in files.items():
            self._put(path, name, data)

    def put_updated(self, data: bytes) -> None:
        """Write the one file that all pages share."""
        self._put(self._root, UPDATED, data)

    def remove(self) -> None:
        """Remove `users/`, if mosaic wrote it."""
        if os.access(updated := self._root / UPDATED, os.F_OK):
            self.remove_all_but(())
            updated.unlink()
            with suppress(OSError):  # someone else has put a file there
                self._root.rmdir()

    def remove_all_but(self, wanted: Collection[str]) -> None:
        """Remove the other pages. What mosaic did not write stays."""
        names = set(map(_in_utf8, wanted))
        for folder in self._root.iterdir():
            if folder.name not in names and not folder.is_symlink() and _is_ours(folder):
                for name in (STYLE, SCRIPT, _DRAFT, PAGE):
                    (folder / name).unlink(missing_ok=True)
                with suppress(OSError):  # someone else has put a file there
                    folder.rmdir()

    def _make(self, path: Path) -> None:
        with suppress(FileExistsError):
            path.mkdir(0o700)
        # `users/` itself may be a link to another disk.
        descriptor = os.open(path, os.O_RDONLY | os.O_DIRECTORY | (0 if path == self._root else os.O_NOFOLLOW))
        try:
            if not self._is_private(os.fstat(descriptor), self._mode):
                os.fchown(descriptor, -1, self._group)
                os.fchmod(descriptor, self._mode)
        finally:
            os.close(descriptor)

    def _put(self, folder: Path, name: str, data: bytes) -> None:
        path, mode = folder / name, self._mode & 0o666
        with suppress(FileNotFoundError):
            found = path.lstat()
            if found.st_size == len(data) and self._is_private(found, mode) and path.read_bytes() == data:
                return
        draft = folder / _DRAFT
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags | os.O_NOFOLLOW, 0o600)) as file:
            os.fchown(file.fileno(), -1, self._group)
            os.fchmod(file.fileno(), mode)
            file.write(data)
        draft.replace(path)

    def _is_private(self, found: os.stat_result, mode: int) -> bool:
        return found.st_mode & 0o777 == mode and self._group in (-1, found.st_gid)


def _in_utf8(name: str) -> str:
    """Spell a file's name as web servers ask for it, whatever the locale."""
    return os.fsdecode(name.encode())


def _is_ours(folder: Path) -> bool:
    try:
        with (folder / PAGE).open("rb") as page:
            return _SIGNATURE in page.read(200)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return False
