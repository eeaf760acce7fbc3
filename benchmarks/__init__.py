"""How fast mosaic is, on simulated pools. `make bench` runs it."""
