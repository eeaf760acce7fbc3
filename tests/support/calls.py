"""Counting the calls of a scheduler's programs."""

from pathlib import Path


class Recorder:
    """A program that notes its arguments, and then runs them after `command`."""

    def __init__(self, folder: Path, command: Path | str = "") -> None:
        self.program, self._log = folder / "recorder", folder / "calls"
        self.program.write_text(f'#!/bin/sh\necho "$*" >> {self._log}\nexec {command} "$@"\n')
        self.program.chmod(0o755)

    def take(self) -> list[str]:
        """Return the calls since it was last asked."""
        calls = self._log.read_text().splitlines()
        self._log.unlink()
        return calls
