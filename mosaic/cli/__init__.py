"""The `mosaic` command. Each verb has a module here, whose click command is `command`.

`mosaic --help` imports every verb, so a verb imports what does its work only once it is run.
"""

import os
import signal
import sys
from importlib import import_module
from types import FrameType
from typing import Any

import click

from mosaic import __version__
from mosaic.errors import MosaicError
from mosaic.units import printable

_MODULES = {
    module.strip("_").replace("_", "-"): module
    for module in (
        *("build", "collect", "render", "run", "demo", "serve", "show", "check"),
        *("init", "doctor", "record", "node", "node_check"),
        *("_digest", "_free", "_import", "_jobs", "_nodes", "_report", "_told"),
    )
}


class _Verbs(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        command: click.Command = import_module(f"{__name__}.{_MODULES[cmd_name]}").command
        command.name = cmd_name
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in (verbs := self.list_commands(ctx)) and not ctx.resilient_parsing:
            from mosaic.config.tables import suggestion

            ctx.fail(f"there is no command {args[0][:80]!r}; {suggestion(args[0].lower(), verbs)}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except MosaicError as error:
            for line in str(error).split("\n"):
                click.echo(f"mosaic: {printable(line)}", err=True)
            ctx.exit(error.exit_code)


@click.group("mosaic", cls=_Verbs, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, "--version", message="mosaic %(version)s")
def group() -> None:
    """A whole compute cluster as a wall: one square per core, coloured by CPU efficiency.

    Start with `mosaic demo` to see one, or with `mosaic init` on a head node.
    """


def main() -> None:
    """The entry point."""
    # NumPy's BLAS would start a thread for each of a head node's cores, and nothing here uses it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    group(prog_name="mosaic")


def _stop(number: int, _frame: FrameType | None) -> None:
    """End the workers and the schedulers' tools, and die of the signal. Every file is safe against a kill."""
    # A module may be only half imported, and has then started nothing.
    for module in ("mosaic.pipeline._workers", "mosaic.collector.process"):
        if end_all := getattr(sys.modules.get(module), "end_all", None):
            end_all()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)
