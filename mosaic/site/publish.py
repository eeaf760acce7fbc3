"""Writing a site so that no reader meets it half-written, and removing only what mosaic itself wrote.

Each run is a generation, with a folder of its own under `data/`. Files with fixed names wait there until both sites
are complete, and are then renamed into place, pages last. The folder's manifest names every file before it is made.
"""

import contextlib
import grp
import hashlib
import os
import re
import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from mosaic.config import Config
from mosaic.errors import PublishError
from mosaic.files import make_folder

Content = bytes | Iterable[bytes]
"""A large file comes in pieces, so that it is never in memory whole."""

POINTER = "data/current.js"
"""Names the generation that open pages should move to. It is renamed last of all."""

_MANIFEST = ".written-1"
_PATH = re.compile(r"[\w.-]+(?:/[\w.-]+)*")
_GENERATION = re.compile(r"\d{8}T\d{6}-[0-9a-f]{6}")
_KEEP_INTERVALS = 3
_KEEP_AT_MOST = 12


class Folder:
    """`public/` or `admin/`, while one generation is written into it."""

    def __init__(self, root: Path, generation: str, mode: int, group: int = -1) -> None:
        self._root, self._mode, self._group = root, mode, group
        self._own = f"data/{generation}"
        self._manifest = root / self._own / _MANIFEST
        self._made: set[Path] = set()
        self._replaced = ""

    def begin(self) -> None:
        self._make_folder(self._root / self._own)
        self._write(f"{self._own}/{_MANIFEST}", b"")

    def put_data(self, name: str, data: Content) -> None:
        """Add a file to this generation's own folder."""
        self._note(f"{self._own}/{name}")
        self._write(f"{self._own}/{name}", data)

    def put(self, path: str, data: Content) -> None:
        """Add a file with a fixed name."""
        self._make_folder((self._root / path).parent)
        self._note(path)
        self.put_data(_staged(path), data)

    def put_changed(self, path: str, data: bytes) -> None:
        """Add a file with a fixed name, unless it is there already with this content."""
        if (old := self.published(path)) and old.stat().st_size == len(data) and old.read_bytes() == data:
            self.keep(path)
        else:
            self.put(path, data)

    def put_once(self, path: str, make: Callable[[], bytes]) -> None:
        """Add a file whose name stands for its content, unless an earlier run has."""
        if self.published(path):
            self.keep(path)
        else:
            self.put(path, make())

    def published(self, path: str) -> Path | None:
        """Return the file that an earlier run has put there, if it is still fit to serve."""
        with contextlib.suppress(FileNotFoundError):
            found = (file := self._root / path).stat()
            if found.st_size and found.st_mode & 0o777 == self._mode & 0o666 and self._group in (-1, found.st_gid):
                return file
        return None

    def keep(self, path: str) -> None:
        """Make a published file a part of this generation too, so that it is not pruned."""
        self._note(path)

    def commit(self) -> None:
        self._replaced = self._pointer()
        noted = dict.fromkeys(self._manifest.read_text().splitlines())
        for path in sorted(noted, key=lambda path: (path == POINTER, path.endswith(".html"))):
            if (waiting := f"{self._own}/{_staged(path)}") in noted:
                (self._root / waiting).replace(self._root / path)

    def abandon(self) -> None:
        self._remove(self._root / self._own, lambda path: path.startswith(self._own))

    def prune(self, now: float, keep_seconds: float) -> None:
        """Remove old generations, and the files with fixed names that no remaining generation has written."""
        if not (pointer := self._pointer()):
            return
        manifests = [path for path in self._root.glob(f"data/*/{_MANIFEST}") if _GENERATION.fullmatch(path.parent.name)]
        written = {manifest.parent: manifest.stat().st_mtime for manifest in manifests}
        newest_first = sorted(written, key=lambda folder: abs(now - written[folder]))
        # A run that was killed among its renames has left pages that point to it, until the next run commits.
        live = max((moment for folder, moment in written.items() if folder.name in pointer), default=float("inf"))
        committed = self._own.removeprefix("data/") in pointer
        old = [
            folder
            for rank, folder in enumerate(newest_first)
            if folder.name not in pointer and (committed or written[folder] < live)
            if rank >= _KEEP_AT_MOST or abs(now - written[folder]) > keep_seconds
            if not (committed and folder.name in self._replaced)  # open pages still use it, however old it is
        ]
        kept = {path for folder in written if folder not in old for path in _listed_files(folder)} if old else set()
        for folder in old:
            self._remove(folder, lambda path: path not in kept)

    def _pointer(self) -> str:
        try:
            return (self._root / POINTER).read_text(errors="replace")
        except FileNotFoundError:
            return ""

    def _remove(self, folder: Path, unwanted: Callable[[str], bool]) -> None:
        for path in filter(unwanted, _listed_files(folder)):
            (self._root / path).unlink(missing_ok=True)
        (folder / _MANIFEST).unlink(missing_ok=True)
        with contextlib.suppress(OSError):  # someone else has put a file there
            folder.rmdir()

    def _note(self, path: str) -> None:
        with self._manifest.open("ab") as manifest:
            manifest.write(f"{path}\n".encode())

    def _write(self, path: str, data: Content) -> None:
        with open(self._root / path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            os.fchown(file.fileno(), -1, self._group)
            os.fchmod(file.fileno(), self._mode & 0o666)
            file.writelines([data] if isinstance(data, bytes) else data)

    def _make_folder(self, folder: Path) -> None:
        if folder not in self._made:
            if folder != self._root:
                self._make_folder(folder.parent)
            folder.mkdir(0o700, exist_ok=True)
            os.chown(folder, -1, self._group)
            folder.chmod(self._mode)
            self._made.add(folder)


@contextlib.contextmanager
def publishing(config: Config) -> Iterator[tuple[str, Folder, Folder]]:
    """A new generation's name, and the public and admin folders. What is put in them appears if the block succeeds."""
    now = time.time()
    generation = time.strftime("%Y%m%dT%H%M%S-", time.gmtime(now)) + secrets.token_hex(3)
    group = group_id(config.web_group)
    public = Folder(config.out / "public", generation, 0o755)
    admin = Folder(config.out / "admin", generation, 0o700 if group == -1 else 0o750, group)
    keep = max(_KEEP_INTERVALS * config.interval, 60)
    try:
        make_folder(config.out)
        try:
            for folder in (public, admin):
                folder.prune(now, keep)  # first too, as the disk may be full of them
                folder.begin()
            yield generation, public, admin
        except BaseException:
            for folder in (public, admin):
                with contextlib.suppress(OSError):
                    folder.abandon()
            raise
        for folder in (public, admin):
            folder.commit()
        for folder in (public, admin):
            folder.prune(now, keep)
    except OSError as error:
        where = error.filename or config.out
        raise PublishError(f"cannot write {where}: {error.strerror}; fix that, or change `out`") from None


def group_id(name: str) -> int:
    if not name:
        return -1
    try:
        group = grp.getgrnam(name).gr_gid
    except KeyError:
        raise PublishError(f"there is no group {name!r}; set `web_group` to the web server's group") from None
    if os.geteuid() and group not in (os.getegid(), *os.getgroups()):
        raise PublishError(f"cannot give admin/ to the group {name!r} (`web_group`); add this user to that group")
    return group


def _staged(path: str) -> str:
    """Return the name under which a file waits in its generation's folder."""
    return ".staged-" + hashlib.sha256(path.encode()).hexdigest()[:16]


def _listed_files(folder: Path) -> list[str]:
    """The paths that a generation wrote. A last line without its end was cut off, and names nothing of ours."""
    try:
        *lines, _ = (folder / _MANIFEST).read_text(errors="replace").split("\n")
    except FileNotFoundError:
        return []
    return [line for line in lines if _PATH.fullmatch(line) and ".." not in line]
