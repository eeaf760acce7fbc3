"""Each user's mail address, from the site's file or its pattern."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from mosaic import limits
from mosaic.analysis._people import Person
from mosaic.config._digest import DigestSettings, filled, is_address, name_and_address
from mosaic.errors import MosaicError
from mosaic.textfiles import read_utf8
from mosaic.units import printable

_LONGEST_LINE = 4096
_USER_TITLES = ("username", "user", "login", "loginname", "userid", "netid", "uid", "account", "owner", "name")
"""Best first: beside a login, "name" is the person's own."""
_ADDRESS_TITLES = ("email", "emailaddress", "mail", "mailaddress", "address")
_FILE_FORM = "each line should be like `ada ada@example.org`"
_COMMENT = re.compile(r"(?:^|\s)#.*")
_QUOTED_CELL = re.compile(r"""(?<![^\t;,|\n])"(?:[^"]|""){0,4096}"(?![^\t;,|\n])|(?<![^\n])#.*""")
"""Or a comment, whose quotes open no cell."""
_MAILTO = re.compile(r"(?<![^<])mailto:")
"""Only where an address begins: cut out of a word, it would leave somebody else's."""
_WORDS = re.compile(r"((?:mailto:)?[^\s:=]+)(?:\s*[:=]\s*|\s+)(.*)")
_USER_AND_ADDRESS = re.compile(r"[^\s:=]+(?<!mailto)[\s:=]+(?:mailto:)?[^\s:=<@]+@")


class NoAddressError(MosaicError):
    """It is not known where a user's mail should go."""


class _Columns(NamedTuple):
    user: int
    address: int


class AddressFile:
    """A file of users and their addresses: two words a line, an aliases file, or a spreadsheet's CSV.

    A faulty line costs only its own user. Raises MosaicError if the file as a whole is of no use.
    """

    def __init__(self, path: Path) -> None:
        self.addresses: dict[str, str] = {}
        self.faults: dict[str, str] = {}
        """By the user whom the line names."""
        self._path, self._folded = path, dict[str, set[str]]()
        try:
            text = read_utf8(path, limits.SETTINGS_BYTES).decode()
        except ValueError as error:
            raise MosaicError(printable(f"{path} {error}")) from None
        if "\0" in text.strip("\0"):
            raise MosaicError(f"{path} is not text; save a spreadsheet as CSV")
        if not text.strip():  # as a failed export leaves it
            raise MosaicError(f"{path} is empty; {_FILE_FORM}, or begin with # if there is no address yet")
        self._read(text)
        if not self.addresses and any(_rows(text)):
            raise MosaicError(next(iter(self.faults.values()), f"{path} has no address; {_FILE_FORM}"))

    def find(self, names: Sequence[str]) -> str | None:
        """Return the address under the first of these names that is listed, in any case. Raises NoAddressError."""
        for name in names:
            listed = self._folded.get(name.casefold(), set())
            if name in listed or len(listed) == 1:
                name = name if name in listed else min(listed)
                if name in self.faults:
                    raise NoAddressError(self.faults[name])
                return self.addresses[name]
        return None

    def _read(self, text: str) -> None:
        columns: _Columns | None = None
        for number, cells in _rows(text):
            if header := _header(cells):
                columns = header
            elif columns and max(columns) < len(cells):
                self._add(number, cells[columns.user], [cells[columns.address]])
            elif cells := list(filter(None, cells)):
                if len(cells) == 2 and "@" in cells[0] and "@" not in cells[1] and _is_one_word(cells[1]):
                    cells.reverse()
                # A title or a date above the first address is no user's line.
                if self.addresses or columns or any("@" in cell for cell in cells) or _is_pair(cells):
                    self._add(number, cells[0], [cell for cell in cells[1:] if "@" in cell] or cells[1:2] or [""])

    def _add(self, number: int, user: str, written: Sequence[str]) -> None:
        address = name_and_address(_MAILTO.sub("", written[0]))[1]
        if not _is_one_word(user):
            fault = "it does not begin with a user's name, and no header such as `user,email` names the columns"
        elif len(written) > 1:
            fault = f"{user[:80]} has several addresses; keep one, or name the columns in a header such as `user,email`"
        elif not is_address(address):
            fault = f"{user[:80]} has " + (f"{address[:80]!r}, which is not one address" if address else "no address")
        elif self.addresses.setdefault(user, address).casefold() != address.casefold():
            fault = f"{user[:80]} has another address further up; keep one"
        else:
            fault = ""
        self._folded.setdefault(user.casefold(), set()).add(user)
        if fault:
            self.faults.setdefault(user, printable(f"{self._path}: line {number}: {fault}"))


