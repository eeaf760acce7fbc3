"""The settings: what they are, and how they are read."""

from mosaic.config.schema import Badge, Config

__all__ = ["Badge", "Config"]
