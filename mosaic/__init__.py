"""A whole compute cluster as a wall: one square per core."""

__version__ = "1.0.0"
