"""Who is one person, and where that person's page is.

Equal names are one person in every source, and so are names that differ only in a domain which `strip_domains` spells
out. A domain that only a wildcard strips keeps people apart, although the admin's pages show them under one name.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple
from urllib.parse import quote

_PLAIN_NAME = re.compile(r"\w[\w.@+-]*")
_LONGEST_FOLDER = 200  # bytes


class Person(NamedTuple):
    """Somebody who has jobs."""

    key: str
    """The scheduler's name, less a domain that is spelled out. Nobody else's name changes it, so records store it."""
    name: str
    """The login that opens their page: the name that is shown, or `key` where several people are shown alike."""

    @property
    def folder(self) -> str:
        """Their folder under `users/`. Unless the name is plain, it ends in `~` and a digest, as no plain one does."""
        encoded = self.name.encode(errors="surrogatepass")
        if _PLAIN_NAME.fullmatch(self.name) and len(encoded) <= _LONGEST_FOLDER:
            return self.name
        return f"{re.sub('[^A-Za-z0-9]+', '_', self.name)[:40] or '_'}~{hashlib.sha256(encoded).hexdigest()[:20]}"

    @property
    def path(self) -> str:
        """The address of their page, relative to `base_url`."""
        return f"users/{quote(self.folder, safe='@')}/"


class People:
    """The people behind the names that the schedulers give."""

    def __init__(self, domains: Sequence[str], full_names: Iterable[str]) -> None:
        self._domains, self._spelled_out = domains, [each for each in domains if not is_wildcard(each)]
        keys = set(map(self._key, full_names))
        self._shown_alike = Counter(without_domain(key, domains) for key in keys)
        self._keys = keys

    def also(self, full_names: Iterable[str]) -> "People":
        """Return these people and some more, who may be their namesakes."""
        return People(self._domains, {*self._keys, *full_names})

    def of(self, full_name: str) -> Person:
        """Return the person behind a `Job.user`, a `Fold.full_user` or the ledger's `full_user`."""
        key = self._key(full_name)
        shown = without_domain(key, self._domains)
        namesakes = self._shown_alike[shown] - (key in self._keys)
        # With "@" left in it, the shown name might be somebody else's key.
        return Person(key, key if namesakes or "@" in shown else shown)

    def _key(self, full_name: str) -> str:
        return without_domain(full_name, self._spelled_out) if full_name.count("@") == 1 else full_name


def without_domain(user: str, domains: Sequence[str]) -> str:
    """Drop a name's domain if it matches one of the patterns."""
    name, at, domain = user.rpartition("@")
    return name if at and any(fnmatchcase(domain.lower(), d.lower().lstrip("@")) for d in domains) else user


def is_wildcard(domain: str) -> bool:
    """Tell whether an entry of `strip_domains` may match several domains."""
    return any(sign in domain for sign in "*?[")
