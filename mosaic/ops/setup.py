"""`mosaic init`: a first config, and the crontab line for it."""

import grp
import json
import os
import shlex
import socket
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mosaic.collector.registry import detected_sources, kinds
from mosaic.config.load import config_from
from mosaic.errors import ConfigError, MosaicError
from mosaic.files import make_folder, write_atomic
from mosaic.ops.sysview import import_sysview
from mosaic.units import printable

_WEB_GROUPS = ("www-data", "apache", "nginx", "www")
_COMMENTS = {
    "title": "The heading of every page.",
    "out": "Receives public/ and admin/. Relative paths start at this file.",
    "state": "Last good snapshots, notes, history and the ledger of ended jobs. Back it up.",
    "interval": "Keep this in step with the crontab.",
    "web_group": "The web server's group, which may read admin/. Whoever runs mosaic must be in it.",
    "base_url": "The address at which `out` is served, for the links in alerts and digests.",
    "nodes": 'The machines that should be there, as "host cores" lines.',
    "sysview_feed": "Also write admin/mosaic.json, for viewers of htcondor-sysview's feed.",
}
_OFF_AT_FIRST = """
# A mail or chat message when something breaks. Try it with `mosaic doctor --test-alerts`.
# [alerts]
# urls = ["mailto://mail.example.org?from=mosaic@example.org&to=ops@example.org"]

# A page for each user, under users/. The web server must give each login only its own.
# [user_pages]
# enabled = true

# A weekly mail to the users whose jobs waste much. See it with `mosaic digest --dry-run`.
# In a trial every mail goes to the admins. It needs a crontab line of its own:
#   {crontab_line}
# [digest]
# smtp = "mail.example.org"
# sender = "Research Computing <hpc@example.org>"
# admins = ["ops@example.org"]
# address = "{{user}}@example.org"
# trial = true"""


def initialise(path: Path, sysview: Path | None, force: bool) -> list[str]:
    """Write a config, and return what to tell the admin."""
    path = path.absolute()
    if os.path.lexists(path) and not force:
        raise ConfigError(f"{path} exists already; name another file with -c, or replace it with --force")
    found, left = import_sysview(sysview) if sysview else ({"source": detected_sources()}, [])
    table = {
        "title": socket.gethostname().partition(".")[0],
        "out": "site",
        "state": "state",
        "interval": "5m",
        **found,
    }
    config = config_from(table, path.parent, "the config would not be valid: ")
    try:
        make_folder(path.parent)
        write_atomic(path, "\n".join(_lines(table, path)).encode(errors="replace") + b"\n", 0o644)
    except OSError as error:
        raise MosaicError(f"cannot write {path}: {error.strerror}; name another file with -c") from None
    sources = ", ".join(source.name for source in config.sources)
    said = [f"Wrote {path}, which reads {sources}." if sources else f"Wrote {path}."]
    if not sources:
        said.append("No scheduler was found on this host: fill in the [[source]] at its end.")
    if left:
        said += ["", "Not carried over:", *(f"  - {line}" for line in left)]
    if "out" in found:
        said += ["", f"{config.out}/admin will name users and jobs: have the web server ask for a login there."]
    said += [
        "",
        f"Test it:\n  {_command('doctor', path)}",
        f"Then add this with `crontab -e`:\n  {_crontab_line(path)}",
    ]
    return [printable(line) for line in "\n".join(said).split("\n")]


def _crontab_line(path: Path, times: str = "*/5 * * * *", verb: str = "build") -> str:
    """cron reads a bare % as the end of the command."""
    return f"{times} " + _command(verb, path).replace("%", "\\%")


def _command(verb: str, path: Path) -> str:
    script = Path(sys.executable).with_name("mosaic")
    program = [str(script)] if script.is_file() else [sys.executable, "-m", "mosaic"]
    return shlex.join([*program, verb, "-c", str(path)])


def _lines(table: dict[str, Any], path: Path) -> Iterator[str]:
    yield "# mosaic's settings. To keep the wall fresh, add this with `crontab -e`:"
    yield f"#   {printable(_crontab_line(path))}"
    examples = {
        "web_group": next(filter(_is_group, _WEB_GROUPS), "www-data"),
        "base_url": "https://hpc.example.org/mosaic",
        "nodes": "nodes.list",
    }
    for key, comment in _COMMENTS.items():
        if key in table or key in examples:
            yield f"\n# {comment}"
            yield _setting(key, table[key]) if key in table else f"# {_setting(key, examples[key])}"
    yield _OFF_AT_FIRST.format(crontab_line=printable(_crontab_line(path, "17 8 * * 1", "digest")))
    for source in table["source"]:
        yield "\n[[source]]"
        yield from (_setting(key, value) for key, value in source.items())
    if not table["source"]:
        yield f"\n# The kinds are {', '.join(kinds())}.\n# [[source]]\n# {_setting('kind', kinds()[0])}"


def _is_group(name: str) -> bool:
    try:
        return bool(grp.getgrnam(name))
    except KeyError:
        return False


def _setting(key: str, value: object) -> str:
    """JSON's strings, lists and booleans are also TOML's."""
    return f"{key} = {json.dumps(value, ensure_ascii=False)}"
