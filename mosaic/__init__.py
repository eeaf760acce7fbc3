"""A whole compute cluster as a wall: one square per core."""

__version__ = "1.1.0"
