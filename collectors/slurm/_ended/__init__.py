"""Ended jobs, from Slurm's accounting. Every form of its output becomes rows of text, and those become attempts."""
