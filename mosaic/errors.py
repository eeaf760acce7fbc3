"""Expected failures. Each prints as a line that names the cause and the remedy; anything else is a bug."""


class MosaicError(Exception):
    """The work failed, in whole or in part."""

    exit_code = 1


class ConfigError(MosaicError):
    """The settings or the command line are wrong. Holds every problem found, one to a line."""

    exit_code = 2


class SourceError(MosaicError):
    """A scheduler did not answer, or its output cannot be read."""


class StoreError(MosaicError):
    """A snapshot or other state cannot be saved or loaded."""


class PublishError(MosaicError):
    """The site cannot be written."""
