"""Asking slurmrestd. The token goes into a header and nowhere else."""

import base64
import os
import re

from mosaic import limits
from mosaic.collector import Deadline, Document, json_body, json_values
from mosaic.errors import SourceError
from mosaic.textfiles import read_utf8

from . import _json, _schema, _web
from ._kinds import kind_of
from ._settings import SlurmSource

_VERSIONS = (*range(44, 36, -1), *range(45, 50))
"""Each release serves three or four. Those whose shape is known come first."""
_TOKEN = re.compile(r"^\s*(?:export\s+)?(?:SLURM_JWT=)?[\"']?([\w.+/-]{16,}=*)[\"']?\s*$", re.MULTILINE | re.ASCII)
_USER = re.compile(rb'"sun"\s*:\s*"([\w.@-]+)"')
_NEW_TOKEN = "get one with `scontrol token lifespan=SECONDS`"


class Rest:
    """One collection's requests."""

    def __init__(self, settings: SlurmSource, deadline: Deadline) -> None:
        self._settings, self._deadline = settings, deadline
        self._token = _token(settings)
        self.user = _user(self._token)
        self.version = ""
        """The API's, once a request has been answered."""

    def document(self, what: str) -> Document:
        """The list of "nodes", "jobs", "partitions" or "reservations"."""
        document = self.get("slurm", what)
        if kind_of(document) != "json":
            raise SourceError(f"slurmrestd at {self._settings.url} {_fault(200, document, 'slurm')}")
        return document

    def get(self, service: str, path: str, timeout: float | None = None) -> Document:
        """Return the answer of the controller, "slurm", or of the database, "slurmdb"."""
        # Old releases also want the name of the token's user.
        headers = {"Accept": "application/json", "X-SLURM-USER-TOKEN": self._token}
        headers |= {"X-SLURM-USER-NAME": self.user} if self.user else {}
        for version in [self.version] if self.version else [f"v0.0.{version}" for version in _VERSIONS]:
            left = self._deadline.left(self._settings.timeout if timeout is None else timeout)
            status, body = _web.get("slurmrestd", self._settings.url, f"/{service}/{version}/{path}", left, headers)
            document = Document(f"{path.partition('?')[0]}.json", body.replace(self._token.encode(), b"(token)"))
            if status != 404:
                self.version = version
                break
        if status == 200 and json_body(document) is not None:
            return document
        raise SourceError(f"slurmrestd at {self._settings.url} {_fault(status, document, service)}")


def _user(token: str) -> str:
    """Return the name that a token holds, if it holds one."""
    try:
        user = _USER.search(base64.urlsafe_b64decode(token.split(".")[1] + "=="))
    except (IndexError, ValueError):
        return ""
    return user[1].decode() if user else ""


def _token(settings: SlurmSource) -> str:
    """Read for every collection, so that whatever renews it needs no restart."""
    if not settings.token_file:
        text, where = os.environ.get(settings.token_env, ""), f"${settings.token_env}"
    else:
        try:
            text, where = read_utf8(settings.token_file, limits.SETTINGS_BYTES).decode(), str(settings.token_file)
        except ValueError as error:
            raise SourceError(f"the token file {settings.token_file} {error}") from None
    if not (found := _TOKEN.search(text)):
        raise SourceError(f"{where} holds no token for slurmrestd; {_NEW_TOKEN}, and name its file in `token_file`")
    return found[1]


def _fault(status: int, document: Document, service: str) -> str:
    if status in (401, 403, 511):
        return f"refused the token (HTTP {status}); it may have expired: {_NEW_TOKEN}"
    if status in (301, 302, 303, 307, 308):
        return f"redirects (HTTP {status}), and the token is not sent on; set `url` to the final address"
    if status == 404 and service == "slurmdb":
        return "serves no accounting; it needs slurmdbd, and openapi/slurmdbd among its plug-ins"
    if status == 404:
        return "serves no version of the API that mosaic knows; check `url`"
    if kind_of(document) != "json":
        return f"did not answer with Slurm's JSON (HTTP {status}); check `url`"
    complaints = "; ".join(_json.complaint(reply) for reply in json_values(document, _schema.Reply))
    daemon = "slurmdbd" if service == "slurmdb" else "`scontrol ping`"
    return f"failed (HTTP {status}): {complaints or 'no reason given'}; check {daemon} and the token"
