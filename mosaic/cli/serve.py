"""`mosaic serve`."""

import signal
import sys
from pathlib import Path

import click

from mosaic.cli import _shared


@click.command()
@_shared.config_option
@_shared.out_option
@click.option("--port", type=click.IntRange(0, 65535), default=8000, help="0 picks a free one. Default: 8000.")
@_shared.verbose_option
def command(config_file: Path | None, out: Path | None, port: int) -> None:
    """Preview the site, on this host's loopback only."""
    from mosaic.ops.preview import preview_server

    with preview_server(out or _shared.load(config_file, need_sources=False).out, port) as server:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: sys.exit())
        port = server.server_port
        click.echo(f"Serving http://127.0.0.1:{port}/admin/ and http://127.0.0.1:{port}/public/ until Ctrl-C.")
        click.echo(f"From another machine: ssh -L {port}:127.0.0.1:{port} THIS-HOST")
        server.serve_forever()
