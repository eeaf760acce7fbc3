"""The settings of findings."""

from msgspec import Struct


class FindingSettings(Struct, frozen=True, kw_only=True):
    """When cores, memory and GPUs count as wasted."""
