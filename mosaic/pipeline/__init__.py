"""Whole runs: collecting, the roster of machines, rendering, and the schedule."""
