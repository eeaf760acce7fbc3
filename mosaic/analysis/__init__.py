"""From snapshots to figures. Everything here is pure, and per-core and per-job work is done in NumPy."""
