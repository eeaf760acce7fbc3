"""Putting a mail together, and handing it to the site's mail server."""

import smtplib
import ssl
from collections.abc import Sequence
from contextlib import suppress
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate, make_msgid
from pathlib import Path
from typing import NamedTuple

from mosaic import limits
from mosaic.config._digest import DigestSettings, name_and_address
from mosaic.errors import MosaicError
from mosaic.textfiles import read_utf8
from mosaic.units import printable

TIMEOUT = 60
_PORTS = {"none": 25, "starttls": 587, "tls": 465}
_LONGEST_SUBJECT = 200


class Mail(NamedTuple):
    subject: str
    text: str
    html: str | None


class ServerError(MosaicError):
    """The server takes no mail from us now, whoever it is for."""


class RefusedError(MosaicError):
    """The server has not taken this mail."""

    def __init__(self, why: str, temporary: bool) -> None:
        super().__init__(why)
        self.temporary = temporary


class UnsureError(MosaicError):
    """The connection broke while the mail was handed over, so it may have gone out or not."""


class Server:
    """One connection to the mail server, which is made when it is needed, and again if the server has closed it."""

    def __init__(self, settings: DigestSettings) -> None:
        self._settings, self._port = settings, settings.port or _PORTS[settings.security]
        self.name = f"{settings.smtp}, port {self._port}"
        self._open: smtplib.SMTP | None = None

    def ready(self) -> smtplib.SMTP:
        """Return a connection that has just answered. Raises ServerError."""
        with suppress(OSError):
            if self._open and self._open.rset()[0] == 250:
                return self._open
        self.close()
        try:
            return self._connect()
        except (OSError, UnicodeError) as error:
            self.close()
            raise ServerError(f"cannot send through {self.name}: {_cause(error)}") from None

    def send(self, mail: Mail, to: Sequence[str], now: float) -> list[str]:
        """Send one mail, and return a line for each address that was refused while others were not.

        Raises ServerError, RefusedError or UnsureError.
        """
        name, sender = name_and_address(self._settings.sender)
        message = _message(mail, Address(name, addr_spec=sender), to, now).as_bytes()
        try:
            server = self._begin(sender)
            answers = {address: server.rcpt(address) for address in to}
        except OSError as error:
            self.close()
            raise RefusedError(f"the connection broke: {_cause(error)}", temporary=True) from None
        refused = {address: _refusal(*answer) for address, answer in answers.items() if answer[0] not in (250, 251)}
        if len(refused) == len(answers):
            raise refused[to[0]]
        try:
            code, answer = server.data(message)
        except smtplib.SMTPDataError as error:
            raise _refusal(error.smtp_code, error.smtp_error) from None
        except OSError as error:
            self.close()
            raise UnsureError(_cause(error)) from None
        if code != 250:
            raise _refusal(code, answer)
        return [f"{address}: {error}" for address, error in refused.items()]

    def close(self) -> None:
        if server := self._open:
            self._open = None
            with suppress(OSError):
                server.quit()
            server.close()

    def _begin(self, sender: str) -> smtplib.SMTP:
        """Begin a mail. A server may take only so many on one connection, so a refusal gets a second one."""
        for _ in range(2):
            code, answer = (server := self.ready()).mail(sender)
            if code == 250:
                return server
            self.close()
        raise ServerError(f"{self.name} refuses mail from {sender}: it answered {_answer(code, answer)}")

    def _connect(self) -> smtplib.SMTP:
        settings, place = self._settings, (self._settings.smtp, self._port)
        if settings.security == "tls":
            self._open = smtplib.SMTP_SSL(*place, timeout=TIMEOUT, context=ssl.create_default_context())
        else:
            self._open = smtplib.SMTP(*place, timeout=TIMEOUT)
        if settings.security == "starttls":
            self._open.starttls(context=ssl.create_default_context())
        self._open.ehlo_or_helo_if_needed()
        if settings.password_file:
            self._open.login(settings.login, read_password(settings.password_file))
        return self._open


def read_password(file: Path) -> str:
    """Return a file's one line, without the blanks around it. Raises OSError."""
    try:
        password = read_utf8(file, limits.PASSWORD_BYTES).decode().strip()
    except ValueError as error:
        raise OSError(f"{file} {error}") from None
    if not password or "\n" in password:
        raise OSError(f"{file} {'has several lines' if password else 'is empty'}; it should hold the password alone")
    return password


def _message(mail: Mail, sender: Address, to: Sequence[str], now: float) -> EmailMessage:
    message = EmailMessage(SMTP)
    message["From"], message["To"] = sender, [Address(addr_spec=each) for each in to]
    # The library would decode "=?utf-8?q?=0A?=" in a subject, and write the line break into the header.
    message["Subject"] = " ".join(printable(mail.subject).split()).replace("=?", "= ?")[:_LONGEST_SUBJECT]
    message["Date"], message["Message-ID"] = formatdate(now, localtime=True), make_msgid(domain=sender.domain)
    message["Auto-Submitted"] = "auto-generated"  # so that no holiday notice answers it
    message.set_content(mail.text, cte="quoted-printable")
    if mail.html:
        message.add_alternative(mail.html, subtype="html", cte="quoted-printable")
    return message


def _refusal(code: int, answer: bytes | str) -> RefusedError:
    return RefusedError(f"the server answered {_answer(code, answer)}", temporary=code < 500)


def _cause(error: Exception) -> str:
    if isinstance(error, smtplib.SMTPResponseException):
        return f"it answered {_answer(error.smtp_code, error.smtp_error)}"
    if isinstance(error, UnicodeError):  # its text would quote the password
        return "the login and the password must be ASCII"
    return printable(getattr(error, "strerror", None) or str(error))[:200]


def _answer(code: int, text: bytes | str) -> str:
    return printable(f"{code} {text.decode(errors='replace') if isinstance(text, bytes) else text}")[:200]
