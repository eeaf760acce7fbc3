"""The settings: what they are, and how they are read."""

from mosaic.config.load import find_config, load_config
from mosaic.config.schema import Badge, Config

__all__ = ["Badge", "Config", "find_config", "load_config"]
