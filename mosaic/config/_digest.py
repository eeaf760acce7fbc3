"""The settings of digests."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from mosaic.units import Duration

Day = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]

_ATOM = r"[A-Za-z0-9!#$%&'*+/=?^_`{|}~-]+"
_ADDRESS = re.compile(rf"(?!.*=\?){_ATOM}(?:\.{_ATOM})*@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)*")
_NAMED = re.compile(r"([^<>]*)<([^<>]*)>")
_PLACEHOLDER = re.compile(r"\{(user|login|domain)\}")


class DigestSettings(Struct, frozen=True, kw_only=True):
    """A weekly mail to each user whose jobs waste much, and a summary for the admin."""

    smtp: Annotated[str, Meta(description="The mail server's host. Default: none, so no digest is sent.")] = ""
    port: Annotated[
        int | None, Meta(description="The server's port. Default: 25, or 587 with `starttls` and 465 with `tls`.")
    ] = None
    security: Annotated[
        Literal["none", "starttls", "tls"], Meta(description="How the connection is encrypted and the server checked.")
    ] = "none"
    login: Annotated[str, Meta(description="The name to log in with, if the server asks for one.")] = ""
    password_file: Annotated[Path | None, Meta(description="A file that holds the password of `login`.")] = None
    sender: Annotated[
        str, Meta(description="Who the mails are from and replies go to, as `Name <address>` or an address.")
    ] = ""
    admins: Annotated[
        tuple[str, ...], Meta(description="The addresses that get the summary, and in a trial every mail.")
    ] = ()
    trial: Annotated[bool, Meta(description="Send every mail to `admins`, and count nobody as told.")] = False
    address: Annotated[
        str,
        Meta(
            description="The pattern of a user's address. `{user}` is the name as the pages show it; `{login}` and "
            "`{domain}` are the two parts of the scheduler's name."
        ),
    ] = ""
    address_file: Annotated[
        Path | None, Meta(description="A file of `user address` lines, or CSV. It goes before the pattern.")
    ] = None
    threshold: Annotated[
        float, Meta(ge=0, le=1e15, description="The core-hours that a user's habits must cost for a digest.")
    ] = 100
    habits: Annotated[int, Meta(ge=1, le=20, description="How many habits a digest tells of, at most.")] = 3
    gap: Annotated[Duration, Meta(description="The least time between two digests to one user.")] = Duration(6 * 86400)
    exempt: Annotated[
        tuple[str, ...], Meta(description="Users who get no digest; `*` and `?` work as in a shell.")
    ] = ()
    help: Annotated[str, Meta(description="The site's own words of help, which end each digest.")] = ""
    templates: Annotated[Path | None, Meta(description="A folder of templates that replace mosaic's.")] = None
    day: Annotated[Day, Meta(description="The day on which `mosaic run` sends them.")] = "monday"
    hour: Annotated[int, Meta(ge=0, le=23, description="The hour of that day, in the host's time zone.")] = 8
    least_jobs: Annotated[
        int, Meta(ge=1, le=1 << 30, description="How many jobs before and since it takes to tell whether it helped.")
    ] = 3


def is_address(text: str) -> bool:
    """Tell whether a text is exactly one plain mail address, which no header or envelope can read as more."""
    return len(text) <= 254 and bool(_ADDRESS.fullmatch(text))


def name_and_address(text: str) -> tuple[str, str]:
    """Split `Name <address>`. A bare address has no name."""
    found = _NAMED.fullmatch(text.strip())
    return (found[1].strip().strip('"'), found[2].strip()) if found else ("", text.strip())


def filled(pattern: str, **values: str) -> str:
    """Put `user`, `login` and `domain` into the pattern of an address."""
    return _PLACEHOLDER.sub(lambda found: values[found[1]], pattern.strip())


def digest_problems(settings: DigestSettings) -> Iterator[str]:
    """Yield a line for each setting that cannot work, starting with its key."""
    given = [("sender", settings.sender)] * bool(settings.sender) + [("admins", each) for each in settings.admins]
    for key, text in given:
        if not text.isprintable() or not is_address(name_and_address(text)[1]):
            yield f"digest.{key}: {text[:80]!r} is not one address; write it like hpc@example.org"
    example = filled(settings.address, user="ada", login="ada", domain="example.org")
    if settings.address and not re.search(r"\{(user|login)\}", settings.address):
        yield 'digest.address: is the same for everybody; write it like "{user}@example.org"'
    elif settings.address and ("{" in example or not (is_address(example) or settings.address.strip() == "{user}")):
        yield 'digest.address: gives no address; write it like "{user}@example.org" or "{login}@{domain}"'
    if settings.port is not None and not 0 < settings.port < 65536:
        yield "digest.port: must be from 1 to 65535"
    if bool(settings.login) != bool(settings.password_file):
        yield "digest.login: goes together with `password_file`; set both or neither"
    elif settings.login and settings.security == "none":
        yield 'digest.login: the password would go unencrypted; set `security` to "starttls" or "tls"'
    if not settings.smtp:
        return
    if not re.fullmatch(r"(?a)[\w-]{1,63}(\.[\w-]{1,63})*\.?|[0-9a-fA-F]*:[0-9a-fA-F]*:[0-9a-fA-F:]*", settings.smtp):
        yield "digest.smtp: must be a host alone, like mail.example.org; the port goes in `port`"
    if not settings.sender:
        yield "digest.sender: is missing; it is who the mails are from"
    if not settings.admins:
        yield "digest.admins: is missing; it is who gets the summary"
    if not (settings.address or settings.address_file or settings.trial):
        yield 'digest.address: is missing; give a pattern like "{user}@example.org", or an `address_file`'
