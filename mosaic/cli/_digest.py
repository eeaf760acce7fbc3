"""`mosaic digest`."""

import sys
from pathlib import Path

import click

from mosaic.cli import _shared
from mosaic.units import printable


@click.command()
@_shared.config_option
@click.option("--user", metavar="NAME", help="Only this user's, if they are due one, and no summary.")
@click.option("--dry-run", is_flag=True, help="Print the mails. It sends and records nothing, and needs no settings.")
@click.option("--html", "as_html", is_flag=True, help="With --dry-run, print the HTML of --user's mail or the summary.")
@_shared.verbose_option
def command(config_file: Path | None, user: str | None, dry_run: bool, as_html: bool) -> None:
    """Mail each wasteful user their costliest habits, and the admins a summary.

    It reads what was last collected. Nobody gets two within `gap`, however often it runs; -v says why others get none.
    """
    from mosaic.cli.show import _check_open
    from mosaic.ops._digests import preview_digests, send_digests

    if as_html and not dry_run:
        raise click.UsageError("--html goes only with --dry-run")
    config = _shared.load(config_file)
    _check_open(config, "digest")
    with _shared.timed(show=False):
        if not dry_run:
            sent = send_digests(config, user)
            if sys.stdout.isatty():
                click.echo(sent)
            return
        mails = list(preview_digests(config, user))
    if as_html:
        for _, mail in mails[-1:]:
            click.echo(mail.html or mail.text)
    else:
        texts = [f"To: {printable(to)}\nSubject: {printable(mail.subject)}\n\n{mail.text}" for to, mail in mails]
        click.echo(f"\n{'=' * 72}\n".join(texts), nl=False)
