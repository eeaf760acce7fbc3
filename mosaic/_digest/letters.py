"""The mails' words, from templates/mail/ or the site's own templates."""

import re
import textwrap
import traceback
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path

from jinja2 import ChoiceLoader, DictLoader, Environment, StrictUndefined, select_autoescape
from markupsafe import Markup, escape

from mosaic import limits
from mosaic._digest.plan import Due
from mosaic._digest.smtp import Mail
from mosaic._told.progress import Progress
from mosaic.config import Config
from mosaic.errors import MosaicError
from mosaic.textfiles import read_utf8
from mosaic.units import format_count, format_number, format_percent, printable

NAMES = tuple(f"{mail}{part}" for mail in ("digest", "summary") for part in ("-subject.txt", ".txt", ".html"))
_REPLACEABLE = {*NAMES, "layout.html"}
_WIDTH = 72
_LINK = re.compile(r"""(https?://[^\s<>"]*[^\s<>".,;:!?)])""")


class Letters:
    """The templates. Every fault in one of the site's is a MosaicError that names the file and the line."""

    def __init__(self, config: Config) -> None:
        self._config, self._folder = config, config.digest.templates
        ours = {name: files("mosaic_templates").joinpath("mail", name).read_text("utf-8") for name in NAMES}
        ours["layout.html"] = files("mosaic_templates").joinpath("mail", "layout.html").read_text("utf-8")
        self._theirs = _read_folder(self._folder) if self._folder else {}
        self._templates = Environment(
            loader=ChoiceLoader(
                [_Named(self._theirs), _Named(ours), _Named({f"mosaic/{name}": text for name, text in ours.items()})]
            ),
            autoescape=select_autoescape(["html"]),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._templates.filters.update(
            number=format_number, percent=format_percent, of=format_count, hours=_hours, wrap=_wrap, linked=_linked
        )
        for name in self._theirs:
            self._render(name, None)

    def digest(self, due: Due, progress: Sequence[Progress]) -> Mail:
        """Word one user's mail. `progress` may be everybody's."""
        config, people = self._config, [each.person for each in due.accounts]
        habits, names = due.habits(config.digest.habits), {person.name for person in people}
        has_pages = config.user_pages.enabled and config.base_url
        return self.mail(
            "digest",
            user=printable(due.names),
            cost=sum(each.cost for each in due.accounts),
            habits=habits,
            more_habits=sum(len(each.habits) for each in due.accounts) - len(habits),
            pages=[f"{config.base_url.rstrip('/')}/{person.path}" for person in people if has_pages],
            help=config.digest.help.strip(),
            progress=next((row for row in progress if row.person in names), None),
        )

    def mail(self, name: str, **values: object) -> Mail:
        """Fill a mail's templates. If the site has replaced only the text, mosaic's HTML does not go with it."""
        values = {"title": printable(self._config.title), **values}
        plain = f"{name}.txt" in self._theirs and f"{name}.html" not in self._theirs
        subject, text = (self._render(name + part, values).strip() for part in ("-subject.txt", ".txt"))
        html = None if plain else self._render(f"{name}.html", {"subject": subject, **values})
        return Mail(subject, f"{text}\n", html)

    def _render(self, name: str, values: Mapping[str, object] | None) -> str:
        """Without values, only check its syntax."""
        try:
            template = self._templates.get_template(name)
            return "" if values is None else template.render(values)
        except Exception as error:  # a template can raise whatever an expression can
            frames = [each for each in traceback.extract_tb(error.__traceback__) if each.filename in self._theirs]
            if not frames or not self._folder:
                raise
            place = f"{self._folder / frames[-1].filename}: line {frames[-1].lineno}"
            raise MosaicError(printable(f"{place}: {type(error).__name__}: {error}")[:500]) from None


class _Named(DictLoader):
    """Gives each template its name as its file's, so that tracebacks tell them apart."""

    def get_source(self, environment: Environment, template: str) -> tuple[str, str, None]:  # type: ignore[override]
        return super().get_source(environment, template)[0], template, None


def with_notice(mail: Mail, tag: str, notice: str) -> Mail:
    """Put a tag before the subject and a line above the body, whatever the template."""
    box = f'<p style="margin:0;padding:10px 16px;background:#fff3cd;color:#1f2328">{escape(notice)}</p>'
    html = mail.html and re.sub(r"(?is)\A(?:.*?<body[^>]*>)?", lambda start: start[0] + box, mail.html, count=1)
    return Mail(f"[{tag}] {mail.subject}", f"{_wrap(notice)}\n\n{mail.text}", html)


def _read_folder(folder: Path) -> dict[str, str]:
    found = {}
    try:
        paths = [path for path in folder.iterdir() if path.suffix in (".txt", ".html") and path.name[0] != "."]
    except OSError as error:
        raise MosaicError(f"{folder} cannot be read: {error.strerror}; `templates` must be a folder") from None
    for path in paths:
        try:
            found[path.name] = read_utf8(path, limits.CONFIG_BYTES).decode()
        except ValueError as error:
            raise MosaicError(printable(f"{path} {error}")) from None
        if path.name in _REPLACEABLE and not found[path.name].strip():
            raise MosaicError(f"{path} is empty; remove it to use mosaic's")
        if path.name in _REPLACEABLE and "\ufffd" in found[path.name]:
            line = found[path.name].partition("\ufffd")[0].count("\n") + 1
            raise MosaicError(f"{path}: line {line} is not UTF-8; save the file in that encoding")
    if not found.keys() & _REPLACEABLE:
        raise MosaicError(f"{folder} has none of the templates {', '.join(NAMES)}")
    return found


def _hours(core_hours: float) -> str:
    if core_hours < 0.95:
        return "under 1 core-hour"
    return format_count(round(core_hours, 1 if core_hours < 10 else None), "core-hour")


def _wrap(text: str, indent: int = 0, first: str | None = None) -> str:
    """Break prose into lines, but no link, option or percentage. `first` takes the place of the first indent."""
    margin = " " * indent
    wrapper = textwrap.TextWrapper(_WIDTH, first or margin, margin, break_long_words=False, break_on_hyphens=False)
    return "\n".join(map(wrapper.fill, text.replace(" %", "\0%").split("\n"))).replace("\0", " ")


def _linked(text: str) -> Markup:
    """Return the site's own text as HTML, with its line breaks and links."""
    parts = _LINK.split(text)
    link = Markup('<a href="{0}" style="color:#0b5cad">{0}</a>')
    html = Markup().join(link.format(part) if n % 2 else part for n, part in enumerate(parts))
    return html.replace("\n", Markup("<br>\n"))