class Addresses:
    """Raises MosaicError if the file cannot be read, since the pattern might then reach the wrong people."""

    def __init__(self, settings: DigestSettings) -> None:
        self._pattern = settings.address
        self.file = AddressFile(settings.address_file) if settings.address_file else None

    def of(self, person: Person, full_name: str) -> str:
        """Return where a person's mail goes. Raises NoAddressError."""
        if self.file and (address := self.file.find([full_name, person.key, person.name])):
            return address
        if not self._pattern:
            raise NoAddressError("they are not in `address_file`" if self.file else "no `address` is set")
        login, _, domain = full_name.partition("@")
        if is_address(address := filled(self._pattern, user=person.name, login=login, domain=domain)):
            return address
        raise NoAddressError(
            printable(f"the pattern gives {address[:80]!r}, which is not an address; list them in `address_file`")
            + (", or their domain in `strip_domains`" if "@" in person.name else "")
        )


def _rows(text: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and cells of each line that has any. A rule such as `|---|---|` has none."""
    separator, width = "", 0
    for number, line in _lines(text):
        if len(line) > _LONGEST_LINE:
            line = line[:_LONGEST_LINE] + "…"  # so that an address which is cut is none
        line = line.strip("\0\x1a\ufeff").replace("\u200b", "")
        # Under a header, a whole row is split as the header was, whatever its other cells hold.
        if separator and not line.lstrip(" ").startswith("#") and len(cells := _split(line, separator)) >= width:
            cells = [_COMMENT.sub("", cell) for cell in cells]
        else:
            cells = _cells(line := line if '"' in line.partition("#")[0] else _COMMENT.sub("", line))
        if re.search(r"[^\W_]", "".join(cells)):
            cells = [cell.strip().strip("\"'“”") for cell in cells]
            if _header(cells) and (commonest := _separator(line)) in line:
                separator, width = commonest, len(cells)
            yield number, cells


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Yield each line after its number. A line break in a spreadsheet's quoted cell becomes a space."""
    number = 1
    # The text has plain line ends, so "\r" is free to stand for such a break.
    for line in _QUOTED_CELL.sub(lambda cell: cell[0].replace("\n", "\r"), text).split("\n"):
        yield number, line.replace("\r", " ")
        number += 1 + line.count("\r")


def _cells(line: str) -> list[str]:
    bare = re.sub(r'"[^"]*"', "", line).strip()
    separator, words = _separator(bare), _WORDS.fullmatch(line.strip())
    # In `ada: a@example.org, b@example.org` the comma only parts the addresses.
    if separator in bare and not _USER_AND_ADDRESS.match(bare.partition(separator)[0]):
        return _split(line, separator)
    if not words:
        return [line]
    return [words[1], words[2]] if "<" in words[2] else [words[1], *_COMMENT.sub("", words[2]).split()]


def _separator(line: str) -> str:
    return max("\t;,|", key=line.count)


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _header(cells: Sequence[str]) -> _Columns | None:
    if any("@" in cell for cell in cells):
        return None
    titles = [re.sub(r"[\W_]", "", cell.lower()) for cell in cells]
    user, address = ([titles.index(t) for t in known if t in titles] for known in (_USER_TITLES, _ADDRESS_TITLES))
    return _Columns(user[0], address[0]) if user and address else None


def _is_one_word(text: str) -> bool:
    return len(text.split()) == 1


def _is_pair(cells: Sequence[str]) -> bool:
    """Tell whether a line without "@" looks like a user and a mistyped address."""
    return len(cells) == 2 and _is_one_word(cells[0]) and bool(re.search(r"\w\.[a-z]{2,}$", cells[1]))
