"""Bounds on what is read from outside: far above real use, and low enough to refuse quickly."""

INPUT_BYTES = 2 << 30
"""One file or one command's output, after decompression."""

SETTINGS_BYTES = 16 << 20
"""`nodes.list` and other files that a person writes."""

CONFIG_BYTES = 256 << 10
"""The config, or a template of a mail. Python takes a second to read each megabyte of TOML."""

PASSWORD_BYTES = 4 << 10
"""A file that holds a password."""

SNAPSHOT_BYTES = 1 << 30
"""One stored snapshot, after decompression."""

NODES = 1_000_000
JOBS = 4_000_000
"""In one snapshot."""

NODE_CORES = 65_536
NODE_GPUS = 1024
TOTAL_CORES = 16_000_000

HOSTLIST_NAMES = 200_000
"""The names that one host list may stand for."""
